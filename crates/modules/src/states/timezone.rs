//! The time zone.

use saltire_value::Map;

use super::{Report, State};
use crate::execution::timezone::{get_hwclock, set_hwclock, set_zone, zone_compare};
use crate::function::Function;
use crate::{Error, Result, function, functions};

pub fn functions() -> Vec<Function<State>> {
    functions![system]
}

/// Makes `name` the time zone. With `utc`, the hardware clock keeps UTC; without, it is left alone.
#[function]
fn system(state: &State, name: String, #[default(true)] utc: bool) -> Result<Report> {
    let comparing = format!("Unable to compare desired timezone '{name}' to system timezone");
    let sets_zone = !zone_compare(state, name.clone()).map_err(Error::during(comparing))?;
    let sets_clock = utc && get_hwclock(state)?.is_some_and(|clock| clock != "UTC");
    if !sets_zone && !sets_clock {
        let clock = if utc { format!(", UTC already set to {name}") } else { String::new() };
        return Ok(Report::success(format!("Timezone {name} already set{clock}")));
    }
    let mut comments = Vec::new();
    if state.test {
        comments.extend(sets_zone.then(|| format!("Timezone {name} needs to be set")));
        comments.extend(sets_clock.then(|| "UTC needs to be set to True".to_owned()));
        return Ok(Report::pending(comments.join(", ")));
    }
    let mut changes = Map::new();
    if sets_zone {
        set_zone(state, name.clone()).map_err(Error::during("Failed to set timezone"))?;
        comments.push(format!("Set timezone {name}"));
        changes.insert("timezone", name);
    }
    let succeeded = !sets_clock || set_hwclock(state, "UTC".to_owned())?;
    if !succeeded {
        comments.push("Failed to set UTC to True".to_owned());
    } else if sets_clock {
        comments.push("Set UTC to True".to_owned());
        changes.insert("utc", true);
    }
    Ok(Report::new(Some(succeeded), comments.join(", ")).with_changes(changes))
}
