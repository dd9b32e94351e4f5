use std::future::poll_fn;
use std::pin::pin;
use std::task::Poll;
use std::time::Duration;

use bytes::{Buf, Bytes, BytesMut};
use tokio::io::AsyncReadExt;
use tokio::net::tcp::OwnedReadHalf;
use tokio::time::Instant;

use super::frame::{self, Frame, GREETING_LENGTH, Item};
use crate::Error;

/// Salt's messages have at most an identity, a delimiter and a body.
const MAX_FRAMES: usize = 8;
const SMALLEST_READ: usize = 1000;
const LARGEST_READ: usize = 256 << 10;

/// The receiving half of a connection. Its memory grows only with the bytes that really arrive.
pub struct Reader {
    socket: OwnedReadHalf,
    buffer: BytesMut,
    /// How much to read at once. It follows what arrives.
    appetite: usize,
    frames: Vec<Bytes>,
    last_heard: Instant,
    pub max_message: usize,
    /// How long the peer may send no bytes at all.
    pub silence: Option<Duration>,
}

impl Reader {
    pub(super) fn new(socket: OwnedReadHalf) -> Self {
        Self {
            socket,
            buffer: BytesMut::new(),
            appetite: SMALLEST_READ,
            frames: Vec::new(),
            last_heard: Instant::now(),
            max_message: 1024,
            silence: None,
        }
    }

    /// Counts silence from now, for a peer that had no reason to speak before.
    pub fn restart_silence(&mut self) {
        self.last_heard = Instant::now();
    }

    /// Whether the peer is known to have closed a connection on which nothing is expected.
    pub fn is_closed(&self) -> bool {
        crate::is_closed(self.socket.as_ref())
    }

    pub(super) async fn greeting(&mut self) -> Result<(), Error> {
        while self.buffer.len() < GREETING_LENGTH {
            self.fill().await?;
            frame::check_greeting(&self.buffer)?;
        }
        self.buffer.advance(GREETING_LENGTH);
        Ok(())
    }

    /// Dropping this future loses nothing.
    pub async fn next(&mut self) -> Result<Item, Error> {
        tokio::task::coop::consume_budget().await;
        loop {
            let room = self.max_message.saturating_sub(self.frames.iter().map(Bytes::len).sum());
            match frame::take(&mut self.buffer, room)? {
                None => self.fill().await?,
                Some(Frame::Command(item)) => return Ok(item),
                Some(Frame::Part { .. }) if self.frames.len() == MAX_FRAMES => {
                    return Err(Error::Zmtp(format!("a message has over {MAX_FRAMES} frames")));
                }
                Some(Frame::Part { body, is_last }) => {
                    self.frames.push(body);
                    if is_last {
                        return Ok(Item::Message(std::mem::take(&mut self.frames)));
                    }
                }
            }
        }
    }

    /// Reads past the rest of a message that is too large, and keeps none of it.
    pub async fn skip_message(&mut self) -> Result<(), Error> {
        self.frames.clear();
        loop {
            let Some((mut left, is_last)) = frame::take_header(&mut self.buffer) else {
                self.fill().await?;
                continue;
            };
            while left > self.buffer.len() as u64 {
                left -= std::mem::take(&mut self.buffer).len() as u64;
                self.fill().await?;
            }
            self.buffer.advance(left as usize);
            if is_last {
                return Ok(());
            }
        }
    }

    async fn fill(&mut self) -> Result<(), Error> {
        if self.buffer.is_empty() {
            // Most connections are idle most of the time, and then hold no buffer.
            self.buffer = BytesMut::new();
        }
        loop {
            // A task that has used up its turn can read nothing more until it has yielded.
            tokio::task::coop::consume_budget().await;
            self.readable().await?;
            self.buffer.reserve(self.buffer.len().min(1 << 20).max(self.appetite));
            // Unlike `try_read_buf`, this takes a short read to mean that there is no more.
            let read =
                poll_fn(|cx| Poll::Ready(pin!(self.socket.read_buf(&mut self.buffer)).poll(cx)));
            match read.await? {
                Poll::Ready(0) => return Err(Error::Closed),
                Poll::Ready(count) => {
                    self.appetite = (2 * count).clamp(SMALLEST_READ, LARGEST_READ);
                    self.restart_silence();
                    return Ok(());
                }
                Poll::Pending if self.buffer.is_empty() => self.buffer = BytesMut::new(),
                Poll::Pending => {}
            }
        }
    }

    async fn readable(&self) -> Result<(), Error> {
        let Some(silence) = self.silence else { return Ok(self.socket.readable().await?) };
        let deadline = self.last_heard + silence;
        match tokio::time::timeout_at(deadline, self.socket.readable()).await {
            // A process that was frozen wakes to old bytes, which it must not take for news.
            Ok(ready) if Instant::now() <= deadline => Ok(ready?),
            _ => Err(Error::Silent(silence)),
        }
    }
}
