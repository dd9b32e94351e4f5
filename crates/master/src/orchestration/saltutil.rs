//! The `saltutil` functions that work only on the master's host.

use saltire_modules::function::{Args, Arguments, Function, Kwargs, Parameters};
use saltire_modules::{Context, Error, Result, function, functions};
use saltire_value::{Map, Value, args, map};

use super::job::positional;
use super::{Caller, Job};
use crate::runners::{Finished, Kind};

pub fn functions() -> Vec<Function<Context>> {
    functions![runner, wheel, cmd]
}

/// Salt reads the positional ones as words of a command line.
pub(super) fn arguments(arg: Option<Value>, kwarg: Option<Map>, more: Kwargs) -> Arguments {
    let args::Arguments { positional, mut keywords } = args::Arguments::parse(positional(arg), &[]);
    keywords.extend(kwarg.into_iter().flatten().chain(more.0));
    Arguments { positional, keyword: keywords }
}

/// Passes a failure on as a return code, for a caller that is given a value in any case.
fn heed(context: &Context, finished: Finished) -> Finished {
    if finished.retcode != 0 {
        context.set_retcode(1);
    }
    finished
}

/// On the master: calls the runner `name` with the list `arg`, the dict `kwarg` and any other keywords.
///
/// `full_return` gives all that its `ret` event has. `jid` names the orchestration that it is part of.
#[function]
fn runner(context: &Context, call: RunnerCall, kwargs: Kwargs) -> Result<Value> {
    let RunnerCall { name, arg, kwarg, full_return, saltenv, jid } = call;
    // Only a pillar is compiled outside any job, and this would compile it again.
    if name == "pillar.show_pillar" && context.job.is_empty() {
        return Err(Error::Invocation(format!("A pillar file cannot call {name}")));
    }
    let jid = jid.map(|jid| jid.parse()).transpose().map_err(Error::during("jid"))?;
    let caller = Caller::of(context)?.within(jid);
    let finished = caller.call(Kind::Runner, &name, arguments(arg, kwarg, kwargs), &saltenv)?;
    let Finished { record, result, .. } = heed(context, finished);
    if full_return { Ok(record.into()) } else { result }
}

#[derive(Parameters)]
struct RunnerCall {
    name: String,
    arg: Option<Value>,
    kwarg: Option<Map>,
    #[default(false)]
    full_return: bool,
    #[default("base")]
    saltenv: String,
    jid: Option<String>,
}

/// On the master: calls the wheel function `name`. Its result is under `return`, beside `success`.
///
///     salt-run salt.cmd saltutil.wheel key.accept web1
#[function]
fn wheel(context: &Context, name: String, args: Args, kwargs: Kwargs) -> Result<Map> {
    let arguments = arguments(Some(args.0.into()), None, kwargs);
    Ok(heed(context, Caller::of(context)?.call(Kind::Wheel, &name, arguments, "base")?).record)
}

/// On the master: calls `fun` on the minions that `tgt` matches. Each one's result is under `ret`.
///
/// One that does not answer is named in the log, and with `expect_minions` is listed as `failed`.
/// It also takes `batch`, `batch_wait`, `failhard` and `subset`. With `asynchronous`, it gives the
/// job's `jid` and `minions` at once.
#[function(refuses = Job::REFUSED)]
fn cmd(context: &Context, mut job: Job) -> Result<Map> {
    let expects_minions = job.kwargs.flag("expect_minions", false);
    if job.kwargs.flag("asynchronous", false) {
        return job.publish(&Caller::of(context)?);
    }
    let answers = job.send(&Caller::of(context)?)?;
    if answers.warn_of_silence() {
        context.set_retcode(1);
    }
    let mut results = Map::new();
    for (minion, result) in answers.by_minion {
        match result {
            Ok(result) => {
                let mut entry = map! { "ret" => result.value };
                entry.extend(result.out.map(|out| ("out".into(), out.into())));
                entry.extend(
                    map! { "retcode" => result.retcode, "jid" => answers.jids.get(&minion) },
                );
                results.insert(&minion, entry);
            }
            Err(_) if expects_minions => _ = results.insert(&minion, map! { "failed" => true }),
            Err(_) => {}
        }
    }
    Ok(results)
}
