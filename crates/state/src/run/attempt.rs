//! Running one state whose requisites are met.

use std::time::Instant;

use saltire_value::python;

use super::machine::{Invocation, Machine};
use super::result::{StateResult, now};
use super::retry::Retry;
use super::{RunOptions, conditions, slots};
use crate::Chunk;

pub(super) struct Task {
    pub(super) chunk: Chunk,
    /// If set, `mod_watch` follows when the state itself changes nothing. These are the chunks under
    /// `watch` that reported changes.
    pub(super) triggers: Option<Vec<Chunk>>,
    pub(super) test: bool,
    pub(super) mock: bool,
    /// Whether `onlyif`, `unless` and `creates` have let it through already.
    pub(super) is_cleared: bool,
}

impl Task {
    pub(super) fn new(chunk: &Chunk, options: &RunOptions) -> Self {
        let RunOptions { test, mock, .. } = *options;
        Self { chunk: chunk.clone(), triggers: None, test, mock, is_cleared: false }
    }

    pub(super) fn perform(&self, machine: &dyn Machine) -> StateResult {
        let own = self.with_retries(&self.chunk, machine);
        if self.triggers.is_none() || own.has_changes() || own.is_flagged("skip_watch") {
            return own;
        }
        let mut reaction = self.with_retries(&self.chunk.as_watcher(), machine);
        reaction.calls += own.calls;
        reaction
    }

    /// The dry run for a `prereq`.
    pub(super) fn probe(self, machine: &dyn Machine) -> StateResult {
        let dry = Self { test: true, ..self };
        dry.once(&dry.chunk, machine)
    }

    /// Tests the conditions now, and gives the result if they settle it.
    pub(super) fn check_beforehand(&mut self, machine: &dyn Machine) -> Option<StateResult> {
        self.is_cleared = true;
        as_its_user(&self.chunk, machine, || conditions::hold_back(&self.chunk, machine))
            .unwrap_or_else(|error| Some(exception(&self.chunk, &error)))
    }

    fn with_retries(&self, chunk: &Chunk, machine: &dyn Machine) -> StateResult {
        let once = || self.once(chunk, machine);
        match chunk.get("retry").map(Retry::from) {
            None => once(),
            Some(retry) if self.test => retry.announce(once()),
            Some(retry) => retry.repeat(once),
        }
    }

    fn once(&self, chunk: &Chunk, machine: &dyn Machine) -> StateResult {
        let (start_time, start) = (now(), Instant::now());
        let is_secret = chunk.is_set("no_log");
        let shown = if is_secret { chunk.id() } else { chunk.name() };
        tracing::info!("Executing state {} for [{}]", chunk.full_function(), shown.trim());
        let mut result = match machine.misfit(chunk) {
            Some(misfit) => StateResult::failure(chunk, misfit),
            None => as_its_user(chunk, machine, || self.call(chunk, machine))
                .unwrap_or_else(|error| exception(chunk, &error)),
        };
        if is_secret {
            result = result.masked();
        }
        log(&result);
        StateResult { start_time, duration: start.elapsed(), ..result }
    }

    fn call(&self, chunk: &Chunk, machine: &dyn Machine) -> Result<StateResult, String> {
        let held_back = if self.is_cleared { None } else { conditions::hold_back(chunk, machine)? };
        let mut result = match held_back {
            Some(result) => result,
            None if self.mock => StateResult::new(chunk, Some(true), "Not called, mocked"),
            None => {
                let chunk = &slots::fill(chunk, machine)?;
                let invocation = Invocation {
                    chunk,
                    test: self.test,
                    triggers: self.triggers.as_deref().unwrap_or_default(),
                };
                StateResult::reported(chunk, machine.call_state(&invocation)?)
            }
        };
        if !machine.handles(chunk, "check_cmd") {
            conditions::check_afterwards(chunk, machine, &mut result)?;
        }
        Ok(result)
    }
}

/// `runas` holds for a state's conditions, slots and `check_cmd` as well as for its function.
fn as_its_user<T>(chunk: &Chunk, machine: &dyn Machine, work: impl FnOnce() -> T) -> T {
    machine.run_commands_as(chunk.get("runas").filter(|user| user.is_truthy()).map(python::str));
    let outcome = work();
    machine.run_commands_as(None);
    outcome
}

fn exception(chunk: &Chunk, error: &str) -> StateResult {
    StateResult::failure(chunk, format!("An exception occurred in this state: {error}"))
}

/// Changes hold diffs and commands' output, and so any secret. Only their names are logged.
fn log(result: &StateResult) {
    let summary = || match result.has_changes() {
        true => {
            let names: Vec<_> = result.changes.keys().map(python::str).collect();
            format!("{} (changes: {})", result.comment, names.join(", "))
        }
        false => result.comment.clone(),
    };
    if result.has_failed() {
        tracing::error!("{}", summary());
    } else {
        tracing::info!("{}", summary());
    }
}
