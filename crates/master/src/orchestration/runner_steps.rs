//! `salt.runner`, `salt.wheel` and `salt.parallel_runners`: the steps that the master's host carries out.

use std::thread;

use saltire_modules::function::{Function, Kwargs};
use saltire_modules::states::{Report, State};
use saltire_modules::{Error, Result, function, functions};
use saltire_value::{Map, Value, map, python};

use super::Caller;
use super::saltutil::arguments;
use super::waiting::Watch;
use crate::runners::{Finished, Kind, failed};

/// As large as the main thread's, since a runner may render templates.
const STACK: usize = 8 << 20;

pub fn functions() -> Vec<Function<State>> {
    functions![runner, wheel, parallel_runners]
}

/// Calls the runner `name` with the list `arg`, the dict `kwarg` and any other arguments.
#[function]
fn runner(
    state: &State,
    name: String,
    arg: Option<Value>,
    kwarg: Option<Map>,
    kwargs: Kwargs,
) -> Result<Report> {
    step(state, "Runner", &name, |caller| {
        caller.call(Kind::Runner, &name, arguments(arg, kwarg, kwargs), state.chunk.saltenv())
    })
}

/// Calls the wheel function `name` with the other arguments.
#[function]
fn wheel(state: &State, name: String, kwargs: Kwargs) -> Result<Report> {
    step(state, "Wheel", &name, |caller| {
        caller.call(Kind::Wheel, &name, arguments(None, None, kwargs), state.chunk.saltenv())
    })
}

fn step(
    state: &State,
    title: &str,
    name: &str,
    call: impl FnOnce(&Caller) -> Result<Finished>,
) -> Result<Report> {
    if state.test {
        return Ok(Report::pending(format!("{title} function '{name}' would be executed.")));
    }
    let caller = Caller::of(state)?;
    Watch::prepare(state, &caller);
    let finished = call(&caller).map_err(failed)?;
    let (value, succeeded) = settle(&finished);
    let verb = if succeeded { "executed" } else { "failed" };
    let report = Report::new(Some(succeeded), format!("{title} function '{name}' {verb}."));
    let jid = finished.record.get("jid").cloned();
    Ok(report.with_changes(map! { "return" => value }).with("__jid__", jid))
}

/// What a call returned, and whether that is a success.
fn settle(finished: &Finished) -> (Value, bool) {
    let value = finished.record.get("return").cloned().unwrap_or_default();
    let succeeded = finished.retcode == 0 && value.get("Error").is_none();
    (value, succeeded)
}

/// Calls several runners at once, and fails if one of them does.
///
/// `runners` is a dict. Each value has the runner's `name`, by default its key, and a dict `kwarg`.
#[function]
fn parallel_runners(state: &State, _name: Value, runners: Value, kwargs: Kwargs) -> Result<Report> {
    kwargs.warn_unused();
    let runners = match runners {
        Value::Str(name) => map! { name => () },
        Value::Map(runners) => runners,
        _ => return Ok(Report::failure("The runners parameter must be a string or dict.")),
    };
    let calls = runners.into_iter().map(Call::read).collect::<Result<Vec<_>>>()?;
    if state.test {
        let ids: Vec<_> = calls.iter().map(|call| call.id.as_str()).collect();
        return Ok(Report::pending(format!("Runners {} would be executed.", ids.join(", "))));
    }
    let (caller, saltenv) = (&Caller::of(state)?, state.chunk.saltenv());
    Watch::prepare(state, caller);
    let outcomes: Vec<_> = thread::scope(|scope| {
        let threads = calls.iter().map(|call| {
            let run = move || call.run(caller, saltenv);
            thread::Builder::new().stack_size(STACK).spawn_scoped(scope, run)
        });
        let threads: Vec<_> = threads.collect();
        let outcomes = threads.into_iter().map(|thread| match thread.map(|it| it.join()) {
            Ok(Ok(outcome)) => outcome,
            Ok(Err(_)) => ("Saltire panicked, which is a bug".into(), false),
            Err(error) => (format!("The runner was not started: {error}").into(), false),
        });
        outcomes.collect()
    });

    let (mut values, mut failures) = (Map::new(), Vec::new());
    for (call, (value, succeeded)) in calls.iter().zip(outcomes) {
        values.insert(&call.id, value);
        failures.extend((!succeeded).then_some(call.id.as_str()));
    }
    let report = match failures[..] {
        [] => Report::success("All runner functions executed successfully."),
        [id] => Report::failure(format!("Runner {id} failed.")),
        _ => Report::failure(format!("Runners {} failed.", failures.join(", "))),
    };
    let is_state_run = |value: &Value| value.get("outputter") == Some(&"highstate".into());
    // The changes alone would not say why a run failed.
    Ok(report.with_changes(if failures.is_empty() && values.values().all(is_state_run) {
        changes_by_key(values.iter().filter_map(|(id, value)| Some((id, value.get("data")?))))
    } else {
        map! { "ret" => values }
    }))
}

struct Call {
    id: String,
    name: String,
    kwarg: Option<Map>,
}

impl Call {
    fn read((id, settings): (Value, Value)) -> Result<Self> {
        let (id, mut given) = (python::str(&id), Kwargs(Map::new()));
        for item in super::job::positional(Some(settings).filter(Value::is_truthy)) {
            let misfit = || Error::Invocation(format!("The runner '{id}' needs a list of dicts"));
            given.0.extend(item.into_map().ok_or_else(misfit)?);
        }
        let name = given.take::<Option<String>>("name")?.unwrap_or_else(|| id.clone());
        let kwarg = given.take("kwarg")?;
        given.warn_unused();
        Ok(Self { id, name, kwarg })
    }

    fn run(&self, caller: &Caller, saltenv: &str) -> (Value, bool) {
        let mut given = Kwargs(self.kwarg.clone().unwrap_or_default());
        let finished = given.take("arg").and_then(|arg| {
            let arguments = arguments(arg, given.take("kwarg")?, given);
            caller.call(Kind::Runner, &self.name, arguments, saltenv)
        });
        finished.map_or_else(|error| (error.to_string().into(), false), |it| settle(&it))
    }
}

/// The same tree, with each state's result replaced by its changes, and nothing that has none.
fn changes_by_key<'a>(entries: impl IntoIterator<Item = (&'a Value, &'a Value)>) -> Map {
    let changes = |value: &Value| match value.get("changes") {
        Some(changes) if changes.get("out") == Some(&"highstate".into()) => {
            changes.get("ret").unwrap_or(changes).clone()
        }
        Some(changes) => changes.clone(),
        None => changes_by_key(value.as_map().into_iter().flatten()).into(),
    };
    let all = entries.into_iter().map(|(key, value)| (key.clone(), changes(value)));
    all.filter(|(_, changes)| changes.is_truthy()).collect()
}
