//! Native channels on a ZMTP connection: typed messages, heartbeats, and the limit on silence.

use std::marker::PhantomData;
use std::pin::pin;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use saltire_protocol::MAX_MESSAGE;
use saltire_protocol::native::{ChannelKey, HEARTBEAT, Incoming, MAX_FRAME, Outgoing, SILENCE};
use saltire_value::msgpack;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep};

use crate::zmtp::{self, Item, Reader, Writer};
use crate::{Error, lock};

/// How far a peer may fall behind, not counting the message that takes it past.
const MAX_BACKLOG: usize = 2 * MAX_MESSAGE;

/// How many moments there are for heartbeats, in the time between two of them.
const BEATS: u32 = 20;

/// Senders that can wait do so while this much is unsent.
pub const COMFORTABLE_BACKLOG: usize = 4 << 20;

/// A message that is ready to be sent any number of times.
pub struct Packed<Message>(Option<Arc<Vec<u8>>>, PhantomData<fn(Message)>);

impl<Message: Serialize> Packed<Message> {
    pub fn new(message: &Message) -> Self {
        let packed = msgpack::serialize(message)
            .inspect_err(|error| tracing::error!("A message is not sent: {error}"));
        Self(packed.ok().map(Arc::new), PhantomData)
    }
}

/// Sending never waits. Something must run [`Sender::drain`] for messages to leave.
pub struct Sender<Message> {
    shared: Arc<Shared>,
    message: PhantomData<fn(Message)>,
}

struct Shared {
    outgoing: Mutex<Outgoing>,
    /// The bytes given to `send` since the queue was last empty.
    owned_since_idle: AtomicUsize,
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
            shared: Arc::new(Shared {
                outgoing,
                owned_since_idle: 0.into(),
                filled,
                drained,
                overflowed,
            }),
            message: PhantomData,
        }
    }

    pub fn send(&self, message: &Message) {
        if self.backlog() > MAX_BACKLOG
            && self.shared.owned_since_idle.load(Ordering::Relaxed) > MAX_BACKLOG
        {
            return self.shared.overflowed.notify_one();
        }
        let packed = Packed::new(message);
        let size = packed.0.as_ref().map_or(0, |bytes| bytes.len());
        self.shared.owned_since_idle.fetch_add(size, Ordering::Relaxed);
        self.send_packed(&packed);
    }

    /// For a message that the caller holds anyway, and may share among many channels. However many
    /// of these wait, the peer is not taken to have stalled.
    pub fn send_packed(&self, packed: &Packed<Message>) {
        if let Some(bytes) = &packed.0 {
            lock(&self.shared.outgoing).push(Arc::clone(bytes));
            self.shared.filled.notify_one();
        }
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
        let mut batch = Vec::new();
        loop {
            batch.clear();
            while batch.len() < MAX_FRAME
                && let Some(frame) = lock(&self.shared.outgoing).next_frame()?
            {
                zmtp::append_message(&mut batch, &[&frame]);
            }
            if batch.is_empty() {
                self.shared.owned_since_idle.store(0, Ordering::Relaxed);
                return Ok(());
            }
            writer.write(&batch).await?;
            self.shared.drained.notify_waiters();
        }
    }

    async fn write_batches(&self, writer: &mut Writer) -> Result<(), Error> {
        let beat = rand::random_range(0..BEATS);
        let mut pulse = pin!(sleep(until_beat(beat)));
        loop {
            self.flush(writer).await?;
            tokio::select! {
                biased;
                () = self.shared.filled.notified() => {}
                () = &mut pulse => {
                    let heartbeat = lock(&self.shared.outgoing).heartbeat()?;
                    writer.write(&zmtp::message(&[&heartbeat])).await?;
                    pulse.as_mut().reset(Instant::now() + until_beat(beat));
                }
            }
        }
    }
}

/// Heartbeats keep to a few moments of the wall clock, so a master wakes once for hundreds of them.
/// A clock that is wrong, or jumps, costs only that saving.
fn until_beat(beat: u32) -> Duration {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default() + HEARTBEAT / BEATS * beat;
    HEARTBEAT - Duration::from_nanos((now.as_nanos() % HEARTBEAT.as_nanos()) as u64)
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
