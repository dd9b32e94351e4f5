//! A minion that is linked to one master at a time, or to none.

use super::active::{drop_packets, late_file, schedule_site, write_tree};
use super::{two_masters, wait_for_links};
use crate::support::Implementation::{self, Saltire};
use crate::support::{
    Events, Fleet, Node, Signal, Tally, assert_has, available, in_throwaway_root, wait_until,
};

fn fail_over_and_back(implementation: Implementation) {
    let (mut first, mut second, mut minion) = two_masters(implementation, "failover", "");
    [&mut second, &mut minion].into_iter().for_each(Node::start);
    wait_for_links(&minion, 1);
    second.wait_for(&[&minion]);
    first.start();
    wait_for_links(&minion, 2);
    first.wait_for(&[&minion]);
    first.kill();
    wait_for_links(&minion, 3);
    second.wait_for(&[&minion]);
}

#[test]
fn a_minion_fails_over_and_back() {
    fail_over_and_back(Saltire);
}

#[test]
fn a_minion_fails_over_and_back_between_salt_masters() {
    if available(&[Implementation::REFERENCE]) {
        fail_over_and_back(Implementation::REFERENCE);
    }
}

pub(super) fn start_with_the_first(first: &mut Node, second: &mut Node, minion: &mut Node) {
    [first, &mut *minion].into_iter().for_each(Node::start);
    wait_for_links(minion, 1);
    second.start();
}

fn finish_a_scheduled_run_through_the_second(implementation: Implementation) {
    let (mut first, mut second, mut minion) = two_masters(implementation, "failover", "");
    let tally = Tally::new(&minion, "tally");
    [&first, &second].into_iter().for_each(|master| write_tree(master, &minion, &tally, "same"));
    start_with_the_first(&mut first, &mut second, &mut minion);
    let events = Events::of(&second);
    schedule_site(&minion);
    tally.wait_for_start();
    drop_packets(&mut first);
    tally.release();
    let result = events.wait_for("salt/job/*/ret/web");
    assert_eq!((&result["fun"], &result["retcode"]), (&"state.sls".into(), &0.into()));
    assert_eq!((late_file(&minion).as_deref(), tally.runs().len()), (Some("hello"), 1));
    minion.wait_for_log(&format!("{} takes no new connection", first.address()));
}

#[test]
fn a_master_that_takes_no_result_is_left_for_the_next() {
    in_throwaway_root(|| finish_a_scheduled_run_through_the_second(Saltire));
}

#[test]
fn a_salt_master_that_takes_no_result_is_left_for_the_next() {
    if available(&[Implementation::REFERENCE]) {
        in_throwaway_root(|| finish_a_scheduled_run_through_the_second(Implementation::REFERENCE));
    }
}

#[test]
fn a_master_that_was_left_still_gets_its_result() {
    let (mut first, mut second, mut minion) = two_masters(Saltire, "failover", "");
    minion.write("etc/salt/minion.d/stay.conf", "master_failback: false");
    [&mut first, &mut minion].into_iter().for_each(Node::start);
    first.wait_for_links(&["web"]);
    second.start();
    let tally = Tally::new(&minion, "tally");
    let jid = first.publish(&["web", "cmd.run", &tally.held_command()]);
    tally.wait_for_start();
    first.signal(Signal::STOP);
    second.wait_for_links(&["web"]);
    first.kill();
    tally.release();
    wait_until("the second has the result", || {
        second.runner(&["jobs.lookup_jid", &jid]).get("web").is_some()
    });

    first.start();
    first.wait_for_state(&jid, "web", "returned");
    first.wait_for_links(&[]);
    assert_eq!(tally.runs().len(), 1);
}

#[test]
fn random_master_spreads_the_starts_over_the_masters() {
    let (mut first, mut second, mut minion) =
        two_masters(Saltire, "failover", "random_master: true");
    minion.write("etc/salt/minion.d/stay.conf", "master_failback: false");
    [&mut first, &mut second].into_iter().for_each(Node::start);
    let mut starts = 0;
    wait_until("each master has been chosen", || {
        minion.start();
        starts += 1;
        wait_for_links(&minion, starts);
        minion.stop();
        [&first, &second]
            .iter()
            .all(|master| minion.log().contains(&format!("link to {}", master.address())))
    });
}

#[test]
fn a_daemon_without_a_master_runs_its_schedule_on_local_files() {
    let fleet = Fleet::new();
    let mut minion = fleet.keyless_minion(Saltire, "solo", "master_type: disable");
    assert_has(&minion.run("salt-minion", &[]).stderr, "`file_client` must be `local`");

    let out = minion.root().join("out");
    minion.write("etc/salt/minion.d/local.conf", "file_client: local");
    minion.write(
        "srv/salt/site.sls",
        format!("{}: {{file.managed: [contents_pillar: word]}}", out.display()),
    );
    minion.write("srv/pillar/top.sls", "base: {'*': [site]}");
    let pillar = "word: hello\nschedule: {site: {function: state.sls, args: [site], seconds: 1}}";
    minion.write("srv/pillar/site.sls", pillar);
    minion.start();
    wait_until("the state has run", || {
        std::fs::read_to_string(&out).is_ok_and(|it| it == "hello\n")
    });
}
