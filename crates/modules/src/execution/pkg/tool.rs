//! Running a package manager's programs.

use std::cell::OnceCell;
use std::path::Path;

use saltire_value::{Map, Value, map};

use crate::function::{Arguments, Kwargs};
use crate::{Context, Error, Result, system};

/// One run of a program. It never goes through a shell.
pub(super) struct Tool<'a> {
    context: &'a Context,
    words: Vec<String>,
    /// Those of `cmd.run_all`.
    options: Map,
    env: Map,
}

pub(super) struct Output {
    pid: Value,
    pub(super) retcode: i64,
    pub(super) stdout: String,
    pub(super) stderr: String,
}

impl<'a> Tool<'a> {
    pub(super) fn new(context: &'a Context, program: &str) -> Self {
        let options = map! { "python_shell" => false, "output_loglevel" => "trace" };
        Self { context, words: vec![program.to_owned()], options, env: Map::new() }
    }

    pub(super) fn args(mut self, words: impl IntoIterator<Item: AsRef<str>>) -> Self {
        self.words.extend(words.into_iter().map(|word| word.as_ref().to_owned()));
        self
    }

    pub(super) fn option(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.options.insert(name, value);
        self
    }

    /// Its failure is an answer, so it is not logged and does not fail the job.
    pub(super) fn may_fail(self) -> Self {
        self.option("ignore_retcode", true)
    }

    pub(super) fn env(mut self, variables: impl IntoIterator<Item = (Value, Value)>) -> Self {
        self.env.extend(variables);
        self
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

    pub(super) fn run(&self) -> Result<Output> {
        let mut keyword = self.options.clone();
        keyword.insert("env", self.env.clone());
        let arguments = Arguments { positional: vec![self.words.iter().collect()], keyword };
        let report = self.context.call("cmd.run_all", arguments)?;
        let mut report = Kwargs(report.into_map().unwrap_or_default());
        Ok(Output {
            pid: report.take("pid")?,
            retcode: report.take("retcode")?,
            stdout: report.take("stdout")?,
            stderr: report.take("stderr")?,
        })
    }

    /// What it prints, if it succeeds.
    pub(super) fn read(&self) -> Result<String> {
        let output = self.run()?;
        match output.complaint() {
            Some(cause) => Err(Error::Execution(format!("'{}' failed: {cause}", self.words[0]))),
            None => Ok(output.stdout),
        }
    }
}

impl Output {
    /// Why it failed, if it did.
    pub(super) fn complaint(&self) -> Option<String> {
        let said = [&self.stderr, &self.stdout].into_iter().find(|text| !text.is_empty());
        let status = || format!("It exited with status {}", self.retcode);
        (self.retcode != 0).then(|| said.cloned().unwrap_or_else(status))
    }
}

impl From<Output> for Value {
    fn from(Output { pid, retcode, stdout, stderr }: Output) -> Self {
        map! { "pid" => pid, "retcode" => retcode, "stdout" => stdout, "stderr" => stderr }.into()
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
