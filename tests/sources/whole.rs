//! A whole site: its tree and its pillar in git, with its own Python and a secret.

use std::fs;

use saltire_value::{Map, Value, map};

use super::Repository;
use super::external::seal;
use crate::support::Implementation::Saltire;
use crate::support::{Fleet, Node};

const TREE: [(&str, &str); 9] = [
    ("top.sls", "base: {'tier:front': [match: grain, app]}"),
    ("_grains/tier.py", "def tier():\n    return {'tier': 'front'}\n"),
    ("_utils/dsn.py", "def build(user, password, host):\n    return f'{user}:{password}@{host}'\n"),
    (
        "_modules/app.py",
        "def dsn():
    get = __salt__['pillar.get']
    return __utils__['dsn.build'](__grains__['id'], __pillar__['password'], get('db', unmask=True))
",
    ),
    (
        "_states/app.py",
        "def released(name, version):
    return __states__['file.managed'](name, contents=f'version {version}')
",
    ),
    (
        "_pillar/inventory.py",
        "def ext_pillar(minion_id, pillar, domain):\n    return {'db': f'db.{domain}'}\n",
    ),
    (
        "app/init.sls",
        "config:
  file.managed:
    - name: {{ opts.root_dir }}/app.conf
    - source: salt://app/app.conf
    - template: jinja
    - show_changes: false
release:
  app.released:
    - name: {{ opts.root_dir }}/release
    - version: {{ pillar.version }}
    - require: [config]
",
    ),
    ("app/app.conf", "dsn = {{ salt['app.dsn']() }}\n"),
    ("pillar/top.sls", "base: {'*': [secrets, version]}"),
];

/// Applies the highstate, which must succeed, and says by id whether each state made changes.
#[track_caller]
fn apply(master: &Node) -> Map {
    let output = master.run("salt", &["--out=json", "web", "state.apply"]).success().json();
    let results = output.get("web").and_then(Value::as_map).unwrap().values();
    results.map(|it| (it.get("__id__").cloned(), it.get("changes").unwrap().is_truthy())).collect()
}

#[test]
fn a_tree_in_git_with_its_own_python_and_a_gpg_pillar_applies() {
    let fleet = Fleet::new();
    let repository = Repository::new(&fleet);
    let url = repository.url();
    let config = format!(
        "timeout: 60\nfileserver_backend: [gitfs]\ngitfs_remotes: ['{url}']\n\
         ext_pillar: [git: ['master {url}': [root: pillar]], inventory: example.com]"
    );
    let (mut master, mut minion) =
        (fleet.master(Saltire, &config), fleet.minion(Saltire, "web", ""));
    let secrets = format!("#!yaml|gpg\npassword: {}", seal(&master, "etc/salt/gpgkeys", "s3cret"));
    repository.commit(&TREE);
    repository.commit(&[("pillar/secrets.sls", &secrets), ("pillar/version.sls", "version: 1")]);
    let update = |master: &Node| {
        for runner in ["fileserver.update", "git_pillar.update", "saltutil.sync_all"] {
            master.run("salt-run", &[runner]).success();
        }
    };
    master.start();
    update(&master);
    minion.start();
    master.wait_for(&[&minion]);
    let read = |file: &str| fs::read_to_string(minion.root().join(file)).unwrap();

    // The top file matches on a grain that only a sync brings.
    master.run("salt", &["web", "saltutil.sync_grains", "saltenv=base"]).success();
    assert_eq!(apply(&master), map! { "config" => true, "release" => true });
    assert_eq!(read("app.conf"), "dsn = web:s3cret@db.example.com\n");
    assert_eq!(read("release"), "version 1\n");
    assert_eq!(apply(&master), map! { "config" => false, "release" => false });

    let module = "def dsn():\n    return 'none'\n";
    repository.commit(&[("_modules/app.py", module), ("pillar/version.sls", "version: 2")]);
    update(&master);
    assert_eq!(apply(&master), map! { "config" => true, "release" => true });
    assert_eq!([read("app.conf"), read("release")], ["dsn = none\n", "version 2\n"]);
    assert!(!(master.log() + &minion.log()).contains("s3cret"));
}
