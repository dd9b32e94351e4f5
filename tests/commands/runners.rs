use saltire_value::{json, list, map};

use super::site::{Site, assert_has};
use crate::support::Implementation::Saltire;
use crate::support::{Fleet, wait_until};

#[test]
fn a_runner_that_cannot_run_fails_and_says_why() {
    let master = Fleet::new().master(Saltire, "");
    for (words, cause) in [
        ("jobs.nonsense", "'jobs.nonsense' is not available."),
        ("-d nonsense", "'nonsense' is not available."),
        ("jobs.lookup_jid", "missing 1 required positional argument: 'jid'"),
        ("jobs.lookup_jid 1 colour=red", "not valid: colour"),
        ("jobs.lookup_jid 1 ext_source=redis", "ext_source=redis is not supported"),
        ("jobs.list_jobs start_time=soon", "'start_time' must be a time"),
        ("manage.up tgt_type=range", "'range' is not a kind of target"),
        ("state.event node=minion", "node=minion is not supported"),
    ] {
        let output = master.shell(&format!("salt-run {words}")).run().exits_with(1);
        assert_has(&output.stderr, cause);
    }
    let help = master.run("salt-run", &["-d", "jobs"]).success().stdout;
    assert!(help.contains("jobs.lookup_jid:\n") && !help.contains("manage.up:"), "{help}");
}

#[test]
fn jobs_are_found_while_the_master_is_down() {
    let mut site = Site::start("", &["web"], &[]);
    let output =
        site.sh("salt web test.ping,cmd.run , 'echo oops; exit 1' --show-jid").exits_with(1);
    let jid = output.stdout.lines().next().unwrap().trim_start_matches("jid: ");
    site.master.stop();

    let run = |words: &str| site.sh(&format!("salt-run {words} --out=json")).success().json();
    let results = map! { "test.ping" => true, "cmd.run" => "oops" };
    assert_eq!(run(&format!("jobs.lookup_jid {jid}")), map! { "web" => results }.into());
    // Salt looks only at whether the result is true, and so calls this a success.
    assert_eq!(run(&format!("jobs.exit_success {jid}")), map! { "web" => false }.into());
    // Salt cannot search by function once its cache holds a compound command.
    assert!(run("jobs.list_jobs search_function='cmd.*'").get(jid).is_some());
}

#[test]
fn minions_that_are_down_are_listed_and_can_be_removed() {
    let site = Site::start("", &["web"], &["db"]);
    let run = |words: &str| site.sh(&format!("salt-run {words} --out=json")).success().json();
    assert_eq!(run("manage.status"), map! { "up" => list!["web"], "down" => list!["db"] }.into());
    let (web, db) = (run("manage.presence tgt=web"), run("manage.presence tgt=db"));
    assert!(db.get("db").unwrap().get("cause").is_some(), "{db:?}");
    assert_eq!(run("manage.up details=True"), web);
    assert_eq!(run("manage.down details=True"), db);
    assert_eq!(run("manage.down tgt=web details=True"), map! {}.into());
    assert_eq!(run("manage.status details=True"), map! { "up" => web, "down" => db }.into());
    assert_eq!(run("manage.alived subset=[web]"), list!["web"]);
    assert_eq!(run("manage.not_present"), list!["db"]);
    assert_eq!(
        run("manage.present subset=[web] show_ip=True"),
        map! { "web" => "127.0.0.1" }.into()
    );
    assert_eq!(run("manage.versions").get("Minion offline"), Some(&map! { "db" => false }.into()));
    assert_eq!(
        run("manage.down tgt=db removekeys=True timeout=1 gather_job_timeout=0.1"),
        list!["db"]
    );
    assert_eq!(site.sh("salt '*' --preview-target").stdout, "- web\n");
}

#[test]
fn a_watcher_sees_a_runners_events_and_outlasts_the_master() {
    let mut site = Site::start("", &[], &[]);
    let watch = ["state.event", r"salt/run/2020\d+/(new|ret)"];
    let watcher = site.master.command("salt-run").args(watch).spawn();
    for jid in ["20200101000000000001", "20200101000000000002"] {
        let tag = format!("salt/run/{jid}/ret\t");
        let is_seen = |stdout: String| stdout.contains(&tag) && stdout.ends_with('\n');
        wait_until("the event is seen", || {
            site.master.run("salt-run", &["jobs.list_jobs", "--jid", jid]).success();
            is_seen(watcher.stdout())
        });
        let stdout = watcher.stdout();
        let data =
            json::load(stdout.lines().find_map(|line| line.strip_prefix(&tag)).unwrap()).unwrap();
        assert_eq!(data.get("fun"), Some(&"runner.jobs.list_jobs".into()));
        assert_eq!(data.get("success"), Some(&true.into()));
        site.master.restart();
    }
    assert_has(&watcher.stderr(), "Events are missed");
}
