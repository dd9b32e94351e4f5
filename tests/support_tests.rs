//! The promises of `support` that other tests rely on.

use std::path::Path;

use saltire_value::map;

use crate::support::{Fleet, Implementation, Invocation, Signal, available, wait_until};

#[test]
fn a_fleet_of_real_salt_answers_and_leaves_nothing_behind() {
    if !available(&[Implementation::REFERENCE]) {
        return;
    }
    let fleet = Fleet::new();
    let mut master = fleet.master(Implementation::REFERENCE, "");
    let mut minion = fleet.minion(Implementation::REFERENCE, "web1", "grains: {role: web}");
    master.start();
    minion.start();
    master.wait_for(&[&minion]);
    let output = master.run("salt", &["web1", "grains.get", "role", "--out=json"]).success();
    assert_eq!(output.json(), map! {"web1" => "web"}.into());

    master.signal(Signal::STOP);
    drop((master, minion));
    wait_until("the master is gone", || !fleet.request_port().is_listening());
}

#[test]
fn dropping_a_command_ends_what_it_started() {
    let shell = Invocation::new("/bin/sh", Path::new("/"));
    let running = shell.args(["-c", "sleep 1000 & echo $!; wait"]).spawn();
    wait_until("the shell has started its child", || running.stdout().ends_with('\n'));
    let status = format!("/proc/{}/status", running.stdout().trim());
    drop(running);
    wait_until("the child is dead", || {
        std::fs::read_to_string(&status).map_or(true, |status| status.contains("zombie"))
    });
}
