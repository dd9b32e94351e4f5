//! Beacons: what the daemon watches on this host, and fires events about.
//!
//! The config and the pillar say which should run. Each runs on a thread of its own, which is
//! replaced when its settings change.

mod diskusage;
mod functions;
mod inotify;
mod load;
mod memusage;
mod service;
mod settings;
mod site;
mod status;
mod worker;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

pub use functions::functions;
use saltire_config::MinionConfig;
use saltire_modules::Context;
use saltire_transport::lock;
use saltire_value::{Map, Value, map, python};
use serde::{Deserialize, Serialize};
pub use site::Edition;

use self::settings::Settings;
use self::worker::Worker;
use crate::daemon::Minion;
use crate::daemon::control::{self, Ask};

/// Beside the beacons' names it is the switch for all of them, and in a beacon's list for that one.
const ENABLED: &str = "enabled";

/// An error is its cause, in words.
type Result<T> = std::result::Result<T, String>;

/// One kind of beacon, with its settings and what it remembers.
trait Beacon {
    /// Called as it starts and at each `loop_interval`, whether or not a look is due.
    fn keep_up(&mut self, _config: &MinionConfig) {}

    /// Adds the data of each event; a `tag` there ends the event's tag. What it has added is fired
    /// even if it fails.
    fn look(&mut self, context: &Context, found: &mut Vec<Map>) -> Result<()>;

    /// Called as it ends, and in place of a look that yields to a state run.
    fn rest(&mut self, _context: &Context) -> Result<()> {
        Ok(())
    }
}

/// Takes the settings that it knows, and touches nothing on the host.
type Constructor = fn(&mut Settings) -> Result<Box<dyn Beacon>>;

const KINDS: [(&str, Constructor); 6] = [
    ("diskusage", diskusage::new),
    ("inotify", inotify::new),
    ("load", load::new),
    ("memusage", memusage::new),
    ("service", service::new),
    ("status", status::new),
];

/// The names of the built-in beacons.
pub fn beacon_kinds() -> impl Iterator<Item = &'static str> {
    KINDS.into_iter().map(|(name, _)| name)
}

/// What `beacons.*` asks of the daemon.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    List { pillar: bool, config: bool },
    Put { name: String, settings: Value },
    Delete { name: String },
    Switch { name: String, on: bool },
    SwitchAll { on: bool },
    Reset,
    Refresh,
}

pub struct Beacons(Mutex<Roster>);

struct Roster {
    /// The `beacons` option, as requests have changed it.
    configured: Map,
    /// Until the first link, as a rule, none runs.
    has_begun: bool,
    /// The settings that each beacon was last started with, and its thread unless that failed.
    started: HashMap<String, (Value, Option<Worker>)>,
    /// The site's own beacons, as those that run have found them.
    edition: Edition,
}

impl Beacons {
    pub fn new(config: &MinionConfig) -> Self {
        let configured = config.beacons.clone();
        let (started, edition) = Default::default();
        Self(Mutex::new(Roster { configured, has_begun: false, started, edition }))
    }
}

/// Keeps the beacons in step with the pillar.
pub async fn supervise(minion: Arc<Minion>) {
    if !minion.config.beacons_before_connect && !minion.masters.all().is_empty() {
        _ = minion.linked.subscribe().wait_for(|linked| !linked.is_empty()).await;
    }
    lock(&minion.beacons.0).has_begun = true;
    let mut pillar = minion.facts.pillar.subscribe();
    loop {
        lock(&minion.beacons.0).bring_into_step(&minion);
        _ = pillar.changed().await;
    }
}

/// Has the daemon, if one is running, take up the beacons that a sync has brought.
pub fn after_sync(config: &MinionConfig) -> Result<()> {
    control::ask(config, &Ask::Beacons(Request::Refresh)).map(drop)
}

pub fn answer(minion: &Arc<Minion>, request: Request) -> Result<Value> {
    let (mut roster, in_pillar) = (lock(&minion.beacons.0), in_pillar(minion));
    let own = |verb: &str, name: &str| match in_pillar.get(name) {
        Some(_) => Err(format!("Cannot {verb} beacon item {name}, it is configured in pillar.")),
        None => Ok(()),
    };
    match request {
        Request::List { pillar, config } => {
            let part = |wanted, beacons| if wanted { beacons } else { Map::new() };
            return Ok(
                unite(part(pillar, in_pillar), part(config, roster.configured.clone())).into()
            );
        }
        Request::Put { name, settings } => {
            own("modify", &name)?;
            roster.configured.insert(name, settings);
        }
        Request::Delete { name } => {
            own("delete", &name)?;
            roster.configured.remove(&name);
        }
        Request::Switch { name, on } => {
            own(if on { "enable" } else { "disable" }, &name)?;
            roster.switch(&name, on)?;
        }
        Request::SwitchAll { on } => _ = roster.configured.insert(ENABLED, on),
        Request::Reset => roster.configured.clear(),
        Request::Refresh => {
            roster.started.retain(|_, (_, worker)| worker.as_ref().is_some_and(Worker::is_sound));
        }
    }
    roster.bring_into_step(minion);
    Ok(Value::Null)
}

/// Disables a `run_once` beacon that has run with these settings, unless it has others by now.
fn retire(minion: &Arc<Minion>, name: &str, settings: &Value) {
    let mut roster = lock(&minion.beacons.0);
    if roster.configured.get(name) == Some(settings) && roster.switch(name, false).is_ok() {
        roster.bring_into_step(minion);
    }
}

impl Roster {
    fn switch(&mut self, name: &str, on: bool) -> Result<()> {
        let Some(Value::List(items)) = self.configured.get_mut(name) else {
            return Err(format!("Beacon {name} has no list of settings."));
        };
        items.retain_mut(|item| {
            item.as_map_mut().is_none_or(|item| item.remove(ENABLED).is_none() || !item.is_empty())
        });
        items.extend((!on).then(|| map! { ENABLED => false }.into()));
        Ok(())
    }

    fn bring_into_step(&mut self, minion: &Arc<Minion>) {
        let mut wanted = unite(in_pillar(minion), self.configured.clone());
        if !self.has_begun || wanted.remove(ENABLED).is_some_and(|on| !on.is_truthy()) {
            wanted.clear();
        }
        let (mut before, edition) =
            (std::mem::take(&mut self.started), Edition::of(&minion.config));
        if edition != self.edition {
            before.clear();
            self.edition = edition;
        }
        for (name, settings) in wanted {
            let name = python::str(&name);
            let same = before.remove(&name).filter(|(earlier, _)| *earlier == settings);
            let entry = same.unwrap_or_else(|| {
                let worker = start(minion, &name, &settings).unwrap_or_else(|cause| {
                    tracing::error!("The beacon '{name}' is not running: {cause}");
                    None
                });
                (settings, worker)
            });
            self.started.insert(name, entry);
        }
    }
}

fn start(minion: &Arc<Minion>, name: &str, settings: &Value) -> Result<Option<Worker>> {
    if settings::option(settings, ENABLED).is_some_and(|on| !on.is_truthy()) {
        return Ok(None);
    }
    Worker::start(minion, name.to_owned(), settings.clone())
        .map(Some)
        .map_err(|error| format!("no thread for it: {error}"))
}

fn in_pillar(minion: &Minion) -> Map {
    crate::schedule::book::section(&minion.facts.pillar_for(None), "beacons")
}

/// The pillar wins for a beacon. The switch for all is the minion's, so that `beacons.disable` holds.
fn unite(mut all: Map, configured: Map) -> Map {
    for (name, settings) in configured {
        if name.as_str() == Some(ENABLED) || !all.contains_key(&name) {
            all.insert(name, settings);
        }
    }
    all
}
