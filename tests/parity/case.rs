//! The files under `cases`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use saltire_value::{from_value, yaml};
use serde::{Deserialize, Serialize};

use super::normalise::Rule;
use super::run::Batch;
use crate::support::Implementation;

/// One file of cases. Its `config`, `files` and `normalise` apply to all of them.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Suite {
    #[serde(skip)]
    pub path: PathBuf,
    #[serde(default)]
    pub setup: Setup,
    #[serde(default)]
    pub config: String,
    #[serde(default)]
    pub minion_config: String,
    #[serde(default)]
    pub files: BTreeMap<String, String>,
    #[serde(default)]
    pub normalise: Vec<Rule>,
    /// A script in `tests/fixtures`. Each case then runs in a throwaway root that it has prepared.
    pub fixture: Option<String>,
    /// Its functions are gone from the reference, so the last release that had them is asked.
    #[serde(default)]
    pub dropped: bool,
    pub cases: Vec<Case>,
}

#[derive(Clone, Copy, Default, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Setup {
    /// For each case, a fresh minion's folders and no daemon.
    #[default]
    Minion,
    /// For each case, a fresh master's folders and no daemon.
    Master,
    /// For the whole file, a running master and three minions.
    Fleet,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub name: String,
    #[serde(default)]
    pub run: Lines,
    /// A template, whose rendering is compared.
    pub template: Option<String>,
    /// A state file, whose dry run, first run and second run are compared, and what they leave.
    pub sls: Option<String>,
    /// More words for each of those three command lines.
    pub args: Option<String>,
    /// Command lines that come before all else.
    #[serde(default)]
    pub before: Lines,
    /// The minion of the fleet to run on, in place of the master.
    pub node: Option<String>,
    #[serde(default)]
    pub config: String,
    #[serde(default)]
    pub files: BTreeMap<String, String>,
    #[serde(default)]
    pub normalise: Vec<Rule>,
    #[serde(default)]
    pub stderr: bool,
    #[serde(default)]
    pub live: bool,
}

#[derive(Deserialize, Serialize)]
#[serde(untagged, expecting = "a command line or a list of them (quote one that holds `: `)")]
pub enum Lines {
    One(String),
    Several(Vec<String>),
}

impl Default for Lines {
    fn default() -> Self {
        Self::Several(Vec::new())
    }
}

impl Lines {
    pub fn all(&self) -> &[String] {
        match self {
            Self::One(line) => std::slice::from_ref(line),
            Self::Several(lines) => lines,
        }
    }
}

impl Suite {
    /// The files that `PARITY` names, or all of them.
    pub fn selected() -> Vec<Self> {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/parity/cases");
        let paths: BTreeSet<_> = match selection().as_slice() {
            [] => fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect(),
            named => named.iter().map(|(file, _)| folder.join(format!("{file}.yaml"))).collect(),
        };
        let paths =
            paths.into_iter().filter(|path| path.extension().is_none_or(|end| end != "recorded"));
        let load = |path: PathBuf| {
            Self::load(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
        };
        paths.map(load).collect()
    }

    fn load(path: &Path) -> Result<Self, Box<dyn std::error::Error>> {
        let suite: Self = from_value(yaml::load(&fs::read_to_string(path)?)?)?;
        let suite = Self { path: path.to_owned(), ..suite };
        let in_fleet = suite.setup == Setup::Fleet;
        let mut names = BTreeSet::new();
        for case in &suite.cases {
            let fault = if !names.insert(&case.name) {
                "two cases have this name"
            } else if case.run.all().is_empty() && case.template.is_none() && case.sls.is_none() {
                "it runs nothing"
            } else if in_fleet && !case.config.is_empty() {
                "a fleet has one `config`, for the whole file"
            } else if !in_fleet && (case.node.is_some() || !suite.minion_config.is_empty()) {
                "`node` and `minion_config` need `setup: fleet`"
            } else {
                continue;
            };
            return Err(format!("{}: {fault}", case.name).into());
        }
        if !suite.cases.iter().any(|case| suite.is_selected(case)) {
            return Err("it has no such case".into());
        }
        Ok(suite)
    }

    /// The release of Salt that says what is right.
    pub fn oracle(&self) -> Implementation {
        if self.dropped { Implementation::Salt("3006.29") } else { Implementation::REFERENCE }
    }

    fn name(&self) -> &str {
        self.path.file_stem().unwrap().to_str().unwrap()
    }

    /// The case's name as `PARITY` takes it.
    pub fn title(&self, case: &Case) -> String {
        format!("{}/{}", self.name(), case.name)
    }

    pub fn is_selected(&self, case: &Case) -> bool {
        let selection = selection();
        let picks =
            |(file, part): &(String, String)| file == self.name() && case.name.contains(part);
        selection.is_empty() || selection.iter().any(picks)
    }

    /// The selected cases that are `wanted`: together if they share a fleet, and otherwise apart.
    pub fn batches(&self, wanted: impl Fn(&Case) -> bool) -> Vec<Batch<'_>> {
        let wanted = |case: &Case| wanted(case) && self.is_selected(case);
        if self.setup == Setup::Fleet {
            return self.whole(wanted);
        }
        let cases = self.cases.iter().filter(|case| wanted(case));
        cases.map(|case| Batch { suite: self, cases: vec![case] }).collect()
    }

    /// All the `wanted` cases in one batch, if there are any.
    pub fn whole(&self, wanted: impl Fn(&Case) -> bool) -> Vec<Batch<'_>> {
        let cases: Vec<_> = self.cases.iter().filter(|case| wanted(case)).collect();
        if cases.is_empty() { Vec::new() } else { vec![Batch { suite: self, cases }] }
    }
}

/// `PARITY=file,file/part of a name`, as pairs.
fn selection() -> Vec<(String, String)> {
    let selection = std::env::var("PARITY").unwrap_or_default();
    let pairs =
        selection.split_terminator(',').map(|item| item.split_once('/').unwrap_or((item, "")));
    pairs.map(|(file, part)| (file.to_owned(), part.to_owned())).collect()
}
