//! Links that are reset, half open, slow, or lose their large packets.

use super::{assert_caught_up, assert_ran_once};
use crate::daemons::pair;
use crate::support::Implementation::{self, Saltire};
use crate::support::{
    Cable, Fleet, Node, Signal, Tally, assert_has, available, in_throwaway_root, sh, wait_until,
};

#[test]
fn a_job_whose_order_or_whose_answer_is_lost_in_a_reset_runs_once() {
    let fleet = Fleet::new();
    let cable = Cable::to(&fleet);
    let (master, minion) = pair(&fleet, "timeout: 600", &cable.config());
    for (name, wire) in [("order", &cable.publish), ("answer", &cable.request)] {
        let tally = Tally::new(&minion, name);
        wire.deaden();
        let jid = master.publish(&["web", "cmd.run", &tally.command()]);
        wait_until("more than heartbeats has been lost", || wire.swallowed() > 150);
        cable.reset();
        assert_ran_once(&master, &jid, &tally);
    }
}

#[test]
fn a_half_open_connection_is_noticed_by_both_ends() {
    let fleet = Fleet::new();
    let cable = Cable::to(&fleet);
    let (master, mut minion) = pair(&fleet, "timeout: 600", &cable.config());
    let tally = Tally::new(&minion, "tally");
    cable.publish.deaden();
    let jid = master.publish(&["web", "cmd.run", &tally.command()]);
    minion.wait_for_log("nothing arrived for 14 s");
    assert_ran_once(&master, &jid, &tally);

    minion.signal(Signal::STOP);
    master.wait_for_log("Lost the link to web: nothing arrived for 14 s");
    minion.signal(Signal::CONT);
    assert_caught_up(&master);
}

#[test]
fn a_slow_transfer_never_times_out() {
    let fleet = Fleet::new();
    let cable = Cable::to(&fleet);
    let (master, minion) = pair(&fleet, "", &(cable.config() + "request_channel_timeout: 5"));
    master.write("srv/salt/blob", vec![7; 60_000]);
    // One frame then takes longer than a link may be silent.
    cable.request.throttle(3000);
    master
        .run(
            "salt",
            &[
                "-t60",
                "web",
                "cp.get_file",
                "salt://blob",
                minion.root().join("blob").to_str().unwrap(),
            ],
        )
        .success();
    assert_eq!(std::fs::read(minion.root().join("blob")).unwrap().len(), 60_000);
    assert_eq!(master.log().matches("Linked with web").count(), 1);
}

/// Starts a master that has a large file, and then drops the packets that `rule` picks.
fn behind_a_broken_path(fleet: &Fleet, master: Implementation, rule: &str) -> (Node, Node) {
    sh("printf '127.0.0.1 boss.test\\n::1 boss.test\\n' >> /etc/hosts");
    let mut master = fleet.master(master, "ipv6: true\ninterface: '::'\ntimeout: 120");
    master.write("srv/salt/blob", "x".repeat(100_000));
    master.start();
    let minion = fleet.minion(Saltire, "web", "master: boss.test\nipv6: true");
    minion.run("salt-call", &["test.ping"]).success();
    sh(&format!(
        "nft 'add table inet path; add chain inet path in {{ type filter hook input priority 0; }}; add rule inet path in {rule} drop'"
    ));
    (master, minion)
}

#[test]
fn large_packets_lost_on_ipv6_are_sent_over_ipv4() {
    in_throwaway_root(|| {
        let fleet = Fleet::new();
        let (_master, minion) =
            behind_a_broken_path(&fleet, Saltire, "meta nfproto ipv6 meta length gt 1400");
        let output = minion.run("salt-call", &["cp.cache_file", "salt://blob"]).success();
        assert_has(&output.stderr, "are lost (check the MTU); using 127.0.0.1:");
    });
}

#[test]
fn large_packets_lost_everywhere_are_sent_in_smaller_segments() {
    in_throwaway_root(|| {
        let fleet = Fleet::new();
        let (master, mut minion) = behind_a_broken_path(&fleet, Saltire, "meta length gt 1400");
        assert_has(&minion.run("salt-call", &["--doctor"]).exits_with(1).stdout, "MTU");
        minion.start();
        minion.wait_for_log("(in segments of 1200 bytes)");
        master.wait_for(&[&minion]);
        master.run("salt", &["web", "cp.get_file_str", "salt://blob"]).success();
        master.run("salt", &["web", "test.echo", &"x".repeat(100_000)]).success();
    });
}

#[test]
fn a_path_that_nothing_mends_is_named_with_its_likely_cause() {
    in_throwaway_root(|| {
        let fleet = Fleet::new();
        let (_master, minion) = behind_a_broken_path(&fleet, Saltire, "meta length gt 500");
        let said = minion.run("salt-call", &["cp.cache_file", "salt://blob"]).exits_with(1).stderr;
        let port = fleet.request_port().number;
        assert_has(
            &said,
            &format!("small replies arrive from the master at [::1]:{port}, but large ones do not"),
        );
        assert_has(&said, "MTU");
    });
}

#[test]
fn a_broken_path_to_a_salt_master_is_got_round_too() {
    if !available(&[Implementation::REFERENCE]) {
        return;
    }
    in_throwaway_root(|| {
        let fleet = Fleet::new();
        let (_master, minion) =
            behind_a_broken_path(&fleet, Implementation::REFERENCE, "meta length gt 1400");
        let output = minion.run("salt-call", &["cp.cache_file", "salt://blob"]).success();
        assert_has(&output.stderr, "(in segments of 1200 bytes)");
    });
}
