//! Where `salt-call` departs from Salt's.

use saltire_value::{list, map};

use crate::support::Implementation::Saltire;
use crate::support::{Fleet, wait_until};

#[test]
fn with_json_output_stdout_holds_only_json() {
    let minion = Fleet::new().keyless_minion(Saltire, "web1", "");
    let call = |args: &[&str]| {
        minion.command("salt-call").args(["--local", "--out=json"]).args(args).run()
    };

    let noisy = call(&["-l", "debug", "cmd.run_stdout", "echo out; echo err >&2"]).success();
    assert_eq!(noisy.json(), map! {"local" => "out"}.into());

    // Salt prints the function's help on stdout.
    let misused = call(&["test.echo"]).exits_with(1);
    assert_eq!(misused.stdout, "");
    assert!(misused.stderr.contains("Passed invalid arguments"), "{misused:?}");
}

/// Salt exits 0.
#[test]
fn a_return_code_of_256_is_not_success() {
    let minion = Fleet::new().keyless_minion(Saltire, "web1", "");
    minion
        .run("salt-call", &["--local", "--retcode-passthrough", "test.retcode", "256"])
        .exits_with(1);
}

#[test]
fn the_master_stores_a_result_unless_that_is_turned_off() {
    let fleet = Fleet::new();
    let mut master = fleet.master(Saltire, "");
    let minion = fleet.minion(Saltire, "web1", "");
    master.start();
    minion.run("salt-call", &["test.echo", "unheard", "--no-return-event"]).success();
    minion.run("salt-call", &["test.echo", "heard", "--set-metadata={ticket: 7}"]).success();

    let jobs =
        || master.run("salt-run", &["jobs.list_jobs", "--out=json"]).json().into_map().unwrap();
    wait_until("the job is stored", || !jobs().is_empty());
    let jobs = jobs();
    let [job] = jobs.values().collect::<Vec<_>>()[..] else { panic!("{jobs:?}") };
    assert_eq!(job.get("Arguments"), Some(&list!["heard"]));
    assert_eq!(job.get("Metadata"), Some(&map! {"ticket" => 7}.into()));
}

#[test]
fn nothing_runs_without_a_master_that_has_accepted_the_key() {
    let fleet = Fleet::new();
    let mut master = fleet.master(Saltire, "");
    let minion = fleet.unaccepted_minion(Saltire, "web1", "auth_tries: 1");
    let call = || minion.shell("salt-call --timeout=5 cmd.run \"touch $PWD/ran\"").run();

    let port = fleet.request_port().number.to_string();
    assert!(call().exits_with(1).stderr.contains(&port));
    master.start();
    call().exits_with(2);
    assert!(!minion.root().join("ran").exists());
    master.run("salt-key", &["-ya", "web1"]).success();
    call().success();
    assert!(minion.root().join("ran").exists());
}
