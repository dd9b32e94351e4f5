use saltire_value::{Map, list, map};

use super::{nodes, salt, start, wait_for_end, wait_for_lines};
use crate::support::Implementation::{self, Saltire};
use crate::support::manual::example;
use crate::support::{Events, Fleet, Node, assert_has, available, wait_until};

/// Notes its own id and that of a program that it starts, and fails as it is told, once each way.
const FRAGILE: &str = "\
import os, subprocess, time
def start(ends=()):
    with open(__opts__['root_dir'] + '/starts', 'a+') as file:
        file.seek(0)
        end = [*ends, 'never'][min(len(file.readlines()), len(ends))]
        helper = subprocess.Popen(['sleep', '3600']).pid if end == 'never' else ''
        print(os.getpid(), helper, file=file)
    print('noise')
    if end == 'raise':
        raise OSError('the queue is gone')
    if end == 'crash':
        os._exit(9)
    if end == 'never':
        time.sleep(3600)
";

/// Answers each `question` on its minion's bus, to the master.
const ANSWERING: &str = "\
import salt.utils.event
def start(greeting):
    bus = salt.utils.event.get_event('minion', opts=__opts__)
    def answer():
        data = {'greeting': greeting, 'id': __grains__['id'], 'echo': __salt__['test.echo']('x')}
        __salt__['event.send']('answer', data)
    for _ in bus.iter_events(tag='question'):
        answer()
";

fn wait_for_all_to_end(line: &str) {
    line.split_whitespace().for_each(wait_for_end);
}

fn a_minions_engine_hears_and_speaks(implementation: Implementation) {
    let config = "engines: [{first: {engine_module: answering, greeting: hello}}]";
    let (mut master, mut minion) = nodes(implementation, "", config);
    minion.write("srv/salt/_engines/answering.py", ANSWERING);
    minion.run("salt-call", &["--local", "saltutil.sync_engines"]).success();
    start(&mut master, &mut minion);
    let events = Events::of(&master);
    wait_until("the engine answers", || {
        salt(&master, &["event.fire", "{a: 1}", "question"]);
        !events.tagged("answer").is_empty()
    });
    let expected = map! { "greeting" => "hello", "id" => "web", "echo" => "x" };
    assert_eq!(events.wait_for("answer").get("data"), Some(&expected.into()));
}

#[test]
fn a_minions_engine_hears_and_speaks_in_saltire() {
    a_minions_engine_hears_and_speaks(Saltire);
}

#[test]
fn a_minions_engine_hears_and_speaks_in_salt() {
    if available(&[Implementation::REFERENCE]) {
        a_minions_engine_hears_and_speaks(Implementation::REFERENCE);
    }
}

#[test]
fn the_manuals_engine_hears_events_and_calls_on_the_master() {
    let (mut master, mut minion) = nodes(Saltire, &example("python", "engines in a config"), "");
    master.write("srv/salt/_engines/welcome.py", example("python", "_engines/welcome.py"));
    master.run("salt-run", &["saltutil.sync_engines"]).success();
    start(&mut master, &mut minion);
    let events = Events::of(&master);
    wait_until("the engine welcomes the minion", || {
        master.run("salt-run", &["event.send", "salt/minion/web/start", "{id: web}"]).success();
        !events.tagged("site/welcomed").is_empty()
    });
    let mut data: Map = events.wait_for("site/welcomed");
    data.remove("_stamp");
    assert_eq!(data, map! { "answer" => map! { "web" => "Welcome" }, "up" => list!["web"] });
}

/// `sync` is the command that syncs engines on this node.
fn an_engine_is_kept_running_and_ends_with_its_daemon(mut node: Node, sync: &str) {
    node.start();
    node.wait_for_log("'fragile.start' is not available");
    node.write("srv/salt/_engines/fragile.py", FRAGILE);
    node.shell(sync).run().success();
    let lasting = wait_for_lines(&node, "starts", 3).remove(2);
    assert_has(&node.log(), "The engine 'fragile' has ended");

    assert_eq!(node.stop(), 0);
    wait_for_all_to_end(&lasting);
    node.start();
    let lasting = wait_for_lines(&node, "starts", 4).remove(3);
    node.kill();
    wait_for_all_to_end(&lasting);
}

#[test]
fn a_masters_engine_is_kept_running_and_ends_with_it() {
    let master = Fleet::new().master(Saltire, "engines: [fragile: {ends: [raise, return]}]");
    an_engine_is_kept_running_and_ends_with_its_daemon(master, "salt-run saltutil.sync_engines");
}

#[test]
fn a_minions_engine_is_kept_running_without_a_master_and_ends_with_it() {
    let minion = Fleet::new().minion(Saltire, "web", "engines: {fragile: {ends: [crash, raise]}}");
    let sync = "salt-call --local saltutil.sync_engines";
    an_engine_is_kept_running_and_ends_with_its_daemon(minion, sync);
}

#[test]
fn a_malformed_list_of_engines_is_refused() {
    let minion = Fleet::new().minion(Saltire, "web", "engines: [fragile: 5]");
    let output = minion.run("salt-minion", &[]);
    assert_ne!(output.code, 0);
    assert_has(&output.stderr, "under 'fragile'");
}
