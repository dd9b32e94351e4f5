//! A minion is down, restarts, dies, loses its journal, or is cloned.

use std::time::Duration;

use rustix::process::{Pid, kill_process_group};
use saltire_value::{list, map};

use super::{assert_caught_up, assert_ran_once};
use crate::daemons::pair;
use crate::support::Implementation::Saltire;
use crate::support::{Events, Fleet, Signal, Tally, assert_has, sh, wait_until};

#[test]
fn a_minion_that_is_down_gets_a_verdict_with_its_cause_and_never_the_job() {
    let fleet = Fleet::new();
    let (master, mut minion) = pair(&fleet, "presence_events: true", "");
    let (events, tally) = (Events::of(&master), Tally::new(&minion, "tally"));
    wait_until("its arrival is announced", || master.runner(&["manage.up"]) == list!["web"]);
    minion.stop();
    master.wait_for_links(&[]);
    let told =
        master.run("salt", &["-t1", "web", "cmd.run", &tally.command()]).exits_with(1).stdout;
    for part in
        ["Minion did not return. [Not connected]", "will not run", "it closed the connection"]
    {
        assert_has(&told, part);
    }
    let presence = master.runner(&["manage.presence"]);
    assert_eq!(presence.get("web").unwrap().get("cause"), Some(&"it closed the connection".into()));
    assert_eq!(
        master.runner(&["manage.status"]),
        map! { "up" => list![], "down" => list!["web"] }.into()
    );

    // After a minute away it is not waited for at all: this timeout is longer than a test may take.
    std::thread::sleep(Duration::from_secs(61));
    assert_has(
        &master.run("salt", &["-t3600", "web", "cmd.run", &tally.command()]).exits_with(1).stdout,
        "will not run",
    );

    minion.start();
    master.wait_for_links(&["web"]);
    wait_until("its return is announced", || {
        events
            .tagged("salt/presence/change")
            .last()
            .is_some_and(|change| change["new"] == list!["web"])
    });
    assert_caught_up(&master);
    assert!(tally.runs().is_empty());
}

#[test]
fn a_job_sent_to_a_minion_that_dies_unread_is_run_once_or_withdrawn_for_good() {
    let fleet = Fleet::new();
    let (master, mut minion) = pair(&fleet, "", "");
    let [patient, hasty] = ["patient", "hasty"].map(|name| Tally::new(&minion, name));
    minion.signal(Signal::STOP);
    let kept = master.publish(&["-t600", "web", "cmd.run", &patient.command()]);
    let told = master
        .run("salt", &["-t1", "--show-jid", "web", "cmd.run", &hasty.command()])
        .exits_with(1)
        .stdout;
    assert_has(&told, "The job was sent, but is not confirmed: it may have run.");
    minion.kill();
    minion.start();

    assert_ran_once(&master, &kept, &patient);
    let withdrawn = told.split_whitespace().nth(1).unwrap();
    master.wait_for_state(withdrawn, "web", "expired");
    let shown = master.run("salt-run", &["jobs.lookup_jid", withdrawn, "missing=True"]).stdout;
    assert_has(&shown, "will not run");
    assert!(hasty.runs().is_empty());
}

#[test]
fn a_job_that_stops_its_own_minion_finishes_and_reports_once() {
    let fleet = Fleet::new();
    let (master, mut minion) = pair(&fleet, "timeout: 60", "");
    let (events, tally) = (Events::of(&master), Tally::new(&minion, "tally"));
    let command = format!("kill {}; {}", minion.pid(), tally.held_command());
    let salt = master.command("salt").args(["--out=txt", "web", "cmd.run", &command]).spawn();
    assert_eq!(minion.wait_for_exit(), 0);
    minion.start();
    wait_until("the new daemon is linked", || master.log().matches("Linked with web").count() == 2);
    tally.release();
    assert_eq!(salt.finish().success().stdout, "web: done\n");
    assert_eq!((tally.runs().len(), events.tagged("salt/job/*/ret/web").len()), (1, 1));
}

#[test]
fn a_job_on_a_host_that_dies_is_interrupted_and_not_run_again() {
    let fleet = Fleet::new();
    let (master, mut minion) = pair(&fleet, "timeout: 60", "");
    let tally = Tally::new(&minion, "tally");
    let salt = master.command("salt").args(["web", "cmd.run", &tally.held_command()]).spawn();
    let job = Pid::from_raw(tally.wait_for_start()).unwrap();
    minion.kill();
    kill_process_group(job, Signal::KILL).unwrap();
    minion.start();
    assert_has(&salt.finish().exits_with(1).stdout, "Minion did not return. [Interrupted]");
    assert_caught_up(&master);
    assert_eq!(tally.runs().len(), 1);
}

#[test]
fn a_wiped_journal_makes_a_sent_job_unknown_and_it_is_not_sent_again() {
    let fleet = Fleet::new();
    let (master, mut minion) = pair(&fleet, "", "");
    let tally = Tally::new(&minion, "tally");
    let wipe = format!("rm -r {}/var/cache/salt/minion", minion.root().display());
    sh(&wipe);
    assert_caught_up(&master);

    minion.signal(Signal::STOP);
    let jid = master.publish(&["-t600", "web", "cmd.run", &tally.command()]);
    minion.kill();
    sh(&wipe);
    minion.start();
    master.wait_for_state(&jid, "web", "unknown");
    assert_caught_up(&master);
    assert!(tally.runs().is_empty());
}

#[test]
fn neither_salt_call_nor_a_clone_disturbs_the_daemon() {
    let fleet = Fleet::new();
    let (master, mut minion) = pair(&fleet, "timeout: 60", "grains: {copy: original}");
    let events = Events::of(&master);
    minion.run("salt-call", &["cp.list_master"]).success();

    let mut clone = fleet.keyless_minion(Saltire, "web", "grains: {copy: clone}");
    let (from, to) = (minion.root().display(), clone.root().display());
    sh(&format!(
        "cp -a {from}/etc/salt/pki {to}/etc/salt; mkdir {to}/var; cp -a {from}/var/cache {to}/var"
    ));
    clone.start();
    assert_eq!(events.wait_for("saltire/duplicate/web").get_str("id"), Some("web"));
    clone.wait_for_log("another running minion");
    let tally = Tally::new(&minion, "first");
    master.run("salt", &["-G", "copy:original", "cmd.run", &tally.command()]).success();
    assert_eq!((tally.runs().len(), master.log().matches("Linked with web").count()), (1, 1));

    // The clone takes over once the original is gone, but is given nothing that the original was.
    let tally = Tally::new(&minion, "second");
    clone.stop();
    minion.signal(Signal::STOP);
    let jid = master.publish(&["-t600", "web", "cmd.run", &tally.command()]);
    clone.start();
    master.wait_for_state(&jid, "web", "unknown");
    assert_caught_up(&master);
    assert!(tally.runs().is_empty());
}

#[test]
fn a_queued_job_outlasts_a_restart_of_the_minion() {
    let fleet = Fleet::new();
    let (master, mut minion) = pair(&fleet, "timeout: 60", "process_count_max: 1");
    let [first, second] = ["first", "second"].map(|name| Tally::new(&minion, name));
    master.publish(&["web", "cmd.run", &first.held_command()]);
    let queued = master.publish(&["web", "cmd.run", &second.command()]);
    first.wait_for_start();
    assert_has(
        &master.run("salt", &["web", "saltutil.find_job", &queued]).success().stdout,
        "queued",
    );
    minion.kill();
    minion.start();
    master.wait_for(&[&minion]);
    assert!(second.runs().is_empty());
    first.release();
    assert_ran_once(&master, &queued, &second);
}

#[test]
fn a_reinstalled_minion_is_explained_even_after_the_master_restarts() {
    let fleet = Fleet::new();
    let (mut master, mut minion) = pair(&fleet, "", "");
    minion.stop();
    master.wait_for_links(&[]);
    let mut reinstalled = fleet.unaccepted_minion(Saltire, "web", "");
    reinstalled.start();
    reinstalled.wait_for_exit();
    let before = master.runner(&["manage.presence"]);
    assert_has(
        before.get("web").unwrap().get("cause").unwrap().as_str().unwrap(),
        "another key, and was denied",
    );

    let noted = master.root().join("var/cache/salt/master/saltire/absences.1");
    wait_until("that is written down", || {
        std::fs::read(&noted).is_ok_and(|it| it.ends_with(b"denied"))
    });
    master.restart();
    assert_eq!(master.runner(&["manage.presence"]), before);
}
