//! `external_auth`: passwords, tokens, and what their users may do.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use saltire_protocol::classic::clear_request;
use saltire_value::{Map, Value, list, map, msgpack};

use super::accounts::{assert_refused, guest};
use super::{estate, log_file};
use crate::support::Implementation::Saltire;
use crate::support::{
    Fleet, Node, Peer, assert_has, in_throwaway_root, manual, sh, wait_until, write,
};

const PASSWORDS: &str = "ann:correct-horse\nbob:battery-staple\n";
const ANN: &str = "--auth=file --username=ann --password=correct-horse";
const BOB: &str = "--auth=file --username=bob --password=battery-staple";

fn with_passwords(fleet: &Fleet, config: &str) -> (Node, [Node; 2]) {
    let file = fleet.path().join("passwords");
    write(&file, PASSWORDS);
    let grants = "ann: [test.*, '@jobs', '@wheel'], \
                  bob: ['web*': [test.ping], '@runner': ['test.arg': {args: [good$]}]]";
    estate(
        fleet,
        &format!("external_auth: {{file: {{^filename: {}, {grants}}}}}\n{config}", file.display()),
    )
}

#[test]
fn a_password_brings_its_users_rights_and_no_others_even_to_root() {
    let fleet = Fleet::new();
    let (master, _minions) = with_passwords(&fleet, "");
    let run = |line: String| master.shell(&line).run();
    assert_has(&run(format!("salt {ANN} db1 test.echo for-ann")).success().stdout, "for-ann");
    assert_has(&run(format!("salt-run {ANN} jobs.list_jobs")).success().stdout, "for-ann");
    assert_has(&run(format!("salt-run {BOB} test.arg good")).success().stdout, "good");
    run("printf 'bob\\nbattery-staple\\n' | salt -a file web1 test.ping".into()).success();
    for (line, cause) in [
        (format!("salt {ANN} web1 cmd.run id"), "does not let ann"),
        (format!("salt-run {ANN} salt.cmd cmd.run id"), "does not let ann"),
        (format!("salt {BOB} db1 test.ping"), "to all of that target"),
        (format!("salt-run {BOB} test.arg bad"), "does not let bob"),
        (format!("salt-run {BOB} jobs.list_jobs"), "does not let bob"),
        (format!("salt-key {BOB} -yd db1"), "does not let bob"),
        (format!("salt {ANN}x web1 test.ping"), "the name or the password is wrong"),
        ("salt -a file --username='*' --password= web1 test.ping".into(), "is wrong"),
        ("salt -a pam --username=root --password=x web1 test.ping".into(), "has no \"pam\""),
    ] {
        assert_refused(run(line), cause);
    }
    assert_has(&run(format!("salt-key {ANN} -yd db1")).success().stdout, "db1 deleted");
    master.wait_for_links(&["web1"]);

    let log = log_file(&master, "master");
    assert_has(&log, "User ann deleted the key of db1 (from job 20");
    assert_has(
        &log,
        "\"ann\" may not use the master: the name or the password is wrong (from uid ",
    );
    assert!(!log.contains("correct-horse") && !log.contains("battery"), "{log}");
}

#[test]
fn a_token_outlasts_a_restart_but_not_its_user_or_its_time() {
    let fleet = Fleet::new();
    let (mut master, _minions) = with_passwords(&fleet, "");
    let Some(nobody) = guest(&master, "nobody") else { return };
    assert_refused(nobody("salt web1 test.ping"), "does not list nobody");
    nobody(&format!("salt {ANN} -T web1 test.ping")).success();
    let kept = fleet.path().join("nobody/salt_token");
    assert_eq!(kept.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    master.restart();
    nobody("salt web1 test.ping && salt-run jobs.list_jobs && salt-key -L").success();
    assert_refused(nobody("salt web1 cmd.run id"), "does not let ann");
    let token = fs::read_to_string(&kept).unwrap();
    master.shell(&format!("grep -r {token} var || find var | grep {token}")).run().exits_with(1);

    write(&fleet.path().join("passwords"), "bob:battery-staple\n");
    assert_refused(nobody("salt web1 test.ping"), "there is no such user");

    write(&fleet.path().join("passwords"), PASSWORDS);
    master.write("etc/salt/master.d/brief.conf", "token_expire: 1");
    master.restart();
    // The command is not to know, and so goes on sending the token.
    fs::remove_file(master.config_dir().join("master.d/brief.conf")).unwrap();
    nobody(&format!("salt {ANN} -T --preview-target web1"));
    wait_until("the token has expired", || {
        nobody("salt web1 test.ping").stderr.contains("has expired")
    });
}

#[test]
fn salts_clear_commands_are_held_to_the_same_rules() {
    let fleet = Fleet::new();
    let (master, _minions) = with_passwords(&fleet, "");
    let mut peer = Peer::connect(fleet.request_port(), "REQ");
    let mut ask = |load: Map| msgpack::from_wire(&peer.request(&clear_request(load))).unwrap();
    let fault = |reply: Value| reply.get("error").and_then(|it| it.get("name")).cloned();
    let sign_in = |password| map! { "cmd" => "mk_token", "eauth" => "file", "username" => "bob", "password" => password };
    assert_eq!(ask(sign_in("wrong")), "".into());
    let token = ask(sign_in("battery-staple")).get("token").unwrap().clone();
    assert_eq!(
        ask(map! { "cmd" => "get_token", "token" => token.clone() }).get("name"),
        Some(&"bob".into())
    );
    assert_eq!(
        ask(map! { "cmd" => "get_token", "token" => "../../../../etc/passwd" }),
        map! {}.into()
    );
    assert_eq!(ask(map! { "cmd" => "mk_token", "token" => token.clone() }), "".into());

    // A web front end runs as root, and so sends the master's key beside its user's token.
    let key = master.shell("cat var/cache/salt/master/.*_key").run().stdout;
    let publish = |fun: &str, mut kwargs: Map| {
        kwargs.entry("token".into()).or_insert(token.clone());
        map! { "cmd" => "publish", "key" => &key, "user" => "root", "tgt" => "web1", "fun" => fun, "arg" => list![], "kwargs" => kwargs }
    };
    assert_eq!(fault(ask(publish("test.ping", map! {}))), None);
    for load in [
        publish("test.version", map! {}),
        publish("test.ping", map! { "module_executors" => list!["sudo"] }),
        map! { "cmd" => "runner", "fun" => "jobs.list_jobs", "token" => token.clone(), "key" => &key },
        map! { "cmd" => "wheel", "fun" => "key.list_all", "token" => token.clone() },
    ] {
        assert_eq!(fault(ask(load)), Some("AuthorizationError".into()));
    }
    for load in [
        publish("test.ping", map! { "token" => list![1] }),
        map! { "cmd" => "runner", "fun" => "jobs.list_jobs" },
        map! { "cmd" => "wheel", "fun" => "key.list_all", "key" => "" },
    ] {
        assert_eq!(fault(ask(load)), Some("AuthenticationError".into()));
    }
    let listing =
        ask(map! { "cmd" => "wheel", "fun" => "key.list", "match" => "accepted", "key" => &key });
    assert_eq!(
        listing.get("data").unwrap().get("return"),
        Some(&map! { "minions" => list!["db1", "web1"] }.into())
    );
}

#[test]
fn pam_checks_the_password_the_account_and_its_groups() {
    let grants = manual::example("security", "external_auth");
    in_throwaway_root(|| {
        sh("groupadd ops; useradd -G ops ann; useradd support; useradd eve
            printf 'ann:one\\nsupport:two\\neve:three\\n' | chpasswd
            printf 'auth required pam_unix.so nodelay\\naccount required pam_unix.so\\n' > /etc/pam.d/salt");
        let (master, _minions) =
            estate(&Fleet::new(), &format!("auth.pam.service: salt\n{grants}"));
        let salt = |user: &str, password: &str, rest: &str| {
            master
                .shell(&format!("salt -a pam --username={user} --password={password} {rest}"))
                .run()
        };
        salt("ann", "one", "-T db1 cmd.run id").success();
        salt("support", "two", "web1 test.ping").success();
        assert_refused(salt("support", "two", "web1 cmd.run id"), "does not let support");
        assert_refused(salt("ann", "two", "web1 test.ping"), "is wrong");
        assert_refused(salt("eve", "three", "web1 test.ping"), "grants this user nothing");

        let by_token = || master.run("salt", &["-a", "pam", "web1", "test.ping"]);
        by_token().success();
        sh("gpasswd -d ann ops; usermod --expiredate 1 support");
        assert_refused(by_token(), "grants this user nothing");
        assert_refused(salt("support", "two", "web1 test.ping"), "is wrong");
    });
}

#[test]
fn a_key_change_is_on_record() {
    let fleet = Fleet::new();
    let (master, _minions) = estate(&fleet, "");
    let mut newcomer = fleet.unaccepted_minion(Saltire, "new1", "");
    newcomer.start();
    newcomer.wait_for_log("waits to be accepted");
    master.shell("SUDO_USER=ann salt-key -ya new1").run().success();
    assert_has(
        &log_file(&master, "master"),
        "new1 presented a key, which is now in minions_pre (from 127.0.0.1)",
    );
    assert_has(
        &log_file(&master, "key"),
        "User sudo_ann accepted the key of new1 (from salt-key, process ",
    );
}
