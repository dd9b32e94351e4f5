use saltire_value::{Map, Value};

use super::is_empty_list;
use crate::Result;
use crate::execution::pkg::{self, Provider, Target, parse_pkgs};
use crate::function;
use crate::function::{Kwargs, Parameters};
use crate::states::{Report, State};

#[derive(Parameters)]
struct Chosen {
    name: String,
    version: Option<Value>,
    pkgs: Option<Value>,
}

impl Chosen {
    fn targets(&self) -> Result<Vec<Target>> {
        match &self.pkgs {
            Some(pkgs) => parse_pkgs(pkgs),
            None => Ok(vec![Target::new(&self.name, self.version.as_ref())?]),
        }
    }
}

/// Holds the package `name`, or those in `pkgs`, at the versions that they have.
///
/// With `replace: True`, every other package is released.
#[function]
fn held(
    state: &State,
    chosen: Chosen,
    #[default(false)] replace: bool,
    kwargs: Kwargs,
) -> Result<Report> {
    if is_empty_list(chosen.pkgs.as_ref()) && !replace {
        return Ok(Report::success("No packages to be held provided"));
    }
    let (provider, targets) = (pkg::open(state, &[], kwargs)?, chosen.targets()?);
    let (holds, mut tally) = (provider.holds()?, Tally::default());
    for target in &targets {
        let Target { name, .. } = target;
        if target.wanted_version().is_some() {
            tracing::warn!("pkg.held holds '{name}' at the version it has, whichever is given");
        }
        if holds.iter().any(|held| held == provider.normalize(name)) {
            continue;
        } else if state.test {
            let version = target.wanted_version().map(|it| format!(" (version = {it})"));
            let version = version.unwrap_or_default();
            tally.lines.push(format!("The following package would be held: {name}{version}"));
            continue;
        }
        let hold = provider.set_hold(name, true, false)?;
        let outcome = if hold.result == Some(true) { "is now being held" } else { "was not held" };
        tally.add(&hold, format!("Package {name} {outcome}"));
    }
    for name in holds.iter().filter(|name| replace && !is_among(&*provider, name, &targets)) {
        tally.release(&*provider, name, state.test)?;
    }
    Ok(tally.into_report())
}

/// Releases the package `name`, or those in `pkgs`, or with `all: True` every package.
#[function]
fn unheld(
    state: &State,
    chosen: Chosen,
    #[default(false)] all: bool,
    kwargs: Kwargs,
) -> Result<Report> {
    if is_empty_list(chosen.pkgs.as_ref()) && !all {
        return Ok(Report::success("No packages to be unheld provided"));
    }
    let (provider, targets) = (pkg::open(state, &[], kwargs)?, chosen.targets()?);
    for Target { name, .. } in targets.iter().filter(|it| it.wanted_version().is_some()) {
        tracing::warn!("pkg.unheld releases '{name}' at any version, whichever is given");
    }
    let mut tally = Tally::default();
    for name in provider.holds()?.iter().filter(|name| all || is_among(&*provider, name, &targets))
    {
        tally.release(&*provider, name, state.test)?;
    }
    Ok(tally.into_report())
}

fn is_among(provider: &dyn Provider, name: &str, targets: &[Target]) -> bool {
    targets.iter().any(|target| provider.normalize(&target.name) == name)
}

#[derive(Default)]
struct Tally {
    lines: Vec<String>,
    changes: Map,
    has_failed: bool,
}

impl Tally {
    fn add(&mut self, hold: &pkg::Hold, line: String) {
        self.lines.push(line);
        self.changes.extend([hold.entry()]);
        self.has_failed |= hold.result != Some(true);
    }

    fn release(&mut self, provider: &dyn Provider, name: &str, test: bool) -> Result<()> {
        if test {
            self.lines.push(format!("The following package would be unheld: {name}"));
        } else {
            let hold = provider.set_hold(name, false, false)?;
            self.add(&hold, hold.comment.clone());
        }
        Ok(())
    }

    /// As in Salt, a dry run that finds something to do is a success without changes.
    fn into_report(self) -> Report {
        let comment =
            if self.lines.is_empty() { "No changes made".into() } else { self.lines.join("\n") };
        Report::new(Some(!self.has_failed), comment).with_changes(self.changes)
    }
}
