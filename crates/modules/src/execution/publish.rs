//! Running functions on other minions, and runners on the master.

use std::time::Duration;

use saltire_value::{Map, Value, args};

use super::matching::target;
use crate::error::warn_unused;
use crate::function::{Function, Parameters};
use crate::{Context, Error, Publication, Result, function, functions};

pub fn functions() -> Vec<Function<Context>> {
    functions![publish, full_data, runner]
}

#[derive(Parameters)]
struct Job {
    tgt: Value,
    fun: String,
    arg: Option<Value>,
    #[default("glob")]
    tgt_type: String,
    #[default("")]
    returner: String,
    #[default(5)]
    timeout: f64,
    via_master: Option<String>,
}

/// Runs `fun` on the minions that match `tgt`, if the master's `peer` allows it, and gives their
/// results by id. Those that do not answer within `timeout` seconds are left out, and logged.
///
/// `arg` is one argument or a list of them, in which `name=value` is a keyword. `via_master` names
/// which of the minion's masters to ask.
///
///     salt-call publish.publish 'db*' grains.get arg=fqdn
#[function]
fn publish(context: &Context, job: Job) -> Result<Option<Map>> {
    let bare =
        |(id, result): (Value, Value)| (id, result.into_map().and_then(|mut it| it.remove("ret")));
    Ok(full_data(context, job)?.map(|results| results.into_iter().map(bare).collect()))
}

/// As `publish.publish`, but each result is under `ret`, beside any outputter under `out`.
#[function]
fn full_data(context: &Context, job: Job) -> Result<Option<Map>> {
    let Some(peers) = &context.services.peers else {
        tracing::error!("'{}' is not published, since this minion runs without a master", job.fun);
        return Ok(Some(Map::new()));
    };
    peers.publish(Publication {
        target: target(job.tgt, &job.tgt_type)?,
        function: job.fun,
        words: words(job.arg),
        returner: job.returner,
        timeout: Duration::try_from_secs_f64(job.timeout).map_err(Error::during("'timeout'"))?,
        master: job.via_master.filter(|name| !name.is_empty()),
    })
}

/// Calls the runner `fun` on the master, if its `peer_run` allows it, and waits for the result.
///
/// `arg` is as for `publish.publish`. `timeout` has no effect, as in Salt.
///
///     salt-call publish.runner manage.up
#[function]
fn runner(
    context: &Context,
    fun: String,
    arg: Option<Value>,
    timeout: Option<Value>,
) -> Result<Value> {
    timeout.inspect(|_| warn_unused("timeout"));
    match &context.services.peers {
        Some(peers) => peers.run(fun, words(arg)),
        None => Ok("No access to master. If using salt-call with --local, please remove.".into()),
    }
}

fn words(arg: Option<Value>) -> Vec<Value> {
    let read = match arg {
        Some(Value::Str(text)) => args::yamlify(&text),
        other => other.unwrap_or_default(),
    };
    match read {
        Value::List(words) => words,
        Value::Null => Vec::new(),
        word => vec![word],
    }
}
