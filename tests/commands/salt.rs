use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixListener;

use nix::unistd::Uid;
use saltire_value::map;

use super::site::{Site, assert_has, documents};
use crate::support::Implementation::Saltire;
use crate::support::{Fleet, Invocation, Signal, wait_until};

const NOBODY: u32 = 65534;

#[test]
fn flags_that_are_not_honoured_are_refused_by_name() {
    let master = Fleet::new().master(Saltire, "");
    let salt = "--module-executors=x \
        --executor-opts=x --start-event --config-dump --hard-crash --range --hosts";
    let run = "--enable-profiling --profiling-path=x --hard-crash";
    for (command, flags) in [("salt", salt), ("salt-run", run), ("salt-cp", "--range --hard-crash")]
    {
        for flag in flags.split_whitespace() {
            let output = master.run(command, &["a", "b", "c", flag]).exits_with(64);
            assert_has(&output.stderr, "does not support");
            assert_has(&output.stderr, flag.split('=').next().unwrap());
        }
    }
    for flags in [
        "--deliver-within=1h --static",
        "--deliver-within=1h --batch=1",
        "--deliver-within=1h --subset=1",
        "--async --batch=1",
        "--async --static",
        "--batch=many",
        "--batch-wait=-1",
        "--make-token",
        "--password=x",
    ] {
        let output = master.shell(&format!("salt a b {flags}")).run().exits_with(64);
        assert_has(&output.stderr, flags.split([' ', '=']).next().unwrap());
    }
}

#[test]
fn a_master_that_is_down_fails_every_command() {
    let master = Fleet::new().master(Saltire, "");
    for line in [
        "salt '*' test.ping",
        "salt '*' test.ping --async",
        "salt '*' test.ping --batch 1",
        "salt '*' test.ping --static --out=json",
        "salt-cp '*' etc/salt/master /nowhere",
        "salt-run manage.up",
        "salt-run jobs.active",
        "salt-run state.event",
    ] {
        let output = master.shell(line).run().exits_with(1);
        assert_has(&output.stderr, "The master is not running");
        assert_eq!(output.stdout, "", "{line}");
    }
}

#[test]
fn a_master_that_is_silent_fails_the_command_with_what_is_known_of_the_job() {
    let mut site = Site::start("", &[], &["db"]);
    let waiting =
        site.master.shell("salt db test.ping --deliver-within=1h -t 600 --show-jid").spawn();
    wait_until("the job is stored", || waiting.stdout().ends_with('\n'));
    site.master.signal(Signal::STOP);
    let stored = waiting.stdout().trim().replace("jid:", "Check `salt-run jobs.list_job");
    let salt = |flag| site.master.command("salt").args(["db", "test.ping", flag]).spawn();
    for (command, fate) in [
        (waiting, stored.as_str()),
        (
            salt("--async"),
            "may have been stored, and then it may still run. Check `salt-run jobs.list_jobs`",
        ),
        (salt("--batch=1"), "The job was not sent, and will not run."),
        (salt("--subset=1"), "The job was not sent, and will not run."),
    ] {
        let output = command.finish().exits_with(1);
        assert_has(&output.stderr, "The master is not responding");
        assert_has(&output.stderr, fate);
    }
}

#[test]
fn a_master_that_is_salts_is_named_as_such() {
    let master = Fleet::new().master(Saltire, "");
    let sock_dir = master.root().join("var/run/salt/master");
    fs::create_dir_all(&sock_dir).unwrap();
    let salts = UnixListener::bind(sock_dir.join("publish_pull.ipc")).unwrap();
    let complaint = || master.run("salt", &["*", "test.ping"]).exits_with(1).stderr;
    assert_has(&complaint(), "A Salt master is running");
    drop(salts);
    wait_until("its socket is stale", || complaint().contains("The master is not running"));
}

#[test]
fn a_job_that_is_not_waited_for_names_the_minions_that_are_away() {
    let site = Site::start("", &["web"], &["db1", "db2"]);
    for (flag, seconds) in [("--timeout=7", 7), ("--deliver-within=2m", 120)] {
        let output = site.sh(&format!("salt '*' test.ping --async {flag}")).success();
        assert_has(&output.stderr, "Not connected: db1 db2. The job runs on them only if");
        assert_has(&output.stderr, &format!("within {seconds} s"));
    }
    assert_eq!(site.sh("salt web test.ping --async").success().stderr, "");
}

#[test]
fn a_user_who_may_not_publish_fails() {
    let site = Site::start("", &[], &["web"]);
    let mut salt = site.master.command("salt").args(["web", "test.ping"]);
    if Uid::effective().is_root() {
        let scratch = site.master.root().parent().unwrap();
        fs::set_permissions(scratch, Permissions::from_mode(0o755)).unwrap();
        // That user may be unable to reach the build folder.
        let copy = scratch.join("salt");
        site.sh(&format!("cp {} {}", Saltire.path("salt").display(), copy.display())).success();
        salt = Invocation::new(copy, scratch)
            .args(["-c".into(), site.master.config_dir(), "web".into(), "test.ping".into()])
            .user(NOBODY, NOBODY);
    } else {
        site.sh("chmod 0 var/run/salt/master/saltire_master.ipc").success();
    }
    assert_has(&salt.run().exits_with(1).stderr, "Authentication error");
}

#[test]
fn an_unknown_id_or_nodegroup_is_named_and_fails_the_command() {
    let site = Site::start("", &["web"], &[]);
    let output = site.sh("salt -L web,typo test.ping").exits_with(1);
    assert_has(&output.stdout, "web:\n    True\n");
    assert_has(&output.stdout, "typo:\n    Minion did not return. [Unknown minion]");
    for flag in
        ["--async", "--batch=1", "--static", "--preview-target", "--hide-timeout", "--subset=2"]
    {
        let output = site.sh(&format!("salt -L web,typo test.ping {flag}")).exits_with(1);
        assert_has(&output.stderr, "Unknown minion 'typo'");
    }
    for flag in ["", "--async", "--batch=1"] {
        let output = site.sh(&format!("salt -L typo test.ping {flag}")).exits_with(2);
        assert_has(&output.stderr, "Unknown minion 'typo'");
    }
    assert_has(&site.sh("salt -N typo test.ping").exits_with(2).stderr, "typo");
}

#[test]
fn with_json_output_everything_else_goes_to_stderr() {
    let site = Site::start("", &["web1", "web2"], &[]);
    for (words, code, count, notice) in [
        ("'*' test.ping --verbose", 0, 2, "Executing job with jid"),
        ("'*' test.ping --show-jid", 0, 2, "jid: "),
        ("'*' test.ping --summary", 0, 2, "# of minions returned: 2"),
        ("'*' test.ping --progress", 0, 2, "# of minions targeted: 2"),
        ("'*' test.ping --batch 1", 0, 2, "Executing run on ['web2']"),
        ("'*' test.ping --batch-safe-limit 2", 0, 2, "NOTICE: Too many minions"),
        ("'*' test.ping --async", 0, 1, "Executed command with job ID"),
        ("'*' -d test.ping --show-jid", 0, 1, "jid: "),
        ("nobody test.ping", 2, 1, "No minions matched"),
    ] {
        let output = site.sh(&format!("salt {words} --out=json --out-indent=-1")).exits_with(code);
        assert_eq!(documents(&output).len(), count, "{words}");
        assert_has(&output.stderr, notice);
    }
}

#[test]
fn a_silent_minion_fails_the_command_even_when_it_is_hidden() {
    let site =
        Site::start("show_timeout: false\ncli_summary: true\nshow_jid: true", &["web"], &["db"]);
    let hidden = site.sh("salt '*' test.ping").exits_with(1);
    assert!(hidden.stdout.starts_with("jid: ") && !hidden.stdout.contains("db:"), "{hidden:?}");
    assert_has(&hidden.stdout, "# of minions that did not return: 1");
    let shown = site.sh("salt db test.ping --show-timeout --verbose -t 1").exits_with(1);
    assert_has(&shown.stdout, "db:\n    Minion did not return. [Not connected]");
    assert_has(&shown.stdout, "Minions not connected: db");
}

#[test]
fn no_failure_is_reported_as_success() {
    let site = Site::start("", &["web"], &[]);
    for words in ["-- -9", "1 --static", "1 --progress", "256 --batch 1"] {
        site.sh(&format!("salt web test.retcode {words}")).exits_with(1);
    }
}

#[test]
fn a_subset_holds_for_batches_and_for_jobs_that_are_not_waited_for() {
    let site = Site::start("", &["web1", "web2", "web3"], &[]);
    let batch = site.sh("salt '*' test.ping --subset 2 --batch 1 --static --out=json").success();
    assert_eq!(batch.json().as_map().unwrap().len(), 2);
    let sent = site.sh("salt '*' test.ping --subset 1 --async --out=json").success().json();
    let jid = sent.get("jid").unwrap().as_str().unwrap();
    let job = site.master.run("salt-run", &["jobs.list_job", jid, "--out=json"]).json();
    assert_eq!(job.get("Minions").unwrap().as_list().unwrap().len(), 1);
}

#[test]
fn ctrl_c_says_how_to_find_the_result() {
    let site = Site::start("", &["web"], &[]);
    let gate = site.master.root().join("gate");
    let script = format!("until test -e {}; do sleep 0.05; done; echo through", gate.display());
    let mut salt =
        site.master.command("salt").args(["web", "cmd.run", &script, "--show-jid"]).spawn();
    wait_until("the job is sent", || salt.stdout().ends_with('\n'));
    salt.signal(Signal::INT);
    let output = salt.finish().exits_with(130);
    let lookup = output.stderr.lines().last().unwrap();
    assert_eq!(lookup, output.stdout.trim().replace("jid:", "salt-run jobs.lookup_jid"));

    wait_until("the job is listed as active", || {
        site.sh("salt-run jobs.active").stdout.contains(&script)
    });
    site.master.write("gate", "");
    let result = map! { "web" => "through" }.into();
    wait_until("the result is stored", || {
        site.sh(&format!("{lookup} --out=json")).json() == result
    });
}

#[test]
fn a_master_that_is_restarted_under_a_command_costs_it_no_answer() {
    let mut site = Site::start("", &["web"], &[]);
    let busy = site.master.root().join("busy");
    let script =
        format!("touch {0}; while test -e {0}; do sleep 0.05; done; echo over", busy.display());
    for flag in ["--timeout=60", "--batch=1"] {
        let salt = site.master.command("salt").args(["web", "cmd.run", &script, flag]).spawn();
        wait_until("the job has started", || busy.exists());
        site.master.restart();
        fs::remove_file(&busy).unwrap();
        assert_has(&salt.finish().success().stdout, "web:\n    over\n");
    }
}
