//! From declarations to one chunk for each call.

use indexmap::IndexSet;
use saltire_value::{Map, Value, map};

use super::{Declaration, High};
use crate::Chunk;
use crate::origin::Origin;

impl High {
    pub(super) fn chunks(&self) -> Vec<(Chunk, Origin)> {
        let mut all = Vec::new();
        for (id, declaration) in self.declarations.iter().filter(|(id, _)| !id.starts_with("__")) {
            for (module, items) in declaration.states() {
                let chunks = chunks_of(id, declaration, module, items);
                all.extend(chunks.into_iter().map(|chunk| (chunk, declaration.origin.clone())));
            }
        }
        all
    }
}

fn chunks_of(id: &str, declaration: &Declaration, module: &str, items: &[Value]) -> Vec<Chunk> {
    let Some(function) = items.iter().find_map(Value::as_str) else { return Vec::new() };
    let mut shared = map! { "state" => module, "name" => id };
    for key in ["__sls__", "__env__", "__sls_included_from__"] {
        shared.extend(declaration.body.get(key).map(|value| (key.into(), value.clone())));
    }
    shared.insert("__id__", id);

    let mut names = IndexSet::new();
    for (key, value) in items.iter().filter_map(Value::as_map).flatten() {
        match key.as_str() {
            Some("names") => names.extend(value.as_list().unwrap_or_default()),
            Some("state") => {}
            Some("name") if value.as_str().is_none() => _ = shared.insert("name", id),
            _ => _ = shared.insert(key.clone(), value.clone()),
        }
    }

    let mut all: Vec<Map> =
        (1..).zip(names).map(|(position, entry)| named(&shared, entry, position)).collect();
    if all.is_empty() {
        all.push(shared);
    }
    all.iter_mut().for_each(|low| _ = low.insert("fun", function));
    all.into_iter().map(Chunk).collect()
}

/// An entry of `names` is a name, or a map from a name to arguments of its own.
fn named(shared: &Map, entry: &Value, position: i64) -> Map {
    let mut low = shared.clone();
    let (name, own) = entry.as_map().and_then(|map| map.first()).unwrap_or((entry, &Value::Null));
    low.insert("name", name.clone());
    let own = own.one_or_many();
    low.extend(own.iter().filter_map(Value::as_map).flat_map(Map::clone));
    low.insert("name_order", position);
    low
}
