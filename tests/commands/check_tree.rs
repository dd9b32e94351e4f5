//! `salt-call --check-tree`.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use saltire_value::{Value, list, map};

use crate::support::Implementation::Saltire;
use crate::support::{Fleet, Implementation, Node, Output, assert_has, available, manual};

fn site(config: &str, files: &[(&str, &str)]) -> Node {
    let minion = Fleet::new().keyless_minion(Saltire, "web1", config);
    files.iter().for_each(|(path, text)| minion.write(&format!("srv/{path}"), text));
    minion
}

fn check(node: &Node) -> Output {
    node.run("salt-call", &["--check-tree"])
}

/// The findings whose path starts with `folder`, without that, and without their notes.
fn findings(node: &Node, output: &Output, folder: &str) -> Vec<String> {
    let prefix = format!("{}/{folder}", node.root().display());
    let lines = output.stdout.lines().filter_map(|line| line.strip_prefix(&prefix));
    lines.map(|line| line.split(": ").take(2).collect::<Vec<_>>().join(" ")).collect()
}

/// Compares all that is not native, and returns the rest.
#[track_caller]
fn expect(node: &Node, folder: &str, wanted: &[&str]) -> Vec<String> {
    let output = check(node);
    let all = findings(node, &output, folder).into_iter();
    let (native, others): (Vec<_>, Vec<_>) = all.partition(|line| line.contains(" native "));
    assert_eq!(others, wanted, "{}", output.stderr);
    output.exits_with(wanted.iter().any(|line| line.contains(" unsupported ")).into());
    native
}

#[track_caller]
fn assert_lists(native: &[String], wanted: &[&str]) {
    for line in wanted {
        assert!(native.iter().any(|it| it == line), "no {line:?} in {native:#?}");
    }
}

#[test]
fn the_manuals_example_gives_the_manuals_report() {
    let minion =
        site("", &[("salt/web.sls", manual::example("check-tree", "/srv/salt/web.sls").as_str())]);
    let output = check(&minion).exits_with(1);
    let report = output.stdout.replace(&minion.root().display().to_string(), "");
    let shown = manual::example("check-tree", "salt-call --check-tree");
    for line in shown.lines().skip(1).filter(|line| line.starts_with('/')) {
        assert!(report.lines().any(|it| it == line), "no {line:?} in\n{report}");
    }
}

#[test]
fn nothing_of_the_tree_runs_and_nothing_is_written() {
    let touch = "open('ran', 'w')\n";
    let minion = site(
        "id: ''\next_pillar: [cmd_yaml: touch ran]",
        &[
            ("salt/top.sls", "{% do salt['cmd.run']('touch ran') %}\nbase: {'*': [a, b]}\n"),
            ("salt/a.sls", "touch ran: cmd.run\n"),
            ("salt/b.sls", format!("#!py\n{touch}").as_str()),
            ("salt/_grains/g.py", touch),
            ("pillar/top.sls", "{% do salt.cmd.run('touch ran') %}\n"),
        ],
    );
    let listing = || minion.shell("find . -path ./.bin -prune -o -print | sort").run().stdout;
    let before = listing();
    let output = check(&minion).success();
    assert_eq!(listing(), before);
    assert_lists(
        &findings(&minion, &output, "srv/"),
        &[
            "salt/top.sls:1 native function cmd.run",
            "salt/a.sls:1 native state cmd.run",
            "salt/b.sls:1 python renderer py",
            "salt/_grains/g.py:1 python extension grains.g",
            "pillar/top.sls:1 native function cmd.run",
        ],
    );
}

#[test]
fn every_branch_is_read_and_keeps_its_own_lines() {
    let text = "\
{# a comment
   of two lines -#}
{% for name in pillar.users %}
{{ name }}:
  {%- if grains.os == 'A' %}
  user.present:
  {%- elif grains.os == 'B' %}
  nosuch.present:
  {%- else %}
  user.absent:
  {%- endif %}
    - purge: {{ name in gone }}
    - nonsense: 1
{% endfor %}
short: pkg.{{ 'latest' if new else 'lastest' }}
listed:
  service:
    - {{ wanted }}
  file:
    - managed
    - contents: |
{{ more | indent(8, true) }}
        text:
          like.a_state: []
    - {selinux: {seuser: x}, signature: false}
    - {{ key }}: 1
    {{- arguments() }}
    - names:
      - /a: [source_hash_sig: x]
{{ states() }}
{% if broken %}
This stops the run!
{% endif %}
extend:
  other:
    service: [watch: [file: listed], reload: true]
";
    let native = expect(
        &site("", &[("salt/a.sls", text)]),
        "srv/salt/a.sls:",
        &[
            "12 undecided argument purge of user.present",
            "13 undecided argument nonsense of user.absent",
            "13 undecided argument nonsense of user.present",
            "18 undecided state service.*",
            "26 undecided argument * of file.managed",
            "27 undecided state *",
            "30 undecided state *",
            "32 undecided state *",
            "36 undecided argument reload of service",
            "8 unsupported state nosuch.present",
            "15 unsupported state pkg.lastest",
            "25 unsupported argument selinux of file.managed",
            "29 unsupported argument source_hash_sig of file.managed",
        ],
    );
    assert_lists(
        &native,
        &[
            "6 native state user.present",
            "10 native state user.absent",
            "12 native argument purge of user.absent",
            "15 native state pkg.latest",
            "20 native state file.managed",
            "22 native filter indent",
            "25 native argument signature of file.managed",
            "36 native argument watch of service",
        ],
    );
}

#[test]
fn what_it_calls_unsupported_is_what_a_run_refuses() {
    for (state, argument, value) in [
        ("file.managed", "selinux", "{seuser: x}"),
        ("file.managed", "source", "s3://bucket/key"),
        ("file.serialize", "serializer", "plist"),
        ("cmd.run", "root", "/srv"),
        ("cmd.run", "use_vt", "true"),
        ("test.nop", "provider", "other"),
        ("file.touch", "nonsense", "1"),
    ] {
        let minion = site("", &[]);
        let name = minion.root().join("made");
        let others = if state == "file.serialize" { ", dataset: {}" } else { "" };
        let text = format!("{}:\n  {state}: [{argument}: {value}{others}]\n", name.display());
        minion.write("srv/salt/a.sls", text);
        expect(
            &minion,
            "srv/salt/a.sls:",
            &[&format!("2 unsupported argument {argument} of {state}")],
        );
        let run = minion.run("salt-call", &["--local", "state.apply", "a"]).exits_with(1);
        let causes = ["does not support", "invalid keyword"];
        assert!(causes.iter().any(|cause| run.stdout.contains(cause)), "{run:?}");
        assert!(!name.exists());
    }
}

#[test]
fn calls_are_found_however_they_are_spelt() {
    let map = "\
{% set salt_ = salt %}
{% set salt = {'version': salt.grains.get('v'), 'master': {'pkg': 1}} %}
{{ salt.master.pkg }}
";
    let text = "\
{% set a = salt['no.item']() ~ salt.no.attribute() ~ salt.get('no.get')() %}
{% set b = salt[name]() ~ salt['test.echo'](text='x',
    colour=1) ~ salt['cmd.run']('x', **more) %}
{% set c = a | no_filter | map('no_mapped') | select('odd') | reject(test) is no_test %}
{% from './map.jinja' import salt, salt_ %}
{% set d = salt.master.items() ~ salt_.no.alias() %}
new:
  module.run:
    - no.new_style:
    - test.echo:again: [colour: 1]
    - unless: [{fun: no.condition}]
no.old_style: module.wait
slot:
  test.nop:
    - name: __slot__:salt:no.slot()
  schedule.present:
    - function: no.scheduled
  salt.runner:
    - name: no.runner
reaction:
  local.no.reaction: [tgt: a]
  runner.jobs.active: []
";
    let minion = site("", &[("salt/a/init.sls", text), ("salt/a/map.jinja", map)]);
    let native = expect(
        &minion,
        "srv/salt/a/",
        &[
            "init.sls:2 undecided function *",
            "init.sls:3 undecided argument * of cmd.run",
            "init.sls:4 undecided test *",
            "init.sls:1 unsupported function no.attribute",
            "init.sls:1 unsupported function no.get",
            "init.sls:1 unsupported function no.item",
            "init.sls:3 unsupported argument colour of test.echo",
            "init.sls:4 unsupported filter no_filter",
            "init.sls:4 unsupported filter no_mapped",
            "init.sls:4 unsupported test no_test",
            "init.sls:6 unsupported function no.alias",
            "init.sls:9 unsupported function no.new_style",
            "init.sls:10 unsupported argument colour of test.echo",
            "init.sls:11 unsupported function no.condition",
            "init.sls:12 unsupported function no.old_style",
            "init.sls:15 unsupported function no.slot",
            "init.sls:17 unsupported function no.scheduled",
            "init.sls:19 unsupported runner no.runner",
            "init.sls:21 unsupported function no.reaction",
        ],
    );
    let wanted =
        ["map.jinja:2 native function grains.get", "init.sls:22 native runner jobs.active"];
    assert_lists(&native, &wanted);
}

#[test]
fn templates_are_followed_and_other_files_are_not() {
    let text = "\
{% import_yaml tpldir ~ '/data.sls' as data %}
{% from 'gone.jinja' import x %}
/a:
  file.managed: [source: 'salt://{{ slspath }}/one.conf', template: jinja]
  cmd.script: [source: 'salt://a/{{ os }}.sh', template: jinja]
/b:
  file.recurse: [source: 'salt://a/folder', template: jinja]
/c:
  file.managed: [source: 'salt://a/plain.conf']
/d:
  file.managed: [source: 'salt://a/plain.conf', template: mako]
/e:
  file.managed: [source: '{{ anything }}', template: jinja]
/f:
  file.append: [source: 'salt://a/appended']
";
    let bad = "\n{{ x | nope }}\n";
    let macros =
        "{% macro m(x) %}\n{{ x }}:\n  file.absent: []\n  no.such: [a: 1]\n{% endmacro %}\n";
    let minion = site(
        "",
        &[
            ("salt/a/init.sls", text),
            ("salt/a/data.sls", "packages:\n  debian: [vim]\n"),
            ("salt/a/macros.jinja", macros),
            ("salt/a/one.conf", "{% include 'a/two.conf' %}"),
            ("salt/a/two.conf", bad),
            ("salt/a/debian.sh", bad),
            ("salt/a/folder/deep/file", bad),
            ("salt/a/appended", bad),
            ("salt/a/plain.conf", bad),
        ],
    );
    let native = expect(
        &minion,
        "srv/salt/a/",
        &[
            "init.sls:2 undecided template gone.jinja",
            "init.sls:13 undecided template *",
            "macros.jinja:4 undecided state no.such",
            "appended:2 unsupported filter nope",
            "debian.sh:2 unsupported filter nope",
            "folder/deep/file:2 unsupported filter nope",
            "init.sls:11 unsupported renderer mako",
            "two.conf:2 unsupported filter nope",
        ],
    );
    assert_lists(&native, &["macros.jinja:3 native state file.absent"]);
}

#[test]
fn renderers_and_broken_files_are_named_and_no_value_is_shown() {
    let minion = site(
        "",
        &[
            ("salt/a.sls", "#!mako|yaml\na: test.nop\n"),
            ("salt/b.sls", "#!json\n{\"a\": {\"no.such\": []}}\n"),
            ("salt/c.sls", "a: test.nop\n{% if %}\n"),
            ("salt/d.sls", "#jinja2: {\"variable_start_string\": \"<<\"}\na: '<< 1|nope }}'\n"),
            ("pillar/a.sls", "#!yaml|gpg\nkey: '{{ hunter2 | not_jinja }}'\n"),
            ("pillar/b.sls", "key: hunter2\nkey: hunter2\n"),
            ("pillar/c.sls", "mine_functions:\n  no.mine: [hunter2]\nlike: {a.state: []}\n"),
        ],
    );
    minion.write("srv/salt/e.sls", b"\xff");
    let native = expect(
        &minion,
        "srv/",
        &[
            "salt/a.sls:1 undecided state *",
            "salt/d.sls:2 undecided state *",
            "pillar/b.sls:2 unsupported file",
            "pillar/c.sls:2 unsupported function no.mine",
            "salt/a.sls:1 unsupported renderer mako",
            "salt/b.sls:2 unsupported state no.such",
            "salt/c.sls:2 unsupported file",
            "salt/d.sls:2 unsupported filter nope",
            "salt/e.sls:1 unsupported file",
        ],
    );
    assert_lists(&native, &["pillar/a.sls:1 native renderer gpg"]);
    assert!(!check(&minion).stdout.contains("hunter2"));
}

#[test]
fn a_sites_python_is_read_for_what_it_defines_and_uses() {
    let module = r#""""
def in_the_help(): __salt__['in.the_help']
"""
import os, salt.utils.files
from salt.utils import (json,
    cloud)
__virtualname__ = 'site'
__func_alias__ = {'list_': 'list'}

def list_():
    def inner():
        return __salt__["no.such"]()  # __salt__['a.comment']
    return __salt__['test.{}'.format(x)]

def __virtual__():
    return True
"#;
    let text = "\
{% do salt.site.list(a=1), salt.site.inner(), salt.site.in_the_help(), salt.file_name.list() %}
a:
  test.nop: []
b:
  test.succeed_without_changes: []
";
    let minion = site(
        "",
        &[
            ("salt/_modules/file_name.py", module),
            ("salt/_states/test.py", "def nop(name):\n    pass\n"),
            ("salt/_output/fancy.py", ""),
            ("salt/a.sls", text),
        ],
    );
    let native = expect(
        &minion,
        "srv/salt/",
        &[
            "_modules/file_name.py:1 python extension modules.file_name",
            "_modules/file_name.py:4 python import salt.utils.files",
            "_modules/file_name.py:5 python import salt.utils.json",
            "_states/test.py:1 python extension states.test",
            "a.sls:1 python function site.list",
            "a.sls:1 python argument a of site.list",
            "a.sls:3 python state test.nop",
            "_modules/file_name.py:13 undecided function *",
            "_modules/file_name.py:5 unsupported import salt.utils.cloud",
            "_modules/file_name.py:12 unsupported function no.such",
            "_output/fancy.py:1 unsupported extension output.fancy",
            "a.sls:1 unsupported function file_name.list",
            "a.sls:1 unsupported function site.in_the_help",
            "a.sls:1 unsupported function site.inner",
        ],
    );
    assert_lists(&native, &["a.sls:5 native state test.succeed_without_changes"]);
}

#[test]
fn an_installed_salt_lends_what_it_has() {
    if !available(&[Implementation::REFERENCE]) {
        return;
    }
    let text = "a:\n  postgres_user.present: []\n  postgres_user.nonsense: []\n  test.nop: []\n";
    let python = Implementation::REFERENCE.path("python3");
    let lacking = "3 unsupported state postgres_user.nonsense";
    for (config, wanted) in [
        (String::new(), ["2 unsupported state postgres_user.present", lacking]),
        (
            format!("installed_salt: {}", python.display()),
            ["2 python state postgres_user.present", lacking],
        ),
        (
            "installed_salt: /nowhere/bin/python3".to_owned(),
            ["2 undecided state postgres_user.present", "3 undecided state postgres_user.nonsense"],
        ),
    ] {
        let native = expect(&site(&config, &[("salt/a.sls", text)]), "srv/salt/a.sls:", &wanted);
        assert_eq!(native, ["4 native state test.nop"]);
    }
}

#[test]
fn every_key_of_both_configs_is_judged_and_the_masters_trees_are_read() {
    let minion =
        site("", &[("salt/unread.sls", "a: no.such\n"), ("served/a.sls", "a: test.nop\n")]);
    let root = minion.root().display();
    minion.write("srv/served/_pillar/own.py", "def ext_pillar(id, pillar):\n    pass\n");
    minion.write("srv/reactor/a.sls", "a:\n  wheel.no.such: []\n");
    let master = format!(
        "file_roots: {{base: [{root}/srv/served]}}\npillar_roots: {{}}\n\
         transport: tcp\neauth_acl_module: django\nworker_threads: 9\nret_port: many\n\
         ext_pillar:\n  - cmd_yaml: x\n  - own: x\n  - vault: x\n\
         reactor: [tag: {root}/srv/reactor/*.sls]\nschedule: {{a: {{function: test.ping}}}}\n"
    );
    minion.write("etc/salt/master", master);
    let more = "our_data: 1\nproxy_keep_alive: true\nbeacons:\n  load: []\n  journald: []\n";
    minion.write("etc/salt/minion.d/more.conf", more);
    let native = expect(
        &minion,
        "",
        &[
            "etc/salt/master:9 python ext_pillar own",
            "srv/served/_pillar/own.py:1 python extension pillar.own",
            "etc/salt/master:3 unsupported option transport",
            "etc/salt/master:4 unsupported option eauth_acl_module",
            "etc/salt/master:6 unsupported option ret_port",
            "etc/salt/master:10 unsupported ext_pillar vault",
            "etc/salt/master:12 unsupported runner test.ping",
            "etc/salt/minion.d/more.conf:2 unsupported option proxy_keep_alive",
            "etc/salt/minion.d/more.conf:5 unsupported beacon journald",
            "srv/reactor/a.sls:2 unsupported wheel no.such",
        ],
    );
    assert_lists(
        &native,
        &[
            "etc/salt/master:5 native option worker_threads",
            "etc/salt/master:8 native ext_pillar cmd_yaml",
            "etc/salt/minion.d/more.conf:1 native option our_data",
            "etc/salt/minion.d/more.conf:4 native beacon load",
            "srv/served/a.sls:1 native state test.nop",
        ],
    );
    let local = minion.run("salt-call", &["--check-tree", "--local"]);
    assert_eq!(findings(&minion, &local, "srv/salt/"), ["unread.sls:1 unsupported state no.such"]);
}

#[test]
fn git_and_gpg_pillars_are_native() {
    let config = "ext_pillar:\n  - gpg: {}\n  - git: [main https://git.example.com/p.git]\n";
    let minion = site("", &[("salt/a.sls", "a: test.nop\n")]);
    minion.write("etc/salt/minion.d/more.conf", config);
    let native = expect(&minion, "etc/salt/minion.d/", &["more.conf:3 undecided file"]);
    assert_lists(
        &native,
        &["more.conf:2 native ext_pillar gpg", "more.conf:3 native ext_pillar git"],
    );
}

#[test]
fn a_module_that_is_lacking_may_be_lent_though_its_name_is_like_one_of_ours() {
    let output = check(&site("", &[("salt/a.sls", "a: hg.latest\n")]));
    assert_has(&output.stdout, "hg.latest: if Salt has it, `installed_salt` can lend it; did you");
}

#[test]
fn json_has_the_findings_and_their_counts() {
    let minion = site("", &[("other/a.sls", "a:\n  cmd.run: [root: /x]\n")]);
    fs::write(minion.config_file(), "pillar_roots:\n  base: []\n").unwrap();
    let flags = ["--check-tree", "--out=json", "--file-root=srv/other"];
    let report = minion.run("salt-call", &flags).exits_with(1).json();
    let folder = format!("{}/srv/other", minion.root().display());
    assert_eq!(report.get("file_roots"), Some(&list![&folder]));
    let counts = map! { "native" => 2, "python" => 0, "undecided" => 0, "unsupported" => 1 };
    assert_eq!(report.get("counts"), Some(&counts.into()));
    let last = map! {
        "file" => format!("{folder}/a.sls"), "line" => 2, "verdict" => "unsupported",
        "kind" => "argument", "name" => "root", "function" => "cmd.run", "note" => "Saltire refuses it",
    };
    assert_eq!(report.get("findings").and_then(Value::as_list).unwrap().last(), Some(&last.into()));
}

#[test]
fn what_was_not_read_never_passes_in_silence() {
    let minion = site("", &[]);
    assert_has(&check(&minion).exits_with(2).stderr, "no state file");
    minion.run("salt-call", &["--check-tree", "test.ping"]).exits_with(64);

    minion.write("srv/salt/a.sls", "a: test.nop\n");
    minion.write("srv/salt/closed/b.sls", "a: no.such\n");
    let closed = minion.root().join("srv/salt/closed");
    let set_mode = |mode| fs::set_permissions(&closed, fs::Permissions::from_mode(mode)).unwrap();
    set_mode(0);
    // Without its capabilities, root is kept out too.
    let as_root = "setpriv --bounding-set=-all --inh-caps=-all";
    let prefix = if nix::unistd::Uid::effective().is_root() { as_root } else { "" };
    let output = minion.shell(&format!("{prefix} salt-call --check-tree")).run();
    set_mode(0o700);
    assert_eq!(findings(&minion, &output, "srv/salt/closed"), [":1 undecided file"]);

    minion.write("etc/salt/master", "a: [\n");
    assert_has(&check(&minion).exits_with(2).stderr, "etc/salt/master:");
}
