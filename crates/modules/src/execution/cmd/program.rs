//! Running a program for another module, as the user that its caller named.

use saltire_value::{Map, Value, map};

use super::execute::{Report, execute};
use super::options::Options;
use crate::function::Kwargs;
use crate::{Context, Error, Result, system};

/// One run of a program. It never goes through a shell.
#[derive(Clone)]
pub(crate) struct Program<'a> {
    pub(in crate::execution) context: &'a Context,
    pub(in crate::execution) words: Vec<String>,
    /// Those of `cmd.run_all`.
    pub(in crate::execution) options: Map,
    pub(in crate::execution) env: Map,
}

pub(crate) struct Finished {
    pub(in crate::execution) pid: u32,
    pub(crate) retcode: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl<'a> Program<'a> {
    pub(crate) fn new(context: &'a Context, program: &str) -> Self {
        Self { context, words: vec![program.to_owned()], options: Map::new(), env: Map::new() }
    }

    pub(crate) fn args(mut self, words: impl IntoIterator<Item: AsRef<str>>) -> Self {
        self.words.extend(words.into_iter().map(|word| word.as_ref().to_owned()));
        self
    }

    pub(crate) fn option(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.options.insert(name, value);
        self
    }

    pub(crate) fn options(mut self, options: Map) -> Self {
        self.options.extend(options);
        self
    }

    pub(crate) fn env(mut self, variables: impl IntoIterator<Item = (Value, Value)>) -> Self {
        self.env.extend(variables);
        self
    }

    pub(crate) fn run(self) -> Result<Finished> {
        let Self { context, words, options, env } = self;
        if let Some(name) = words.first().filter(|name| !name.contains('/'))
            && system::installed(name).next().is_none()
        {
            return Err(Error::Execution(format!("'{name}' is not installed")));
        }
        let mut given = Kwargs(options);
        given.0.insert("python_shell", false);
        given.refuse("bg")?;
        let redirect_stderr = given.flag("redirect_stderr", false);
        let mut options = Options::read(context, given, redirect_stderr)?;
        options.env.0.extend(env);
        let Report { pid, retcode, stdout, stderr, .. } = execute(context, words.into(), &options)?;
        Ok(Finished { pid, retcode: retcode.unwrap_or(0), stdout, stderr })
    }
}

impl Finished {
    pub(crate) fn succeeded(&self) -> bool {
        self.retcode == 0
    }

    /// Its complaint, if it failed.
    pub(crate) fn failure(&self) -> Option<String> {
        (!self.succeeded()).then(|| self.complaint())
    }

    /// What it gave as the cause of its failure.
    pub(crate) fn complaint(&self) -> String {
        let said = [&self.stderr, &self.stdout].into_iter().find(|text| !text.is_empty());
        said.cloned().unwrap_or_else(|| format!("It exited with status {}", self.retcode))
    }
}

impl From<Finished> for Value {
    fn from(Finished { pid, retcode, stdout, stderr }: Finished) -> Self {
        map! {
            "pid" => pid, "retcode" => retcode, "stdout" => stdout, "stderr" => stderr
        }
        .into()
    }
}

/// The value of `argument`, unless a program would take it for an option.
pub(crate) fn operand<'a>(argument: &str, value: &'a str) -> Result<&'a str> {
    if value.starts_with('-') {
        return Err(Error::Invocation(format!("'{argument}' cannot start with '-': {value}")));
    }
    Ok(value)
}
