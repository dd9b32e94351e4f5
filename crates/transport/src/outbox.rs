use std::io::IoSlice;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use tokio::io::{AsyncWrite, AsyncWriteExt};
use tokio::sync::Notify;

use crate::{Error, lock};

/// Bytes on their way to one listener. Sending never waits: a listener that stalls is dropped.
#[derive(Clone, Default)]
pub struct Outbox(Arc<Shared>);

#[derive(Default)]
struct Shared {
    queue: Mutex<Queue>,
    filled: Notify,
    overflowed: Notify,
}

#[derive(Default)]
struct Queue {
    messages: Vec<Bytes>,
    bytes: usize,
}

impl Outbox {
    /// How far a listener may fall behind, not counting the message that takes it past.
    pub const LIMIT: usize = 64 << 20;

    pub fn send(&self, message: Bytes) {
        self.send_all([message]);
    }

    pub fn is_empty(&self) -> bool {
        lock(&self.0.queue).messages.is_empty()
    }

    /// Sends one message that is in several pieces.
    pub fn send_all(&self, pieces: impl IntoIterator<Item = Bytes>) {
        let mut queue = lock(&self.0.queue);
        if queue.bytes > Self::LIMIT {
            return self.0.overflowed.notify_one();
        }
        for piece in pieces {
            queue.bytes += piece.len();
            queue.messages.push(piece);
        }
        self.0.filled.notify_one();
    }

    /// Writes whatever is sent, until the connection fails or stalls.
    pub async fn drain(&self, writer: impl AsyncWrite + Unpin) -> Error {
        tokio::select! {
            biased;
            () = self.0.overflowed.notified() => Error::Stalled(Self::LIMIT),
            Err(error) = self.write_batches(writer) => error,
        }
    }

    async fn write_batches(&self, mut writer: impl AsyncWrite + Unpin) -> Result<(), Error> {
        loop {
            self.0.filled.notified().await;
            let batch = std::mem::take(&mut *lock(&self.0.queue)).messages;
            let mut slices: Vec<_> = batch.iter().map(|message| IoSlice::new(message)).collect();
            let mut unwritten = &mut slices[..];
            while !unwritten.is_empty() {
                match writer.write_vectored(unwritten).await? {
                    0 => return Err(Error::Closed),
                    written => IoSlice::advance_slices(&mut unwritten, written),
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::AsyncReadExt;

    use super::*;

    #[tokio::test]
    async fn messages_arrive_in_order_through_a_narrow_pipe() {
        let (outbox, (near, mut far)) = (Outbox::default(), tokio::io::duplex(3));
        ["hello", ", ", "world"].into_iter().for_each(|text| outbox.send(text.into()));
        let mut received = [0; 12];
        tokio::select! {
            error = outbox.drain(near) => panic!("{error}"),
            _ = far.read_exact(&mut received) => assert_eq!(&received, b"hello, world"),
        }
    }

    #[tokio::test]
    async fn a_listener_that_reads_nothing_is_dropped() {
        let (outbox, (near, _far)) = (Outbox::default(), tokio::io::duplex(3));
        let megabyte = Bytes::from(vec![0; 1 << 20]);
        (0..100).for_each(|_| outbox.send(megabyte.clone()));
        assert!(matches!(outbox.drain(near).await, Error::Stalled(_)));
    }
}
