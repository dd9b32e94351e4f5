//! git repositories, and git's settings.

mod config;
mod detached;
mod goal;
mod latest;
mod presence;
mod target;
mod update;

use saltire_value::{Map, Value, map};

use super::{Report, State};
use crate::function::Function;
use crate::{Error, Result, functions};

pub fn functions() -> Vec<Function<State>> {
    functions![
        latest::latest,
        detached::detached,
        presence::cloned,
        presence::present,
        config::config_set,
        config::config_unset,
    ]
}

/// What a state has done so far, or in a dry run would have. A failure reports it too.
#[derive(Default)]
struct Journal {
    notes: Vec<String>,
    changes: Map,
}

impl Journal {
    /// Runs a state, whose report gets the changes that were noted.
    fn keep(work: impl FnOnce(&mut Self) -> Result<Report>) -> Result<Report> {
        let mut journal = Self::default();
        let outcome = work(&mut journal);
        let has_stopped = outcome.is_err() && !journal.notes.is_empty();
        let mut report = Report::settle(outcome)?;
        if has_stopped {
            report.comment += &format!("\n\nChanges already made: {}", journal.story());
        }
        Ok(report.with_changes(journal.changes))
    }

    fn note(&mut self, note: impl Into<String>) {
        self.notes.push(note.into());
    }

    fn moved(&mut self, key: &str, old: impl Into<Value>, new: impl Into<Value>) {
        self.changes.insert(key, map! { "old" => old.into(), "new" => new.into() });
    }

    fn story(&self) -> String {
        self.notes.join(". ") + if self.notes.len() > 1 { "." } else { "" }
    }
}

fn short(commit: &str) -> &str {
    commit.get(..7).unwrap_or(commit)
}

/// Whether `rev` could be the start of a commit's id.
fn is_id(rev: &str) -> bool {
    rev.len() <= 64 && rev.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// For `map_err`: git's complaint, after `words` as they are.
fn after(words: &str) -> impl FnOnce(Error) -> Error {
    move |cause| Error::Execution(format!("{words}{cause}"))
}
