//! The runs of `apt-get` that change what is installed.

use saltire_value::{Map, map};

use super::{Apt, run_when_unlocked};
use crate::execution::cmd::{Finished, Program};
use crate::execution::pkg::installation::{Plan, Step};
use crate::execution::pkg::{Installation, Provider, Sources, Status, Target, Transaction};
use crate::function::Kwargs;
use crate::{Error, Result};

const REMOVAL_FAILED: &str = "Problem encountered removing package(s)";

impl Apt<'_> {
    fn apt_get(&self) -> Result<Program<'_>> {
        let tool = self.tool("apt-get")?.args(["-q", "-y"]);
        tool.option("timeout", self.options.timeout.clone()).scoped()
    }

    pub(super) fn run_install(&self, installation: &Installation) -> Result<Transaction> {
        if installation.targets.is_empty() {
            return Ok(Transaction::default());
        }
        if installation.refresh && !self.are_candidates(&installation.targets)? {
            self.update()?;
        }
        self.preseed(&installation.saltenv)?;
        let before = self.installed()?;
        let mut plan = installation.plan(self, &before)?;
        let holds = self.holds()?;
        let names = plan.steps.iter().map(|(_, target)| &target.name);
        let held: Vec<_> = names.filter(|name| holds.contains(name)).map(String::as_str).collect();
        self.select(&held, "install")?;
        let errors = self.carry_out(&plan);
        self.select(&held, "hold")?;
        plan.errors.extend(errors?);
        let changes = plan.changes(&before, &*self.installed()?);
        Ok(Transaction::new(changes, "Problem encountered installing package(s)", plan.errors))
    }

    /// Whether the indexes already offer each at the very version that is wanted.
    fn are_candidates(&self, targets: &[Target]) -> Result<bool> {
        if targets.iter().any(|target| target.version.is_none() || target.source.is_some()) {
            return Ok(false);
        }
        let names: Vec<_> = targets.iter().map(|target| target.name.clone()).collect();
        let candidates = self.policy(&names).unwrap_or_default();
        Ok(targets.iter().all(|target| candidates.get(&target.name) == target.version.as_ref()))
    }

    /// Gives debconf its answers.
    fn preseed(&self, saltenv: &str) -> Result<()> {
        let Some(url) = &self.options.debconf else { return Ok(()) };
        let file = Sources::new(self.context, saltenv, &mut Kwargs(Map::new())).cache(url)?;
        let file = file.ok_or_else(|| Error::Execution(format!("Unable to cache {url}")))?;
        self.tool("debconf-set-selections")?.args([file]).read().map(drop)
    }

    /// Returns what apt complained of.
    fn carry_out(&self, plan: &Plan) -> Result<Vec<String>> {
        let mut errors = Vec::new();
        for (step, flag) in [
            (Step::Install, None),
            (Step::Downgrade, Some("--allow-downgrades")),
            (Step::Reinstall, Some("--reinstall")),
        ] {
            let targets = plan.targets(step);
            let Some(first) = targets.first() else { continue };
            let release = self.options.release.as_deref().filter(|_| first.source.is_none());
            let tool = self.apt_get()?.args(&self.options.flags).args(flag);
            let tool = tool.args(release.into_iter().flat_map(|release| ["-t", release]));
            let words = targets.iter().map(|it| it.source.clone().unwrap_or_else(|| it.label()));
            errors.extend(run_when_unlocked(&tool.args(["install"]).args(words))?.failure());
        }
        Ok(errors)
    }

    pub(super) fn run_remove(&self, targets: &[Target], purge: bool) -> Result<Transaction> {
        let (present, leftovers) = (self.list(Status::Present)?, self.list(Status::Removed)?);
        let mut names = Vec::new();
        for name in targets.iter().map(|target| self.normalize(&target.name)) {
            names.extend(present.matching(name));
            names.extend(leftovers.matching(name).into_iter().filter(|_| purge));
        }
        if names.is_empty() {
            return Ok(Transaction::default());
        }
        let action = if purge { "purge" } else { "remove" };
        let output = run_when_unlocked(&self.apt_get()?.args([action]).args(names))?;
        let mut changes = present.changes(&*self.list(Status::Present)?);
        if purge {
            let removed = leftovers.changes(&*self.list(Status::Removed)?);
            changes = map! { "removed" => removed, "installed" => changes };
        }
        Ok(Transaction::new(changes, REMOVAL_FAILED, Vec::from_iter(output.failure())))
    }

    pub(super) fn run_upgrade(&self, names: &[String]) -> Result<Transaction> {
        let action: &[&str] = match (names, self.options.dist_upgrade) {
            ([], Some(true)) => &["dist-upgrade"],
            ([], _) => &["upgrade"],
            _ => &["--only-upgrade", "install"],
        };
        let (changes, output) =
            self.changes_by(&self.apt_get()?.args(&self.options.flags).args(action).args(names))?;
        Ok(Transaction::of_upgrade(changes, output))
    }

    pub(crate) fn autoremove(&self, purge: bool) -> Result<Map> {
        let tool = self.apt_get()?.args(purge.then_some("--purge")).args(["autoremove"]);
        let (changes, output) = self.changes_by(&tool)?;
        Transaction::new(changes, REMOVAL_FAILED, Vec::from_iter(output.failure())).into_result()
    }

    /// What `autoremove` would remove. As apt shows them, those to be purged end in `*`.
    pub(crate) fn unneeded(&self, purge: bool) -> Result<Vec<String>> {
        let listing = self.tool("apt-get")?.args(["--just-print", "autoremove"]).read()?;
        let names =
            listing.lines().filter_map(|line| line.strip_prefix("Remv ")?.split(' ').next());
        let mark = if purge { "*" } else { "" };
        let mut names: Vec<_> = names.map(|name| format!("{name}{mark}")).collect();
        names.sort();
        Ok(names)
    }

    fn changes_by(&self, tool: &Program) -> Result<(Map, Finished)> {
        let before = self.installed()?;
        let output = run_when_unlocked(tool)?;
        Ok((before.changes(&*self.installed()?), output))
    }
}
