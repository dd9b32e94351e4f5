//! The minion's own event bus.

use saltire_value::{Value, list, map};

use crate::daemons::pair;
use crate::support::Implementation::{Salt, Saltire};
use crate::support::manual::example;
use crate::support::{Events, Fleet, Invocation, Node, Running, assert_has, available, wait_until};

/// `salt-call state.event`, once it hears.
fn listener(minion: &Node) -> Running {
    let listener = minion.command("salt-call").args(["--local", "state.event"]).spawn();
    wait_until("the listener hears", || {
        minion.run("salt-call", &["--local", "event.send", "hello", "a=1"]);
        listener.stdout().contains("hello\t{\"a\": 1, ")
    });
    listener
}

#[track_caller]
fn wait_for(listener: &Running, line: &str) {
    wait_until(&format!("{line} is on the bus"), || listener.stdout().contains(line));
}

fn salts_library_listens_and_fires(version: &'static str, config: &str) {
    if !available(&[Salt(version)]) {
        return;
    }
    let (master, minion) = pair(&Fleet::new(), "", config);
    let events = Events::of(&master);
    master.write("srv/pillar/top.sls", "base: {'*': [fresh]}");
    master.write("srv/pillar/fresh.sls", "fresh: true");
    let python = Invocation::new(Salt(version).path("python"), minion.root());
    let script = python.args(["-c", include_str!("minion_bus.py")]).args([minion.config_file()]);
    assert_eq!(script.run().success().json(), list![42, true]);
    assert_eq!(events.wait_for("to/master").get("data"), Some(&map! { "answer" => 43 }.into()));
    master.run("salt", &["-t60", "-I", "fresh:true", "test.ping"]).success();
}

#[test]
fn the_library_of_3008_listens_and_fires() {
    salts_library_listens_and_fires("3008.4", "hash_type: sha512");
}

#[test]
fn the_library_of_3006_listens_and_fires() {
    salts_library_listens_and_fires("3006.29", "event_bus_framing: length_prefixed");
}

#[test]
fn the_bus_tells_of_links_and_refreshes() {
    let (mut master, minion) = pair(&Fleet::new(), "", "");
    let bus = listener(&minion);
    master.stop();
    wait_for(&bus, "__master_disconnected\t{\"master\": \"127.0.0.1\"");
    minion.run("salt-call", &["--local", "event.fire", "{}", "grains_refresh"]).success();
    wait_for(&bus, "minion_pillar_refresh_complete\t{\"complete\": false");
    master.start();
    wait_for(&bus, "__master_connected\t{\"master\": \"127.0.0.1\"");

    let events = Events::of(&master);
    for tag in ["fire_master", "manage_schedule"] {
        minion.run("salt-call", &["--local", "event.fire", "{}", tag]).success();
        minion.wait_for_log(&format!("\"{tag}\" on the minion's bus was not acted on"));
    }
    let forward =
        example("automation", "Have the daemon pass an event on, now or when a master is back");
    minion.shell(&forward).run().success();
    assert_eq!(events.wait_for("backup/done").get("data"), Some(&map! { "files" => 7 }.into()));

    let waiting =
        minion.shell(&example("automation", "Wait until the pillar has been refreshed")).spawn();
    wait_until("the refresh is heard", || {
        master.run("salt", &["-t60", "web", "saltutil.refresh_pillar"]).success();
        waiting.stdout().contains("\"complete\": true")
    });
    waiting.finish().success();
}

#[test]
fn a_minion_without_a_master_has_a_bus_and_beacons() {
    let config = "master_type: disable\nfile_client: local\nbeacons: {memusage: [percent: 0]}";
    let mut minion = Fleet::new().keyless_minion(Saltire, "solo", config);
    minion.start();
    minion.wait_for_log("has started");
    wait_for(&listener(&minion), "salt/beacon/solo/memusage/");
}

#[test]
fn a_state_fires_its_event_only_when_what_it_watches_changes() {
    let (master, minion) = pair(&Fleet::new(), "", "");
    let events = Events::of(&master);
    master.write(
        "srv/salt/notify.sls",
        "same: test.nop\nchanged: test.succeed_with_changes\n\
         from/same: {event.wait: [watch: [same]]}\n\
         from/changed: {event.wait: [watch: [changed], data: {a: 1}]}",
    );
    minion.run("salt-call", &["state.apply", "notify"]).success();
    let fired = events.wait_for("from/changed");
    assert_eq!(fired.get("data").and_then(|data| data.get("a")), Some(&Value::from(1)));
    assert_eq!(events.tagged("from/*").len(), 1);
}

#[test]
fn without_a_daemon_nothing_passes_for_done() {
    let minion = Fleet::new().keyless_minion(Saltire, "solo", "");
    for (line, cause) in [
        ("state.single event.send a/tag", "The event was not fired"),
        (
            "state.single beacon.present memusage percent=1",
            "which runs the beacons, is not running",
        ),
        ("state.event", "no daemon listens on"),
    ] {
        let output = minion.shell(&format!("salt-call --local {line}")).run().exits_with(1);
        assert_has(&(output.stdout + &output.stderr), cause);
    }
}
