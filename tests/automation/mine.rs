//! The mine, and the runners for what the master has cached.

use std::fs;

use saltire_value::{Map, Value, map};

use crate::support::Implementation::Saltire;
use crate::support::manual::example;
use crate::support::{Events, Fleet, Node, Tally, assert_has, wait_until};

#[track_caller]
pub fn call(minion: &Node, args: &[&str]) -> Value {
    let output = minion.run("salt-call", &[&["--out=json"], args].concat()).success();
    output.json().get("local").unwrap().clone()
}

#[track_caller]
pub fn failure(minion: &Node, args: &[&str]) -> String {
    minion.run("salt-call", args).exits_with(1).stderr
}

/// Installs the manual's example of a file, under the node's root.
pub fn install(node: &Node, path: &str) {
    node.write(&path[1..], example("automation", path));
}

#[track_caller]
fn wait_for_entry(master: &Node, name: &str, expected: Map) {
    let expected = Value::from(expected);
    wait_until(&format!("the mine has {expected:?} under {name}"), || {
        master.runner(&["mine.get", "*", name]) == expected
    });
}

#[test]
fn the_mine_is_read_by_those_who_may() {
    let fleet = Fleet::new();
    let mut master = fleet.master(Saltire, "");
    let mut web =
        fleet.minion(Saltire, "web1", "grains: {role: web, address: 10.0.0.1, token: s3}");
    let [lb, db] = ["lb1", "db1"].map(|id| fleet.minion(Saltire, id, ""));
    install(&master, "/etc/salt/master.d/mine.conf");
    install(&master, "/srv/salt/backends.jinja");
    install(&web, "/etc/salt/minion.d/mine.conf");
    master.write("srv/pillar/top.sls", "base: {web1: [web]}");
    master
        .write("srv/pillar/web.sls", "{tier: front, mine_functions: {test.ping: [], address: []}}");
    master.start();
    web.start();

    let address = Value::from(map! { "web1" => "10.0.0.1" });
    wait_until("web1 has filled the mine", || call(&lb, &["mine.get", "*", "address"]) == address);
    let backends = lb.root().join("backends");
    call(&lb, &["cp.get_template", "salt://backends.jinja", backends.to_str().unwrap()]);
    assert_has(&fs::read_to_string(backends).unwrap(), "\nserver web1 10.0.0.1\n");
    let all = map! {
        "token" => map! { "web1" => "s3" },
        "test.ping" => map! { "web1" => true },
        "grains.item" => map! { "web1" => map! { "role" => "web" } },
    };
    assert_eq!(call(&lb, &["mine.get", "web*", "token,test.ping,grains.item"]), all.into());

    // `allow_tgt` withholds the first, and `mine_get` the others.
    for (reader, name) in [(&web, "token"), (&web, "test.ping"), (&db, "address")] {
        assert_eq!(call(reader, &["mine.get", "*", name]), map! {}.into());
    }
    master.wait_for_log("db1 may not read \"address\" in the mine");

    assert_eq!(call(&lb, &["mine.get", "I@tier:front", "address", "compound"]), address);
    for (tgt, kind) in
        [("tier:f*", "pillar"), ("tier:f", "pillar_pcre"), ("* and J|@tier|f", "compound")]
    {
        assert_has(&failure(&lb, &["mine.get", tgt, "address", kind]), "only exactly");
    }
}

#[test]
fn the_mine_holds_a_pillar_value_unmasked() {
    let fleet = Fleet::new();
    let mut master = fleet.master(Saltire, "");
    let mut web = fleet.minion(Saltire, "web", "mine_functions: {pillar.get: [tier]}");
    master.write("srv/pillar/top.sls", "base: {'*': [all]}");
    master.write("srv/pillar/all.sls", "tier: back");
    master.start();
    web.start();
    wait_for_entry(&master, "pillar.get", map! { "web" => "back" });
}

#[test]
fn a_function_that_fails_keeps_its_last_value() {
    let fleet = Fleet::new();
    let mut master = fleet.master(Saltire, "");
    let web = fleet.minion(Saltire, "web", "");
    let source = web.root().join("source");
    let functions = format!("mine_functions: {{file.read: [{}], test.ping: []}}", source.display());
    web.write("etc/salt/minion.d/mine.conf", functions);
    web.write("source", "good");
    master.start();
    call(&web, &["mine.send", "test.echo", "sent"]);
    call(&web, &["mine.send", "file.read", source.to_str().unwrap()]);

    fs::remove_file(&source).unwrap();
    assert_has(&failure(&web, &["mine.update", "clear=True"]), "failed: file.read: ");
    let kept = map! { "test.echo" => "sent", "file.read" => "good", "test.ping" => true };
    assert_eq!(master.runner(&["cache.mine", "web"]), map! { "web" => kept }.into());

    web.write("source", "better");
    assert_eq!(call(&web, &["mine.update", "clear=True"]), true.into());
    let cleared = map! { "file.read" => "better", "test.ping" => true };
    assert_eq!(master.runner(&["cache.mine", "web"]), map! { "web" => cleared }.into());
}

#[test]
fn a_write_that_is_not_stored_fails() {
    let fleet = Fleet::new();
    let mut master = fleet.master(Saltire, "minion_data_cache: false");
    let web = fleet.minion(Saltire, "web", "");
    master.start();
    assert_has(&failure(&web, &["mine.send", "test.ping"]), "`enforce_mine_cache` are off");

    master.write("etc/salt/master.d/mine.conf", "enforce_mine_cache: true");
    master.restart();
    call(&web, &["mine.send", "test.ping"]);
    web.write("large", "x".repeat(9 << 20));
    let large = web.root().join("large");
    assert_has(
        &failure(&web, &["mine.send", "file.read", large.to_str().unwrap()]),
        "the limit is",
    );
    let kept = map! { "test.ping" => map! { "web" => true } };
    assert_eq!(call(&web, &["mine.get", "web", "test.ping,file.read"]), kept.into());
}

#[test]
fn the_mine_outlasts_a_restart_but_not_a_key() {
    let fleet = Fleet::new();
    let mut master = fleet.master(Saltire, "");
    let web = fleet.minion(Saltire, "web", "");
    master.start();
    call(&web, &["mine.send", "test.ping"]);
    master.restart();
    assert_eq!(call(&web, &["mine.get", "*", "test.ping"]), map! { "web" => true }.into());
    master.run("salt-key", &["-y", "-d", "web"]).success();
    assert_eq!(master.runner(&["cache.fetch", "mine", "web"]), map! {}.into());
}

#[test]
fn the_daemon_updates_at_each_interval_if_it_has_cause_to() {
    let fleet = Fleet::new();
    let mut master = fleet.master(Saltire, "");
    let often = "mine_interval: 0.01\nmine_return_job: true";
    let mut minions = [("busy", ""), ("off", "mine_enabled: false"), ("idle", "")]
        .map(|(id, config)| fleet.minion(Saltire, id, &format!("{often}\n{config}")));
    let tallies = [&minions[0], &minions[1]].map(|minion| {
        let tally = Tally::new(minion, "tally");
        let call = format!("cmd.shell: ['{}']", tally.command());
        minion.write("etc/salt/minion.d/mine.conf", format!("mine_functions: {{{call}}}"));
        tally
    });
    master.start();
    let events = Events::of(&master);
    minions.iter_mut().for_each(Node::start);
    master.wait_for_links(&["busy", "idle", "off"]);

    let before = tallies[0].runs().len();
    wait_until("there have been more updates", || tallies[0].runs().len() >= before + 2);
    wait_for_entry(&master, "cmd.shell", map! { "busy" => "done" });
    assert_eq!(events.wait_for("salt/job/*/ret/busy").get_str("fun"), Some("mine.update"));
    assert_eq!((tallies[1].runs(), events.tagged("salt/job/*/ret/idle")), (vec![], vec![]));
}

#[test]
fn a_master_that_was_down_catches_up_on_the_mine() {
    let fleets = [Fleet::new(), Fleet::new()];
    let [mut first, mut second] = fleets.each_ref().map(|fleet| fleet.master(Saltire, ""));
    let ports =
        fleets.each_ref().map(|fleet| format!("'127.0.0.1:{}'", fleet.request_port().number));
    let config = format!("master: [{}]\nmine_functions: {{test.ping: []}}", ports.join(", "));
    let mut web = fleets[0].minion(Saltire, "web", &config);
    second.write(
        "etc/salt/pki/master/minions/web",
        fs::read(web.pki_dir().join("minion.pub")).unwrap(),
    );
    first.start();
    web.start();
    wait_for_entry(&first, "test.ping", map! { "web" => true });
    second.start();
    wait_for_entry(&second, "test.ping", map! { "web" => true });

    call(&web, &["mine.send", "test.echo", "both"]);
    for master in [&first, &second] {
        assert_eq!(
            master.runner(&["mine.get", "web", "test.echo"]),
            map! { "web" => "both" }.into()
        );
    }
}

#[test]
fn cleared_data_is_gone_from_a_running_master_until_its_minion_gives_it_again() {
    let fleet = Fleet::new();
    let mut master = fleet.master(Saltire, "");
    let [mut up, mut away] =
        ["up", "away"].map(|id| fleet.minion(Saltire, id, "grains: {role: db}"));
    master.write("srv/pillar/top.sls", "base: {'*': [all]}");
    master.write("srv/pillar/all.sls", "tier: back");
    [&mut master, &mut up, &mut away].into_iter().for_each(Node::start);
    master.wait_for_links(&["away", "up"]);
    away.stop();
    let reached = |target: &str| {
        let output = master.run("salt", &["--out=json", "--preview-target", "-C", target]);
        ["away", "up"]
            .into_iter()
            .filter(|id| output.stdout.contains(&format!("\"{id}\"")))
            .collect::<Vec<_>>()
    };
    assert_eq!(reached("G@role:db"), ["away", "up"]);

    assert_eq!(master.runner(&["cache.clear_pillar", "*"]), true.into());
    assert_eq!((reached("I@tier:back"), reached("not I@tier:back")), (vec!["up"], vec![]));
    assert_eq!(master.runner(&["cache.clear_grains", "*"]), true.into());
    assert_eq!(reached("G@role:db"), ["up"]);
    master.runner(&["cache.store", "grains", "away", "{role: web}"]);
    assert_eq!(reached("G@role:web"), ["away"]);
    assert_eq!(master.runner(&["cache.flush", "grains"]), true.into());
    assert_eq!(reached("G@role:*"), ["up"]);

    away.start();
    master.wait_for_links(&["away", "up"]);
    assert_eq!(reached("G@role:db and I@tier:back"), ["away", "up"]);

    for bank in ["saltire", "./saltire/", "..", "/tmp/saltire-none", "."] {
        master.run("salt-run", &["cache.flush", bank]).exits_with(1);
    }
}
