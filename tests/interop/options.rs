//! Options that change what is on the wire, and fleets of mixed kinds.

use std::fs;

use saltire_value::{Value, map};

use super::tour::call;
use crate::support::Implementation::{self, Salt, Saltire};
use crate::support::{Cable, Events, Fleet, Tally, assert_has, available, wait_until};

const REFERENCE: Implementation = Implementation::REFERENCE;

fn with_every_signature_and_filtering(master: Implementation, minion: Implementation) {
    if !available(&[master, minion]) {
        return;
    }
    let fleet = Fleet::new();
    let both = "zmq_filtering: true\nsign_pub_messages: true\nsigning_algorithm: PKCS1v15-SHA224\n";
    let mut master = fleet.master(
        master,
        &format!(
            "{both}timeout: 60\nmaster_sign_pubkey: true\nrequire_minion_sign_messages: true\n\
             drop_messages_signature_fail: true\npublish_signing_algorithm: PKCS1v15-SHA224"
        ),
    );
    let mut minion = fleet.minion(
        minion,
        "web",
        &format!("{both}verify_master_pubkey_sign: true\nminion_sign_messages: true\nencryption_algorithm: OAEP-SHA224"),
    );
    master.start();
    fs::copy(master.pki_dir().join("master_sign.pub"), minion.pki_dir().join("master_sign.pub"))
        .unwrap();
    minion.start();
    master.wait_for(&[&minion]);
    let awkward = map! { 1 => "é".repeat(40), "raw" => Value::Bytes(vec![0xff]) };
    assert_eq!(
        call(&master, &["test.echo", &format!("{{1: {}, raw: !!binary /w==}}", "é".repeat(40))]),
        awkward.into()
    );
    master.run("salt", &["-G", "id:web", "test.ping"]).success();
}

#[test]
fn our_master_signs_and_filters_for_a_salt_minion() {
    with_every_signature_and_filtering(Saltire, REFERENCE);
}

#[test]
fn our_minion_signs_and_filters_for_a_salt_master() {
    with_every_signature_and_filtering(REFERENCE, Saltire);
}

#[test]
fn an_early_3006_minion_is_admitted_only_under_minimum_auth_version_2() {
    if !available(&[Salt("3006.4")]) {
        return;
    }
    let fleet = Fleet::new();
    let mut strict = fleet.master(Saltire, "");
    let [mut refused, mut minion] =
        ["refused", "web"].map(|id| fleet.minion(Salt("3006.4"), id, ""));
    strict.start();
    refused.start();
    strict.wait_for_log("it speaks protocol version 2, and `minimum_auth_version` is 3");
    refused.kill();
    strict.stop();

    let mut master = fleet.master(Saltire, "minimum_auth_version: 2\ntimeout: 60");
    master.write("srv/salt/motd", "hello");
    master.start();
    minion.start();
    master.wait_for(&[&minion]);
    assert_has(&master.log(), "any classic minion can read their results and answer in their name");
    assert_eq!(call(&master, &["cp.get_file_str", "salt://motd"]), "hello".into());

    fleet.minion(Saltire, "retired", "");
    master.run("salt-key", &["-y", "-d", "retired"]).success();
    assert_eq!(call(&master, &["cmd.run", "echo rotated"]), "rotated".into());
}

#[test]
fn one_job_runs_once_on_each_minion_of_a_mixed_fleet() {
    if !available(&[REFERENCE]) {
        return;
    }
    let fleet = Fleet::new();
    let mut master = fleet.master(Saltire, "gather_job_timeout: 20");
    let mut minions = [fleet.minion(Saltire, "ours", ""), fleet.minion(REFERENCE, "theirs", "")];
    master.start();
    minions.iter_mut().for_each(|minion| minion.start());
    master.wait_for(&[&minions[0], &minions[1]]);

    // It outlasts the timeout, so the Salt minion is asked whether it is still at work.
    let (events, tally) = (Events::of(&master), Tally::new(&master, "tally"));
    let salt = master
        .command("salt")
        .args(["-t1", "-s", "--out=json", "*", "cmd.run", &tally.held_command()])
        .spawn();
    wait_until("the Salt minion has been asked", || {
        events
            .tagged("salt/job/*/ret/theirs")
            .iter()
            .any(|it| it.get_str("fun") == Some("saltutil.find_job"))
    });
    tally.release();
    assert_eq!(
        salt.finish().success().json(),
        map! { "ours" => "done", "theirs" => "done" }.into()
    );
    assert_eq!(tally.runs().len(), 2);
}

#[test]
fn a_minion_that_goes_back_to_salt_is_noticed_and_served() {
    if !available(&[REFERENCE]) {
        return;
    }
    let fleet = Fleet::new();
    let mut master = fleet.master(Saltire, "timeout: 60");
    let mut minion = fleet.minion(Saltire, "web", "");
    master.start();
    let events = Events::of(&master);
    for (round, implementation) in [Saltire, REFERENCE, Saltire].into_iter().enumerate() {
        minion.implementation = implementation;
        minion.start();
        master.wait_for(&[&minion]);
        let tally = Tally::new(&minion, &format!("round-{round}"));
        call(&master, &["cmd.run", &tally.command()]);
        minion.stop();
        assert_eq!(tally.runs().len(), 1);
    }
    assert_eq!(events.tagged("saltire/rollback/web").len(), 1);
}

#[test]
fn a_result_waits_out_a_lost_salt_master_and_the_doctor_examines_one() {
    if !available(&[REFERENCE]) {
        return;
    }
    let fleet = Fleet::new();
    let cable = Cable::to(&fleet);
    let mut master = fleet.master(REFERENCE, "timeout: 60");
    let mut minion = fleet.minion(Saltire, "web", &cable.config());
    master.start();
    minion.start();
    master.wait_for(&[&minion]);
    assert_has(
        &minion.run("salt-call", &["--doctor"]).success().stdout,
        "accepted, in the classic dialect",
    );

    let (events, tally) = (Events::of(&master), Tally::new(&minion, "tally"));
    let jid = master.publish(&["web", "cmd.run", &tally.held_command()]);
    tally.wait_for_start();
    cable.unplug();
    tally.release();
    minion.restart();
    cable.plug_in();
    assert_eq!(events.wait_for(&format!("salt/job/{jid}/ret/web")).get_str("return"), Some("done"));

    cable.publish.deaden();
    minion.wait_for_log("nothing arrived for 14 s");
    master.wait_for(&[&minion]);
    assert_eq!(
        (tally.runs().len(), events.tagged(&format!("salt/job/{jid}/ret/web")).len()),
        (1, 1)
    );
}

#[test]
fn a_master_is_swapped_for_ours_and_back_under_running_minions() {
    if !available(&[REFERENCE]) {
        return;
    }
    let fleet = Fleet::new();
    let mut master = fleet.master(REFERENCE, "timeout: 60");
    let mut minions = [fleet.minion(Saltire, "ours", ""), fleet.minion(REFERENCE, "theirs", "")];
    for (round, implementation) in [REFERENCE, Saltire, REFERENCE].into_iter().enumerate() {
        master.implementation = implementation;
        master.start();
        minions.iter_mut().filter(|_| round == 0).for_each(|minion| minion.start());
        master.wait_for(&[&minions[0], &minions[1]]);
        let tally = Tally::new(&master, &format!("round-{round}"));
        master.run("salt", &["*", "cmd.run", &tally.command()]).success();
        assert_eq!(tally.runs().len(), 2);
        master.stop();
    }
}
