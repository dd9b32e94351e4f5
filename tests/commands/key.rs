//! Where `salt-key` departs from Salt's, and what it does to a running master.

use std::fs;

use saltire_value::{list, map};

use crate::support::Implementation::{self, Saltire};
use crate::support::{Fleet, Invocation, Node, available, wait_until};

/// A master that is not running, with the accepted key `web1` and the pending keys `new1` and `new2`.
fn master() -> Node {
    let fleet = Fleet::new();
    let master = fleet.master(Saltire, "");
    let key = fs::read(fleet.minion(Saltire, "web1", "").pki_dir().join("minion.pub")).unwrap();
    master.write("etc/salt/pki/master/minions_pre/new1", &key);
    master.write("etc/salt/pki/master/minions_pre/new2", &key);
    master
}

fn has(master: &Node, key: &str) -> bool {
    master.pki_dir().join(key).exists()
}

#[test]
fn the_fingerprint_is_the_one_that_salts_minion_computes() {
    if !available(&[Implementation::REFERENCE]) {
        return;
    }
    // As Salt 3008 leaves its folder.
    let master = master();
    master
        .shell("cd etc/salt/pki/master; mv master.pub boss.pub; ln -s boss.pub master.pub")
        .run()
        .success();

    let script =
        "import sys, salt.utils.crypt; print(salt.utils.crypt.pem_finger(sys.argv[1]), end='')";
    let python = Invocation::new(Implementation::REFERENCE.path("python"), &master.pki_dir());
    let computed = python.args(["-c", script, "master.pub"]).run().success().stdout;
    let printed = master.run("salt-key", &["-f", "master.pub", "--out=json"]).json();
    assert_eq!(printed, map! {"local" => map! {"master.pub" => computed}}.into());
}

#[test]
fn with_json_output_stdout_holds_only_json() {
    let master = master();
    let output = master.command("salt-key").args(["-a", "new1", "--out=json"]).stdin("y\n").run();
    assert_eq!(output.json(), map! {"minions_pre" => list!["new1"]}.into());
    assert!(output.stderr.contains("Proceed? [n/Y] Key for minion new1 accepted."), "{output:?}");
}

#[test]
fn a_key_that_cannot_be_accepted_fails_the_command_but_not_the_other_keys() {
    let master = master();
    master.write("etc/salt/pki/master/minions_pre/new1", "not a key");
    let output = master.run("salt-key", &["-Ay"]).exits_with(1);
    assert!(output.stderr.contains("new1 was not accepted"), "{output:?}");
    assert!(!output.stdout.contains("new1 accepted"), "{output:?}");
    assert!(has(&master, "minions_pre/new1") && has(&master, "minions/new2"));

    assert_eq!(master.run("salt-key", &["-Ayq"]).exits_with(1).stderr, "");
    master.run("salt-key", &["-Ry"]).success();
    assert!(has(&master, "minions_rejected/new1"));
}

/// Salt exits 0 from each of these.
#[test]
fn an_action_that_was_not_carried_out_is_a_failure() {
    let master = master();
    for (line, code, cause) in [
        ("salt-key -d web1 </dev/null", 1, "nothing was changed"),
        ("salt-key -y -D web1", 64, "takes no argument"),
        ("salt-key --gen-signature", 1, "No usable private-key"),
        ("salt-key --gen-signature --auto-create --pub missing", 1, "missing does not exist"),
        ("salt-key --gen-signature --priv missing", 1, "missing does not exist"),
        ("salt-key --gen-keys=x --gen-keys-dir=etc/salt/master/below", 1, "etc/salt/master"),
    ] {
        let output = master.shell(line).run().exits_with(code);
        assert!(output.stderr.contains(cause), "{output:?}");
    }
    assert!(has(&master, "minions/web1"));
}

#[test]
fn neither_a_key_nor_a_signature_is_ever_replaced() {
    let master = master();
    let generate = "salt-key --gen-keys=edge --gen-keys-dir=made";
    let sign = "salt-key --gen-signature --priv made/edge.pem --signature-path made";
    let made = || master.shell("ls made; cat made/*").run().stdout;
    master.shell(&format!("{generate} && {sign}")).run().success();
    let before = made();
    // Salt also leaves a second, unasked-for pair there.
    assert_eq!(fs::read_dir(master.root().join("made")).unwrap().count(), 3);

    assert!(master.shell(generate).run().success().stderr.contains("exists already"));
    assert!(master.shell(sign).run().exits_with(1).stderr.contains("exists already"));
    assert_eq!(made(), before);
}

#[test]
fn a_deleted_minion_is_shut_out_when_the_command_exits_and_the_bus_hears_of_it() {
    let fleet = Fleet::new();
    let mut master = fleet.master(Saltire, "");
    let mut minions = ["web1", "web2"].map(|id| fleet.minion(Saltire, id, ""));
    master.start();
    minions.iter_mut().for_each(Node::start);
    master.wait_for(&minions.each_ref());
    let events = master.command("salt-run").args(["state.event"]).spawn();
    wait_until("the listener hears events", || {
        master.run("salt", &["web1", "test.ping"]);
        events.stdout().contains("salt/job/")
    });

    master.run("salt-key", &["-yd", "web2"]).success();
    let answers = master.run("salt", &["*", "test.ping", "--static", "--out=json"]).success();
    assert_eq!(answers.json(), map! {"web1" => true}.into());
    wait_until("the deletion is on the bus", || {
        let parts = ["salt/key\t", r#""act": "delete""#, r#""id": "web2""#];
        events.stdout().lines().any(|line| parts.iter().all(|part| line.contains(part)))
    });
}

#[test]
fn salts_minion_trusts_a_master_by_the_printed_fingerprint_and_the_stored_signature() {
    if !available(&[Implementation::REFERENCE]) {
        return;
    }
    let fleet = Fleet::new();
    let mut master =
        fleet.master(Saltire, "master_sign_pubkey: true\nmaster_use_pubkey_signature: true");
    master.run("salt-key", &["--gen-signature", "--auto-create"]).success();
    fs::remove_file(master.pki_dir().join("master_sign.pem")).unwrap();
    master.start();

    let printed = master.run("salt-key", &["-f", "master.pub"]).success().stdout;
    let finger = printed.split_whitespace().last().unwrap();
    let config = format!("verify_master_pubkey_sign: true\nmaster_finger: '{finger}'");
    let minion = fleet.minion(Implementation::REFERENCE, "web1", &config);
    let signer = "master_sign.pub";
    fs::copy(master.pki_dir().join(signer), minion.pki_dir().join(signer)).unwrap();
    minion.run("salt-call", &["test.ping"]).success();
}
