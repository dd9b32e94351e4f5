//! From a command and its options to its result.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

use nix::unistd::{AccessFlags, User, access};
use saltire_config::LogLevel;
use saltire_value::pattern::Glob;
use saltire_value::{Map, Value, map, python};

use super::credentials::Credentials;
use super::environment::{self, os_text};
use super::options::Options;
use super::process::{self, Ending, Process};
use super::text::split_words;
use super::{account, is_executable};
use crate::error::os_error;
use crate::execution::config;
use crate::function::one_or_many;
use crate::{Context, Error, Result};

#[derive(Default)]
pub(super) struct Report {
    pub(super) pid: u32,
    /// `None` for a command left running in the background.
    pub(super) retcode: Option<i32>,
    pub(super) stdout: String,
    pub(super) stderr: String,
    timed_out: bool,
}

impl From<Report> for Map {
    fn from(Report { pid, retcode, stdout, stderr, timed_out }: Report) -> Self {
        if timed_out {
            map! { "stdout" => stdout, "stderr" => stderr, "retcode" => retcode, "pid" => pid }
        } else {
            map! { "pid" => pid, "retcode" => retcode, "stdout" => stdout, "stderr" => stderr }
        }
    }
}

/// `cmd` is a command line, or a list of words.
pub(super) fn execute(context: &Context, cmd: Value, options: &Options) -> Result<Report> {
    let launch = Launch::plan(cmd, options)?;
    let quiet = options.log_level == LogLevel::Quiet;
    if !quiet {
        tracing::info!(
            "Executing command '{}' in directory '{}'",
            launch.name(),
            launch.cwd.display()
        );
    }
    let mut report = launch.run()?;
    let retcode = report.retcode.filter(|_| !options.ignore_retcode).unwrap_or(0);
    context.set_retcode(retcode);
    if retcode != 0 && !quiet {
        tracing::error!("Command '{}' failed with return code: {retcode}", launch.name());
    }
    if options.hide_output {
        report.stdout.clear();
        report.stderr.clear();
    }
    log_output(
        &report,
        if retcode == 0 { options.log_level } else { options.log_level.max(LogLevel::Error) },
    );
    Ok(report)
}

/// Holds a job's own command, but not a state's or a template's, to the lists of globs.
pub(super) fn check_permitted(context: &Context, cmd: &Value) -> Result<()> {
    if !context.is_called_directly() {
        return Ok(());
    }
    let line = match cmd {
        Value::List(words) => words.iter().map(python::str).collect::<Vec<_>>().join(" "),
        line => python::str(line),
    };
    let is_listed = |option| {
        let globs = config::lookup(context, option)?.filter(Value::is_truthy);
        let matches = |glob: &Value| Glob::new(&python::str(glob)).matches(&line);
        Ok::<_, Error>(globs.map(|globs| match &globs {
            Value::List(globs) => globs.iter().any(matches),
            glob => matches(glob),
        }))
    };
    if is_listed("cmd_blacklist_glob")? == Some(true)
        || is_listed("cmd_whitelist_glob")? == Some(false)
    {
        let cmd = python::str(cmd);
        return Err(Error::Execution(format!("The shell command \"{cmd}\" is not permitted")));
    }
    Ok(())
}

struct Launch<'a> {
    options: &'a Options,
    /// A line for the shell, or words.
    cmd: Value,
    cwd: PathBuf,
    user: Option<User>,
}

impl<'a> Launch<'a> {
    fn plan(cmd: Value, options: &'a Options) -> Result<Self> {
        if let Some(shell) = options.shell.as_ref().filter(|shell| !is_executable(shell.as_ref())) {
            return Err(Error::Execution(format!("The shell {shell} is not available")));
        }
        let user = options.runas.as_deref().map(account::user).transpose()?;
        let cwd = match &options.cwd {
            Some(cwd) => checked_cwd(cwd)?.to_owned(),
            None => home(user.as_ref()).unwrap_or_else(|| "/".into()),
        };
        let cmd = match cmd {
            Value::List(words) => Value::List(words),
            Value::Bytes(line) if options.python_shell => Value::Bytes(line),
            line if options.python_shell => python::str(&line).into(),
            line => split_words(&python::str(&line))?.into(),
        };
        Ok(Self { options, cmd, cwd, user })
    }

    fn words(&self) -> &[Value] {
        one_or_many(&self.cmd)
    }

    /// Only the first word, since the rest may be secret.
    fn name(&self) -> String {
        let start = self.words().first().map(python::str).unwrap_or_default();
        start.split_whitespace().next().unwrap_or_default().to_owned()
    }

    fn command(&self) -> Result<Command> {
        let options = self.options;
        if self.name().is_empty() {
            return Err(Error::Invocation("The command is empty".to_owned()));
        }
        let mut words = self.words().iter().map(os_text);
        let mut command = if options.python_shell {
            let mut shell = Command::new(options.shell.as_deref().unwrap_or("/bin/sh"));
            shell.arg("-c");
            shell
        } else {
            Command::new(words.next().unwrap_or_default())
        };
        let gid = options.group.as_deref().map(account::group).transpose()?;
        let credentials = account::credentials(self.user.as_ref(), gid)?;
        Credentials { umask: options.umask, ..credentials }.apply_to(&mut command);
        command.args(words).current_dir(&self.cwd);
        command.env_clear().envs(environment::build(options, self.user.as_ref()));
        Ok(command)
    }

    fn run(&self) -> Result<Report> {
        let options = self.options;
        let command = self.command()?;
        let program = command.get_program().to_owned();
        let failed = |error| self.cannot_start(&error, program);
        if options.bg {
            return Ok(Report {
                pid: process::detach(command).map_err(failed)?,
                ..Report::default()
            });
        }
        let (input, merge_stderr) = (options.stdin.clone(), options.redirect_stderr);
        let timeout = options.timeout.as_ref().map(|timeout| timeout.duration);
        let (pid, ending) =
            Process { command, input, merge_stderr, timeout }.run().map_err(failed)?;
        let Ending::Exited { retcode, stdout, stderr } = ending else {
            let (cmd, seconds) = (python::str(&self.cmd), python::str(&self.timeout()));
            let stdout = format!("{cmd} : Timed out after {seconds} seconds");
            return Ok(Report {
                pid,
                retcode: Some(1),
                stdout,
                stderr: String::new(),
                timed_out: true,
            });
        };
        let [stdout, stderr] =
            [stdout, stderr].map(|output| options.encoding.decode(output, options.rstrip));
        let succeeded = options.success_retcodes.contains(&retcode)
            || options.success_stdout.iter().any(|sign| stdout.contains(sign))
            || options.success_stderr.iter().any(|sign| stderr.contains(sign));
        Ok(Report {
            pid,
            retcode: Some(if succeeded { 0 } else { retcode }),
            stdout,
            stderr,
            timed_out: false,
        })
    }

    fn timeout(&self) -> Value {
        self.options.timeout.as_ref().map(|timeout| timeout.seconds.clone()).into()
    }

    /// In Salt's words, which include Python's numbers for a pipe and for `2>&1`.
    fn cannot_start(&self, error: &io::Error, program: OsString) -> Error {
        let options = self.options;
        let cmd = if options.log_level == LogLevel::Quiet {
            "REDACTED".to_owned()
        } else {
            python::str(&self.cmd)
        };
        let settings = map! {
            "cwd" => &*self.cwd.to_string_lossy(),
            "shell" => options.python_shell,
            "stdout" => -1,
            "stderr" => if options.redirect_stderr { -2 } else { -1 },
            "with_communicate" => true,
            "timeout" => self.timeout(),
            "bg" => options.bg,
            "close_fds" => true,
        };
        let (settings, reason) = (python::str(&settings.into()), os_error(error, program));
        Error::Execution(format!(
            "Unable to run command '{cmd}' with the context '{settings}', reason: {reason}"
        ))
    }
}

pub(super) fn checked_cwd(cwd: &str) -> Result<&Path> {
    let usable = Some(Path::new(cwd)).filter(|path| path.is_absolute() && path.is_dir());
    usable.ok_or_else(|| {
        Error::Execution(format!("Specified cwd '{cwd}' either not absolute or does not exist"))
    })
}

fn home(user: Option<&User>) -> Option<PathBuf> {
    let home = user.map_or_else(env::home_dir, |user| Some(user.dir.clone()));
    home.filter(|home| home.is_dir() && access(home, AccessFlags::R_OK).is_ok())
}

fn log_output(report: &Report, level: LogLevel) {
    let streams = [("stdout", &report.stdout), ("stderr", &report.stderr)];
    for (stream, text) in streams.into_iter().filter(|(_, text)| !text.is_empty()) {
        match level {
            LogLevel::All | LogLevel::Garbage | LogLevel::Trace => {
                tracing::trace!("{stream}: {text}")
            }
            LogLevel::Debug | LogLevel::Profile => tracing::debug!("{stream}: {text}"),
            LogLevel::Info => tracing::info!("{stream}: {text}"),
            LogLevel::Warning => tracing::warn!("{stream}: {text}"),
            LogLevel::Error | LogLevel::Critical => tracing::error!("{stream}: {text}"),
            LogLevel::Quiet => {}
        }
    }
}
