use std::io;

use saltire_client::{EventBus, Tail};
use saltire_modules::function::Function;
use saltire_modules::{Error, Result, function, functions};

use super::Context;
use super::context::failed;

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
    #[default(-1)] count: i64,
    #[default(false)] quiet: bool,
    sock_dir: Option<String>,
    #[default(false)] pretty: bool,
    #[default("master")] node: String,
) -> Result<()> {
    only_master(&node)?;
    let mut bus = EventBus::new(&context.config);
    if let Some(folder) = sock_dir {
        bus.sock_dir = folder.into();
    }
    // The master may get round to this run's own `new` event only after the listener is there.
    let own_start = format!("salt/run/{}/new", context.jid);
    let events = Tail::new(bus, &tagmatch).map_err(failed)?;
    let events = events.filter(|event| !event.as_ref().is_ok_and(|event| event.tag == own_start));
    for event in events.take(Tail::limit(count)) {
        let event = event.map_err(failed)?;
        if !quiet {
            match context.console.line(&Tail::line(event, pretty)) {
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => break,
                result => result.map_err(Error::during("Cannot print an event"))?,
            }
        }
    }
    Ok(())
}

pub(crate) fn only_master(node: &str) -> Result<()> {
    let refusal = format!("node={node} is not supported: a minion's bus is heard on that minion");
    if node == "master" { Ok(()) } else { Err(Error::Invocation(refusal)) }
}
