//! `onlyif`, `unless`, `creates` and `check_cmd`.

use std::path::Path;

use saltire_value::{Map, Value, map, python, traverse};

use super::machine::Machine;
use super::result::StateResult;
use super::slots;
use crate::Chunk;

/// The arguments of a state that also shape the commands of its conditions.
const COMMAND_OPTIONS: [&str; 8] =
    ["cwd", "runas", "env", "prepend_path", "umask", "timeout", "success_retcodes", "shell"];

/// The result of a state that its conditions keep from running.
pub(super) fn hold_back(
    chunk: &Chunk,
    machine: &dyn Machine,
) -> Result<Option<StateResult>, String> {
    let (mut holds_back, mut comments) = (false, Vec::new());
    for (key, holds_if) in [("onlyif", false), ("unless", true)] {
        if chunk.get(key).is_some() && !machine.handles(chunk, key) {
            let is_true = all_are_true(chunk, key, machine)?;
            holds_back |= is_true == Some(holds_if);
            comments.push(match is_true {
                Some(is_true) => format!("{key} condition is {is_true}"),
                None if key == "onlyif" => "onlyif execution failed, bad type passed".to_owned(),
                None => "unless condition is false, bad type passed".to_owned(),
            });
        }
    }
    if let Some(creates) = chunk.get("creates") {
        let exists = |path: &Value| path.as_str().is_some_and(|path| Path::new(path).exists());
        let all_exist = chunk.each("creates").iter().all(exists);
        holds_back |= all_exist;
        comments.push(match creates {
            _ if !all_exist => "Creates files not found".to_owned(),
            Value::Str(path) => format!("{path} exists"),
            _ => "All files in creates exist".to_owned(),
        });
    }
    Ok(holds_back.then(|| {
        let mut result = StateResult::new(chunk, Some(true), comments.join("\n"));
        result.extra.insert("skip_watch", true);
        result
    }))
}

/// `None` if there is nothing to test, which holds no state back.
fn all_are_true(chunk: &Chunk, key: &str, machine: &dyn Machine) -> Result<Option<bool>, String> {
    let mut verdict = None;
    for test in chunk.each(key) {
        verdict = match test {
            Value::Str(command) => {
                let excluded = chunk.each("cmd_opts_exclude");
                let names =
                    COMMAND_OPTIONS.into_iter().filter(|name| !excluded.contains(&(*name).into()));
                let options = names.filter_map(|name| Some((name, chunk.get(name)?.clone())));
                // A command that cannot even start, as for a user who does not exist yet, holds the state back.
                Some(succeeds(command, options.collect(), machine).unwrap_or_else(|error| {
                    tracing::warn!("Cannot run the {key} command of '{}': {error}", chunk.id());
                    key == "unless"
                }))
            }
            Value::Map(call) if call.contains_key("fun") => {
                Some(returns_true(call.clone(), machine)?)
            }
            other => {
                let (id, other) = (chunk.id(), python::repr(other));
                tracing::warn!(
                    "{other} in the {key} of '{id}' is neither a command nor a call with a 'fun'"
                );
                if key == "onlyif" || test.as_map().is_some() {
                    return Ok(None);
                }
                None
            }
        };
        if verdict == Some(false) {
            break;
        }
    }
    Ok(verdict)
}

fn succeeds(command: &str, mut options: Map, machine: &dyn Machine) -> Result<bool, String> {
    options.extend(map! { "ignore_retcode" => true, "python_shell" => true });
    let (code, _) = machine.call_function("cmd.retcode", vec![command.into()], options)?;
    Ok(code == 0.into())
}

fn returns_true(call: Map, machine: &dyn Machine) -> Result<bool, String> {
    let Chunk(mut call) = slots::fill(&Chunk(call), machine)?;
    let name = python::str(&call.remove("fun").unwrap_or_default());
    let path = call.remove("get_return").filter(Value::is_truthy);
    let positional = match call.remove("args") {
        Some(Value::List(positional)) => positional,
        other => other.into_iter().collect(),
    };
    let (value, retcode) = machine.call_function(&name, positional, call)?;
    let part = match path {
        Some(path) => python::str(&path).split(':').try_fold(&value, traverse::child),
        None => Some(&value),
    };
    Ok(retcode == 0 && part.is_some_and(Value::is_truthy))
}

/// Lets the commands of `check_cmd` decide whether the state succeeded.
pub(super) fn check_afterwards(
    chunk: &Chunk,
    machine: &dyn Machine,
    result: &mut StateResult,
) -> Result<(), String> {
    for command in chunk.each("check_cmd") {
        let has_passed = succeeds(&python::str(command), Map::new(), machine)?;
        let word = if has_passed { "succeeded" } else { "failed" };
        result.comment = format!("check_cmd determined the state {word}");
        result.outcome = Some(has_passed);
        if !has_passed {
            break;
        }
    }
    Ok(())
}
