//! The master's own `sdb://` databases.

use saltire_modules::function::{Arguments, Function};
use saltire_modules::{Result, function, functions};
use saltire_value::{Map, Value};

use super::Context;
use crate::pillar::context_for;

pub fn functions() -> Vec<Function<Context>> {
    functions![get, set, delete, get_or_set_hash]
}

/// The execution functions do the work, with the master's options as their own.
fn call(context: &Context, function: &str, positional: Vec<Value>) -> Result<Value> {
    let functions = saltire_modules::builtin().into();
    let host = context_for(&context.config.raw, "master", Map::new(), &functions)?;
    host.set_pillar(Default::default());
    host.call(function, Arguments { positional, keyword: Map::new() })
}

/// The value that `sdb://profile/key` names, by a profile in the master's options.
///
///     salt-run sdb.get sdb://secrets/db:password
#[function]
fn get(context: &Context, uri: Value) -> Result<Value> {
    call(context, "sdb.get", vec![uri])
}

/// Stores a value under `sdb://profile/key`. Returns `False` if that names no profile.
#[function]
fn set(context: &Context, uri: Value, value: Value) -> Result<Value> {
    call(context, "sdb.set", vec![uri, value])
}

/// Removes `sdb://profile/key`, which only the driver `cache` can.
#[function]
fn delete(context: &Context, uri: Value) -> Result<Value> {
    call(context, "sdb.delete", vec![uri])
}

/// The value of `sdb://profile/key`. If it has none, it is first given `length` random `chars`.
#[function]
fn get_or_set_hash(
    context: &Context,
    uri: Value,
    #[default(8)] length: Value,
    #[default("abcdefghijklmnopqrstuvwxyz0123456789!@#$%^&*(-_=+)")] chars: Value,
) -> Result<Value> {
    call(context, "sdb.get_or_set_hash", vec![uri, length, chars])
}
