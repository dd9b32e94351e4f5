//! Python's `salt.client.LocalClient` publishes through our master, and uses our event bus.

use saltire_value::{list, map};

use crate::support::Implementation::{self, Salt, Saltire};
use crate::support::{Fleet, Invocation, Tally, available};

fn publishes_and_listens(version: &'static str, framing: &str) {
    if !available(&[Salt(version)]) {
        return;
    }
    let fleet = Fleet::new();
    let mut master = fleet.master(Saltire, &format!("event_bus_framing: {framing}"));
    let mut minion = fleet.minion(Saltire, "web", "");
    master.start();
    minion.start();
    master.wait_for(&[&minion]);

    let python = Invocation::new(Salt(version).path("python"), master.root());
    let output =
        python.args(["-c", include_str!("local_client.py")]).args([master.config_file()]).run();
    assert_eq!(output.success().json(), list![map! { "web" => "héllo" }, "héllo", 42]);

    let output = master
        .command_of(Salt(version), "salt")
        .args(["-t60", "--out=json", "web", "test.ping"])
        .run();
    assert_eq!(output.success().json(), map! { "web" => true }.into());
}

#[test]
fn of_3006() {
    publishes_and_listens("3006.29", "length_prefixed");
}

#[test]
fn of_3007() {
    publishes_and_listens("3007.16", "bare");
}

#[test]
fn of_3008() {
    publishes_and_listens("3008.4", "bare");
}

#[test]
fn salts_own_batch_reaches_every_minion_once() {
    if !available(&[Implementation::REFERENCE]) {
        return;
    }
    let fleet = Fleet::new();
    let mut master = fleet.master(Saltire, "timeout: 60");
    let mut minions = ["a", "b", "c"].map(|id| fleet.minion(Saltire, id, ""));
    master.start();
    minions.iter_mut().for_each(|minion| minion.start());
    master.wait_for_links(&["a", "b", "c"]);
    let tally = Tally::new(&master, "tally");
    let salt = master.command_of(Implementation::REFERENCE, "salt");
    let output = salt.args(["-b1", "*", "cmd.run", &tally.command()]).run().success();
    assert_eq!((output.stdout.matches("    done").count(), tally.runs().len()), (3, 3));
}
