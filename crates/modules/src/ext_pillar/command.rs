//! `cmd_yaml` and `cmd_json`: what a command prints.

use saltire_value::{Value, json, map, python, yaml};

use super::Request;
use crate::error::fail;
use crate::function::{Arguments, Function};
use crate::{Result, function, functions};

pub(super) fn functions() -> Vec<Function<Request>> {
    functions![cmd_yaml, cmd_json]
}

/// The YAML that a shell command prints. `%s` in it stands for the minion's id.
#[function]
fn cmd_yaml(request: &Request, command: String) -> Result<Value> {
    yaml::load(&output(request, &command, true)?)
        .map_err(|error| request.conceal("what the command printed is not YAML", error))
}

/// The JSON that a command prints. It runs without a shell, and `%s` stands for the minion's id.
#[function]
fn cmd_json(request: &Request, command: String) -> Result<Value> {
    json::load(&output(request, &command, false)?)
        .map_err(|error| request.conceal("what the command printed is not JSON", error))
}

fn output(request: &Request, command: &str, has_shell: bool) -> Result<String> {
    let id = &request.context.config.id;
    // Quoting would not do: the command may have quotes of its own around `%s`.
    if command.contains("%s") && !is_plain_word(id) {
        return fail(format!("the id '{id}' is not safe to put in a command"));
    }
    let keyword = map! {
        "python_shell" => has_shell,
        "output_loglevel" => "quiet",
        "ignore_retcode" => true,
    };
    let positional = vec![command.replace("%s", id).into()];
    let result = request.context.call("cmd.run_all", Arguments { positional, keyword });
    let result = result.map_err(|error| request.conceal("the command could not be run", error))?;
    let field = |name| result.get(name).map(python::str).unwrap_or_default();
    match field("retcode").as_str() {
        "0" => Ok(field("stdout")),
        code => Err(request.conceal(format!("the command exited with {code}"), field("stderr"))),
    }
}

fn is_plain_word(text: &str) -> bool {
    let is_plain = |character: char| character.is_alphanumeric() || "._-+@:".contains(character);
    !text.starts_with('-') && text.chars().all(is_plain)
}
