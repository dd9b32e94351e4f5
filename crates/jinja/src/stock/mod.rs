//! Jinja2's own filters, tests and globals.

mod globals;
mod html;
mod links;
mod numbers;
mod predicates;
mod selection;
mod sequences;
mod text;
pub(crate) mod wrap;

pub(crate) use globals::Namespace;

use crate::{Args, Environment, Result, Session, Value};

type Filters = &'static [(&'static str, fn(&Session, Value, Args) -> Result<Value>)];

pub(crate) fn register(environment: &mut Environment) {
    let tables =
        [html::FILTERS, numbers::FILTERS, selection::FILTERS, sequences::FILTERS, text::FILTERS];
    for (name, filter) in tables.into_iter().flatten() {
        environment.add_filter(name, filter);
    }
    predicates::register(environment);
    globals::register(environment);
}

/// The keys and values of what a filter calls `.items()` on.
fn pairs(value: &Value) -> Result<Vec<(Value, Value)>> {
    let refusal = || error!("'{}' object has no attribute 'items'", value.type_name());
    value.defined()?.mapping_pairs()?.ok_or_else(refusal)
}

/// Python's `\w`.
fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}
