//! The reactor: what sets it off, and what it starts.

mod faults;

use std::fs;

use saltire_client::EventBus;
use saltire_config::MasterConfig;
use saltire_value::{Map, Value, list, map};

use crate::support::Implementation::{self, Saltire};
use crate::support::manual::example;
use crate::support::{Events, Fleet, Node, assert_has, available, wait_until};

/// A master whose events `<name>/*` set off `<name>.sls`. `ROOT` in a file stands for its root.
fn reacting(fleet: &Fleet, kind: Implementation, options: &str, files: &[(&str, &str)]) -> Node {
    let root = fleet.path().join("master").display().to_string();
    let routes = files.iter().map(|(name, _)| format!("{{'{name}/*': {root}/{name}.sls}}, "));
    let master =
        fleet.master(kind, &format!("{options}\nreactor: [{}]", String::from_iter(routes)));
    for (name, content) in files {
        master.write(&format!("{name}.sls"), content.replace("ROOT", &root));
    }
    master
}

/// A running master like that. Its one minion, `web`, is accepted and not started.
fn started(fleet: &Fleet, options: &str, files: &[(&str, &str)]) -> (Node, Events) {
    let mut master = reacting(fleet, Saltire, options, files);
    fleet.minion(Saltire, "web", "");
    master.start();
    let events = Events::of(&master);
    (master, events)
}

fn fire(master: &Node, tag: &str, data: Map) {
    let config = MasterConfig::load(master.config_dir(), Map::new()).unwrap();
    EventBus::new(&config).fire(tag, data).unwrap();
}

/// Publishes a job whose one argument is the event's tag.
const ECHO: &str = "echo: {local.test.echo: [tgt: web, arg: [{{ tag | json }}]]}\n";

/// The first argument of each job so far.
fn echoes(events: &Events) -> Vec<String> {
    let first = |job: &Map| Some(job.get("arg")?.as_list()?.first()?.as_str()?.to_owned());
    events.tagged("salt/job/*/new").iter().filter_map(first).collect()
}

#[track_caller]
fn wait_for_echo(events: &Events, text: &str) {
    wait_until(&format!("a job echoes {text}"), || echoes(events).iter().any(|it| it == text));
}

#[track_caller]
fn wait_for_file(node: &Node, path: &str, content: &str) {
    wait_until(&format!("{path} holds {content:?}"), || {
        fs::read_to_string(node.root().join(path)).is_ok_and(|found| found == content)
    });
}

fn the_manuals_examples_work(minion: Implementation) {
    let fleet = Fleet::new();
    let (mut master, mut web) = (fleet.master(Saltire, ""), fleet.minion(minion, "web", ""));
    let srv = format!("{}/srv", master.root().display());
    for name in [
        "/etc/salt/master.d/reactor.conf",
        "/srv/reactor/start.sls",
        "/srv/salt/reactor/deployed.sls",
    ] {
        master.write(&name[1..], example("automation", name).replace("/srv", &srv));
    }
    master.write("srv/versions.log", "");
    let state = format!("'echo ran >> {}/applied': cmd.run", web.root().display());
    master.write("srv/salt/base.sls", state);
    master.start();
    let events = Events::of(&master);
    web.start();
    let result = events.wait_for("salt/job/*/ret/web");
    assert_eq!(result.get("retcode"), Some(&0.into()), "{result:?}");

    web.run("salt-call", &["event.send", "deploy/done", "version=v7"]).success();
    wait_for_file(&master, "srv/versions.log", "v7\n");
    wait_for_file(&web, "applied", "ran\n");
    assert_eq!(events.tagged("salt/job/*/publish").len(), 1);
}

#[test]
fn the_manuals_examples_work_for_our_minion() {
    the_manuals_examples_work(Saltire);
}

#[test]
fn the_manuals_examples_work_for_a_salt_minion() {
    if available(&[Implementation::REFERENCE]) {
        the_manuals_examples_work(Implementation::REFERENCE);
    }
}

const STYLES: &str = "
z is first: {local.test.arg: [tgt: web, order: first, arg: [1, a=2], kwarg: {b: [3]}]}
a is last: {local.test.arg: [tgt: web, order: last, metadata: {why: {{ tag }} }]}
new: {local.test.arg: [tgt: [web], tgt_type: list, args: [n: {{ data.n }}, bare]]}
dict: {cmd.test.arg: [tgt: 'w.b', tgt_type: pcre, args: {a: 1}, arg: [ignored], batch: 1]}
many: {local.test.ping: [tgt: 'L@web and *', tgt_type: compound, names: [y, x]]}
places: {local.test.arg: [tgt: web, arg: {{ [sls, saltenv, tpldir, tplfile, pillar] | json }}]}
runner new: {runner.test.arg: [args: [a: 1]]}
runner old: {runner.test.arg: [arg: [a=1, 2], kwarg: {b: 3}, ignored: 4]}
runner named: {runner.test.arg: [c: 5, order: 1, key: 6]}
wheel new: {wheel.key.list: [args: [match: accepted]]}
wheel named: {wheel.key.list: [match: rejected]}
caller list: {caller.file.write: [args: [ROOT/list, one, two]]}
caller old: {caller.file.write: [arg: [ROOT/old], kwarg: {args: three}]}
caller new: {caller.file.write: [args: [path: ROOT/new, args: four]]}
";

#[test]
fn both_styles_of_arguments_mean_what_they_do_in_salt() {
    if !available(&[Implementation::REFERENCE]) {
        return;
    }
    let [salt, ours] = [Implementation::REFERENCE, Saltire].map(|kind| {
        let fleet = Fleet::new();
        let files = [("styles", STYLES), ("ready", ECHO)];
        let mut master = reacting(&fleet, kind, "id: boss\nfile_client: local", &files);
        fleet.minion(Saltire, "web", "");
        master.start();
        let events = Events::of(&master);
        // Salt's reactor misses the events that come while it starts.
        wait_until("the reactor listens", || {
            fire(&master, "ready/now", Map::new());
            !echoes(&events).is_empty()
        });
        fire(&master, "styles/all", map! { "n" => 7 });
        for (file, content) in [("list", "one\ntwo\n"), ("old", "three\n"), ("new", "four\n")] {
            wait_for_file(&master, file, content);
        }
        let seen = |tag, keys: &[&str]| -> Vec<Value> {
            let mut found = events.tagged(tag);
            found.retain(|it| it.get_str("fun") != Some("test.echo"));
            found.iter().map(|it| keys.iter().map(|key| it.get(*key).cloned()).collect()).collect()
        };
        let jobs = || seen("salt/job/*/new", &["fun", "arg", "tgt", "tgt_type", "minions", "user"]);
        let calls = || seen("salt/[rw]*/ret", &["fun", "return", "user", "success"]);
        wait_until("all have reacted", || jobs().len() == 7 && calls().len() == 5);
        let mut calls = calls();
        calls.sort_by_key(saltire_value::python::str);
        (jobs(), calls)
    });
    assert_eq!(ours, salt);
}

#[test]
fn a_runner_gets_its_named_arguments_beside_a_lone_arg_or_kwarg() {
    let fleet = Fleet::new();
    let file =
        "a: {runner.test.arg: [arg: [1], b: 2]}\nb: {runner.test.arg: [c: 3, kwarg: {d: 4}]}";
    let (master, events) = started(&fleet, "reactor_worker_threads: 1", &[("old", file)]);
    fire(&master, "old/style", Map::new());
    let calls = || events.tagged("salt/run/*/ret");
    wait_until("both have returned", || calls().len() == 2);
    let given = Value::from_iter(calls().iter().map(|call| call.get("fun_args").cloned()));
    assert_eq!(given, list![list![1, map! { "b" => 2 }], list![map! { "c" => 3, "d" => 4 }]]);
}

#[test]
fn a_wheel_reaction_accepts_a_key() {
    let fleet = Fleet::new();
    let name = "/srv/reactor/accept.sls";
    let (master, _) = started(&fleet, "", &[("accept", &example("automation", name))]);
    master.runner(&[
        "reactor.add",
        "salt/auth",
        &format!("{}/accept.sls", master.root().display()),
    ]);
    let mut minions = ["stranger", "lab-1"].map(|id| fleet.unaccepted_minion(Saltire, id, ""));
    minions.iter_mut().for_each(Node::start);
    master.wait_for_links(&["lab-1"]);
    wait_until("the other waits", || master.pki_dir().join("minions_pre/stranger").exists());
}

#[test]
fn a_burst_of_events_gets_one_reaction_each_and_in_order() {
    let fleet = Fleet::new();
    let (master, events) = started(&fleet, "", &[("echo", ECHO)]);
    let tags = Vec::from_iter((0..50).map(|number| format!("echo/{number}")));
    fire(&master, "echo/warm", Map::new());
    wait_for_echo(&events, "echo/warm");
    tags.iter().for_each(|tag| fire(&master, tag, Map::new()));
    wait_until("all have been answered", || echoes(&events).len() > tags.len());
    let fired = events.tags().into_iter().filter(|tag| tag.starts_with("echo/"));
    assert_eq!(echoes(&events), Vec::from_iter(fired));
}

#[test]
fn each_file_reacts_once_whatever_leads_to_it_and_though_ids_clash() {
    let fleet = Fleet::new();
    let root = fleet.path().join("master").display().to_string();
    let options = format!(
        "file_roots: {{base: [{root}/base], dev: [{root}/dev]}}\n\
         reactor: [{{'a/*': ['{root}/r/*.sls', 'salt://c.sls?saltenv=dev']}}, \
         {{'*/b': {root}/r/one.sls}}]"
    );
    let mut master = fleet.master(Saltire, &options);
    fleet.minion(Saltire, "web", "");
    let echo = |text| format!("same: {{local.test.echo: [tgt: web, arg: ['{text}']]}}");
    let importing = "{% from 'word.jinja' import word %}".to_owned() + &echo("{{ word }}");
    master.write("r/one.sls", echo("one"));
    master.write("r/two.sls", echo("two"));
    master.write("base/c.sls", echo("base"));
    master.write("dev/c.sls", importing);
    master.start();
    let events = Events::of(&master);
    for word in ["first", "second"] {
        master.write("base/word.jinja", format!("{{% set word = '{word}' %}}"));
        fire(&master, "a/b", Map::new());
        wait_for_echo(&events, word);
    }
    // A file takes its events in order, so any second reaction comes before this one.
    wait_until("both rounds are over", || echoes(&events).len() >= 6);
    master.write("r/one.sls", echo("end"));
    fire(&master, "z/b", Map::new());
    wait_for_echo(&events, "end");
    let mut all = echoes(&events);
    all.sort();
    assert_eq!(all, ["end", "first", "one", "one", "second", "two", "two"]);
}

#[test]
fn a_minions_text_is_not_rendered_again() {
    let fleet = Fleet::new();
    let file = "job: {local.test.echo: [tgt: db, arg: [{{ data.data.text | json }}]]}\n\
                call: {caller.file.write: [args: [ROOT/said, {{ data.data.text | json }}]]}";
    let (master, events) = started(&fleet, "", &[("say", file)]);
    let db = fleet.minion(Saltire, "db", "");
    for text in ["{{ 6 * 7 }} {% bad", "__slot__:salt:test.echo(x)", "a\"]]}\nb: {c"] {
        let data = format!("{{text: {text:?}}}");
        db.run("salt-call", &["event.send", "say/it", &data]).success();
        wait_for_echo(&events, text);
        wait_for_file(&master, "said", &format!("{text}\n"));
    }
}

#[test]
fn the_events_of_a_reactions_runner_set_off_nothing() {
    let fleet = Fleet::new();
    let file = "again: runner.manage.up\n".to_owned() + ECHO;
    let (master, events) = started(&fleet, "", &[("salt/run", &file)]);
    master.runner(&["manage.up"]);
    let results = || events.tagged("salt/run/*/ret");
    wait_until("its two events have been answered", || results().len() >= 3);
    fire(&master, "salt/run/end", Map::new());
    wait_for_echo(&events, "salt/run/end");
    assert_eq!(echoes(&events).len(), 3);
    assert_eq!(results()[2].get_str("user"), Some("Reactor"));
}

#[test]
fn a_map_in_a_file_is_followed_unless_it_breaks() {
    let fleet = Fleet::new();
    let root = fleet.path().join("master").display().to_string();
    let mut master = fleet.master(Saltire, &format!("reactor: {root}/map.yaml"));
    fleet.minion(Saltire, "web", "");
    master.write("echo.sls", ECHO);
    master.write("map.yaml", format!("- old: {root}/echo.sls"));
    master.start();
    let events = Events::of(&master);
    fire(&master, "old", Map::new());
    wait_for_echo(&events, "old");

    master.write("map.yaml", format!("- 'new*': {root}/echo.sls"));
    ["old", "new"].into_iter().for_each(|tag| fire(&master, tag, Map::new()));
    wait_for_echo(&events, "new");
    master.write("map.yaml", "- a: b\n- [");
    fire(&master, "newer", Map::new());
    wait_for_echo(&events, "newer");
    assert_eq!(echoes(&events), ["old", "new", "newer"]);
    master.wait_for_log(&format!("keeps the map that it had: {root}/map.yaml, line "));
    let refusal = master.run("salt-run", &["reactor.delete", "new*"]).exits_with(1);
    assert_has(&refusal.stderr, "map.yaml: edit that");
}

#[test]
fn runners_list_and_change_the_map_and_pause_the_reactor() {
    let fleet = Fleet::new();
    let (master, events) = started(&fleet, "", &[("echo", ECHO)]);
    let file = format!("{}/echo.sls", master.root().display());
    let status = |args: &[&str]| master.runner(args).get("status").unwrap().is_truthy();
    assert_eq!([0, 1].map(|_| status(&["reactor.add", "added/*", &file])), [true, false]);
    assert_eq!([0, 1].map(|_| status(&["reactor.delete", "echo/*"])), [true, false]);
    assert_eq!(master.runner(&["reactor.list"]), list![map! { "added/*" => list![&file] }]);

    assert_eq!(master.runner(&["reactor.set_leader", "False"]), false.into());
    fire(&master, "added/paused", Map::new());
    events.wait_for("added/paused");
    assert_eq!(master.runner(&["reactor.is_leader"]), false.into());
    master.runner(&["reactor.set_leader"]);
    ["echo/deleted", "added/now"].into_iter().for_each(|tag| fire(&master, tag, Map::new()));
    wait_for_echo(&events, "added/now");
    assert_eq!(echoes(&events), ["added/now"]);
}
