//! The commands need no more than a folder of one's own.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use nix::unistd::{Uid, User};
use saltire_value::{list, map};

use crate::support::Implementation::Saltire;
use crate::support::{Fleet, Invocation, Node, Output, skip};

fn nobody() -> Option<User> {
    let user = User::from_name("nobody").unwrap().filter(|_| Uid::effective().is_root());
    if user.is_none() {
        skip("only root can run commands as nobody");
    }
    user
}

/// Gives the fleet's folder to `nobody`, with a copy of the command: the checkout may be private.
fn run_as(user: &User, node: &Node, command: &str, args: &[&str]) -> Output {
    let folder = node.root().parent().unwrap();
    let shell = |line: &str, args: &[&Path]| {
        Invocation::new("/bin/sh", folder).args(["-c", line, "sh"]).args(args).run().success()
    };
    // By another process: a file that this one had open for writing might not be executable yet.
    shell("cp \"$1\" . && chown -R nobody .", &[&Saltire.path(command)]);
    let invocation = Invocation::new(folder.join(command), node.root());
    let invocation = invocation.env("SALT_CONFIG_DIR", node.config_dir()).args(args);
    invocation.user(user.uid.as_raw(), user.gid.as_raw()).run()
}

#[test]
fn salt_call_works_without_root() {
    let Some(nobody) = nobody() else { return };
    let minion = Fleet::new().keyless_minion(Saltire, "web1", "user: nobody");
    minion.write("srv/salt/motd", "hello");
    for (call, result) in [
        (["cmd.run", "id -un"], "nobody"),
        (["grains.get", "username"], "nobody"),
        (["cp.get_file_str", "salt://motd"], "hello"),
    ] {
        let args = [&["--local", "--out=json"], &call[..]].concat();
        let output = run_as(&nobody, &minion, "salt-call", &args).success();
        assert_eq!(output.json(), map! {"local" => result}.into());
        assert_eq!(output.stderr, "");
    }
}

#[test]
fn salt_key_works_without_root() {
    let Some(nobody) = nobody() else { return };
    let fleet = Fleet::new();
    let master = fleet.master(Saltire, "user: nobody");
    fleet.minion(Saltire, "web1", "");
    let output = run_as(&nobody, &master, "salt-key", &["-yr", "web1", "--include-accepted"]);
    assert_eq!(output.success().stderr, "");
    let output = run_as(&nobody, &master, "salt-key", &["-l", "rejected", "--out=json"]);
    assert_eq!(output.json(), map! {"minions_rejected" => list!["web1"]}.into());
}

/// Salt's `salt-key` does nothing, and exits 0.
#[test]
fn a_user_that_cannot_be_taken_on_is_a_failure() {
    let Some(nobody) = nobody() else { return };
    let master = Fleet::new().master(Saltire, "user: root");
    let output = run_as(&nobody, &master, "salt-key", &["-L"]).exits_with(67);
    assert!(output.stderr.contains("Cannot run as 'root'"), "{output:?}");
}

#[test]
fn root_becomes_the_user_that_priv_names() {
    if nobody().is_none() {
        return;
    }
    let fleet = Fleet::new();
    fs::set_permissions(fleet.path(), Permissions::from_mode(0o755)).unwrap();
    let minion = fleet.keyless_minion(Saltire, "web1", "");
    let args = ["--local", "--priv=nobody", "--out=json", "cmd.run", "id -un", "cwd=/"];
    assert_eq!(minion.run("salt-call", &args).json(), map! {"local" => "nobody"}.into());
}

#[test]
fn a_daemon_that_root_starts_makes_its_folders_for_its_user() {
    let Some(nobody) = nobody() else { return };
    let fleet = Fleet::new();
    fs::set_permissions(fleet.path(), Permissions::from_mode(0o755)).unwrap();
    let mut master = fleet.master(Saltire, "user: nobody\nauto_accept: true");
    fs::remove_dir_all(master.pki_dir()).unwrap();
    let mut minion = fleet.keyless_minion(Saltire, "web", "user: nobody");
    minion.write("var/log/salt/other", "");
    master.start();
    minion.start();
    master.wait_for(&[&minion]);

    let owner = |node: &Node, path: &str| node.root().join(path).metadata().unwrap().uid();
    assert_eq!(owner(&master, "var/log/salt"), nobody.uid.as_raw());
    assert_eq!(owner(&minion, "var/log/salt"), 0);
    for (node, role) in [(&mut minion, "minion"), (&mut master, "master")] {
        for parent in ["etc/salt/pki", "var/cache/salt", "var/run/salt", "var/log/salt"] {
            assert_eq!(owner(node, &format!("{parent}/{role}")), nobody.uid.as_raw(), "{parent}");
        }
        assert_eq!(owner(node, "var/cache/salt"), 0);
        let pid_file = node.root().join(format!("var/run/salt-{role}.pid"));
        assert_eq!(fs::read_to_string(&pid_file).unwrap(), node.pid().to_string());
        assert_eq!(node.stop(), 0);
        assert_eq!(fs::read_to_string(&pid_file).unwrap(), "");
    }
}
