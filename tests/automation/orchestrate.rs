use saltire_value::{Value, list, map};

use crate::commands::site::Site;
use crate::support::manual::example;
use crate::support::{Events, Output, assert_has, wait_until};

const DOWN: &str = "db1: Minion did not return. [Not connected] The job was not delivered, and \
                    will not run. It is safe to send again.";

fn site(up: &[&str], down: &[&str]) -> Site {
    let site = Site::start("id: boss", up, down);
    for name in ["/srv/salt/orch/deploy.sls", "/srv/salt/orch/reboot.sls"] {
        site.master.write(&name[1..], example("automation", name));
    }
    let log = site.master.root().join("log");
    for sls in ["schema", "app"] {
        let line = format!("{sls} {{{{ grains.id }}}} {{{{ pillar.version }}}}");
        site.master
            .write(&format!("srv/salt/{sls}.sls"), format!("echo {line} >> {log:?}: cmd.run"));
    }
    site
}

fn log(site: &Site) -> String {
    std::fs::read_to_string(site.master.root().join("log")).unwrap_or_default()
}

fn orchestrate(site: &Site, sls: &str, words: &str) -> Output {
    site.master.write("srv/salt/steps.sls", sls);
    site.sh(&format!("salt-run state.orch steps --out=json {words}"))
}

/// A step's result and comment.
#[track_caller]
fn step(output: &Output, id: &str) -> (Option<bool>, String) {
    let all = output.json();
    let results =
        all.get("data").and_then(|data| data.get("boss")?.as_map()).expect(&output.stdout);
    let result = results.values().find(|it| it.get("__id__") == Some(&id.into())).unwrap();
    let comment = result.get("comment").and_then(Value::as_str).unwrap();
    (result.get("result").unwrap().as_bool(), comment.to_owned())
}

#[test]
fn the_manuals_deployment_runs_in_order() {
    let site = site(&["db1", "web1", "web2"], &[]);
    let (events, deploy) = (Events::of(&site.master), example("automation", "deploy version 7"));
    site.sh(&format!("{} test=True", deploy.trim_end())).success();
    assert_eq!(log(&site), "");

    assert_has(&site.sh(&deploy).success().stdout, "Summary for boss\n------------\nSucceeded: 4");
    assert_eq!(log(&site), "schema db1 7\napp web1 7\napp web2 7\n");
    assert_eq!(events.wait_for("deploy/done").get("version"), Some(&7.into()));
    assert_eq!(events.wait_for("salt/run/*/args").get_str("name"), Some("migrate"));
}

#[test]
fn a_step_whose_target_is_down_fails_and_names_it() {
    let site = site(&["web1"], &["db1"]);
    let output = site.sh(&example("automation", "deploy version 7")).exits_with(1);
    assert_has(&output.stdout, DOWN);
    assert_eq!(log(&site), "");

    let steps = "
        {% set ping = 'name: test.ping, tgt: \"*\", timeout: 1' %}
        plain: {salt.function: [{{ ping }}]}
        batch: {salt.function: [{{ ping }}, batch: 1]}
        too few: {salt.function: [{{ ping }}, subset: 2]}
        enough: {salt.function: [{{ ping }}, subset: 1]}
        excused: {salt.function: [{{ ping }}, fail_minions: [db1]]}
        unexpected: {salt.function: [{{ ping }}, expect_minions: false]}
        unknown: {salt.function: [name: test.ping, tgt: [web1, web9], tgt_type: list]}
        ssh: {salt.function: [{{ ping }}, ssh: true]}";
    let output = orchestrate(&site, steps, "").exits_with(1);
    for (id, result, part) in [
        ("plain", false, DOWN),
        ("batch", false, DOWN),
        ("too few", false, DOWN),
        ("enough", true, "ran on web1."),
        ("excused", true, DOWN),
        ("unexpected", true, "ran on web1."),
        ("unknown", false, "web9: Minion did not return. [Unknown minion]"),
        ("ssh", false, "does not support the argument 'ssh'"),
    ] {
        let (outcome, comment) = step(&output, id);
        assert_eq!(outcome, Some(result), "{id}: {comment}");
        assert_has(&comment, part);
    }
}

#[test]
fn a_batch_that_stops_names_those_that_it_did_not_reach() {
    let site = site(&["web1", "web2"], &[]);
    site.master.write("srv/salt/bad.sls", "bad: test.fail_without_changes");
    let steps = "roll: {salt.state: [tgt: '*', sls: bad, batch: 1, failhard: true, allow_fail: 1]}";
    let (_, comment) = step(&orchestrate(&site, steps, "").exits_with(1), "roll");
    assert_has(&comment, "web2: Minion did not return. [Cancelled] The job was not delivered");
}

#[test]
fn an_event_before_the_wait_is_not_missed() {
    let mut site = site(&["web1", "web2"], &[]);
    let (events, gate) = (Events::of(&site.master), site.master.root().join("gate"));
    // A job's commands have its minion's `HOME`. web2 answers only when web1 is back.
    let command = format!(
        "test $(basename $HOME) = web1 || until test -e {}; do sleep 0.1; done",
        gate.display()
    );
    let pillar = format!("pillar={{command: \"{command}\"}}");
    let run = site.master.command("salt-run").args(["state.orch", "orch.reboot", &pillar]).spawn();
    for (index, id) in ["web1", "web2"].into_iter().enumerate() {
        events.wait_for(&format!("salt/job/*/ret/{id}"));
        let starts = || events.tagged(&format!("salt/minion/{id}/start")).len();
        let before = starts();
        site.minions[index].restart();
        wait_until("the minion is back", || starts() > before);
        site.master.write("gate", "");
    }
    assert_has(&run.finish().success().stdout, "All events seen");
}

#[test]
fn an_event_from_before_the_last_step_does_not_end_a_wait() {
    let site = site(&["web1"], &[]);
    let steps = "
        event.send: {salt.function: [tgt: web1, arg: [ready]]}
        test.ping: {salt.function: [tgt: web1]}
        ready: {salt.wait_for_event: [id_list: [web1], timeout: 1]}";
    let (_, comment) = step(&orchestrate(&site, steps, "").exits_with(1), "ready");
    assert_eq!(comment, "Timeout value reached.\nNo event came for: web1");
}

#[test]
fn an_orchestration_outlasts_a_restart_of_the_master() {
    let mut site = site(&["web1"], &[]);
    let root = site.master.root().display().to_string();
    let hold = |name: &str| {
        format!("echo {name} >> {root}/log; until test -e {root}/{name}; do sleep 0.1; done")
    };
    let steps = format!(
        "during: {{salt.function: [name: cmd.run, tgt: web1, arg: ['{}'], timeout: 120]}}\n\
         between: {{cmd.run: [name: '{}']}}\n\
         test.ping: {{salt.function: [tgt: web1, timeout: 120]}}",
        hold("during"),
        hold("between")
    );
    site.master.write("srv/salt/steps.sls", steps);
    let run = site.master.command("salt-run").args(["state.orch", "steps"]).spawn();
    for name in ["during", "between"] {
        wait_until("the step has begun", || log(&site).contains(name));
        site.master.stop();
        site.master.write(name, "");
        site.master.start();
    }
    run.finish().success();
    assert_eq!(log(&site), "during\nbetween\n");
}

#[test]
fn a_runner_that_fails_fails_its_step() {
    let site = site(&[], &[]);
    let steps = "
        one: {salt.runner: [name: error.error, kwarg: {name: Oops}]}
        misfit: {salt.runner: [name: test.sleep, arg: [1, 2]]}
        both: {salt.parallel_runners: [runners: {test.arg: [], bad: [name: no.such]}]}
        {% if not pillar.get('inner') %}
        nested: {salt.runner: [name: state.orch, mods: steps, pillar: {inner: true}]}
        {% endif %}
        endless: {salt.runner: [name: state.orch, mods: endless]}";
    site.master.write("srv/salt/endless.sls", "state.orch: {salt.runner: [mods: endless]}");
    let output = orchestrate(&site, steps, "").exits_with(1);
    for id in ["one", "misfit", "nested", "endless"] {
        assert_eq!(step(&output, id).0, Some(false), "{id}");
    }
    assert_eq!(step(&output, "both"), (Some(false), "Runner bad failed.".into()));
    assert_has(&output.stdout, "Runners nest over 8 deep");
}

#[test]
fn a_dry_run_calls_nothing() {
    let site = site(&[], &[]);
    let touch = format!("{{arg: [cmd.run, touch {}/made]}}", site.master.root().display());
    let steps =
        format!("all: {{salt.parallel_runners: [runners: {{salt.cmd: [kwarg: {touch}]}}]}}");
    assert_eq!(step(&orchestrate(&site, &steps, "test=True").success(), "all").0, None);
    site.sh("salt-run state.orchestrate_single cmd.run \"touch $PWD/made\" test=True").success();
    site.sh("salt-run state.orchestrate_high \"{touch $PWD/made: {cmd: [run]}}\" test=True")
        .success();
    assert!(!site.master.root().join("made").exists());
    orchestrate(&site, &steps, "").success();
    assert!(site.master.root().join("made").exists());
}

#[test]
fn templates_and_states_reach_the_master() {
    let site = site(&["web1"], &[]);
    let events = Events::of(&site.master);
    let steps = "
        found:
          salt.runner:
            - name: event.send
            - tag: found
            - data:
                keys: {{ salt.saltutil.wheel('key.list', 'acc').return.minions | json }}
                up: {{ salt.saltutil.runner('manage.up') | json }}
                echo: {{ salt.saltutil.cmd('web1', 'test.echo', ['hi']).web1.ret }}
            - parallel: true
            - fire_event: told";
    orchestrate(&site, steps, "").success();
    let mut found = events.wait_for("found");
    found.remove("_stamp");
    assert_eq!(found, map! { "keys" => list!["web1"], "up" => list!["web1"], "echo" => "hi" });
    events.wait_for("salt/state_result/*/boss/told");
}
