//! What `state.event` prints, on a master or on a minion.

use std::thread;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use saltire_protocol::event::Event;
use saltire_value::pattern::{Glob, Regex, python_regex};
use saltire_value::{Value, json};

use crate::{Error, EventBus, Listener};

const RETRY: Duration = Duration::from_millis(100);

/// The events whose tags match, as they come. It outlasts a restart of the daemon.
pub struct Tail {
    bus: EventBus,
    listener: Listener,
    glob: Glob,
    regex: Option<Regex>,
}

impl Tail {
    /// `tagmatch` is a glob or a regular expression for the whole tag.
    pub fn new(bus: EventBus, tagmatch: &str) -> Result<Self, Error> {
        let regex = python_regex(&format!(r"\A{tagmatch}\Z")).ok();
        Ok(Self { listener: bus.listen()?, bus, glob: Glob::new(tagmatch), regex })
    }

    /// How many events Salt's `count` asks for.
    pub fn limit(count: i64) -> usize {
        usize::try_from(count).map_or(usize::MAX, |count| count.max(1))
    }

    /// The tag, a tab, and the data as JSON.
    pub fn line(Event { tag, data }: Event, pretty: bool) -> String {
        let format =
            json::Format { indent: pretty.then_some(4), sort_keys: pretty, ..Default::default() };
        format!("{tag}\t{}", json::dump_with(&bytes_as_text(data.into()), &format))
    }

    fn is_wanted(&self, tag: &str) -> bool {
        self.glob.matches(tag)
            || self.regex.as_ref().is_some_and(|regex| regex.matches_start(tag).unwrap_or(false))
    }

    fn receive(&mut self) -> Result<Event, Error> {
        loop {
            match self.listener.receive() {
                Ok(event) if !self.is_wanted(&event.tag) => {}
                Err(Error::Lost(cause)) => {
                    tracing::warn!(
                        "The event bus was lost: {cause}. Events are missed until it is back."
                    );
                    self.listener = self.listen_again()?;
                }
                result => return result,
            }
        }
    }

    fn listen_again(&self) -> Result<Listener, Error> {
        loop {
            thread::sleep(RETRY);
            match self.bus.listen() {
                Err(Error::NoBus(_)) => {}
                result => return result,
            }
        }
    }
}

impl Iterator for Tail {
    type Item = Result<Event, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(self.receive())
    }
}

/// JSON has no bytes. As in Salt, those that are not UTF-8 appear in base64.
fn bytes_as_text(value: Value) -> Value {
    match value {
        Value::Bytes(bytes) => String::from_utf8(bytes)
            .unwrap_or_else(|error| BASE64_STANDARD.encode(error.as_bytes()))
            .into(),
        Value::List(items) => items.into_iter().map(bytes_as_text).collect(),
        Value::Map(map) => {
            let entries =
                map.into_iter().map(|(key, value)| (bytes_as_text(key), bytes_as_text(value)));
            Value::Map(entries.collect())
        }
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use saltire_value::{list, map};

    use super::*;

    #[test]
    fn bytes_appear_as_text_or_else_in_base64() {
        let data = map! { "a" => list![Value::Bytes(b"hi".to_vec()), Value::Bytes(vec![0xff])] };
        assert_eq!(json::dump(&bytes_as_text(data.into())), r#"{"a": ["hi", "/w=="]}"#);
    }
}
