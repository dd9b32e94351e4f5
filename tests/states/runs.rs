//! One run at a time, states side by side, and the events of a run.

use std::fs;

use saltire_value::Value;

use super::{call, minion_with, write_tree};
use crate::support::Implementation::Saltire;
use crate::support::{Events, Fleet, Node, Running, Signal, assert_has, wait_until};

const TREE: [(&str, &str); 2] = [
    (
        "slow.sls",
        "wait: {cmd.run: [name: 'touch started; timeout 60 sh -c \"until [ -e go ]; do sleep 0.02; done\"', cwd: '@ROOT@']}",
    ),
    ("note.sls", "note: {cmd.run: [name: 'echo {{ pillar.n }} >> @ROOT@/notes']}"),
];

fn start_slow(minion: &Node) -> Running {
    let slow = call(minion, &["state.apply", "slow"]).spawn();
    wait_until("the first run has started", || minion.root().join("started").exists());
    slow
}

#[test]
fn a_second_run_is_refused_or_waits_its_turn() {
    let minion = minion_with(&TREE);
    let note =
        |n: u8, how| call(&minion, &["state.apply", "note", &format!("pillar={{n: {n}}}"), how]);
    let slow = start_slow(&minion);

    let refused = note(0, "queue=False").run().exits_with(1).stdout;
    assert_has(&refused, "The function \\\"state.apply\\\" is running as PID ");
    assert_has(&refused, " and was started at 20");
    note(1, "concurrent=True").run().success();
    let waiting = [2, 3, 4].map(|n| {
        let run = note(n, "queue=True").spawn();
        wait_until("it waits", || run.stderr().contains("Waiting for another state run"));
        run
    });
    note(5, "queue=4").run().exits_with(1);
    let running = call(&minion, &["state.running"]).run().json();
    assert_eq!(running.get("local").and_then(Value::as_list).unwrap().len(), 4);

    minion.write("go", "");
    waiting.into_iter().chain([slow]).for_each(|run| _ = run.finish().success());
    assert_eq!(fs::read_to_string(minion.root().join("notes")).unwrap(), "1\n2\n3\n4\n");
}

#[test]
fn a_run_that_was_killed_blocks_no_other() {
    let minion = minion_with(&TREE);
    let mut slow = start_slow(&minion);
    slow.signal(Signal::KILL);
    call(&minion, &["state.apply", "note", "pillar={n: 1}", "queue=True"]).run().success();
    minion.write("go", "");
    call(&minion, &["state.apply", "note", "pillar={n: 2}"]).run().success();
}

#[test]
fn a_run_can_hold_another_but_not_without_end() {
    let minion = minion_with(&[("a.sls", "x: {module.run: [state.sls: [mods: note]]}"), TREE[1]]);
    minion.write("etc/salt/minion.d/pillar.conf", "pillar: {n: 1}");
    call(&minion, &["state.apply", "a"]).run().success();
    assert!(minion.root().join("notes").exists());
    for parallel in [false, true] {
        minion.write(
            "srv/salt/loop.sls",
            format!("x: {{module.run: [state.sls: [mods: loop], parallel: {parallel}]}}"),
        );
        assert_has(
            &call(&minion, &["state.apply", "loop"]).run().exits_with(2).stderr,
            "RecursionError",
        );
    }
}

/// In Salt, such a state's `mod_watch` starts beside the state itself, and its umask is ignored.
#[test]
fn a_parallel_state_keeps_its_other_arguments() {
    let tree = "
changed: test.succeed_with_changes
once: {cmd.run: [name: echo x >> @ROOT@/log, parallel: true, watch: [changed], umask: '077']}
flaky: {cmd.run: [name: 'echo x >> @ROOT@/tries; false', parallel: true, retry: {attempts: 2, interval: 0}]}
then: {cmd.run: [name: 'stat -c %a @ROOT@/log >> @ROOT@/log', parallel: true, require: [once]]}
fatal: {test.nop: [require: [flaky], failhard: true, onchanges: [then]]}
never: {cmd.run: [name: rm @ROOT@/log]}";
    let minion = minion_with(&[("a.sls", tree)]);
    call(&minion, &["state.apply", "a"]).run().exits_with(2);
    let read = |name| fs::read_to_string(minion.root().join(name)).unwrap();
    assert_eq!([read("log"), read("tries")], ["x\n600\n", "x\nx\n"]);
}

#[test]
fn a_job_takes_the_masters_options_and_fires_its_events() {
    let fleet = Fleet::new();
    let mut master = fleet.master(Saltire, "state_top: other.sls\nstate_events: true");
    let mut minion = fleet.minion(Saltire, "web1", "");
    let tree = "copy: {file.managed: [name: '@ROOT@/copy', source: 'salt://a.sls', parallel: true]}
done: {test.nop: [fire_event: all/done, require: [copy]]}";
    write_tree(&master, &minion, &[("other.sls", "base: {'*': [a]}"), ("a.sls", tree)]);
    master.start();
    minion.start();
    master.wait_for(&[&minion]);
    let events = Events::of(&master);

    master.run("salt", &["web1", "state.apply"]).success();
    assert!(minion.root().join("copy").exists());
    let id_in =
        |tag| events.wait_for(tag).get("data").unwrap().get("ret").unwrap().get("__id__").cloned();
    assert_eq!(id_in("salt/job/*/prog/web1/0"), Some("copy".into()));
    assert_eq!(id_in("salt/state_result/*/web1/all/done"), Some("done".into()));
}

#[test]
fn a_parallel_state_runs_though_the_last_state_awaited_its_requisite() {
    let tree = "
slow: {cmd.run: [name: sleep 0.3, parallel: true]}
beside: {cmd.run: [name: touch @ROOT@/made, parallel: true, require: [slow]]}
last: {test.nop: [require: [slow]]}";
    let minion = minion_with(&[("a.sls", tree)]);
    call(&minion, &["state.apply", "a"]).run().success();
    assert!(minion.root().join("made").exists());
}

#[test]
fn a_disabled_state_does_not_listen() {
    let tree = "changed: test.succeed_with_changes
heard: {cmd.wait: [name: touch @ROOT@/made, listen: [test: changed]]}";
    let minion = minion_with(&[("a.sls", tree)]);
    call(&minion, &["state.disable", "cmd.wait"]).run().success();
    assert_has(&call(&minion, &["state.apply", "a"]).run().stdout, "currently disabled");
    assert!(!minion.root().join("made").exists());
}

#[test]
fn options_that_would_hold_states_back_are_refused() {
    let conditions = "global_state_conditions: {'*': [other]}";
    for (config, name) in [
        (conditions, "global_state_conditions"),
        (&format!("pillar: {{{conditions}}}"), "global_state_conditions"),
        ("disabled_requisites: [watch]", "disabled_requisites"),
    ] {
        let minion = minion_with(&[("a.sls", "x: {cmd.run: [name: touch @ROOT@/made]}")]);
        minion.write("etc/salt/minion.d/more.conf", config);
        assert_has(&call(&minion, &["state.apply", "a"]).run().exits_with(1).stderr, name);
        assert!(!minion.root().join("made").exists());
    }
}

/// Salt leaves it out of the results, so that the run passes for a success.
#[test]
fn a_state_whose_function_is_disabled_fails() {
    let minion = minion_with(&[("a.sls", "x: {cmd.run: [name: touch @ROOT@/made]}\ny: test.nop")]);
    call(&minion, &["state.disable", "cmd.*"]).run().success();
    assert_has(
        &call(&minion, &["state.apply", "a"]).run().exits_with(2).stdout,
        "currently disabled",
    );
    assert!(!minion.root().join("made").exists());
}
