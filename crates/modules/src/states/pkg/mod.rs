//! Packages that are installed, absent, up to date or held.

mod held;
mod installed;
mod latest;
mod removed;
mod stand_ins;
mod survey;

use indexmap::IndexMap;
use saltire_value::{Map, Value, map};

use super::{Report, State};
use crate::execution::pkg::{Family, Provider, Target, Transaction, plain};
use crate::function::{Arguments, Function, Kwargs};
use crate::{Result, function, functions};

const NOTHING_TO_INSTALL: &str = "No packages to install provided";
const WHILE_INSTALLING: &str = "An error was encountered while installing package(s)";

pub fn functions() -> Vec<Function<State>> {
    functions![
        held::held,
        held::unheld,
        installed::installed,
        latest::latest,
        latest::uptodate,
        removed::purged,
        removed::removed,
        mod_watch,
    ]
}

/// Runs `installed`, `latest`, `removed` or `purged` again when a watched state has changed.
#[function]
fn mod_watch(state: &State, name: String, sfun: String, kwargs: Kwargs) -> Result<Report> {
    let function = match sfun.as_str() {
        "installed" => installed::declare_installed(),
        "latest" => latest::declare_latest(),
        "purged" => removed::declare_purged(),
        "removed" => removed::declare_removed(),
        _ => {
            return Ok(Report::failure(format!(
                "pkg.{sfun} does not work with the watch requisite"
            )));
        }
    };
    let report =
        function.call(state, Arguments { positional: vec![name.into()], keyword: kwargs.0 })?;
    let mut report = Kwargs(report.into_map().unwrap_or_default());
    let changes = report.take("changes")?;
    Ok(Report::new(report.take("result")?, report.take::<String>("comment")?).with_changes(changes))
}

fn warn_of_aggregate(state: &State) {
    if state.chunk.is_set("aggregate") {
        tracing::warn!(
            "'aggregate' has no effect: each state installs or removes its own packages"
        );
    }
}

fn is_empty_list(pkgs: Option<&Value>) -> bool {
    pkgs.and_then(Value::as_list).is_some_and(<[Value]>::is_empty)
}

fn names<'a>(targets: impl IntoIterator<Item = &'a Target>) -> Vec<String> {
    targets.into_iter().map(|target| target.name.clone()).collect()
}

fn listed<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    names.into_iter().map(String::as_str).collect::<Vec<_>>().join(", ")
}

/// The changes of a run of the package manager, or the report of its failure.
fn changes_of(transaction: Result<Transaction>, doing: &str) -> Result<Map, Box<Report>> {
    let transaction = transaction.map_err(|error| Report::failure(format!("{doing}: {error}")))?;
    match transaction.failure() {
        Some(cause) => Err(Report::failure(cause).with_changes(transaction.changes).into()),
        None => Ok(transaction.changes),
    }
}

/// The changes for a dry run: the version that each would get, where that can be told.
fn forecast(state: &State, targets: &[Target], old: impl Fn(&str) -> String) -> Result<Map> {
    let provider = plain(state)?;
    let (pinned, free): (Vec<_>, Vec<_>) = targets
        .iter()
        .filter(|target| target.source.is_none() && provider.normalize(&target.name) == target.name)
        .partition(|target| target.wanted_version().is_some());
    let mut versions = IndexMap::new();
    if !free.is_empty() {
        versions = provider.newer(&names(free))?;
    }
    // As in Salt, only apt is asked about a version.
    if !pinned.is_empty() && Family::of(state)? == Family::Debian {
        let labels: Vec<_> = pinned.into_iter().map(Target::label).collect();
        let offers = provider.offers(&labels)?.into_iter();
        versions.extend(offers.filter_map(|(name, all)| Some((name, all.into_iter().next()?))));
    }
    let change = |name: &String| {
        let new = versions.get(name).map_or("installed", String::as_str);
        (name.clone(), map! { "new" => new, "old" => old(name) })
    };
    Ok(targets.iter().map(|target| change(&target.name)).collect())
}

/// Fetches the indexes if that is still to be done, and notes that it no longer is.
fn refresh_if(is_due: &mut bool, provider: &dyn Provider) -> Result<()> {
    if std::mem::take(is_due) {
        provider.refresh()?;
    }
    Ok(())
}
