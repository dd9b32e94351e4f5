//! The real [`Dispatcher`](super::Dispatcher) and [`Ledger`](super::Ledger), in virtual time and
//! under seeded faults.
//!
//! `SALTIRE_SEEDS=100000` runs more seeds than the usual 1,000. `SALTIRE_SEED=7` runs that one, and
//! prints its trace.
//!
//! | File | Stands for |
//! |---|---|
//! | `master`, `connections`, `keeper`, `store` | `salt-master` and its job store |
//! | `host`, `daemon`, `journal` | a minion's machine: its daemon or a Salt minion, jobs and disk |
//! | `network` | all that nodes know of one another, so a new kind of node needs only its messages |
//! | `world`, `faults`, `oracle` | the operator, bad luck, and the invariants |
//!
//! A change to how a daemon drives its half belongs in its model here too.
//!
//! What no master can detect is left out:
//! - a journal that is reverted to a snapshot, or a job store that is restored unnoticed;
//! - a clone that links under its original's journal id;
//! - a Salt minion and a Saltire daemon that are both alive under one id.

mod connections;
mod context;
mod daemon;
mod faults;
mod host;
mod journal;
mod keeper;
mod master;
mod network;
mod oracle;
mod store;
mod world;

use std::collections::BTreeSet;
use std::ops::Range;

use context::Context;
use faults::{Defect, Fault};
use oracle::Invariant;
use world::World;

const USUAL_SEEDS: Range<u64> = 0..1000;

fn setting(name: &str) -> Option<u64> {
    let text = std::env::var(name).ok()?;
    Some(text.parse().unwrap_or_else(|_| panic!("{name} must be a number, and is {text:?}")))
}

fn run(seed: u64, defect: Option<Defect>) -> Context {
    World::new(Context::new(seed, defect)).run()
}

fn trace(seed: u64, defect: Option<Defect>) -> String {
    World::new(Context::new(seed, defect).traced()).run().into_trace()
}

#[test]
fn the_guarantees_hold_under_every_fault() {
    let seeds = match setting("SALTIRE_SEED") {
        Some(seed) => {
            println!("{}", trace(seed, None));
            seed..seed + 1
        }
        None => setting("SALTIRE_SEEDS").map_or(USUAL_SEEDS, |count| 0..count),
    };
    let (mut faults, mut endings) = (BTreeSet::new(), BTreeSet::new());
    for seed in seeds.clone() {
        let oracle = run(seed, None).oracle;
        if let Some((invariant, detail)) = oracle.violation {
            let trace = trace(seed, None);
            panic!("{trace}\nSALTIRE_SEED={seed} breaks {invariant:?}: {detail}");
        }
        faults.extend(oracle.faults);
        endings.extend(oracle.endings);
    }
    if seeds.end - seeds.start >= USUAL_SEEDS.end {
        assert_eq!(faults, Fault::INJECTED.into_iter().chain(Fault::ARISING).collect());
        let all = ["broadcast", "cancelled", "expired", "interrupted", "returned", "unknown"];
        assert_eq!(endings, all.into());
    }
}

#[test]
fn a_seed_is_replayed_exactly() {
    for seed in 0..20 {
        assert_eq!(trace(seed, None), trace(seed, None));
    }
    assert_ne!(trace(0, None), trace(1, None));
}

/// Each test builds one defect into a model, and expects the usual seeds to expose it.
macro_rules! exposed {
    ($($test:ident: $defect:ident breaks $invariant:ident,)*) => {$(
        #[test]
        fn $test() {
            let mut broken = USUAL_SEEDS.filter_map(|seed| run(seed, Some(Defect::$defect)).oracle.violation);
            assert!(broken.any(|(invariant, _)| invariant == Invariant::$invariant));
        }
    )*};
}

exposed! {
    an_acceptance_that_is_not_durable_runs_a_job_twice: AcceptanceNotSynced breaks AtMostOnce,
    an_acceptance_that_is_not_durable_makes_a_promise_false: AcceptanceNotSynced breaks WithheldNeverRuns,
    a_daemon_that_does_not_deduplicate_runs_a_job_twice: OrdersNotDeduplicated breaks AtMostOnce,
    a_store_that_does_not_deduplicate_takes_a_result_twice: ResultsNotDeduplicated breaks StoredOnce,
    acknowledging_what_was_not_stored_loses_a_result: OrdersSentUnstored breaks NoResultLost,
    a_result_that_is_not_sent_again_never_settles: ResultsNotResent breaks Settles,
    a_journal_that_renames_itself_leaves_jobs_unknown: JournalIdNotKept breaks UnknownHasACause,
    a_restore_that_goes_unnoticed_makes_a_promise_false: RestoreUnnoticed breaks WithheldNeverRuns,
    a_jid_that_is_issued_again_after_a_restore_loses_a_result: JidsReusedAfterRestore breaks NoResultLost,
    a_link_from_before_a_rollback_makes_a_promise_false: StaleLinkTrusted breaks WithheldNeverRuns,
}
