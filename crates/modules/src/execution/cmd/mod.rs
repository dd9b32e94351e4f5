//! Running commands.

mod account;
mod credentials;
mod environment;
mod execute;
mod options;
mod process;
mod program;
mod script;
#[cfg(test)]
mod tests;
mod text;

use std::path::Path;

use nix::unistd::{AccessFlags, access};
use saltire_value::{Map, Value, map, python};

pub(crate) use self::environment::Variables;
use self::execute::{Report, check_permitted, execute};
use self::options::{All, Background, OneStream, Options, Retcode, Run, Shell};
pub(crate) use self::options::{REFUSED, RunAs};
pub(crate) use self::program::{Finished, Program, operand};
pub(crate) use self::text::split_words;
use super::templating::Templating;
use crate::files::Client;
use crate::function::{Function, Kwargs, Named, one_or_many};
use crate::{Context, Error, Result, function, functions, system};

pub fn functions() -> Vec<Function<Context>> {
    functions![
        run,
        shell,
        run_all,
        run_stdout,
        run_stderr,
        retcode,
        run_bg,
        script::script,
        script::script_retcode,
        script::exec_code,
        script::exec_code_all,
        which,
        which_bin,
        has_exec,
    ]
}

/// Runs a command, and returns its standard output and standard error together.
///
/// `cmd` is a command line or a list of words. When a job names this function, `shell` reads the
/// line; when another function calls it, the line is only split into words. `python_shell` decides
/// for either.
///
///     runas, group, umask    who runs it; `runas` brings that user's login environment
///     cwd                    where; by default, the user's home
///     env, clean_env         variables to add; whether to start without the minion's
///     prepend_path           folders to search first
///     reset_system_locale    whether the locale is C
///     stdin                  its input, in which \n is a newline unless stdin_raw_newlines=True
///     timeout                seconds until it is killed, with all that it has started
///     bg                     leave it running, and return at once
///     redirect_stderr        whether standard error joins the output
///     output_encoding        utf-8, ascii or latin-1
///     rstrip, hide_output    trim the end of the output; return and log none of it
///     output_loglevel        the level at which output is logged, or quiet
///     success_retcodes       exit statuses that count as 0
///     success_stdout         text in the output that means success; success_stderr likewise
///     ignore_retcode         the job succeeds whatever the status
///     template               what to render the command and `cwd` with, such as jinja
///     raise_err              a failure is an error instead of a result
///
/// `use_vt` is refused.
///
///     salt '*' cmd.run 'du -sh * | sort -h' cwd=/var/log timeout=30
#[function(refuses = REFUSED)]
fn run(context: &Context, cmd: Value, options: Named<Run>) -> Result<String> {
    combined_output(context, cmd, options.keywords)
}

/// Runs a command as `cmd.run` does, but through a shell whoever calls it.
#[function(refuses = REFUSED)]
fn shell(context: &Context, cmd: Value, options: Named<Shell>) -> Result<String> {
    let mut given = options.keywords;
    let python_shell = given.take::<Option<bool>>("python_shell")?.unwrap_or(true);
    given.0.insert("python_shell", python_shell);
    combined_output(context, cmd, given)
}

/// Runs a command as `cmd.run` does, and returns its `pid`, `retcode`, `stdout` and `stderr`.
#[function(refuses = REFUSED)]
fn run_all(context: &Context, cmd: Value, options: Named<All>) -> Result<Map> {
    let mut given = options.keywords;
    let redirect_stderr = given.flag("redirect_stderr", false);
    Ok(report(context, cmd, given, redirect_stderr)?.into())
}

/// Runs a command as `cmd.run` does, and returns only its standard output.
#[function(refuses = REFUSED)]
fn run_stdout(context: &Context, cmd: Value, options: Named<OneStream>) -> Result<String> {
    Ok(report(context, cmd, options.keywords, false)?.stdout)
}

/// Runs a command as `cmd.run` does, and returns only its standard error.
#[function(refuses = REFUSED)]
fn run_stderr(context: &Context, cmd: Value, options: Named<OneStream>) -> Result<String> {
    Ok(report(context, cmd, options.keywords, false)?.stderr)
}

/// Runs a command as `cmd.run` does, and returns only its exit status.
#[function(refuses = REFUSED)]
fn retcode(context: &Context, cmd: Value, options: Named<Retcode>) -> Result<Option<i32>> {
    Ok(report(context, cmd, options.keywords, true)?.retcode)
}

/// Starts a command as `cmd.run` does, leaves it running, and returns its `pid`.
#[function(refuses = REFUSED)]
fn run_bg(context: &Context, cmd: Value, options: Named<Background>) -> Result<Map> {
    let mut given = options.keywords;
    given.0.insert("bg", true);
    Ok(map! { "pid" => report(context, cmd, given, false)?.pid })
}

fn combined_output(context: &Context, cmd: Value, mut given: Kwargs) -> Result<String> {
    let redirect_stderr = given.flag("redirect_stderr", true);
    let ignore_retcode = given.0.get("ignore_retcode").is_some_and(Value::is_truthy);
    let raise_err = given.flag("raise_err", false) && !ignore_retcode;
    let Report { retcode, stdout, .. } = report(context, cmd, given, redirect_stderr)?;
    if raise_err && retcode.unwrap_or(0) != 0 { Err(Error::Execution(stdout)) } else { Ok(stdout) }
}

fn report(
    context: &Context,
    cmd: Value,
    mut given: Kwargs,
    redirect_stderr: bool,
) -> Result<Report> {
    let cmd = rendered(context, cmd, &mut given)?;
    check_permitted(context, &cmd)?;
    execute(context, cmd, &Options::read(context, given, redirect_stderr)?)
}

/// Applies `template` to the command and to `cwd`.
fn rendered(context: &Context, cmd: Value, given: &mut Kwargs) -> Result<Value> {
    let Some(template) = Templating::take(context, given)? else { return Ok(cmd) };
    let client = Client::new(context, given.take("saltenv")?);
    if cmd.as_list().is_some() {
        return Err(Error::Invocation("With 'template', 'cmd' cannot be a list".to_owned()));
    }
    let line = template.argument(&client, "cmd", python::str(&cmd))?;
    if let Some(cwd) = given.take::<Option<String>>("cwd")? {
        given.0.insert("cwd", template.argument(&client, "cwd", cwd)?);
    }
    Ok(line.into())
}

/// The path of the program `cmd`, or `None`. The system's folders are searched after `PATH`.
#[function]
fn which(cmd: String) -> Option<String> {
    if is_executable(cmd.as_ref()) {
        return Some(cmd);
    }
    system::installed(&cmd).next().map(|path| path.to_string_lossy().into_owned())
}

/// The path of the first program in the list `cmds` that is installed, or `None`.
#[function]
fn which_bin(cmds: Value) -> Option<String> {
    let names = one_or_many(&cmds);
    names.iter().map(python::str).find_map(which)
}

/// Whether the program `cmd` is installed.
#[function]
fn has_exec(cmd: String) -> bool {
    which(cmd).is_some()
}

pub(super) fn is_executable(path: &Path) -> bool {
    path.is_file() && access(path, AccessFlags::X_OK).is_ok()
}
