//! The `alternatives` module.

use std::fs;

use saltire_value::Value;

use crate::function::Function;
use crate::{Context, function, functions};

pub fn functions() -> Vec<Function<Context>> {
    functions![show_current]
}

/// The path that the alternative `name` stands for, or `False` if there is no such alternative.
#[function(quick)]
fn show_current(name: String) -> Value {
    let target = fs::read_link(format!("/etc/alternatives/{name}"));
    target.map_or(false.into(), |path| path.to_string_lossy().as_ref().into())
}
