//! Running a package manager's programs.

use std::cell::OnceCell;
use std::path::Path;

use saltire_value::{Map, Value, map};

use crate::execution::cmd::{Finished, Program};
use crate::function::{Arguments, Kwargs};
use crate::{Context, Error, Result, system};

impl<'a> Program<'a> {
    pub(super) fn for_packages(context: &'a Context, program: &str) -> Self {
        Self::new(context, program)
            .options(map! { "python_shell" => false, "output_loglevel" => "trace" })
    }

    /// Its failure is an answer, so it is not logged and does not fail the job.
    pub(super) fn may_fail(self) -> Self {
        self.option("ignore_retcode", true)
    }

    /// Adds the variables that the setting `system-environment` has for `pkg` and for `module`.
    pub(super) fn configured_for(mut self, module: &str) -> Result<Self> {
        for module in ["pkg", module] {
            let key = format!("system-environment:modules:{module}:_");
            self.env.extend(setting(self.context, &key, ())?.into_map().unwrap_or_default());
        }
        Ok(self)
    }

    /// Under systemd, puts it in a scope of its own. A package that restarts the minion would
    /// otherwise kill the program that is installing it.
    pub(super) fn scoped(mut self) -> Result<Self> {
        let has_systemd = *self.context.memo::<Systemd>().0.get_or_init(Systemd::answers);
        if has_systemd && setting(self.context, "systemd.scope", true)?.is_truthy() {
            let description = format!("--description=Saltire: {}", self.words[0]);
            self.words.splice(..0, ["systemd-run".to_owned(), "--scope".to_owned(), description]);
        }
        Ok(self)
    }

    /// Runs it through `cmd.run_all`, which a site may have replaced.
    pub(super) fn call(&self) -> Result<Finished> {
        let mut keyword = self.options.clone();
        keyword.insert("env", self.env.clone());
        let arguments = Arguments { positional: vec![self.words.iter().collect()], keyword };
        let report = self.context.call("cmd.run_all", arguments)?;
        let mut report = Kwargs(report.into_map().unwrap_or_default());
        Ok(Finished {
            pid: report.take::<Option<i64>>("pid")?.unwrap_or(0) as u32,
            retcode: report.take::<i64>("retcode")? as i32,
            stdout: report.take("stdout")?,
            stderr: report.take("stderr")?,
        })
    }

    /// What it prints, if it succeeds.
    pub(super) fn read(&self) -> Result<String> {
        let output = self.call()?;
        match output.failure() {
            Some(cause) => Err(Error::Execution(format!("'{}' failed: {cause}", self.words[0]))),
            None => Ok(output.stdout),
        }
    }
}

pub(super) fn setting(context: &Context, key: &str, default: impl Into<Value>) -> Result<Value> {
    let positional = vec![key.into(), default.into()];
    context.call("config.get", Arguments { positional, keyword: Map::new() })
}

#[derive(Default)]
struct Systemd(OnceCell<bool>);

impl Systemd {
    /// A chroot can show the host's `/run` and still have no manager to speak to.
    fn answers() -> bool {
        Path::new("/run/systemd/system").exists()
            && system::run_checked("systemctl", &["show", "--property=Version"])
                .is_ok_and(|answer| answer.starts_with("Version="))
    }
}
