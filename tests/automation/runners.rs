use saltire_value::{Value, list, map, python};

use crate::commands::site::Site;
use crate::support::Implementation::Saltire;
use crate::support::manual::example;
use crate::support::{Events, Fleet, assert_has, wait_until};

#[track_caller]
fn run(site: &Site, words: &str) -> Value {
    site.sh(&format!("salt-run --out=json {words}")).success().json()
}

#[track_caller]
fn wheel(site: &Site, words: &str) -> Value {
    run(site, &format!("salt.cmd saltutil.wheel {words}")).get("return").unwrap().clone()
}

#[test]
fn a_deleted_key_is_out_of_force_when_the_call_returns() {
    let site = Site::start("", &["web1", "web2"], &[]);
    let events = Events::of(&site.master);
    assert_eq!(wheel(&site, "minions.connected"), list!["web1", "web2"]);
    let record = run(&site, "salt.cmd saltutil.wheel key.list pre");
    assert_has(&site.sh("id -un").stdout, record.get("user").unwrap().as_str().unwrap());
    assert!(record.get("_stamp").is_some(), "{record:?}");
    site.sh(&example("automation", "delete a key through the wheel")).success();
    assert_eq!(wheel(&site, "minions.connected"), list!["web1"]);
    assert_eq!(events.wait_for("salt/key").get_str("act"), Some("delete"));

    let pending = map! { "minions_pre" => list!["web2"] }.into();
    wait_until("web2 asks again", || wheel(&site, "key.list pre") == pending);
    assert_eq!(wheel(&site, "key.accept web2"), map! { "minions" => list!["web2"] }.into());
    site.master.wait_for(&[&site.minions[1]]);
}

#[test]
fn a_generated_key_signs_in_and_is_in_no_event() {
    let fleet = Fleet::new();
    let mut minion = fleet.keyless_minion(Saltire, "new", "");
    let mut site = Site { master: fleet.master(Saltire, ""), minions: Vec::new() };
    site.master.start();
    let events = Events::of(&site.master);
    let pair = wheel(&site, "key.gen_accept new");
    minion.write("etc/salt/pki/minion/minion.pem", pair.get("priv").unwrap().as_bytes().unwrap());
    minion.start();
    site.master.wait_for(&[&minion]);

    assert_eq!(events.wait_for("salt/wheel/*/ret").get_str("fun"), Some("wheel.key.gen_accept"));
    events.wait_for("salt/run/*/ret");
    assert!(!python::repr(&events.tagged("*").into()).contains("PRIVATE"));
    assert_eq!(wheel(&site, "key.gen_accept new"), map! {}.into());
    assert!(wheel(&site, "key.gen_accept new force=True").get("priv").is_some());
    assert_eq!(wheel(&site, "minions.connected"), list![]);
}

#[test]
fn the_wheel_agrees_with_salt_key() {
    let site = Site { master: Fleet::new().master(Saltire, "id: boss"), minions: Vec::new() };
    let finger = site.sh("salt-key -f master.pub --out=json").success().json();
    assert_eq!(wheel(&site, "key.finger_master"), finger);
    assert_eq!(wheel(&site, "key.finger master.pub"), finger);
    assert_has(
        &python::repr(&wheel(&site, "key.master_key_str")),
        "'boss.pub': '-----BEGIN PUBLIC",
    );
    let made = wheel(&site, "key.gen_keys keyname=master_sign");
    let listed = wheel(&site, "key.finger master_sign.pub");
    assert_eq!(listed, map! { "local" => map! { "master_sign.pub" => made } }.into());
    assert_eq!(wheel(&site, "key.gen_signature"), true.into());
    assert_has(&site.sh("salt-key --gen-signature").exits_with(1).stderr, "exists already");
}

#[test]
fn a_wheel_function_that_cannot_do_its_work_fails() {
    let master = Fleet::new().master(Saltire, "");
    master.write("etc/salt/pki/master/minions_pre/torn", "not a key");
    for (words, cause) in [
        ("key.accept torn", "Key for minion torn was not accepted"),
        ("key.accept_dict '{minions_pre: [gone]}'", "it is gone"),
        ("key.delete", "'match' must be a glob"),
        ("key.list nonsense", "'nonsense' is not a state of keys"),
        ("key.gen keysize=512", "'keysize' must be from 2048"),
        ("file_roots.write text ../outside", "Invalid path: ../outside"),
        ("file_roots.write text new saltenv=dev", "Named environment dev is not present"),
    ] {
        let output = master.shell(&format!("salt-run salt.cmd saltutil.wheel {words}")).run();
        assert_has(&output.exits_with(1).stdout, cause);
    }
}

#[test]
fn a_result_is_stored_as_a_job_that_no_minion_seems_to_have_returned() {
    let site = Site::start("id: boss", &["web1"], &[]);
    let events = Events::of(&site.master);
    let started = site.sh(&example("automation", "run in the background")).success().json();
    let jid = python::str(started.get("jid").unwrap());
    events.wait_for(&format!("salt/run/{jid}/ret"));
    let stored = run(&site, &format!("jobs.lookup_jid {jid}"));
    assert_eq!(stored.get("boss").unwrap().get("return"), Some(&map! { "web1" => true }.into()));
    assert!(events.tagged("salt/job/*/ret/boss").is_empty());

    let listed = python::repr(&run(&site, "jobs.list_jobs"));
    assert!(listed.contains("runner.salt.execute") && !listed.contains("runner.jobs"), "{listed}");

    let site = Site::start("runner_returns: false", &[], &[]);
    run(&site, "test.arg");
    assert_eq!(run(&site, "jobs.list_jobs"), map! {}.into());
}

#[test]
fn a_failure_is_in_the_exit_code() {
    let site = Site::start("", &[], &["db1"]);
    for words in [
        "salt.cmd cmd.run false",
        "state.orchestrate_single test.fail_without_changes bad",
        "state.orchestrate_high '{bad: {test: [fail_without_changes]}}'",
        "state.orchestrate_show_sls absent",
        "fileserver.update backend=git",
        "error.error Oops",
    ] {
        site.sh(&format!("salt-run {words}")).exits_with(1);
    }
    let output = site.sh("salt-run salt.execute db1 test.ping timeout=1 --out=json").exits_with(1);
    assert_eq!(output.json(), map! { "db1" => false }.into());
    assert_has(&output.stderr, "db1: Minion did not return. [Not connected]");
}

#[test]
fn modules_are_synced_from_the_top_files_environment_with_a_warning_for_kinds_that_do_not_run() {
    let site = Site::start("", &["web1"], &[]);
    site.master.write("srv/salt/top.sls", "base: {'*': [nothing]}");
    site.master.write("srv/salt/_modules/own.py", "x = 1");
    site.master.write("srv/salt/_thorium/own.py", "x = 1");
    let output = site.sh("salt web1 saltutil.sync_modules --out=json").success();
    assert_eq!(output.json(), map! { "web1" => list!["modules.own"] }.into());
    site.sh("salt web1 saltutil.sync_thorium").success();
    let warning = "Synced thorium.own, but Saltire does not run that kind of module";
    site.minions[0].wait_for_log(warning);
    assert_has(&site.sh("salt-run saltutil.sync_all").success().stderr, warning);

    let cache = site.minions[0].root().join("var/cache/salt/minion");
    site.minions[0].write("var/cache/salt/minion/file_backup/kept", "");
    assert!(cache.join("extmods/modules/own.py").exists());
    site.sh("salt web1 saltutil.clear_cache").success();
    assert!(!cache.join("extmods/modules").exists() && cache.join("file_backup/kept").exists());
}
