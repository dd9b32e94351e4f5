use std::io::{self, BufReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;

use saltire_protocol::local::{Reply, Request};
use saltire_value::msgpack;

use crate::Error;

/// One request to the master, and its replies.
pub(crate) struct Connection(BufReader<UnixStream>);

impl Connection {
    pub fn open(socket: &Path, request: &Request) -> Result<Self, Error> {
        let mut stream = UnixStream::connect(socket).map_err(|error| match error.kind() {
            io::ErrorKind::PermissionDenied => Error::NotAllowed(socket.to_owned()),
            _ => Error::NotRunning(socket.to_owned()),
        })?;
        let body =
            msgpack::serialize(request).map_err(|error| Error::Garbled(error.to_string()))?;
        stream.write_all(&[&(body.len() as u32).to_be_bytes(), &body[..]].concat())?;
        Ok(Self(BufReader::new(stream)))
    }

    pub fn reply(&mut self) -> Result<Reply, Error> {
        let mut length = [0; 4];
        self.0.read_exact(&mut length)?;
        let mut body = vec![0; u32::from_be_bytes(length) as usize];
        self.0.read_exact(&mut body)?;
        match msgpack::deserialize(&body).map_err(|error| Error::Garbled(error.to_string()))? {
            Reply::Refused(reason) => Err(Error::Refused(reason)),
            reply => Ok(reply),
        }
    }
}
