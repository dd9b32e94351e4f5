use std::collections::BTreeSet;

use saltire_value::{Value, map};

use super::{changes_of, listed, warn_of_aggregate};
use crate::execution::pkg::{self, Provider, Purpose, Requirement, Status, Target, parse_pkgs};
use crate::function::{Kwargs, Parameters};
use crate::states::{Report, State};
use crate::{Result, function};

#[derive(Parameters)]
struct Unwanted {
    name: String,
    version: Option<Value>,
    pkgs: Option<Value>,
    #[default(true)]
    normalize: bool,
    ignore_epoch: Option<bool>,
}

/// Removes the package `name`, or those in `pkgs`. With a `version`, only one that matches goes.
#[function]
fn removed(state: &State, unwanted: Unwanted, kwargs: Kwargs) -> Result<Report> {
    uninstall(state, &unwanted, kwargs, false)
}

/// Does what `pkg.removed` does, and with apt also removes the packages' configuration.
#[function]
fn purged(state: &State, unwanted: Unwanted, kwargs: Kwargs) -> Result<Report> {
    uninstall(state, &unwanted, kwargs, true)
}

impl Unwanted {
    fn targets(&self, provider: &dyn Provider) -> Result<Vec<Target>> {
        let mut targets = match self.pkgs.as_ref().filter(|pkgs| pkgs.is_truthy()) {
            Some(pkgs) => parse_pkgs(pkgs)?,
            None => vec![Target::new(&self.name, self.version.as_ref())?],
        };
        for target in targets.iter_mut().filter(|_| self.normalize) {
            target.name = provider.normalize(&target.name).to_owned();
        }
        Ok(targets)
    }

    /// Each version of these that is on the host and has to go.
    fn found(
        &self,
        provider: &dyn Provider,
        targets: &[Target],
        purge: bool,
    ) -> Result<Vec<Target>> {
        let (present, leftovers) =
            (provider.list(Status::Present)?, provider.list(Status::Removed)?);
        let mut found = Vec::new();
        for target in targets {
            let wanted =
                Requirement::new(target.wanted_version().unwrap_or_default(), self.ignore_epoch);
            let versions = provider.versions(&present, &target.name).iter();
            let versions = versions.filter(|version| wanted.is_met_by(provider.scheme(), version));
            let left = provider.versions(&leftovers, &target.name).iter().filter(|_| purge);
            found.extend(
                versions
                    .chain(left)
                    .map(|it| Target { version: Some(it.clone()), ..target.clone() }),
            );
        }
        Ok(found)
    }
}

fn sorted_names(targets: &[Target]) -> BTreeSet<String> {
    targets.iter().map(|target| target.name.clone()).collect()
}

fn uninstall(state: &State, unwanted: &Unwanted, kwargs: Kwargs, purge: bool) -> Result<Report> {
    warn_of_aggregate(state);
    let (verb, doing) = if purge { ("purge", "purging") } else { ("remove", "removing") };
    let provider = pkg::open(state, &[Purpose::Remove], kwargs)?;
    let targets = unwanted.targets(&*provider)?;
    for Target { name, .. } in targets.iter().filter(|target| target.name.contains('*')) {
        tracing::warn!("pkg.{verb}d takes names, not globs, so '{name}' matches nothing");
    }
    let found = unwanted.found(&*provider, &targets, purge)?;
    let names = sorted_names(&found);
    if found.is_empty() {
        return already_absent(&*provider, &targets, purge);
    } else if state.test {
        let change = map! { "new" => format!("{verb}d"), "old" => "" };
        let changes = names.iter().map(|name| (name, change.clone())).collect();
        let comment = format!("The following packages will be {verb}d: {}.", listed(&names));
        return Ok(Report::pending(comment).with_changes(changes));
    }
    let doing = format!("An error was encountered while {doing} package(s)");
    let changes = match changes_of(provider.remove(&found, purge), &doing) {
        Ok(changes) => changes,
        Err(failure) => return Ok(*failure),
    };
    let remaining = listed(&sorted_names(&unwanted.found(&*provider, &targets, purge)?));
    let absent = listed(sorted_names(&targets).difference(&names));
    let report = if !remaining.is_empty() {
        Report::failure(format!("The following packages failed to {verb}: {remaining}."))
    } else if absent.is_empty() {
        Report::success(format!("All targeted packages were {verb}d."))
    } else {
        Report::success(format!(
            "The following packages were not installed: {absent} The following packages were \
             {verb}d: {}.",
            listed(&names)
        ))
    };
    Ok(report.with_changes(changes))
}

fn already_absent(provider: &dyn Provider, targets: &[Target], purge: bool) -> Result<Report> {
    let present = provider.list(Status::Present)?;
    Ok(Report::success(if purge {
        "None of the targeted packages are installed or partially installed"
    } else if targets.iter().any(|target| present.contains(&target.name)) {
        "All specified packages (matching specified versions) are already absent"
    } else {
        "All specified packages are already absent"
    }))
}
