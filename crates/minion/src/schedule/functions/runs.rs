//! The functions that are about single runs of an entry.

use jiff::Timestamp;
use jiff::fmt::strtime;
use saltire_config::host;
use saltire_modules::function::{Function, Kwargs};
use saltire_modules::{Context, Error, Result, function, functions};
use saltire_value::{Map, list, map};

use super::{Manner, answer, ask, conclude, enabled, missing, require_name, view};
use crate::schedule::Status;
use crate::schedule::book::{Edit, Request, View};
use crate::schedule::moment::{ISO_FORMAT, Moment};

const NO_DAEMON: &str = "the minion is not running";

pub(super) fn functions() -> Vec<Function<Context>> {
    functions![run_job, postpone_job, skip_job, show_next_fire_time, job_status]
}

/// Starts an entry's job now, unless `maxrunning` are running. A disabled one needs `force=True`.
#[function]
fn run_job(context: &Context, name: String, #[default(false)] force: bool) -> Result<Map> {
    let view = view(context, false)?;
    let Some(entry) = view.entry(&name) else { return Ok(missing(&name)) };
    if !enabled(entry) && !force {
        return Ok(answer(true, format!("Job {name} is disabled.")));
    }
    let started = ask(context, Request::Run(name.clone()));
    Ok(conclude(
        started.and_then(|answer| answer.map(drop).ok_or_else(|| NO_DAEMON.into())),
        format!("Scheduling Job {name} on minion."),
        &format!("Failed to run job {name} on minion"),
    ))
}

/// Moves the run that is due at `current_time` to `new_time`. Both are in the format `time_fmt`.
#[function]
fn postpone_job(
    context: &Context,
    name: String,
    current_time: String,
    new_time: String,
    kwargs: Kwargs,
) -> Result<Map> {
    let times = [("skip_explicit", current_time), ("run_explicit", new_time)];
    amend_times(context, &name, &times, kwargs, ["postpone", "postponed", "Postponed"])
}

/// Skips the run that is due at `current_time`, which is in the format `time_fmt`.
#[function]
fn skip_job(context: &Context, name: String, current_time: String, kwargs: Kwargs) -> Result<Map> {
    let times = [("skip_explicit", current_time)];
    amend_times(context, &name, &times, kwargs, ["skip", "skipped", "Added Skip"])
}

fn amend_times(
    context: &Context,
    name: &str,
    times: &[(&str, String)],
    mut kwargs: Kwargs,
    [verb, participle, done]: [&str; 3],
) -> Result<Map> {
    require_name(name)?;
    let format = kwargs.take::<Option<String>>("time_fmt")?.unwrap_or_else(|| ISO_FORMAT.into());
    let manner = Manner::of(kwargs).or_configured(context);
    if times.iter().any(|(_, time)| Moment::formatted(time, &format).is_err()) {
        return Ok(answer(false, "Date string could not be parsed."));
    }
    if manner.test {
        return Ok(answer(true, format!("Job: {name} would be {participle} in schedule.")));
    }
    let view = view(context, manner.offline)?;
    if view.entry(name).is_none() {
        return Ok(missing(name));
    }
    let item = |time| list![map! { "time" => time, "time_fmt" => &format }];
    let keys = times.iter().map(|(key, time)| (*key, item(time))).collect();
    Ok(conclude(
        manner.edit_entry(context, &view, name, Edit::Amend(name.to_owned(), keys)),
        format!("{done} Job {name} in schedule."),
        &format!("Failed to {verb} job {name} in schedule"),
    ))
}

/// Says when an entry is next due, in local time and with its splay.
#[function]
fn show_next_fire_time(context: &Context, name: String, kwargs: Kwargs) -> Result<Map> {
    kwargs.warn_unused();
    let next = status(&mut view(context, false)?, &name)?.next;
    Ok(map! { "result" => true, "next_fire_time" => local(next, ISO_FORMAT)? })
}

/// Gives an entry with its `_last_run` and `_next_fire_time`, and any `_skip_reason` or `_error`.
#[function]
fn job_status(
    context: &Context,
    name: String,
    #[default("%Y-%m-%dT%H:%M:%S")] time_fmt: String,
) -> Result<Map> {
    let mut view = view(context, false)?;
    let entry = view.completed(&name);
    let Status { next, last_run, skipped, fault } = status(&mut view, &name)?;
    let Some(mut entry) = entry else { return Ok(Map::new()) };
    entry.insert("_next_fire_time", local(next, &time_fmt)?);
    if last_run.is_some() {
        entry.insert("_last_run", local(last_run, &time_fmt)?);
    }
    if let Some((time, reason)) = skipped {
        let time = local(Some(time), &time_fmt)?;
        entry
            .extend(map! { "_skipped" => true, "_skip_reason" => reason, "_skipped_time" => time });
    }
    entry.extend(fault.map(|fault| ("_error".into(), fault.into())));
    Ok(entry)
}

fn status(view: &mut View, name: &str) -> Result<Status> {
    let statuses = view.statuses.as_mut().ok_or_else(|| Error::Execution(NO_DAEMON.into()))?;
    Ok(statuses.remove(name).unwrap_or_default())
}

fn local(time: Option<Timestamp>, format: &str) -> Result<Option<String>> {
    let text = time.map(|time| strtime::format(format, &time.to_zoned_datetime(host::time_zone())));
    text.transpose().map_err(|error| Error::Invocation(format!("time_fmt: {error}")))
}
