//! Jobs that wait for absent minions, and taking them back.

use std::fs;
use std::time::Duration;

use saltire_client::{Client, request};
use saltire_config::MasterConfig;
use saltire_protocol::job::Command;
use saltire_protocol::local::Publish;
use saltire_target::Target;
use saltire_value::{Map, map};

use super::assert_caught_up;
use crate::daemons::pair;
use crate::support::Implementation::Saltire;
use crate::support::{ClassicPeer, Fleet, Tally, assert_has, sh};

#[test]
fn held_jobs_outlast_a_restart_and_arrive_in_order() {
    let fleet = Fleet::new();
    let mut master = fleet.master(Saltire, "");
    let mut minion = fleet.minion(Saltire, "web", "process_count_max: 1");
    master.start();
    let log = minion.root().join("order");
    let append = |number| format!("echo {number} >> {}", log.display());
    let told = master
        .run("salt", &["-t1", "--deliver-within=2h", "web", "cmd.run", &append(0)])
        .exits_with(1)
        .stdout;
    assert_has(&told, "The job is held, and runs if the minion is back by");
    let lapsed = master.publish(&["--deliver-within=1s", "web", "cmd.run", &append(99)]);
    for number in 1..5 {
        master.publish(&["--deliver-within=2h", "web", "cmd.run", &append(number)]);
    }
    master.kill();
    master.start();
    master.wait_for_state(&lapsed, "web", "expired");
    minion.start();
    assert_caught_up(&master);
    assert_eq!(fs::read_to_string(log).unwrap(), "0\n1\n2\n3\n4\n");
}

#[test]
fn cancelling_withdraws_a_job_where_it_has_not_started_and_says_where_it_had() {
    let fleet = Fleet::new();
    let mut absent = fleet.minion(Saltire, "absent", "");
    let (mut master, minion) = pair(&fleet, "", "");
    let tally = Tally::new(&minion, "tally");
    let jid = master.publish(&["--deliver-within=2h", "*", "cmd.run", &tally.held_command()]);
    tally.wait_for_start();
    assert_eq!(
        master.runner(&["jobs.cancel", &jid]),
        map! { "absent" => "cancelled", "web" => "running" }.into()
    );
    assert_has(
        &master.run("salt-run", &["jobs.cancel", "123"]).exits_with(1).stderr,
        "there is no job 123",
    );

    master.restart();
    absent.start();
    tally.release();
    master.wait_for_state(&jid, "web", "returned");
    master.run("salt", &["-t60", "absent", "cmd.run", "/bin/true"]).success();
    assert_eq!((master.state(&jid, "absent").as_str(), tally.runs().len()), ("cancelled", 1));
}

#[test]
fn a_job_is_not_said_to_be_held_for_a_salt_minion() {
    let fleet = Fleet::new();
    let (master, _minion) = pair(&fleet, "", "");
    ClassicPeer::sign_in(fleet.request_port(), &fleet.minion(Saltire, "classic", ""));
    let told =
        master.run("salt", &["--deliver-within=2h", "classic", "test.ping"]).exits_with(1).stdout;
    assert_has(&told, "will not run");
}

#[test]
fn a_change_of_owner_or_mode_is_not_taken_for_a_restore() {
    let fleet = Fleet::new();
    let mut master = fleet.master(Saltire, "");
    fleet.minion(Saltire, "web", "");
    master.start();
    let jid = master.publish(&["--deliver-within=2h", "web", "test.ping"]);
    master.stop();
    sh(&format!("chmod -R u+w {}/var/cache", master.root().display()));
    master.start();
    assert_eq!(master.state(&jid, "web"), "waiting");
}

#[test]
fn held_jobs_that_outweigh_a_links_backlog_all_arrive() {
    let fleet = Fleet::new();
    let mut master = fleet.master(Saltire, "");
    let mut minion = fleet.minion(Saltire, "web", "");
    master.start();
    let client = Client::new(&MasterConfig::load(master.config_dir(), Map::new()).unwrap());
    let hour = Duration::from_secs(3600);
    // A function that is not quick, with a small result. Together they are over 256 MiB.
    let command = Command::single("cmd.has_exec", vec!["sh".into()]);
    let mut job = request(command, Target::list(["web"]), hour);
    job.options.insert("ballast", "x".repeat(70 << 20));
    let publish = || client.publish(Publish { wait: false, ..job.clone() }).unwrap().jid.unwrap();
    let jids = [(); 5].map(|()| publish());
    minion.start();
    assert_caught_up(&master);
    jids.iter().for_each(|jid| master.wait_for_state(jid.as_str(), "web", "returned"));
    assert_eq!(master.log().matches("Linked with web").count(), 1);
}
