//! Reading a beacon's list of settings. Where Salt finds the same fault, the words are Salt's.

use std::time::Duration;

use saltire_modules::Context;
use saltire_value::{Value, python};

use super::site::SiteBeacon;
use super::{Beacon, Constructor, ENABLED, KINDS, Result};

/// A beacon whose settings are sound.
pub struct Plan {
    pub name: String,
    pub kind: String,
    pub settings: Value,
    pub beacon: Box<dyn Beacon>,
    pub interval: Duration,
    pub run_once: bool,
    pub yields_to_states: bool,
}

/// The settings that have not been taken yet, in their order.
pub struct Settings {
    entries: Vec<(String, Value)>,
    /// `disable_during_state_run`
    pub yields_to_states: bool,
    name: String,
}

/// One setting out of a list that may be unsound.
pub fn option<'a>(settings: &'a Value, key: &str) -> Option<&'a Value> {
    settings.as_list()?.iter().rev().find_map(|item| item.get(key))
}

pub fn kind(name: &str, settings: &Value) -> String {
    option(settings, "beacon_module").filter(|it| it.is_truthy()).map_or(name.into(), python::str)
}

/// What a kind of beacon is made from.
pub enum Code {
    Site(Box<SiteBeacon>),
    BuiltIn(Constructor),
}

impl Code {
    pub fn find(context: &Context, kind: &str) -> Result<Option<Self>> {
        let built_in = KINDS.iter().find(|(known, _)| *known == kind).map(|it| Self::BuiltIn(it.1));
        Ok(SiteBeacon::find(context, kind)?.map(|it| Self::Site(it.into())).or(built_in))
    }
}

impl Plan {
    pub fn new(context: &Context, name: &str, list: &Value) -> Result<Self> {
        let kind = kind(name, list);
        let code = Code::find(context, &kind)?.ok_or_else(|| {
            let known = KINDS.map(|(known, _)| known).join(", ");
            format!("Saltire has no beacon \"{kind}\". It has {known}, and those in `_beacons`.")
        })?;
        let must_be = |shape| format!("Configuration for {kind} beacon must be {shape}.");
        let mut entries = Vec::new();
        let items = list.as_list().ok_or_else(|| must_be("a list"))?;
        for item in items {
            let item = item.as_map().ok_or_else(|| must_be("a list of dictionaries"))?;
            entries.extend(item.iter().map(|(key, value)| (python::str(key), value.clone())));
        }
        entries
            .retain(|(key, _)| !key.starts_with('_') && key != ENABLED && key != "beacon_module");

        let mut settings = Settings { entries, yields_to_states: false, name: name.to_owned() };
        let yields_to_states = settings.flag("disable_during_state_run");
        settings.yields_to_states = yields_to_states;
        let run_once = settings.flag("run_once");
        let interval = seconds("interval", settings.take("interval"))?;
        let beacon: Box<dyn Beacon> = match code {
            Code::Site(beacon) => Box::new(beacon.configure(context, name, items)?),
            Code::BuiltIn(construct) => {
                let beacon = construct(&mut settings)?;
                let rest = settings.take_rest();
                settings.warn_unused(rest.iter().map(|(key, _)| key));
                beacon
            }
        };
        let (name, settings) = (settings.name, list.clone());
        Ok(Self { name, kind, settings, beacon, interval, run_once, yields_to_states })
    }
}

impl Settings {
    /// If it is given twice, the later wins.
    pub fn take(&mut self, key: &str) -> Option<Value> {
        self.entries.extract_if(.., |(name, _)| name == key).last().map(|(_, value)| value)
    }

    pub fn flag(&mut self, key: &str) -> bool {
        self.take(key).is_some_and(|value| value.is_truthy())
    }

    pub fn take_rest(&mut self) -> Vec<(String, Value)> {
        std::mem::take(&mut self.entries)
    }

    pub fn warn_unused(&self, keys: impl IntoIterator<Item: Into<Value>>) {
        for key in keys {
            let (name, key) = (&self.name, python::str(&key.into()));
            tracing::warn!("In the beacon '{name}', '{key}' has no effect, and has none in Salt");
        }
    }
}

/// Salt passes these to `float`, so text will do.
pub fn number(value: &Value) -> Option<f64> {
    let number = value.as_number().or_else(|| value.as_str()?.trim().parse().ok());
    number.filter(|number| !number.is_nan())
}

/// None is zero.
pub fn seconds(key: &str, value: Option<Value>) -> Result<Duration> {
    let Some(value) = value.filter(Value::is_truthy) else { return Ok(Duration::ZERO) };
    let duration = number(&value).and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.ok_or_else(|| {
        format!("'{key}' must be a number of seconds, not {}.", python::repr(&value))
    })
}

/// A threshold such as `90%` or `90`.
pub fn percentage(key: &str, value: &Value) -> Result<f64> {
    number(&python::str(value).replace('%', "").into())
        .ok_or_else(|| format!("'{key}' must be a percentage, not {}.", python::repr(value)))
}

/// In percent, to one decimal place, as `psutil` gives it.
pub fn share(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { (part / whole * 1000.0).round() / 10.0 } else { 0.0 }
}
