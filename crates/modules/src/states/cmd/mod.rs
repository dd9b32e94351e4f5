//! Running commands and scripts.

mod stateful;

use std::path::Path;

use saltire_value::{Map, Value, map, python};

use self::stateful::Stateful;
use super::{Report, State};
use crate::execution::cmd::REFUSED;
use crate::function::{Arguments, Function, Kwargs, Parameters};
use crate::{Error, Result, function, functions};

pub(super) fn functions() -> Vec<Function<State>> {
    functions![run, script, wait, wait_script, mod_watch]
}

/// What commands and scripts have in common. The execution function reads `kwargs`.
#[derive(Parameters)]
struct Options {
    cwd: Option<String>,
    runas: Option<String>,
    shell: Option<String>,
    env: Option<Value>,
    #[default(false)]
    stateful: Value,
    kwargs: Kwargs,
}

/// Runs the command `name` in a shell, and succeeds if it exits with 0.
///
/// It runs every time, unless `creates`, `onlyif`, `unless` or `onchanges` holds it back. It takes
/// the options of the execution function `cmd.run`, and these:
///
///     ignore_timeout    being killed at `timeout` is no failure
///     stateful          the command says whether it changed anything: its output is a JSON
///                       object, or ends in a line such as changed=yes comment='Did it'.
///                       With [{test_name: COMMAND}], a dry run runs COMMAND to find out
///
/// `root` and `use_vt` are refused.
#[function(refuses = "root", refuses = REFUSED)]
fn run(state: &State, name: String, mut options: Options) -> Result<Report> {
    let stateful = Stateful::from(&options.stateful);
    let ignore_timeout = options.kwargs.flag("ignore_timeout", false);
    options.check()?;
    let Some(command) = stateful.command(state, &name) else {
        let report = Report::pending(format!("Command \"{name}\" would have been executed"));
        return stateful.read(report.with_changes(map! { "cmd" => name }));
    };
    let mut outcome = options.call(state, "cmd.run_all", command)?;
    let timed_out = retcode(&outcome) == Some(1)
        && outcome.get_str("stdout").is_some_and(|text| text.contains("Timed out after"));
    if ignore_timeout && timed_out {
        outcome.insert("retcode", 0);
    }
    conclude(state, &stateful, outcome, format!("Command \"{command}\" run"))
}

/// Fetches the script at `source`, or else at `name`, and runs it as `cmd.run` runs a command.
///
///     args                 its arguments; by default, the words of `name` after the first
///     template             what to render it with, such as jinja
///     context, defaults    variables for the template; those of `context` win
#[function(refuses = "retcode", refuses = REFUSED)]
fn script(state: &State, name: String, mut options: Options) -> Result<Report> {
    let stateful = Stateful::from(&options.stateful);
    options.check()?;
    let kwargs = &mut options.kwargs;
    let overrides = variables(kwargs, "context")?;
    let mut context = variables(kwargs, "defaults")?;
    context.extend(overrides);
    let Some(command) = stateful.command(state, &name) else {
        return stateful
            .read(Report::pending(format!("Command '{name}' would have been executed")));
    };
    let source = kwargs.take::<Option<String>>("source")?.unwrap_or_else(|| command.to_owned());
    if !kwargs.0.get("args").is_some_and(Value::is_truthy) {
        let has_words = command.split_whitespace().count() > 1;
        kwargs
            .0
            .insert("args", command.split_once(' ').filter(|_| has_words).map(|(_, rest)| rest));
    }
    let saltenv = state.chunk.saltenv();
    kwargs.0.extend(map! { "context" => context, "saltenv" => saltenv });
    let outcome = options.call(state, "cmd.script", &source)?;
    let comment = if outcome.contains_key("cache_error") {
        format!("Unable to cache script {source} from saltenv '{saltenv}'")
    } else {
        format!("Command '{command}' run")
    };
    let report = conclude(state, &stateful, outcome, comment)?;
    Ok(report.with("name", command))
}

/// Does nothing, until a state that it watches changes. Then it runs as `cmd.run` does.
#[function(alias = "watch", refuses = "root", refuses = REFUSED)]
fn wait(_name: String, _options: Options) -> Report {
    Report::success("")
}

/// Does nothing, until a state that it watches changes. Then it runs as `cmd.script` does.
#[function(refuses = "retcode", refuses = REFUSED)]
fn wait_script(_name: String, _options: Options) -> Report {
    Report::success("")
}

/// Runs the command or the script of a state whose watched states changed.
#[function]
fn mod_watch(state: &State, name: String, sfun: String, mut options: Options) -> Result<Report> {
    // Here `test_name` has no part.
    options.stateful = options.stateful.is_truthy().into();
    match sfun.as_str() {
        "wait" | "run" | "watch" => run(state, name, options),
        "wait_script" | "script" => script(state, name, options),
        _ => Ok(Report::failure(format!(
            "cmd.{sfun} does not work with the watch requisite, please use cmd.wait or cmd.wait_script"
        ))),
    }
}

impl Options {
    /// Finds what a dry run can find too.
    fn check(&self) -> Result<()> {
        match self.env {
            None | Some(Value::List(_) | Value::Map(_)) => Ok(()),
            Some(_) => Err(badly_formatted("env", "See documentation.")),
        }
    }

    fn call(self, state: &State, function: &str, subject: &str) -> Result<Map> {
        let Self { cwd, runas, shell, env, kwargs: Kwargs(mut keyword), .. } = self;
        if let Some(cwd) = cwd.as_ref().filter(|cwd| !cwd.is_empty() && !Path::new(cwd).is_dir()) {
            let message = format!("Desired working directory \"{cwd}\" is not available");
            return Err(Error::Execution(message));
        }
        let shell = match shell.filter(|shell| !shell.is_empty()) {
            Some(shell) => Some(shell),
            None => state.grains()?.get("shell").map(python::str),
        };
        keyword.extend(map! { "cwd" => cwd, "runas" => runas, "shell" => shell, "env" => env });
        keyword.entry("python_shell".into()).or_insert(true.into());
        let outcome =
            state.call(function, Arguments { positional: vec![subject.into()], keyword })?;
        Ok(outcome.into_map().unwrap_or_default())
    }
}

fn variables(kwargs: &mut Kwargs, argument: &str) -> Result<Map> {
    let given = kwargs.0.remove(argument).filter(Value::is_truthy);
    given
        .map_or(Some(Map::new()), Value::into_map)
        .ok_or_else(|| badly_formatted(argument, "Must be formed as a dict."))
}

fn badly_formatted(argument: &str, advice: &str) -> Error {
    Error::Invocation(format!("Invalidly-formatted '{argument}' parameter. {advice}"))
}

/// `None` for a command left running in the background.
fn retcode(outcome: &Map) -> Option<i64> {
    outcome.get("retcode")?.as_int()
}

fn conclude(state: &State, stateful: &Stateful, outcome: Map, comment: String) -> Result<Report> {
    let retcode = retcode(&outcome);
    let report = Report::new(Some(retcode.unwrap_or(0) == 0), comment).with_changes(outcome);
    let mut report = stateful.read(report)?;
    if state.test && report.result == Some(true) && !report.changes.is_empty() {
        report.result = None;
    }
    Ok(report)
}
