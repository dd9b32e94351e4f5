//! As much of ZMTP 3.1 as Salt uses: the NULL mechanism, messages, subscriptions and PING.

mod frame;
#[cfg(test)]
mod independent_peer;
mod reader;
#[cfg(test)]
mod tests;

use std::time::Duration;

use bytes::Bytes;
pub use frame::{
    Frame, Item, append_message, leading_frame, message, ping, pong, subscription,
    take as take_frame,
};
pub use reader::Reader;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tokio::net::tcp::OwnedWriteHalf;

use crate::Error;

/// How long a peer may take to say what it is.
pub const HANDSHAKE_TIME: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SocketType {
    Router,
    Dealer,
    Pub,
    Sub,
}

impl SocketType {
    /// This type's name, and those of the types that it can talk to.
    fn names(self) -> (&'static str, &'static [&'static str]) {
        match self {
            Self::Router => ("ROUTER", &["REQ", "DEALER"]),
            Self::Dealer => ("DEALER", &["ROUTER", "REP"]),
            Self::Pub => ("PUB", &["SUB", "XSUB"]),
            Self::Sub => ("SUB", &["PUB", "XPUB"]),
        }
    }
}

pub struct Connection {
    pub reader: Reader,
    pub writer: Writer,
}

impl Connection {
    /// Exchanges greetings. Messages of up to `max_message` bytes are then taken.
    pub async fn open(
        stream: TcpStream,
        ours: SocketType,
        max_message: usize,
    ) -> Result<Self, Error> {
        let (reader, writer) = stream.into_split();
        let mut this = Self { reader: Reader::new(reader), writer: Writer::new(writer) };
        let greeting = tokio::time::timeout(HANDSHAKE_TIME, this.greet(ours)).await;
        greeting.map_err(|_| Error::Silent(HANDSHAKE_TIME))??;
        this.reader.max_message = max_message;
        Ok(this)
    }

    async fn greet(&mut self, ours: SocketType) -> Result<(), Error> {
        let (name, partners) = ours.names();
        // READY depends on nothing that the peer says, and waiting would cost a round trip.
        self.writer.write(&[&frame::greeting()[..], &frame::ready(name)].concat()).await?;
        self.reader.greeting().await?;
        match self.reader.next().await? {
            Item::Ready { socket_type } if partners.contains(&socket_type.as_str()) => Ok(()),
            Item::Ready { socket_type } => Err(Error::Zmtp(format!(
                "it is a {socket_type:?} socket, which cannot talk to a {name}; are the two ports swapped?"
            ))),
            _ => Err(Error::Zmtp("it did not say READY".into())),
        }
    }

    pub async fn send(&mut self, frames: &[&[u8]]) -> Result<(), Error> {
        self.writer.write(&message(frames)).await
    }

    /// The frames of the next message. PINGs are answered on the way.
    pub async fn receive(&mut self) -> Result<Vec<Bytes>, Error> {
        loop {
            match self.reader.next().await? {
                Item::Message(frames) => return Ok(frames),
                Item::Ping(context) => self.writer.write(&pong(&context)).await?,
                _ => {}
            }
        }
    }

    /// Awaits `work` while answering PINGs. If the peer leaves or speaks out of turn, `work` is dropped.
    pub async fn meanwhile<T>(
        &mut self,
        mut work: impl Future<Output = T> + Unpin,
    ) -> Result<T, Error> {
        loop {
            let item = tokio::select! {
                biased;
                done = &mut work => return Ok(done),
                item = self.reader.next() => item?,
            };
            match item {
                Item::Ping(context) => self.writer.write(&pong(&context)).await?,
                Item::Message(_) => return Err(Error::Zmtp("it did not wait for a reply".into())),
                _ => {}
            }
        }
    }

    /// Sends a request as a REQ socket would, and returns the body of the reply.
    pub async fn request(&mut self, body: &[u8]) -> Result<Bytes, Error> {
        self.send(&[b"", body]).await?;
        self.reader.restart_silence();
        Ok(self.receive().await?.pop().unwrap_or_default())
    }
}

pub struct Writer {
    socket: OwnedWriteHalf,
    /// How long a write may go without progress. One that is slow but moving never times out.
    pub patience: Duration,
}

impl Writer {
    fn new(socket: OwnedWriteHalf) -> Self {
        Self { socket, patience: Duration::from_secs(60) }
    }

    pub async fn write(&mut self, mut bytes: &[u8]) -> Result<(), Error> {
        while !bytes.is_empty() {
            let written = tokio::time::timeout(self.patience, self.socket.write(bytes)).await;
            match written.map_err(|_| Error::Silent(self.patience))?? {
                0 => return Err(Error::Closed),
                written => bytes = &bytes[written..],
            }
        }
        Ok(())
    }

    pub fn into_socket(self) -> OwnedWriteHalf {
        self.socket
    }
}
