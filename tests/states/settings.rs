//! Host names, INI options, grains and variables, where Salt loses something or claims too much.

use std::fs;

use saltire_value::{Value, list, map};

use super::call;
use crate::support::Implementation::Saltire;
use crate::support::{Fleet, Node, assert_has, wait_until};

/// Its file `f` is also its hosts file.
fn minion(content: &str, config: &str) -> Node {
    let minion =
        Fleet::new().keyless_minion(Saltire, "solo", &format!("file_client: local\n{config}"));
    minion.write(
        "etc/salt/minion.d/hosts.conf",
        format!("hosts.file: {}/f", minion.root().display()),
    );
    minion.write("f", content);
    minion
}

fn read(minion: &Node) -> String {
    fs::read_to_string(minion.root().join("f")).unwrap()
}

/// The result of one state, whose name is the file `f` unless it gives another.
fn apply(minion: &Node, state: &str, test: bool) -> Value {
    minion.write("srv/salt/one.sls", format!("{}/f: {{{state}}}", minion.root().display()));
    let output = call(minion, &["state.apply", "one", &format!("test={test}")]).run().json();
    output.get("local").and_then(Value::as_map).unwrap_or_else(|| panic!("{output:?}"))[0].clone()
}

/// A dry run foresees work, a first run reports it, and after that there is none.
#[track_caller]
fn settles(minion: &Node, state: &str) {
    let before = read(minion);
    assert_eq!(apply(minion, state, true).get("result"), Some(&Value::Null), "{state}");
    assert_eq!(read(minion), before);
    for (test, changes) in [(false, true), (true, false), (false, false)] {
        let result = apply(minion, state, test);
        assert_eq!(result.get("result"), Some(&true.into()), "{state}: {result:?}");
        assert_eq!(result.get("changes").unwrap().is_truthy(), changes, "{state}: {result:?}");
    }
}

#[track_caller]
fn rewrites(before: &str, state: &str, after: &str) {
    let minion = minion(before, "");
    settles(&minion, state);
    assert_eq!(read(&minion), after, "{state}");
}

#[track_caller]
fn fails(minion: &Node, state: &str, cause: &str) {
    let before = read(minion);
    let result = apply(minion, state, false);
    assert_eq!(result.get("result"), Some(&false.into()), "{state}: {result:?}");
    assert_has(result.get("comment").and_then(Value::as_str).unwrap(), cause);
    assert_eq!(read(minion), before, "{state}");
}

#[test]
fn what_would_not_read_back_is_not_written() {
    let minion = minion("10.0.0.1 a\n", "");
    for (state, cause) in [
        (
            "host.present: [name: b, ip: [10.0.0.2, nonsense]]",
            "Invalid IP Address for b (nonsense)",
        ),
        ("host.present: [name: b, ip: '']", "Invalid IP Address"),
        (r#"host.present: [name: "b\n10.0.0.3 c", ip: 10.0.0.2]"#, "cannot be a name"),
        (r#"host.present: [name: b, ip: 10.0.0.2, comment: "x\ny"]"#, "cannot be a comment"),
        ("host.only: [name: 10.0.0.1, hostnames: ['b#c']]", "cannot be a name"),
        (r#"ini.options_present: [sections: {s: {a: 1, b: "x\ny"}}]"#, "'b' in section s"),
        ("ini.options_present: [sections: {s: {a=b: 1}}]", "would not read back"),
        ("ini.options_present: [sections: {s: {';a': 1}}]", "would not read back"),
        ("ini.options_present: [sections: {s: {a: {b: 1}}}]", "would not read back"),
        (r#"ini.sections_present: [sections: ["a\nb"]]"#, "the name of a section"),
    ] {
        fails(&minion, state, cause);
    }
}

#[test]
fn a_dry_run_foresees_what_a_real_one_does_once() {
    let hosts = "10.0.0.1 a # x # y\n";
    rewrites(hosts, "host.present: [name: a b, ip: 10.0.0.1]", "10.0.0.1\t\ta b\t\t# x # y\n");
    rewrites(hosts, "host.present: [name: a, ip: 10.0.0.1, comment: z]", "10.0.0.1\t\ta\t\t# z\n");
    rewrites(hosts, "host.absent: [name: a, ip: [10.0.0.1, 10.0.0.2]]", "");
    let ini = "top = 1\n\n[s]\na = \n\n[empty]\n";
    for (state, after) in [
        ("options_absent: [sections: {s: [a]}]", "top = 1\n\n[s]\n\n[empty]\n"),
        ("options_absent: [sections: {top: ~}]", "[s]\na = \n\n[empty]\n"),
        ("sections_absent: [sections: [empty]]", "top = 1\n\n[s]\na = \n"),
        ("sections_present: [sections: [s, new]]", &format!("{ini}\n[new]\n")),
        ("options_present: [sections: {new: {}}]", &format!("{ini}\n[new]\n")),
        (
            r#"options_present: [sections: {error: " x\n"}]"#,
            "top = 1\nerror = x\n\n[s]\na = \n\n[empty]\n",
        ),
    ] {
        rewrites(ini, &format!("ini.{state}"), after);
    }
    let minion = minion("", "");
    minion.write("etc/salt/grains", "{gone: 1, roles: [a, a], app: {port: 1}}");
    for state in [
        "absent: [name: gone]",
        "list_present: [name: gone, value: a]",
        "list_absent: [name: roles, value: a]",
        "append: [name: roles, value: [b, c]]",
        "append: [name: app.port, delimiter: ., value: 2, convert: true]",
    ] {
        settles(&minion, &format!("grains.{state}"));
    }
    let grains = call(&minion, &["grains.item", "gone", "roles", "app"]).run().json();
    let app = map! { "port" => list![1, 2] };
    let expected = map! { "gone" => list!["a"], "roles" => list!["b", "c"], "app" => app };
    assert_eq!(grains.get("local"), Some(&expected.into()));
}

#[test]
fn an_ini_edit_keeps_what_it_was_not_asked_about() {
    let peers = "[Peer]\n# one\nip = 1\nip = 2\n\n[Peer]\n# two\nip = 3\n";
    rewrites(
        peers,
        "ini.options_present: [sections: {own: {a: 1}}]",
        &format!("{peers}\n[own]\na = 1\n"),
    );
    let state = "ini.options_absent: [sections: {none: [a], s: [b]}]";
    rewrites("a = 1\n[s]\nb = 2\n", state, "a = 1\n\n[s]\n");
    rewrites(
        "#a = 1\n  b = 2\n",
        "ini.options_present: [sections: {a: 3}]",
        "#a = 1\n  b = 2\na = 3\n",
    );
}

#[test]
fn a_grain_that_the_options_fix_is_not_said_to_have_changed() {
    let minion = minion("", "grains: {tier: gold, roles: [a]}");
    for state in [
        "present: [name: tier, value: silver]",
        "absent: [name: tier, destructive: true]",
        "list_present: [name: roles, value: b]",
        "list_absent: [name: roles, value: a]",
    ] {
        fails(&minion, &format!("grains.{state}"), "comes from the minion's configuration");
    }
}

#[test]
fn a_grains_state_reports_its_own_change_plainly() {
    let minion = minion("", "");
    let states = "
        one: {grains.list_present: [name: roles, value: a]}
        two: {grains.list_present: [name: roles, value: b]}
        app: {grains.present: [value: {port: 1}]}";
    minion.write("srv/salt/several.sls", states);
    let output = call(&minion, &["state.apply", "several"]).run().success();
    assert_has(&output.stdout, "Set grain app to {'port': 1}");
    let results = output.json();
    let first = results.get("local").unwrap().get("grains_|-one_|-roles_|-list_present").unwrap();
    let changes = map! { "new" => map! { "roles" => list!["a"] } };
    assert_eq!(first.get("changes"), Some(&changes.into()));
}

#[test]
fn variables_are_set_all_or_none() {
    let minion = minion("", "");
    fails(&minion, "environ.setenv: [name: A=B, value: c]", "'A=B' must be a name without '='");
    let states = "
        bad: {environ.setenv: [value: {FIRST: a, SECOND: 2}]}
        EMPTY: {environ.setenv: [value: '']}
        show: {cmd.run: [name: 'echo ${FIRST-unset} [${EMPTY-unset}]']}";
    minion.write("srv/salt/several.sls", states);
    assert_has(&call(&minion, &["state.apply", "several"]).run().exits_with(2).stdout, "unset []");
}

#[test]
fn a_variable_outlasts_its_job_only_with_update_minion() {
    let fleet = Fleet::new();
    let (mut master, mut minion) = (fleet.master(Saltire, ""), fleet.minion(Saltire, "m", ""));
    master.start();
    minion.start();
    master.wait_for(&[&minion]);
    let salt = |words: &[&str]| {
        master.run("salt", &[&["--out=txt", "m"], words].concat()).success().stdout
    };
    salt(&["environ.setenv", "{BRIEF: a}"]);
    salt(&["environ.setenv", "{LASTING: b}", "update_minion=True"]);
    wait_until("later jobs have the variable", || {
        salt(&["cmd.run", "echo [$BRIEF$LASTING]"]) == "m: [b]\n"
    });
}
