//! `publisher_acl` and its blacklist: local accounts, known by their socket credentials.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use nix::unistd::{Uid, User};
use saltire_value::{list, map};

use super::{estate, log_file};
use crate::support::Implementation::Saltire;
use crate::support::{Fleet, Invocation, Node, Output, Tally, assert_has, manual, skip};

/// Runs lines of `sh` as an account, with copies of the commands: the checkout may be private.
pub fn guest(master: &Node, account: &str) -> Option<impl Fn(&str) -> Output + use<>> {
    let Some(user) = User::from_name(account).unwrap().filter(|_| Uid::effective().is_root())
    else {
        skip("only root can run commands as another account");
        return None;
    };
    let (folder, config) = (master.root().parent().unwrap().to_owned(), master.config_dir());
    fs::set_permissions(&folder, Permissions::from_mode(0o755)).unwrap();
    let home = folder.join(account);
    let set_up = format!("install -d -o {account} {account}; cp -n \"$@\" .");
    let commands = ["salt", "salt-run", "salt-key"].map(|command| Saltire.path(command));
    Invocation::new("/bin/sh", &folder).args(["-ec", &set_up, "sh"]).args(commands).run().success();
    Some(move |line: &str| {
        let shell =
            Invocation::new("/bin/sh", &home).args(["-c", line]).env("SALT_CONFIG_DIR", &config);
        let shell = shell.env("PATH", format!("{}:/usr/bin:/bin", folder.display()));
        shell.user(user.uid.as_raw(), user.gid.as_raw()).run()
    })
}

#[track_caller]
pub fn assert_refused(output: Output, cause: &str) {
    assert_has(&output.exits_with(1).stderr, cause);
}

#[test]
fn an_account_publishes_only_what_its_rules_allow() {
    let rules = manual::example("security", "publisher_acl").replace("deploy", "nobody");
    let (master, _minions) = estate(&Fleet::new(), &rules);
    let Some(nobody) = guest(&master, "nobody") else { return };
    let tally = Tally::new(&master, "tally");

    let all = nobody("salt --static --out=json '*' test.ping").success();
    assert_eq!((all.json(), &*all.stderr), (map! { "db1" => true, "web1" => true }.into(), ""));
    assert_has(&nobody("salt 'web*' cmd.run uptime").success().stdout, "load average");
    let smuggled = format!("salt web1 test.ping,cmd.run , '{}'", tally.command());
    for (line, cause) in [
        ("salt db1 cmd.run uptime", "to all of that target"),
        ("salt '*' cmd.run uptime", "to all of that target"),
        ("salt web1 cmd.run 'uptime; id'", "this call of \"cmd.run\""),
        ("salt web1 cmd.run cmd=uptime", "this call of \"cmd.run\""),
        (&smuggled, "this call of \"cmd.run\""),
        ("salt -C 'I@password:a*' cmd.run uptime", "only exactly"),
        ("SUDO_USER=root salt web1 pillar.items", "does not let nobody"),
        ("salt web1 saltutil.find_job 1", "does not let nobody"),
        ("salt web1 test.ping --return_kwargs '{filename: /etc/passwd}'", "only root"),
    ] {
        assert_refused(nobody(line), cause);
    }
    assert!(tally.runs().is_empty());
    assert_refused(
        guest(&master, "daemon").unwrap()("salt web1 test.ping"),
        "does not list daemon",
    );

    let log = log_file(&master, "master");
    assert_has(&log, "User nobody published [\"cmd.run\"] to 1 minions as job 20");
    assert_has(&log, "User nobody may not publish [\"cmd.run\"] to 'db1'");
    assert_has(&log, "(from uid 65534, process ");
    assert!(!log.contains("uptime"), "{log}");
}

#[test]
fn an_account_sees_only_its_minions_and_cannot_manage_the_master() {
    let (master, _minions) = estate(&Fleet::new(), "publisher_acl: {'nob*': ['web*': [test.*]]}");
    let Some(nobody) = guest(&master, "nobody") else { return };
    let preview = nobody("salt --preview-target --out=json '*'").success();
    assert_eq!(preview.json(), list!["web1"]);
    let slip = nobody("salt -L web1,web9 test.ping");
    assert_has(&(slip.stdout + &slip.stderr), "web9");
    let own = "$(salt --async web1 test.ping | grep -o '[0-9]*$')";
    let asked = nobody(&format!("salt --out=json '*' saltutil.find_job {own}")).success();
    assert!(asked.stdout.contains("web1") && !asked.stdout.contains("db1"), "{asked:?}");
    let jid = master.publish(&["web1", "test.echo", "private"]);
    for line in
        [format!("jobs.cancel {jid}"), format!("jobs.lookup_jid {jid}"), "event.send a/tag".into()]
    {
        let output = nobody(&format!("salt-run {line}"));
        assert!(output.code != 0 && !output.stdout.contains("private"), "{output:?}");
    }
}

#[test]
fn the_blacklist_holds_for_root_and_sudo_acl_for_those_behind_it() {
    let config = "publisher_acl_blacklist: {users: ['sudo_(eve|mal)'], modules: [cmd.*]}\n\
                  publisher_acl: {ann: [test.ping]}\nsudo_acl: true";
    let (master, _minions) = estate(&Fleet::new(), config);
    let run = |line| master.shell(line).run();
    run("salt web1 test.echo hi && SUDO_USER=ann salt web1 test.ping").success();
    assert_refused(run("salt web1 cmd.run id"), "`publisher_acl_blacklist` lists \"cmd.run\"");
    assert_refused(run("salt web1 test.ping,cmd.run , id"), "lists \"cmd.run\"");
    assert_refused(run("SUDO_USER=eve salt web1 test.ping"), "lists \"sudo_eve\"");
    assert_refused(run("SUDO_USER=ann salt web1 test.echo hi"), "does not let sudo_ann");
}

#[test]
fn an_access_list_that_cannot_be_enforced_stops_the_master() {
    for (config, cause) in [
        ("publisher_acl: {ann: test.ping}", "`publisher_acl`, under 'ann': expected a list"),
        ("publisher_acl: {ann: ['(']}", "`publisher_acl`, under 'ann'"),
        ("publisher_acl: {ann: ['@wheel']}", "runners go under `external_auth`"),
        ("publisher_acl_blacklist: {user: [ann]}", "`users` or `modules`"),
        ("external_auth: {ldap: {ann: [.*]}}", "only `pam` and `file`"),
        ("external_auth: {file: {ann: [.*]}}", "filename"),
        ("external_auth: {file: {^filename: /a, ^hashtype: rot13}}", "`^hashtype`"),
    ] {
        assert_refused(Fleet::new().master(Saltire, config).run("salt-master", &[]), cause);
    }
}

#[test]
fn a_disabled_module_is_out_of_reach_by_every_way() {
    let config = "file_client: local\ndisable_modules: [cmdmod]";
    let minion = Fleet::new().keyless_minion(Saltire, "web1", config);
    let tally = Tally::new(&minion, "tally");
    let command = tally.command();
    minion.write("srv/salt/state.sls", format!("a: {{cmd.run: [name: '{command}']}}"));
    minion.write("srv/salt/template.sls", format!("{{% do salt.cmd.shell('{command}') %}}"));
    minion.write("srv/salt/condition.sls", format!("a: {{test.nop: [onlyif: '{command}']}}"));
    minion.write(
        "srv/salt/module.sls",
        format!("a: {{module.run: [cmd.shell: [cmd: '{command}']]}}"),
    );
    assert_has(
        &minion.run("salt-call", &["cmd.run", &command]).exits_with(255).stderr,
        "`disable_modules`",
    );
    for sls in ["state", "template", "condition", "module"] {
        let output = minion.run("salt-call", &["state.apply", sls]);
        let cause = if sls == "module" { "Unavailable function" } else { "`disable_modules`" };
        assert_has(&(output.stdout + &output.stderr), cause);
    }
    assert!(tally.runs().is_empty());
    minion.run("salt-call", &["test.ping"]).success();
}
