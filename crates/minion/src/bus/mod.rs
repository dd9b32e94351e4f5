//! The minion's own event bus, and the tags on it that are commands to the daemon.

mod client;
mod courier;

use std::io;
use std::sync::Arc;

pub use client::{fire, functions};
use jiff::Timestamp;
use saltire_config::MinionConfig;
use saltire_protocol::event::Event;
use saltire_protocol::request::MinionEvent;
use saltire_transport::BusSockets;
use saltire_value::{Map, Value, from_value, map};
use serde::Deserialize;
use tokio::sync::Notify;
use tokio::task::JoinSet;

use self::courier::Courier;
use crate::beacons;
use crate::daemon::Minion;
use crate::uplink::{LinkError, Uplink};

const BEACONS_RETURN: &str = "__beacons_return";

/// Salt's own functions talk to its daemon by these. Ours use the control socket.
const FOREIGN_COMMANDS: [&str; 4] =
    ["__master_req_channel_payload", "_minion_mine", "manage_beacons", "manage_schedule"];

pub struct Bus {
    sockets: BusSockets,
    courier: Courier,
    refresh_wanted: Notify,
}

impl Bus {
    pub fn new(config: &MinionConfig) -> Self {
        let sockets = BusSockets::new(config);
        Self { sockets, courier: Courier::default(), refresh_wanted: Notify::new() }
    }

    pub fn start(minion: &Arc<Minion>, parts: &mut JoinSet<()>) -> io::Result<()> {
        let (paths, hearer) = (client::bus_of(&minion.config)?.sockets(), Arc::clone(minion));
        minion.bus.sockets.open(paths, parts, move |event| {
            hearer.bus.sockets.relay(event.clone());
            let Event { tag, data } = event;
            if let Err(cause) = hearer.obey(&tag, data) {
                tracing::warn!("The event {tag:?} on the minion's bus was not acted on: {cause}");
            }
        })?;
        parts.spawn(courier::deliver(Arc::clone(minion)));
        parts.spawn(refresh_when_wanted(Arc::clone(minion)));
        Ok(())
    }

    /// For listeners only: the daemon takes no commands from itself.
    pub fn fire(&self, tag: &str, data: Map) {
        self.sockets.relay(Event::new(tag, data, Timestamp::now()));
    }
}

/// The data of `fire_master`.
#[derive(Deserialize)]
struct ForMaster {
    tag: Option<String>,
    #[serde(default)]
    data: Value,
    events: Option<Vec<Map>>,
    pretag: Option<String>,
}

impl Minion {
    /// Refreshes the grains and the pillar, and tells those who wait for that on the bus.
    pub async fn refresh_and_announce(self: &Arc<Self>) -> Result<Option<Arc<Map>>, LinkError> {
        let pillar = self.refresh().await;
        let data = map! { "complete" => matches!(pillar, Ok(Some(_))) };
        self.bus.fire("/salt/minion/minion_pillar_refresh_complete", data);
        pillar
    }

    pub fn announce_link(&self, uplink: &Uplink, is_up: bool) {
        let tag = if is_up { "__master_connected" } else { "__master_disconnected" };
        let host = self.config.masters().nth(uplink.number).map(|(host, _)| host.to_string());
        self.bus.fire(tag, map! { "master" => host });
    }

    /// Each of `events` has a `tag` and `data`. They go to listeners here, and to the masters.
    pub fn announce_beacons(&self, events: Vec<Map>) {
        for batch in events.chunks(courier::BATCH) {
            self.bus.fire(BEACONS_RETURN, map! { "beacons" => batch.to_vec() });
            self.forward(MinionEvent { events: Some(batch.to_vec()), ..MinionEvent::default() });
        }
    }

    fn forward(&self, event: MinionEvent) {
        if !self.masters.all().is_empty() {
            self.bus.courier.post(event);
        }
    }

    /// As in Salt, a command is known by the start of its tag.
    fn obey(self: &Arc<Self>, tag: &str, mut data: Map) -> Result<(), String> {
        let is = |command: &str| tag.starts_with(command);
        if is("fire_master") {
            self.forward(for_master(data)?);
        } else if is("_salt_error") {
            self.forward(for_master(map! { "tag" => tag, "data" => data })?);
        } else if is(BEACONS_RETURN) {
            self.forward(for_master(map! { "events" => data.remove("beacons") })?);
        } else if is("pillar_refresh") || is("grains_refresh") {
            self.bus.refresh_wanted.notify_one();
        } else if is("environ_setenv") {
            saltire_modules::follow_setenv(&data).map_err(|error| error.to_string())?;
        } else if is("beacons_refresh") {
            beacons::answer(self, beacons::Request::Refresh)?;
        } else if is("module_refresh") && data.get("notify").is_some_and(Value::is_truthy) {
            // There are no modules to load again, but the sender waits to hear of it.
            self.bus.fire("/salt/minion/minion_mod_refresh_complete", map! { "complete" => true });
        } else if FOREIGN_COMMANDS.into_iter().any(is) {
            return Err("it is internal to Salt's minion; use Saltire's salt-call".into());
        }
        Ok(())
    }
}

fn for_master(load: Map) -> Result<MinionEvent, String> {
    let ForMaster { tag, data, events, pretag } = from_value(load).map_err(|it| it.to_string())?;
    match (events.filter(|events| !events.is_empty()), tag.filter(|tag| !tag.is_empty())) {
        (events @ Some(_), _) => Ok(MinionEvent { events, pretag, ..MinionEvent::default() }),
        (None, tag @ Some(_)) => {
            let data = if data.is_truthy() { data } else { Map::new().into() };
            Ok(MinionEvent { tag, events: None, pretag, rest: map! { "data" => data } })
        }
        (None, None) => Err("it has neither a tag nor events".into()),
    }
}

/// However many commands come during one refresh, one more serves them all.
async fn refresh_when_wanted(minion: Arc<Minion>) {
    loop {
        minion.bus.refresh_wanted.notified().await;
        if let Err(error) = minion.refresh_and_announce().await {
            tracing::error!("The pillar was not refreshed: {error}");
        }
    }
}
