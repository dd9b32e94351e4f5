//! From a function's keywords to an entry.

use saltire_modules::function::{Function, Kwargs};
use saltire_modules::{Context, Result, function, functions};
use saltire_value::{Map, Value, map, python};

use super::{Manner, answer};
use crate::schedule::book;
use crate::schedule::entry::Entry;
use crate::schedule::timing::{UNITS, read_when};

/// The keywords that an entry takes as they are, in Salt's order.
const FIRST: &str = "function seconds minutes hours days return_job metadata";
const LAST: &str = "splay range when once once_fmt cron returner after return_config \
    return_kwargs until run_on_start skip_during_range run_after_skip_range";

pub(super) fn functions() -> Vec<Function<Context>> {
    functions![build_schedule_item]
}

/// Gives the entry that `schedule.add` would make of these keywords.
#[function]
fn build_schedule_item(context: &Context, name: String, mut kwargs: Kwargs) -> Result<Map> {
    Manner::take(&mut kwargs);
    let conflict =
        r#"Unable to use "seconds", "minutes", "hours", or "days" with "when" or "cron" options."#;
    if let Some(comment) = clash(&kwargs, conflict) {
        return Ok(answer(false, comment));
    }
    Ok(build(context, &name, kwargs)?.unwrap_or_else(|comment| answer(false, comment)))
}

/// Salt's complaint about two timings. Each function words that about an interval in its own way.
pub(super) fn clash<'a>(Kwargs(given): &Kwargs, with_interval: &'a str) -> Option<&'a str> {
    let (when, cron) = (given.contains_key("when"), given.contains_key("cron"));
    if (when || cron) && UNITS.iter().any(|(unit, _)| given.contains_key(*unit)) {
        return Some(with_interval);
    }
    (when && cron).then_some(r#"Unable to use "when" and "cron" options together.  Ignoring."#)
}

/// The entry, or the comment that refuses it. One that could never run is refused.
pub(super) fn build(context: &Context, name: &str, kwargs: Kwargs) -> Result<Result<Map, String>> {
    let uses_when = kwargs.0.contains_key("when");
    let whens =
        if uses_when { book::whens(&*context.pillar()?, &*context.grains()?) } else { Map::new() };
    Ok(assemble(name, kwargs).and_then(|entry| {
        let when = entry.get("when").map(|it| it.one_or_many());
        if let Some(bad) = when.into_iter().flatten().find(|it| read_when(it, &whens).is_err()) {
            return Err(format!(r#"Schedule item {} for "when" in invalid."#, python::str(bad)));
        }
        Entry::read(name, &entry.clone().into(), &Map::new(), &whens)
            .map_err(|cause| format!("Job {name} could not run: {cause}."))?;
        Ok(entry)
    }))
}

fn assemble(name: &str, Kwargs(mut given): Kwargs) -> Result<Map, String> {
    if name.is_empty() {
        return Err("Job name is required.".into());
    }
    let mut take = |keys: &'static str| -> Map {
        keys.split_whitespace().filter_map(|key| Some((key, given.remove(key)?))).collect()
    };
    let mut entry = take(FIRST);
    let is_compound = entry.get("function").is_some_and(|it| it.as_list().is_some());
    for (keyword, key, kind) in [("job_args", "args", "list"), ("job_kwargs", "kwargs", "dict")] {
        let Some(value): Option<Value> = take(keyword).remove(keyword) else { continue };
        if value.type_name() != kind && !is_compound {
            return Err(format!("{keyword} is not a {kind}. please correct and try again."));
        }
        entry.insert(key, value);
    }
    entry.extend(
        map! { "maxrunning" => 1, "name" => name, "enabled" => true, "jid_include" => true },
    );
    entry.extend(take("maxrunning enabled jid_include"));
    entry.extend(take(LAST));
    Kwargs(given).warn_unused();
    Ok(entry)
}
