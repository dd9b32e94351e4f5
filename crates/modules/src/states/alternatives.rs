//! The links in `/etc/alternatives`.

use saltire_value::{Value, map, python};

use super::{Report, State};
use crate::execution::alternatives::{answer, check_exists, command, current, display};
use crate::function::Function;
use crate::{Result, function, functions};

pub fn functions() -> Vec<Function<State>> {
    functions![install, remove, auto, set]
}

/// Makes sure that `path` is among the choices for `name`, to which `link` leads. The `link` and the
/// `priority` of a choice that is there already stay as they are.
#[function]
fn install(
    state: &State,
    name: String,
    link: String,
    path: String,
    priority: Value,
) -> Result<Report> {
    let rank = python::str(&priority);
    let command = command(state, "--install", &[&link, &name, &path, &rank])?;
    let report = if check_exists(state, name.clone(), path.clone())? {
        Report::success(format!("Alternative {path} for {name} is already registered"))
    } else if state.test {
        Report::pending(format!(
            "Alternative will be set for {name} to {path} with priority {rank}"
        ))
    } else if let Err(cause) = command.run()?.checked() {
        Report::failure(format!("Alternative for {name} not installed: {cause}"))
    } else {
        let comment = if current(&name).as_ref() == Some(&path) {
            format!("Alternative for {name} set to path {path} with priority {rank}")
        } else {
            format!(
                "Alternative {path} for {name} registered with priority {rank} and not set to default"
            )
        };
        let priority = priority.clone();
        let changes =
            map! { "name" => &name, "link" => &link, "path" => &path, "priority" => priority };
        Report::success(comment).with_changes(changes)
    };
    Ok(report.with("link", link).with("path", path).with("priority", priority))
}

/// Makes sure that `path` is not among the choices for `name`.
#[function]
fn remove(state: &State, name: String, path: String) -> Result<Report> {
    let command = command(state, "--remove", &[&name, &path])?;
    let report = if !check_exists(state, name.clone(), path.clone())? {
        Report::success(match current(&name) {
            Some(other) => format!("Alternative for {name} is set to it's default path {other}"),
            None => format!("Alternative for {name} doesn't exist"),
        })
    } else if state.test {
        Report::pending(format!("Alternative for {name} will be removed"))
    } else if let Err(cause) = command.run()?.checked() {
        Report::failure(format!("Alternative for {name} not removed: {cause}"))
    } else if let Some(other) = current(&name) {
        Report::success(format!("Alternative for {name} removed. Falling back to path {other}"))
            .with_changes(map! { "path" => other })
    } else {
        Report::success(format!("Alternative for {name} removed"))
    };
    Ok(report.with("path", path))
}

/// Has `name` follow the choice with the highest priority.
#[function]
fn auto(state: &State, name: String) -> Result<Report> {
    let is_auto = |line: &str| line.ends_with(" auto mode") || line.ends_with(" is auto.");
    if display(state, name.clone())?.lines().next().is_some_and(is_auto) {
        return Ok(Report::success(format!("{name} already in auto mode")));
    }
    if state.test {
        return Ok(Report::pending(format!("{name} will be put in auto mode")));
    }
    let output = command(state, "--auto", &[&name])?.run()?;
    Ok(match output.retcode {
        0 => Report::success("").with_changes(map! { "result" => answer(output) }),
        _ => Report::failure(answer(output)),
    })
}

/// Chooses `path` for `name`, whatever its priority. It must be among the choices.
#[function]
fn set(state: &State, name: String, path: String) -> Result<Report> {
    let command = command(state, "--set", &[&name, &path])?;
    let report = if current(&name).as_ref() == Some(&path) {
        Report::success(format!("Alternative for {name} already set to {path}"))
    } else if !check_exists(state, name.clone(), path.clone())? {
        Report::failure(format!("Alternative {path} for {name} doesn't exist"))
    } else if state.test {
        Report::pending(format!("Alternative for {name} will be set to path {path}"))
    } else if let Err(cause) = command.run()?.checked() {
        Report::failure(format!("Alternative for {name} not updated: {cause}"))
    } else {
        Report::success(format!("Alternative for {name} set to path {path}"))
            .with_changes(map! { "path" => &path })
    };
    Ok(report.with("path", path))
}
