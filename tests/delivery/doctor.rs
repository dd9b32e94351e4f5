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
    let minion = fleet.unaccepted_minion(Saltire, "web", "");
    assert_has(
        &faults(&minion),
        &format!("request port: {}: Connection refused", fleet.request_port().number),
    );

    master.start();
    assert_has(
        &faults(&minion),
        "minion's key: this minion's key waits to be accepted; run `salt-key -a`",
    );
    master.run("salt-key", &["-y", "-a", "web"]).success();
    let report = minion.run("salt-call", &["--doctor"]).success().stdout;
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

    assert_has(
        &faults(&fleet.minion(Saltire, "misled", "master_finger: 'aa'")),
        "but `master_finger` is aa",
    );
    let cut_off = fleet.minion(Saltire, "cut-off", cable.config().lines().nth(1).unwrap());
    cable.unplug();
    assert!(faults(&cut_off).starts_with("publish port: "));
}
