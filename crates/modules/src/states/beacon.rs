//! The beacons of the running daemon, through `beacons.*`.
//!
//! As in Salt, only a change of settings counts as a change, and a dry run's result is never `None`.

use saltire_value::{Map, Value, list, map, python};

use super::{Report, State};
use crate::error::fail;
use crate::function::{Arguments, Function, Kwargs, Parameters};
use crate::{Result, function, functions};

pub(super) fn functions() -> Vec<Function<State>> {
    functions![present, absent, enabled, disabled]
}

pub(super) fn functions_of_file() -> Vec<Function<State>> {
    functions![for_file]
}

pub(super) fn functions_of_service() -> Vec<Function<State>> {
    functions![for_service]
}

fn settings_of(state: &State, name: &str) -> Result<Option<Value>> {
    let arguments = Arguments { keyword: map! { "return_yaml" => false }, ..Arguments::default() };
    Ok(state.call("beacons.list", arguments)?.get(name).cloned())
}

/// Reports `done`, or in a dry run what the function says that it would do.
fn apply(state: &State, function: &str, positional: Vec<Value>, done: String) -> Result<Report> {
    let arguments = Arguments { positional, keyword: map! { "test" => state.test } };
    let mut outcome = state.call(function, arguments)?.into_map().unwrap_or_default();
    let comment = python::str(&outcome.remove("comment").unwrap_or_default());
    if !outcome.get("result").is_some_and(Value::is_truthy) {
        return fail(comment);
    }
    let changes = outcome.remove("changes").and_then(Value::into_map).unwrap_or_default();
    Ok(Report::success(if state.test { comment } else { done }).with_changes(changes))
}

fn saved(state: &State, name: &str, save: bool, mut report: Report) -> Result<Report> {
    if save {
        apply(state, "beacons.save", Vec::new(), String::new())?;
        report.comment +=
            &format!("\nBeacon {name} {}saved", if state.test { "would be " } else { "" });
    }
    Ok(report)
}

/// Has the daemon run the beacon `name`, with the other arguments as its settings.
///
/// Without `save`, that lasts until the daemon stops.
#[function]
fn present(
    state: &State,
    name: String,
    #[default(false)] save: bool,
    kwargs: Kwargs,
) -> Result<Report> {
    let items = kwargs.0.into_iter().map(|entry| Map::from_iter([entry]));
    let settings: Value = items.collect();
    let arguments = vec![(&name).into(), settings.clone()];
    let report = match settings_of(state, &name)? {
        Some(current) if current == settings => {
            Report::success(format!("Job {name} in correct state"))
        }
        Some(_) => {
            apply(state, "beacons.modify", arguments, format!("Modifying {name} in beacons"))?
        }
        None => apply(state, "beacons.add", arguments, format!("Adding {name} to beacons"))?,
    };
    saved(state, &name, save, report)
}

/// Has the daemon forget the beacon `name`. With `save`, it stays gone after a restart.
#[function]
fn absent(
    state: &State,
    name: String,
    #[default(false)] save: bool,
    kwargs: Kwargs,
) -> Result<Report> {
    let comments =
        [format!("Removed {name} from beacons"), format!("{name} not configured in beacons")];
    let report = if_configured(state, "beacons.delete", &name, kwargs, comments)?;
    saved(state, &name, save, report)
}

/// Starts the beacon `name`, if it was disabled.
#[function]
fn enabled(state: &State, name: String, kwargs: Kwargs) -> Result<Report> {
    let comments =
        [format!("Enabled {name} from beacons"), format!("{name} not a configured beacon")];
    if_configured(state, "beacons.enable_beacon", &name, kwargs, comments)
}

/// Stops the beacon `name`, and keeps its settings.
#[function]
fn disabled(state: &State, name: String, kwargs: Kwargs) -> Result<Report> {
    let comments = [format!("Disabled beacon {name}."), format!("Job {name} is not configured.")];
    if_configured(state, "beacons.disable_beacon", &name, kwargs, comments)
}

fn if_configured(
    state: &State,
    function: &str,
    name: &str,
    kwargs: Kwargs,
    [done, missing]: [String; 2],
) -> Result<Report> {
    kwargs.warn_unused();
    match settings_of(state, name)? {
        Some(_) => apply(state, function, vec![name.into()], done),
        None => Ok(Report::success(missing)),
    }
}

/// The arguments by which a state asks for a beacon on what it manages.
#[derive(Parameters)]
struct Wish {
    sfun: String,
    #[default(false)]
    beacon: bool,
    beacon_data: Option<Map>,
}

impl Wish {
    /// `defaults`, or in place of each what `beacon_data` has.
    fn take(&mut self, mut defaults: Map) -> Map {
        for (key, value) in defaults.iter_mut() {
            if let Some(given) = self.beacon_data.as_mut().and_then(|data| data.shift_remove(key)) {
                *value = given;
            }
        }
        defaults
    }

    fn grant(
        self,
        state: &State,
        supported: [&str; 2],
        kind: &str,
        mut settings: Map,
    ) -> Result<Report> {
        if !supported.contains(&self.sfun.as_str()) {
            let function = format!("{}.{}", state.chunk.module(), self.sfun);
            return fail(format!("{function} does not work with the beacon state function"));
        } else if !self.beacon {
            return Ok(Report::success("Not adding beacon."));
        }
        Kwargs(self.beacon_data.unwrap_or_default()).warn_unused();
        settings.insert("beacon_module", kind);
        let name = format!("beacon_{kind}_{}", state.chunk.name());
        Ok(present(state, name.clone(), false, Kwargs(settings))?.with("name", name))
    }
}

/// For `beacon: True` in `file.managed` or `file.directory`: adds an `inotify` beacon as the run ends.
///
/// `beacon_data` may have `mask`, `interval` and `coalesce`, and for a folder `auto_add`, `recurse`
/// and `exclude`.
#[function(name = "mod_beacon")]
fn for_file(state: &State, name: String, mut wish: Wish, _kwargs: Kwargs) -> Result<Report> {
    let mut rule = map! { "mask" => list!["create", "delete", "modify"] };
    if wish.sfun == "directory" {
        rule.extend(map! { "auto_add" => true, "recurse" => true, "exclude" => list![] });
    }
    let mut settings = map! { "files" => map! { name => wish.take(rule) } };
    settings.extend(wish.take(map! { "interval" => 60, "coalesce" => false }));
    wish.grant(state, ["managed", "directory"], "inotify", settings)
}

/// For `beacon: True` in `service.running` or `service.dead`: adds a `service` beacon as the run ends.
///
/// `beacon_data` may have `onchangeonly`, `delay`, `emitatstartup`, `uncleanshutdown` and `interval`.
#[function(name = "mod_beacon")]
fn for_service(state: &State, name: String, mut wish: Wish, _kwargs: Kwargs) -> Result<Report> {
    let options = map! { "onchangeonly" => true, "delay" => 0, "emitatstartup" => false, "uncleanshutdown" => () };
    let mut settings = map! { "services" => map! { name => wish.take(options) } };
    settings.extend(wish.take(map! { "interval" => 60 }));
    wish.grant(state, ["running", "dead"], "service", settings)
}
