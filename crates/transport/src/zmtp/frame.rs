//! The bytes of ZMTP's greeting, frames and commands.

use bytes::{Buf, Bytes, BytesMut};

use crate::Error;

pub const GREETING_LENGTH: usize = 64;

const MORE: u8 = 1;
const LONG: u8 = 2;
const COMMAND: u8 = 4;

/// What a peer can send.
#[derive(Debug, PartialEq)]
pub enum Item {
    Message(Vec<Bytes>),
    Ready {
        socket_type: String,
    },
    Subscribe(Bytes),
    Ping(Bytes),
    /// PONG, or a command that is of no interest.
    Other,
}

impl Item {
    /// The topic, if this is a subscription in the form of either ZMTP 3.0 or 3.1.
    pub fn into_topic(self) -> Option<Bytes> {
        match self {
            Self::Subscribe(topic) => Some(topic),
            Self::Message(frames) => {
                frames.first().filter(|it| it.starts_with(&[1])).map(|it| it.slice(1..))
            }
            _ => None,
        }
    }
}

pub fn greeting() -> [u8; GREETING_LENGTH] {
    let mut greeting = [0; GREETING_LENGTH];
    greeting[..16].copy_from_slice(b"\xff\0\0\0\0\0\0\0\0\x7f\x03\x01NULL");
    greeting
}

/// Checks as much of a greeting as has arrived, so that a stranger is found out at once.
pub fn check_greeting(start: &[u8]) -> Result<(), Error> {
    let problem = if start.first().is_some_and(|first| *first != 0xff) {
        "its greeting is not ZMTP"
    } else if start.get(10).is_some_and(|major| *major < 3) {
        "it speaks a ZMTP older than 3"
    } else if start.get(12..17).is_some_and(|mechanism| mechanism != b"NULL\0") {
        "it asks for a security mechanism"
    } else {
        return Ok(());
    };
    Err(Error::Zmtp(problem.into()))
}

fn append_frame(out: &mut Vec<u8>, flags: u8, body: &[u8]) {
    match u8::try_from(body.len()) {
        Ok(short) => out.extend([flags, short]),
        Err(_) => {
            out.push(flags | LONG);
            out.extend((body.len() as u64).to_be_bytes());
        }
    }
    out.extend_from_slice(body);
}

pub fn append_message(out: &mut Vec<u8>, frames: &[&[u8]]) {
    for (index, frame) in frames.iter().enumerate() {
        append_frame(out, if index + 1 < frames.len() { MORE } else { 0 }, frame);
    }
}

pub fn message(frames: &[&[u8]]) -> Vec<u8> {
    let mut out = Vec::new();
    append_message(&mut out, frames);
    out
}

/// A frame that another must follow.
pub fn leading_frame(body: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    append_frame(&mut out, MORE, body);
    out
}

fn command(name: &str, data: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    append_frame(&mut out, COMMAND, &[&[name.len() as u8], name.as_bytes(), data].concat());
    out
}

pub fn ready(socket_type: &str) -> Vec<u8> {
    let length = (socket_type.len() as u32).to_be_bytes();
    command("READY", &[b"\x0bSocket-Type", &length[..], socket_type.as_bytes()].concat())
}

pub fn ping() -> Vec<u8> {
    command("PING", &[0, 0])
}

pub fn pong(context: &[u8]) -> Vec<u8> {
    command("PONG", context)
}

/// In the form of ZMTP 3.0, which every libzmq reads.
pub fn subscription(topic: &[u8]) -> Vec<u8> {
    message(&[&[&[1], topic].concat()])
}

pub enum Frame {
    Part { body: Bytes, is_last: bool },
    Command(Item),
}

/// Takes one frame out of `buffer`, if it has all arrived. Its length is checked before that.
pub fn take(buffer: &mut BytesMut, limit: usize) -> Result<Option<Frame>, Error> {
    let mut rest = &buffer[..];
    let Some((flags, size)) = header(&mut rest) else { return Ok(None) };
    if size > limit as u64 {
        return Err(Error::TooLarge { size, limit });
    }
    if rest.len() < size as usize {
        return Ok(None);
    }
    buffer.advance(buffer.len() - rest.len());
    let body = buffer.split_to(size as usize).freeze();
    if flags & COMMAND == 0 {
        return Ok(Some(Frame::Part { body, is_last: flags & MORE == 0 }));
    }
    parse_command(body).map(|item| Some(Frame::Command(item)))
}

/// Takes only a frame's header. Gives the length of its body, and whether it ends its message.
pub fn take_header(buffer: &mut BytesMut) -> Option<(u64, bool)> {
    let mut rest = &buffer[..];
    let (flags, size) = header(&mut rest)?;
    buffer.advance(buffer.len() - rest.len());
    Some((size, flags & MORE == 0))
}

fn header(bytes: &mut &[u8]) -> Option<(u8, u64)> {
    let flags = bytes.try_get_u8().ok()?;
    Some((flags, bytes.try_get_uint(if flags & LONG == 0 { 1 } else { 8 }).ok()?))
}

fn parse_command(mut body: Bytes) -> Result<Item, Error> {
    match &field(&mut body, 1)?[..] {
        b"READY" => loop {
            let (name, value) = (field(&mut body, 1)?, field(&mut body, 4)?);
            if name.eq_ignore_ascii_case(b"Socket-Type") {
                return Ok(Item::Ready {
                    socket_type: String::from_utf8_lossy(&value).into_owned(),
                });
            }
        },
        b"SUBSCRIBE" => Ok(Item::Subscribe(body)),
        // A time to live, and up to 16 bytes to send back.
        b"PING" => Ok(Item::Ping(body.slice(body.len().min(2)..body.len().min(18)))),
        b"ERROR" => Err(Error::Zmtp(format!("it said {:?}", field(&mut body, 1)?))),
        _ => Ok(Item::Other),
    }
}

/// Takes a field whose length comes first, in `width` bytes.
fn field(body: &mut Bytes, width: usize) -> Result<Bytes, Error> {
    match body.try_get_uint(width) {
        Ok(length) if length <= body.len() as u64 => Ok(body.split_to(length as usize)),
        _ => Err(Error::Zmtp("a command is cut short".into())),
    }
}
