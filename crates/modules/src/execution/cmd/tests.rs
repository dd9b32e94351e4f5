use std::fs;

use nix::unistd::{Uid, getpgrp};
use saltire_value::{Value, list, map};

use crate::testing::{Minion, wait_until};

fn is_running(pid: &str) -> bool {
    fs::read_to_string(format!("/proc/{}/stat", pid.trim()))
        .is_ok_and(|stat| !stat.contains(") Z "))
}

#[test]
fn only_a_job_gets_a_shell_unasked() {
    let nested = |minion: &Minion, name| {
        minion.value("test.cross_test", list![name, list!["echo a; echo b"]])
    };
    let minion = Minion::new("");
    assert_eq!(minion.value("cmd.run", list!["echo a; echo b"]), "a\nb".into());
    assert_eq!(nested(&minion, "cmd.run"), "a; echo b".into());
    assert_eq!(nested(&minion, "cmd.shell"), "a\nb".into());
    assert_eq!(nested(&Minion::new("cmd_safe: false"), "cmd.run"), "a\nb".into());
}

#[test]
fn large_input_and_output_do_not_deadlock() {
    let minion = Minion::new("");
    let input = "x".repeat(1 << 20);
    let stdin = map! { "__kwarg__" => true, "stdin" => &input };
    let copy = "head -c 200000 /dev/zero >&2; cat";
    for timeout in ["timeout=0", "timeout=3600"] {
        let result = minion.value("cmd.run_all", list![copy, stdin.clone(), timeout]);
        assert_eq!(result.get("stdout"), Some(&input.as_str().into()));
        assert_eq!(result.get("stderr").unwrap().as_str().unwrap().len(), 200_000);
        assert_eq!(
            minion.value("cmd.run", list!["echo unread", stdin.clone(), timeout]),
            "unread".into()
        );
    }
}

#[test]
fn bytes_are_fed_as_they_are() {
    let stdin = map! { "__kwarg__" => true, "stdin" => Value::Bytes(vec![0xff, 0]) };
    assert_eq!(Minion::new("").value("cmd.run", list!["od -An -tx1", stdin]), " ff 00".into());
}

#[test]
fn a_timeout_fails_the_job_and_ends_all_that_the_command_started() {
    let minion = Minion::new("");
    let pid_file = minion.path("pid");
    let sleeper = format!("sleep 3600 & echo $! > {pid_file}");
    for line in [
        sleeper.clone(),
        format!("{sleeper}; wait"),
        format!("exec timeout 3600 sh -c '{sleeper}; wait'"),
    ] {
        fs::write(&pid_file, "").unwrap();
        // On a busy host the deadline can come before the command has started anything.
        wait_until(|| {
            let failure = minion.failure("cmd.run", list![&line, "timeout=0.2"]);
            assert_eq!(failure, format!("{line} : Timed out after 0.2 seconds"));
            !minion.read("pid").is_empty()
        });
        wait_until(|| !is_running(&minion.read("pid")));
    }
}

#[test]
fn a_daemon_outlives_a_command_that_met_its_deadline() {
    let minion = Minion::new("");
    let (go, done) = (minion.path("go"), minion.path("done"));
    let daemon =
        format!("(until [ -e {go} ]; do sleep 0.01; done; touch {done}) >/dev/null 2>&1 &");
    minion.value("cmd.run", list![daemon, "timeout=3600"]);
    minion.write("go", "");
    wait_until(|| fs::exists(&done).unwrap());
}

#[test]
fn a_command_shares_its_jobs_process_group() {
    let group = Minion::new("").value("cmd.run", list!["cut -d ' ' -f 5 /proc/self/stat"]);
    assert_eq!(group, getpgrp().to_string().into());
}

#[test]
fn runas_takes_on_the_user_and_drops_our_groups() {
    if !Uid::effective().is_root() {
        assert!(std::env::var_os("CI").is_none(), "the runas test needs root");
        return eprintln!("skipped: the runas test needs root");
    }
    let minion = Minion::new("");
    let nobody = super::account::user("nobody").unwrap();
    let (gid, home) = (nobody.gid, nobody.dir.display());
    let line = "echo $(id -un) $(id -G) $LOGNAME $HOME";
    let expected = format!("nobody {gid} nobody {home}");
    assert_eq!(minion.value("cmd.run", list![line, "runas=nobody"]), expected.clone().into());
    assert_eq!(
        minion.value("cmd.exec_code", list!["sh", line, "runas=nobody", "timeout=3600"]),
        expected.into()
    );
    assert_eq!(
        minion.value("cmd.run", list!["id -G", "runas=nobody", "group=root"]),
        format!("0 {gid}").into()
    );
}

#[test]
fn what_cannot_be_honoured_is_refused_before_anything_runs() {
    let minion = Minion::new("");
    let touch = format!("touch {}", minion.path("ran"));
    for argument in ["use_vt=True", "output_encoding=cp500", "env=A=b", "timeout=soon"] {
        let name = argument.split('=').next().unwrap();
        assert!(minion.failure("cmd.run", list![&touch, argument]).contains(&format!("'{name}'")));
    }
    assert!(!fs::exists(minion.path("ran")).unwrap());
}

#[test]
fn raise_err_does_not_depend_on_logging() {
    let arg = list!["echo why; false", "raise_err=True", "output_loglevel=quiet"];
    assert_eq!(Minion::new("").failure("cmd.run", arg), "ERROR: why");
}

#[test]
fn the_lists_of_globs_bind_jobs() {
    let minion =
        Minion::with_pillar("cmd_whitelist_glob: ['echo *']", "cmd_blacklist_glob: ['* no']");
    assert_eq!(minion.value("cmd.run", list!["echo yes"]), "yes".into());
    for (name, arg) in [
        ("cmd.run", list!["echo no"]),
        ("cmd.retcode", list!["id"]),
        ("cmd.exec_code", list!["sh", "id"]),
    ] {
        assert!(minion.failure(name, arg).ends_with("is not permitted"));
    }
}

#[test]
fn a_script_that_cannot_run_fails_the_job() {
    let minion = Minion::new("");
    minion.write("roots/plain", "echo plain");
    minion.write("roots/braces", "echo ${#HOME}");
    assert_eq!(minion.run("cmd.script", list!["salt://absent"]).retcode, 1);
    assert!(
        minion.failure("cmd.script", list!["salt://plain", "umask=9"]).contains("Invalid umask")
    );
    assert!(minion.failure("cmd.script_retcode", list!["salt://braces"]).contains("Jinja syntax"));
    assert_eq!(
        minion.value("cmd.script_retcode", list!["salt://braces", "template=None"]),
        0.into()
    );
    assert_eq!(minion.value("cmd.script_retcode", list!["salt://plain"]), 0.into());
}

#[test]
fn a_background_script_is_removed_only_after_it_has_run() {
    let minion = Minion::new("");
    minion
        .write("roots/late.sh", "#!/bin/sh\nuntil [ -e go ]; do sleep 0.01; done; cp \"$0\" copy");
    minion.write("a folder/other", "");
    minion.value(
        "cmd.script",
        list!["salt://late.sh", "bg=True", format!("cwd={}", minion.path("a folder"))],
    );
    minion.write("a folder/go", "");
    let count = || fs::read_dir(minion.path("a folder")).unwrap().count();
    wait_until(|| fs::exists(minion.path("a folder/copy")).unwrap() && count() == 3);
}
