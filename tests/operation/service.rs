//! Reloads, `--check-config` and `-d`.

use std::fs;
use std::path::Path;

use rustix::process::{Pid, kill_process};

use crate::daemons::pair;
use crate::support::Implementation::Saltire;
use crate::support::{Fleet, Node, Signal, assert_has, wait_until};

fn reload(node: &mut Node) {
    kill_process(Pid::from_raw(node.pid() as i32).unwrap(), Signal::HUP).unwrap();
}

#[test]
fn a_reload_takes_up_new_settings_and_drops_no_link() {
    let fleet = Fleet::new();
    let (mut master, mut minion) = pair(&fleet, "", "");
    let root = master.root().display().to_string();
    master.write("new/motd", "moved");
    master.write("new/top.sls", "base: {'*': [data]}");
    master.write("new/data.sls", "colour: red");
    master.write(
        "new/react.sls",
        format!("touch: {{local.file.touch: [tgt: web, arg: [{root}/reacted]]}}"),
    );
    let settings = format!(
        "nodegroups: {{front: 'web*'}}\nfile_roots: {{base: [{root}/new]}}\npillar_roots: {{base: [{root}/new]}}\n\
         reactor: [poke: [{root}/new/react.sls]]\nauto_accept: true\n"
    );
    master.write("etc/salt/master.d/new.conf", settings);
    reload(&mut master);
    master.wait_for_log("Reloaded the configuration. These take a restart: auto_accept");

    let ask = |master: &Node, words: &str| {
        master.shell(&format!("salt --out=txt -N front {words}")).run().success().stdout
    };
    assert_eq!(ask(&master, "cp.get_file_str salt://motd"), "web: moved\n");
    assert_has(&ask(&master, "pillar.items"), "colour");
    ask(&master, "event.send poke");
    wait_until("the new reactor has run", || master.root().join("reacted").exists());

    for bad in [
        "nodegroups: [",
        "log_file: /etc/salt/master/log",
        "file_roots: {base: [/nowhere]}\npublisher_acl: {fred: ['(']}",
    ] {
        let refusals =
            |master: &Node| master.log().matches("The configuration stays as it was").count();
        let before = refusals(&master);
        master.write("etc/salt/master.d/new.conf", bad);
        reload(&mut master);
        wait_until("the reload is refused", || refusals(&master) > before);
        assert_eq!(
            minion.run("salt-call", &["--out=txt", "cp.get_file_str", "salt://motd"]).stdout,
            "local: moved\n"
        );
    }

    assert_eq!(minion.log().matches("Minion is ready").count(), 1, "{}", minion.log());
    minion.write("etc/salt/minion.d/log.conf", "log_json: true");
    reload(&mut minion);
    minion.wait_for_log(r#""message": "Reloaded the configuration""#);
}

#[test]
fn a_configuration_is_checked_without_a_start() {
    let fleet = Fleet::new();
    let (master, minion) = (fleet.master(Saltire, ""), fleet.minion(Saltire, "web", ""));
    for (node, name, bad, cause) in [
        (&master, "master", "timeout: soon", "timeout"),
        (
            &master,
            "master",
            "publisher_acl_blacklist: {users: ['(fred']}",
            "publisher_acl_blacklist",
        ),
        (&minion, "minion", "grains: [", "minion.d/bad.conf"),
    ] {
        let (file, check) = (format!("etc/salt/{name}.d/bad.conf"), || {
            node.run(&format!("salt-{name}"), &["--check-config"])
        });
        node.write(&file, "");
        assert_eq!(check().success().stderr, "");
        node.write(&file, bad);
        let refused = check();
        assert_ne!(refused.code, 0);
        assert_has(&refused.stderr, cause);
        assert!(!node.root().join("var/run").exists());
    }
}

/// A daemon that is in the background. Dropping this stops it.
struct Detached(Pid);

impl Detached {
    fn start(node: &Node, command: &str) -> Self {
        let pid_file = node.root().join("pid");
        node.command(command).args(["-d", "--pid-file"]).args([&pid_file]).run().success();
        Self(Pid::from_raw(fs::read_to_string(pid_file).unwrap().parse().unwrap()).unwrap())
    }
}

impl Drop for Detached {
    fn drop(&mut self) {
        kill_process(self.0, Signal::TERM).ok();
    }
}

#[test]
fn a_daemon_detaches_once_it_has_started_and_not_if_it_cannot() {
    let fleet = Fleet::new();
    let (master, minion) = (fleet.master(Saltire, ""), fleet.minion(Saltire, "web", ""));
    let first = Detached::start(&master, "salt-master");
    assert!(fleet.request_port().is_listening());
    let daemons = [first, Detached::start(&minion, "salt-minion")];
    master.wait_for(&[&minion]);

    let second = master
        .command("salt-master")
        .args(["-d", "--pid-file"])
        .args([master.root().join("pid")])
        .run();
    assert_has(&second.exits_with(1).stderr, "Exiting");
    assert_eq!(
        fs::read_to_string(master.root().join("pid")).unwrap(),
        daemons[0].0.as_raw_pid().to_string()
    );
    drop(daemons);
    let is_gone = |root: &Path| !root.join("pid").exists();
    wait_until("both have ended", || is_gone(master.root()) && is_gone(minion.root()));
}
