//! gitfs and git pillars under a master: updates, outages, and what a repository cannot do.

use std::fs;
use std::path::PathBuf;

use saltire_value::{Value, list, map};

use super::{Repository, call, errors, pillar};
use crate::support::Implementation::Saltire;
use crate::support::{Fleet, Implementation, Node, assert_has, available, wait_until};

const RARELY: &str = "gitfs_update_interval: 3600\ngit_pillar_update_interval: 3600";

/// A master that has the repository both as its state tree and as a pillar.
fn master_of(fleet: &Fleet, repository: &Repository, more: &str) -> Node {
    let url = repository.url();
    let config = format!(
        "fileserver_backend: [roots, gitfs]\ngitfs_remotes: ['{url}']\n\
         ext_pillar: [git: ['__env__ {url}': [root: pillar]]]\n{more}"
    );
    let mut master = fleet.master(Saltire, &config);
    master.start();
    master
}

fn release(repository: &Repository, version: &str) {
    repository.commit(&[
        ("version", version),
        ("pillar/top.sls", "{{ saltenv }}: {'*': [site]}"),
        ("pillar/site.sls", &format!("version: {version}")),
    ]);
}

/// What the minion gets from the state tree, and from the pillar.
fn versions(minion: &Node) -> Value {
    let file = call(minion, &["cp.get_file_str", "salt://version"]);
    list![file, pillar(minion).get("version").cloned()]
}

fn update(master: &Node) {
    master.run("salt-run", &["fileserver.update"]).success();
    master.run("salt-run", &["git_pillar.update"]).success();
}

#[test]
fn a_master_follows_its_remotes() {
    let fleet = Fleet::new();
    let repository = Repository::new(&fleet);
    release(&repository, "one");
    let often = "gitfs_update_interval: 0.5\ngit_pillar_update_interval: 0.5";
    let (master, minion) =
        (master_of(&fleet, &repository, often), fleet.minion(Saltire, "web", ""));
    assert_eq!(versions(&minion), list!["one", "one"]);

    repository.git("branch old");
    release(&repository, "two");
    wait_until("both have changed", || versions(&minion) == list!["two", "two"]);
    let old = || call(&minion, &["pillar.items", "pillarenv=old", "unmask=True"]);
    assert_eq!(old(), map! { "version" => "one" }.into());
    assert_eq!(call(&minion, &["cp.envs"]), list!["base", "old"]);

    repository.git("branch -D old");
    wait_until("the branch has gone", || call(&minion, &["cp.envs"]) == list!["base"]);
    wait_until("its pillar is an error", || errors(&old()).contains("has no branch or tag 'old'"));
    assert_has(&master.log(), "Fetched changes from file://");
}

#[test]
fn an_unreachable_remote_keeps_its_last_good_copy() {
    let fleet = Fleet::new();
    let repository = Repository::new(&fleet);
    release(&repository, "one");
    let (mut master, minion) =
        (master_of(&fleet, &repository, RARELY), fleet.minion(Saltire, "web", ""));
    update(&master);
    release(&repository, "two");
    let away = fleet.path().join("away");
    fs::rename(&repository.folder, &away).unwrap();

    for runner in ["fileserver.update", "git_pillar.update"] {
        let output = master.run("salt-run", &[runner]).exits_with(1);
        assert_has(&(output.stdout + &output.stderr), "(its last good copy is kept)");
    }
    master.restart();
    master.wait_for_log("Cannot fetch file://");
    assert_eq!(versions(&minion), list!["one", "one"]);

    fs::rename(&away, &repository.folder).unwrap();
    update(&master);
    assert_eq!(versions(&minion), list!["two", "two"]);
}

#[test]
fn a_remote_that_was_never_fetched_is_an_error_not_an_empty_tree() {
    let fleet = Fleet::new();
    let repository = Repository { folder: fleet.path().join("absent") };
    let (_master, minion) =
        (master_of(&fleet, &repository, RARELY), fleet.minion(Saltire, "web", ""));
    let listing = minion.run("salt-call", &["cp.list_master"]).exits_with(1);
    assert_has(&(listing.stdout + &listing.stderr), "/absent has never been fetched");
    assert_has(&errors(&pillar(&minion)), "/absent has never been fetched");
}

#[test]
fn a_run_sees_one_commit_from_start_to_end() {
    let fleet = Fleet::new();
    let repository = Repository::new(&fleet);
    release(&repository, "one");
    let (master, minion) =
        (master_of(&fleet, &repository, RARELY), fleet.minion(Saltire, "web", ""));
    let (started, updated) = (fleet.path().join("started"), fleet.path().join("updated"));
    let states = format!(
        "touch {}; until [ -e {} ]; do sleep 0.1; done: cmd.run\n\
         {}/version: {{file.managed: [source: 'salt://version']}}",
        started.display(),
        updated.display(),
        minion.root().display(),
    );
    repository.commit(&[("slow.sls", &states)]);
    update(&master);

    let run = minion.command("salt-call").args(["state.apply", "slow"]).spawn();
    wait_until("the run has started", || started.exists());
    release(&repository, "two");
    update(&master);
    fs::write(&updated, "").unwrap();
    run.finish().success();
    assert_eq!(fs::read_to_string(minion.root().join("version")).unwrap(), "one");
    assert_eq!(versions(&minion), list!["two", "two"]);
}

#[test]
fn nothing_outside_a_repository_is_served_from_it() {
    let fleet = Fleet::new();
    let repository = Repository::new(&fleet);
    let secret = fleet.path().join("secret.sls");
    fs::write(&secret, "leaked: 1").unwrap();
    release(&repository, "one");
    let climbing = PathBuf::from("../".repeat(20)).join(secret.strip_prefix("/").unwrap());
    for (link, target) in [
        ("absolute", secret.clone()),
        ("climbing", climbing),
        ("circle", "circle".into()),
        ("folder", "pillar".into()),
        ("pillar/leak.sls", secret),
    ] {
        std::os::unix::fs::symlink(target, repository.folder.join(link)).unwrap();
    }
    repository.commit(&[("pillar/top.sls", "base: {'*': [leak]}")]);
    let (_master, minion) =
        (master_of(&fleet, &repository, RARELY), fleet.minion(Saltire, "web", ""));

    let get = |path: &str| call(&minion, &["cp.get_file_str", &format!("salt://{path}")]);
    for path in ["absolute", "climbing", "circle", "version?saltenv=--all", "version?saltenv=HEAD"]
    {
        assert!(!get(path).is_truthy(), "{path}");
    }
    assert_eq!(get("folder/site.sls"), "version: one".into());
    assert_has(&errors(&pillar(&minion)), "Specified SLS 'leak' in environment 'base' is not");
}

#[test]
fn the_runners_hold_pick_and_clear() {
    let fleet = Fleet::new();
    let repository = Repository::new(&fleet);
    release(&repository, "one");
    let (master, minion) =
        (master_of(&fleet, &repository, RARELY), fleet.minion(Saltire, "web", ""));
    let run = |words: &[&str]| master.run("salt-run", &[&["--out=json"], words].concat());
    // Both of the master's own first fetches are over, and can no longer take the change below.
    wait_until("it has fetched", || master.log().matches("Fetched changes").count() == 2);
    assert!(run(&["fileserver.lock"]).success().json().get("locked").is_some());
    release(&repository, "two");
    run(&["fileserver.update"]).exits_with(1);
    let id = format!("__env__ {}", repository.url());
    assert_eq!(run(&["git_pillar.update"]).json(), map! { &id => true }.into());
    assert_eq!(run(&["git_pillar.update", "branch=__env__"]).json(), map! { &id => false }.into());
    assert_eq!(versions(&minion), list!["one", "two"]);

    run(&["fileserver.clear_lock"]).success();
    run(&["fileserver.update", "remotes=absent"]).exits_with(1);
    run(&["git_pillar.update", "repo=absent"]).exits_with(1);
    run(&["fileserver.clear_cache"]).success();
    assert_eq!(versions(&minion), list!["two", "two"]);
    assert_eq!(run(&["fileserver.dir_list", "backend=gitfs"]).json(), list!["pillar"]);
    assert_eq!(run(&["fileserver.dir_list", "backend=-gitfs"]).json(), list![]);
}

#[test]
fn a_slip_in_a_remote_stops_the_start_and_shows_no_password() {
    for (remote, cause) in [
        (
            "'https://u:hunter2@git.test/a': [mountpont: x]",
            "https://git.test/a: there is no option",
        ),
        ("'http://git.test/a': [user: u, password: hunter2]", "would be sent in the clear"),
        ("'https://git.test/a': [password: hunter2]", "must be given together"),
        ("'https://git.test/a': [user: u, password: \"hunter2\\n\"]", "expected one line of text"),
        ("'https://u:hunter2/x@git.test/a'", "must be written as %2F"),
        ("'https://git.test/a': [ref_types: [twig]]", "one of branch, tag, sha"),
        ("'--upload-pack=touch:x'", "must be a URL"),
        ("'ext::sh -c id'", "must be a URL"),
    ] {
        let fleet = Fleet::new();
        let config = format!("fileserver_backend: [gitfs]\ngitfs_remotes: [{remote}]");
        let output = fleet.master(Saltire, &config).run("salt-master", &[]);
        assert_has(&output.stderr, cause);
        assert!(output.code != 0 && !output.stderr.contains("hunter2"), "{output:?}");
    }
}

#[test]
fn a_salt_minion_applies_a_tree_and_a_pillar_from_git() {
    if !available(&[Implementation::REFERENCE]) {
        return;
    }
    let fleet = Fleet::new();
    let repository = Repository::new(&fleet);
    release(&repository, "one");
    let minion = fleet.minion(Implementation::REFERENCE, "web", "");
    let state = "{file.recurse: [source: 'salt://site', template: jinja]}";
    repository.commit(&[
        ("top.sls", "base: {'*': [copy]}"),
        ("copy.sls", &format!("{}/site: {state}", minion.root().display())),
        ("site/conf", "{{ pillar.version }}"),
    ]);
    let _master = master_of(&fleet, &repository, RARELY);
    minion.run("salt-call", &["state.apply"]).success();
    assert_eq!(fs::read_to_string(minion.root().join("site/conf")).unwrap(), "one");
}
