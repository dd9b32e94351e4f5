//! Native channels on a ZMTP connection: typed messages, heartbeats, and the limit on silence.

use std::marker::PhantomData;
use std::sync::{Arc, Mutex};

use saltire_protocol::MAX_MESSAGE;
use saltire_protocol::native::{ChannelKey, HEARTBEAT, Incoming, MAX_FRAME, Outgoing, SILENCE};
use saltire_value::msgpack;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::Notify;

use crate::zmtp::{self, Item, Reader, Writer};
use crate::{Error, lock};

/// How far a peer may fall behind, not counting the message that takes it past.
const MAX_BACKLOG: usize = 2 * MAX_MESSAGE;

/// Senders that can wait do so while this much is unsent.
pub const COMFORTABLE_BACKLOG: usize = 4 << 20;

/// Sending never waits. Something must run [`Sender::drain`] for messages to leave.
pub struct Sender<Message> {
    shared: Arc<Shared>,
    message: PhantomData<fn(Message)>,
}

struct Shared {
    outgoing: Mutex<Outgoing>,
    filled: Notify,
    drained: Notify,
    overflowed: Notify,
}

impl<Message> Clone for Sender<Message> {
    fn clone(&self) -> Self {
        Self { shared: Arc::clone(&self.shared), message: PhantomData }
    }
}

impl<Message: Serialize> Sender<Message> {
    /// With `in_order`, no message overtakes another.
    pub fn new(key: ChannelKey, in_order: bool) -> Self {
        let outgoing = Mutex::new(Outgoing::new(key, in_order));
        let [filled, drained, overflowed] = std::array::from_fn(|_| Notify::new());
        Self {
            shared: Arc::new(Shared { outgoing, filled, drained, overflowed }),
            message: PhantomData,
        }
    }

    pub fn send(&self, message: &Message) {
        let packed = match msgpack::serialize(message) {
            Ok(packed) => packed,
            Err(error) => return tracing::error!("A message was not sent: {error}"),
        };
        let mut outgoing = lock(&self.shared.outgoing);
        if outgoing.backlog() > MAX_BACKLOG {
            return self.shared.overflowed.notify_one();
        }
        outgoing.push(packed);
        self.shared.filled.notify_one();
    }

    /// How many bytes wait to be written.
    pub fn backlog(&self) -> usize {
        lock(&self.shared.outgoing).backlog()
    }

    pub async fn until_comfortable(&self) {
        loop {
            let drained = self.shared.drained.notified();
            if self.backlog() <= COMFORTABLE_BACKLOG {
                return;
            }
            drained.await;
        }
    }

    /// Tells the peer that the key changes, and changes it.
    pub fn rotate(&self) {
        lock(&self.shared.outgoing).rotate();
        self.shared.filled.notify_one();
    }

    /// Writes messages and heartbeats until the connection fails or stalls.
    pub async fn drain(&self, writer: &mut Writer) -> Error {
        tokio::select! {
            biased;
            () = self.shared.overflowed.notified() => Error::Stalled(MAX_BACKLOG),
            Err(error) = self.write_batches(writer) => error,
        }
    }

    /// Writes what has been sent so far.
    pub async fn flush(&self, writer: &mut Writer) -> Result<(), Error> {
        loop {
            let mut batch = Vec::new();
            while batch.len() < MAX_FRAME
                && let Some(frame) = lock(&self.shared.outgoing).next_frame()?
            {
                zmtp::append_message(&mut batch, &[&frame]);
            }
            if batch.is_empty() {
                return Ok(());
            }
            writer.write(&batch).await?;
            self.shared.drained.notify_waiters();
        }
    }

    async fn write_batches(&self, writer: &mut Writer) -> Result<(), Error> {
        loop {
            self.flush(writer).await?;
            if tokio::time::timeout(HEARTBEAT, self.shared.filled.notified()).await.is_err() {
                let heartbeat = lock(&self.shared.outgoing).heartbeat()?;
                writer.write(&zmtp::message(&[&heartbeat])).await?;
            }
        }
    }
}

pub struct Receiver<Message> {
    reader: Reader,
    incoming: Incoming,
    message: PhantomData<fn() -> Message>,
}

impl<Message: DeserializeOwned> Receiver<Message> {
    pub fn new(mut reader: Reader, key: ChannelKey) -> Self {
        reader.max_message = MAX_FRAME;
        reader.silence = Some(SILENCE);
        reader.restart_silence();
        Self { reader, incoming: Incoming::new(key), message: PhantomData }
    }

    /// Dropping this future loses nothing.
    pub async fn receive(&mut self) -> Result<Message, Error> {
        loop {
            // Anything unsealed would let a stranger on the path keep a dead link alive.
            let Item::Message(frames) = self.reader.next().await? else {
                return Err(Error::Zmtp("a command came on a native link".into()));
            };
            if let Some(packed) = self.incoming.open(frames.last().map_or(&[], |frame| frame))? {
                return Ok(msgpack::deserialize(&packed).map_err(saltire_protocol::Error::from)?);
            }
        }
    }
}
