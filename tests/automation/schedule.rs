//! Schedules, on real daemons. What needs hours or a wrong clock is tested beside the agenda.

use std::fs;

use jiff::{SignedDuration, Timestamp};
use saltire_value::{Map, Value, list, map};

use crate::support::Implementation::{self, Saltire};
use crate::support::manual::example;
use crate::support::{Events, Fleet, Node, Tally, assert_has, available, wait_until};

const ALONE: &str = "master_type: disable\nfile_client: local\n";

fn install(node: &Node, path: &str) {
    node.write(&path[1..], example("automation", path));
}

/// An entry that counts its runs.
fn counted(node: &Node, name: &str, keys: &str) -> String {
    let command = Tally::new(node, name).command();
    format!("  {name}: {{function: cmd.run, args: ['{command}'], {keys}}}\n")
}

fn set_schedule(node: &Node, entries: &[(&str, &str)]) {
    let entries: String = entries.iter().map(|(name, keys)| counted(node, name, keys)).collect();
    node.write("etc/salt/minion.d/jobs.conf", format!("schedule:\n{entries}"));
}

fn runs(node: &Node, name: &str) -> usize {
    Tally::new(node, name).runs().len()
}

#[track_caller]
fn wait_for_runs(node: &Node, name: &str, count: usize) {
    wait_until(&format!("{name} has run {count} times"), || runs(node, name) >= count);
}

/// Lets the entry `tick`, which runs each second, show that the scheduler has had time to act.
#[track_caller]
fn let_time_pass(node: &Node) {
    wait_for_runs(node, "tick", runs(node, "tick") + 3);
}

fn call(node: &Node, args: &[&str]) -> Value {
    let output = node.run("salt-call", &[&["--local", "--out=json"], args].concat());
    output.json().get("local").unwrap().clone()
}

#[track_caller]
fn change(node: &Node, args: &[&str]) {
    let answer = call(node, args);
    assert_eq!(answer.get("result"), Some(&true.into()), "{answer:?}");
}

fn status(node: &Node, name: &str, key: &str) -> Value {
    call(node, &["schedule.job_status", name]).get(key).cloned().unwrap_or_default()
}

fn in_seconds(seconds: i64) -> Timestamp {
    Timestamp::from_second(Timestamp::now().as_second()).unwrap()
        + SignedDuration::from_secs(seconds)
}

fn written(time: Timestamp) -> String {
    let local = time.to_zoned_datetime(saltire_config::host::time_zone());
    local.strftime("%Y-%m-%dT%H:%M:%S").to_string()
}

fn results(events: &Events, key: &str, value: &str) -> Vec<Map> {
    let all = events.tagged("salt/job/*/ret/web");
    all.into_iter().filter(|it| it.get_str(key) == Some(value)).collect()
}

#[test]
fn the_manuals_examples_work() {
    let fleet = Fleet::new();
    let (mut master, mut web) = (fleet.master(Saltire, ""), fleet.minion(Saltire, "web", ""));
    master.write("srv/salt/motd.sls", "motd: test.nop");
    install(&master, "/srv/salt/nightly.sls");
    install(&web, "/etc/salt/minion.d/jobs.conf");
    // The test must not tidy this host, even on a Sunday.
    web.write("etc/salt/minion.d/test.conf", "schedule: {tidy: {dry_run: true}}");
    master.start();
    let events = Events::of(&master);
    web.start();
    wait_until("the states have run", || !results(&events, "schedule", "converge").is_empty());
    assert_eq!(results(&events, "schedule", "converge")[0].get("retcode"), Some(&0.into()));
    assert_has(status(&web, "tidy", "_next_fire_time").as_str().unwrap(), "T03:15:00");

    let output = master.shell(&example("automation", "Add an entry, and look at it")).run();
    assert_has(&output.success().stdout, "T06:00:00");
    wait_until("the entry has run", || !results(&events, "schedule", "disk").is_empty());
    for comment in ["Adding new job nightly to schedule", "Job nightly in correct state"] {
        assert_has(
            &master.run("salt", &["web", "state.apply", "nightly"]).success().stdout,
            comment,
        );
    }

    install(&web, "/etc/salt/minion.d/startup.conf");
    web.restart();
    wait_until("the startup states have run", || !results(&events, "fun", "state.sls").is_empty());
    assert_eq!(results(&events, "fun", "state.sls")[0].get("retcode"), Some(&0.into()));

    install(&master, "/etc/salt/master.d/schedule.conf");
    master.restart();
    master.wait_for_log("Running scheduled job 'roll_call'");
}

#[test]
fn each_timing_and_limit_holds_on_a_minion_without_a_master() {
    let fleet = Fleet::new();
    let mut web = fleet.minion(Saltire, "web", ALONE);
    let (past, future) = ("'2001-01-01 00:00'", "'2201-01-01 00:00'");
    let (always, never) =
        (format!("start: {past}, end: {future}"), "start: 2001-01-01, end: 2002-01-01");
    let running = [
        ("tick", "seconds: 1"),
        ("cron", "cron: '* * * * * */2'"),
        ("splayed", "seconds: 1, splay: 1, run_on_start: false"),
        ("within", &format!("seconds: 1, after: {past}, until: {future}, range: {{{always}}}")),
    ];
    let idle = [
        ("early", &*format!("seconds: 1, after: {future}")),
        ("late", &format!("seconds: 1, until: {past}")),
        ("outside", &format!("seconds: 1, range: {{{never}}}")),
        ("paused", &format!("seconds: 1, skip_during_range: {{{always}}}")),
        ("put_off", "seconds: 1, run_on_start: false, splay: {start: 9000, end: 9000}"),
        ("bad", "when: teatime"),
    ];
    let start = [("start", "cron: '0 0 1 1 * 0 2201', run_on_start: true, colour: red")];
    set_schedule(&web, &[&running[..], &idle, &start].concat());
    web.start();
    for (name, _) in running {
        wait_for_runs(&web, name, 2);
    }
    assert_eq!(idle.map(|(name, _)| runs(&web, name)), [0; 6]);
    assert_eq!(runs(&web, "start"), 1);
    assert_eq!(status(&web, "early", "_skip_reason"), "after_not_passed".into());
    assert_has(status(&web, "bad", "_error").as_str().unwrap(), "'teatime' is not a time");
    assert_has(&web.log(), "Scheduled job 'bad' will not run: `when`: 'teatime'");
    assert_has(&web.log(), "Scheduled job 'start': `colour` has no effect");
}

#[test]
fn a_due_time_fires_once_whether_the_daemon_is_up_or_down() {
    let fleet = Fleet::new();
    let mut web = fleet.minion(Saltire, "web", ALONE);
    set_schedule(&web, &[("tick", "seconds: 1"), ("daily", "days: 1, run_on_start: false")]);
    web.start();
    wait_for_runs(&web, "tick", 1);
    let daily = status(&web, "daily", "_next_fire_time");
    // On a busy host the time may have passed before the entry is in.
    let add = |web: &Node, name: &str, key: &str| {
        let args = format!("job_args=['{}']", Tally::new(web, name).command());
        let times = (1..).map(|attempt| in_seconds(3 * attempt));
        let mut added = times.filter(|time| {
            call(web, &["schedule.delete", name]);
            let timing = format!("{key}={}", written(*time));
            change(web, &["schedule.add", name, "function=cmd.run", &args, &timing]);
            Timestamp::now() < *time || runs(web, name) > 0
        });
        added.next().unwrap()
    };
    add(&web, "up", "when");
    wait_for_runs(&web, "up", 1);
    let due = add(&web, "down", "once");
    web.kill();
    wait_until("its time has passed", || Timestamp::now() > due);
    for _ in 0..2 {
        web.start();
        let_time_pass(&web);
        assert_eq!(["up", "down", "daily"].map(|name| runs(&web, name)), [1, 1, 0]);
        assert_eq!(status(&web, "daily", "_next_fire_time"), daily);
        web.kill();
    }
}

#[test]
fn maxrunning_counts_the_jobs_of_an_earlier_daemon() {
    let fleet = Fleet::new();
    let mut web = fleet.minion(Saltire, "web", ALONE);
    let slow = Tally::new(&web, "slow");
    let entry = format!("function: cmd.run, args: ['{}'], seconds: 1", slow.held_command());
    let tick = counted(&web, "tick", "seconds: 1");
    web.write(
        "etc/salt/minion.d/jobs.conf",
        format!("schedule:\n{tick}  slow: {{{entry}, maxrunning: 2}}"),
    );
    web.start();
    wait_for_runs(&web, "slow", 2);
    web.restart();
    let_time_pass(&web);
    assert_eq!(slow.runs().len(), 2);
    assert_eq!(call(&web, &["schedule.run_job", "slow"]).get("result"), Some(&false.into()));
    slow.release();
    wait_for_runs(&web, "slow", 3);
}

#[test]
fn the_pillars_schedule_is_followed_and_results_outlast_the_master() {
    let fleet = Fleet::new();
    let (mut master, mut web) = (fleet.master(Saltire, ""), fleet.minion(Saltire, "web", ""));
    set_schedule(&web, &[("tick", "seconds: 1, return_job: false")]);
    master.write("srv/pillar/top.sls", "base: {'*': [jobs]}");
    let echo = "{function: test.echo, args: [a=b], days: 1, metadata: {team: ops}}";
    master.write("srv/pillar/jobs.sls", format!("schedule: {{echo: {echo}}}"));
    master.start();
    let events = Events::of(&master);
    web.start();
    wait_until("its result has come", || !results(&events, "schedule", "echo").is_empty());
    let result = results(&events, "schedule", "echo").remove(0);
    assert_eq!(result.get_str("return"), Some("a=b"));
    assert_eq!(result["metadata"].get("team"), Some(&"ops".into()));
    for function in ["schedule.delete", "schedule.disable_job", "schedule.modify"] {
        let answer = call(&web, &[function, "echo"]);
        assert_has(answer.get("comment").unwrap().as_str().unwrap(), "it is in the pillar");
    }

    let later =
        "whens: {tea: 4pm}\nschedule: {later: {function: test.echo, args: [late], when: tea}}";
    master.write("srv/pillar/jobs.sls", later);
    master.run("salt", &["web", "saltutil.refresh_pillar"]).success();
    assert_eq!(call(&web, &["schedule.is_enabled", "echo"]), Map::new().into());
    assert_has(status(&web, "later", "_next_fire_time").as_str().unwrap(), "T16:00:00");
    assert_eq!(results(&events, "schedule", "echo").len(), 1);
    assert_eq!(results(&events, "schedule", "tick"), []);

    master.stop();
    change(&web, &["schedule.run_job", "later"]);
    let_time_pass(&web);
    master.start();
    let stored = || master.runner(&["jobs.list_jobs", "search_function=test.echo"]);
    wait_until("both results are stored", || stored().as_map().unwrap().len() == 2);
}

#[test]
fn only_scheduler_before_connect_runs_jobs_before_the_first_link() {
    let fleet = Fleet::new();
    let mut master = fleet.master(Saltire, "");
    let mut web = fleet.minion(Saltire, "web", "startup_states: highstate");
    let mut eager = fleet.minion(Saltire, "eager", "scheduler_before_connect: true");
    master.write("srv/salt/top.sls", "base: {web: [count]}");
    let command = Tally::new(&web, "states").command();
    master.write("srv/salt/count.sls", format!("'{command}': cmd.run"));
    for minion in [&mut web, &mut eager] {
        set_schedule(minion, &[("tick", "seconds: 1")]);
        minion.start();
    }
    let_time_pass(&eager);
    assert_eq!(runs(&web, "tick"), 0);
    master.start();
    wait_for_runs(&web, "states", 1);
    master.restart();
    master.wait_for(&[&web]);
    let_time_pass(&web);
    assert_eq!(runs(&web, "states"), 1, "a second link is no start");
}

#[test]
fn startup_states_run_at_each_start_without_a_master() {
    let fleet = Fleet::new();
    let config = format!("{ALONE}startup_states: top\ntop_file: boot.sls");
    let mut web = fleet.minion(Saltire, "web", &config);
    web.write("srv/salt/boot.sls", "base: {web: [count]}");
    web.write("srv/salt/count.sls", format!("'{}': cmd.run", Tally::new(&web, "states").command()));
    for count in 1..=2 {
        web.start();
        wait_for_runs(&web, "states", count);
        wait_until("the run is over", || call(&web, &["saltutil.running"]) == list![]);
        web.stop();
    }
}

#[test]
fn startup_states_wait_for_a_run_that_is_under_way() {
    let fleet = Fleet::new();
    let mut web =
        fleet.minion(Saltire, "web", &format!("{ALONE}startup_states: sls\nsls_list: [b]"));
    let (earlier, own) = (Tally::new(&web, "earlier"), Tally::new(&web, "own"));
    web.write("srv/salt/a.sls", format!("'{}': cmd.run", earlier.held_command()));
    web.write("srv/salt/b.sls", format!("'{}': cmd.run", own.command()));
    let _run = web.command("salt-call").args(["state.apply", "a"]).spawn();
    earlier.wait_for_start();
    web.start();
    wait_until("both are listed", || call(&web, &["state.running"]).as_list().unwrap().len() == 2);
    assert!(own.runs().is_empty());
    earlier.release();
    own.wait_for_start();
}

#[test]
fn edits_reach_the_file_or_the_daemon_and_hide_nothing_in_silence() {
    let fleet = Fleet::new();
    let main = "schedule: {first: {function: test.ping, days: 1}}";
    let mut web = fleet.minion(Saltire, "web", &format!("{ALONE}{main}"));
    let add = |web: &Node, name, more| {
        change(web, &["schedule.add", name, "function=test.ping", "hours=1", more]);
    };
    let names = |web: &Node| {
        let listed = call(web, &["schedule.list", "return_yaml=False"]).into_map().unwrap();
        let mut names: Vec<_> = listed.keys().map(|name| name.as_str().unwrap()).collect();
        names.sort_unstable();
        names.join(" ")
    };
    add(&web, "stopped", "persist=True");
    web.start();
    web.wait_for_log("Running scheduled job 'stopped'");
    add(&web, "offline", "offline=True");
    add(&web, "saved", "persist=True");
    add(&web, "unsaved", "persist=False");
    let refused = call(&web, &["schedule.add", "bad", "function=test.ping", "cron=daily"]);
    assert_has(refused.get("comment").unwrap().as_str().unwrap(), "could not run: `cron`");
    let wrong = "state.single schedule.present bad function=test.ping when=5pm seconds=1 test=True";
    let dry_run = web.run("salt-call", &wrong.split(' ').collect::<Vec<_>>());
    assert_has(&dry_run.stdout, "Result: False");
    assert_eq!(names(&web), "first offline saved stopped unsaved");

    web.stop();
    let config = fs::read_to_string(web.config_file()).unwrap();
    fs::write(web.config_file(), config.replace("days: 1", "days: 2")).unwrap();
    web.start();
    web.wait_for_log("scheduled job 'first' is not in force as written");
    assert_eq!(names(&web), "first offline saved stopped");
}

#[test]
fn salt_and_saltire_take_over_each_others_saved_schedule() {
    if !available(&[Implementation::REFERENCE]) {
        return;
    }
    let fleet = Fleet::new();
    let mut master = fleet.master(Saltire, "");
    let mut web = fleet.minion(Implementation::REFERENCE, "web", "");
    let add = |master: &Node, web: &Node, name: &str| {
        let args = format!("job_args=['{}']", Tally::new(web, name).command());
        let words = ["-t60", "web", "schedule.add", name, "function=cmd.run", &args, "days=1"];
        master.run("salt", &words).success();
        wait_for_runs(web, name, 1);
    };
    master.start();
    web.start();
    master.wait_for(&[&web]);
    add(&master, &web, "salts");
    master.run("salt", &["-t60", "web", "schedule.save"]).success();
    web.stop();

    web.implementation = Saltire;
    let salts_log = web.log().len();
    web.start();
    wait_for_runs(&web, "salts", 2);
    add(&master, &web, "ours");
    web.stop();
    let log = web.log().split_off(salts_log);
    assert!(!log.contains("Scheduled job") && !log.contains("job '__"), "{log}");

    web.implementation = Implementation::REFERENCE;
    web.start();
    wait_for_runs(&web, "ours", 2);
}

#[test]
fn the_master_runs_runners_once_and_within_maxrunning_across_a_restart() {
    let fleet = Fleet::new();
    let (mut master, mut web) = (fleet.master(Saltire, ""), fleet.minion(Saltire, "web", ""));
    // A pillar's template is a place where any runner can be made to wait.
    let slow = Tally::new(&master, "slow");
    let template = format!("{{% do salt['cmd.shell']('{}') %}}", slow.held_command());
    master.write("srv/pillar/top.sls", "base: {slow: [slow]}");
    master.write("srv/pillar/slow.sls", template);
    master.write(
        "etc/salt/master.d/schedule.conf",
        "schedule:\n  tick: {function: jobs.active, seconds: 1, metadata: {a: b}}\n  \
         daily: {function: manage.up, days: 1, run_on_start: false}\n  \
         slow: {function: pillar.show_pillar, args: [slow], seconds: 1}",
    );
    master.start();
    web.start();
    slow.wait_for_start();
    master.restart();
    let events = Events::of(&master);
    wait_until("time has passed", || events.tagged("__schedule_return").len() >= 3);
    for mut result in events.tagged("__schedule_return") {
        assert_eq!(result["metadata"].get("a"), Some(&"b".into()));
        result.retain(|key, _| ["schedule", "success"].contains(&key.as_str().unwrap()));
        assert_eq!(result, map! { "schedule" => "tick", "success" => true });
    }
    assert_eq!(slow.runs().len(), 1);
    slow.release();
    wait_for_runs(&master, "slow", 2);
}
