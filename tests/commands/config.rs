//! Configuration as people really write and save it.

use std::fs;

use saltire_value::map;

use crate::support::Implementation::Saltire;
use crate::support::{Fleet, assert_has};

#[test]
fn a_bad_config_is_refused_with_its_file_its_line_and_the_cause() {
    for (content, line, cause) in [
        ("# fine\nkeysize: 4096\nlog_level: [\n", 4, "expected"),
        ("# fine\n\nkeysize: large\n", 3, "keysize"),
        ("nodegroups:\n\tweb: web*\n", 2, "tab"),
        ("keysize: 4096\ntransport: tcp\n", 2, "transport"),
    ] {
        let fleet = Fleet::new();
        for (node, role, line_of_command) in [
            (fleet.keyless_minion(Saltire, "web1", ""), "minion", "salt-call --local test.ping"),
            (fleet.master(Saltire, ""), "master", "salt-key"),
        ] {
            let file = format!("etc/salt/{role}.d/site.conf");
            node.write(&file, content);
            let output = node.shell(line_of_command).run().exits_with(1);
            let place = format!("{}:{line}", node.root().join(file).display());
            assert!(output.stderr.contains(&place), "no {place} in {output:?}");
            assert!(output.stderr.contains(cause), "no {cause} in {output:?}");
            assert_eq!(output.stdout, "");
        }
    }
}

#[test]
fn line_ends_a_byte_order_mark_and_a_missing_final_newline_change_nothing() {
    let minion = Fleet::new().keyless_minion(Saltire, "web1", "motd: |\n  one\n  two\nlast: word");
    let plain = fs::read_to_string(minion.config_file()).unwrap();
    let windows = format!("\u{feff}{}", plain.trim_end().replace('\n', "\r\n"));
    for saved in [
        &plain,
        &plain.replace('\n', "\r\n"),
        &format!("\u{feff}{plain}"),
        plain.trim_end(),
        &windows,
    ] {
        fs::write(minion.config_file(), saved).unwrap();
        let root = minion.root().to_str().unwrap();
        for (option, value) in [("root_dir", root), ("motd", "one\ntwo\n"), ("last", "word")] {
            let output = minion.run("salt-call", &["--local", "--out=json", "config.get", option]);
            assert_eq!(output.json(), map! {"local" => value}.into(), "{saved:?}");
            assert_eq!(output.stderr, "");
        }
    }
}

#[test]
fn salt_call_warns_of_ignored_options_only_as_the_doctor_and_only_if_something_is_lost() {
    let fleet = Fleet::new();
    let port = fleet.publish_port().number;
    let options = format!("publish_port: {port}\ncache_jobs: true\nqueue_dirs: []\nthorium_roots:");
    let minion = fleet.minion(Saltire, "web", &options);
    let schedule = "etc/salt/minion.d/_schedule.conf";
    minion.write(
        schedule,
        "schedule: {__mine_interval: {minutes: 60}, __master_alive_m: {seconds: 9}}",
    );
    assert_eq!(minion.run("salt-call", &["--local", "test.ping"]).success().stderr, "");
    let notes = minion.run("salt-call", &["--local", "-linfo", "test.ping"]).success().stderr;
    for key in ["cache_jobs", "queue_dirs", "thorium_roots"] {
        assert_has(&notes, &format!(": {key}: "));
    }

    let warnings = || minion.run("salt-call", &["--doctor"]).stderr;
    assert_has(&warnings(), "cache_jobs: not supported");
    assert_eq!(warnings().lines().count(), 1);
}
