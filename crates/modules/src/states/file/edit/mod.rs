//! The states that edit part of a file, and those that put its content together.

mod accumulated;
mod block;
mod comment;
mod ends;
mod keyvalue;
mod line;
mod replace;
mod serialize;
mod sources;

use saltire_value::{Value, map};

pub(super) use self::accumulated::Accumulators;
use super::arguments::{absolute, on_path, require_name};
use crate::function::Function;
use crate::states::{Report, State};
use crate::{Error, Result, functions};

const NO_CHANGES: &str = "No changes needed to be made";

pub(super) fn functions() -> Vec<Function<State>> {
    functions![
        accumulated::accumulated,
        block::blockreplace,
        comment::comment,
        comment::uncomment,
        ends::append,
        ends::prepend,
        keyvalue::keyvalue,
        line::line,
        replace::replace,
        serialize::serialize,
    ]
}

/// Runs `work` on a state's name, with `~` expanded.
fn named(state: &State, name: &str, work: impl FnOnce(&str) -> Result<Report>) -> Result<Report> {
    on_path(name, |path| require_name(path, state.chunk.function()).and_then(|()| work(path)))
}

fn require_file(path: &str) -> Result<()> {
    if absolute(path)?.exists() { Ok(()) } else { Err(not_found(path)) }
}

fn not_found(path: &str) -> Error {
    Error::Execution(format!("{path}: file not found"))
}

/// The report of an edit that gave `diff`, with the comment that a dry run has if there is one.
fn edited(state: &State, diff: Value, prediction: &str) -> Report {
    if !diff.is_truthy() {
        return Report::success(NO_CHANGES);
    }
    let report =
        if state.test { Report::pending(prediction) } else { Report::success("Changes were made") };
    report.with_changes(map! { "diff" => diff })
}
