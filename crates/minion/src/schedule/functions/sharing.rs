//! The functions that give an entry to other minions.

use saltire_modules::function::{Arguments, Function, Kwargs};
use saltire_modules::{Context, Result, function, functions};
use saltire_value::{Map, Value, args};

use super::{Manner, answer, conclude, missing, view};
use crate::schedule::book::Edit;

pub(super) fn functions() -> Vec<Function<Context>> {
    functions![copy, move_job]
}

/// Adds an entry to the minions that `target` matches. The master's `peer` must allow `schedule.add`.
#[function]
fn copy(context: &Context, name: String, target: String, kwargs: Kwargs) -> Result<Map> {
    if Manner::of(kwargs).test {
        return Ok(answer(true, format!("Job: {name} would be copied from schedule.")));
    }
    share(context, &name, target, || {
        answer(true, format!("Copied Job {name} from schedule to minion(s)."))
    })
}

/// Copies an entry as `schedule.copy` does, and deletes it here if all who answered have added it.
#[function(name = "move")]
fn move_job(context: &Context, name: String, target: String, kwargs: Kwargs) -> Result<Map> {
    let manner = Manner::of(kwargs);
    if manner.test {
        return Ok(answer(true, format!("Job: {name} would be moved from schedule.")));
    }
    let view = view(context, false)?;
    let failure = format!("Failed to move job {name} from schedule");
    if view.entry(&name).is_some() && !view.own.contains_key(name.as_str()) {
        return Ok(answer(false, format!("{failure}: it is in the pillar.")));
    }
    share(context, &name, target, || {
        let deleted = manner.edit(context, Edit::Delete(name.clone()));
        conclude(deleted, format!("Moved Job {name} from schedule."), &failure)
    })
}

/// `finish` gives the answer, if every minion has taken the entry.
fn share(context: &Context, name: &str, target: String, finish: impl Fn() -> Map) -> Result<Map> {
    let entry = view(context, false)?.listing().remove(name).and_then(Value::into_map);
    let Some(mut keywords) = entry else { return Ok(missing(name)) };
    keywords.remove("name");
    for key in ["args", "kwargs"] {
        keywords.remove(key).map(|value| keywords.insert(format!("job_{key}"), value));
    }
    let arg = args::Arguments { positional: vec![name.into()], keywords }.into_wire();
    let positional = vec![target.into(), "schedule.add".into(), arg.into()];
    let answers = context.call("publish.publish", Arguments { positional, keyword: Map::new() })?;
    let mut answers = answers.into_map().unwrap_or_default();
    if answers.is_empty() {
        return Ok(answer(false, "no servers answered the published schedule.add command"));
    }
    let has_added = |answer: &Value| answer.get("result").is_some_and(Value::is_truthy);
    let mut outcome = if answers.values().all(has_added) {
        finish()
    } else {
        answers.retain(|_, answer| !has_added(answer));
        answer(false, "the following minions return False")
    };
    outcome.insert("minions", answers.keys().cloned().collect::<Value>());
    Ok(outcome)
}
