//! States for the entries of a minion's schedule. They call the `schedule` functions by name.

use saltire_value::{Map, Value, map, python};

use super::{Report, State};
use crate::function::{Arguments, Function, Kwargs};
use crate::{Result, function, functions};

pub(super) fn functions() -> Vec<Function<State>> {
    functions![present, absent, enabled, disabled]
}

/// Makes sure of an entry in the schedule. The arguments are those of `schedule.add`.
#[function]
fn present(state: &State, name: String, kwargs: Kwargs) -> Result<Report> {
    if !exists(state, &name, &kwargs)? {
        let report = call(state, "add", &name, kwargs)?;
        let report = reword(state, report, format!("Adding new job {name} to schedule"));
        let is_added = report.result == Some(true);
        return Ok(if is_added { report.with_changes(map! { name => "added" }) } else { report });
    }
    let item = call_for_value(state, "build_schedule_item", &name, kwargs.0.clone())?;
    if item.get("result") == Some(&false.into()) {
        return Ok(report_of(&item));
    }
    let report = call(state, "modify", &name, kwargs)?;
    let done = format!("Modifying job {name} in schedule");
    Ok(if report.changes.is_empty() { report } else { reword(state, report, done) })
}

/// Makes sure that the schedule has no such entry.
#[function]
fn absent(state: &State, name: String, kwargs: Kwargs) -> Result<Report> {
    change(state, "delete", &name, kwargs, "Removed")
}

/// Enables an entry, if there is one. As in Salt, it reports no changes.
#[function]
fn enabled(state: &State, name: String, kwargs: Kwargs) -> Result<Report> {
    Ok(change(state, "enable_job", &name, kwargs, "Enabled")?.with_changes(Map::new()))
}

/// Disables an entry, if there is one. As in Salt, it reports no changes.
#[function]
fn disabled(state: &State, name: String, kwargs: Kwargs) -> Result<Report> {
    Ok(change(state, "disable_job", &name, kwargs, "Disabled")?.with_changes(Map::new()))
}

fn change(state: &State, function: &str, name: &str, kwargs: Kwargs, done: &str) -> Result<Report> {
    if !exists(state, name, &kwargs)? {
        return Ok(Report::success(format!("Job {name} not present in schedule")));
    }
    let report = call(state, function, name, kwargs)?;
    Ok(reword(state, report, format!("{done} job {name} from schedule")))
}

fn exists(state: &State, name: &str, kwargs: &Kwargs) -> Result<bool> {
    let offline = kwargs.0.get("offline").cloned();
    let keyword = map! { "show_all" => true, "return_yaml" => false, "offline" => offline };
    let schedule = state.call("schedule.list", Arguments { positional: Vec::new(), keyword })?;
    Ok(schedule.get(name).is_some())
}

fn call(state: &State, function: &str, name: &str, Kwargs(mut keyword): Kwargs) -> Result<Report> {
    keyword.insert("test", state.test);
    Ok(report_of(&call_for_value(state, function, name, keyword)?))
}

fn call_for_value(state: &State, function: &str, name: &str, keyword: Map) -> Result<Value> {
    let arguments = Arguments { positional: vec![name.into()], keyword };
    state.call(&format!("schedule.{function}"), arguments)
}

fn report_of(answer: &Value) -> Report {
    let comment = answer.get("comment").map(python::str).unwrap_or_default();
    let changes = answer.get("changes").and_then(Value::as_map).cloned().unwrap_or_default();
    Report::new(Some(answer.get("result").is_some_and(Value::is_truthy)), comment)
        .with_changes(changes)
}

/// A dry run and a failure keep the function's comment.
fn reword(state: &State, report: Report, comment: String) -> Report {
    if state.test || report.result != Some(true) { report } else { Report { comment, ..report } }
}
