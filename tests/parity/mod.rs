//! Saltire's commands must print what Salt's print, and exit as they do. See README.md here.

mod case;
mod normalise;
mod recording;
mod run;
mod steps;

use std::sync::Mutex;
use std::thread;

use self::case::{Case, Setup, Suite};
use self::recording::{RECORD, Recording};
use self::run::{Batch, Transcript};
pub use self::steps::summarise;
use crate::support::Implementation::{self, Saltire};
use crate::support::available;

#[test]
fn saltire_does_what_was_recorded() {
    let suites = Suite::selected();
    let batches = suites.iter().flat_map(|suite| suite.batches(|case| !case.live));
    check(batches, |batch| against_recording(batch, Saltire));
}

#[test]
fn saltire_does_what_salt_does_on_this_host() {
    let suites = Suite::selected();
    if !available(&suites.iter().map(Suite::oracle).collect::<Vec<_>>()) {
        return;
    }
    check(suites.iter().flat_map(|suite| suite.batches(|case| case.live)), |batch| {
        let cases = batch.run(batch.suite.oracle()).into_iter().zip(batch.run(Saltire));
        cases.filter_map(|(salt, ours)| ours.difference_from(&salt.text)).collect()
    });
}

/// One case from each file, though only from the first of those that need a whole fleet.
#[test]
fn salt_still_does_what_was_recorded() {
    let suites = Suite::selected();
    if !available(&suites.iter().map(Suite::oracle).collect::<Vec<_>>()) {
        return;
    }
    let (fleets, lone): (Vec<_>, Vec<_>) = suites.iter().partition(|s| s.setup == Setup::Fleet);
    let sample = lone.into_iter().chain(fleets.into_iter().take(1)).filter_map(|suite| {
        let first = suite.cases.iter().find(|case| !case.live && suite.is_selected(case))?;
        Some(Batch { suite, cases: vec![first] })
    });
    check(sample, |batch| against_recording(batch, batch.suite.oracle()));
}

/// Records the cases that are new or have changed.
#[test]
#[ignore = "it rewrites the recordings"]
fn record() {
    let suites = Suite::selected();
    let batches = suites.iter().flat_map(|suite| {
        let recording = Recording::load(suite);
        recording.save();
        let is_new = |case: &Case| !case.live && recording.get(case).is_none();
        match suite.setup {
            // What one case does to a fleet, the next one sees, so they are recorded together.
            Setup::Fleet if suite.cases.iter().any(is_new) => suite.whole(|case| !case.live),
            _ => suite.batches(is_new),
        }
    });
    let one_writer = Mutex::new(());
    check(batches, |batch| {
        let transcripts = batch.run(batch.suite.oracle());
        let _writing = one_writer.lock().unwrap();
        let mut recording = Recording::load(batch.suite);
        let mut faults = Vec::new();
        for Transcript { case, title, text, .. } in transcripts {
            match normalise::unfit_to_record(&text) {
                Some(reason) => faults.push(format!("{title}: {reason}\n{text}")),
                None => recording.insert(case, text),
            }
        }
        recording.save();
        faults
    });
}

fn against_recording(batch: &Batch, implementation: Implementation) -> Vec<String> {
    let recording = Recording::load(batch.suite);
    let fault = |actual: Transcript| match recording.get(actual.case) {
        Some(expected) => actual.difference_from(expected),
        None => Some(format!("{}: it is new or has changed. Run `{RECORD}`", actual.title)),
    };
    batch.run(implementation).into_iter().filter_map(fault).collect()
}

/// Runs the batches on all cores, and fails with every fault that any of them reports.
fn check<'a>(
    batches: impl IntoIterator<Item = Batch<'a>>,
    faults_of: impl Fn(&Batch) -> Vec<String> + Sync,
) {
    let queue = Mutex::new(batches.into_iter().collect::<Vec<_>>().into_iter());
    let next = || queue.lock().unwrap().next();
    let faults = Mutex::new(Vec::new());
    let report = |found: Vec<String>| faults.lock().unwrap().extend(found);
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                while let Some(batch) = next() {
                    // A fleet that will not start must not hide the other files' faults.
                    let outcome = thread::scope(|scope| scope.spawn(|| faults_of(&batch)).join());
                    let title = || batch.suite.title(batch.cases[0]);
                    report(outcome.unwrap_or_else(|_| vec![format!("{}: see above", title())]));
                }
            });
        }
    });
    let mut faults = faults.into_inner().unwrap();
    faults.sort();
    assert!(faults.is_empty(), "{} cases failed\n\n{}", faults.len(), faults.join("\n\n"));
}
