//! Working out what to ask of a package manager, in the ways that all of them share.

use std::cmp::Ordering;

use saltire_value::Map;

use super::version::Scheme;
use super::{Packages, Provider, Requirement, Target};
use crate::Result;

/// A request to install packages.
pub(crate) struct Installation {
    /// Those with a source are local files by now.
    pub(crate) targets: Vec<Target>,
    /// Where a `salt://` file that an option names is looked for.
    pub(crate) saltenv: String,
    pub(crate) refresh: bool,
    pub(crate) reinstall: bool,
    pub(crate) update_holds: bool,
    pub(crate) ignore_epoch: Option<bool>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Step {
    Install,
    Downgrade,
    Reinstall,
}

/// What to do with each package, at a version that the package manager understands.
#[derive(Default)]
pub(super) struct Plan {
    pub(super) steps: Vec<(Step, Target)>,
    pub(super) errors: Vec<String>,
}

impl Plan {
    pub(super) fn targets(&self, wanted: Step) -> Vec<&Target> {
        self.steps.iter().filter(|(step, _)| *step == wanted).map(|(_, target)| target).collect()
    }

    /// A package that was installed again counts as changed.
    pub(super) fn changes(&self, before: &Packages, after: &Packages) -> Map {
        let mut changes = before.changes(after);
        for Target { name, .. } in self.targets(Step::Reinstall) {
            changes.insert(name, before.change(after, name));
        }
        changes
    }
}

impl Installation {
    pub(super) fn plan(&self, provider: &dyn Provider, installed: &Packages) -> Result<Plan> {
        let mut plan = Plan::default();
        for target in &self.targets {
            let name = provider.normalize(&target.name);
            let version = match target.wanted_version() {
                None => None,
                Some(wanted) => match self.choose(provider, name, wanted)? {
                    Ok(version) => Some(version),
                    Err(error) => {
                        plan.errors.push(error);
                        continue;
                    }
                },
            };
            let step = self.step(provider.scheme(), version.as_deref(), installed.versions(name));
            let source = target.source.clone();
            plan.steps.push((step, Target { name: name.to_owned(), version, source }));
        }
        Ok(plan)
    }

    /// The best version on offer that meets a requirement, or else why there is none.
    fn choose(
        &self,
        provider: &dyn Provider,
        name: &str,
        wanted: &str,
    ) -> Result<Result<String, String>> {
        let (requirement, scheme) =
            (Requirement::new(wanted, self.ignore_epoch), provider.scheme());
        // apt matches a glob itself.
        let single = requirement.single();
        if let Some(version) = single.filter(|it| scheme == Scheme::Dpkg || !it.contains('*')) {
            return Ok(Ok(version.to_owned()));
        }
        let offered = provider.offers(&[name.to_owned()])?.swap_remove(name).unwrap_or_default();
        let listed = |none: &str| if offered.is_empty() { none.into() } else { offered.join(", ") };
        let best = offered.iter().find(|version| requirement.is_met_by(scheme, version));
        Ok(best.cloned().ok_or_else(|| match single {
            Some(glob) => format!(
                "No version matching '{glob}' found for package '{name}' (available: {})",
                listed("none")
            ),
            None => format!(
                "No version matching '{name}{wanted}' could be found (available: {})",
                listed("None")
            ),
        }))
    }

    fn step(&self, scheme: Scheme, wanted: Option<&str>, current: &[String]) -> Step {
        let order = |current: &String| {
            let Some(wanted) = wanted else { return Some(Ordering::Equal) };
            scheme.compare(wanted, current, self.ignore_epoch.unwrap_or(!wanted.contains(':')))
        };
        let orders: Vec<_> = current.iter().map(order).collect();
        if self.reinstall && orders.contains(&Some(Ordering::Equal)) {
            Step::Reinstall
        } else if orders.is_empty() || orders.into_iter().flatten().any(Ordering::is_ge) {
            Step::Install
        } else {
            Step::Downgrade
        }
    }
}
