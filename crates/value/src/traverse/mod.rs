//! Salt's paths into nested data, such as `ip_interfaces:eth0:0`, and matching along them.

mod matching;
#[cfg(test)]
mod tests;

pub use matching::{Comparison, DataPattern, PatternError};

use crate::{Map, Value, args, python};

pub const DEFAULT_DELIMITER: &str = ":";

/// Salt's `traverse_dict_and_list`: the value at `path`. An empty delimiter splits nothing.
pub fn get<'a>(data: &'a Map, path: &str, delimiter: &str) -> Option<&'a Value> {
    match path.split_once(delimiter) {
        Some((first, rest)) if !delimiter.is_empty() => {
            rest.split(delimiter).try_fold(entry(data, first)?, child)
        }
        _ => entry(data, path),
    }
}

/// One step of a path: a key of a map, a key of a map within a list, or a position in a list.
pub fn child<'a>(parent: &'a Value, key: &str) -> Option<&'a Value> {
    let Value::List(items) = parent else { return entry(parent.as_map()?, key) };
    let mut maps = items.iter().filter_map(Value::as_map);
    let Ok(index) = key.trim().parse::<i64>() else { return maps.find_map(|map| map.get(key)) };
    maps.find_map(|map| typed_entry(map, &index.into())).or_else(|| {
        let from_start = if index < 0 { index + items.len() as i64 } else { index };
        items.get(usize::try_from(from_start).ok()?)
    })
}

/// A key that is not there as text may be there as a number or a flag.
fn entry<'a>(map: &'a Map, key: &str) -> Option<&'a Value> {
    map.get(key).or_else(|| typed_entry(map, &args::yamlify(key)))
}

/// To Python, `1`, `1.0` and `True` are one key.
fn typed_entry<'a>(map: &'a Map, key: &Value) -> Option<&'a Value> {
    if !matches!(key, Value::Bool(_) | Value::Int(_) | Value::Float(_)) {
        return map.get(key);
    }
    let is_equal = |held| python::compare(held, key).is_some_and(|order| order.is_eq());
    map.iter().find_map(|(held, value)| is_equal(held).then_some(value))
}
