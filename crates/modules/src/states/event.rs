//! Firing events from a state run.

use saltire_value::{Map, Value, map};

use super::{Report, State};
use crate::function::{Arguments, Function, Kwargs};
use crate::{Result, function, functions};

pub(super) fn functions() -> Vec<Function<State>> {
    functions![send, wait]
}

/// Fires the event `name` on the master's bus, with the other arguments of the function `event.send`.
///
/// It reports the event as a change, unless `show_changed` is false.
#[function(alias = "fire_master", alias = "mod_watch")]
fn send(
    state: &State,
    name: String,
    data: Option<Value>,
    #[default(true)] show_changed: bool,
    kwargs: Kwargs,
) -> Result<Report> {
    let changes = if show_changed {
        map! { "tag" => &name, "data" => data.clone() }
    } else {
        Map::new()
    };
    if state.test {
        return Ok(Report::pending("Event would have been fired").with_changes(changes));
    }
    let arguments = Arguments { positional: vec![name.into(), data.into()], keyword: kwargs.0 };
    let is_fired = state.call("event.send", arguments)?.is_truthy();
    Ok(if is_fired {
        Report::success("Event fired").with_changes(changes)
    } else {
        Report::failure(
            "The event was not fired: there is no master, and the daemon is not running",
        )
    })
}

/// Fires the event `name`, as `event.send` does, only when a state that it watches has changes.
#[function]
fn wait(_name: String, _kwargs: Kwargs) -> Report {
    Report::success("")
}
