//! Users' crontabs.

mod crontab;
mod schedule;
mod table;

use std::fs;
use std::path::Path;

use saltire_value::{Map, Value, python};

pub(crate) use self::crontab::{Crontab, Edit, install, read};
pub(crate) use self::schedule::Schedule;
pub(crate) use self::table::Job;
use crate::function::{Function, Parameters};
use crate::{Context, Error, Result, function, functions};

pub fn functions() -> Vec<Function<Context>> {
    functions![
        raw_cron,
        list_tab,
        get_entry,
        set_job,
        set_special,
        rm_job,
        rm_special,
        set_env,
        rm_env,
        write_cron_file,
        write_cron_file_verbose,
    ]
}

#[derive(Parameters)]
struct Labels {
    #[default(false)]
    commented: bool,
    comment: Option<Value>,
    identifier: Option<Value>,
}

impl Labels {
    fn on(self, schedule: Schedule, cmd: String) -> Job {
        let comment = self.comment.as_ref().map(python::str);
        Job { schedule, cmd, identifier: text(self.identifier), comment, commented: self.commented }
    }
}

/// An identifier, if one is given.
pub(crate) fn text(identifier: Option<Value>) -> Option<String> {
    identifier.filter(Value::is_truthy).as_ref().map(python::str)
}

/// The word for what `change` did, or else `crontab`'s complaint.
fn edit(
    context: &Context,
    user: &str,
    change: impl FnOnce(&mut Crontab) -> Result<Edit>,
) -> Result<String> {
    let mut crontab = Crontab::of(context, user)?;
    let edit = change(&mut crontab)?;
    Ok(crontab.save(edit)?.unwrap_or_else(|| edit.word().to_owned()))
}

/// Returns a user's crontab as text.
#[function]
fn raw_cron(context: &Context, user: String) -> Result<String> {
    Ok(String::from_utf8_lossy(&read(context, &user)?).into_owned())
}

/// Returns a user's crontab: the lines above the managed ones as `pre`, and the managed ones as
/// `crons`, `special` and `env`.
#[function(alias = "ls")]
fn list_tab(context: &Context, user: String) -> Result<Map> {
    Ok(Crontab::of(context, &user)?.table.describe())
}

/// Returns the managed job with this `identifier`, or else with this `cmd`, or `False`.
#[function]
fn get_entry(
    context: &Context,
    user: String,
    identifier: Option<Value>,
    cmd: Option<String>,
) -> Result<Value> {
    let identifier = text(identifier);
    let is_meant = |job: &&Job| match &identifier {
        Some(_) => job.identifier == identifier,
        None => Some(&job.cmd) == cmd.as_ref(),
    };
    let crontab = Crontab::of(context, &user)?;
    Ok(crontab.table.jobs.iter().find(is_meant).map_or(false.into(), |job| job.describe().into()))
}

#[derive(Parameters)]
struct Times {
    minute: Value,
    hour: Value,
    daymonth: Value,
    month: Value,
    dayweek: Value,
}

/// Adds or changes a job, and returns `new`, `updated` or `present`. A time may be `random`, or
/// `low:high` for a random one in that range; it is chosen once.
///
///     salt '*' cron.set_job root random 3 '*' '*' '*' /usr/local/bin/backup
#[function]
fn set_job(
    context: &Context,
    user: String,
    times: Times,
    cmd: String,
    labels: Labels,
) -> Result<String> {
    let Times { minute, hour, daymonth, month, dayweek } = times;
    let schedule = Schedule::times([minute, hour, daymonth, month, dayweek]);
    edit(context, &user, |crontab| crontab.set_job(labels.on(schedule, cmd)))
}

/// The same, for a job that runs at a time such as `@hourly` or `@reboot`.
#[function]
fn set_special(
    context: &Context,
    user: String,
    special: String,
    cmd: String,
    labels: Labels,
) -> Result<String> {
    edit(context, &user, |crontab| crontab.set_job(labels.on(Schedule::Special(special), cmd)))
}

#[derive(Parameters)]
struct SomeTimes {
    minute: Option<Value>,
    hour: Option<Value>,
    daymonth: Option<Value>,
    month: Option<Value>,
    dayweek: Option<Value>,
}

/// Removes a job, if it has those of the times that are given. Returns `removed` or `absent`.
#[function(alias = "rm")]
fn rm_job(
    context: &Context,
    user: String,
    cmd: String,
    times: SomeTimes,
    identifier: Option<Value>,
) -> Result<String> {
    let times = [times.minute, times.hour, times.daymonth, times.month, times.dayweek];
    edit(context, &user, |crontab| {
        Ok(crontab.remove_job(&cmd, text(identifier).as_deref(), |own| own.has_times(&times)))
    })
}

/// The same, for a job that runs at a time such as `@hourly`.
#[function]
fn rm_special(
    context: &Context,
    user: String,
    cmd: String,
    special: Option<String>,
    identifier: Option<Value>,
) -> Result<String> {
    let special = special.map(Schedule::Special);
    let runs_then = |own: &Schedule| special.as_ref().map_or(own.is_special(), |it| it == own);
    edit(context, &user, |crontab| {
        Ok(crontab.remove_job(&cmd, text(identifier).as_deref(), runs_then))
    })
}

/// Sets a variable for a user's managed jobs, and returns `new`, `updated` or `present`.
#[function]
fn set_env(context: &Context, user: String, name: String, value: Option<Value>) -> Result<String> {
    edit(context, &user, |crontab| crontab.set_env(&name, value))
}

/// Removes such a variable, and returns `removed` or `absent`.
#[function]
fn rm_env(context: &Context, user: String, name: String) -> Result<String> {
    edit(context, &user, |crontab| Ok(crontab.remove_env(&name)))
}

fn content(path: &str) -> Result<Vec<u8>> {
    fs::read(path).map_err(Error::on(Path::new(path)))
}

/// Makes a file on the minion a user's whole crontab.
#[function]
fn write_cron_file(context: &Context, user: String, path: String) -> Result<bool> {
    Ok(install(context, &user, content(&path)?)?.succeeded())
}

/// The same, but returns what `cmd.run_all` would for `crontab`.
#[function]
fn write_cron_file_verbose(context: &Context, user: String, path: String) -> Result<Value> {
    Ok(install(context, &user, content(&path)?)?.into())
}
