//! The functions that manage the minion itself.

use nix::sys::signal::Signal;
use saltire_modules::function::Function;
use saltire_modules::pillar::ERRORS;
use saltire_modules::{Context, Error, Result, function, functions};
use saltire_value::{Map, Value, python};

use crate::beacons;
use crate::daemon::control::{self, Ask};
use crate::jobs::{running_jobs, signal_tree};

pub fn functions() -> Vec<Function<Context>> {
    functions![
        running,
        is_running,
        find_job,
        signal_job,
        term_job,
        kill_job,
        term_all_jobs,
        kill_all_jobs,
        refresh_beacons,
        refresh_grains,
        refresh_pillar,
    ]
}

/// Lists the other jobs that are running on this minion.
#[function(quick)]
fn running(context: &Context) -> Result<Vec<Map>> {
    let mut jobs =
        running_jobs(&context.config).map_err(Error::during("Cannot list the running jobs"))?;
    jobs.retain(|job| job.get("jid") != context.job.get("jid"));
    Ok(jobs)
}

/// Lists the running jobs whose function matches the glob `fun`.
#[function(quick)]
fn is_running(context: &Context, fun: String) -> Result<Vec<Map>> {
    let pattern = saltire_value::pattern::Glob::new(&fun);
    let mut jobs = running(context)?;
    jobs.retain(|job| job.get_str("fun").is_some_and(|fun| pattern.matches(fun)));
    Ok(jobs)
}

/// Describes the job `jid` if it is running, and otherwise returns an empty dict.
#[function(quick)]
fn find_job(context: &Context, jid: String) -> Result<Map> {
    Ok(running(context)?
        .into_iter()
        .find(|job| job.get_str("jid") == Some(&jid))
        .unwrap_or_default())
}

/// Sends the signal with the number `sig` to the job `jid`, and to all that it has started.
#[function]
fn signal_job(context: &Context, jid: String, sig: i64) -> Result<String> {
    let signal = i32::try_from(sig).ok().and_then(|number| Signal::try_from(number).ok());
    let signal = signal.ok_or_else(|| Error::Invocation(format!("{sig} is not a signal")))?;
    signal_one(&find_job(context, jid)?, signal)
}

/// Asks the job `jid` to end, with SIGTERM.
#[function]
fn term_job(context: &Context, jid: String) -> Result<String> {
    signal_one(&find_job(context, jid)?, Signal::SIGTERM)
}

/// Ends the job `jid` at once, with SIGKILL.
#[function]
fn kill_job(context: &Context, jid: String) -> Result<String> {
    signal_one(&find_job(context, jid)?, Signal::SIGKILL)
}

/// Asks every other running job to end, with SIGTERM.
#[function]
fn term_all_jobs(context: &Context) -> Result<Vec<String>> {
    running(context)?.iter().map(|job| signal_one(job, Signal::SIGTERM)).collect()
}

/// Ends every other running job at once, with SIGKILL.
#[function]
fn kill_all_jobs(context: &Context) -> Result<Vec<String>> {
    running(context)?.iter().map(|job| signal_one(job, Signal::SIGKILL)).collect()
}

fn signal_one(job: &Map, signal: Signal) -> Result<String> {
    let Some(jid) = job.get_str("jid") else { return Ok(String::new()) };
    let pid = job.get("pid").and_then(Value::as_int).and_then(|pid| i32::try_from(pid).ok());
    match pid.filter(|pid| *pid > 0) {
        Some(pid) if signal_tree(pid, signal) => {
            Ok(format!("Signal {} sent to job {jid} at pid {pid}", signal as i32))
        }
        Some(_) => Ok(format!("Job {jid} was not running and job data has been cleaned up")),
        None => Ok(format!("Job {jid} is queued, and has no process to signal yet")),
    }
}

/// Brings the beacons into step with the pillar that the daemon holds, and logs any that cannot run.
///
/// One whose settings are the same runs on. Returns `False` if the daemon is not running.
#[function]
fn refresh_beacons(context: &Context) -> Result<bool> {
    let ask = Ask::Beacons(beacons::Request::Refresh);
    Ok(control::ask(&context.config, &ask).map_err(Error::Execution)?.is_some())
}

/// Collects the grains afresh. The daemon and the master have them when this returns.
///
/// The master learns the grains from a request for the pillar, so that is always refreshed too,
/// and never from a cache. `refresh_pillar=False` gets a warning that says so.
#[function]
fn refresh_grains(
    context: &Context,
    #[default(true)] refresh_pillar: bool,
    clean_pillar_cache: Option<bool>,
) -> Result<bool> {
    if !refresh_pillar || clean_pillar_cache == Some(false) {
        tracing::warn!("saltutil.refresh_grains always fetches a fresh pillar");
    }
    context.refresh_grains().map(|()| true)
}

/// Fetches the pillar afresh, and never from a cache. The daemon has it when this returns.
///
/// It always waits, for as long as any request may take. `wait=False`, `timeout` and
/// `clean_cache=False` get a warning that says so. If the pillar fails to render, so does this,
/// and the daemon keeps the one that it had.
#[function(alias = "pillar_refresh")]
fn refresh_pillar(
    context: &Context,
    wait: Option<bool>,
    timeout: Option<f64>,
    #[default(true)] clean_cache: bool,
) -> Result<bool> {
    if wait == Some(false) || timeout.is_some() || !clean_cache {
        tracing::warn!("saltutil.refresh_pillar always waits for a fresh pillar");
    }
    context.refresh_grains()?;
    match context.pillar()?.get(ERRORS) {
        Some(errors) => Err(Error::during("The pillar failed to render")(python::str(errors))),
        None => Ok(true),
    }
}
