//! Services that are scripts in `/etc/init.d`, as on Debian in a container.

use std::collections::BTreeSet;

use super::manager::Action;
use crate::function::Arguments;
use crate::system::{Local, Machine, Tool, words};
use crate::{Context, Result};

pub(super) const FOLDER: &str = "/etc/init.d";

pub struct Script<'a> {
    pub(super) context: &'a Context,
    pub(super) name: &'a str,
}

impl Script<'_> {
    pub(super) fn is_available(&self) -> bool {
        all(self.context).contains(self.name)
    }

    pub(super) fn is_enabled(&self) -> bool {
        enabled(self.context).contains(self.name)
    }

    pub(super) fn is_running(&self, signature: Option<&str>) -> Result<bool> {
        let Some(signature) = signature else {
            return Ok(self.command("service", "status")?.ask()?.retcode == 0);
        };
        let arguments = Arguments { positional: vec![signature.into()], ..Arguments::default() };
        Ok(self.context.call("status.pid", arguments)?.is_truthy())
    }

    pub(super) fn perform(&self, action: Action) -> Result<bool> {
        self.command("service", action.word())?.succeeds()
    }

    pub(super) fn set_enabled(&self, enabled: bool) -> Result<bool> {
        if !enabled {
            return self.command("update-rc.d", "disable")?.succeeds();
        }
        if !Local.has_program("insserv") {
            tracing::error!("Enabling '{}' needs insserv, which is not installed", self.name);
            self.context.set_retcode(1);
            return Ok(false);
        }
        Ok(Tool::new(self.context, "insserv").name(self.name)?.succeeds()?
            && self.command("update-rc.d", "enable")?.succeeds()?)
    }

    fn command(&self, program: &'static str, action: &str) -> Result<Tool<'_>> {
        Ok(Tool::new(self.context, program).name(self.name)?.words(&[action]))
    }
}

pub(super) fn all(context: &Context) -> BTreeSet<String> {
    let scripts = Local.list(FOLDER).into_iter();
    scripts
        .filter(|name| name != "README" && !name.starts_with('.'))
        .chain(enabled(context))
        .collect()
}

pub(super) fn enabled(context: &Context) -> BTreeSet<String> {
    &started_in("", "S") | &started_in("", &runlevel(context))
}

/// The scripts that have a link such as `S20name` for a runlevel.
pub(super) fn started_in(root: &str, runlevel: &str) -> BTreeSet<String> {
    let script = |link: String| {
        let rest = link.strip_prefix('S')?;
        let digits = rest.bytes().take(2).take_while(u8::is_ascii_digit).count();
        Some(rest[digits..].to_owned())
    };
    Local.list(&format!("{root}/etc/rc{runlevel}.d")).into_iter().filter_map(script).collect()
}

pub(super) fn runlevel(context: &Context) -> String {
    let answer = Tool::new(context, "runlevel").ask().map(|it| it.stdout).unwrap_or_default();
    words(&answer).get(1).copied().unwrap_or("2").to_owned()
}
