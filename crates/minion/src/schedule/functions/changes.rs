//! The functions that add, change and remove entries.

use saltire_modules::function::{Function, Kwargs};
use saltire_modules::{Context, Error, Result, function, functions};
use saltire_value::{Map, Value, map, python};

use super::{Manner, answer, conclude, enabled, item, missing, require_name, view};
use crate::schedule::book::{self, Edit};
use crate::schedule::entry::WIDE_KEYS;

pub(super) fn functions() -> Vec<Function<Context>> {
    functions![add, modify, delete, purge, enable, disable, enable_job, disable_job, save, reload]
}

/// Adds `changes` to an answer. A failure has none.
fn changed(mut answer: Map, changes: Map) -> Map {
    let succeeded = answer.get("result").is_some_and(Value::is_truthy);
    answer.insert("changes", if succeeded { changes } else { Map::new() });
    answer
}

fn unchanged(answer: Map) -> Map {
    changed(answer, Map::new())
}

/// Adds an entry, and saves the schedule unless `persist=False`.
///
/// The keywords are an entry's keys, with `job_args` and `job_kwargs` for its `args` and `kwargs`.
/// An entry that could never run is refused. With `test=True`, this and the other functions change
/// nothing. With `offline=True`, they know only of the entries that are saved.
#[function]
fn add(context: &Context, name: String, mut kwargs: Kwargs) -> Result<Map> {
    let manner = Manner::take(&mut kwargs);
    if view(context, manner.offline)?.entry(&name).is_some() {
        return Ok(unchanged(answer(false, format!("Job {name} already exists in schedule."))));
    }
    if WIDE_KEYS.contains(&&*name) {
        return Ok(unchanged(answer(
            false,
            format!("{name} is a setting, and cannot name a job."),
        )));
    }
    let conflict = r#"Error: Unable to use "seconds", "minutes", "hours", or "days" with "when" or "cron" options."#;
    if let Some(comment) = item::clash(&kwargs, conflict) {
        return Ok(unchanged(answer(false, comment)));
    }
    let entry = match item::build(context, &name, kwargs)? {
        Ok(entry) => entry,
        Err(comment) => return Ok(answer(false, comment)),
    };
    if manner.test {
        return Ok(unchanged(answer(true, format!("Job: {name} would be added to schedule."))));
    }
    let answer = conclude(
        manner.edit(context, Edit::Put(map! { &name => entry })),
        format!("Added job: {name} to schedule."),
        &format!("Failed to add job {name} to schedule"),
    );
    Ok(changed(answer, map! { name => "added" }))
}

/// Replaces an entry with the one that `schedule.add` would make. Only its `function` is kept.
#[function]
fn modify(context: &Context, name: String, mut kwargs: Kwargs) -> Result<Map> {
    let manner = Manner::take(&mut kwargs);
    let conflict =
        r#"Error: Unable to use "seconds", "minutes", "hours", or "days" with "when" option."#;
    if let Some(comment) = item::clash(&kwargs, conflict) {
        return Ok(unchanged(answer(false, comment)));
    }
    let view = view(context, manner.offline)?;
    let Some(old) = view.listing().remove(&name) else {
        return Ok(unchanged(answer(false, format!("Job {name} does not exist in schedule."))));
    };
    kwargs.0.entry("function".into()).or_insert(old.get("function").cloned().into());
    let new: Value = match item::build(context, &name, kwargs)? {
        Ok(entry) => entry.into(),
        Err(comment) => return Ok(answer(false, comment)),
    };
    if new == old {
        return Ok(unchanged(answer(true, format!("Job {name} in correct state"))));
    }
    let answer = if manner.test {
        answer(true, format!("Job: {name} would be modified in schedule."))
    } else {
        conclude(
            manner.edit_entry(context, &view, &name, Edit::Put(map! { &name => new.clone() })),
            format!("Modified job: {name} in schedule."),
            &format!("Failed to modify job {name} in schedule"),
        )
    };
    Ok(changed(answer, map! { name => map! { "old" => old, "new" => new } }))
}

/// Deletes an entry. One in the pillar cannot be deleted.
#[function]
fn delete(context: &Context, name: String, kwargs: Kwargs) -> Result<Map> {
    require_name(&name)?;
    let manner = Manner::of(kwargs);
    if manner.test {
        return Ok(unchanged(answer(true, format!("Job: {name} would be deleted from schedule."))));
    }
    let view = view(context, manner.offline)?;
    if view.entry(&name).is_none() {
        return Ok(unchanged(missing(&name)));
    }
    let answer = conclude(
        manner.edit_entry(context, &view, &name, Edit::Delete(name.clone())),
        format!("Deleted Job {name} from schedule."),
        &format!("Failed to delete job {name} from schedule"),
    );
    Ok(changed(answer, map! { name => "removed" }))
}

/// Deletes every entry other than Salt's own. It fails if the pillar has any, as they stay.
#[function]
fn purge(context: &Context, kwargs: Kwargs) -> Result<Map> {
    let manner = Manner::of(kwargs);
    let view = view(context, manner.offline)?;
    let (mut comments, mut changes, mut result) = (Vec::new(), Map::new(), true);
    for name in view.listing().keys().map(python::str) {
        if name == "enabled" || name.starts_with("__") {
            continue;
        }
        comments.push(if manner.test {
            format!("Job: {name} would be deleted from schedule.")
        } else if let Err(cause) =
            manner.edit_entry(context, &view, &name, Edit::Delete(name.clone()))
        {
            result = false;
            format!("Failed to delete job {name} from schedule: {cause}.")
        } else {
            changes.insert(&name, "removed");
            format!("Deleted job: {name} from schedule.")
        });
    }
    Ok(map! { "comment" => comments, "changes" => changes, "result" => result })
}

/// Lets the schedule run again.
#[function]
fn enable(context: &Context, kwargs: Kwargs) -> Map {
    switch_all(context, &Manner::of(kwargs), true)
}

/// Stops the whole schedule. The times that pass meanwhile are skipped.
#[function]
fn disable(context: &Context, kwargs: Kwargs) -> Map {
    switch_all(context, &Manner::of(kwargs), false)
}

/// Lets an entry run again.
#[function]
fn enable_job(context: &Context, name: String, kwargs: Kwargs) -> Result<Map> {
    switch(context, &Manner::of(kwargs).or_configured(context), &name, true)
}

/// Stops one entry. The times that pass meanwhile are skipped.
#[function]
fn disable_job(context: &Context, name: String, kwargs: Kwargs) -> Result<Map> {
    switch(context, &Manner::of(kwargs), &name, false)
}

fn verbs(on: bool) -> (&'static str, &'static str) {
    if on { ("enable", "Enabled") } else { ("disable", "Disabled") }
}

fn switch_all(context: &Context, manner: &Manner, on: bool) -> Map {
    let (verb, done) = verbs(on);
    if manner.test {
        return unchanged(answer(true, format!("Schedule would be {verb}d.")));
    }
    let answer = conclude(
        manner.edit(context, Edit::Put(map! { "enabled" => on })),
        format!("{done} schedule on minion."),
        &format!("Failed to {verb} schedule on minion"),
    );
    changed(answer, map! { "schedule" => format!("{verb}d") })
}

fn switch(context: &Context, manner: &Manner, name: &str, on: bool) -> Result<Map> {
    require_name(name)?;
    let (verb, done) = verbs(on);
    if manner.test {
        return Ok(unchanged(answer(true, format!("Job: {name} would be {verb}d in schedule."))));
    }
    let view = view(context, manner.offline)?;
    let Some(entry) = view.entry(name) else { return Ok(unchanged(missing(name))) };
    let edit = Edit::Amend(name.to_owned(), map! { "enabled" => on });
    let is_so_in_pillar = !view.own.contains_key(name) && enabled(entry) == on;
    let answer = conclude(
        if is_so_in_pillar { Ok(()) } else { manner.edit_entry(context, &view, name, edit) },
        format!("{done} Job {name} in schedule."),
        &format!("Failed to {verb} job {name} in schedule"),
    );
    Ok(changed(answer, map! { name => format!("{verb}d") }))
}

/// Writes the entries that are not in the pillar to `minion.d/_schedule.conf`.
#[function]
fn save(context: &Context, kwargs: Kwargs) -> Map {
    let manner = Manner { persist: true, ..Manner::of(kwargs) };
    if manner.test {
        return answer(true, "Schedule would be saved.");
    }
    let saved = manner.edit(context, Edit::Put(Map::new()));
    conclude(saved, "Schedule (non-pillar items) saved.".into(), "Failed to save schedule")
}

/// Refreshes a pillar that has a schedule, and takes up the entries in `minion.d/schedule.conf`.
#[function]
fn reload(context: &Context) -> Result<Map> {
    let (mut comments, mut result) = (Vec::new(), true);
    if context.pillar()?.contains_key("schedule") {
        context.refresh_grains()?;
        comments.push("Reloaded schedule from pillar on minion.");
    }
    let file = book::read(&book::folder(&context.config).join("schedule.conf"));
    match file.map_err(Error::during("Unable to read existing schedule file"))? {
        Some(entries) if entries.is_empty() => {
            result = false;
            comments.push("Failed to reload schedule on minion.  Saved file is empty or invalid.");
        }
        Some(entries) => {
            // A daemon that starts later reads the file itself.
            let request = book::Request::Edit { edit: Edit::Put(entries), persist: false };
            super::ask(context, request).map_err(Error::Execution)?;
            comments.push("Reloaded schedule on minion from schedule.conf.");
        }
        None => {}
    }
    Ok(answer(result, comments))
}
