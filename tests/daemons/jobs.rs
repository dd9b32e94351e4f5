//! Jobs on a healthy fleet.

use saltire_value::{Value, list, map};

use super::pair;
use crate::support::{Events, Fleet, Tally, assert_has, wait_until};

#[test]
fn jobs_run_side_by_side_and_can_be_found_and_ended() {
    let fleet = Fleet::new();
    let (master, minion) = pair(&fleet, "timeout: 60", "");
    let call = |args: &[&str]| {
        master
            .run("salt", &[&["--out=json", "web"], args].concat())
            .success()
            .json()
            .get("web")
            .unwrap()
            .clone()
    };
    let tallies = ["term_job", "kill_job"].map(|name| (name, Tally::new(&minion, name)));
    let jids = tallies
        .each_ref()
        .map(|(_, it)| master.publish(&["web", "cmd.run", &it.held_command(), "timeout=600"]));
    let pids = tallies.each_ref().map(|(_, tally)| tally.wait_for_start());
    assert_eq!(call(&["saltutil.running"]).as_list().unwrap().len(), 2);
    assert_eq!(master.runner(&["jobs.active"]).as_map().unwrap().len(), 2);

    for (((ender, tally), jid), pid) in tallies.iter().zip(&jids).zip(pids) {
        assert_eq!(call(&["saltutil.find_job", jid]).get("pid"), Some(&pid.into()));
        let said = call(&[&format!("saltutil.{ender}"), jid]);
        assert_has(said.as_str().unwrap(), &format!("sent to job {jid} at pid {pid}"));
        master.wait_for_state(jid, "web", "interrupted");
        assert_eq!(call(&["saltutil.find_job", jid]), map! {}.into());
        wait_until("its command is gone too", || !is_any_process_running(&tally.held_command()));
    }
}

fn is_any_process_running(command: &str) -> bool {
    let lines = std::fs::read_dir("/proc")
        .unwrap()
        .filter_map(|it| std::fs::read(it.ok()?.path().join("cmdline")).ok());
    lines.into_iter().any(|line| String::from_utf8_lossy(&line).contains(command))
}

#[test]
fn process_count_max_holds_jobs_back_but_not_the_means_to_end_them() {
    let fleet = Fleet::new();
    let (master, minion) = pair(&fleet, "timeout: 60", "process_count_max: 1");
    let [first, second] = ["first", "second"].map(|name| Tally::new(&minion, name));
    let running = master.publish(&["web", "cmd.run", &first.held_command()]);
    first.wait_for_start();
    let queued = master.publish(&["web", "cmd.run", &second.command()]);
    assert_has(
        &master.run("salt", &["web", "saltutil.find_job", &queued]).success().stdout,
        "queued",
    );
    assert!(second.runs().is_empty());
    master.run("salt", &["web", "saltutil.kill_job", &running]).success();
    master.wait_for_state(&queued, "web", "returned");
}

#[test]
fn changed_grains_are_targeted_as_soon_as_the_job_returns_and_after_a_restart() {
    let fleet = Fleet::new();
    let (mut master, mut minion) = pair(&fleet, "timeout: 60", "");
    master.run("salt", &["web", "grains.setval", "role", "db"]).success();
    master.run("salt", &["-G", "role:db", "test.ping"]).success();
    minion.run("salt-call", &["grains.setval", "role", "cache"]).success();
    assert_has(
        &master.run("salt", &["-G", "role:cache", "grains.get", "role"]).success().stdout,
        "cache",
    );
    minion.write("etc/salt/grains", "role: queue");
    master.run("salt", &["web", "saltutil.refresh_grains"]).success();

    minion.stop();
    master.restart();
    assert_eq!(
        master
            .run("salt", &["--out=json", "--preview-target", "-G", "role:queue"])
            .success()
            .json(),
        list!["web"]
    );
}

#[test]
fn files_come_from_the_environment_that_is_asked_for() {
    let fleet = Fleet::new();
    let roots = fleet.path().join("master/roots");
    let config =
        format!("file_roots: {{base: [{0}/base], dev: [{0}/dev, {0}/base]}}", roots.display());
    let (master, minion) = pair(&fleet, &config, "");
    for (path, text) in [
        ("base/motd", "stable"),
        ("base/shared", "shared"),
        ("dev/motd", "testing"),
        ("secret", "no"),
    ] {
        master.write(&format!("roots/{path}"), text);
    }
    let fetch = |url| {
        minion
            .run("salt-call", &["--out=json", "cp.get_file_str", url])
            .json()
            .get("local")
            .unwrap()
            .clone()
    };
    let fetched =
        ["salt://motd", "salt://motd?saltenv=dev", "salt://shared?saltenv=dev"].map(fetch);
    assert_eq!(fetched, ["stable", "testing", "shared"].map(Value::from));
}

#[test]
fn a_job_is_announced_on_the_bus_and_expires_from_the_store() {
    let fleet = Fleet::new();
    let (master, _minion) = pair(&fleet, "keep_jobs_seconds: 1\nloop_interval: 1", "");
    let events = Events::of(&master);
    let jid = master.publish(&["web", "test.echo", "hi"]);
    let new = events.wait_for(&format!("salt/job/{jid}/new"));
    assert_eq!(
        (&new["minions"], &new["arg"], new.get_str("tgt_type")),
        (&list!["web"], &list!["hi"], Some("glob"))
    );
    let returned = events.wait_for(&format!("salt/job/{jid}/ret/web"));
    assert_eq!(
        (returned.get_str("id"), returned.get_str("return"), &returned["retcode"]),
        (Some("web"), Some("hi"), &0.into())
    );
    wait_until("the job has expired", || master.runner(&["jobs.list_jobs"]) == map! {}.into());
}
