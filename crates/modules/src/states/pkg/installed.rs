use saltire_value::{Map, Value, map, python};

use super::stand_ins::StandIns;
use super::survey::{Standard, Survey, resolve_latest};
use super::{
    NOTHING_TO_INSTALL, WHILE_INSTALLING, changes_of, forecast, is_empty_list, listed, names,
    refresh_if, warn_of_aggregate,
};
use crate::error::warn_unused;
use crate::execution::pkg::{
    self, Hold, Installation, Provider, Purpose, Sources, Target, parse_pkgs, parse_sources,
    set_holds,
};
use crate::function::{Kwargs, Parameters};
use crate::states::{Report, State};
use crate::{Error, Result, function};

#[derive(Parameters)]
struct Wanted {
    name: String,
    version: Option<Value>,
    pkgs: Option<Value>,
    sources: Option<Value>,
    #[default(true)]
    normalize: bool,
}

#[derive(Parameters)]
struct Manner {
    refresh: Option<Value>,
    #[default(false)]
    allow_updates: bool,
    ignore_epoch: Option<bool>,
    #[default(false)]
    reinstall: bool,
    #[default(false)]
    update_holds: bool,
}

/// Installs the package `name`, or those in `pkgs` (names, or `name: version`), or the files in
/// `sources` (`name: URL`).
///
/// A `version` may be exact, a glob, comparisons such as `>=1.2,<2`, or `latest`. With
/// `allow_updates`, a newer one will do. `hold` holds or releases the packages afterwards, and
/// `update_holds` lets dnf and yum change held ones, as apt always does.
///
/// The first state of a run that has something to install fetches the indexes; `refresh` forces or
/// forbids that. `fromrepo` picks a repository, or for apt a release, and `skip_verify` accepts
/// unsigned packages. apt also takes `install_recommends`, `cache_valid_time`, `force_conf_new`,
/// `force_yes`, `only_upgrade`, `debconf` and `env`. dnf and yum take `enablerepo`, `disablerepo`,
/// `disableexcludes` and `setopt`.
#[function(refuses = "pkg_verify", may_refuse = pkg::APT_REFUSES, may_refuse = pkg::YUM_REFUSES)]
fn installed(state: &State, wanted: Wanted, manner: Manner, mut kwargs: Kwargs) -> Result<Report> {
    warn_of_aggregate(state);
    let mut refresh = pkg::is_refresh_due(state, manner.refresh.as_ref());
    if is_empty_list(wanted.pkgs.as_ref()) {
        return Ok(Report::success(NOTHING_TO_INSTALL));
    }
    let hold = kwargs.0.remove("hold").map(|hold| hold.is_truthy());
    let sources = Sources::new(state, state.chunk.saltenv(), &mut kwargs);
    let provider =
        pkg::open(state, &[Purpose::Refresh, Purpose::Search, Purpose::Install], kwargs)?;
    let provider = &*provider;
    let mut desired = wanted.targets(provider)?;
    let stand_ins = StandIns::among(provider, &mut desired, |target| &target.name)?;
    if let Some(report) = stand_ins.alone(&desired) {
        return Ok(report);
    }
    resolve_latest(provider, &mut desired, &mut refresh)?;
    let Manner { allow_updates, ignore_epoch, reinstall, update_holds, .. } = manner;
    let standard = Standard { allow_updates, ignore_epoch, reinstall };
    let survey = standard.survey(provider, &sources, &desired)?;
    let run = Run { state, provider, sources, standard, desired, survey, hold };
    let report = if run.survey.is_satisfied() {
        run.already_installed()
    } else if state.test {
        run.forecast(refresh)
    } else {
        run.apply(refresh, update_holds)
    };
    Ok(stand_ins.mention_in(report?))
}

impl Wanted {
    fn targets(self, provider: &dyn Provider) -> Result<Vec<Target>> {
        let [version, pkgs, sources] =
            [self.version, self.pkgs, self.sources].map(|given| given.filter(Value::is_truthy));
        if version.is_some() && (pkgs.is_some() || sources.is_some()) {
            warn_unused("version");
        }
        match (pkgs, sources) {
            (None, None) => Ok(vec![Target::new(&self.name, version.as_ref())?]),
            (Some(pkgs), None) => parse_pkgs(&pkgs),
            (None, Some(sources)) => {
                let mut targets = parse_sources(&sources)?;
                for target in targets.iter_mut().filter(|_| self.normalize) {
                    target.name = provider.normalize(&target.name).to_owned();
                }
                Ok(targets)
            }
            (Some(_), Some(_)) => {
                Err(Error::Invocation(r#"Only one of "pkgs" and "sources" is permitted."#.into()))
            }
        }
    }
}

struct Run<'a> {
    state: &'a State,
    provider: &'a dyn Provider,
    sources: Sources<'a>,
    standard: Standard,
    desired: Vec<Target>,
    survey: Survey,
    hold: Option<bool>,
}

impl Run<'_> {
    /// Those that changed come first, and those that failed or are pending last.
    fn set_holds(&self, targets: &[Target]) -> Result<Vec<Hold>> {
        let Some(held) = self.hold else { return Ok(Vec::new()) };
        let mut holds = set_holds(self.provider, targets, held, self.state.test)?;
        holds.sort_by_key(|hold| (hold.result != Some(true), hold.change.is_none()));
        Ok(holds)
    }

    fn already_installed(&self) -> Result<Report> {
        let mut report = Report::success("All specified packages are already installed");
        if self.survey.compared_versions {
            report.comment += " and are at the desired version";
        }
        for hold in self.set_holds(&self.desired)? {
            report.comment += &format!(".\n{}", hold.comment);
            if report.result != Some(false) {
                report.result = hold.result;
            }
            if hold.change.is_some() {
                report.changes.insert(&hold.name, hold.changes());
            }
        }
        Ok(report)
    }

    fn forecast(&self, mut refresh: bool) -> Result<Report> {
        let Survey { lacking, to_reinstall, to_keep, .. } = &self.survey;
        if lacking.iter().any(|it| it.source.is_none() && it.wanted_version().is_none()) {
            refresh_if(&mut refresh, self.provider)?;
        }
        let mut changes = forecast(self.state, lacking, |_| String::new())?;
        let to_reinstall: Vec<_> = to_reinstall.iter().map(Target::label).collect();
        for name in to_keep.iter().chain(&to_reinstall) {
            changes.insert(name, map! { "new" => "installed", "old" => "" });
        }
        let lines = [
            ("be installed/updated", &names(lacking)),
            ("have their selection status changed from 'purge' to 'install'", to_keep),
            ("be reinstalled", &to_reinstall),
        ];
        let lines = lines.iter().filter(|(_, names)| !names.is_empty());
        let lines = lines
            .map(|(verb, all)| format!("The following packages would {verb}: {}", listed(*all)));
        Ok(Report::pending(lines.collect::<Vec<_>>().join("\n")).with_changes(changes))
    }

    fn apply(&self, refresh: bool, update_holds: bool) -> Result<Report> {
        let mut changes = Map::new();
        if !(self.survey.lacking.is_empty() && self.survey.to_reinstall.is_empty()) {
            let installation = self.installation(refresh, update_holds);
            let transaction = installation.and_then(|it| self.provider.install(&it));
            match changes_of(transaction, WHILE_INSTALLING) {
                Ok(made) => changes = made,
                Err(failure) => return Ok(*failure),
            }
        }
        let holds = match self.set_holds(&self.desired) {
            Ok(holds) => holds,
            Err(error) => return Ok(Report::failure(error.to_string()).with_changes(changes)),
        };
        let to_keep: Vec<_> = self.survey.to_keep.iter().map(String::as_str).collect();
        if !to_keep.is_empty() {
            changes.insert("purge_desired", self.provider.cancel_purge(&to_keep)?);
        }
        self.verify(changes, &holds)
    }

    fn installation(&self, refresh: bool, update_holds: bool) -> Result<Installation> {
        let targets = self.survey.lacking.iter().chain(&self.survey.to_reinstall);
        let targets = targets.map(|target| self.sources.resolve(self.provider, target));
        Ok(Installation {
            targets: targets.collect::<Result<_>>()?,
            saltenv: self.state.chunk.saltenv().to_owned(),
            refresh,
            reinstall: self.standard.reinstall,
            update_holds,
            ignore_epoch: self.standard.ignore_epoch,
        })
    }

    /// Reports by what is on the host now, since a package manager can succeed without doing it all.
    fn verify(&self, mut changes: Map, holds: &[Hold]) -> Result<Report> {
        let installed = self.provider.installed()?;
        let (mut modified, mut failed, mut untouched) = (Vec::new(), Vec::new(), Vec::new());
        for target in self.desired.iter().filter(|it| !self.survey.to_reinstall.contains(it)) {
            let is_lacking = self.survey.lacking.contains(target);
            let is_there = match target.source {
                Some(_) => !is_lacking || changes.contains_key(target.name.as_str()),
                None => self.standard.is_met(self.provider, &installed, target, false),
            };
            match (is_lacking, is_there) {
                (true, true) => modified.push(target.label()),
                (true, false) => failed.push(target.label()),
                (false, true) => untouched.push(target.label()),
                (false, false) => {}
            }
        }
        let (again, not_again): (Vec<_>, Vec<_>) = (self.survey.to_reinstall.iter())
            .partition(|target| changes.contains_key(self.provider.normalize(&target.name)));
        let (changed_holds, other_holds): (Vec<_>, Vec<_>) =
            holds.iter().partition(|hold| hold.change.is_some());
        changed_holds.iter().for_each(|hold| add_hold(&mut changes, hold));

        let mut lines = Vec::new();
        if !failed.is_empty() {
            lines.push(format!(
                "The following packages failed to install/update: {}",
                listed(&failed)
            ));
        }
        lines.extend(summary(&modified, listed(&modified).len() < 20, "installed/updated", "."));
        lines.extend(changed_holds.iter().map(|hold| hold.comment.clone()));
        lines.extend(summary(&untouched, untouched.len() <= 20, "already installed", ""));
        lines.extend(other_holds.iter().map(|hold| hold.comment.clone()));
        lines.extend(again.iter().map(|it| format!("Package {} was reinstalled.", it.label())));
        lines.extend(
            not_again
                .iter()
                .map(|it| format!("Reinstall was not successful for package {}.", it.label())),
        );
        let are_held = holds.iter().all(|hold| hold.result == Some(true));
        let result = failed.is_empty() && not_again.is_empty() && are_held;
        Ok(Report::new(Some(result), lines.join("\n")).with_changes(changes))
    }
}

/// Names the packages, or else counts them.
fn summary(labels: &[String], by_name: bool, outcome: &str, stop: &str) -> Option<String> {
    match labels.len() {
        0 => None,
        _ if by_name => Some(format!("The following packages were {outcome}: {}", listed(labels))),
        1 => Some(format!("1 targeted package was {outcome}{stop}")),
        count => Some(format!("{count} targeted packages were {outcome}{stop}")),
    }
}

/// A change of hold goes on a line below the package's change of version.
fn add_hold(changes: &mut Map, hold: &Hold) {
    let mut own = hold.changes();
    let Some(Value::Map(versions)) = changes.get_mut(hold.name.as_str()) else {
        own.remove("old");
        changes.insert(&hold.name, own);
        return;
    };
    for (side, selection) in own {
        let version = versions.get(&side).map(python::str).unwrap_or_default();
        let gap = if version.is_empty() { "" } else { "\n" };
        versions.insert(side, format!("{version}{gap}{}", python::str(&selection)));
    }
}
