//! Where accounts are treated otherwise than by Salt. The rest is in the parity cases.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;

use rustix::fs::{FlockOperation, fcntl_lock};
use saltire_value::{Value, json};

use crate::support::{Fleet, Implementation, Node, assert_has, in_throwaway_root, sh, wait_until};

const HASH: &str = "$6$pepper$notreal";

fn on_a_throwaway_host(test: impl FnOnce(&Node) + Send) {
    in_throwaway_root(|| {
        let fleet = Fleet::new();
        test(&fleet.keyless_minion(Implementation::Saltire, "solo", "file_client: local"));
    });
}

/// The result of one state, and all that was printed and logged.
fn single(node: &Node, state: &str) -> (Value, String) {
    let output = node.shell(&format!("salt-call -l debug --out=json state.single {state}")).run();
    let document = output.json();
    let (_, result) = document.get("local").unwrap().as_map().unwrap().first().unwrap();
    (result.clone(), output.stdout + &output.stderr)
}

#[track_caller]
fn assert_result(node: &Node, state: &str, succeeds: bool, comment: &str) -> String {
    let (result, printed) = single(node, state);
    assert_eq!(result.get("result"), Some(&succeeds.into()), "{printed}");
    assert_has(result.get("comment").unwrap().as_str().unwrap(), comment);
    assert!(!printed.contains("notreal"), "{printed}");
    json::dump(result.get("changes").unwrap())
}

fn shadow() -> String {
    fs::read_to_string("/etc/shadow").unwrap()
}

#[test]
fn a_locked_password_is_locked_from_the_start_and_stays_so() {
    on_a_throwaway_host(|node| {
        let state = |hash| format!("user.present t-one password='{hash}' password_lock=True");
        assert_result(node, &state(HASH), true, "New user t-one created");
        assert_has(&shadow(), &format!("t-one:!{HASH}:"));
        assert_eq!(assert_result(node, &state(HASH), true, "up to date"), "{}");
        assert_result(node, &state("$6$other$notreal"), true, "Updated user t-one");
        assert_has(&shadow(), "t-one:!$6$other$notreal:");
    });
}

#[test]
fn a_hash_that_could_not_be_set_is_not_shown() {
    on_a_throwaway_host(|node| {
        sh("useradd -m t-one");
        let state = "user.present t-one password='!$6$pepper$notreal' password_lock=False";
        assert_result(node, state, false, "could not be changed: {'passwd': 'XXX-REDACTED-XXX'}");
    });
}

#[test]
fn a_hash_cannot_break_the_shadow_file() {
    on_a_throwaway_host(|node| {
        let before = shadow();
        for hash in ["notreal:0", r"notreal\n"] {
            let state = format!("user.present t-one 'password=\"{hash}\"'");
            assert_result(node, &state, false, "cannot contain a colon, a line break");
            node.shell(&format!("salt-call shadow.set_password root 'password=\"{hash}\"'"))
                .run()
                .exits_with(1);
        }
        assert_eq!(shadow(), before);
    });
}

#[test]
fn a_password_is_set_under_the_lock_and_without_usermod() {
    on_a_throwaway_host(|node| {
        sh("useradd t-one; rm /usr/sbin/usermod");
        let before = fs::metadata("/etc/shadow").unwrap();
        let lock = File::create("/etc/.pwd.lock").unwrap();
        fcntl_lock(&lock, FlockOperation::LockExclusive).unwrap();
        let line = format!("salt-call shadow.set_password t-one '{HASH}' use_usermod=True");
        let setting = node.shell(&format!("echo $$ > pid; exec {line}")).spawn();
        wait_until("it wants the lock", || {
            node.shell("ls -l /proc/$(cat pid)/fd/").run().stdout.contains(".pwd.lock")
        });
        sh("echo t-late:*:1:::::: >> /etc/shadow");
        drop(lock);
        setting.finish().success();

        assert_has(&shadow(), &format!("t-one:{HASH}:"));
        assert_has(&shadow(), "t-late:");
        let after = fs::metadata("/etc/shadow").unwrap();
        assert_eq!((after.mode(), after.gid()), (before.mode(), before.gid()));
    });
}

#[test]
fn ageing_is_reported_though_the_password_stays() {
    on_a_throwaway_host(|node| {
        sh(&format!("useradd -m -p '{HASH}' t-one"));
        let state = format!("user.present t-one password='{HASH}' maxdays=30");
        assert_eq!(assert_result(node, &state, true, "Updated user"), r#"{"max": 30}"#);
    });
}

#[test]
fn a_weak_hash_is_replaced_and_never_made() {
    on_a_throwaway_host(|node| {
        sh("useradd -m -p '$1$pepper$weak' t-one");
        let state = "user.present t-one password=secret hash_password=True";
        assert_result(node, state, true, "Updated user");
        assert_has(&shadow(), "t-one:$6$");
        assert_result(node, state, true, "up to date");
        let md5 = node.shell("salt-call shadow.gen_password secret algorithm=md5").run();
        assert_has(&md5.exits_with(1).stderr, "Cannot hash using 'md5'");
    });
}

#[test]
fn what_was_not_done_is_a_failure() {
    on_a_throwaway_host(|node| {
        let state = "user.present t-one fullname=a:b";
        assert_result(node, state, false, "created but failed to set fullname");
        let state = "group.present t-two members=[root] addusers=[root]";
        assert_result(node, state, false, "Conflicting options");
        let state = "group.present t-two addusers=[root] delusers=[root]";
        assert_result(node, state, false, "added and deleted simultaneously");
        assert_result(node, "group.present root gid=many test=True", false, "Invalid gid");
    });
}

#[test]
fn a_missing_home_is_made_and_the_folders_above_it_stay_roots() {
    on_a_throwaway_host(|node| {
        sh("useradd -M -u 2001 -d /srv/homes/t-one t-one");
        assert_result(node, "user.present t-one", true, "up to date");
        let access = |path| fs::metadata(path).map(|it| (it.uid(), it.mode() & 0o7777)).unwrap();
        assert_eq!(access("/srv/homes/t-one"), (2001, 0o755));
        assert_eq!(access("/srv/homes").0, 0);
    });
}

#[test]
fn a_name_or_a_value_is_never_an_option() {
    on_a_throwaway_host(|node| {
        for state in ["user.present", "group.present"] {
            assert_result(node, &format!("{state} name=--help"), false, "is not a valid name");
        }
        assert_result(node, "user.present t-one fullname=--root=/none", true, "New user");
        assert_has(&fs::read_to_string("/etc/passwd").unwrap(), ":--root=/none:");
    });
}

#[test]
fn listings_are_fresh_after_a_command() {
    on_a_throwaway_host(|node| {
        let count = "{{ salt['user.getent']() | length + salt['group.getent']() | length }}";
        let template = format!("{count}{{% do salt['cmd.run']('useradd -U t-one') %}} {count}");
        node.write("srv/salt/count", template);
        let line = "salt-call --out=json slsutil.renderer salt://count default_renderer=jinja";
        let document = node.shell(line).run().success().json();
        let counts = document.get("local").unwrap().as_str().unwrap().split(' ');
        let counts: Vec<u32> = counts.map(|count| count.parse().unwrap()).collect();
        assert_eq!(counts[0] + 2, counts[1]);
    });
}

#[test]
fn an_init_script_may_have_digits_in_its_name_and_a_name_is_one_word() {
    on_a_throwaway_host(|node| {
        sh("touch /etc/init.d/t-web2; ln -s ../init.d/t-web2 /etc/rc2.d/S01t-web2");
        node.write("etc/salt/grains", "os: Debian");
        assert_has(&node.shell("salt-call service.enabled t-web2").run().stdout, "True");
        let path = node.shell("salt-call service.start ../../bin/true").run().exits_with(1);
        assert_has(&path.stderr, "is not a valid name");
    });
}
