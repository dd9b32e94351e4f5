//! A formula's default settings, and merging others over them.

use std::fs;

use saltire_value::traverse::{self, DEFAULT_DELIMITER};
use saltire_value::{Map, Value, json, yaml};

use crate::files::Client;
use crate::function::Function;
use crate::{Context, Error, Result, function, functions};

pub fn functions() -> Vec<Function<Context>> {
    functions![get, merge, update, deepcopy]
}

/// A value from the `defaults.yaml` or `defaults.json` of a formula in `base`, or `default`.
///
/// `key` is the formula's folder, then a path in the file. The file is not a template.
///
///     salt '*' defaults.get nginx:server:port
#[function]
fn get(context: &Context, key: String, #[default("")] default: Value) -> Result<Value> {
    let (formula, path) = key.split_once(DEFAULT_DELIMITER).unwrap_or((&key, ""));
    let defaults = load(context, formula)?;
    if path.is_empty() {
        return Ok(defaults);
    }
    let found = path.split(DEFAULT_DELIMITER).try_fold(&defaults, traverse::child);
    Ok(found.cloned().unwrap_or(default))
}

fn load(context: &Context, formula: &str) -> Result<Value> {
    let client = Client::new(context, Some("base".to_owned()));
    for format in ["yaml", "json"] {
        let url = format!("salt://{formula}/defaults.{format}");
        let Some(local) = client.cache(&url)? else { continue };
        let text = fs::read_to_string(&local).map_err(Error::on(&local))?;
        let data = match format {
            "yaml" => yaml::load(&text).map_err(Error::during(&url))?,
            _ => json::load(&text).map_err(Error::during(&url))?,
        };
        return Ok(if data.is_truthy() { data } else { Map::new().into() });
    }
    Ok(Value::Null)
}

/// Merges the dict `src` into `dest` at every depth, and returns that.
///
/// In a template, `dest` itself changes unless `in_place=False`. `None` counts as an empty dict
/// unless `convert_none=False`.
#[function(quick)]
fn merge(
    dest: Value,
    src: Value,
    #[default(false)] merge_lists: Value,
    #[default(true)] in_place: Value,
    #[default(true)] convert_none: Value,
) -> Result<Value> {
    merged("defaults.merge", &[dest, src, merge_lists, in_place, convert_none])
}

/// Merges each value of the dict `dest` over its own copy of `defaults`, as `defaults.merge` would.
#[function(quick)]
fn update(
    dest: Value,
    defaults: Value,
    #[default(true)] merge_lists: Value,
    #[default(true)] in_place: Value,
    #[default(true)] convert_none: Value,
) -> Result<Value> {
    merged("defaults.update", &[dest, defaults, merge_lists, in_place, convert_none])
}

/// A copy of `source` that shares no list or dict with it.
#[function(quick)]
fn deepcopy(source: Value) -> Value {
    source
}

/// Templates call these functions on their own values, so that is where they are written.
pub(super) fn merged(function: &str, arguments: &[Value]) -> Result<Value> {
    saltire_render::merge_data(function, arguments).map_err(Error::Signature)
}
