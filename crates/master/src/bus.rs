//! Salt's event bus: two Unix sockets, one to listen on and one to fire events into.

use std::collections::{HashMap, HashSet};
use std::io;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use jiff::Timestamp;
use saltire_config::{EventBusFraming, MasterConfig};
use saltire_protocol::event::{Event, Framing, PUB_SOCKET, PULL_SOCKET};
use saltire_transport::{Error, Outbox, listen_locally, lock, retry_accept};
use saltire_value::Map;
use tokio::io::AsyncReadExt;
use tokio::net::{UnixListener, UnixStream};
use tokio::sync::mpsc::{self, error::TrySendError};
use tokio::task::JoinSet;

#[derive(Clone)]
pub struct Bus {
    listeners: Arc<Mutex<HashMap<u64, Outbox>>>,
    muted: Arc<Mutex<HashSet<String>>>,
    subscribers: Arc<[Subscriber]>,
    framing: Framing,
    max_size: usize,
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
        let framing = match config.event_bus_framing {
            EventBusFraming::Bare => Framing::Bare,
            EventBusFraming::LengthPrefixed => Framing::LengthPrefixed,
        };
        let bus = Self {
            listeners: Arc::default(),
            muted: Arc::default(),
            subscribers: subscribers.into(),
            framing,
            max_size: config.max_event_size,
        };
        tasks
            .spawn(bus.clone().serve_listeners(listen_locally(&config.sock_dir.join(PUB_SOCKET))?));
        tasks.spawn(bus.clone().serve_senders(listen_locally(&config.sock_dir.join(PULL_SOCKET))?));
        Ok(bus)
    }

    /// `data` is not even built if nobody listens.
    pub fn fire(&self, tag: impl ToString, data: impl FnOnce() -> Map) {
        if !self.subscribers.is_empty() || !lock(&self.listeners).is_empty() {
            self.relay(Event::new(tag.to_string(), data(), Timestamp::now()));
        }
    }

    /// Drops the events with this tag, for as long as the result lives.
    pub fn mute(&self, tag: String) -> Muted<'_> {
        lock(&self.muted).insert(tag.clone());
        Muted { bus: self, tag }
    }

    fn relay(&self, event: Event) {
        if lock(&self.muted).contains(&event.tag) {
            return;
        }
        let tag = event.tag.clone();
        let message = Bytes::from(event.encode(self.framing, self.max_size));
        lock(&self.listeners).values().for_each(|listener| listener.send(message.clone()));
        for Subscriber { events, loss, .. } in self.subscribers.iter().filter(|it| (it.wants)(&tag))
        {
            let heard = Heard { tag: tag.clone(), message: message.clone() };
            if let Err(TrySendError::Full(_)) = events.try_send(heard) {
                tracing::error!("{loss} {tag}: it is dropped, as too many events are waiting");
            }
        }
    }

    async fn serve_listeners(self, socket: UnixListener) {
        for number in 0.. {
            let (mut stream, _) = retry_accept(|| socket.accept()).await;
            let (outbox, listeners) = (Outbox::default(), Arc::clone(&self.listeners));
            lock(&listeners).insert(number, outbox.clone());
            tokio::spawn(async move {
                let (mut reader, writer) = stream.split();
                let mut discarded = tokio::io::sink();
                tokio::select! {
                    error = outbox.drain(writer) => if matches!(error, Error::Stalled(_)) {
                        tracing::warn!("Dropped a listener from the event bus: {error}");
                    },
                    _ = tokio::io::copy(&mut reader, &mut discarded) => {}
                }
                lock(&listeners).remove(&number);
            });
        }
    }

    async fn serve_senders(self, socket: UnixListener) {
        loop {
            let ((stream, _), bus) = (retry_accept(|| socket.accept()).await, self.clone());
            tokio::spawn(async move {
                if let Err(error) = bus.take_events(stream).await {
                    tracing::warn!("Dropped a sender from the event bus: {error}");
                }
            });
        }
    }

    async fn take_events(&self, mut stream: UnixStream) -> Result<(), Error> {
        let mut buffer = Vec::new();
        while stream.read_buf(&mut buffer).await? > 0 {
            while let Some(event) = Event::take(&mut buffer)? {
                self.relay(event);
            }
            buffer.reserve(4096);
        }
        Ok(())
    }
}
