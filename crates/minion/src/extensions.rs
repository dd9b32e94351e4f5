//! Copying a tree's custom modules, from `_modules` and the like, into `extension_modules`.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

use saltire_config::{CommonConfig, disk};
use saltire_modules::files::{Files, Listing, leads_down};
use saltire_modules::function::{FromArgument, Items, Parameters};
use saltire_modules::{Error, Result};
use saltire_value::{Map, Value};

const SUFFIXES: [&str; 4] = ["py", "pyx", "so", "zip"];

/// The kinds of module that Saltire runs, each with the option for more folders of them.
pub const RUN_KINDS: [(&str, &str); 9] = [
    ("beacons", "beacons_dirs"),
    ("engines", "engines_dirs"),
    ("grains", "grains_dirs"),
    ("modules", "module_dirs"),
    ("pillar", "pillar_dirs"),
    ("returners", "returner_dirs"),
    ("runners", "runner_dirs"),
    ("states", "states_dirs"),
    ("utils", "utils_dirs"),
];

/// Each is the names of modules, or a dict of those by kind, and replaces the option of its name.
#[derive(Parameters)]
pub struct Filters {
    extmod_whitelist: Option<Value>,
    extmod_blacklist: Option<Value>,
}

pub struct Syncer<'a> {
    pub config: &'a CommonConfig,
    pub files: &'a dyn Files,
    /// A later one's module wins.
    pub saltenvs: &'a [String],
    pub filters: &'a Filters,
}

/// The files of each environment.
type Listed<'a> = Vec<(&'a str, Vec<String>)>;

impl<'a> Syncer<'a> {
    /// What changed of each kind. A highstate does this, so it lists each environment only once.
    pub fn sync_each<'k>(&self, kinds: impl Iterator<Item = &'k str>) -> Result<Map> {
        let listed = self.list("_")?;
        let label = |kind| if kind == "proxy" { "proxymodules" } else { kind };
        kinds.map(|kind| Ok((label(kind), self.copy(kind, &listed)?))).collect()
    }

    /// Lists the modules that were new or had changed.
    pub fn sync(&self, kind: &str) -> Result<Vec<String>> {
        self.copy(kind, &self.list(&format!("_{kind}"))?)
    }

    fn list(&self, prefix: &str) -> Result<Listed<'a>> {
        let list = |saltenv| Ok((saltenv, self.files.list(Listing::Files, saltenv, prefix)?));
        self.saltenvs.iter().map(String::as_str).map(list).collect()
    }

    fn copy(&self, kind: &str, listed: &Listed) -> Result<Vec<String>> {
        let (folder, wanted) =
            (self.config.synced_modules().join(kind), self.wanted(kind, listed)?);
        let mut changed = Vec::new();
        for (path, saltenv) in &wanted {
            let (source, mut content) = (format!("_{kind}/{path}"), Vec::new());
            if !self.files.fetch(saltenv, &source, &mut content)? {
                return Err(Error::Execution(format!("salt://{source} is listed, but not served")));
            }
            if update(&folder.join(path), &content).map_err(Error::during("Cannot sync"))? {
                changed.push(format!("{kind}.{}", module_name(path)));
            }
        }
        if self.config.clean_dynamic_modules {
            let is_wanted = |file: &Path| {
                let path = file.strip_prefix(&folder).ok().and_then(Path::to_str);
                path.is_some_and(|path| wanted.contains_key(path))
            };
            prune(&folder, &is_wanted).map_err(Error::during("Cannot remove old modules"))?;
        }
        if !changed.is_empty()
            && !RUN_KINDS.into_iter().map(|(kind, _)| kind).any(|run| run == kind)
        {
            let changed = changed.join(", ");
            tracing::warn!("Synced {changed}, but Saltire does not run that kind of module");
        }
        Ok(changed)
    }

    /// The environment of each module, by its path within its kind's folder.
    fn wanted<'l>(&self, kind: &str, listed: &Listed<'l>) -> Result<BTreeMap<String, &'l str>> {
        let allowed = names(&self.filters.extmod_whitelist, &self.config.extmod_whitelist, kind);
        let barred = names(&self.filters.extmod_blacklist, &self.config.extmod_blacklist, kind);
        let is_wanted = |path: &&str| {
            let name = module_name(path);
            path.rsplit_once('.').is_some_and(|(_, suffix)| SUFFIXES.contains(&suffix))
                && allowed.as_ref().is_none_or(|names| names.contains(&name))
                && !barred.as_ref().is_some_and(|names| names.contains(&name))
        };
        let (source, mut wanted) = (format!("_{kind}"), BTreeMap::new());
        for (saltenv, listed) in listed {
            let paths = listed.iter().filter_map(|it| it.strip_prefix(&source)?.strip_prefix('/'));
            for path in paths.filter(is_wanted) {
                if !leads_down(path) {
                    let message = format!("The file server listed an unsafe path: {path:?}");
                    return Err(Error::Execution(message));
                }
                wanted.insert(path.to_owned(), *saltenv);
            }
        }
        Ok(wanted)
    }
}

fn names(given: &Option<Value>, configured: &Map, kind: &str) -> Option<Vec<String>> {
    let names = match given {
        None => configured.get(kind)?,
        Some(Value::Map(by_kind)) => by_kind.get(kind)?,
        Some(names) => names,
    };
    Items::from_argument(names.clone()).ok().map(|items| items.0)
}

fn module_name(path: &str) -> String {
    path.rsplit_once('.').map_or(path, |(stem, _)| stem).replace('/', ".")
}

/// Says whether the file had to be written.
fn update(file: &Path, content: &[u8]) -> io::Result<bool> {
    if disk::read(file)?.as_deref() == Some(content) {
        return Ok(false);
    }
    disk::make_folder(file.parent().unwrap_or(file), 0o700)?;
    disk::write(file, content, 0o600).map(|()| true)
}

/// Removes the files under `folder` that are not wanted, and the folders that this leaves empty.
pub(crate) fn prune(folder: &Path, is_wanted: &dyn Fn(&Path) -> bool) -> io::Result<()> {
    for path in disk::names(folder)?.iter().map(|name| folder.join(name)) {
        if path.is_dir() && !path.is_symlink() {
            prune(&path, is_wanted)?;
            // It fails for one that is not empty.
            fs::remove_dir(&path).ok();
        } else if !is_wanted(&path) {
            disk::remove(&path)?;
        }
    }
    Ok(())
}
