//! A daemon's event bus. It speaks as Salt's does, so this works with Salt's daemons too.

use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use saltire_config::CommonConfig;
use saltire_protocol::event::{Event, Framing, PUB_SOCKET, PULL_SOCKET};
use saltire_value::Map;

use crate::Error;

/// How long a daemon may leave an event unread.
const WRITE_LIMIT: Duration = Duration::from_secs(5);
const READ_SIZE: usize = 256 * 1024;

#[derive(Clone)]
pub struct EventBus {
    pub sock_dir: PathBuf,
    names: [String; 2],
    max_event_size: usize,
}

impl EventBus {
    /// The master's.
    pub fn new(config: &CommonConfig) -> Self {
        let names = [PUB_SOCKET, PULL_SOCKET].map(str::to_owned);
        Self { sock_dir: config.sock_dir.clone(), names, max_event_size: config.max_event_size }
    }

    /// That of the minion whose id has this digest, in hex.
    pub fn of_minion(config: &CommonConfig, digest: &str) -> Self {
        let names = ["pub", "pull"].map(|end| format!("minion_event_{digest:.10}_{end}.ipc"));
        Self { names, ..Self::new(config) }
    }

    /// The socket to listen on, and the one to fire into.
    pub fn sockets(&self) -> [PathBuf; 2] {
        self.names.each_ref().map(|name| self.sock_dir.join(name))
    }

    /// Stamps an event and fires it. [`Error::NoBus`] means that the daemon is not running.
    pub fn fire(&self, tag: &str, data: Map) -> Result<(), Error> {
        let event = Event::new(tag, data, Timestamp::now());
        let [_, socket] = self.sockets();
        let mut stream = connect(&socket)?;
        stream.set_write_timeout(Some(WRITE_LIMIT))?;
        let message = event.encode(Framing::LengthPrefixed, self.max_event_size);
        stream.write_all(&message).map_err(|error| match error.kind() {
            io::ErrorKind::WouldBlock => Error::Silent(WRITE_LIMIT.as_secs()),
            _ => error.into(),
        })
    }

    /// Every event from now on.
    pub fn listen(&self) -> Result<Listener, Error> {
        let [socket, _] = self.sockets();
        let stream = connect(&socket)?;
        Ok(Listener { stream, unread: Vec::new(), piece: vec![0; READ_SIZE] })
    }
}

fn connect(socket: &Path) -> Result<UnixStream, Error> {
    UnixStream::connect(socket).map_err(|error| match error.kind() {
        io::ErrorKind::PermissionDenied => Error::NotAllowed(socket.to_owned()),
        _ => Error::NoBus(socket.to_owned()),
    })
}

pub struct Listener {
    stream: UnixStream,
    unread: Vec<u8>,
    piece: Vec<u8>,
}

impl Listener {
    /// Waits for the next event. When the daemon goes away, the error is [`Error::Lost`].
    pub fn receive(&mut self) -> Result<Event, Error> {
        loop {
            let taken = Event::take(&mut self.unread);
            if let Some(event) = taken.map_err(|error| Error::Garbled(error.to_string()))? {
                return Ok(event);
            }
            match self.stream.read(&mut self.piece) {
                Ok(0) => return Err(io::Error::other("it closed the event bus").into()),
                Ok(length) => self.unread.extend_from_slice(&self.piece[..length]),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error.into()),
            }
        }
    }
}
