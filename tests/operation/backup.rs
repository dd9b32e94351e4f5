//! The manual's way to copy a running master, and to bring it back.

use std::fs;

use crate::daemons::pair;
use crate::support::{Fleet, Node, manual};

/// Runs an example of the manual on this master's folders.
fn follow(master: &Node, example: &str) {
    let root = master.root().display().to_string();
    let lines = manual::example("operating", example).replace(" /", &format!(" {root}/"));
    master.shell(&format!("set -e; systemctl() {{ :; }}\n{lines}")).run().success();
}

#[test]
fn a_copy_of_a_running_master_has_its_keys_and_its_results() {
    let fleet = Fleet::new();
    let (mut master, minion) = pair(&fleet, "", "");
    let jid = master
        .shell("salt web test.echo kept --show-jid | sed -n 's/^jid. //p'")
        .run()
        .success()
        .stdout;
    fs::create_dir_all(master.root().join("var/backups")).unwrap();
    follow(&master, "back up");

    master.kill();
    for lost in ["etc/salt", "var/cache"] {
        fs::remove_dir_all(master.root().join(lost)).unwrap();
    }
    follow(&master, "restore");
    master.start();
    master.wait_for(&[&minion]);
    let found = master.run("salt-run", &["--out=txt", "jobs.lookup_jid", jid.trim()]).success();
    assert_eq!(found.stdout, "web: kept\n");
}
