//! Ways of looking things up that grains, pillar and options share.

use saltire_value::merge::{self, Lists};
use saltire_value::pattern::Glob;
use saltire_value::{Map, Value, python, traverse};

use crate::function::one_or_many;
use crate::{Error, Result};

/// The value at `path`: text with delimiters in it, a list of steps, or any other single key.
pub(crate) fn at<'a>(data: &'a Map, path: &Value, delimiter: &str) -> Option<&'a Value> {
    match path {
        Value::Str(path) => traverse::get(data, path, delimiter),
        Value::List(steps) => {
            let (first, rest) = steps.split_first()?;
            let first = traverse::get(data, &python::str(first), "")?;
            rest.iter().try_fold(first, |parent, step| traverse::child(parent, &python::str(step)))
        }
        key => data.get(key),
    }
}

/// Each of `paths`, with its value.
pub(super) fn each(data: &Map, paths: Vec<Value>, delimiter: &str, default: &Value) -> Map {
    let entry = |path| {
        let value = at(data, &path, delimiter).unwrap_or(default).clone();
        (path, value)
    };
    paths.into_iter().map(entry).collect()
}

/// What `filter_by` gives, for the grain or the pillar value `subject`.
pub(super) fn filter_by(
    table: &Map,
    subject: Option<&Value>,
    overrides: Option<Value>,
    default: &Value,
    base: Option<Value>,
) -> Result<Value> {
    layer(base.and_then(|base| table.get(&base)), choose(table, subject, default), overrides)
}

/// The first entry of `table` whose key, as a glob, matches `subject` or an item of it.
fn choose(table: &Map, subject: Option<&Value>, default: &Value) -> Value {
    let subjects = subject.map_or(&[][..], one_or_many);
    let entry_for = |subject: String| {
        let mut entries = table.iter();
        entries
            .find(|(key, _)| Glob::new(&python::str(key)).matches(&subject))
            .map(|(_, entry)| entry)
    };
    let chosen =
        subjects.iter().map(python::str).filter_map(entry_for).find(|entry| !entry.is_null());
    chosen.or(table.get(default)).cloned().unwrap_or_default()
}

/// Merges `chosen` over `base`, and `overrides` over both.
fn layer(base: Option<&Value>, chosen: Value, overrides: Option<Value>) -> Result<Value> {
    let chosen = match (base, chosen) {
        (Some(base), Value::Null) => base.clone(),
        (Some(Value::Map(base)), Value::Map(chosen)) => {
            merged(base.clone(), chosen, Lists::Replace)
        }
        (Some(Value::Map(_)), _) => {
            return Err(salt_exception(
                "filter_by default and look-up values must both be dictionaries.",
            ));
        }
        (_, chosen) => chosen,
    };
    overlay(chosen, overrides, Lists::Replace)
}

/// Applies the `merge` argument of a `filter_by` function.
pub(super) fn overlay(chosen: Value, overrides: Option<Value>, lists: Lists) -> Result<Value> {
    match (chosen, overrides.filter(Value::is_truthy)) {
        (chosen, None) => Ok(chosen),
        (Value::Null, Some(Value::Map(overrides))) => Ok(overrides.into()),
        (Value::Map(chosen), Some(Value::Map(overrides))) => Ok(merged(chosen, overrides, lists)),
        (_, Some(Value::Map(_))) => Err(Error::Signature(
            "Cannot update using non-dict types in dictupdate.update()".to_owned(),
        )),
        _ => Err(salt_exception("filter_by merge argument must be a dictionary.")),
    }
}

pub(super) fn merged(mut base: Map, overrides: Map, lists: Lists) -> Value {
    merge::update(&mut base, overrides, lists);
    base.into()
}

pub(super) fn lists(merge_lists: bool) -> Lists {
    if merge_lists { Lists::Merge } else { Lists::Replace }
}

pub(super) fn salt_exception(message: &str) -> Error {
    Error::Exception(format!("SaltException: {message}"))
}
