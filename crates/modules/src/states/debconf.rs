//! The answers that Debian's packages ask for as they are installed.

use saltire_value::{Map, Value, python};

use super::{Report, State};
use crate::execution::debconf::{Selection, feed, feed_source};
use crate::function::{Function, Kwargs};
use crate::{Error, Result, function, functions};

pub fn functions() -> Vec<Function<State>> {
    functions![set, set_file]
}

fn selection(package: &str, question: &Value, answer: &Value) -> Result<Selection> {
    let question = python::str(question);
    let (Some(kind), Some(value)) = (answer.get("type").map(python::str), answer.get("value"))
    else {
        return Err(Error::Invocation(format!("'{question}' needs a 'type' and a 'value'")));
    };
    let value = if kind == "boolean" { value.is_truthy().to_string() } else { python::str(value) };
    Ok(Selection { package: package.to_owned(), question, kind, value })
}

/// Answers questions of the package `name`. `data` gives each question its `type` and its `value`.
/// It needs the package `debconf-utils`.
#[function]
fn set(state: &State, name: String, data: Map, kwargs: Kwargs) -> Result<Report> {
    kwargs.warn_unused();
    let current = Selection::all(state)?;
    let (mut unchanged, mut due) = (String::new(), Vec::new());
    for (question, answer) in &data {
        let selection = selection(&name, question, answer)?;
        if current.contains(&selection) {
            unchanged += &format!("{} ", selection.question);
        } else {
            due.push((selection.line()?, selection));
        }
    }
    if due.is_empty() {
        return Ok(Report::success("All specified answers are already set"));
    }
    if !unchanged.is_empty() {
        unchanged.insert_str(0, "Unchanged answers: ");
    }
    let (mut changes, mut failures) = (Map::new(), String::new());
    for (line, Selection { question, kind, value, .. }) in due {
        let shown = if kind == "password" { "(password hidden)".to_owned() } else { value };
        let change = if state.test {
            format!("New value: {shown}")
        } else if let Err(cause) = feed(state, line.as_bytes()) {
            failures += &format!("\n{question}: {cause}");
            "Failed to set!".to_owned()
        } else {
            shown
        };
        changes.insert(question, change);
    }
    let report = match failures.as_str() {
        "" => Report::new((!state.test).then_some(true), unchanged),
        _ => Report::failure(format!("Some settings failed to be applied.{failures}")),
    };
    Ok(report.with_changes(changes))
}

/// Sets the answers in the file `source`, at every run. If it is a `template`, its variables are
/// `defaults`, and `context` over those.
#[function]
fn set_file(
    state: &State,
    name: String,
    source: String,
    template: Option<String>,
    context: Option<Value>,
    defaults: Option<Value>,
    kwargs: Kwargs,
) -> Result<Report> {
    let dict = |given: Option<Value>, label| {
        let refusal = || Error::Invocation(format!("{label} must be formed as a dict"));
        given.map_or(Some(Map::new()), Value::into_map).ok_or_else(refusal)
    };
    let (context, defaults) = (dict(context, "Context")?, dict(defaults, "Defaults")?);
    let engine = template.as_deref().filter(|engine| !engine.is_empty());
    let mut variables = Map::from_iter([("name", name)]);
    match engine {
        Some(_) => variables.extend(kwargs.0.into_iter().chain(defaults).chain(context)),
        None => kwargs.warn_unused(),
    }
    Ok(if state.test {
        Report::pending("Debconf selections would have been set.")
    } else if feed_source(state, &state.client(), &source, engine, &variables)? {
        Report::success("Debconf selections were set.")
    } else {
        Report::failure("Unable to set debconf selections from file.")
    })
}
