//! The runs of dnf or yum that change what is installed.

use super::{Frontend, Yum, architecture};
use crate::Result;
use crate::execution::cmd::Program;
use crate::execution::pkg::installation::{Plan, Step};
use crate::execution::pkg::version::without_epoch;
use crate::execution::pkg::{Installation, Provider, Target, Transaction};

/// Several versions of these live side by side, so an older one is installed, not downgraded to.
const SIDE_BY_SIDE: [&str; 2] = ["kernel", "kernel-devel"];

impl Yum<'_> {
    fn transaction(&self) -> Result<Program<'_>> {
        let tool = self.with_repositories()?.args(["-y"]);
        tool.args(self.options.skip_verify.then_some("--nogpgcheck")).scoped()
    }

    pub(super) fn run_install(&self, installation: &Installation) -> Result<Transaction> {
        if installation.refresh {
            self.refresh()?;
        }
        let before = self.installed()?;
        let holds = if self.missing_plugin()?.is_some() { Vec::new() } else { self.holds()? };
        let targets = installation.targets.iter().map(|target| self.normalize(&target.name));
        let held: Vec<_> = targets.filter(|name| holds.iter().any(|it| it == name)).collect();
        let plan = if installation.update_holds {
            let unlocked = held.iter().try_for_each(|name| self.unlock(name, false).map(drop));
            let plan = unlocked.and_then(|()| self.carry_out(installation.plan(self, &before)?));
            held.iter().try_for_each(|name| self.lock(name, false).map(drop))?;
            plan?
        } else {
            let mut plan = installation.plan(self, &before)?;
            plan.steps.retain(|(_, target)| !held.contains(&target.name.as_str()));
            let mut plan = self.carry_out(plan)?;
            plan.errors.extend((!held.is_empty()).then(|| refusal(&held)));
            plan
        };
        let summary = match plan.targets(Step::Reinstall)[..] {
            [] => "Error occurred installing package(s)",
            _ => "Error occurred installing/reinstalling package(s)",
        };
        Ok(Transaction::new(plan.changes(&before, &*self.installed()?), summary, plan.errors))
    }

    /// Adds what the program complained of to the plan's errors.
    fn carry_out(&self, mut plan: Plan) -> Result<Plan> {
        for (step, target) in &mut plan.steps {
            if *step == Step::Downgrade && SIDE_BY_SIDE.contains(&target.name.as_str()) {
                *step = Step::Install;
            }
        }
        let install: &[&str] = match self.program {
            Frontend::Yum => &["install"],
            Frontend::Dnf | Frontend::Dnf5 => &["install", "--best", "--allowerasing"],
        };
        for (step, action) in [
            (Step::Install, install),
            (Step::Downgrade, &["downgrade"]),
            (Step::Reinstall, &["reinstall"]),
        ] {
            let words: Vec<_> = plan.targets(step).into_iter().map(word).collect();
            if !words.is_empty() {
                let tool = self.transaction()?.args(action).args(words);
                plan.errors.extend(tool.option("redirect_stderr", true).call()?.failure());
            }
        }
        Ok(plan)
    }

    pub(super) fn run_remove(&self, targets: &[Target]) -> Result<Transaction> {
        let before = self.installed()?;
        let mut words = Vec::new();
        for target in targets {
            for name in before.matching(self.normalize(&target.name)) {
                let has = |wanted| before.versions(name).iter().any(|version| version == wanted);
                if target.wanted_version().is_none_or(has) {
                    words.push(word(&Target { name: name.to_owned(), ..target.clone() }));
                }
            }
        }
        if words.is_empty() {
            return Ok(Transaction::default());
        }
        let errors = self.transaction()?.args(["remove"]).args(words).call()?.failure();
        let changes = before.changes(&*self.installed()?);
        Ok(Transaction::new(changes, "Error occurred removing package(s)", Vec::from_iter(errors)))
    }

    pub(super) fn run_upgrade(&self, names: &[String]) -> Result<Transaction> {
        let action: &[&str] = match (self.program, self.options.minimal) {
            (Frontend::Yum, false) if !self.options.obsoletes => &["update"],
            (Frontend::Yum, true) if !self.options.obsoletes => &["update-minimal"],
            (_, false) => &["upgrade"],
            (Frontend::Dnf5, true) => &["upgrade", "--minimal"],
            (_, true) => &["upgrade-minimal"],
        };
        let before = self.installed()?;
        let obsoletes = (!self.options.obsoletes).then_some("--setopt=obsoletes=False");
        let tool = self.transaction()?.args(["--quiet"]).args(obsoletes).args(action);
        let output = tool.args(&self.options.extra).args(names).call()?;
        Ok(Transaction::of_upgrade(before.changes(&*self.installed()?), output))
    }
}

/// How the program is told of a package: a file, or `name-version.architecture`.
fn word(target: &Target) -> String {
    match (&target.source, target.wanted_version().map(without_epoch)) {
        (Some(file), _) => file.clone(),
        (None, None) => target.name.clone(),
        (None, Some(version)) => match architecture::split(&target.name) {
            Some((name, arch)) => format!("{name}-{version}.{arch}"),
            None => format!("{}-{version}", target.name),
        },
    }
}

fn refusal(held: &[&str]) -> String {
    format!(
        "The following package(s) could not be updated because they are being held: {}. Set \
         'update_holds' to True to temporarily unhold these packages so that they can be updated.",
        held.join(", ")
    )
}
