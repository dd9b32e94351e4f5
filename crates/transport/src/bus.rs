//! Salt's event bus, a master's or a minion's: one Unix socket to listen on, and one to fire into.

use std::collections::HashMap;
use std::io;
use std::os::unix::net;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::time::Duration;

use bytes::Bytes;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use saltire_config::{CommonConfig, EventBusFraming};
use saltire_protocol::event::{Event, Framing};
use tokio::io::AsyncReadExt;
use tokio::net::{UnixListener, UnixStream};
use tokio::runtime::Handle;
use tokio::task::JoinSet;

use crate::{Error, Outbox, listen_locally, lock, retry_accept};

type Hearer = Arc<dyn Fn(Event) + Send + Sync>;

#[derive(Clone)]
pub struct BusSockets {
    listeners: Arc<Mutex<Listeners>>,
    /// The socket for listeners, once it is open, and the runtime that serves them.
    door: Arc<OnceLock<(net::UnixListener, Handle)>>,
    framing: Framing,
    max_size: usize,
}

#[derive(Default)]
struct Listeners {
    outboxes: HashMap<u64, Outbox>,
    admitted: u64,
}

impl BusSockets {
    pub fn new(config: &CommonConfig) -> Self {
        let framing = match config.event_bus_framing {
            EventBusFraming::Bare => Framing::Bare,
            EventBusFraming::LengthPrefixed => Framing::LengthPrefixed,
        };
        Self {
            listeners: Arc::default(),
            door: Arc::default(),
            framing,
            max_size: config.max_event_size,
        }
    }

    /// What other processes fire goes to `heard`, which is to relay it, and must not wait.
    pub fn open(
        &self,
        [for_listeners, for_senders]: [PathBuf; 2],
        tasks: &mut JoinSet<()>,
        heard: impl Fn(Event) + Send + Sync + 'static,
    ) -> io::Result<()> {
        let door = listen_locally(&for_listeners)?.into_std()?;
        self.door.get_or_init(|| (door, Handle::current()));
        tasks.spawn(self.clone().admit_listeners());
        tasks.spawn(serve_senders(listen_locally(&for_senders)?, Arc::new(heard)));
        Ok(())
    }

    pub fn has_listeners(&self) -> bool {
        !self.listeners().outboxes.is_empty()
    }

    /// Sends an event to the listeners, and gives the message that they get.
    pub fn relay(&self, event: Event) -> Bytes {
        let message = Bytes::from(event.encode(self.framing, self.max_size));
        self.listeners().outboxes.values().for_each(|listener| listener.send(message.clone()));
        message
    }

    /// Lets in those that are waiting first, so that nobody who has connected misses an event.
    fn listeners(&self) -> MutexGuard<'_, Listeners> {
        let mut listeners = lock(&self.listeners);
        while let Some((door, runtime)) = self.door.get()
            && has_callers(door)
            && let Ok((stream, _)) = door.accept()
        {
            listeners.admitted += 1;
            let (number, outbox) = (listeners.admitted, Outbox::default());
            listeners.outboxes.insert(number, outbox.clone());
            let all = Arc::clone(&self.listeners);
            runtime.spawn(async move {
                if let Err(error @ Error::Stalled(_)) = serve_listener(stream, outbox).await {
                    tracing::warn!("Dropped a listener from the event bus: {error}");
                }
                lock(&all).outboxes.remove(&number);
            });
        }
        listeners
    }

    /// Listeners that come and go on a quiet bus would otherwise fill the kernel's queue.
    async fn admit_listeners(self) {
        loop {
            tokio::time::sleep(Duration::from_secs(1)).await;
            drop(self.listeners());
        }
    }
}

/// This is asked for each event, and an `accept` that finds nobody costs ten times as much.
fn has_callers(door: &net::UnixListener) -> bool {
    poll(&mut [PollFd::new(door, PollFlags::IN)], Some(&Timespec::default())) != Ok(0)
}

async fn serve_listener(stream: net::UnixStream, outbox: Outbox) -> Result<(), Error> {
    stream.set_nonblocking(true)?;
    let mut stream = UnixStream::from_std(stream)?;
    let (mut reader, writer) = stream.split();
    let mut discarded = tokio::io::sink();
    tokio::select! {
        error = outbox.drain(writer) => Err(error),
        _ = tokio::io::copy(&mut reader, &mut discarded) => Ok(()),
    }
}

async fn serve_senders(socket: UnixListener, heard: Hearer) {
    loop {
        let ((stream, _), heard) = (retry_accept(|| socket.accept()).await, Arc::clone(&heard));
        tokio::spawn(async move {
            if let Err(error) = take_events(stream, heard).await {
                tracing::warn!("Dropped a sender from the event bus: {error}");
            }
        });
    }
}

async fn take_events(mut stream: UnixStream, heard: Hearer) -> Result<(), Error> {
    let mut buffer = Vec::new();
    while stream.read_buf(&mut buffer).await? > 0 {
        while let Some(event) = Event::take(&mut buffer)? {
            heard(event);
        }
        buffer.reserve(4096);
    }
    Ok(())
}
