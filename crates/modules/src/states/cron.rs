//! Jobs and variables in users' crontabs.

use std::io::Write;

use saltire_value::{Map, Value, map, python};

use super::{Report, State};
use crate::accounts::find_user;
use crate::error::fail;
use crate::execution::cron::{self, Crontab, Edit, Job, Schedule};
use crate::files::{Verification, back_up, diff};
use crate::function::{Function, Kwargs, Parameters};
use crate::{Error, Result, function, functions};

pub fn functions() -> Vec<Function<State>> {
    functions![present, absent, env_present, env_absent, file]
}

/// Makes `change` to a crontab. `kind` is what the comment calls `name`.
fn apply(
    state: &State,
    kind: &str,
    name: &str,
    user: &str,
    change: impl FnOnce(&mut Crontab) -> Result<Edit>,
) -> Result<Report> {
    let mut crontab = Crontab::of(state, user)?;
    let edit = change(&mut crontab)?;
    let (foreseen, done) = match edit {
        Edit::New => ("is set to be added", format!("added to {user}'s crontab")),
        Edit::Updated => ("is set to be updated", "updated".to_owned()),
        Edit::Removed => ("is set to be removed", format!("removed from {user}'s crontab")),
        Edit::Present => ("already present", "already present".to_owned()),
        Edit::Absent => ("is absent", "already absent".to_owned()),
    };
    let report = if state.test {
        Report::new((!edit.is_change()).then_some(true), format!("{kind} {name} {foreseen}"))
    } else if let Some(cause) = crontab.save(edit)? {
        let gap = if edit == Edit::Removed { "" } else { "\n" };
        Report::failure(format!(
            "{kind} {name} for user {user} failed to commit with error {gap}{cause}"
        ))
    } else {
        let changes = if edit.is_change() {
            map! { user => name }
        } else {
            Map::new()
        };
        Report::success(format!("{kind} {name} {done}")).with_changes(changes)
    };
    Ok(report.with("name", name))
}

/// Unless it is given, a job's identifier is its command.
fn identifier_of(cmd: &str, given: Value) -> Option<String> {
    match given {
        Value::Bool(false) => Some(cmd.to_owned()),
        given => cron::text(Some(given)),
    }
}

#[derive(Parameters)]
struct Wanted {
    #[default("*")]
    minute: Value,
    #[default("*")]
    hour: Value,
    #[default("*")]
    daymonth: Value,
    #[default("*")]
    month: Value,
    #[default("*")]
    dayweek: Value,
    comment: Option<Value>,
    #[default(false)]
    commented: bool,
    #[default(false)]
    identifier: Value,
    special: Option<String>,
}

/// Makes sure that a user's crontab runs the command `name`. The job is known by its `identifier`,
/// which is the command unless it is given; give one, so that a new command replaces the old.
///
/// A time may be `random`, or `'low:high'` for a random one in that range; it is chosen once.
/// `special`, such as `'@reboot'`, stands in place of all the times. `commented` disables the job.
///
///     /usr/local/bin/backup:
///       cron.present:
///         - identifier: backup
///         - hour: 3
///         - minute: random
#[function]
fn present(
    state: &State,
    name: String,
    #[default("root")] user: String,
    wanted: Wanted,
) -> Result<Report> {
    let cmd = name.trim();
    let times = [wanted.minute, wanted.hour, wanted.daymonth, wanted.month, wanted.dayweek];
    let job = Job {
        schedule: wanted.special.map_or_else(|| Schedule::times(times), Schedule::Special),
        cmd: cmd.to_owned(),
        identifier: identifier_of(cmd, wanted.identifier),
        comment: wanted.comment.as_ref().map(python::str),
        commented: wanted.commented,
    };
    apply(state, "Cron", cmd, &user, |crontab| crontab.set_job(job))
}

/// Makes sure that a user's crontab does not have a job. One that runs at a `special` time must be
/// named with that time.
#[function]
fn absent(
    state: &State,
    name: String,
    #[default("root")] user: String,
    #[default(false)] identifier: Value,
    special: Option<String>,
    kwargs: Kwargs,
) -> Result<Report> {
    kwargs.warn_unused();
    let cmd = name.trim();
    let (identifier, special) = (identifier_of(cmd, identifier), special.map(Schedule::Special));
    let runs_then = |own: &Schedule| special.as_ref().map_or(!own.is_special(), |it| it == own);
    apply(state, "Cron", cmd, &user, |crontab| {
        Ok(crontab.remove_job(cmd, identifier.as_deref(), runs_then))
    })
}

/// Makes sure that a user's crontab sets a variable.
#[function]
fn env_present(
    state: &State,
    name: String,
    value: Option<Value>,
    #[default("root")] user: String,
) -> Result<Report> {
    apply(state, "Cron env", &name, &user, |crontab| crontab.set_env(&name, value))
}

/// Makes sure that a user's crontab does not set a variable among its managed lines.
#[function]
fn env_absent(state: &State, name: String, #[default("root")] user: String) -> Result<Report> {
    let name = name.trim();
    apply(state, "Cron env", name, &user, |crontab| Ok(crontab.remove_env(name)))
}

#[derive(Parameters)]
struct Whole {
    #[default("")]
    source_hash: Option<String>,
    source_hash_name: Option<String>,
    #[default("root")]
    user: String,
    template: Option<String>,
    context: Option<Map>,
    #[default(true)]
    replace: bool,
    defaults: Option<Map>,
    #[default("")]
    backup: Option<Value>,
}

impl Whole {
    fn content(&self, state: &State, source: &str, mut kwargs: Kwargs) -> Result<Vec<u8>> {
        let trust = Verification {
            source_hash_name: self.source_hash_name.clone(),
            verify_ssl: kwargs.flag("verify_ssl", true),
            ..Verification::by_hash(self.source_hash.clone())
        };
        let engine = self.template.as_deref().filter(|engine| !engine.is_empty());
        let mut variables = map! { "source" => source, "user" => &self.user };
        if engine.is_some() {
            variables.extend(kwargs.0);
        } else {
            kwargs.warn_unused();
        }
        variables
            .extend([&self.defaults, &self.context].into_iter().flatten().flat_map(Map::clone));
        state.client().read(source, &trust, engine, &variables).map(ended)
    }
}

/// `crontab` refuses a last line that has no end.
fn ended(mut content: Vec<u8>) -> Vec<u8> {
    if !content.ends_with(b"\n") {
        content.push(b'\n');
    }
    content
}

/// Makes the file `name`, a source as for `file.managed`, a user's whole crontab. With
/// `replace: False`, a user who has a crontab keeps it.
#[function]
fn file(state: &State, name: String, wanted: Whole, kwargs: Kwargs) -> Result<Report> {
    let user = &wanted.user;
    if find_user(user)?.is_none() {
        return fail(format!("Could not identify group for user {user}"));
    }
    let old = ended(cron::read(state, user)?);
    if !wanted.replace && old != b"\n" {
        return Ok(Report::success(format!("User {user} already has a crontab. No changes made")));
    }
    let new = wanted.content(state, &name, kwargs)?;
    if new == old {
        return Ok(Report::success(format!("Crontab for user {user} is in the correct state")));
    }
    let diff = diff::describe(&old, &new, ["", ""]);
    if state.test {
        let comment = format!("The following values are set to be changed:\ndiff: {diff}\n");
        return Ok(Report::pending(comment));
    }
    keep_copy(state, user, &old, wanted.backup.as_ref())?;
    let installed = cron::install(state, user, new)?;
    if !installed.succeeded() {
        let cause = installed.complaint();
        return fail(format!("Unable to update user {user} crontab. Error: {cause}"));
    }
    let report = Report::success(format!("Crontab for user {user} was updated"));
    Ok(report.with_changes(map! { "diff" => diff }))
}

/// Only `crontab` knows where the real file is, so it is a copy that is backed up.
fn keep_copy(state: &State, user: &str, content: &[u8], backup: Option<&Value>) -> Result<()> {
    let copy = tempfile::Builder::new().prefix(&format!("crontab-{user}-")).tempfile();
    let copy = copy.and_then(|mut copy| copy.write_all(content).map(|()| copy));
    back_up(state, copy.map_err(Error::during("Cannot back up the crontab"))?.path(), backup)
}
