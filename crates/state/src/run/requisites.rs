//! Whether a state runs, given how the states that it depends on came out.

use indexmap::IndexSet;

use super::result::StateResult;
use crate::Chunk;
use crate::keywords::Requisite;

pub(super) struct Dependency<'a> {
    pub(super) kind: Requisite,
    pub(super) chunk: &'a Chunk,
    /// For a `prereq`, that of the dry run.
    pub(super) result: &'a StateResult,
}

pub(super) enum Verdict {
    Run {
        /// As in a [`Task`](super::attempt::Task).
        triggers: Option<Vec<Chunk>>,
    },
    Skip(StateResult),
}

/// `probe` is the state's own dry run, if a `prereq` asked for one.
pub(super) fn judge(
    chunk: &Chunk,
    dependencies: &[Dependency],
    probe: Option<&StateResult>,
) -> Verdict {
    use Requisite::*;
    let of = |kind| dependencies.iter().filter(move |it| it.kind == kind).map(|it| it.result);
    let any = |kind, test: fn(&StateResult) -> bool| of(kind).any(test);
    let has_failed = StateResult::has_failed;
    let has_changed = |it: &StateResult| !it.has_failed() && it.has_changes();
    let has_succeeded = |it: &StateResult| it.outcome == Some(true);
    let skip = |comment| Verdict::Skip(StateResult::not_run(chunk, true, comment));

    let all_failed =
        |kind| any(kind, has_failed) && !any(kind, |it| !it.has_failed() && it.has_run);
    if [Require, Watch, Prereq].into_iter().any(|kind| any(kind, has_failed))
        || [RequireAny, WatchAny].into_iter().any(all_failed)
    {
        return Verdict::Skip(failure(chunk, dependencies, probe));
    }

    let changes_came = any(OnChanges, has_changed) || any(OnChangesAny, has_changed);
    let change_is_due = any(Prereq, |it| it.outcome.is_none());
    let is_called_off = dependencies.iter().any(|it| it.result.is_flagged("skip_req"));
    if is_called_off && (changes_came || change_is_due) {
        return skip("State was not run because requisites were skipped by another state");
    }
    if any(Prereq, has_succeeded) {
        return if change_is_due {
            Verdict::Run { triggers: None }
        } else {
            skip("No changes detected")
        };
    }

    let is_watching = any(Watch, has_changed) || any(WatchAny, has_changed);
    let none_failed =
        |kind| any(kind, has_succeeded) && !any(kind, |it| it.outcome != Some(true) && it.has_run);
    let lacks_failure =
        none_failed(OnFail) || none_failed(OnFailAny) || any(OnFailAll, has_succeeded);
    if lacks_failure && (!changes_came || !is_watching) {
        skip("State was not run because onfail req did not change")
    } else if !changes_came && of(OnChanges).chain(of(OnChangesAny)).next().is_some() {
        skip("State was not run because none of the onchanges reqs changed")
    } else {
        let watched = dependencies.iter().filter(|it| it.kind == Watch && has_changed(it.result));
        let triggers = || watched.map(|it| it.chunk.clone()).collect();
        Verdict::Run { triggers: (is_watching && !is_called_off).then(triggers) }
    }
}

fn failure(chunk: &Chunk, dependencies: &[Dependency], probe: Option<&StateResult>) -> StateResult {
    let failed = dependencies.iter().filter(|it| it.result.has_failed());
    let names: IndexSet<_> =
        failed.map(|it| format!("{}.{}", it.chunk.sls(), it.chunk.id())).collect();
    let comment = format!("One or more requisite failed: {}", Vec::from_iter(names).join(", "));
    // As in Salt, a state that has had its dry run reports that, less the changes that it never made.
    match probe {
        Some(probe) => {
            StateResult { changes: Default::default(), is_timed: false, ..probe.clone() }
        }
        None => StateResult::not_run(chunk, false, comment),
    }
}
