//! The file states: what they guard, and where they depart from Salt.

use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::MetadataExt;

use rustix::fs::{XattrFlags, getxattr, setxattr};
use saltire_value::{Value, map};

use super::{call, minion_with};
use crate::support::{Node, assert_has};

/// A minion in whose root `setup` has run. The tests' paths are under that root.
pub(super) fn minion_after(setup: &str) -> Node {
    let minion = minion_with(&[("motd", "new\n"), ("site/file", "new\n")]);
    minion.shell(setup).run().success();
    minion
}

/// The result of `file.<function>` on `name`. In `arguments`, `%` stands for the minion's root.
pub(super) fn apply(minion: &Node, function: &str, name: &str, arguments: &[&str]) -> Value {
    let root = minion.root().to_str().unwrap();
    let name = if name.contains("://") { name.to_owned() } else { format!("{root}/{name}") };
    let arguments = arguments.iter().map(|argument| argument.replace('%', root));
    let words = ["state.single", &format!("file.{function}"), &format!("name={name}")];
    let document = call(minion, &words).args(arguments).run().json();
    let results = document.get("local").and_then(Value::as_map);
    results.and_then(|all| all.values().next()).unwrap_or_else(|| panic!("{document:?}")).clone()
}

#[track_caller]
pub(super) fn changes(result: Value) -> Value {
    assert_ne!(result.get("result"), Some(&false.into()), "{result:?}");
    result.get("changes").unwrap().clone()
}

#[track_caller]
pub(super) fn assert_fails(result: &Value, cause: &str) {
    assert_eq!(result.get("result"), Some(&false.into()), "{result:?}");
    assert_has(result.get("comment").and_then(Value::as_str).unwrap(), cause);
}

#[track_caller]
pub(super) fn assert_prints(minion: &Node, line: &str, expected: &str) {
    assert_eq!(minion.shell(line).run().success().stdout.trim_end(), expected);
}

#[test]
fn a_reader_sees_the_old_file_or_the_new_and_attributes_carry_over() {
    let minion = minion_after("mkdir work && echo old > work/file");
    let path = minion.root().join("work/file");
    // The owner may read and write, and user 1, the group, the mask and others may read.
    let entries =
        [(1, 6, u32::MAX), (2, 4, 1), (4, 4, u32::MAX), (16, 4, u32::MAX), (32, 4, u32::MAX)];
    let acl = |entries: [(u8, u8, u32); 5]| {
        let entries =
            entries.map(|(tag, rights, id)| [[tag, 0, rights, 0], id.to_le_bytes()].concat());
        [vec![2, 0, 0, 0], entries.concat()].concat()
    };
    setxattr(&path, "system.posix_acl_access", &acl(entries), XattrFlags::empty()).unwrap();
    setxattr(&path, "trusted.origin", b"kept", XattrFlags::empty()).unwrap();
    let mut reader = File::open(&path).unwrap();

    changes(apply(&minion, "managed", "work/file", &["contents=secret", "mode=640"]));

    let mut seen = String::new();
    reader.read_to_string(&mut seen).unwrap();
    assert_eq!(seen, "old\n");
    assert_prints(&minion, "cat work/file && ls -A work", "secret\nfile");
    let attribute = |name: &str| {
        let mut value = [0; 64];
        let length = getxattr(&path, name, &mut value).unwrap();
        value[..length].to_vec()
    };
    let mut stricter = entries;
    stricter[4].1 = 0;
    assert_eq!(attribute("system.posix_acl_access"), acl(stricter));
    assert_eq!(attribute("trusted.origin"), b"kept");
}

#[test]
fn a_secret_stays_out_of_trial_files_reports_and_backups() {
    let minion = minion_after("echo old > file && echo 'stat -c %a:%U $1 > ~/seen' > check");
    let arguments =
        ["contents=secret", "mode=644", "user=daemon", "check_cmd=sh %/check", "backup=minion"];
    changes(apply(&minion, "managed", "file", &arguments));
    assert_prints(&minion, "cat seen && find . -name file_backup -printf %m", "600:daemon\n700");

    let hidden = ["contents=secret", "new_file_diff=True", "show_changes=False"];
    let expected = map! { "diff" => "<show_changes=False>" };
    assert_eq!(changes(apply(&minion, "managed", "new", &hidden)), expected.into());
}

#[test]
fn recursion_does_not_go_through_a_planted_link() {
    let minion = minion_after(
        "mkdir home precious && touch precious/file && ln -s ../precious home/app \
         && mkdir home/own && ln -s own home/alias && ln -s ../../precious/file home/own/file \
         && chown -hR daemon home",
    );
    let refused = "Refusing to follow the link";
    assert_fails(
        &apply(&minion, "directory", "home/app", &["user=daemon", "recurse=[user]"]),
        refused,
    );
    assert_fails(&apply(&minion, "directory", "home/app", &["clean=True"]), refused);
    for name in ["home/app", "home/own"] {
        assert_fails(
            &apply(&minion, "recurse", name, &["source=salt://site", "user=daemon"]),
            refused,
        );
    }
    // A user's link to their own folder gains them nothing.
    changes(apply(&minion, "directory", "home/alias", &["group=daemon", "recurse=[group]"]));
    assert_prints(
        &minion,
        "stat -c %U:%G:%s precious/file && stat -c %G home/own/file",
        "root:root:0\ndaemon",
    );
}

#[test]
fn recursion_hands_over_no_set_id_program() {
    let minion =
        minion_after("mkdir top && touch top/sh && chown daemon top/sh && chmod 4755 top/sh");
    changes(apply(&minion, "directory", "top", &["user=root", "recurse=[user]"]));
    assert_prints(&minion, "stat -c '%a %U' top/sh", "755 root");
}

#[test]
fn no_state_destroys_its_own_source() {
    let minion = minion_after("mkdir -p top/sub && echo kept > top/sub/file && ln -s top link");
    changes(apply(&minion, "managed", "copy", &["source=%/top/sub/file", "keep_source=False"]));
    for function in ["copy", "rename"] {
        apply(&minion, function, "top/sub/file", &["source=%/top/sub/file", "force=True"]);
        assert_fails(
            &apply(&minion, function, "top", &["source=%/top/sub", "force=True"]),
            "Failed to",
        );
    }
    changes(apply(&minion, "absent", "link/", &[]));
    assert_prints(&minion, "test ! -L link && cat top/sub/file", "kept");
}

#[test]
fn what_cannot_be_done_is_refused_before_anything_changes() {
    let minion = minion_after("mkfifo pipe && ln -s pipe link");
    for (argument, cause) in [
        ("mode=u+x", "Invalid mode 'u+x'"),
        ("mode=999", "Invalid mode '999'"),
        ("attrs=q", "'q' in attrs"),
        ("encoding=koi8-r", "encoding 'koi8-r'"),
        ("selinux={setype: etc_t}", "argument 'selinux'"),
        ("signature=True", "argument 'signature'"),
    ] {
        assert_fails(&apply(&minion, "managed", "file", &["contents=x", argument]), cause);
    }
    assert_fails(&apply(&minion, "managed", "file", &["source=s3://bucket/key"]), "s3:// sources");
    assert_fails(&apply(&minion, "managed", "link", &["contents=x"]), "not a regular file");
    assert_prints(&minion, "test ! -e file && stat -c %F pipe", "fifo");
}

#[test]
fn no_success_is_reported_for_what_was_not_done() {
    let minion = minion_after(
        "mkfifo pipe && ln -s target broken && mkdir top clean && touch clean/a clean/ab theirs \
         && cp srv/salt/motd kept && chmod 700 top srv/salt/motd && chown daemon theirs \
         && ln -s kept link",
    );
    let changed =
        |function, name, arguments: &[&str]| changes(apply(&minion, function, name, arguments));
    changed("copy", "preserved", &["source=%/theirs", "preserve=True"]);
    changed("managed", "theirs", &["user=0"]);
    changed("managed", "broken", &["contents=x"]);
    changed("absent", "pipe", &[]);
    changed("directory", "top", &["user=root", "mode=755", "recurse=[user]"]);
    let keep = ["source=salt://motd", "mode=keep", "test=True"];
    assert_eq!(changed("managed", "kept", &keep), map! { "mode" => "0700" }.into());
    let replaced = map! { "diff" => "Replace symbolic link with regular file" };
    assert_eq!(
        changed("managed", "link", &["source=salt://motd", "follow_symlinks=False"]),
        replaced.into()
    );
    let first = apply(&minion, "managed", "fresh", &["contents=x", "ignore_ordering=True"]);
    assert_eq!(first.get("skip_req"), None);
    changed("cached", "salt://motd", &[]);
    changed("not_cached", "salt://motd", &["test=True"]);
    let sls = "~/clean: {file.directory: [clean: True, require: [file: ab]]}\nab: {file.managed: [name: ~/clean/ab]}";
    minion.write("srv/salt/clean.sls", sls);
    call(&minion, &["state.apply", "clean"]).run().success();
    let shown = "stat -c %U preserved theirs; cat target; stat -c %a top; ls clean; test ! -e pipe";
    assert_prints(&minion, shown, "daemon\nroot\nx\n755\nab");
    assert_prints(&minion, "find . -path '*/files/base/motd' -printf %f", "motd");
}

#[test]
fn a_large_file_is_copied_in_little_memory_and_not_diffed() {
    let minion = minion_after("yes line | head -c 150000000 > large && echo old > file");
    let line = "ulimit -d 100000; salt-call --out=json state.single file.managed ~/file source=$HOME/large";
    assert_has(&minion.shell(line).run().success().stdout, "Replace large text file");
    assert_eq!(fs::metadata(minion.root().join("file")).unwrap().size(), 150_000_000);
}

#[test]
fn attrs_are_set_and_cleared() {
    let minion = minion_after("touch file");
    if minion.shell("chattr +d file && chattr -d file").run().code != 0 {
        return crate::support::skip("the scratch folder's file system has no attributes");
    }
    let has_flag = || minion.shell("lsattr file | cut -d' ' -f1 | grep -q d").run().code == 0;
    let dry = apply(&minion, "managed", "file", &["contents=''", "attrs=d", "test=True"]);
    assert_eq!((changes(dry), has_flag()), (map! { "attrs" => "d" }.into(), false));
    assert!(changes(apply(&minion, "managed", "file", &["attrs=d"])).is_truthy() && has_flag());
    assert!(!changes(apply(&minion, "managed", "file", &["attrs=d"])).is_truthy());
    assert!(changes(apply(&minion, "managed", "file", &["attrs=''"])).is_truthy() && !has_flag());
}

#[test]
fn a_full_disk_leaves_a_file_with_two_names_whole() {
    crate::support::in_throwaway_root(|| {
        let minion = minion_with(&[("large", &"x".repeat(160_000))]);
        let disk = minion.root().join("disk");
        crate::support::sh(&format!(
            "mkdir {0}; mount -t tmpfs -o size=256k disk {0}; cd {0}; echo old > a; ln a b",
            disk.display()
        ));
        let a = disk.join("a");
        let said = call(&minion, &["cp.get_file", "salt://large", a.to_str().unwrap()])
            .run()
            .exits_with(1)
            .stderr;
        assert_has(&said, "No space left");
        assert_eq!(fs::read_to_string(a).unwrap(), "old\n");
    });
}
