use saltire_value::{Map, Value, map};

use crate::function::{Args, Function, Kwargs};
use crate::{Context, function, functions};

pub fn functions() -> Vec<Function<Context>> {
    functions![ping, echo, arg]
}

/// Answers `True`, which shows that the minion is up. This is not an ICMP ping.
#[function(quick)]
fn ping() -> bool {
    true
}

/// Returns `text` as it arrived.
#[function(quick)]
fn echo(text: Value) -> Value {
    text
}

/// Returns the arguments as they arrived, to show how a command line was read.
#[function(quick)]
fn arg(args: Args, kwargs: Kwargs) -> Map {
    map! { "args" => args.0, "kwargs" => kwargs.0 }
}
