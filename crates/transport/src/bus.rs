//! Salt's event bus, a master's or a minion's: one Unix socket to listen on, and one to fire into.

use std::collections::HashMap;
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use saltire_config::{CommonConfig, EventBusFraming};
use saltire_protocol::event::{Event, Framing};
use tokio::io::AsyncReadExt;
use tokio::net::{UnixListener, UnixStream};
use tokio::task::JoinSet;

use crate::{Error, Outbox, listen_locally, lock, retry_accept};

type Hearer = Arc<dyn Fn(Event) + Send + Sync>;

#[derive(Clone)]
pub struct BusSockets {
    listeners: Arc<Mutex<HashMap<u64, Outbox>>>,
    framing: Framing,
    max_size: usize,
}

impl BusSockets {
    pub fn new(config: &CommonConfig) -> Self {
        let framing = match config.event_bus_framing {
            EventBusFraming::Bare => Framing::Bare,
            EventBusFraming::LengthPrefixed => Framing::LengthPrefixed,
        };
        Self { listeners: Arc::default(), framing, max_size: config.max_event_size }
    }

    /// What other processes fire goes to `heard`, which is to relay it, and must not wait.
    pub fn open(
        &self,
        [for_listeners, for_senders]: [PathBuf; 2],
        tasks: &mut JoinSet<()>,
        heard: impl Fn(Event) + Send + Sync + 'static,
    ) -> io::Result<()> {
        tasks.spawn(self.clone().serve_listeners(listen_locally(&for_listeners)?));
        tasks.spawn(serve_senders(listen_locally(&for_senders)?, Arc::new(heard)));
        Ok(())
    }

    pub fn has_listeners(&self) -> bool {
        !lock(&self.listeners).is_empty()
    }

    /// Sends an event to the listeners, and gives the message that they get.
    pub fn relay(&self, event: Event) -> Bytes {
        let message = Bytes::from(event.encode(self.framing, self.max_size));
        lock(&self.listeners).values().for_each(|listener| listener.send(message.clone()));
        message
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
