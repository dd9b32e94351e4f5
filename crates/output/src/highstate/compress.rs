//! `state_compress_ids`: the states that one id stands for become one for each result.

use indexmap::IndexMap;
use saltire_value::{Map, Value, map, python};

use super::entry::{Entry, SEPARATOR};
use super::summary::rounded;

const NAME_PREFIX: &str = "state_compressed_";
const CHANGES: &str = "compressed changes";

/// A host whose results are not those of states keeps them as they are.
pub(super) fn by_id(hosts: &Map) -> Map {
    let compressed = |results: &Value| Some(states(results.as_map()?)?.into());
    let host = |(host, results): (&Value, &Value)| {
        (host.clone(), compressed(results).unwrap_or_else(|| results.clone()))
    };
    hosts.iter().map(host).collect()
}

/// How many states a compressed one stands for, and how many of those changed, if any did.
pub(super) fn group(entry: &Entry) -> Option<(u64, u64)> {
    entry.name.strip_prefix(NAME_PREFIX)?;
    let states: u32 = entry.id.strip_suffix(')')?.rsplit_once('(')?.1.parse().ok()?;
    let changed = entry.get("changes").and_then(|changes| changes.get(CHANGES)?.as_map());
    Some((states.into(), changed.map_or(1, |changed| changed.len().max(1) as u64)))
}

fn states(results: &Map) -> Option<Map> {
    let mut groups = IndexMap::<_, Vec<_>>::new();
    for (tag, result) in results {
        let module = tag.as_str()?.split(SEPARATOR).next()?;
        let [id, sls, outcome] =
            ["__id__", "__sls__", "result"].map(|key| result.get(key).map(python::str));
        groups.entry((module, id?, sls?, outcome?)).or_default().push((tag, result.as_map()?));
    }
    let mut compressed = Map::new();
    for ((module, id, sls, outcome), members) in groups {
        let ((tag, first), others) = members.split_first()?;
        if others.is_empty() {
            compressed.insert((*tag).clone(), (*first).clone());
            continue;
        }
        let function = tag.as_str()?.rsplit(SEPARATOR).next()?;
        let (id, name) =
            (format!("{id} ({})", members.len()), format!("{NAME_PREFIX}{sls}_{id}_{outcome}"));
        let merged =
            others.iter().try_fold((*first).clone(), |merged, (_, other)| merge(merged, other))?;
        compressed.insert([module, &id, &name, function].join(SEPARATOR), merged);
    }
    Some(compressed)
}

fn merge(mut merged: Map, other: &Map) -> Option<Map> {
    for key in ["__run_num__", "start_time"] {
        if python::compare(other.get(key)?, merged.get(key)?)?.is_lt() {
            merged.insert(key, other.get(key)?.clone());
        }
    }
    let took = merged.get("duration")?.as_number()? + other.get("duration")?.as_number()?;
    merged.insert("duration", rounded(took, 3));
    if let Some(changes) = other.get("changes").filter(|changes| changes.is_truthy()) {
        let mut by_name = match merged.remove("changes").filter(Value::is_truthy) {
            None => Map::new(),
            Some(Value::Map(mut all)) if all.contains_key(CHANGES) => {
                all.remove(CHANGES)?.into_map()?
            }
            Some(own) => map! { merged.get("name")?.clone() => own },
        };
        by_name.insert(other.get("name")?.clone(), changes.clone());
        merged.insert("changes", map! { CHANGES => by_name });
    }
    Some(merged)
}
