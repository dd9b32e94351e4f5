//! Beacons in a running minion, as its master hears them.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use saltire_value::{Map, Value, list, map};

use crate::support::Implementation::{self, Saltire};
use crate::support::manual::example;
use crate::support::{
    Events, Fleet, Node, Running, assert_has, available, python_library, skip, wait_until,
};

/// A master that is listened to, and a minion whose `service` and `systemctl` are mocks.
pub struct Site {
    daemon: Option<Running>,
    pub minion: Node,
    pub master: Node,
    pub events: Events,
}

/// A service runs while `run/<name>` exists, and asking after it hangs while `run/hold` does.
const SERVICE_MOCK: &str = r#"#!/bin/sh
while [ -e "$HOME/run/hold" ]; do touch "$HOME/run/held"; sleep 0.1; done
case "$*" in
    *is-active*nginx* | "nginx status") [ -e "$HOME/run/nginx" ] ;;
esac
"#;

impl Site {
    /// `@` in `config` stands for the minion's root.
    pub fn new(implementation: Implementation, config: &str) -> Self {
        let fleet = Fleet::new();
        let mut master = fleet.master(Saltire, "timeout: 60");
        let minion = fleet.minion(implementation, "web", "loop_interval: 0.1");
        minion.write(
            "etc/salt/minion.d/a.conf",
            config.replace('@', minion.root().to_str().unwrap()),
        );
        for program in ["mock/service", "mock/systemctl"] {
            minion.write(program, SERVICE_MOCK);
            fs::set_permissions(minion.root().join(program), Permissions::from_mode(0o755))
                .unwrap();
        }
        master.start();
        Self { daemon: None, events: Events::of(&master), minion, master }
    }

    fn launch(&mut self, python_path: &Path) {
        let path = format!("{}:{}", self.path("mock"), std::env::var("PATH").unwrap());
        let daemon = self.minion.command("salt-minion").args(["-l", "info"]);
        self.daemon.take();
        self.daemon = Some(daemon.env("PATH", path).env("PYTHONPATH", python_path).spawn());
    }

    /// Starts the minion, in place of any that runs, and waits for these beacons.
    pub fn start(&mut self, beacons: &[&str]) {
        self.launch("".as_ref());
        self.wait_for_log("Minion is ready");
        beacons.iter().for_each(|name| self.wait_for_log(&format!("beacon '{name}' has started")));
    }

    pub fn log(&self) -> String {
        self.daemon.as_ref().map(Running::stderr).unwrap_or_default()
    }

    #[track_caller]
    pub fn wait_for_log(&self, part: &str) {
        wait_until(&format!("the minion logs {part:?}"), || self.log().contains(part));
    }

    pub fn path(&self, name: &str) -> String {
        format!("{}/{name}", self.minion.root().display())
    }

    #[track_caller]
    pub fn sh(&self, line: &str) -> String {
        self.minion.shell(line).run().success().stdout
    }

    pub fn salt(&self, args: &[&str]) -> Value {
        let output = self.master.command("salt").args(["--out=json", "web"]).args(args).run();
        output.json().get("web").unwrap().clone()
    }

    /// The data of a beacon's events so far, without their stamps.
    pub fn fired(&self, tag: &str) -> Vec<Map> {
        let mut events = self.events.tagged(&format!("salt/beacon/web/{tag}"));
        events.iter_mut().for_each(|data| _ = data.remove("_stamp"));
        events
    }

    #[track_caller]
    pub fn wait_for(&self, tag: &str, count: usize) -> Vec<Map> {
        wait_until(&format!("{tag} has fired {count} times"), || self.fired(tag).len() >= count);
        self.fired(tag)
    }

    /// What the beacon `inotify` has reported, as `IN_CREATE a/b`.
    pub fn changes(&self) -> Vec<String> {
        let line = |data: &Map| {
            format!("{} {}", data.get_str("change").unwrap(), data.get_str("path").unwrap())
        };
        self.fired("inotify/*").iter().map(|data| line(data).replace(&self.path(""), "")).collect()
    }

    /// Runs a command, after which exactly these changes must be the next.
    #[track_caller]
    pub fn expect_changes(&self, command: &str, expected: &[&str]) {
        let before = self.changes().len();
        self.sh(command);
        self.wait_for("inotify/*", before + expected.len());
        assert_eq!(self.changes()[before..], *expected, "after {command}");
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("---- log of the minion ----\n{}", self.log());
        }
    }
}

/// The manual's example, with scratch paths and with thresholds that any host is over.
fn from_the_manual(name: &str) -> String {
    let text = example("automation", name);
    let changes = [
        ("/etc/", "@/etc/"),
        ("/run/", "@/run/"),
        ("90%", "0%"),
        ("[0, 8]", "[-2, -1]"),
        ("interval: 60", "interval: 0.5"),
    ];
    changes.iter().fold(text, |text, (from, to)| text.replace(from, to))
}

/// The events of each beacon. Figures that move are reduced to their types.
fn tour(implementation: Implementation, python_path: &Path) -> BTreeMap<&'static str, Value> {
    // Salt takes a glob for a regular expression too, and fails on one that starts with a star.
    let config = from_the_manual("/etc/salt/minion.d/watch.conf").replace("'*.swp'", "'@/*.swp'");
    let mut site = Site::new(implementation, &config);
    site.sh("mkdir -p etc/nginx/sites run && touch etc/hosts run/nginx run/nginx.pid");
    site.launch(python_path);
    let mut heard = BTreeMap::new();
    for tag in ["load/", "diskusage/", "memusage/", "status/20*T*"] {
        let first = Value::from(site.wait_for(tag, 1).remove(0));
        heard.insert(
            tag,
            first.map_scalars(&|it| {
                if matches!(it, Value::Float(_)) { "a float".into() } else { it }
            }),
        );
    }
    site.wait_for("service/nginx", 1);
    site.sh("rm run/nginx");
    heard.insert("service", site.wait_for("service/nginx", 2).into());

    site.expect_changes("echo a >> etc/hosts", &["IN_MODIFY etc/hosts"]);
    site.expect_changes(
        "cd etc/nginx; touch x.swp; mkdir new",
        &["IN_CREATE|IN_ISDIR etc/nginx/new"],
    );
    site.expect_changes(
        "echo a > etc/nginx/new/a",
        &["IN_CREATE etc/nginx/new/a", "IN_MODIFY etc/nginx/new/a"],
    );
    site.expect_changes("touch etc/nginx/sites/b", &["IN_CREATE etc/nginx/sites/b"]);
    site.expect_changes("rm etc/nginx/sites/b", &["IN_DELETE etc/nginx/sites/b"]);
    site.expect_changes("rm etc/hosts", &["IN_IGNORED etc/hosts"]);
    let path = site.path("etc/nginx/sites/b");
    assert_eq!(
        site.fired(&format!("inotify/{}", site.path("etc/nginx/sites")))[0],
        map! { "path" => path, "change" => "IN_CREATE", "id" => "web" }
    );
    heard
}

#[test]
fn each_beacon_fires_what_salts_fires() {
    let ours = tour(Saltire, "".as_ref());
    assert_eq!(
        ours["diskusage/"],
        map! { "diskusage" => "a float", "mount" => "/", "id" => "web" }.into()
    );
    if available(&[Implementation::REFERENCE]) {
        match python_library("pyinotify==0.9.6") {
            Ok(library) => assert_eq!(ours, tour(Implementation::REFERENCE, &library)),
            Err(reason) => skip(&reason),
        }
    }
}

#[test]
fn a_beacon_that_hangs_or_is_unsound_holds_up_nothing() {
    let mut site = Site::new(
        Saltire,
        "beacons:
          service: [services: {nginx: {}}]
          wtmp: []
          load: [averages: {1m: [0, high]}]
          diskusage: [/: 100.1%]
          status: [pid: [all]]
          memusage: [percent: 0, colour: red]",
    );
    site.minion.write("run/hold", "");
    site.start(&["service", "diskusage"]);
    wait_until("the service is asked after", || site.minion.root().join("run/held").exists());
    site.wait_for("memusage/", site.fired("memusage/").len() + 3);
    assert_eq!(site.salt(&["test.ping"]), true.into());
    assert_eq!((site.fired("service/*"), site.fired("diskusage/")), (vec![], vec![]));
    assert_has(&site.log(), "beacon 'wtmp' is not running: Saltire has no beacon \"wtmp\"");
    assert_has(&site.log(), "beacon 'load' is not running: The bounds of a load average");
    assert_has(&site.log(), "In the beacon 'memusage', 'colour' has no effect");
    assert_eq!(site.wait_for("status/", 2)[0], Map::new());
    assert_eq!(site.log().matches("beacon 'status' has failed").count(), 1);
    site.sh("rm run/hold");
    site.wait_for("service/nginx", 1);
}

#[test]
fn the_pillars_beacons_run_beside_the_configs_and_follow_a_refresh() {
    let mut site = Site::new(
        Saltire,
        "beacons: {memusage: [percent: 0], once: [beacon_module: status, run_once: true]}",
    );
    let pillar = |site: &Site, name| {
        site.master.write("srv/pillar/top.sls", "base: {'*': [watch]}");
        site.master.write(
            "srv/pillar/watch.sls",
            format!("beacons: {{{name}: [beacon_module: memusage, percent: 0]}}"),
        );
    };
    pillar(&site, "first");
    site.start(&[]);
    site.wait_for("first/", 1);
    site.wait_for("memusage/", 1);
    let refusal = "Cannot delete beacon item first, it is configured in pillar.";
    assert_eq!(
        site.salt(&["beacons.delete", "first"]),
        map! { "comment" => refusal, "result" => false }.into()
    );

    pillar(&site, "second");
    site.salt(&["saltutil.refresh_pillar"]);
    site.wait_for("second/", 3);
    let (first, second) = (site.fired("first/").len(), site.fired("second/").len());
    site.wait_for("second/", second + 3);
    assert_eq!((site.fired("first/").len(), site.wait_for("once/*", 1).len()), (first, 1));
    site.salt(&["beacons.enable_beacon", "once"]);
    site.wait_for("once/*", 2);

    site.salt(&["beacons.disable"]);
    site.salt(&["beacons.enable"]);
    wait_until("it has stopped and started", || {
        site.log().matches("'second' has started").count() == 2
    });
}

#[test]
fn states_add_beacons_and_a_saved_one_outlasts_a_restart() {
    let mut site = Site::new(Saltire, "");
    let states =
        from_the_manual("/srv/salt/watch.sls").replace('@', site.minion.root().to_str().unwrap());
    site.master.write("srv/salt/watch.sls", states);
    site.start(&[]);
    site.sh("salt-call state.apply watch");
    let watcher = format!("beacon_inotify_{}", site.path("etc/hosts"));
    site.wait_for_log(&format!("'{watcher}' has started"));
    site.sh("echo more >> etc/hosts");
    assert_eq!(site.wait_for(&format!("{watcher}/*"), 1)[0].get_str("change"), Some("IN_MODIFY"));
    site.wait_for("memory/", 1);

    site.master.write(
        "srv/salt/dead.sls",
        "nginx: {service.dead: [beacon: true, beacon_data: {interval: 0.1, emitatstartup: true}]}",
    );
    site.salt(&["state.apply", "dead"]);
    site.wait_for("beacon_service_nginx/nginx", 1);

    site.start(&["memory"]);
    let memory = list![map! { "beacon_module" => "memusage" }, map! { "percent" => "0%" }];
    assert_eq!(
        site.salt(&["beacons.list", "return_yaml=False"]),
        map! { "memory" => memory }.into()
    );
}

#[test]
fn a_dry_run_checks_the_settings_and_saves_nothing() {
    let mut site = Site::new(Saltire, "beacons: {memusage: [percent: 101]}");
    site.start(&[]);
    for (function, name) in [("beacons.add", "load"), ("beacons.modify", "memusage")] {
        assert_eq!(
            site.salt(&[function, name, "[]", "test=True"]).get("result"),
            Some(&false.into())
        );
    }
    assert_eq!(site.salt(&["beacons.save", "test=True"]).get("result"), Some(&true.into()));
    assert!(!site.minion.config_dir().join("minion.d/beacons.conf").exists());
}

#[test]
fn events_wait_for_a_master() {
    let mut site = Site::new(
        Saltire,
        "{beacons_before_connect: true, beacons: {inotify: [files: {@/w: {mask: [create]}}]}}",
    );
    // The master is up and heard, but does not let the minion link yet.
    fs::remove_file(site.master.pki_dir().join("minions/web")).unwrap();
    site.sh("mkdir w");
    site.launch("".as_ref());
    site.wait_for_log("beacon 'inotify' has started");
    let listener =
        site.minion.shell("salt-call --local state.event __beacons_return count=1").spawn();
    let mut made = 0;
    wait_until("the beacon has fired with no link", || {
        site.minion.write(&format!("w/{made}"), "");
        made += 1;
        listener.stdout().contains("IN_CREATE")
    });
    assert_eq!(site.changes(), [""; 0]);
    site.master
        .shell("until salt-key -l pre | grep -q web; do sleep 0.1; done; salt-key -ya web")
        .run()
        .success();
    site.wait_for("inotify/*", made);
    assert_eq!(
        site.changes(),
        (0..made).map(|name| format!("IN_CREATE w/{name}")).collect::<Vec<_>>()
    );
}
