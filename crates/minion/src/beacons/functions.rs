//! `beacons.*`. They change what the running daemon does; only `save` writes that down.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use saltire_config::disk;
use saltire_modules::files::unified_lines;
use saltire_modules::function::{Function, Kwargs};
use saltire_modules::{Context, Error, Result, function, functions};
use saltire_value::{Map, Value, map, python, yaml};

use super::settings::{self, Code, Plan};
use super::{KINDS, Request, site};
use crate::daemon::control::{self, Ask};

pub fn functions() -> Vec<Function<Context>> {
    functions![
        list,
        list_available,
        add,
        modify,
        delete,
        save,
        enable,
        disable,
        enable_beacon,
        disable_beacon,
        reset
    ]
}

fn ask(context: &Context, request: Request) -> super::Result<Value> {
    let answer = control::ask(&context.config, &Ask::Beacons(request))?;
    answer.ok_or_else(|| "The minion's daemon, which runs the beacons, is not running.".into())
}

fn listed(context: &Context, pillar: bool, config: bool) -> Result<Map> {
    let beacons = ask(context, Request::List { pillar, config }).map_err(Error::Execution)?;
    Ok(beacons.into_map().unwrap_or_default())
}

fn settings_of(context: &Context, name: &str) -> Result<Option<Value>> {
    Ok(listed(context, true, true)?.remove(name))
}

fn outcome(result: bool, comment: impl Into<Value>) -> Map {
    map! { "comment" => comment.into(), "result" => result }
}

fn change(context: &Context, request: Request, done: impl Into<Value>) -> Map {
    ask(context, request).map_or_else(|cause| outcome(false, cause), |_| outcome(true, done))
}

/// Reads the keywords that all of these take.
fn is_dry_run(mut kwargs: Kwargs) -> bool {
    if kwargs.flag("timeout", false) {
        tracing::warn!("'timeout' has no effect: the daemon answers at once, or is found missing");
    }
    let is_dry_run = kwargs.flag("test", false);
    kwargs.warn_unused();
    is_dry_run
}

fn shown(beacons: Value, as_yaml: bool) -> Value {
    if as_yaml { yaml::dump(&map! { "beacons" => beacons }.into()).into() } else { beacons }
}

/// Lists the beacons of the config and of the pillar, as YAML text or else as data.
#[function]
fn list(
    context: &Context,
    #[default(true)] return_yaml: bool,
    #[default(true)] include_pillar: bool,
    #[default(true)] include_opts: bool,
    kwargs: Kwargs,
) -> Result<Value> {
    is_dry_run(kwargs);
    Ok(shown(listed(context, include_pillar, include_opts)?.into(), return_yaml))
}

/// Lists the kinds of beacon that there are, as YAML text or else as data.
#[function]
fn list_available(context: &Context, #[default(true)] return_yaml: bool, kwargs: Kwargs) -> Value {
    is_dry_run(kwargs);
    let built_in = KINDS.map(|(kind, _)| kind.to_owned());
    let kinds: BTreeSet<_> = site::kinds(context).into_iter().chain(built_in).collect();
    shown(kinds.into_iter().collect(), return_yaml)
}

/// The refusal, if these settings would not run.
fn check(context: &Context, name: &str, settings: &Value, verb: &str) -> Option<Map> {
    let cause = Plan::new(context, name, settings).err()?;
    Some(outcome(false, format!("Beacon {name} configuration invalid, not {verb}.\n{cause}")))
}

/// Starts a beacon with the list of settings `beacon_data`. `test=True` only checks them.
///
///     salt '*' beacons.add memusage '[{percent: 90%}, {interval: 60}]'
#[function]
fn add(context: &Context, name: String, beacon_data: Value, kwargs: Kwargs) -> Result<Map> {
    let (is_dry_run, kind) = (is_dry_run(kwargs), settings::kind(&name, &beacon_data));
    Ok(if settings_of(context, &name)?.is_some() {
        outcome(true, format!("Beacon {name} is already configured."))
    } else if matches!(Code::find(context, &kind), Ok(None)) {
        outcome(false, format!("Beacon \"{kind}\" is not available."))
    } else if let Some(refusal) = check(context, &name, &beacon_data, "adding") {
        refusal
    } else if is_dry_run {
        outcome(true, format!("Beacon: {name} would be added."))
    } else {
        let done = format!("Added beacon: {name}.");
        change(context, Request::Put { name, settings: beacon_data }, done)
    })
}

/// Replaces a beacon's list of settings. `test=True` only checks them.
#[function]
fn modify(context: &Context, name: String, beacon_data: Value, kwargs: Kwargs) -> Result<Map> {
    let is_dry_run = is_dry_run(kwargs);
    let Some(current) = settings_of(context, &name)? else {
        return Ok(outcome(true, format!("Beacon {name} is not configured.")));
    };
    if let Some(refusal) = check(context, &name, &beacon_data, "modifying") {
        return Ok(refusal);
    } else if is_dry_run {
        return Ok(outcome(true, format!("Beacon: {name} would be modified.")));
    } else if current == beacon_data {
        return Ok(outcome(true, format!("Job {name} in correct state")));
    }
    let diff = unified_lines(&lines(&current), &lines(&beacon_data), ["", ""]).concat();
    let done = format!("Modified beacon: {name}.");
    let mut result = change(context, Request::Put { name, settings: beacon_data }, done);
    if result.get("result").is_some_and(Value::is_truthy) {
        result.insert("changes", map! { "diff" => diff });
    }
    Ok(result)
}

fn lines(settings: &Value) -> Vec<String> {
    let items = settings.as_list().unwrap_or_default().iter().filter_map(Value::as_map);
    let entries = items.flat_map(|item| item.iter());
    entries.map(|(key, value)| format!("{}:{}\n", python::str(key), python::str(value))).collect()
}

/// Stops a beacon, and forgets its settings. Takes `test=True`.
#[function]
fn delete(context: &Context, name: String, kwargs: Kwargs) -> Map {
    if is_dry_run(kwargs) {
        return outcome(true, format!("Beacon: {name} would be deleted."));
    }
    let done = format!("Deleted beacon: {name}.");
    change(context, Request::Delete { name }, done)
}

/// Writes the beacons, other than the pillar's, to `minion.d/beacons.conf`. Takes `test=True`.
#[function]
fn save(context: &Context, kwargs: Kwargs) -> Result<Map> {
    let (config, beacons) = (&context.config, listed(context, false, true)?);
    let included = config.default_include.first().and_then(|pattern| Path::new(pattern).parent());
    let included = included.ok_or_else(|| {
        Error::Execution(
            "'default_include' names no folder, so saved beacons would not be read".into(),
        )
    })?;
    let folder = config.conf_file.parent().unwrap_or(&config.config_dir).join(included);
    let path = folder.join("beacons.conf");
    if is_dry_run(kwargs) {
        return Ok(outcome(true, format!("Beacons would be saved to {}.", path.display())));
    }
    let text =
        if beacons.is_empty() { String::new() } else { python::str(&shown(beacons.into(), true)) };
    // Settings may be secret.
    let mode = path.metadata().map_or(0o600, |old| old.mode() & 0o777);
    let written =
        disk::make_folder(&folder, 0o755).and_then(|()| disk::write(&path, text.as_bytes(), mode));
    Ok(match written {
        Ok(()) => outcome(true, format!("Beacons saved to {}.", path.display())),
        Err(error) => outcome(false, format!("Unable to write to beacons file at {error}")),
    })
}

/// Undoes `beacons.disable`. Takes `test=True`.
#[function]
fn enable(context: &Context, kwargs: Kwargs) -> Map {
    if is_dry_run(kwargs) {
        return outcome(true, "Beacons would be enabled.");
    }
    change(context, Request::SwitchAll { on: true }, "Enabled beacons on minion.")
}

/// Stops all beacons, the pillar's too, and keeps their settings. Takes `test=True`.
#[function]
fn disable(context: &Context, kwargs: Kwargs) -> Map {
    if is_dry_run(kwargs) {
        return outcome(true, "Beacons would be disabled.");
    }
    change(context, Request::SwitchAll { on: false }, "Disabled beacons on minion.")
}

/// Starts a beacon that was disabled. Takes `test=True`.
#[function]
fn enable_beacon(context: &Context, name: String, kwargs: Kwargs) -> Result<Map> {
    if is_dry_run(kwargs) {
        return Ok(outcome(true, format!("Beacon {name} would be enabled.")));
    }
    switch(context, name, true)
}

/// Stops a beacon, and keeps its settings. Takes `test=True`.
#[function]
fn disable_beacon(context: &Context, name: String, kwargs: Kwargs) -> Result<Map> {
    if is_dry_run(kwargs) {
        return Ok(outcome(true, "Beacons would be disabled."));
    }
    switch(context, name, false)
}

fn switch(context: &Context, name: String, on: bool) -> Result<Map> {
    if settings_of(context, &name)?.is_none() {
        return Ok(outcome(false, format!("Beacon {name} is not currently configured.")));
    }
    let done = format!("{} beacon {name} on minion.", if on { "Enabled" } else { "Disabled" });
    Ok(change(context, Request::Switch { name, on }, done))
}

/// Stops and forgets all beacons other than the pillar's. Takes `test=True`.
#[function]
fn reset(context: &Context, kwargs: Kwargs) -> Map {
    if is_dry_run(kwargs) {
        return outcome(true, "Beacons would be reset.");
    }
    change(context, Request::Reset, "Beacon configuration reset.")
}
