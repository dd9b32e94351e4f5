//! Jobs and runners that minions ask for.

use saltire_protocol::request::{PeerJob, Request};
use saltire_value::{Value, from_value, list, map};

use super::mine::{call, failure, install};
use crate::support::Implementation::Saltire;
use crate::support::manual::example;
use crate::support::{ClassicPeer, Events, Fleet, Node, Tally, assert_has, wait_until};

/// The master of the manual's example, with `web1` and `db1` running, and `lb1` to call from.
fn site(fleet: &Fleet) -> [Node; 4] {
    let mut master = fleet.master(Saltire, "nodegroups: {front: [web1]}");
    install(&master, "/etc/salt/master.d/peer.conf");
    let mut web = fleet.minion(Saltire, "web1", "grains: {role: web}");
    let mut db = fleet.minion(Saltire, "db1", "grains: {role: db}");
    [&mut master, &mut web, &mut db].into_iter().for_each(Node::start);
    master.wait_for_links(&["db1", "web1"]);
    [master, web, db, fleet.minion(Saltire, "lb1", "")]
}

#[test]
fn a_minion_publishes_and_calls_runners() {
    let [_master, _web, mut db, lb] = site(&Fleet::new());
    let output = lb.shell(&format!("set -e\n{}", example("automation", "on lb1"))).run().success();
    assert_has(&output.stdout, "web1:\n        reloaded\nlocal:\n    - db1\n    - web1\n");

    // It does not wait out its timeout.
    let both =
        map! { "web1" => map! { "ret" => map! { "test.ping" => true, "test.echo" => "hi" } } };
    let compound = ["publish.full_data", "web1", "test.ping,test.echo", "['', hi]", "timeout=9000"];
    assert_eq!(call(&lb, &compound), both.into());
    let role = [
        "publish.publish",
        "role:web",
        "grains.get",
        "[key=role]",
        "grain",
        "via_master=127.0.0.1",
    ];
    assert_eq!(call(&lb, &role), map! { "web1" => "web" }.into());
    let group = ["publish.publish", "front", "test.ping", "tgt_type=nodegroup"];
    assert_eq!(call(&lb, &group), map! { "web1" => true }.into());

    db.stop();
    let output = lb.run(
        "salt-call",
        &["--out=json", "publish.publish", "db1,web1", "test.ping", "tgt_type=list"],
    );
    assert_eq!(output.json(), map! { "local" => map! { "web1" => true } }.into());
    assert_has(&output.stderr, "db1 is left out of job");
}

#[test]
fn what_is_not_allowed_is_refused_and_logged() {
    let [master, web, _db, lb] = site(&Fleet::new());
    let events = Events::of(&master);
    let refusals: [(&[&str], &str); 9] = [
        (&["web1", "test.version"], "this call of \"test.version\""),
        (&["web1", "test.ping,test.version"], "this call of \"test.version\""),
        (&["web1", "cmd.run", "echo a; echo b"], "this call of"),
        (&["web1", "cmd.run"], "this call of"),
        (&["web1", "grains.get", "[key=role, key=id]"], "this call of"),
        (&["*1", "cmd.run", "echo a"], "to all of that target"),
        (&["web1", "publish.publish"], "cannot be published"),
        (&["not I@a:b*", "test.ping", "tgt_type=compound"], "only exactly"),
        (&["web1", "test.ping", "via_master=other"], "'other' is none of the masters"),
    ];
    for (args, reason) in refusals {
        assert_has(&failure(&lb, &[&["publish.publish"], args].concat()), reason);
    }
    assert_has(&failure(&web, &["publish.publish", "db1", "test.ping"]), "does not let web1");
    assert_has(&failure(&lb, &["publish.runner", "manage.down"]), "`peer_run` does not let lb1");
    master.wait_for_log("web1 may not publish \"test.ping\" to 'db1'");
    master.wait_for_log("lb1 may not call the runner \"manage.down\"");

    // The first job to be published is one that is allowed, and it goes to the ids that were checked.
    call(&lb, &["publish.publish", "web*", "cmd.run", "echo a"]);
    let job = events.wait_for("salt/job/*/publish");
    assert_eq!((&job["arg"], &job["tgt"]), (&list!["echo a"], &list!["web1"]));
}

#[test]
fn a_minion_reads_only_the_results_of_its_own_publishes() {
    let fleet = Fleet::new();
    let [master, _web, _db, lb] = site(&fleet);
    let other = fleet.minion(Saltire, "lb2", "");
    let [mut lb, mut other] =
        [&lb, &other].map(|it| ClassicPeer::sign_in(fleet.request_port(), it));
    let job = map! { "fun" => "test.ping", "arg" => list![], "tgt" => "web1", "tmo" => 180 };
    let job: PeerJob = from_value(job).unwrap();
    let started = lb.ask(&Request::PeerStart(job.clone())).unwrap();
    let jid = started.get("jid").and_then(Value::as_str).unwrap();
    let results = |jid: &str| Request::PeerResults { jid: jid.parse().unwrap() };
    let pong = Value::from(map! { "web1" => map! { "ret" => true } });
    wait_until("the result is there", || lb.ask(&results(jid)).unwrap() == pong);
    assert_eq!(master.runner(&["jobs.list_job", jid]).get("User"), Some(&"peer:lb1".into()));
    assert_eq!(other.ask(&results(jid)).unwrap(), map! {}.into());

    let operators = master.publish(&["web1", "test.ping"]);
    master.wait_for_state(&operators, "web1", "returned");
    assert_eq!(lb.ask(&results(&operators)).unwrap(), map! {}.into());
    assert_eq!(lb.ask(&Request::PeerPublish(job)).unwrap(), map! { "web1" => true }.into());
}

#[test]
fn a_publish_is_not_sent_twice_when_its_master_is_lost() {
    let fleet = Fleet::new();
    let mut master = fleet.master(Saltire, "peer: {lb: [cmd.run]}");
    let (mut web, lb) = (fleet.minion(Saltire, "web", ""), fleet.minion(Saltire, "lb", ""));
    master.start();
    web.start();
    master.wait_for_links(&["web"]);
    let tally = Tally::new(&web, "tally");
    let args = ["publish.publish", "web", "cmd.run", &tally.held_command(), "timeout=9000"];
    let caller = lb.command("salt-call").args(args).spawn();
    tally.wait_for_start();
    master.restart();
    assert_has(&caller.finish().exits_with(1).stderr, "cmd.run may have run");
    tally.release();
    master.wait_for(&[&web]);
    assert_eq!(tally.runs().len(), 1);
}

#[test]
fn a_grant_that_would_not_be_enforced_stops_the_master() {
    for (config, cause) in [
        ("peer: {'*': [test.ping]}", "`peer`, under '*': '*' is not a valid regular expression"),
        ("peer: {web: test.ping}", "expected a list"),
        ("peer: {web: [{a: [b], c: [d]}]}", "expected a dict with one key"),
        ("peer: {web: [{'a or': [b]}]}", "expected a target after it"),
        ("peer: {web: [{'@runner': [b]}]}", "runners go under `peer_run`"),
        ("peer: {web: [{cmd.run: {args: [ls]}}]}", "expected a list under `args`"),
        ("peer: {web: [{'*': {cmd.run: {arg: [ls]}}}]}", "expected a list under `args`"),
        ("peer_run: {web: [{manage.up: []}]}", "`peer_run`, under 'web': expected a regular"),
        ("mine_get: {web: [5]}", "`mine_get`, under 'web'"),
    ] {
        let output = Fleet::new().master(Saltire, config).run("salt-master", &[]);
        assert_ne!(output.code, 0);
        assert_has(&output.stderr, cause);
    }
}
