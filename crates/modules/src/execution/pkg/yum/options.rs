use saltire_value::{Value, python};

use crate::execution::pkg::provider::{items, take_options};
use crate::execution::pkg::{Purpose, YUM_REFUSES};
use crate::function::Kwargs;
use crate::{Error, Result};

const UNSUPPORTED: &str = "advisory_ids diff_attr root";

fn names(purpose: &Purpose) -> &'static str {
    match purpose {
        Purpose::Refresh => {
            "branch check_update disableexcludes disablerepo enablerepo fromrepo repo setopt"
        }
        Purpose::Search => {
            "branch cacheonly disableexcludes disablerepo enablerepo fromrepo repo setopt"
        }
        Purpose::Describe => "all_versions attr",
        Purpose::Install => "skip_verify",
        Purpose::Remove | Purpose::ListUpgrades => "",
        Purpose::Upgrade => "minimal obsoletes skip_verify",
    }
}

pub(super) struct Options {
    /// The program's options that decide which packages it sees.
    pub(super) repositories: Vec<String>,
    /// Those for an upgrade, such as `--security`.
    pub(super) extra: Vec<String>,
    pub(super) check_update: bool,
    pub(super) skip_verify: bool,
    pub(super) minimal: bool,
    pub(super) obsoletes: bool,
    pub(super) all_versions: bool,
    /// The details to give, or else all.
    pub(super) attributes: Vec<String>,
}

impl Options {
    pub(super) fn read(purposes: &[Purpose], mut given: Kwargs) -> Result<Self> {
        given.refuse(UNSUPPORTED)?;
        if purposes.contains(&Purpose::Install) {
            given.refuse(YUM_REFUSES)?;
        }
        let mut own = take_options(&mut given, purposes.iter().map(names));
        let mut extra = Vec::new();
        if purposes.contains(&Purpose::Upgrade) {
            extra = take_extra(&mut given)?;
        }
        given.warn_unused();
        Ok(Self {
            repositories: repositories(&mut own),
            extra,
            check_update: own.flag("check_update", true),
            skip_verify: own.flag("skip_verify", false),
            minimal: own.flag("minimal", false),
            obsoletes: own.flag("obsoletes", true),
            all_versions: own.flag("all_versions", false),
            attributes: items(&mut own, "attr"),
        })
    }
}

fn repositories(given: &mut Kwargs) -> Vec<String> {
    let mut lists = ["fromrepo", "repo"].map(|name| items(given, name)).into_iter();
    let (disabled, enabled) = match lists.find(|only| !only.is_empty()) {
        Some(only) => (vec!["*".to_owned()], only),
        None => (items(given, "disablerepo"), items(given, "enablerepo")),
    };
    let others = ["disableexcludes", "branch", "setopt"].map(|name| (name, items(given, name)));
    let lists = [("disablerepo", disabled), ("enablerepo", enabled)].into_iter().chain(others);
    let words =
        lists.flat_map(|(name, items)| items.into_iter().map(move |it| format!("--{name}={it}")));
    words.chain(given.flag("cacheonly", false).then(|| "--cacheonly".to_owned())).collect()
}

/// Keywords that are text or `True` become long options.
fn take_extra(given: &mut Kwargs) -> Result<Vec<String>> {
    let mut words = Vec::new();
    for (key, value) in std::mem::take(&mut given.0) {
        let name = python::str(&key);
        match value {
            Value::Str(_) | Value::Bool(true) if name.is_empty() => {
                return Err(Error::Invocation("An option has no name".to_owned()));
            }
            Value::Str(text) if !name.starts_with("__") => words.push(format!("--{name}={text}")),
            Value::Bool(true) if !name.starts_with("__") => words.push(format!("--{name}")),
            other => _ = given.0.insert(key, other),
        }
    }
    words.sort();
    Ok(words)
}
