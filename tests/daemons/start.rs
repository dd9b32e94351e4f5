//! Starting, stopping and finding each other.

use std::net::{Ipv4Addr, TcpListener};

use super::pair;
use crate::support::Implementation::Saltire;
use crate::support::{Fleet, assert_has, in_throwaway_root, sh};

#[test]
fn a_port_in_use_is_named() {
    let fleet = Fleet::new();
    let port = fleet.request_port().number;
    let _squatter = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).unwrap();
    let output = fleet.master(Saltire, "").run("salt-master", &[]).exits_with(1);
    assert_has(
        &output.stderr,
        &format!("Cannot listen on 127.0.0.1:{port} (`ret_port`): Address already in use"),
    );
}

#[test]
fn a_second_daemon_is_refused_and_disturbs_nothing() {
    let fleet = Fleet::new();
    let (mut master, mut minion) = pair(&fleet, "", "");
    for (node, role) in [(&mut master, "master"), (&mut minion, "minion")] {
        assert_has(
            &node.run(&format!("salt-{role}"), &[]).exits_with(1).stderr,
            "another daemon is running",
        );
        let pid_file = node.root().join(format!("var/run/salt-{role}.pid"));
        assert_eq!(std::fs::read_to_string(pid_file).unwrap(), node.pid().to_string());
    }
    master.run("salt", &["web", "test.ping"]).success();
    assert_eq!((minion.stop(), master.stop()), (0, 0));
}

#[test]
fn the_daemons_meet_over_ipv6() {
    in_throwaway_root(|| {
        let fleet = Fleet::new();
        let mut by_ipv4 = fleet.minion(Saltire, "old", "");
        let (master, minion) = pair(&fleet, "ipv6: true\ninterface: '::'", "master: '::1'");
        by_ipv4.start();
        master.wait_for(&[&minion, &by_ipv4]);
        assert_has(&master.log(), "Linked with web at [::1]:");
        assert_has(&master.log(), "Linked with old at 127.0.0.1:");
    });
}

#[test]
fn the_masters_name_is_looked_up_afresh_each_time() {
    in_throwaway_root(|| {
        sh("echo 'hosts: files' > /etc/nsswitch.conf; echo > /etc/hosts");
        let fleet = Fleet::new();
        let mut master = fleet.master(Saltire, "");
        let mut minion = fleet.minion(Saltire, "web", "master: boss.test");
        master.start();
        minion.start();
        minion.wait_for_log("the name \"boss.test\" does not resolve");
        sh("echo '127.0.0.2 boss.test' > /etc/hosts");
        minion.wait_for_log("cannot reach the master: 127.0.0.2:");
        sh("echo '127.0.0.1 boss.test' > /etc/hosts");
        master.wait_for(&[&minion]);
    });
}
