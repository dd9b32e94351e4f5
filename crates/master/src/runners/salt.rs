//! Execution functions, on the master's host or on minions.

use std::sync::Arc;

use saltire_modules::function::{Args, Arguments, Function, Kwargs};
use saltire_modules::{Result, function, functions};
use saltire_value::{Map, Value};

use super::Context;
use crate::orchestration::{self, Caller, Job};

pub fn functions() -> Vec<Function<Context>> {
    functions![cmd, execute]
}

/// Calls the execution function `fun` on the master's host, which needs no minion.
///
/// The pillar is empty, unless `with_pillar=True` has it compiled for the master's id.
///
///     salt-run salt.cmd saltutil.wheel key.list_all
#[function]
fn cmd(context: &Context, fun: String, args: Args, mut kwargs: Kwargs) -> Result<Value> {
    let host = orchestration::host(context, None)?;
    if !kwargs.flag("with_pillar", false) {
        host.set_pillar(Arc::default());
    }
    let arguments = Arguments { positional: args.0, keyword: kwargs.0 };
    // As a job's own function, which masks what a person is shown.
    let value = if fun.starts_with("pillar.") && context.depth == 0 {
        host.try_run_with(&fun, arguments)?.value
    } else {
        host.call(&fun, arguments)?
    };
    context.retcode.set((host.retcode() != 0).into());
    Ok(value)
}

/// Calls `fun` on the minions that `tgt` matches, with the list `arg` and the dict `kwarg`.
///
/// One that does not answer has the result `False`, and fails the runner. The log says why.
///
///     salt-run salt.execute 'web*' cmd.run '[uptime]'
#[function]
fn execute(context: &Context, job: Job) -> Result<Map> {
    let answers = job.send(&Caller::of_runner(context))?;
    context.retcode.set(answers.warn_of_silence().into());
    let results = answers.by_minion.into_iter();
    Ok(results
        .map(|(id, result)| (Value::from(&id), result.map_or(false.into(), |it| it.value)))
        .collect())
}
