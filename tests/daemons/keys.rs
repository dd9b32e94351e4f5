//! Who is let in, and who is believed.

use std::fs;

use saltire_protocol::crypto::fingerprint;
use saltire_value::list;

use super::pair;
use crate::support::Implementation::Saltire;
use crate::support::{Events, Fleet, assert_has, wait_until};

#[test]
fn a_pending_minion_waits_and_a_rejected_one_exits() {
    let fleet = Fleet::new();
    let mut master = fleet.master(Saltire, "");
    let mut minion = fleet.keyless_minion(Saltire, "web", "");
    master.start();
    let events = Events::of(&master);
    minion.start();
    minion.wait_for_log("waits to be accepted");
    assert_eq!(events.wait_for("salt/auth").get_str("act"), Some("pend"));
    minion.run("salt-call", &["test.ping"]).exits_with(2);
    master.run("salt", &["*", "test.ping"]).exits_with(2);

    master.run("salt-key", &["-y", "-r", "web"]).success();
    assert_eq!(minion.wait_for_exit(), 77);
}

#[test]
fn another_key_under_an_accepted_id_is_denied() {
    let fleet = Fleet::new();
    let (master, minion) = pair(&fleet, "auto_accept: true", "");
    let mut impostor = fleet.unaccepted_minion(Saltire, "web", "");
    impostor.start();
    assert_eq!(impostor.wait_for_exit(), 77);
    assert!(master.pki_dir().join("minions_denied/web").exists());
    master.wait_for(&[&minion]);
}

#[test]
fn a_listed_grain_gets_a_key_accepted_until_the_master_is_full() {
    let fleet = Fleet::new();
    let mut master = fleet.master(Saltire, "autosign_grains_dir: /autosign\nmax_minions: 1");
    master.write("autosign/rack", "r12\n");
    let config = "grains: {rack: r12}\nautosign_grains: [rack]";
    let [mut first, mut second] =
        ["first", "second"].map(|id| fleet.unaccepted_minion(Saltire, id, config));
    master.start();
    first.start();
    master.wait_for(&[&first]);
    second.start();
    second.wait_for_log("the master has reached its `max_minions`");

    // A minion that needs no sign-in is held to the limit too.
    first.stop();
    master.wait_for_links(&["second"]);
    first.start();
    first.wait_for_log("the master has reached its `max_minions`");
}

#[test]
fn master_finger_is_checked_before_anything_is_pinned() {
    let fleet = Fleet::new();
    let mut master = fleet.master(Saltire, "");
    master.start();
    let finger =
        fingerprint(&fs::read_to_string(master.pki_dir().join("master.pub")).unwrap(), "sha256")
            .unwrap();

    let mut misled = fleet.minion(Saltire, "misled", "master_finger: 'aa:bb'");
    misled.start();
    assert_eq!(misled.wait_for_exit(), 42);
    assert_has(
        &misled.log(),
        &format!("has the fingerprint {finger}, but `master_finger` is aa:bb"),
    );
    assert!(!misled.pki_dir().join("minion_master.pub").exists());

    let trusting = fleet.minion(Saltire, "trusting", &format!("master_finger: '{finger}'"));
    trusting.run("salt-call", &["test.ping"]).success();
}

#[test]
fn a_new_master_key_is_refused_until_the_pin_is_deleted_unless_it_is_endorsed() {
    let fleet = Fleet::new();
    let (mut master, pinned) = pair(&fleet, "master_sign_pubkey: true", "");
    let mut endorsed = fleet.minion(Saltire, "endorsed", "verify_master_pubkey_sign: true");
    fs::copy(master.pki_dir().join("master_sign.pub"), endorsed.pki_dir().join("master_sign.pub"))
        .unwrap();
    endorsed.start();
    master.wait_for(&[&endorsed]);

    master.stop();
    ["master.pem", "master.pub"]
        .iter()
        .for_each(|name| fs::remove_file(master.pki_dir().join(name)).unwrap());
    master.start();
    pinned.wait_for_log("delete minion_master.pub");
    master.wait_for_links(&["endorsed"]);
    fs::remove_file(pinned.pki_dir().join("minion_master.pub")).unwrap();
    master.wait_for(&[&pinned]);
}

#[test]
fn a_deleted_key_loses_its_link_and_its_jobs_and_disturbs_nobody_else() {
    let fleet = Fleet::new();
    let mut other = fleet.minion(Saltire, "other", "");
    let (master, minion) = pair(&fleet, "", "");
    fleet.minion(Saltire, "absent", "");
    other.start();
    master.wait_for(&[&other]);
    let held = master.publish(&["--deliver-within=1h", "absent", "cmd.run", "/bin/true"]);

    master.run("salt-key", &["-y", "-d", "web,absent"]).success();
    assert_eq!(master.runner(&["manage.up"]), list!["other"]);
    assert_eq!(master.state(&held, "absent"), "cancelled");
    minion.wait_for_log("waits to be accepted");
    master.run("salt", &["other", "cmd.run", "/bin/true"]).success();
    assert_eq!(master.log().matches("Linked with other").count(), 1);

    // A file that is moved by hand counts too.
    fs::remove_file(master.pki_dir().join("minions/other")).unwrap();
    wait_until("its link is closed", || other.log().contains("waits to be accepted"));
}
