//! Debian's apt and dpkg.

mod database;
mod holds;
mod indexes;
mod options;
mod repositories;
mod transactions;

use std::rc::Rc;
use std::thread;
use std::time::{Duration, Instant};

use indexmap::IndexMap;
use saltire_value::{Map, Value};

use self::options::Options;
pub(super) use self::repositories::{AptRepositories, Key, Keyring};
use super::provider::{Offers, osarch};
use super::version::Scheme;
use super::{Hold, Installation, Packages, Provider, Purpose, Status, Target, Transaction};
use crate::execution::cmd::{Finished, Program};
use crate::function::Kwargs;
use crate::{Context, Result};

/// Keeps the packages' scripts from asking questions.
const UNATTENDED: [(&str, &str); 4] = [
    ("APT_LISTBUGS_FRONTEND", "none"),
    ("APT_LISTCHANGES_FRONTEND", "none"),
    ("DEBIAN_FRONTEND", "noninteractive"),
    ("UCF_FORCE_CONFFOLD", "1"),
];

/// How long to wait for another apt, such as an unattended upgrade, to finish.
const LOCK_LIMIT: Duration = Duration::from_secs(35 * 60);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

pub(crate) struct Apt<'a> {
    context: &'a Context,
    osarch: String,
    options: Options,
}

impl<'a> Apt<'a> {
    pub(super) fn new(context: &'a Context, purposes: &[Purpose], given: Kwargs) -> Result<Self> {
        Ok(Self { context, osarch: osarch(context)?, options: Options::read(purposes, given)? })
    }

    pub(super) fn plain(context: &'a Context) -> Result<Self> {
        Self::new(context, &[], Kwargs(Map::new()))
    }

    fn tool(&self, program: &str) -> Result<Program<'a>> {
        let tool = Program::for_packages(self.context, program).configured_for("aptpkg")?;
        let unattended = UNATTENDED.map(|(name, value)| (name.into(), value.into()));
        Ok(tool.env(unattended).env(self.options.env.clone()))
    }

    /// A package's name, with its architecture if that is foreign.
    fn qualified(&self, name: &str, arch: &str) -> String {
        let is_native = ["", "all", &self.osarch].contains(&arch);
        if is_native { name.to_owned() } else { format!("{name}:{arch}") }
    }
}

/// Runs a program again for as long as another holds its lock.
fn run_when_unlocked(tool: &Program) -> Result<Finished> {
    let (start, mut pause) = (Instant::now(), Duration::from_secs(1));
    loop {
        let output = tool.call()?;
        let is_locked = output.retcode != 0 && output.stderr.contains("Could not get lock");
        if !is_locked || start.elapsed() > LOCK_LIMIT {
            return Ok(output);
        }
        tracing::warn!("Another program holds apt's lock; trying again in {pause:?}");
        thread::sleep(pause);
        pause = LONGEST_PAUSE.min(pause * 2);
    }
}

impl Provider for Apt<'_> {
    fn scheme(&self) -> Scheme {
        Scheme::Dpkg
    }

    fn normalize<'a>(&self, name: &'a str) -> &'a str {
        let is_native = |(_, arch): &(&str, &str)| ["all", "any", &self.osarch].contains(arch);
        name.rsplit_once(':').filter(is_native).map_or(name, |(bare, _)| bare)
    }

    fn list(&self, status: Status) -> Result<Rc<Packages>> {
        Ok(self.database()?.list(status))
    }

    fn refresh(&self) -> Result<Value> {
        self.update().map(Value::from)
    }

    fn candidates(&self, names: &[String]) -> Result<IndexMap<String, String>> {
        self.policy(names)
    }

    fn offers(&self, names: &[String]) -> Result<Offers> {
        self.show(names)
    }

    fn upgrades(&self) -> Result<IndexMap<String, String>> {
        self.simulate_upgrade()
    }

    fn inspect(&self, file: &str) -> Result<Target> {
        self.read_archive(file)
    }

    fn install(&self, installation: &Installation) -> Result<Transaction> {
        self.run_install(installation)
    }

    fn remove(&self, targets: &[Target], purge: bool) -> Result<Transaction> {
        self.run_remove(targets, purge)
    }

    fn upgrade(&self, names: &[String]) -> Result<Transaction> {
        self.run_upgrade(names)
    }

    fn holds(&self) -> Result<Vec<String>> {
        Ok(self.database()?.held())
    }

    fn set_hold(&self, name: &str, held: bool, test: bool) -> Result<Hold> {
        if held { self.hold(name, test) } else { self.unhold(name, test) }
    }

    fn cancel_purge(&self, names: &[&str]) -> Result<Map> {
        let before = self.list(Status::PurgeDesired)?;
        self.select(names, "install")?;
        Ok(before.changes(&*self.list(Status::PurgeDesired)?))
    }

    fn owner(&self, path: &str) -> Result<String> {
        let found = Program::for_packages(self.context, "dpkg").args(["-S", path]).call()?.stdout;
        let line = found.lines().find(|line| !line.contains("diversion ")).unwrap_or_default();
        Ok(line.split(':').next().unwrap_or_default().to_owned())
    }

    fn files(&self, names: &[String]) -> Result<Value> {
        self.list_files(names)
    }

    fn details(&self, names: &[String]) -> Result<Map> {
        self.describe(names)
    }
}
