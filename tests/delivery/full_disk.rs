//! A disk that is really full, on either side.

use std::fs;
use std::path::PathBuf;

use super::{assert_caught_up, assert_ran_once, wait_for_journalled_result};
use crate::support::Implementation::Saltire;
use crate::support::{Events, Fleet, Node, Tally, assert_has, in_throwaway_root, sh, wait_until};

/// A small file system for a node's caches.
struct Disk(PathBuf);

impl Disk {
    fn mount(node: &Node) -> Self {
        let disk = Self(node.root().join("var/cache"));
        sh(&format!("mkdir -p {0}; mount -t tmpfs -o size=4m disk {0}", disk.0.display()));
        disk
    }

    fn fill(&self) {
        assert!(fs::write(self.0.join("ballast"), vec![0; 5 << 20]).is_err());
    }

    fn free(&self) {
        fs::remove_file(self.0.join("ballast")).unwrap();
    }
}

fn pair_with_small_disk(fleet: &Fleet, owner: &str) -> (Node, Node, Disk) {
    let (mut master, mut minion) =
        (fleet.master(Saltire, "timeout: 60"), fleet.minion(Saltire, "web", ""));
    let disk = Disk::mount(if owner == "master" { &master } else { &minion });
    master.start();
    minion.start();
    master.wait_for_links(&["web"]);
    (master, minion, disk)
}

#[test]
fn a_full_master_refuses_jobs_acknowledges_nothing_and_recovers() {
    in_throwaway_root(|| {
        let fleet = Fleet::new();
        let (master, minion, disk) = pair_with_small_disk(&fleet, "master");
        let (events, [running, refused]) =
            (Events::of(&master), ["running", "refused"].map(|it| Tally::new(&minion, it)));
        let jid = master.publish(&["web", "cmd.run", &running.held_command()]);
        master.wait_for_state(&jid, "web", "running");

        disk.fill();
        running.release();
        master.wait_for_log("No job or result is taken until this is mended");
        let said = master.run("salt", &["web", "cmd.run", &refused.command()]).exits_with(1).stderr;
        assert_has(
            &said,
            "the job was not sent, as the job store failed: database or disk is full",
        );
        wait_for_journalled_result(&minion);
        assert!(events.tagged("salt/job/*/ret/*").is_empty());

        disk.free();
        assert_ran_once(&master, &jid, &running);
        assert!(refused.runs().is_empty());
    });
}

#[test]
fn a_full_minion_says_so_starts_nothing_loses_nothing_and_recovers() {
    in_throwaway_root(|| {
        let fleet = Fleet::new();
        let (master, minion, disk) = pair_with_small_disk(&fleet, "web");
        let [running, hasty, patient] =
            ["running", "hasty", "patient"].map(|it| Tally::new(&minion, it));
        let started = master.publish(&["web", "cmd.run", &running.held_command()]);
        running.wait_for_start();

        disk.fill();
        let said =
            master.run("salt", &["-t3", "web", "cmd.run", &hasty.command()]).exits_with(1).stdout;
        assert_has(&said, "The minion cannot write its journal");
        assert_has(&said, "No space left on device");
        master.run("salt", &["web", "test.ping"]).success();
        let waiting = master.publish(&["-t600", "web", "cmd.run", &patient.command()]);
        wait_until("that one is put off too", || {
            minion.log().contains(&format!("Job {waiting} was not started"))
        });
        running.release();
        master.wait_for_state(&started, "web", "returned");

        disk.free();
        assert_ran_once(&master, &waiting, &patient);
        assert_caught_up(&master);
        assert_eq!((running.runs().len(), hasty.runs().len()), (1, 0));
    });
}
