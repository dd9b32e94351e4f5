//! How the packages that `pkg.installed` wants compare with those on the host.

use super::{names, refresh_if};
use crate::Result;
use crate::execution::pkg::{Packages, Provider, Requirement, Sources, Status, Target};

/// What counts as installed.
pub(super) struct Standard {
    pub(super) allow_updates: bool,
    pub(super) ignore_epoch: Option<bool>,
    pub(super) reinstall: bool,
}

#[derive(Default)]
pub(super) struct Survey {
    /// Absent, or at another version.
    pub(super) lacking: Vec<Target>,
    pub(super) to_reinstall: Vec<Target>,
    /// Installed, but marked to be purged.
    pub(super) to_keep: Vec<String>,
    pub(super) compared_versions: bool,
}

impl Survey {
    pub(super) fn is_satisfied(&self) -> bool {
        self.lacking.is_empty() && self.to_reinstall.is_empty() && self.to_keep.is_empty()
    }
}

impl Standard {
    pub(super) fn survey(
        &self,
        provider: &dyn Provider,
        sources: &Sources,
        desired: &[Target],
    ) -> Result<Survey> {
        let (installed, doomed) = (provider.installed()?, provider.list(Status::PurgeDesired)?);
        let mut survey = Survey::default();
        for target in desired {
            survey.to_keep.extend(doomed.contains(&target.name).then(|| target.name.clone()));
            if provider.versions(&installed, &target.name).is_empty() {
                survey.lacking.push(target.clone());
            } else if self.reinstall {
                survey.to_reinstall.push(target.clone());
            } else {
                // For a file, the version that is wanted is the one in it.
                let wanted = Target {
                    version: sources.resolve(provider, target)?.version,
                    ..target.clone()
                };
                survey.compared_versions |= target.version.is_some();
                let or_newer = self.allow_updates && target.source.is_none();
                if !self.is_met(provider, &installed, &wanted, or_newer) {
                    survey.lacking.push(target.clone());
                }
            }
        }
        Ok(survey)
    }

    pub(super) fn is_met(
        &self,
        provider: &dyn Provider,
        installed: &Packages,
        target: &Target,
        or_newer: bool,
    ) -> bool {
        let wanted =
            Requirement::new(target.wanted_version().unwrap_or_default(), self.ignore_epoch);
        let wanted = if or_newer { wanted.or_newer() } else { wanted };
        // apt takes a version in the name too.
        let name = target.name.split('=').next().unwrap_or_default();
        provider.versions(installed, name).iter().any(|it| wanted.is_met_by(provider.scheme(), it))
    }
}

/// Puts a real version in the place of each `latest`.
pub(super) fn resolve_latest(
    provider: &dyn Provider,
    desired: &mut [Target],
    is_refresh_due: &mut bool,
) -> Result<()> {
    let is_latest = |target: &Target| target.version.as_deref() == Some("latest");
    let names = names(desired.iter().filter(|target| is_latest(target)));
    if names.is_empty() {
        return Ok(());
    }
    refresh_if(is_refresh_due, provider)?;
    let (newer, installed) = (provider.newer(&names)?, provider.installed()?);
    for target in desired.iter_mut().filter(|target| is_latest(target)) {
        let current = provider.versions(&installed, &target.name).last();
        target.version = newer.get(&target.name).or(current).cloned();
    }
    Ok(())
}
