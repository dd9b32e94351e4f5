//! The filters, tests and globals that Salt adds to Jinja2's, or puts in their place.

mod combinations;
mod dates;
mod dicts;
mod formats;
mod hashes;
mod host;
mod lists;
mod network;
mod query;
mod random;
mod regex;
mod set;
mod text;
mod xml;
mod yaml;

use std::collections::HashSet;

use saltire_jinja::limits::Walk;
use saltire_jinja::{
    Args, Dict, Environment, Error, ErrorKind, Result, Session, Value, error, fail,
};

type Filters = &'static [(&'static str, fn(&Session, Value, Args) -> Result<Value>)];

pub(super) fn install(environment: &mut Environment) {
    let tables = [
        dates::FILTERS,
        dicts::FILTERS,
        hashes::FILTERS,
        host::FILTERS,
        lists::FILTERS,
        network::FILTERS,
        query::FILTERS,
        random::FILTERS,
        regex::FILTERS,
        text::FILTERS,
        yaml::SCALAR_FILTERS,
    ];
    for (name, filter) in tables.into_iter().flatten() {
        environment.add_filter(name, filter);
    }
    // These pass on what is undefined at any depth, so that `default` can follow them.
    let tables = [combinations::FILTERS, formats::FILTERS, xml::FILTERS, yaml::FILTERS];
    for (name, filter) in tables.into_iter().flatten() {
        environment.add_filter(name, |session, value, args| {
            let mut missing = Missing::default();
            missing.search(&value, &mut Walk::default())?;
            if missing.messages.is_empty() {
                return filter(session, value, args);
            }
            Ok(session.undefined(missing.messages.join("\n")))
        });
    }
    environment.add_test("match", regex::matches);
    environment.add_test("list", |_, value, args| args.none("list").map(|()| is_list(&value)));
    environment.add_global("raise", Value::function(raise));
    environment.add_global("ifelse", Value::function(host::ifelse));
}

fn raise(_: &Session, args: Args) -> Result<Value> {
    let ([message], []) = args.bind("raise", ["msg"], [])?;
    fail!("{}", message.to_text()?)
}

/// The undefined values within a value.
#[derive(Default)]
struct Missing {
    messages: Vec<String>,
    seen: HashSet<usize>,
}

impl Missing {
    fn search(&mut self, value: &Value, walk: &mut Walk) -> Result<()> {
        if !value.identity().is_some_and(|identity| self.seen.insert(identity)) {
            return Ok(());
        }
        let children = match value {
            Value::List(_) | Value::Tuple(_) => value.to_vec()?,
            Value::Dict(dict) => dict.pairs().into_iter().map(|(_, item)| item).collect(),
            _ => {
                self.messages.extend(value.usable().err().map(|error| error.message().to_owned()));
                return Ok(());
            }
        };
        walk.enter(children.len(), |walk| {
            children.iter().try_for_each(|item| self.search(item, walk))
        })
    }
}

/// A filter that takes no arguments.
macro_rules! plain {
    ($name:literal, |$value:ident| $body:expr) => {
        ($name, |_, $value, args| {
            args.none($name)?;
            Ok(Value::from($body))
        })
    };
}
use plain;

fn is_list(value: &Value) -> bool {
    matches!(value, Value::List(_))
}

/// The text of a value that must be a string.
fn string(value: &Value) -> Result<&str> {
    let refusal = || error!("expected a string, not '{}'", value.type_name());
    value.defined()?.as_str().ok_or_else(refusal)
}

/// The content of a string or of bytes.
fn bytes(value: &Value) -> Result<&[u8]> {
    match value.defined()? {
        Value::Bytes(bytes) => Ok(bytes),
        Value::Str(text) | Value::Markup(text) => Ok(text.as_bytes()),
        other => fail!("expected str, bytes, or bytearray not <class '{}'>", other.type_name()),
    }
}

/// The text of a string, or of bytes that are UTF-8.
fn decoded(value: &Value) -> Result<&str> {
    str::from_utf8(bytes(value)?).map_err(failure)
}

fn dict(value: &Value) -> Result<&Dict> {
    match value.defined()? {
        Value::Dict(dict) => Ok(dict),
        other => fail!("expected a dict, not '{}'", other.type_name()),
    }
}

fn record<const N: usize>(entries: [(&str, Value); N]) -> Value {
    Value::Dict(entries.into_iter().map(|(key, value)| (key.into(), value)).collect())
}

fn method(session: &Session, value: &Value, name: &str, arguments: Vec<Value>) -> Result<Value> {
    value.attribute(session, name)?.call(session, arguments.into())
}

fn failure(cause: impl ToString) -> Error {
    Error::new(ErrorKind::Python, cause.to_string())
}
