//! The master's event bus, and the parts of the master that hear it.

use std::collections::HashSet;
use std::io;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use jiff::Timestamp;
use saltire_config::MasterConfig;
use saltire_protocol::event::{Event, PUB_SOCKET, PULL_SOCKET};
use saltire_transport::{BusSockets, lock};
use saltire_value::Map;
use tokio::sync::mpsc::{self, error::TrySendError};
use tokio::task::JoinSet;

#[derive(Clone)]
pub struct Bus {
    sockets: BusSockets,
    muted: Arc<Mutex<HashSet<String>>>,
    subscribers: Arc<[Subscriber]>,
}

/// A part of the master that hears events, and is there from before the first.
pub struct Subscriber {
    pub events: mpsc::Sender<Heard>,
    /// Picks events by their tags.
    pub wants: Box<dyn Fn(&str) -> bool + Send + Sync>,
    /// What the log says before the tag of an event that finds no room.
    pub loss: String,
}

pub struct Muted<'a> {
    bus: &'a Bus,
    tag: String,
}

impl Drop for Muted<'_> {
    fn drop(&mut self) {
        lock(&self.bus.muted).remove(&self.tag);
    }
}

/// An event as every listener gets it, trimmed to `max_event_size`. Few are worth unpacking.
pub struct Heard {
    pub tag: String,
    message: Bytes,
}

impl Heard {
    pub fn event(&self) -> Result<Event, String> {
        let event = Event::take(&mut self.message.to_vec()).map_err(|error| error.to_string())?;
        event.ok_or_else(|| "the event is incomplete".into())
    }
}

impl Bus {
    pub fn start(
        config: &MasterConfig,
        subscribers: Vec<Subscriber>,
        tasks: &mut JoinSet<()>,
    ) -> io::Result<Self> {
        let sockets = BusSockets::new(config);
        let bus = Self { sockets, muted: Arc::default(), subscribers: subscribers.into() };
        let (paths, hearer) =
            ([PUB_SOCKET, PULL_SOCKET].map(|it| config.sock_dir.join(it)), bus.clone());
        bus.sockets.open(paths, tasks, move |event| hearer.relay(event))?;
        Ok(bus)
    }

    /// `data` is not even built if nobody listens.
    pub fn fire(&self, tag: impl ToString, data: impl FnOnce() -> Map) {
        let tag = tag.to_string();
        if self.subscribers.iter().any(|it| (it.wants)(&tag)) || self.sockets.has_listeners() {
            self.relay(Event::new(tag, data(), Timestamp::now()));
        }
    }

    /// How many events wait for the reactor and for returners.
    pub fn backlog(&self) -> usize {
        self.subscribers.iter().map(|it| it.events.max_capacity() - it.events.capacity()).sum()
    }

    /// Drops the events with this tag, for as long as the result lives.
    pub fn mute(&self, tag: String) -> Muted<'_> {
        lock(&self.muted).insert(tag.clone());
        Muted { bus: self, tag }
    }

    fn relay(&self, event: Event) {
        // Held to the end, so that listeners and subscribers all get events in one order.
        let muted = lock(&self.muted);
        if muted.contains(&event.tag) {
            return;
        }
        let tag = event.tag.clone();
        let message = self.sockets.relay(event);
        for Subscriber { events, loss, .. } in self.subscribers.iter().filter(|it| (it.wants)(&tag))
        {
            let heard = Heard { tag: tag.clone(), message: message.clone() };
            if let Err(TrySendError::Full(_)) = events.try_send(heard) {
                tracing::error!("{loss} {tag}: it is dropped, as too many events are waiting");
            }
        }
    }
}
