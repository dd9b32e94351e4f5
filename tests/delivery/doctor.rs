//! `salt-call --doctor` names the step that fails.

use saltire_value::Value;

use crate::support::Implementation::Saltire;
use crate::support::{Cable, Fleet, Node, assert_has};

/// Each check that fails, with what is said of it.
fn faults(minion: &Node) -> String {
    let output = minion.run("salt-call", &["--doctor", "--out=json"]).exits_with(1).json();
    let failed =
        output.as_list().unwrap().iter().filter(|it| !it.get("result").unwrap().is_truthy());
    let text = |finding: &Value, key| finding.get(key).unwrap().as_str().unwrap().to_owned();
    failed
        .map(|it| format!("{}: {}", text(it, "check"), text(it, "comment")))
        .collect::<Vec<_>>()
        .join("\n")
}

#[test]
fn each_fault_on_the_way_is_named_until_none_is_left() {
    let fleet = Fleet::new();
    let cable = Cable::to(&fleet);
    let mut master = fleet.master(Saltire, "");
    let named = format!("publish_port: {}", fleet.publish_port().number);
    let minion = fleet.unaccepted_minion(Saltire, "web", &named);
    assert_has(
        &faults(&minion),
        &format!("request port: {}: Connection refused", fleet.request_port().number),
    );
    assert_has(
        &faults(&minion),
        &format!("publish port: {}: Connection refused", fleet.publish_port().number),
    );

    master.start();
    assert_has(
        &faults(&minion),
        "minion's key: this minion's key waits to be accepted; run `salt-key -a`",
    );
    master.run("salt-key", &["-y", "-a", "web"]).success();
    let report = minion.run("salt-call", &["--doctor"]).success().stdout;
    let told = fleet.minion(Saltire, "told", "").run("salt-call", &["--doctor"]).success().stdout;
    assert_has(&told, &format!("{} is open\n", fleet.publish_port().number));
    for check in [
        "name",
        "request port",
        "small round trip",
        "large round trip",
        "native dialect",
        "clock",
        "publish port",
    ] {
        assert_has(&report, check);
    }
    let finger = master.run("salt-key", &["--out=json", "-f", "web"]).json();
    assert_has(&report, finger.get("minions").unwrap().get("web").unwrap().as_str().unwrap());

    let misled = faults(&fleet.minion(Saltire, "misled", &format!("{named}\nmaster_finger: 'aa'")));
    assert!(misled.starts_with("master's key: "), "{misled}");
    assert_has(&misled, "but `master_finger` is aa. No key is pinned.");

    // To the minion, another pinned key is the same as a master whose key has changed.
    let pki_dir = minion.pki_dir();
    std::fs::copy(pki_dir.join("minion.pub"), pki_dir.join("minion_master.pub")).unwrap();
    let changed = faults(&minion);
    assert!(changed.starts_with("master's key: "), "{changed}");
    let pinned = finger.get("minions").unwrap().get("web").unwrap().as_str().unwrap();
    assert_has(&changed, &format!("The pinned key's fingerprint is {pinned}."));

    let cut_off = fleet.minion(Saltire, "cut-off", cable.config().lines().nth(1).unwrap());
    cable.unplug();
    assert!(faults(&cut_off).starts_with("publish port: "));
}

#[test]
fn a_publish_port_that_nobody_has_named_is_guessed() {
    let is_usual = |fleet: &Fleet| fleet.publish_port().number + 1 == fleet.request_port().number;
    let fleet = std::iter::repeat_with(Fleet::new).take(1000).find(is_usual).unwrap();
    let port = fleet.publish_port().number;
    let found = faults(&fleet.minion(Saltire, "web", ""));
    assert_has(&found, &format!("publish port: {port}: Connection refused"));
    assert_has(&found, "This port is a guess");
}
