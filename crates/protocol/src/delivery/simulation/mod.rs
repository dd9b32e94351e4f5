//! The real state machines of [delivery](super), in virtual time and under seeded faults.
//!
//! `SALTIRE_SEEDS=100000` runs more seeds than usual. `SALTIRE_SEED=7` runs that one, and prints its
//! trace.
//!
//! | File | Stands for |
//! |---|---|
//! | `master`, `connections`, `keeper`, `store` | `salt-master` and its job store |
//! | `syndic` | `salt-syndic` |
//! | `host`, `daemon`, `journal` | a minion's machine: its daemon or a Salt minion, jobs and disk |
//! | `network` | all that nodes know of one another, so a new kind of node needs only its messages |
//! | `layout`, `world`, `faults`, `oracle` | the fleet, the operator, bad luck, and the invariants |
//!
//! A change to how a daemon drives its half belongs in its model here too.
//!
//! What no master can detect is left out:
//! - a journal that is reverted to a snapshot, or a job store that is restored unnoticed;
//! - a clone that links under its original's journal id;
//! - a Salt minion and a Saltire daemon that are both alive under one id;
//! - two masters that issue one jid.
//!
//! With several masters, every peer is a Saltire one, and keeps its key and its disk.

mod connections;
mod context;
mod daemon;
mod faults;
mod host;
mod journal;
mod keeper;
mod layout;
mod master;
mod network;
mod oracle;
mod store;
mod syndic;
mod world;

use std::collections::BTreeSet;

use context::Context;
use faults::{Defect, Fault};
use layout::{Layout, ONE_MASTER, THREE_LEVELS, TWO_MASTERS, TWO_TOPS_OVER_TWO_SYNDICS};
use oracle::Invariant;
use world::World;

fn setting(name: &str) -> Option<u64> {
    let text = std::env::var(name).ok()?;
    Some(text.parse().unwrap_or_else(|_| panic!("{name} must be a number, and is {text:?}")))
}

fn run(layout: &'static Layout, seed: u64, defect: Option<Defect>) -> Context {
    World::new(layout, Context::new(seed, defect)).run()
}

fn trace(layout: &'static Layout, seed: u64) -> String {
    World::new(layout, Context::new(seed, None).traced()).run().into_trace()
}

fn check_the_guarantees(layout: &'static Layout) {
    let seeds = match setting("SALTIRE_SEED") {
        Some(seed) => {
            println!("{}", trace(layout, seed));
            seed..seed + 1
        }
        None => 0..setting("SALTIRE_SEEDS").unwrap_or(layout.seeds),
    };
    let (mut faults, mut endings) = (BTreeSet::new(), BTreeSet::new());
    for seed in seeds.clone() {
        let oracle = run(layout, seed, None).oracle;
        if let Some((invariant, detail)) = oracle.violation {
            let trace = trace(layout, seed);
            panic!("{trace}\nSALTIRE_SEED={seed} breaks {invariant:?}: {detail}");
        }
        faults.extend(oracle.faults);
        endings.extend(oracle.endings);
    }
    if seeds.end - seeds.start >= layout.seeds {
        let mut unseen = [Fault::injected(layout), Fault::arising(layout)].concat();
        unseen.retain(|fault| !faults.contains(fault));
        assert_eq!(unseen, []);
        let all = ["cancelled", "expired", "interrupted", "returned", "unknown"];
        let broadcast = (layout.masters.len() == 1).then_some("broadcast");
        assert_eq!(endings, all.into_iter().chain(broadcast).collect());
    }
}

#[test]
fn the_guarantees_hold_with_one_master() {
    check_the_guarantees(&ONE_MASTER);
}

#[test]
fn the_guarantees_hold_with_two_masters() {
    check_the_guarantees(&TWO_MASTERS);
}

#[test]
fn the_guarantees_hold_with_two_tops_over_two_syndics() {
    check_the_guarantees(&TWO_TOPS_OVER_TWO_SYNDICS);
}

#[test]
fn the_guarantees_hold_over_three_levels() {
    check_the_guarantees(&THREE_LEVELS);
}

#[test]
fn a_seed_is_replayed_exactly() {
    for layout in [&ONE_MASTER, &TWO_TOPS_OVER_TWO_SYNDICS] {
        for seed in 0..20 {
            assert_eq!(trace(layout, seed), trace(layout, seed));
        }
        assert_ne!(trace(layout, 0), trace(layout, 1));
    }
}

/// Each test builds one defect into a model, and expects the usual seeds to expose it.
macro_rules! exposed {
    ($layout:ident; $($test:ident: $defect:ident breaks $invariant:ident,)*) => {$(
        #[test]
        fn $test() {
            let mut broken = (0..$layout.seeds).filter_map(|seed| run(&$layout, seed, Some(Defect::$defect)).oracle.violation);
            assert!(broken.any(|(invariant, _)| invariant == Invariant::$invariant));
        }
    )*};
}

exposed! {
    ONE_MASTER;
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

exposed! {
    TWO_MASTERS;
    a_daemon_that_forgets_whose_job_it_is_loses_a_result: RecipientNotJournalled breaks NoResultLost,
}

exposed! {
    TWO_TOPS_OVER_TWO_SYNDICS;
    a_job_that_comes_by_two_syndics_runs_twice_unless_deduplicated: OrdersNotDeduplicated breaks AtMostOnce,
    a_result_that_comes_by_two_syndics_is_stored_twice_unless_deduplicated: ResultsNotDeduplicated breaks StoredOnce,
    a_job_that_is_reported_from_an_unsynced_record_runs_by_another_path: JournalNotSyncedAtStart breaks InterruptedIsDead,
    striking_off_news_that_is_not_stored_above_never_settles: NewsStruckOffUnstored breaks Settles,
    a_copy_that_counts_as_delivered_never_settles: CopyTakenForDelivery breaks Settles,
    an_account_that_overtakes_its_names_makes_a_promise_false: AccountOvertakesNames breaks WithheldNeverRuns,
    a_refusal_that_a_syndic_does_not_record_makes_a_promise_false: RefusalNotRecorded breaks WithheldNeverRuns,
}
