//! The master dies, returns, rotates its keys, or is put back from a backup.

use std::sync::atomic::{AtomicBool, Ordering};

use saltire_client::Client;
use saltire_config::MasterConfig;
use saltire_value::{Map, map};

use super::{assert_caught_up, assert_ran_once, wait_for_journalled_result};
use crate::daemons::pair;
use crate::support::Implementation::Saltire;
use crate::support::{Events, Fleet, Signal, Tally, assert_has, sh, wait_until};

#[test]
fn minions_return_unaided_after_an_outage_with_no_rsa_and_each_answers_once() {
    let fleet = Fleet::new();
    let mut master = fleet.master(Saltire, "");
    let mut minions = ["a", "b", "c"]
        .map(|id| fleet.minion(Saltire, id, "ping_interval: 1\nauth_safemode: true"));
    master.start();
    minions.iter_mut().for_each(|minion| minion.start());
    master.wait_for_links(&["a", "b", "c"]);

    // First it answers nothing, with requests under way, and then it is gone.
    master.signal(Signal::STOP);
    minions.iter().for_each(|minion| minion.wait_for_log("nothing arrived"));
    master.kill();
    minions.iter().for_each(|minion| minion.wait_for_log("Connection refused"));
    master.start();

    let output = master.run("salt", &["-t60", "--out=txt", "*", "test.ping"]).success();
    let mut lines: Vec<_> = output.stdout.lines().collect();
    lines.sort_unstable();
    assert_eq!(lines, ["a: True", "b: True", "c: True"]);
    assert_eq!(master.log().matches("Sign-in of").count(), 3);
}

#[test]
fn a_job_published_as_the_ports_open_waits_for_its_minion() {
    let fleet = Fleet::new();
    let (mut master, mut minion) = pair(&fleet, "", "");
    master.kill();
    minion.signal(Signal::STOP);
    master.start();
    let tally = Tally::new(&minion, "tally");
    let jid = master.publish(&["-t60", "web", "cmd.run", &tally.command()]);
    assert_eq!(master.state(&jid, "web"), "waiting");
    minion.signal(Signal::CONT);
    assert_ran_once(&master, &jid, &tally);
}

#[test]
fn a_result_outlasts_the_master_being_down_and_the_minion_restarting() {
    let fleet = Fleet::new();
    let (mut master, mut minion) = pair(&fleet, "timeout: 60", "");
    let tally = Tally::new(&minion, "tally");
    let jid = master.publish(&["web", "cmd.run", &tally.held_command()]);
    tally.wait_for_start();
    master.kill();
    tally.release();
    wait_for_journalled_result(&minion);
    minion.kill();
    minion.start();
    master.start();
    assert_ran_once(&master, &jid, &tally);
}

#[test]
fn a_waiting_command_finds_its_job_again_after_a_restart() {
    let fleet = Fleet::new();
    let mut quick = fleet.minion(Saltire, "quick", "");
    let (mut master, minion) = pair(&fleet, "timeout: 60", "");
    quick.start();
    let tally = Tally::new(&minion, "tally");
    let command = format!(
        "if tr '\\0' ' ' < /proc/$PPID/environ | grep -q /quick; then echo early; else {}; fi",
        tally.held_command()
    );
    let salt = master.command("salt").args(["--out=txt", "*", "cmd.run", &command]).spawn();
    tally.wait_for_start();
    wait_until("one answer is shown", || salt.stdout().contains("early"));
    master.kill();
    master.start();
    tally.release();
    assert_eq!(salt.finish().success().stdout, "quick: early\nweb: done\n");
    assert_eq!(tally.runs().len(), 1);
}

#[test]
fn a_job_is_not_published_after_its_command_gave_up_on_a_frozen_master() {
    let fleet = Fleet::new();
    let (mut master, minion) = pair(&fleet, "", "");
    let tally = Tally::new(&minion, "tally");
    master.signal(Signal::STOP);
    assert_has(
        &master.run("salt", &["web", "cmd.run", &tally.command()]).exits_with(1).stderr,
        "not responding",
    );
    master.signal(Signal::CONT);
    assert_caught_up(&master);
    assert!(tally.runs().is_empty());
}

#[test]
fn a_thousand_rotations_under_load_lose_nothing() {
    let fleet = Fleet::new();
    let (master, minion) = pair(&fleet, "timeout: 60", "");
    let (events, tally, is_done) =
        (Events::of(&master), Tally::new(&minion, "tally"), AtomicBool::new(false));
    let client = Client::new(&MasterConfig::load(master.config_dir(), Map::new()).unwrap());
    let command = format!("{}; head -c 200000 /dev/zero | tr '\\0' x", tally.command());
    let jobs = std::thread::scope(|scope| {
        scope.spawn(|| {
            let rotated = (0..1000).try_for_each(|_| client.keys_changed(true));
            is_done.store(true, Ordering::SeqCst);
            rotated.unwrap();
        });
        let expected = map! { "web" => format!("done\n{}", "x".repeat(200_000)) }.into();
        let mut jobs = 0;
        while !is_done.load(Ordering::SeqCst) {
            assert!(
                master.run("salt", &["--out=json", "web", "cmd.run", &command]).success().json()
                    == expected
            );
            jobs += 1;
        }
        jobs
    });
    wait_until("every rotation is announced", || events.tagged("key").len() == 1000);
    assert_eq!(tally.runs().len(), jobs);
    assert_eq!(master.log().matches("Linked with web").count(), 1);
}

#[test]
fn the_keys_rotate_on_a_timer() {
    let fleet = Fleet::new();
    let (master, _minion) = pair(&fleet, "publish_session: 1", "");
    let events = Events::of(&master);
    wait_until("two rotations have passed", || events.tagged("key").len() >= 2);
    assert_caught_up(&master);
    assert_eq!(master.log().matches("Linked with web").count(), 1);
}

#[test]
fn a_restored_master_neither_repeats_a_job_nor_says_that_it_never_ran() {
    let fleet = Fleet::new();
    let (mut master, mut minion) = pair(&fleet, "", "");
    let tally = Tally::new(&minion, "tally");
    minion.stop();
    master.wait_for_links(&[]);
    let jid = master.publish(&["--deliver-within=1h", "web", "cmd.run", &tally.command()]);
    master.stop();
    let (store, backup) =
        (master.root().join("var/cache/salt/master/saltire"), master.root().join("backup"));
    sh(&format!("cp -a {} {}", store.display(), backup.display()));
    master.start();
    minion.start();
    assert_ran_once(&master, &jid, &tally);

    master.stop();
    sh(&format!("cp -a {}/. {}", backup.display(), store.display()));
    master.start();
    assert_caught_up(&master);
    assert_eq!((master.state(&jid, "web").as_str(), tally.runs().len()), ("unknown", 1));
}
