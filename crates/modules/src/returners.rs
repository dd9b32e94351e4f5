//! Returners: a site's own Python, which is given results or events to store.

use saltire_config::CommonConfig;
use saltire_value::{Map, Value, python};

use crate::function::Arguments;
use crate::python::{Call, Host, Limit, Python};
use crate::{Context, Error, Result};

pub(crate) const KIND: &str = "returners";

/// The distinct names in `lists`, each of which is a list or has commas between its names.
pub fn names(lists: impl IntoIterator<Item = Value>) -> Vec<String> {
    let items = lists.into_iter().filter(Value::is_truthy).flat_map(|list| match list {
        Value::List(items) => items,
        one => vec![one],
    });
    let mut names = Vec::new();
    for item in items {
        for name in python::str(&item).split(',').map(|name| name.trim().to_owned()) {
            if !name.is_empty() && !names.contains(&name) {
                names.push(name);
            }
        }
    }
    names
}

/// Those of a job's options that tell returners where their settings are.
pub fn settings(options: &Map) -> Map {
    let given = |key| Some((key, options.get(key).filter(|it| it.is_truthy())?.clone()));
    ["ret_config", "ret_kwargs"].into_iter().filter_map(given).collect()
}

/// Calls `function`, such as `ledger.event_return`, for no longer than `returner_timeout`.
pub fn call(
    config: &CommonConfig,
    python: &Python,
    host: &dyn Host,
    function: &str,
    argument: Value,
) -> Result<()> {
    let found = python.find(host, KIND, function)?.ok_or_else(|| {
        let hint = "Saltire runs a site's own returners, from `_returners`, and has no others";
        Error::Execution(format!("'{function}' is not available. {hint}"))
    })?;
    let arguments = Arguments { positional: vec![argument], keyword: Map::new() };
    let call = Call { limit: Limit::Of(config.returner_timeout), ..arguments.into() };
    python.call(host, &found, call).map(drop)
}

/// Gives this minion's `result` to each returner in turn. One that fails is logged.
pub fn give(context: &Context, names: &[String], mut result: Map) {
    result.insert("id", &context.config.id);
    let jid = result.get("jid").map(python::str).unwrap_or_default();
    for name in names {
        let (function, result) = (format!("{name}.returner"), result.clone().into());
        if let Err(error) = call(&context.config, &context.python(), context, &function, result) {
            tracing::error!("The returner '{name}' did not take the result of job {jid}: {error}");
        }
    }
}
