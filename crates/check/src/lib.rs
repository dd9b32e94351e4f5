//! `salt-call --check-tree`: what of a site's config and trees Saltire supports. It only reads.
//!
//! | Module | Its job |
//! |---|---|
//! | `catalogue` | the verdict on a name, from the declarations that a run would use |
//! | `tree`, `files` | the files of each environment, and the order in which they are read |
//! | `templates` | filters, imports and calls, from a template's outline |
//! | `skeleton` | the YAML that a template's own text makes, with holes for the rest |
//! | `declarations`, `states` | the states in that YAML, and what they use |
//! | `options` | the config's keys, and the functions that they and the pillar name |
//! | `python`, `extensions` | what Python source defines and uses, and where a site keeps its own |

mod catalogue;
mod declarations;
mod extensions;
mod files;
mod finding;
mod options;
mod python;
mod skeleton;
mod states;
mod templates;
mod tree;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use saltire_config::{FileClient, MinionConfig, survey};
use saltire_value::Map;

use self::catalogue::Catalogue;
use self::files::Reading;
pub use self::finding::{Finding, Kind, Verdict};
use self::options::Daemon;
use self::tree::Trees;

pub struct Report {
    /// The folders that were read.
    pub file_roots: Vec<PathBuf>,
    pub pillar_roots: Vec<PathBuf>,
    /// By file and line.
    pub findings: Vec<Finding>,
}

/// Why there is no report.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Config(#[from] saltire_config::Error),
    #[error(transparent)]
    Files(#[from] saltire_modules::Error),
    #[error(
        "There is no state file to check under the {0}'s file_roots. \
         Run this on the master, or name the tree with --file-root"
    )]
    NoTree(&'static str),
}

/// A site's configuration, without what the daemons would refuse.
pub struct Site {
    minion: survey::Survey<MinionConfig>,
    /// `None` if the folder holds none for a master.
    master: Option<survey::Survey<saltire_config::MasterConfig>>,
}

impl Site {
    /// `overrides` are the minion's. The roots among them replace the master's too.
    pub fn load(config_dir: &Path, overrides: Map) -> Result<Self, Error> {
        let roots = ["file_roots", "pillar_roots"].into_iter();
        let roots = roots.filter_map(|key| Some((key, overrides.get(key)?.clone()))).collect();
        let master = Some(survey::master(config_dir, roots)?).filter(|it| !it.keys.is_empty());
        Ok(Self { minion: survey::minion(config_dir, overrides)?, master })
    }

    pub fn minion(&self) -> &MinionConfig {
        &self.minion.config
    }

    pub fn check(&self) -> Result<Report, Error> {
        let minion = self.minion();
        let server = self.master.as_ref().filter(|_| minion.file_client != FileClient::Local);
        let config = match server {
            Some(master) => &MinionConfig::of_master(master.config.raw.clone(), &minion.id)?,
            None => minion,
        };
        let trees = Trees::open(config)?;
        let master = self.master.as_ref().map(|master| &master.config.common);
        let modules = extensions::find(&trees, minion, master);
        let lender =
            [&minion.common].into_iter().chain(master).find(|it| it.installed_salt.is_some());
        let catalogue = Catalogue::new(&modules, lender);
        let mut checker = Checker { catalogue: &catalogue, findings: BTreeSet::new() };
        modules.iter().for_each(|module| checker.extension(module));

        let mut reading = Reading::new(config, &trees);
        checker.options(Daemon::Minion, &self.minion.keys, &mut reading);
        if let Some(master) = &self.master {
            checker.options(Daemon::Master, &master.keys, &mut reading);
        }
        if !trees.has_states() {
            return Err(Error::NoTree(if server.is_some() { "master" } else { "minion" }));
        }
        reading.finish(&mut checker);
        let (file_roots, pillar_roots) = (trees.folders(false), trees.folders(true));
        Ok(Report { file_roots, pillar_roots, findings: checker.findings.into_iter().collect() })
    }
}

/// Gathers findings. Each module adds the methods for what it reads.
struct Checker<'a> {
    catalogue: &'a Catalogue,
    findings: BTreeSet<Finding>,
}
