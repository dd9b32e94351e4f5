//! How the master compiles pillars, and what a pillar that goes wrong costs.

use std::path::Path;

use saltire_value::{Value, list, map};

use super::pair;
use crate::support::Implementation::Saltire;
use crate::support::{Fleet, Node, Tally, assert_has, wait_until};

/// Gives each minion the file that bears its id, if there is one.
const TOP: &str = "base: {'*': [ignore_missing: true, '{{ grains.id }}']}";

fn write_pillar(master: &Node, id: &str, content: &str) {
    master.write("srv/pillar/top.sls", TOP);
    master.write(&format!("srv/pillar/{id}.sls"), content);
}

/// A pillar file that runs a command as it is rendered.
fn running(command: &str) -> String {
    format!("ran: {{{{ salt['cmd.shell']('{command}') }}}}")
}

#[track_caller]
fn call(minion: &Node, args: &[&str]) -> Value {
    let output = minion.run("salt-call", &[&["--out=json"], args].concat()).success();
    output.json().get("local").unwrap().clone()
}

#[track_caller]
fn items(minion: &Node) -> Value {
    call(minion, &["pillar.items", "unmask=True"])
}

/// The minions that answer, by a pillar target.
fn reached(master: &Node, target: &str) -> String {
    master.run("salt", &["--out=txt", "-I", target, "test.ping"]).stdout
}

fn has_ended(pid: i32) -> bool {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat"));
    stat.is_err() || stat.is_ok_and(|stat| stat.contains(") Z "))
}

#[test]
fn a_process_starts_only_for_a_top_file_and_serves_until_the_master_ends() {
    let fleet = Fleet::new();
    let (mut master, minion) = pair(&fleet, "", "");
    assert_eq!(items(&minion), map! {}.into());
    let tasks = Path::new("/proc").join(master.pid().to_string()).join("task");
    for task in tasks.read_dir().unwrap() {
        let children = std::fs::read_to_string(task.unwrap().path().join("children"));
        assert_eq!(children.unwrap_or_default(), "");
    }

    let tally = Tally::new(&master, "renders");
    write_pillar(&master, "web", &running(&tally.command()));
    assert_eq!([items(&minion), items(&minion)].map(|it| it.get("ran").is_some()), [true; 2]);
    let worker = tally.wait_for_start();
    assert_eq!(tally.runs(), [worker; 2]);
    assert_ne!(worker as u32, master.pid());
    master.kill();
    wait_until("the process has ended", || has_ended(worker));
}

#[test]
fn a_slow_pillar_delays_no_other_and_a_crash_costs_one_request() {
    let fleet = Fleet::new();
    let (master, web) = pair(&fleet, "", "");
    let db = fleet.minion(Saltire, "db", "");
    let tally = Tally::new(&master, "renders");
    write_pillar(&master, "db", &running(&tally.held_command()));
    write_pillar(&master, "web", "tier: front");

    let slow = db.command("salt-call").args(["--out=txt", "pillar.raw", "ran"]).spawn();
    tally.wait_for_start();
    assert_eq!(items(&web), map! { "tier" => "front" }.into());
    tally.release();
    assert_eq!(slow.finish().success().stdout, "local: done\n");

    write_pillar(&master, "db", &running("kill -KILL $PPID"));
    let error = "The master did not compile the pillar: its process ended with signal: 9 (SIGKILL)";
    assert_eq!(items(&db), map! { "_errors" => list![error] }.into());
    assert_eq!(items(&web), map! { "tier" => "front" }.into());
}

#[test]
fn a_pillar_that_never_ends_is_stopped_and_so_is_the_state_run() {
    let fleet = Fleet::new();
    let (master, minion) = pair(&fleet, "pillar_timeout: 5", "");
    let tally = Tally::new(&master, "renders");
    write_pillar(&master, "web", &running(&tally.held_command()));
    let run = ["--retcode-passthrough", "state.apply"];
    let output = minion.run("salt-call", &run).exits_with(5);
    assert_has(&output.stdout, "it took over 5 s (`pillar_timeout`)");
    let [worker] = tally.runs()[..] else { panic!("one run compiled several pillars") };
    wait_until("the process has ended", || has_ended(worker));
}

#[test]
fn a_pillar_that_fails_lifts_no_blackout_and_changes_no_target() {
    let fleet = Fleet::new();
    let (master, mut minion) = pair(&fleet, "", "");
    let refresh = || master.run("salt", &["web", "saltutil.refresh_pillar"]);
    write_pillar(&master, "web", "{minion_blackout: true, tier: front}");
    refresh().success();

    write_pillar(&master, "web", "password: {{ hunter2 }}");
    let refusal = refresh().exits_with(1).stdout;
    assert_has(&refusal, "Rendering SLS 'web' failed. Please see master log");
    assert!(!refusal.contains("hunter2"));
    master.wait_for_log("'hunter2' is undefined");
    assert_has(&reached(&master, "tier:front"), "blackout mode");
    minion.restart();
    wait_until("it answers", || reached(&master, "tier:front").contains("blackout mode"));

    write_pillar(&master, "web", "tier: back");
    refresh().success();
    assert_eq!(reached(&master, "tier:back"), "web: True\n");
}

/// Salt sends the minion the lines around the fault.
#[test]
fn a_top_file_that_fails_is_quoted_only_in_the_masters_log() {
    let fleet = Fleet::new();
    let (master, minion) = pair(&fleet, "", "");
    master.write("srv/pillar/top.sls", "{% set keys = {'db': 'hunter2'} %}\n{{ nothing }}");
    let error =
        "Rendering Primary Top file failed, render error:\nPlease see master log for details.";
    assert_eq!(items(&minion), map! { "_errors" => list![error] }.into());
    master.wait_for_log("'nothing' is undefined");
}

#[test]
fn targets_follow_the_pillar_that_the_daemon_holds_even_with_no_data_cache() {
    let fleet = Fleet::new();
    let (mut master, minion) = pair(&fleet, "minion_data_cache: false", "");
    write_pillar(&master, "web", "tier: front");
    call(&minion, &["saltutil.refresh_pillar"]);
    write_pillar(&master, "web", "tier: back");
    call(&minion, &["pillar.items", "pillar={tier: given}"]);
    assert_eq!(reached(&master, "tier:front"), "web: True\n");

    master.restart();
    master.wait_for(&[&minion]);
    assert_eq!(reached(&master, "tier:back"), "web: True\n");
}

#[test]
fn a_cached_pillar_is_served_until_it_is_cleared_or_expires() {
    for backend in ["disk", "memory"] {
        let fleet = Fleet::new();
        let config = format!("pillar_cache: true\npillar_cache_backend: {backend}");
        let (master, minion) = pair(&fleet, &config, "");
        let after = |content: &str| {
            write_pillar(&master, "web", content);
            items(&minion).get("v").and_then(Value::as_int)
        };
        assert_eq!(after("v: {{ nothing }}"), None);
        assert_eq!([after("v: 1"), after("v: 2")], [Some(1); 2]);
        call(&minion, &["pillar.items", "pillar={v: 9}"]);
        assert_eq!(after("v: 2"), Some(1));

        call(&minion, &["saltutil.refresh_pillar"]);
        assert_eq!(after("v: 3"), Some(2));
        if backend == "disk" {
            let shown = master.runner(&["pillar.show_pillar_cache"]);
            assert_eq!(shown, map! { "web" => map! { "v" => 2 } }.into());
        }
        master.runner(&["pillar.clear_pillar_cache", "w*"]);
        assert_eq!(after("v: 4"), Some(4));

        let cache = "var/cache/salt/master/pillar_cache/web.d";
        master.shell(&format!("touch -d '61 minutes ago' {cache}/*")).run().success();
        assert_eq!(after("v: 5"), Some(5));
        master.run("salt-key", &["-y", "-d", "web"]).success();
        assert!(!master.root().join(cache).exists());
    }
}

#[test]
fn a_minion_chooses_neither_its_id_nor_a_path_nor_a_template() {
    let fleet = Fleet::new();
    let roots =
        format!("pillar_roots: {{__env__: [{}/master/srv/__env__]}}", fleet.path().display());
    let (master, minion) = pair(&fleet, &roots, "grains: {id: db, note: '{{ 6 * 7 }}'}");
    master.write("srv/base/top.sls", "base: {web: [own], db: [other], 'G@id:db': [other]}");
    master.write("srv/base/own.sls", "own: ['{{ grains.id }}', '{{ grains.note }}']");
    master.write("srv/base/other.sls", "other: secret");
    master.write("outside/top.sls", "{{ saltenv }}: {'*': [data]}");
    master.write("outside/data.sls", "outside: secret");

    assert_eq!(
        call(&minion, &["pillar.items", "unmask=True", "pillar={given: '{{ 6 * 7 }}'}"]),
        map! { "given" => "{{ 6 * 7 }}", "own" => list!["web", "{{ 6 * 7 }}"] }.into()
    );
    assert_eq!(call(&minion, &["pillar.items", "pillarenv=../outside"]), map! {}.into());
}

#[test]
fn without_a_master_a_pillar_is_compiled_only_if_needed_and_once_for_a_run() {
    let minion = Fleet::new().keyless_minion(Saltire, "web", "file_client: local");
    let tally = Tally::new(&minion, "renders");
    write_pillar(&minion, "web", &running(&tally.command()));
    minion.write("srv/salt/a.sls", "{{ pillar.ran }}-{{ pillar.more }}: test.nop");
    call(&minion, &["test.ping"]);
    assert_eq!(tally.runs().len(), 0);
    let result = call(&minion, &["state.apply", "a", "pillar={more: 1}"]);
    assert!(result.get("test_|-done-1_|-done-1_|-nop").is_some(), "{result:?}");
    assert_eq!(tally.runs().len(), 1);
}

#[test]
fn a_run_that_waited_for_its_turn_sees_the_pillar_as_it_then_is() {
    let minion = Fleet::new().keyless_minion(Saltire, "web", "file_client: local");
    let tally = Tally::new(&minion, "first");
    write_pillar(&minion, "web", "word: old");
    minion.write("srv/salt/a.sls", "{{ pillar.word }}: test.nop");
    let name = format!("name={}", tally.held_command());
    let first = minion.command("salt-call").args(["state.single", "cmd.run", &name]).spawn();
    tally.wait_for_start();
    let second = minion.command("salt-call").args(["state.apply", "a", "queue=True"]).spawn();
    wait_until("the second run waits", || second.stderr().contains("Waiting for another"));
    write_pillar(&minion, "web", "word: new");
    tally.release();
    first.finish().success();
    assert_has(&second.finish().success().stdout, "ID: new");
}

#[test]
fn a_pillar_file_that_asks_for_its_own_pillar_fails() {
    let minion = Fleet::new().keyless_minion(Saltire, "web", "file_client: local");
    write_pillar(&minion, "web", "all: {{ salt['pillar.items']() }}");
    let output = minion.run("salt-call", &["pillar.raw"]);
    assert_has(&output.stdout, "Rendering SLS 'web' failed");
    assert_has(&output.stderr, "A pillar file asks for the pillar that it is in");
}

#[test]
fn a_pillar_file_can_call_a_runner_but_not_one_that_compiles_it() {
    let fleet = Fleet::new();
    let (master, minion) = pair(&fleet, "", "");
    write_pillar(&master, "web", "up: {{ salt.saltutil.runner('manage.up', tgt='w*') | json }}");
    assert_eq!(items(&minion), map! { "up" => list!["web"] }.into());
    write_pillar(&master, "web", "{{ salt.saltutil.runner('pillar.show_pillar', ['web']) }}");
    assert!(items(&minion).get("_errors").is_some());
    master.wait_for_log("A pillar file cannot call pillar.show_pillar");
}
