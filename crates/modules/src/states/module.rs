//! Calling execution functions from a state.

use saltire_value::{Map, Value, map, python};

use super::{Report, State};
use crate::function::{Arguments, Function, Kwargs, Parameter, ParameterKind};
use crate::{Error, Result, function, functions};

pub(super) fn functions() -> Vec<Function<State>> {
    functions![run, wait, mod_watch]
}

/// Calls execution functions. It fails if one returns `False`, or a dict that holds a `result` of
/// `False` or a `retcode` other than 0.
///
/// Each argument is a function's name, with a list of what to pass to it. To call one function
/// twice, add a colon and a label to its name:
///
///     module.run:
///       - test.echo:first: [hello]
///       - cmd.run_all: [{cmd: make}, {cwd: /srv/app}]
///
/// If any argument lacks a dot, or there is none, then `name` is the function, and the arguments
/// are its own. Its `name`, `names`, `fun`, `state` and `saltenv` are written with `m_` in front,
/// and those that it does not list go in the dict `kwargs`.
///
/// `returner` is refused.
#[function(may_refuse = "returner")]
fn run(state: &State, name: String, kwargs: Kwargs) -> Result<Report> {
    if state.chunk.calls_by_name() {
        return call_by_name(state, &name, kwargs);
    }
    // Salt names the state after all its keywords, with those that it adds for `mod_watch`.
    let added = [("sfun", "sfun"), ("watch", "__reqs__")].into_iter();
    let added = added.filter(|(key, _)| state.chunk.is_set("sfun") && state.chunk.is_set(key));
    let names: Value = kwargs.0.keys().cloned().chain(added.map(|(_, name)| name.into())).collect();
    Ok(call_each(state, kwargs.0).with("name", names))
}

/// Does nothing, until a state that it watches changes. Then it runs as `module.run` does.
#[function(alias = "watch", may_refuse = "returner")]
fn wait(_name: String, _kwargs: Kwargs) -> Report {
    Report::success("")
}

/// Calls the functions of a state whose watched states changed.
#[function]
fn mod_watch(state: &State, name: String, _sfun: Option<Value>, kwargs: Kwargs) -> Result<Report> {
    run(state, name, kwargs)
}

fn call_each(state: &State, calls: Map) -> Report {
    let labels: Vec<_> = calls.keys().map(python::str).collect();
    let names: Vec<_> = labels.iter().filter_map(|label| label.split(':').next()).collect();
    if let Some(report) = forecast(state, &names) {
        return report;
    }
    let (mut failures, mut successes, mut changes) = (Vec::new(), Vec::new(), Map::new());
    for ((label, name), (_, given)) in labels.iter().zip(names).zip(calls) {
        match listed_arguments(state, name, given).and_then(|given| state.call(name, given)) {
            Ok(value) if has_succeeded(&value) => {
                successes.push(format!("{label}: {}", remark(&value, "Success")));
                changes.insert(label, value);
            }
            Ok(Value::Bool(_)) => failures.push(format!("'{label}': False")),
            Ok(value) => {
                failures
                    .push(format!("'{label}' failed: {}", remark(&value, "(error message N/A)")));
            }
            Err(error) => {
                failures.push(format!("'{label}' failed: {error}"));
                // Salt goes on only after a fault in the arguments.
                if !matches!(error, Error::Invocation(_) | Error::Signature(_)) {
                    break;
                }
            }
        }
    }
    Report::new(Some(failures.is_empty()), [failures, successes].concat().join(", "))
        .with_changes(changes)
}

/// The report, if nothing is to be called.
fn forecast(state: &State, names: &[&str]) -> Option<Report> {
    let (known, missing): (Vec<&str>, Vec<&str>) =
        names.iter().partition(|name| state.function(name).is_ok());
    let plural = |names: &[&str]| if names.len() > 1 { "True" } else { "" };
    let unavailable = (!missing.is_empty())
        .then(|| format!("Unavailable function{}: {}.", plural(&missing), missing.join(", ")));
    let planned = (state.test && !known.is_empty())
        .then(|| format!("Function{} {} to be executed.", plural(&known), known.join(", ")));
    let sentences: Vec<_> = unavailable.into_iter().chain(planned).collect();
    let result = (!missing.is_empty()).then_some(false);
    (!sentences.is_empty()).then(|| Report::new(result, sentences.join(" ")))
}

/// Reads a list in which dicts hold keywords. Required ones follow the positional arguments.
fn listed_arguments(state: &State, function: &str, given: Value) -> Result<Arguments> {
    let items = match given {
        Value::Null => Vec::new(),
        Value::List(items) => items,
        other => {
            let kind = other.type_name();
            return Err(Error::Invocation(format!("its arguments must be a list, not {kind}")));
        }
    };
    let Arguments { mut positional, mut keyword } = Arguments::default();
    for item in items {
        match item {
            Value::Map(map) => map.into_iter().for_each(|(key, value)| {
                keyword.entry(key).or_insert(value);
            }),
            other => positional.push(other),
        }
    }
    let parameters = state.function(function)?.parameters();
    let required: Vec<_> =
        parameters.iter().filter(|it| is_required(it)).map(|it| it.name).collect();
    let absent = required.iter().skip(positional.len()).filter(|it| !keyword.contains_key(**it));
    let absent: Vec<_> = absent.copied().collect();
    positional.extend(required.iter().filter_map(|name| keyword.remove(name)));
    if positional.len() < required.len() {
        return Err(Error::Invocation(format!("Missing arguments: {}", absent.join(", "))));
    }
    Ok(Arguments { positional, keyword })
}

fn is_required(parameter: &Parameter) -> bool {
    parameter.kind == ParameterKind::Named && parameter.default.is_none()
}

fn remark(value: &Value, default: &str) -> String {
    match value {
        Value::Map(map) => map.get("comment").map_or_else(|| default.to_owned(), python::str),
        other => python::str(other),
    }
}

fn call_by_name(state: &State, name: &str, mut given: Kwargs) -> Result<Report> {
    let Ok(function) = state.function(name) else {
        return Ok(Report::failure(format!("Module function {name} is not available")));
    };
    let parameters = function.parameters();
    if !parameters.iter().any(|it| it.name == "returner") && given.flag("returner", false) {
        return Err(Error::unsupported("returner"));
    }
    if state.test {
        return Ok(Report::pending(format!("Module function {name} is set to execute")));
    }
    Ok(match state.call(name, named_arguments(parameters, given)?) {
        Ok(value) => {
            Report::new(Some(has_succeeded(&value)), format!("Module function {name} executed"))
                .with_changes(map! { "ret" => value })
        }
        Err(error) => Report::failure(format!(
            "Module function {name} threw an exception. Exception: {}",
            error.without_class()
        )),
    })
}

fn named_arguments(parameters: Vec<Parameter>, mut given: Kwargs) -> Result<Arguments> {
    let (mut arguments, mut missing) = (Arguments::default(), Vec::new());
    // Defaults are passed only to reach `*args`: one of Python's may be an object that we cannot hold.
    let mut by_position = parameters.iter().any(|it| it.kind == ParameterKind::Args);
    for Parameter { name, kind, default } in parameters {
        let key = match name {
            "name" | "names" | "fun" | "state" | "saltenv" => format!("m_{name}"),
            _ => name.to_owned(),
        };
        let must_be = |kind| Error::Invocation(format!("'{name}' must be a {kind}."));
        let is_optional = default.is_some();
        match (kind, given.0.remove(&key).or(default.filter(|_| by_position))) {
            (ParameterKind::Named, None) if !is_optional => missing.push(key),
            (ParameterKind::Named, Some(value)) if by_position => arguments.positional.push(value),
            (ParameterKind::Named, Some(value)) => _ = arguments.keyword.insert(name, value),
            (ParameterKind::Args, Some(Value::List(items))) => arguments.positional.extend(items),
            (ParameterKind::Args, Some(_)) => return Err(must_be("list")),
            (ParameterKind::Kwargs, Some(Value::Map(more))) => arguments.keyword.extend(more),
            (ParameterKind::Kwargs, Some(_)) => return Err(must_be("dict")),
            (_, None) => {}
        }
        by_position &= kind == ParameterKind::Named;
    }
    if !missing.is_empty() {
        let missing = missing.join(" ");
        return Err(Error::Invocation(format!("The following arguments are missing: {missing}")));
    }
    given.warn_unused();
    Ok(arguments)
}

fn has_succeeded(value: &Value) -> bool {
    let is_fine = |(key, value): (&Value, &Value)| match (key.as_str(), value) {
        (Some("result"), Value::Bool(false)) => false,
        (Some("retcode"), code) => code.as_number() == Some(0.0) || code.as_bool() == Some(false),
        (_, Value::Map(_)) => has_succeeded(value),
        _ => true,
    };
    match value {
        Value::Bool(result) => *result,
        Value::Map(map) => map.iter().all(is_fine),
        _ => true,
    }
}
