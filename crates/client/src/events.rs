//! The master's event bus. It speaks as Salt's does, so this works with either master.

use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use saltire_config::MasterConfig;
use saltire_protocol::event::{Event, Framing, PUB_SOCKET, PULL_SOCKET};
use saltire_value::Map;

use crate::Error;

/// How long a master may leave an event unread.
const WRITE_LIMIT: Duration = Duration::from_secs(5);
const READ_SIZE: usize = 256 * 1024;

#[derive(Clone)]
pub struct EventBus {
    pub sock_dir: PathBuf,
    max_event_size: usize,
}

impl EventBus {
    pub fn new(config: &MasterConfig) -> Self {
        Self { sock_dir: config.sock_dir.clone(), max_event_size: config.max_event_size }
    }

    /// Stamps an event and fires it. [`Error::NoBus`] means that no master is running.
    pub fn fire(&self, tag: &str, data: Map) -> Result<(), Error> {
        let event = Event::new(tag, data, Timestamp::now());
        let mut stream = connect(&self.sock_dir.join(PULL_SOCKET))?;
        stream.set_write_timeout(Some(WRITE_LIMIT))?;
        let message = event.encode(Framing::LengthPrefixed, self.max_event_size);
        stream.write_all(&message).map_err(|error| match error.kind() {
            io::ErrorKind::WouldBlock => Error::Silent(WRITE_LIMIT.as_secs()),
            _ => error.into(),
        })
    }

    /// Every event from now on.
    pub fn listen(&self) -> Result<Listener, Error> {
        let stream = connect(&self.sock_dir.join(PUB_SOCKET))?;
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
    /// Waits for the next event. When the master goes away, the error is [`Error::Lost`].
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
