//! The links in `/etc/alternatives`, which choose between programs that do the same job.

use std::fs;

use saltire_value::Value;

use crate::function::Function;
use crate::system::{Output, Tool, settings};
use crate::{Context, Error, Result, function, functions};

pub fn functions() -> Vec<Function<Context>> {
    functions![
        display,
        show_link,
        show_current,
        check_exists,
        check_installed,
        install,
        remove,
        auto,
        set,
    ]
}

/// The program has no `--`, so none of `operands` may look like an option.
pub(crate) fn command<'a>(
    context: &'a Context,
    action: &str,
    operands: &[&str],
) -> Result<Tool<'a>> {
    let is_red_hat = settings::os_family(context)? == "RedHat";
    let tool = Tool::new(context, if is_red_hat { "alternatives" } else { "update-alternatives" });
    let is_number = |word: &str| word.parse::<i64>().is_ok();
    operands.iter().try_fold(tool.words(&[action]), |tool, word| {
        if is_number(word) { Ok(tool.words(&[word])) } else { tool.operand(word) }
    })
}

/// What it printed, or else why it failed.
pub(crate) fn answer(Output { retcode, stdout, stderr }: Output) -> String {
    if retcode != 0 && !stderr.is_empty() { stderr } else { stdout }.trim_end().to_owned()
}

pub(crate) fn current(name: &str) -> Option<String> {
    let name = Some(name).filter(|name| !name.contains('/'))?;
    let target = fs::read_link(format!("/etc/alternatives/{name}")).ok()?;
    Some(target.to_string_lossy().into_owned())
}

/// The mode of the alternative `name`, its choices and their priorities.
#[function(outputter = "txt")]
pub(crate) fn display(context: &Context, name: String) -> Result<String> {
    command(context, "--display", &[&name])?.ask().map(answer)
}

/// The link that leads to the alternative `name`, such as `/usr/bin/editor`, or `False`.
#[function]
fn show_link(context: &Context, name: String) -> Result<Value> {
    if name.contains('/') {
        return Err(Error::Invocation(format!("'{name}' is not the name of an alternative")));
    }
    let noted = |folder| Ok(settings::read(&format!("{folder}/{name}"))?.into_iter().nth(1));
    let link: Result<_> = match settings::os_family(context)?.as_str() {
        "RedHat" => noted("/var/lib/alternatives"),
        "Suse" => noted("/var/lib/rpm/alternatives"),
        _ => {
            let report = command(context, "--query", &[&name])?.ask()?.stdout;
            Ok(report.lines().find_map(|line| line.strip_prefix("Link: ")).map(str::to_owned))
        }
    };
    Ok(link?.map_or(false.into(), Value::from))
}

/// The path that the alternative `name` stands for, or `False` if there is no such alternative.
#[function(quick)]
fn show_current(name: String) -> Value {
    current(&name).map_or(false.into(), Value::from)
}

/// Whether `path` is among the choices for `name`.
#[function]
pub(crate) fn check_exists(context: &Context, name: String, path: String) -> Result<bool> {
    let start = format!("{path} - ");
    Ok(path.starts_with('/')
        && display(context, name)?.lines().any(|line| line.starts_with(&start)))
}

/// Whether `path` is the present choice for `name`.
#[function(quick)]
fn check_installed(name: String, path: String) -> bool {
    current(&name) == Some(path)
}

/// Adds `path` to the choices for `name`, to which `link` leads.
#[function(outputter = "txt")]
fn install(
    context: &Context,
    name: String,
    link: String,
    path: String,
    priority: String,
) -> Result<String> {
    command(context, "--install", &[&link, &name, &path, &priority])?.run().map(answer)
}

/// Takes `path` from the choices for `name`.
#[function(outputter = "txt")]
fn remove(context: &Context, name: String, path: String) -> Result<String> {
    command(context, "--remove", &[&name, &path])?.run().map(answer)
}

/// Has `name` follow the choice with the highest priority.
#[function]
fn auto(context: &Context, name: String) -> Result<String> {
    command(context, "--auto", &[&name])?.run().map(answer)
}

/// Chooses `path` for `name`, whatever its priority.
#[function]
fn set(context: &Context, name: String, path: String) -> Result<String> {
    command(context, "--set", &[&name, &path])?.run().map(answer)
}
