use std::collections::BTreeMap;

use saltire_value::{Map, Value, map};

use super::stand_ins::StandIns;
use super::{
    NOTHING_TO_INSTALL, WHILE_INSTALLING, changes_of, forecast, is_empty_list, listed, names,
    refresh_if, warn_of_aggregate,
};
use crate::execution::pkg::Provider;
use crate::execution::pkg::{self, Installation, Purpose, Target, parse_pkgs};
use crate::function::Kwargs;
use crate::states::{Report, State};
use crate::{Error, Result, function};

/// More packages than this are counted, not named.
const MOST_NAMED: usize = 10;

/// Installs the package `name`, or those in `pkgs`, and keeps them at the newest version on offer.
///
/// It takes the options of `pkg.installed` that choose repositories and steer the package manager.
#[function(may_refuse = pkg::APT_REFUSES, may_refuse = pkg::YUM_REFUSES)]
fn latest(
    state: &State,
    name: String,
    refresh: Option<Value>,
    pkgs: Option<Value>,
    mut kwargs: Kwargs,
) -> Result<Report> {
    warn_of_aggregate(state);
    let refresh = pkg::is_refresh_due(state, refresh.as_ref());
    if kwargs.flag("sources", false) {
        return Ok(Report::failure(r#"The "sources" parameter is not supported."#));
    } else if is_empty_list(pkgs.as_ref()) {
        return Ok(Report::success(NOTHING_TO_INSTALL));
    }
    let update_holds = kwargs.flag("update_holds", false);
    let provider =
        pkg::open(state, &[Purpose::Refresh, Purpose::Search, Purpose::Install], kwargs)?;
    let desired = desired(&name, pkgs)?;
    let mut desired: Vec<_> = desired.iter().map(|it| provider.normalize(it).to_owned()).collect();
    let stand_ins = StandIns::among(&*provider, &mut desired, String::as_str)?;
    if let Some(report) = stand_ins.alone(&desired) {
        return Ok(report);
    }
    Ok(stand_ins.mention_in(bring_up_to_date(state, &*provider, desired, refresh, update_holds)?))
}

fn bring_up_to_date(
    state: &State,
    provider: &dyn Provider,
    desired: Vec<String>,
    mut refresh: bool,
    update_holds: bool,
) -> Result<Report> {
    let newer = refresh_if(&mut refresh, provider).and_then(|()| provider.newer(&desired));
    let newer = BTreeMap::from_iter(newer.map_err(Error::during(
        "An error was encountered while checking the newest available version of package(s)",
    ))?);
    let installed = provider.installed()?;
    let (mut current, unknown): (Vec<_>, Vec<_>) =
        (desired.into_iter().filter(|it| !newer.contains_key(it)))
            .partition(|it| installed.contains(it));
    current.sort();
    if !unknown.is_empty() {
        let problems = unknown.iter().map(|name| format!("No information found for '{name}'."));
        return Ok(Report::failure(problems.collect::<Vec<_>>().join(" ")));
    } else if newer.is_empty() {
        return Ok(all_current(&current));
    }
    let target = |(name, version): (&String, &String)| Target {
        name: name.clone(),
        version: state.test.then(|| version.clone()),
        source: None,
    };
    let targets: Vec<_> = newer.iter().map(target).collect();
    if state.test {
        let changes = forecast(state, &targets, |name| installed.joined(name))?;
        let current: Vec<_> =
            current.iter().map(|it| format!("{it} ({})", installed.joined(it))).collect();
        let mut lines = vec![format!(
            "The following packages would be installed/upgraded: {}",
            listed(newer.keys())
        )];
        lines.extend(already_current(&current, "are"));
        return Ok(Report::pending(lines.join("\n")).with_changes(changes));
    }
    let saltenv = state.chunk.saltenv().to_owned();
    let installation = Installation {
        targets,
        saltenv,
        refresh,
        reinstall: false,
        update_holds,
        ignore_epoch: None,
    };
    let transaction = provider.install(&installation).map_err(Error::during(WHILE_INSTALLING))?;
    let changes = transaction.changes.clone();
    Ok(match transaction.into_result() {
        Ok(changes) => upgraded(&newer, &current, changes),
        Err(error) => Report::failure(format!("{WHILE_INSTALLING}: {error}")).with_changes(changes),
    })
}

fn desired(name: &str, pkgs: Option<Value>) -> Result<Vec<String>> {
    let Some(pkgs) = pkgs.filter(Value::is_truthy) else {
        return Ok(vec![pkg::checked(name)?.to_owned()]);
    };
    let targets = parse_pkgs(&pkgs)?;
    for target in targets.iter().filter(|target| target.wanted_version().is_some()) {
        tracing::warn!("pkg.latest takes no notice of the version in '{}'", target.label());
    }
    Ok(names(&targets))
}

fn all_current(names: &[String]) -> Report {
    Report::success(match names {
        [name] => format!("Package {name} is already up-to-date"),
        _ if names.len() > MOST_NAMED => format!("All {} packages are up-to-date.", names.len()),
        _ => format!("All packages are up-to-date ({}).", listed(names)),
    })
}

fn already_current(names: &[String], verb: &str) -> Option<String> {
    match names.len() {
        0 => None,
        1..=MOST_NAMED => {
            Some(format!("The following packages {verb} already up-to-date: {}", listed(names)))
        }
        count => Some(format!("{count} packages {verb} already up-to-date")),
    }
}

fn upgraded(newer: &BTreeMap<String, String>, current: &[String], changes: Map) -> Report {
    let (done, failed): (Vec<_>, Vec<_>) = newer.keys().partition(|name| {
        let new = changes.get(name.as_str()).and_then(|change| change.get("new")?.as_str());
        new.is_some_and(|new| new.split(',').any(|version| version == newer[*name]))
    });
    let (result, count) = (failed.is_empty(), failed.len());
    let failed = listed(failed);
    let mut sentences = Vec::from_iter(match count {
        0 => None,
        _ if !changes.is_empty() => {
            Some(format!("The following packages failed to update: {failed}"))
        }
        1 => Some(format!("Package {failed} failed to update.")),
        2..=MOST_NAMED => Some(format!(
            "The following targeted packages failed to update. See debug log for details: ({failed})."
        )),
        _ => {
            Some(format!("{count} targeted packages failed to update. See debug log for details."))
        }
    });
    if !done.is_empty() {
        let done = listed(done);
        sentences
            .push(format!("The following packages were successfully installed/upgraded: {done}"));
    }
    // Salt ends the count with a space.
    let end = if current.len() > MOST_NAMED { " " } else { "" };
    sentences.extend(already_current(current, "were").map(|sentence| sentence + end));
    Report::new(Some(result), sentences.join(" ")).with_changes(changes)
}

/// Upgrades every package, or only those in `pkgs`. It takes the options of `pkg.upgrade`, but
/// fetches the indexes only with `refresh: True`.
#[function]
fn uptodate(
    state: &State,
    name: String,
    #[default(false)] refresh: Value,
    pkgs: Option<Value>,
    kwargs: Kwargs,
) -> Result<Report> {
    let Some(mut refresh) = refresh.as_bool() else {
        return Ok(Report::failure("refresh must be either True or False"));
    };
    let only = pkgs.as_ref().map(parse_pkgs).transpose()?.map(|targets| names(&targets));
    let purposes = [Purpose::Refresh, Purpose::Search, Purpose::ListUpgrades, Purpose::Upgrade];
    let provider = pkg::open(state, &purposes, kwargs)?;
    refresh_if(&mut refresh, &*provider)?;
    let mut upgrades = provider.upgrades()?;
    upgrades.retain(|name, _| only.as_ref().is_none_or(|only| only.contains(name)));
    if upgrades.is_empty() {
        return Ok(Report::success("System is already up-to-date"));
    } else if state.test {
        let installed = provider.installed()?;
        let changes = upgrades
            .iter()
            .map(|(name, new)| (name, map! { "new" => new, "old" => installed.joined(name) }));
        return Ok(
            Report::pending("System update will be performed").with_changes(changes.collect())
        );
    }
    let chosen = if only.is_some() { upgrades.into_keys().collect() } else { Vec::new() };
    let doing = "An error was encountered while updating packages";
    let changes = match changes_of(provider.upgrade(&chosen), doing) {
        Ok(changes) => changes,
        Err(failure) => return Ok(*failure),
    };
    let report = match listed(chosen.iter().filter(|name| !changes.contains_key(name.as_str()))) {
        none if none.is_empty() => Report::success("Upgrade ran successfully"),
        missed => Report::failure(format!("The following package(s) failed to update: {missed}")),
    };
    Ok(report.with_changes(changes).with("name", name))
}
