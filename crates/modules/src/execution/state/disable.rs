//! Turning state files, state functions or the highstate off, through a grain.

use saltire_value::{Map, Value, map, python};

use super::request::split_names;
use super::session::Stop;
use crate::function::{Arguments, Function};
use crate::{Context, Result, function, functions};

const GRAIN: &str = "state_runs_disabled";

pub fn functions() -> Vec<Function<Context>> {
    functions![disable, enable, list_disabled]
}

/// Keeps these state files or state functions, or `highstate`, from running until `state.enable`.
///
///     salt '*' state.disable highstate
#[function]
fn disable(context: &Context, states: Value) -> Result<Map> {
    switch(context, &states, true)
}

/// Undoes `state.disable`.
#[function]
fn enable(context: &Context, states: Value) -> Result<Map> {
    switch(context, &states, false)
}

/// What `state.disable` has turned off.
#[function]
fn list_disabled(context: &Context) -> Result<Value> {
    Ok(context.grains()?.get(GRAIN).cloned().unwrap_or_else(|| "".into()))
}

fn switch(context: &Context, states: &Value, off: bool) -> Result<Map> {
    let before = disabled(context)?;
    let (mut after, mut lines) = (before.clone(), Vec::new());
    for name in split_names(states) {
        let already = if after.contains(&name) == off { "already " } else { "" };
        lines.push(format!(
            "Info: {name} state {already}{}.",
            if off { "disabled" } else { "enabled" }
        ));
        if !off {
            after.retain(|other| *other != name);
        } else if already.is_empty() {
            after.push(name);
        }
    }
    if after != before {
        let positional = vec![GRAIN.into(), after.into()];
        context.call("grains.setval", Arguments { positional, ..Arguments::default() })?;
    }
    Ok(map! { "res" => true, "msg" => lines.join("\n") })
}

pub(super) fn disabled(context: &Context) -> Result<Vec<String>> {
    let grains = context.grains()?;
    Ok(grains
        .get(GRAIN)
        .and_then(Value::as_list)
        .unwrap_or_default()
        .iter()
        .map(python::str)
        .collect())
}

pub(super) fn check_files(context: &Context, names: &[String]) -> Result<(), Stop> {
    let disabled = disabled(context)?;
    let refusal = |name: &String, rule: &String| {
        let by = match rule.split_once('.') {
            Some((package, _)) if rule.contains(".*") => {
                name.starts_with(&format!("{package}.")).then(|| format!(" by \"{rule}\""))?
            }
            _ => (rule == name).then(String::new)?,
        };
        Some(format!(
            "The state file \"{name}\" is currently disabled{by}, to re-enable, run state.enable {rule}."
        ))
    };
    let errors: Vec<_> = names
        .iter()
        .flat_map(|name| disabled.iter().filter_map(move |rule| refusal(name, rule)))
        .collect();
    if errors.is_empty() { Ok(()) } else { Err(errors.into()) }
}
