//! Wheel functions, which manage the master itself. They run as runners do.

mod key;
mod roots;

use saltire_modules::function::Registry;
use saltire_modules::{Result, function, functions};
use saltire_value::{Map, Value};

pub(crate) use self::key::change_keys;
use crate::runners::{Context, manage};

pub fn builtin() -> Registry<Context> {
    Registry::default()
        .with("config", functions![values])
        .with("file_roots", roots::file_roots::functions())
        .with("key", key::functions())
        .with("minions", functions![connected])
        .with("pillar_roots", roots::pillar_roots::functions())
}

/// The master's options.
#[function]
fn values(context: &Context) -> Map {
    context.config.raw.clone()
}

/// Lists the minions that are connected.
#[function]
fn connected(context: &Context) -> Result<Value> {
    manage::present(context, None, false)
}
