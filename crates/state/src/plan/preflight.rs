//! What can be known to fail before anything has been changed.

use indexmap::IndexSet;
use saltire_value::Value;

use super::{Catalogue, Plan};
use crate::keywords::global_arguments;
use crate::origin::{Origin, suggestion};
use crate::run::slots;
use crate::{Chunk, Errors, is_global_argument};

impl Plan {
    /// An error for each function that the run needs and the minion lacks.
    pub fn preflight(&self, catalogue: &dyn Catalogue) -> Errors {
        let chunks: IndexSet<_> = self.order.iter().map(|node| node.chunk()).collect();
        let faults = chunks
            .into_iter()
            .flat_map(|at| faults(&self.chunks[at], &self.origins[at], catalogue));
        faults.collect::<IndexSet<_>>().into_iter().collect()
    }
}

fn faults(chunk: &Chunk, origin: &Origin, catalogue: &dyn Catalogue) -> Errors {
    let mut errors = Errors::new();
    let (state, id, sls) = (chunk.full_function(), chunk.id(), chunk.sls());
    if !catalogue.has_state(&state) {
        let (place, hint) =
            (origin.describe(chunk.function()), suggestion(&state, catalogue.states()));
        errors.push(format!("State '{state}' was not found in SLS '{sls}'{place}{hint}"));
    }
    for function in functions_called(chunk).into_iter().filter(|name| !catalogue.has_function(name))
    {
        let (place, hint) =
            (origin.describe(&function), suggestion(&function, catalogue.functions()));
        errors.push(format!(
            "Function '{function}', which '{id}' in SLS '{sls}' calls, was not found{place}{hint}"
        ));
    }
    for argument in unsupported_arguments(chunk, |name| catalogue.has_state(name)) {
        let place = origin.describe(argument);
        errors.push(format!(
            "Saltire does not support the argument '{argument}' of '{id}' in SLS '{sls}'{place}"
        ));
    }
    warn_of_misspelt_requisites(chunk, origin);
    errors
}

/// Those that Salt's runner acts on, and that have nothing to act on here.
pub fn unsupported_arguments(chunk: &Chunk, has_state: impl Fn(&str) -> bool) -> Vec<&'static str> {
    let has_beacon = has_state(&chunk.as_beacon().full_function());
    let unsupported = ["provider"].into_iter().chain((!has_beacon).then_some("beacon"));
    unsupported.filter(|argument| chunk.is_set(argument)).collect()
}

/// The execution functions that a chunk names.
fn functions_called(chunk: &Chunk) -> Vec<String> {
    let conditions = ["onlyif", "unless"].into_iter().flat_map(|key| chunk.each(key));
    let mut names: Vec<_> =
        conditions.filter_map(|it| it.get("fun")?.as_str()).map(str::to_owned).collect();
    names.extend(slots::functions(&chunk.0));
    if chunk.module() == "module" && chunk.calls_by_name() {
        names.extend(Some(chunk.name()).filter(|name| !name.starts_with(slots::PREFIX)));
    } else if chunk.module() == "module" {
        let keys = chunk.0.keys().filter_map(Value::as_str).filter(|key| key.contains('.'));
        names.extend(keys.map(|key| key.split(':').next().unwrap_or(key).to_owned()));
    }
    names
}

/// Most functions take any argument, so Salt runs a state with `required_in` as if it had none.
fn warn_of_misspelt_requisites(chunk: &Chunk, origin: &Origin) {
    let lists = chunk.0.iter().filter(|(_, value)| value.as_list().is_some());
    for key in lists
        .filter_map(|(key, _)| key.as_str())
        .filter(|key| key.len() > 4 && !is_global_argument(key))
    {
        let hint = suggestion(key, global_arguments());
        if !hint.is_empty() {
            tracing::warn!("'{key}' is no requisite{}{hint}", origin.describe(key));
        }
    }
}
