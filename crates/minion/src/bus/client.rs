//! The minion's bus, as its other processes use it.

use std::io::{self, Write};

use saltire_client::{Error as BusError, EventBus, Tail};
use saltire_config::MinionConfig;
use saltire_modules::files::hash_of;
use saltire_modules::function::Function;
use saltire_modules::{Context, Error, Result, function, functions};
use saltire_value::Map;

/// Those of the module `state`.
pub fn functions() -> Vec<Function<Context>> {
    functions![event]
}

pub(super) fn bus_of(config: &MinionConfig) -> io::Result<EventBus> {
    Ok(EventBus::of_minion(config, &hash_of(config.hash_type, config.id.as_bytes())?.hsum))
}

/// Says whether the daemon was there to take it.
pub fn fire(config: &MinionConfig, tag: &str, data: Map) -> Result<bool> {
    match bus_of(config).map_err(failed)?.fire(tag, data) {
        Ok(()) => Ok(true),
        Err(BusError::NoBus(_)) => Ok(false),
        Err(error) => Err(failed(error)),
    }
}

/// Prints events from this minion's bus as they come: the tag, a tab, and the data as JSON.
///
/// `tagmatch` is a glob or a regular expression for the whole tag. With `count`, it ends after
/// that many events. `quiet` prints nothing, and `pretty` indents. It outlasts a restart of the
/// daemon. With `node=master`, it listens to the master whose sockets are in `sock_dir`.
///
///     salt-call --local state.event '__master_*'
#[function]
fn event(
    context: &Context,
    #[default("*")] tagmatch: String,
    #[default(-1)] count: i64,
    #[default(false)] quiet: bool,
    sock_dir: Option<String>,
    #[default(false)] pretty: bool,
    #[default("minion")] node: String,
) -> Result<()> {
    let mut bus = match node.as_str() {
        "minion" => bus_of(&context.config).map_err(failed)?,
        "master" => EventBus::new(&context.config),
        _ => return Err(Error::Invocation(format!("'node' must be minion or master, not {node}"))),
    };
    if let Some(folder) = sock_dir {
        bus.sock_dir = folder.into();
    }
    for event in Tail::new(bus, &tagmatch).map_err(failed)?.take(Tail::limit(count)) {
        let event = event.map_err(failed)?;
        if !quiet {
            match writeln!(io::stdout(), "{}", Tail::line(event, pretty)) {
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => break,
                result => result.map_err(Error::during("Cannot print an event"))?,
            }
        }
    }
    Ok(())
}

/// The client's own words for these speak of a master.
fn failed(error: impl Into<BusError>) -> Error {
    Error::during("Cannot use the event bus")(match error.into() {
        BusError::NoBus(socket) => format!("no daemon listens on {}", socket.display()),
        BusError::NotAllowed(socket) => format!("this user may not use {}", socket.display()),
        BusError::Silent(seconds) => format!("the daemon read nothing for {seconds} s"),
        BusError::Lost(cause) => cause.to_string(),
        BusError::Garbled(cause) => cause,
        other => other.to_string(),
    })
}
