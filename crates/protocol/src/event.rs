//! Messages on Salt's event bus.

use jiff::Timestamp;
use saltire_value::{Map, Value, map, msgpack};

use crate::{Error, MAX_MESSAGE};

/// Readers connect to this socket in `sock_dir`, and get every event.
pub const PUB_SOCKET: &str = "master_event_pub.ipc";
/// Writers connect to this one, and use [`Framing::LengthPrefixed`].
pub const PULL_SOCKET: &str = "master_event_pull.ipc";

const TAG_END: &[u8] = b"\n\n";
const TRIMMED: &str = "VALUE_TRIMMED";

/// Salt 3006 reads a 4-byte length before each message. Later releases read bare messages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Framing {
    Bare,
    LengthPrefixed,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub tag: String,
    pub data: Map,
}

impl Event {
    /// An event with Salt's `_stamp`.
    pub fn new(tag: impl Into<String>, mut data: Map, now: Timestamp) -> Self {
        data.insert("_stamp", now.strftime("%Y-%m-%dT%H:%M:%S.%6f+00:00").to_string());
        Self { tag: tag.into(), data }
    }

    /// The message for this event. Its largest values are replaced until the data fits `max_size`.
    pub fn encode(self, framing: Framing, max_size: usize) -> Vec<u8> {
        let mut data = Value::Map(self.data);
        let mut packed = msgpack::pack(&data);
        let mut largest = max_size / 2;
        while packed.len() > max_size && largest > TRIMMED.len() {
            trim(&mut data, largest);
            packed = msgpack::pack(&data);
            largest /= 2;
        }
        // Readers split at the first blank line, so a tag must not bring one of its own.
        let tag = self.tag.replace('\n', " ");
        let body = Value::Bytes([tag.as_bytes(), TAG_END, &packed].concat());
        let message = msgpack::pack(&map! { "head" => Map::new(), "body" => body }.into());
        match framing {
            Framing::Bare => message,
            Framing::LengthPrefixed => {
                [&(message.len() as u32).to_be_bytes()[..], &message].concat()
            }
        }
    }

    /// Takes the first event, in either framing, out of `buffer`. `None` means that more must be read.
    pub fn take(buffer: &mut Vec<u8>) -> Result<Option<Self>, Error> {
        // No length below 2 GiB starts with a map's marker.
        let start = if buffer.first().is_some_and(|first| *first < 0x80) { 4 } else { 0 };
        let Some((message, length)) = msgpack::first(buffer.get(start..).unwrap_or_default())?
        else {
            let too_large = buffer.len() > MAX_MESSAGE;
            return if too_large {
                Err(Error::malformed("the event is too large"))
            } else {
                Ok(None)
            };
        };
        buffer.drain(..start + length);
        let body = message.get("body").and_then(Value::as_bytes).unwrap_or_default();
        let end = body.windows(TAG_END.len()).position(|window| window == TAG_END);
        let (tag, rest) =
            body.split_at(end.ok_or_else(|| Error::malformed("the event has no tag"))?);
        let data = msgpack::deserialize(&rest[TAG_END.len()..])?;
        Ok(Some(Self { tag: String::from_utf8_lossy(tag).into_owned(), data }))
    }
}

fn trim(value: &mut Value, largest: usize) {
    match value {
        Value::Map(map) => map.values_mut().for_each(|value| trim(value, largest)),
        _ if msgpack::pack(value).len() > largest => *value = TRIMMED.into(),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn event(data: Map) -> Event {
        Event::new("a/tag", data, "2024-01-02T03:04:05Z".parse().unwrap())
    }

    #[test]
    fn events_in_both_framings_are_read_as_their_bytes_arrive() {
        let sent = event(map! { "bytes" => Value::Bytes(b"hi".to_vec()) });
        assert_eq!(sent.data.get_str("_stamp"), Some("2024-01-02T03:04:05.000000+00:00"));
        let stream =
            [Framing::Bare, Framing::LengthPrefixed].map(|it| sent.clone().encode(it, 999));
        let (mut buffer, mut read) = (Vec::new(), Vec::new());
        for byte in stream.concat() {
            buffer.push(byte);
            read.extend(Event::take(&mut buffer).unwrap());
        }
        assert_eq!(read, [sent.clone(), sent]);
    }

    #[test]
    fn only_the_large_values_of_a_large_event_are_trimmed() {
        let large = event(map! { "id" => "m1", "return" => map! { "out" => "x".repeat(2000) } });
        let read = Event::take(&mut large.encode(Framing::Bare, 1000)).unwrap().unwrap();
        assert_eq!(read, event(map! { "id" => "m1", "return" => map! { "out" => TRIMMED } }));
    }
}
