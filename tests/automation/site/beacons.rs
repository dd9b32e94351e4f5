use saltire_value::{Map, list, map};

use super::{nodes, salt, start, wait_for_lines};
use crate::support::Implementation::{self, Saltire};
use crate::support::manual::example;
use crate::support::{Events, Node, available, wait_until};

/// Reports how often it has looked, and what it is given.
const COUNTER: &str = "\
def beacon(config):
    __context__['looks'] = __context__.get('looks', 0) + 1
    seen = [__grains__['id'], __salt__['test.echo']('x')]
    return [{'tag': 'looked', 'looks': __context__['looks'], 'config': config, 'seen': seen}]
def close(config):
    with open(__opts__['root_dir'] + '/closed', 'a') as file:
        print(config[-1], file=file)
";

fn watched(
    implementation: Implementation,
    beacons: &str,
    files: &[(&str, &str)],
) -> (Node, Node, Events) {
    let config = format!("loop_interval: 0.2\nbeacons: {beacons}");
    let (mut master, mut minion) = nodes(implementation, "", &config);
    for (name, code) in files {
        minion.write(&format!("srv/salt/_beacons/{name}.py"), code);
    }
    minion.run("salt-call", &["--local", "saltutil.sync_beacons"]).success();
    start(&mut master, &mut minion);
    let events = Events::of(&master);
    (master, minion, events)
}

#[track_caller]
fn wait_for(events: &Events, tag: &str, count: usize) -> Vec<Map> {
    let fired = || events.tagged(&format!("salt/beacon/web/{tag}"));
    wait_until(&format!("{tag} has fired {count} times"), || fired().len() >= count);
    fired()
}

fn a_beacon_remembers_and_is_given_its_settings(implementation: Implementation) {
    let beacons = "{mine: [beacon_module: counter, colour: red, interval: 0.4]}";
    let (_master, _minion, events) = watched(implementation, beacons, &[("counter", COUNTER)]);
    let mut last = wait_for(&events, "mine/looked", 3).remove(2);
    last.remove("_stamp");
    assert!(last.remove("looks").unwrap().as_int().unwrap() > 1);
    let config = list![
        map! { "beacon_module" => "counter" },
        map! { "colour" => "red" },
        map! { "_beacon_name" => "mine" }
    ];
    assert_eq!(last, map! { "id" => "web", "config" => config, "seen" => list!["web", "x"] });
}

#[test]
fn a_beacon_remembers_and_is_given_its_settings_in_saltire() {
    a_beacon_remembers_and_is_given_its_settings(Saltire);
}

#[test]
fn a_beacon_remembers_and_is_given_its_settings_in_salt() {
    if available(&[Implementation::REFERENCE]) {
        a_beacon_remembers_and_is_given_its_settings(Implementation::REFERENCE);
    }
}

#[test]
fn a_faulty_beacon_costs_only_its_own_look() {
    let crashes_once = "\
import os
def beacon(config):
    mark = __opts__['root_dir'] + '/crashed'
    if not os.path.exists(mark):
        os.mkdir(mark)
        os._exit(9)
    print('noise')
    return [{}]
";
    let files = [
        ("counter", COUNTER),
        ("crashes", crashes_once),
        ("hangs", "import time\ndef beacon(config): time.sleep(3600)\n"),
        ("odd", "def beacon(config): return 'text'\n"),
        ("broken", "def beacon(:\n"),
    ];
    let beacons = "{hangs: [], crashes: [], odd: [], broken: [], counter: []}";
    let (master, minion, events) = watched(Saltire, beacons, &files);
    minion.wait_for_log("The beacon 'crashes' has failed");
    minion.wait_for_log("'odd' has failed: it must return a list of dicts, not str");
    minion.wait_for_log("The beacon 'broken' is not running: 'broken' failed to load: SyntaxError");
    wait_for(&events, "crashes/", 3);
    wait_for(&events, "counter/looked", 3);
    assert_eq!(salt(&master, &["test.ping"]), true.into());

    salt(&master, &["beacons.delete", "counter"]);
    assert_eq!(wait_for_lines(&minion, "closed", 1), ["{'_beacon_name': 'counter'}"]);
}

#[test]
fn a_sync_starts_and_replaces_beacons() {
    let beacons = "{backlog: [folder: /, limit: 1], memusage: [percent: 101]}";
    let (master, minion, events) = watched(Saltire, beacons, &[]);
    minion.wait_for_log("The beacon 'backlog' is not running");
    master.write("srv/salt/_beacons/backlog.py", example("python", "_beacons/backlog.py"));
    salt(&master, &["saltutil.sync_beacons"]);
    assert!(wait_for(&events, "backlog/", 1)[0].get("files").unwrap().as_int().unwrap() > 1);

    master.write("srv/salt/_beacons/memusage.py", COUNTER);
    master.write("srv/salt/top.sls", "base: {'*': [nothing]}");
    master.write("srv/salt/nothing.sls", "nothing: test.nop");
    salt(&master, &["state.highstate"]);
    wait_for(&events, "memusage/looked", 1);
}
