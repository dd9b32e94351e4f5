//! rpm, with dnf 5, dnf 4 or yum.

mod architecture;
mod database;
mod indexes;
mod locks;
mod options;
mod repositories;
mod transactions;

use std::rc::Rc;

use indexmap::IndexMap;
use saltire_value::{Map, Value, map};

use self::options::Options;
pub(super) use self::repositories::YumRepositories;
use super::provider::{Offers, note_refresh, osarch};
use super::version::Scheme;
use super::{Hold, Installation, Packages, Provider, Purpose, Status, Target, Transaction};
use crate::execution::cmd::Program;
use crate::function::Kwargs;
use crate::system::{Local, Machine};
use crate::{Context, Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Frontend {
    Dnf5,
    Dnf,
    Yum,
}

impl Frontend {
    fn find() -> Result<Self> {
        let is_installed = |it: &Self| Local.has_program(it.name());
        let found = [Self::Dnf5, Self::Dnf, Self::Yum].into_iter().find(is_installed);
        found.ok_or_else(|| Error::Execution("Neither dnf nor yum is installed".to_owned()))
    }

    fn name(self) -> &'static str {
        match self {
            Self::Dnf5 => "dnf5",
            Self::Dnf => "dnf",
            Self::Yum => "yum",
        }
    }
}

pub(crate) struct Yum<'a> {
    context: &'a Context,
    program: Frontend,
    osarch: String,
    options: Options,
}

impl<'a> Yum<'a> {
    pub(super) fn new(context: &'a Context, purposes: &[Purpose], given: Kwargs) -> Result<Self> {
        let (program, osarch) = (Frontend::find()?, osarch(context)?);
        Ok(Self { context, program, osarch, options: Options::read(purposes, given)? })
    }

    pub(super) fn plain(context: &'a Context) -> Result<Self> {
        Self::new(context, &[], Kwargs(Map::new()))
    }

    fn tool(&self) -> Result<Program<'a>> {
        Program::for_packages(self.context, self.program.name()).configured_for("yumpkg")
    }

    /// The program, with the repositories that the call chose.
    fn with_repositories(&self) -> Result<Program<'a>> {
        Ok(self.tool()?.args(&self.options.repositories))
    }

    fn rpm(&self) -> Program<'a> {
        Program::for_packages(self.context, "rpm")
    }
}

impl Provider for Yum<'_> {
    fn scheme(&self) -> Scheme {
        Scheme::Rpm
    }

    fn normalize<'a>(&self, name: &'a str) -> &'a str {
        let is_native = |(_, arch): &(&str, &str)| architecture::is_native(arch, &self.osarch);
        architecture::split(name).filter(is_native).map_or(name, |(bare, _)| bare)
    }

    fn list(&self, status: Status) -> Result<Rc<Packages>> {
        match status {
            Status::Installed | Status::Present => self.database(),
            Status::Removed | Status::PurgeDesired => Ok(Rc::default()),
        }
    }

    fn refresh(&self) -> Result<Value> {
        note_refresh(self.context);
        let run = |action: &[&str]| {
            self.with_repositories()?.args(["--quiet", "-y"]).args(action).may_fail().call()
        };
        run(&["clean", "expire-cache"])?;
        if !self.options.check_update {
            return Ok(true.into());
        }
        Ok(match run(&["check-update"])?.retcode {
            0 => Value::Null,
            code => (code == 100).into(),
        })
    }

    fn candidates(&self, names: &[String]) -> Result<IndexMap<String, String>> {
        self.newest(names)
    }

    fn offers(&self, names: &[String]) -> Result<Offers> {
        self.every_version(names)
    }

    fn upgrades(&self) -> Result<IndexMap<String, String>> {
        self.list_upgrades()
    }

    fn inspect(&self, file: &str) -> Result<Target> {
        self.read_archive(file)
    }

    fn install(&self, installation: &Installation) -> Result<Transaction> {
        self.run_install(installation)
    }

    fn remove(&self, targets: &[Target], _purge: bool) -> Result<Transaction> {
        self.run_remove(targets)
    }

    fn upgrade(&self, names: &[String]) -> Result<Transaction> {
        self.run_upgrade(names)
    }

    fn holds(&self) -> Result<Vec<String>> {
        Ok(self.locks()?.into_iter().map(|lock| lock.name).collect())
    }

    fn set_hold(&self, name: &str, held: bool, test: bool) -> Result<Hold> {
        if held { self.lock(name, test) } else { self.unlock(name, test) }
    }

    fn owner(&self, path: &str) -> Result<String> {
        let output = self.rpm().args(["-qf", "--queryformat", "%{NAME}\n", path]).call()?;
        let first = output.stdout.lines().next().filter(|_| output.retcode == 0);
        Ok(first.unwrap_or_default().to_owned())
    }

    fn files(&self, names: &[String]) -> Result<Value> {
        let tool = self.rpm().args([if names.is_empty() { "-qla" } else { "-ql" }]).args(names);
        let files: Value = tool.option("redirect_stderr", true).call()?.stdout.lines().collect();
        Ok(map! { "errors" => Value::List(Vec::new()), "files" => files }.into())
    }

    fn details(&self, names: &[String]) -> Result<Map> {
        self.describe(names)
    }
}
