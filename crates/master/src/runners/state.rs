use std::time::Duration;
use std::{io, thread};

use base64::prelude::{BASE64_STANDARD, Engine};
use saltire_client::{EventBus, Listener};
use saltire_modules::function::Function;
use saltire_modules::{Error, Result, function, functions};
use saltire_protocol::event::Event;
use saltire_value::pattern::{Glob, python_regex};
use saltire_value::{Value, json};

use super::Context;
use super::context::failed;

const RETRY: Duration = Duration::from_millis(100);

pub fn functions() -> Vec<Function<Context>> {
    functions![event]
}

/// Prints events from the master's bus as they come: the tag, a tab, and the data as JSON.
///
/// `tagmatch` is a glob or a regular expression for the whole tag. With `count`, it ends after
/// that many events. `quiet` prints nothing, and `pretty` indents. It outlasts a restart of the
/// master. `sock_dir` names another master's sockets.
///
///     salt-run state.event 'salt/job/*/ret/*' pretty=True
#[function]
fn event(
    context: &Context,
    #[default("*")] tagmatch: String,
    #[default(-1)] mut count: i64,
    #[default(false)] quiet: bool,
    sock_dir: Option<String>,
    #[default(false)] pretty: bool,
    #[default("master")] node: String,
) -> Result<()> {
    only_master(&node)?;
    let glob = Glob::new(&tagmatch);
    let regex = python_regex(&format!(r"\A{tagmatch}\Z")).ok();
    let is_wanted = |tag: &str| {
        glob.matches(tag)
            || regex.as_ref().is_some_and(|regex| regex.matches_start(tag).unwrap_or(false))
    };
    let format =
        json::Format { indent: pretty.then_some(4), sort_keys: pretty, ..Default::default() };

    let mut bus = EventBus::new(&context.config);
    if let Some(folder) = sock_dir {
        bus.sock_dir = folder.into();
    }
    let mut listener = bus.listen().map_err(failed)?;
    // The master may get round to this run's own `new` event only after the listener is there.
    let own_start = format!("salt/run/{}/new", context.jid);
    loop {
        let Event { tag, data } = receive(&bus, &mut listener).map_err(failed)?;
        if tag == own_start || !is_wanted(&tag) {
            continue;
        }
        if !quiet {
            let data = json::dump_with(&bytes_as_text(data.into()), &format);
            match context.console.line(&format!("{tag}\t{data}")) {
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => return Ok(()),
                result => result.map_err(Error::during("Cannot print an event"))?,
            }
        }
        match count {
            0 | 1 => return Ok(()),
            2.. => count -= 1,
            _ => {}
        }
    }
}

pub(crate) fn only_master(node: &str) -> Result<()> {
    let refusal = format!("node={node} is not supported: only a master has an event bus");
    if node == "master" { Ok(()) } else { Err(Error::Invocation(refusal)) }
}

/// The next event, even if the master restarts first.
pub(crate) fn receive(
    bus: &EventBus,
    listener: &mut Listener,
) -> Result<Event, saltire_client::Error> {
    loop {
        match listener.receive() {
            Err(error @ saltire_client::Error::Lost(_)) => {
                tracing::warn!("{error}. Events are missed until it is back.");
            }
            result => return result,
        }
        *listener = loop {
            thread::sleep(RETRY);
            match bus.listen() {
                Err(saltire_client::Error::NoBus(_)) => {}
                result => break result?,
            }
        };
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
