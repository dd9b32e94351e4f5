//! Services under systemd, through `systemctl`.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use rustix::fs::{Access, access};
use saltire_value::{Map, Value};

use super::manager::{Action, Manner};
use super::scripts;
use crate::execution::config;
use crate::system::{Local, Machine, Output, Tool, installed, words};
use crate::{Context, Error, Result};

const LOCAL_UNITS: &str = "/etc/systemd/system";
const RUNTIME_UNITS: &str = "/run/systemd/system";
const UNIT_FOLDERS: [&str; 3] = ["/lib/systemd/system", "/usr/lib/systemd/system", LOCAL_UNITS];
const UNIT_TYPES: [&str; 9] =
    ["service", "socket", "device", "mount", "automount", "swap", "target", "path", "timer"];

/// From `systemctl status`. The lower codes describe a unit that exists.
const NO_SUCH_UNIT: i32 = 4;

pub fn is_booted() -> bool {
    Local.exists(RUNTIME_UNITS)
}

/// If systemd is installed but not running, as in a chroot or an image: where `systemctl` is.
pub fn offline() -> Option<String> {
    let program = if is_booted() { None } else { installed("systemctl").next() };
    program.map(|path| path.to_string_lossy().into_owned())
}

/// Salt's name for a unit: that of its file, less `.service`.
fn short_name(file: &str) -> Option<String> {
    let (stem, kind) = file.rsplit_once('.').filter(|(_, kind)| UNIT_TYPES.contains(kind))?;
    Some(if kind == "service" { stem } else { file }.to_owned())
}

#[derive(Clone, Copy)]
pub struct Systemd<'a> {
    context: &'a Context,
    /// Where the unit files are, if they are not the host's.
    root: Option<&'a str>,
}

impl<'a> Systemd<'a> {
    pub fn find(context: &'a Context, root: Option<&'a str>) -> Result<Self> {
        if !Local.has_program("systemctl") {
            let cause = "This needs systemd, and 'systemctl' is not installed";
            return Err(Error::Execution(cause.to_owned()));
        }
        Ok(Self { context, root: root.filter(|root| !root.is_empty()) })
    }

    pub fn unit(self, name: &'a str) -> Unit<'a> {
        let file = if short_name(name).is_some() { name.into() } else { format!("{name}.service") };
        Unit { systemd: self, name, file, exists: Cell::new(None) }
    }

    fn host(self) -> Self {
        Self { root: None, ..self }
    }

    fn path(self, path: &str) -> String {
        format!("{}{path}", self.root.unwrap_or_default())
    }

    fn systemctl(self) -> Tool<'a> {
        self.with_root(Tool::new(self.context, "systemctl"))
    }

    fn with_root(self, systemctl: Tool<'a>) -> Tool<'a> {
        self.root.iter().fold(systemctl, |tool, root| tool.words(&[&format!("--root={root}")]))
    }

    /// A program in a scope of its own, so that it outlives the minion's unit if it stops that.
    fn scoped(self, program: &'a str) -> Result<Tool<'a>> {
        let setting = config::lookup(self.context, "systemd.scope")?;
        if !is_booted() || setting.is_some_and(|setting| !setting.is_truthy()) {
            return Ok(Tool::new(self.context, program));
        }
        // It would look in `PATH` alone.
        let path = installed(program).next().unwrap_or_else(|| program.into());
        let words = ["--scope", "--quiet", &path.to_string_lossy()];
        Ok(Tool::new(self.context, "systemd-run").words(&words))
    }

    pub fn reload(self) -> Result<()> {
        let output = self.host().systemctl().words(&["--system", "daemon-reload"]).run()?;
        if output.retcode != 0 {
            let problem = format!("Problem performing systemctl daemon-reload: {}", said(&output));
            return Err(Error::Execution(problem));
        }
        Ok(())
    }

    /// The units in a listing that have `state` in a column.
    fn listed(self, listing: &str, column: usize, state: &str) -> Result<BTreeSet<String>> {
        let output = self.systemctl().words(&["--full", "--no-legend", listing]).ask()?;
        let rows = output.stdout.lines().map(words).filter(|row| row.get(column) == Some(&state));
        Ok(rows.filter_map(|row| short_name(row[0])).collect())
    }

    pub fn running(self) -> Result<BTreeSet<String>> {
        self.listed("list-units", 3, "running")
    }

    pub fn files_that_are(self, state: &str) -> Result<BTreeSet<String>> {
        self.listed("list-unit-files", 1, state)
    }

    pub(super) fn all_that_are(self, enabled: bool) -> Result<BTreeSet<String>> {
        let mut names = self.files_that_are(if enabled { "enabled" } else { "disabled" })?;
        let started = self.started_scripts();
        names.extend(self.scripts().into_iter().filter(|it| started.contains(it) == enabled));
        Ok(names)
    }

    pub fn all(self) -> BTreeSet<String> {
        &self.installed_units() | &self.scripts()
    }

    fn installed_units(self) -> BTreeSet<String> {
        let files = UNIT_FOLDERS.iter().flat_map(|folder| Local.list(&self.path(folder)));
        files.filter_map(|file| short_name(&file)).collect()
    }

    /// The init scripts that no unit file stands in for.
    fn scripts(self) -> BTreeSet<String> {
        let (folder, units) = (self.path(scripts::FOLDER), self.installed_units());
        let can_run = |name: &String| access(format!("{folder}/{name}"), Access::EXEC_OK).is_ok();
        Local.list(&folder).into_iter().filter(can_run).filter(|it| !units.contains(it)).collect()
    }

    fn started_scripts(self) -> BTreeSet<String> {
        scripts::started_in(&self.path(""), &scripts::runlevel(self.context))
    }
}

/// One unit, for the length of one function or state.
pub struct Unit<'a> {
    systemd: Systemd<'a>,
    name: &'a str,
    file: String,
    /// Known once systemd has been brought up to date with the unit's files.
    exists: Cell<Option<bool>>,
}

impl Unit<'_> {
    /// Has systemd read its files again, if this unit's are new or have changed.
    fn refresh(&self) -> Result<bool> {
        if let Some(exists) = self.exists.get() {
            return Ok(exists);
        }
        let is_local = access(Path::new(LOCAL_UNITS).join(&self.file), Access::READ_OK).is_ok();
        if is_local {
            self.refuse_offline()?;
        }
        let status = || {
            self.systemd.host().systemctl().words(&["status", "-n", "0", "--", &self.file]).ask()
        };
        let mut output = status()?;
        let is_new = is_local && output.retcode >= NO_SUCH_UNIT;
        if is_new || said(&output).contains("'systemctl daemon-reload'") {
            self.systemd.reload()?;
            output = status()?;
        }
        let exists = output.retcode < NO_SUCH_UNIT;
        self.exists.set(Some(exists));
        Ok(exists)
    }

    fn refuse_offline(&self) -> Result<()> {
        if is_booted() {
            return Ok(());
        }
        Err(Error::Execution(format!(
            "Cannot run in offline mode. Failed to get information on unit '{}'",
            self.name
        )))
    }

    fn ask(&self, question: &str) -> Result<Output> {
        self.systemd.systemctl().words(&[question, "--", &self.file]).ask()
    }

    fn change(&self, verb: &str, flag: &str, has_flag: bool) -> Result<Output> {
        let systemctl = self.systemd.with_root(self.systemd.scoped("systemctl")?);
        systemctl.flag(flag, has_flag).words(&[verb, "--", &self.file]).run()
    }

    pub(super) fn is_available(&self) -> Result<bool> {
        self.refuse_offline()?;
        self.refresh()
    }

    pub(super) fn is_active(&self) -> Result<bool> {
        self.refresh()?;
        Ok(self.ask("is-active")?.retcode == 0)
    }

    pub(super) fn is_enabled(&self) -> Result<bool> {
        let answer = self.ask("is-enabled")?;
        if answer.stdout.trim() == "alias" {
            let properties = self.systemd.host().unit(self.name).properties()?;
            let target = self.systemd.unit(properties.get_str("Id").unwrap_or(self.name));
            Ok(target.ask("is-enabled")?.retcode == 0)
        } else if answer.retcode == 0 {
            Ok(true)
        } else if self.name.contains('@') {
            // Old releases do not answer for an instance of a template.
            let folders = Local.list(LOCAL_UNITS).into_iter().chain([String::new()]);
            let mut links = folders.map(|it| Path::new(LOCAL_UNITS).join(it).join(self.name));
            Ok(links.any(|link| link.read_link().is_ok_and(|target| !is_mask(&target))))
        } else {
            Ok(self.is_script() && self.systemd.started_scripts().contains(self.name))
        }
    }

    fn is_script(&self) -> bool {
        self.systemd.scripts().contains(self.name)
    }

    pub(super) fn perform(&self, action: Action, manner: Manner) -> Result<bool> {
        self.refresh()?;
        let no_block = manner.no_block.unwrap_or(match action {
            // Or the minion would be gone before it could answer.
            Action::Stop | Action::Restart => self.file == "salt-minion.service",
            Action::ForceReload => true,
            Action::Start | Action::Reload => false,
        });
        if action == Action::Stop {
            return Ok(self.change("stop", "--no-block", no_block)?.retcode == 0);
        }
        self.unmask_for(manner)?;
        succeeded(self.change(action.word(), "--no-block", no_block)?)
    }

    pub(super) fn set_enabled(&self, enabled: bool, manner: Manner) -> Result<bool> {
        self.refresh()?;
        if enabled {
            self.unmask_for(manner)?;
        }
        let no_block = manner.no_block.unwrap_or(false);
        match (self.is_script(), enabled) {
            (true, _) => self.link_script(enabled),
            (false, true) => succeeded(self.change("enable", "--no-block", no_block)?),
            (false, false) => Ok(self.change("disable", "--no-block", no_block)?.retcode == 0),
        }
    }

    fn link_script(&self, enabled: bool) -> Result<bool> {
        if self.systemd.root.is_some() {
            let cause = format!("'{}' is an init script, for which 'root' cannot work", self.name);
            return Err(Error::Invocation(cause));
        }
        let tool = if Local.has_program("update-rc.d") {
            let how: &[_] = if enabled { &["defaults", "99"] } else { &["remove"] };
            self.systemd.scoped("update-rc.d")?.words(&["-f"]).name(self.name)?.words(how)
        } else {
            let how = if enabled { "on" } else { "off" };
            self.systemd.scoped("chkconfig")?.name(self.name)?.words(&[how])
        };
        tool.succeeds()
    }

    fn unmask_for(&self, manner: Manner) -> Result<()> {
        for (is_wanted, runtime) in [(manner.unmask, false), (manner.unmask_runtime, true)] {
            if is_wanted {
                self.unmask(runtime)?;
            }
        }
        Ok(())
    }

    pub fn is_masked(&self, runtime: bool) -> Result<bool> {
        self.refresh()?;
        let folder = self.systemd.path(if runtime { RUNTIME_UNITS } else { LOCAL_UNITS });
        Ok(fs::read_link(format!("{folder}/{}", self.file)).is_ok_and(|target| is_mask(&target)))
    }

    pub fn mask(&self, runtime: bool) -> Result<()> {
        self.refresh()?;
        let output = self.change("mask", "--runtime", runtime)?;
        if output.retcode != 0 {
            let (name, info) = (self.name, said(&output));
            return Err(Error::Execution(format!(
                "Failed to mask service '{name}'. Additional info follows:\n\n{info}"
            )));
        }
        Ok(())
    }

    pub fn unmask(&self, runtime: bool) -> Result<()> {
        if self.is_masked(runtime)? && self.change("unmask", "--runtime", runtime)?.retcode != 0 {
            return Err(Error::Execution(format!("Failed to unmask service '{}'", self.name)));
        }
        Ok(())
    }

    /// What `systemctl show` prints.
    pub fn properties(&self) -> Result<Map> {
        let output = self.ask("show")?;
        if output.retcode != 0 {
            return Err(Error::Execution(said(&output)));
        }
        let lines = output.stdout.lines().filter_map(|line| line.split_once('='));
        Ok(lines.map(|(key, text)| (key, property(key, text))).collect())
    }
}

fn property(key: &str, text: &str) -> Value {
    if text.starts_with('{') {
        let text = text.replace(['{', '}'], "");
        // Salt ends each value at its first `=`.
        let items = text.split(" ; ").map(|item| item.split('=').map(str::trim));
        items.filter_map(|mut parts| parts.next().zip(parts.next())).collect::<Map>().into()
    } else if matches!(key, "Before" | "After" | "Wants") {
        words(text).into()
    } else {
        text.into()
    }
}

fn is_mask(link_target: &Path) -> bool {
    link_target == Path::new("/dev/null")
}

fn said(output: &Output) -> String {
    format!("{}{}", output.stdout, output.stderr).trim().to_owned()
}

fn succeeded(output: Output) -> Result<bool> {
    match output.retcode {
        0 => Ok(true),
        _ => Err(Error::Execution(output.stderr.trim().to_owned())),
    }
}
