//! `listen` and `listen_in`: reactions that wait for the end of the run.

use std::collections::HashMap;

use indexmap::IndexMap;
use saltire_value::{map, python};

use super::result::StateResult;
use crate::plan::target_of;
use crate::{Chunk, Plan};

/// The states that must react, and a failure for each reference to a state that does not exist.
pub(super) fn triggered<'a>(
    plan: &'a Plan,
    results: &IndexMap<String, StateResult>,
) -> (Vec<&'a Chunk>, Vec<(Chunk, StateResult)>) {
    let by_name = by_id_and_name(plan);
    let mut due = IndexMap::new();
    let mut unresolved = IndexMap::new();
    let has_changed =
        |chunk: &Chunk| results.get(&chunk.tag()).is_some_and(StateResult::has_changes);
    for chunk in plan.low_data() {
        for keyword in ["listen", "listen_in"] {
            for (kind, name) in chunk.each(keyword).iter().map(target_of) {
                let name = python::str(name);
                let named = by_name.get(&name).into_iter().flatten().copied();
                let others: Vec<_> =
                    named.filter(|other| kind == "id" || kind == other.module()).collect();
                if others.is_empty() && (keyword == "listen" || has_changed(chunk)) {
                    let (missing, failure) = missing(&kind, &name);
                    unresolved.insert(missing.tag(), (missing, failure));
                }
                for other in others {
                    let (listener, source) =
                        if keyword == "listen" { (chunk, other) } else { (other, chunk) };
                    if has_changed(source) {
                        due.entry(listener.tag()).or_insert(listener);
                    }
                }
            }
        }
    }
    (due.into_values().collect(), unresolved.into_values().collect())
}

fn by_id_and_name(plan: &Plan) -> HashMap<String, Vec<&Chunk>> {
    let mut index = HashMap::<_, Vec<_>>::new();
    for chunk in plan.low_data() {
        for key in [chunk.id(), chunk.name()] {
            index.entry(key).or_default().push(chunk);
        }
    }
    index
}

/// The call of `mod_watch` by which a state reacts.
pub(super) fn watcher(listener: &Chunk) -> Chunk {
    let mut watcher = listener.as_watcher();
    watcher.0.insert("__id__", format!("listener_{}", listener.id()));
    watcher
}

fn missing(kind: &str, name: &str) -> (Chunk, StateResult) {
    let chunk = Chunk(map! {
        "state" => "Listen_Error",
        "__id__" => format!("listen_{name}"),
        "name" => format!("listen_{kind}"),
        "fun" => "Listen_Error",
    });
    let mut failure =
        StateResult::failure(&chunk, format!("Referenced state {kind}: {name} does not exist"));
    failure.name = format!("listen_{kind}:{name}").into();
    failure.is_timed = false;
    (chunk, failure)
}
