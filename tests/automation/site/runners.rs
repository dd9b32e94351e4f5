use saltire_value::{list, map};

use super::{nodes, start, wait_for_lines};
use crate::support::Implementation::Saltire;
use crate::support::manual::example;
use crate::support::{Events, Fleet, assert_has, wait_until};

const SITE: &str = "\
import os, salt.config, salt.output
def note(text, who='nobody'):
    '''Writes a line down.'''
    with open(__opts__['root_dir'] + '/notes', 'a') as file:
        print(text, who, file=file)
    return text
def crash(): os._exit(9)
def fail(): raise OSError('no inventory')
def report():
    options = salt.config.master_config(__opts__['conf_file'])
    salt.output.display_output({'port': options['ret_port']}, 'json', __opts__)
def refuse(): __context__['retcode'] = 3
";

#[test]
fn the_manuals_runner_asks_minions_and_reports_progress() {
    let (mut master, mut minion) = nodes(Saltire, "", "");
    master.write("srv/salt/_runners/census.py", example("python", "_runners/census.py"));
    master.run("salt-run", &["saltutil.sync_runners"]).success();
    start(&mut master, &mut minion);
    let events = Events::of(&master);
    let output = master.run("salt-run", &["census.by_grain", "kernel"]).success();
    assert_has(&output.stdout, "Linux:\n    - web");
    assert_eq!(events.wait_for("salt/run/*/progress").get_str("message"), Some("1 answered"));
    let result = events.wait_for("salt/run/*/ret").remove("return");
    assert_eq!(result, Some(map! { "Linux" => list!["web"] }.into()));
}

#[test]
fn a_runner_that_fails_says_why_and_fails_the_command() {
    let fleet = Fleet::new();
    let master = fleet.master(Saltire, "");
    master.write("srv/salt/_runners/site.py", SITE);
    master.write("srv/salt/_runners/broken.py", "def go(:\n");
    master.run("salt-run", &["saltutil.sync_runners"]).success();
    for (runner, cause) in [
        ("site.fail", "OSError: no inventory"),
        ("site.fail", "site.py, line 8"),
        ("site.crash", "9"),
        ("site.note", "Passed invalid arguments"),
        ("site.none", "'site.none' is not available"),
        ("broken.go", "SyntaxError"),
    ] {
        assert_has(&master.run("salt-run", &[runner]).exits_with(1).stderr, cause);
    }
    master.run("salt-run", &["site.refuse"]).exits_with(3);
    assert_has(&master.run("salt-run", &["-d", "site"]).success().stdout, "Writes a line down.");
    let port = format!(r#""port": {}"#, fleet.request_port().number);
    assert_has(&master.run("salt-run", &["site.report"]).success().stdout, &port);
}

#[test]
fn the_reactor_the_schedule_and_the_background_call_a_runner() {
    let config = "reactor: ['site/go': ['salt://go.sls']]\n\
        schedule: {job: {function: site.note, args: [due], seconds: 1}}";
    let mut master = Fleet::new().master(Saltire, config);
    master.write("srv/salt/go.sls", "old: {runner.site.note: [text: heard, who: reactor]}");
    master.start();
    master.run("salt-run", &["event.send", "site/go"]).success();
    master.wait_for_log("Reaction 'old' to site/go failed: 'site.note' is not available");

    master.write("srv/salt/_runners/site.py", SITE);
    master.run("salt-run", &["saltutil.sync_runners"]).success();
    master.run("salt-run", &["event.send", "site/go"]).success();
    master.run("salt-run", &["--async", "site.note", "later"]).success();
    for note in ["heard reactor", "due nobody", "later nobody"] {
        wait_until(note, || wait_for_lines(&master, "notes", 1).contains(&note.to_owned()));
    }
}
