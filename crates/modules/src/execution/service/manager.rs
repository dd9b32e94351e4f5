//! What starts and stops this host's services, and one service under it.

use super::scripts;
use super::systemd::{self, Systemd, Unit};
use crate::error::warn_unused;
use crate::{Context, Error, Result};

/// The systems whose `/etc/init.d` scripts are used while systemd is not running.
const SCRIPTED: [&str; 4] = ["Debian", "Raspbian", "Devuan", "NILinuxRT"];

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Start,
    Stop,
    Restart,
    Reload,
    ForceReload,
}

impl Action {
    pub(super) fn word(self) -> &'static str {
        ["start", "stop", "restart", "reload", "force-reload"][self as usize]
    }
}

/// How systemd is to go about a change.
#[derive(Clone, Copy, Default)]
pub struct Manner {
    /// Whether to return once the work is queued. The default depends on the work.
    pub no_block: Option<bool>,
    pub unmask: bool,
    pub unmask_runtime: bool,
}

impl Manner {
    fn warn_unused(self) {
        let given = [
            ("no_block", self.no_block == Some(true)),
            ("unmask", self.unmask),
            ("unmask_runtime", self.unmask_runtime),
        ];
        given.iter().filter(|(_, is_set)| *is_set).for_each(|(name, _)| warn_unused(name));
    }
}

#[derive(Clone, Copy)]
pub enum Manager<'a> {
    Systemd(Systemd<'a>),
    Scripts(&'a Context),
}

impl<'a> Manager<'a> {
    /// Looks afresh each time, since an earlier state may have installed systemd.
    pub fn find(context: &'a Context, root: Option<&'a str>) -> Result<Self> {
        let is_scripted = !systemd::is_booted()
            && context.grains()?.get_str("os").is_some_and(|os| SCRIPTED.contains(&os));
        match (is_scripted, root) {
            (true, None) => Ok(Self::Scripts(context)),
            _ => Systemd::find(context, root).map(Self::Systemd),
        }
    }

    pub fn service(self, name: &'a str) -> Service<'a> {
        match self {
            Self::Systemd(systemd) => Service::Unit(systemd.unit(name)),
            Self::Scripts(context) => Service::Script(scripts::Script { context, name }),
        }
    }

    pub fn all(self) -> Vec<String> {
        let names = match self {
            Self::Systemd(systemd) => systemd.all(),
            Self::Scripts(context) => scripts::all(context),
        };
        names.into_iter().collect()
    }

    /// Those that start at boot, or those that could and do not.
    pub fn all_that_are(self, enabled: bool) -> Result<Vec<String>> {
        let names = match self {
            Self::Systemd(systemd) => systemd.all_that_are(enabled)?,
            Self::Scripts(context) if enabled => scripts::enabled(context),
            Self::Scripts(context) => &scripts::all(context) - &scripts::enabled(context),
        };
        Ok(names.into_iter().collect())
    }
}

pub enum Service<'a> {
    Unit(Unit<'a>),
    Script(scripts::Script<'a>),
}

impl<'a> Service<'a> {
    pub fn find(context: &'a Context, name: &'a str, root: Option<&'a str>) -> Result<Self> {
        if name.is_empty() {
            return Err(Error::Invocation("A service's name cannot be empty".to_owned()));
        }
        Ok(Manager::find(context, root)?.service(name))
    }

    pub fn is_available(&self) -> Result<bool> {
        match self {
            Self::Unit(unit) => unit.is_available(),
            Self::Script(script) => Ok(script.is_available()),
        }
    }

    /// Without systemd, `signature` is a pattern to look for among the processes.
    pub fn is_running(&self, signature: Option<&str>) -> Result<bool> {
        match self {
            Self::Unit(unit) => unit.is_active(),
            Self::Script(script) => script.is_running(signature.filter(|it| !it.is_empty())),
        }
    }

    pub fn is_enabled(&self) -> Result<bool> {
        match self {
            Self::Unit(unit) => unit.is_enabled(),
            Self::Script(script) => Ok(script.is_enabled()),
        }
    }

    /// A failure is `false`, or an error where systemd says why and Salt passes that on.
    pub fn perform(&self, action: Action, manner: Manner) -> Result<bool> {
        match self {
            Self::Unit(unit) => unit.perform(action, manner),
            Self::Script(script) => {
                manner.warn_unused();
                script.perform(action)
            }
        }
    }

    pub fn set_enabled(&self, enabled: bool, manner: Manner) -> Result<bool> {
        match self {
            Self::Unit(unit) => unit.set_enabled(enabled, manner),
            Self::Script(script) => {
                manner.warn_unused();
                script.set_enabled(enabled)
            }
        }
    }

    /// Warns of a `sig` argument where it counts for nothing.
    pub fn check_signature(&self, signature: Option<&str>) {
        if matches!(self, Self::Unit(_)) && signature.is_some() {
            warn_unused("sig");
        }
    }
}
