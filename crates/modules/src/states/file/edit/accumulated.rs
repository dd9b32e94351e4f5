//! Text that several states gather for one file.

use std::cell::RefCell;
use std::collections::HashMap;

use indexmap::IndexMap;
use saltire_value::merge::equal_in_python;
use saltire_value::{Map, Value, python};

use crate::function;
use crate::function::Kwargs;
use crate::states::{Report, State};

/// A run's accumulators, by file and then by name.
#[derive(Default)]
pub(crate) struct Accumulators(RefCell<HashMap<String, IndexMap<String, Accumulator>>>);

#[derive(Default)]
struct Accumulator {
    items: Vec<Value>,
    /// The states that it named in `require_in` and `watch_in`.
    readers: Vec<String>,
}

impl Accumulators {
    /// What a template of the file sees as `accumulator`, if anything was gathered for it.
    pub(crate) fn for_template(&self, file: &str) -> Option<Map> {
        let all = self.0.borrow();
        Some(all.get(file)?.iter().map(|(name, one)| (name, one.items.clone())).collect())
    }

    /// The lines that were gathered for the state `id`, or if none name it, for its whole file.
    pub(super) fn for_block(&self, file: &str, id: &str) -> Vec<String> {
        let all = self.0.borrow();
        let of_file = || all.get(file).into_iter().flat_map(IndexMap::values);
        let names_it = |one: &Accumulator| one.readers.iter().any(|reader| reader == id);
        let is_named = of_file().any(names_it);
        let chosen = of_file().filter(|one| !is_named || names_it(one));
        chosen.flat_map(|one| &one.items).map(python::str).collect()
    }
}

/// Gathers `text`, or a list of texts, for the state that manages `filename`.
///
/// That state must be named in `require_in` or `watch_in`. A template of `file.managed` finds the
/// list as `accumulator[name]`, and `file.blockreplace` adds it to its content.
#[function]
fn accumulated(
    state: &State,
    name: String,
    filename: String,
    text: Value,
    kwargs: Kwargs,
) -> Report {
    kwargs.warn_unused();
    let items = match text {
        _ if name.is_empty() => return Report::failure("Must provide name to file.accumulated"),
        Value::Null => return Report::failure("No text supplied for accumulator"),
        Value::List(items) => items,
        one => vec![one],
    };
    let readers = [state.chunk.each("require_in"), state.chunk.each("watch_in")].concat();
    let is_file_state = |reader: &Value| {
        reader.get("file").is_some() || reader.as_str().is_some_and(|id| id.contains("file"))
    };
    if !readers.iter().any(is_file_state) {
        let (sls, id) = (state.chunk.sls(), state.chunk.id());
        return Report::failure(format!("Orphaned accumulator {name} in {sls}:{id}"));
    }
    let charged = format!("Accumulator {name} for file {filename} was charged by text");
    let all = state.memo::<Accumulators>();
    let mut all = all.0.borrow_mut();
    let accumulator = all.entry(filename).or_default().entry(name).or_default();
    let ids = readers.iter().filter_map(Value::as_map).flat_map(|reader| reader.values());
    accumulator.readers.extend(ids.map(python::str));
    let before = accumulator.items.len();
    for item in items {
        if !accumulator.items.iter().any(|held| equal_in_python(held, &item)) {
            accumulator.items.push(item);
        }
    }
    Report::success(if accumulator.items.len() > before { charged } else { String::new() })
}
