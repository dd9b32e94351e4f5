//! A highstate from a master's trees, and a pillar that then breaks.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use saltire_value::Value;

use super::tour::call;
use crate::support::{Fleet, Implementation, Node, assert_has, available};

const TREES: [(&str, &str); 11] = [
    ("pillar/top.sls", "base: {'*': [site], 'role:web': [match: grain, app], 'db*': [secret]}"),
    ("pillar/site.sls", "site: north"),
    ("pillar/secret.sls", "site: leaked"),
    ("pillar/app/init.sls", "include: [.ports: {key: app}]\napp: {name: {{ grains.id | upper }} }"),
    ("pillar/app/ports.sls", "ports: [{% for n in range(2) %}{{ 8000 + n }}, {% endfor %}]"),
    ("salt/top.sls", "base: {'site:north': [match: pillar, app], 'db*': [absent]}"),
    ("salt/app/map.jinja", "{% set home = grains.home ~ '/' ~ pillar.site %}"),
    (
        "salt/app/folder.sls",
        "{% from 'app/map.jinja' import home %}\nfolder: {file.directory: [name: '{{ home }}']}",
    ),
    (
        "salt/app/init.sls",
        "{% from 'app/map.jinja' import home %}
include: [.folder]
config:
  file.managed:
    - name: {{ home }}/app.conf
    - source: salt://app/app.conf.jinja
    - template: jinja
    - mode: 640
    - context: {level: {{ salt['pillar.get']('app:level', 'info') }} }
    - require: [file: folder]
copy: {file.managed: [name: '{{ home }}/plain', source: 'salt://app/plain']}
reload: {cmd.run: [name: 'echo reloaded >> {{ home }}/log', onchanges: [file: config]]}",
    ),
    (
        "salt/app/app.conf.jinja",
        "{{ pillar.app.name }} {{ level }}\n{% for port in pillar.app.ports %}listen {{ port }}\n{% endfor %}",
    ),
    ("salt/app/plain", "{{ not a template }}\n"),
];

pub fn apply(master: Implementation, minion: Implementation) {
    if !available(&[master, minion]) {
        return;
    }
    let fleet = Fleet::new();
    let mut master = fleet.master(master, "timeout: 120");
    let home = fleet.path().join("north");
    let grains = format!("grains: {{role: web, home: {}}}", fleet.path().display());
    let mut minion = fleet.minion(minion, "web", &grains);
    for (path, content) in TREES {
        master.write(&format!("srv/{path}"), content);
    }
    master.start();
    minion.start();
    master.wait_for(&[&minion]);
    let read = |name| fs::read_to_string(home.join(name)).unwrap();

    assert_eq!(changed(&master, &[]), ["folder", "config", "copy", "reload"]);
    assert_eq!(read("app.conf"), "WEB info\nlisten 8000\nlisten 8001\n");
    assert_eq!(read("plain"), "{{ not a template }}\n");
    assert_eq!(home.join("app.conf").metadata().unwrap().permissions().mode() & 0o777, 0o640);

    // A run needs no refresh to see a changed pillar.
    master.write("srv/pillar/app/ports.sls", "ports: [443]");
    assert_eq!(changed(&master, &["pillar={app: {level: debug}}"]), ["config", "reload"]);
    assert_eq!(read("app.conf"), "WEB debug\nlisten 443\n");
    assert_eq!(read("log"), "reloaded\nreloaded\n");

    break_the_pillar(&master);
    assert_eq!(read("app.conf"), "WEB debug\nlisten 443\n");
}

/// Runs a highstate in which all four states succeed, and gives the ids of those that made changes.
#[track_caller]
fn changed(master: &Node, args: &[&str]) -> Vec<String> {
    let result = call(master, &[&["state.apply"], args].concat());
    let mut states: Vec<_> = result.as_map().unwrap().values().collect();
    assert_eq!(states.len(), 4, "{result:?}");
    assert!(states.iter().all(|state| state.get("result") == Some(&true.into())), "{result:?}");
    states.sort_by_key(|state| state.get("__run_num__").and_then(Value::as_int));
    states.retain(|state| state.get("changes").is_some_and(Value::is_truthy));
    states.iter().map(|state| state.get("__id__").unwrap().as_str().unwrap().into()).collect()
}

/// The run stops. Where either side is ours, the daemon keeps the pillar that it had.
fn break_the_pillar(master: &Node) {
    master.write("srv/pillar/site.sls", "site: {{ nothing }}");
    let output = master.run("salt", &["web", "state.apply"]).exits_with(1);
    assert_has(&output.stdout, "Rendering SLS 'site' failed. Please see master log for details.");

    master.run("salt", &["web", "saltutil.refresh_pillar", "wait=True"]);
    assert!(call(master, &["pillar.raw", "_errors"]).is_truthy());
    assert_eq!(call(master, &["pillar.raw", "site"]), "north".into());
}
