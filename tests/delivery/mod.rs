//! The promises of `docs/delivery.md`, with real processes that are killed, frozen and cut off.

mod chaos;
mod doctor;
mod full_disk;
mod held;
mod master_faults;
mod minion_faults;
mod network_faults;

use saltire_value::{Value, map};

use crate::support::{Node, Tally};

/// Checks that a job's one result on `web` is stored, and that it ran only once.
#[track_caller]
fn assert_ran_once(master: &Node, jid: &str, tally: &Tally) {
    master.wait_for_state(jid, "web", "returned");
    assert_eq!(master.runner(&["jobs.lookup_jid", jid]), Value::from(map! { "web" => "done" }));
    assert_caught_up(master);
    assert_eq!(tally.runs().len(), 1);
}

/// Jobs are delivered in order, so once this one is done, nothing earlier can still start.
#[track_caller]
fn assert_caught_up(master: &Node) {
    master.run("salt", &["-t60", "--deliver-within=1m", "web", "cmd.run", "/bin/true"]).success();
}

/// Waits until the minion's journal has a result that the master has not acknowledged.
#[track_caller]
fn wait_for_journalled_result(minion: &Node) {
    let journal = minion.root().join("var/cache/salt/minion/saltire/journal");
    crate::support::wait_until("the result is journalled", || {
        std::fs::read_dir(&journal)
            .unwrap()
            .any(|entry| entry.unwrap().path().extension().is_some_and(|it| it == "result"))
    });
}
