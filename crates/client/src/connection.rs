use std::io::{self, BufReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::{Duration, Instant};

use saltire_protocol::local::{self, Call, Reply, Request};
use saltire_value::msgpack;

use crate::Error;

/// A master that has missed this many seconds of keep-alives is frozen.
const SILENCE: Duration = Duration::from_secs(10);
/// How long a master that went away under a waiting command has to come back.
const RESTART_TIME: Duration = Duration::from_secs(60);
/// Only a Salt master listens on this. Ours keeps a plain file of that name.
const SALT_SOCKET: &str = "publish_pull.ipc";

/// One request to the master, and its replies.
pub(crate) struct Connection(BufReader<UnixStream>);

impl Connection {
    pub fn open(socket: &Path, call: &Call<&Request>) -> Result<Self, Error> {
        let mut stream = UnixStream::connect(socket).map_err(|error| match error.kind() {
            io::ErrorKind::PermissionDenied => Error::NotAllowed(socket.to_owned()),
            _ => nobody_at(socket),
        })?;
        stream.set_read_timeout(Some(SILENCE))?;
        stream.set_write_timeout(Some(SILENCE))?;
        let frame = local::frame(call).map_err(|error| Error::Garbled(error.to_string()))?;
        stream.write_all(&frame).map_err(failure)?;
        Ok(Self(BufReader::new(stream)))
    }

    /// Opens a connection to a master that has just gone away, once it is back.
    pub fn reopen(socket: &Path, call: &Call<&Request>) -> Result<Self, Error> {
        let lost = Instant::now();
        while lost.elapsed() < RESTART_TIME {
            std::thread::sleep(Duration::from_millis(50));
            match Self::open(socket, call) {
                Err(Error::NotRunning(_) | Error::SaltMaster(_) | Error::Lost(_)) => {}
                opened => return opened,
            }
        }
        Err(Error::Lost(io::Error::other(format!(
            "it stopped, and was not back within {} s",
            RESTART_TIME.as_secs()
        ))))
    }

    pub fn reply(&mut self) -> Result<Reply, Error> {
        loop {
            let mut length = [0; 4];
            self.0.read_exact(&mut length).map_err(failure)?;
            let mut body = vec![0; u32::from_be_bytes(length) as usize];
            self.0.read_exact(&mut body).map_err(failure)?;
            match msgpack::deserialize(&body).map_err(|error| Error::Garbled(error.to_string()))? {
                Reply::Waiting => {}
                Reply::Refused(reason) => return Err(Error::Refused(reason)),
                reply => return Ok(reply),
            }
        }
    }
}

fn nobody_at(socket: &Path) -> Error {
    match socket.parent().filter(|folder| UnixStream::connect(folder.join(SALT_SOCKET)).is_ok()) {
        Some(sock_dir) => Error::SaltMaster(sock_dir.to_owned()),
        None => Error::NotRunning(socket.to_owned()),
    }
}

fn failure(error: io::Error) -> Error {
    if error.kind() == io::ErrorKind::WouldBlock {
        Error::Silent(SILENCE.as_secs())
    } else {
        Error::Lost(error)
    }
}
