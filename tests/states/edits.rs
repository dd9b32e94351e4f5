//! Edits in which Salt loses something, repeats itself or claims what it has not done.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

use rustix::fs::{XattrFlags, getxattr, setxattr};

use super::{call, minion_with};
use crate::support::{Node, assert_has};

/// A minion with one state, which has these arguments and edits its file `f`.
fn editing(function: &str, arguments: &str, content: &[u8]) -> Node {
    let sls = format!("edit: {{file.{function}: [name: '@ROOT@/f', {arguments}]}}");
    let minion = minion_with(&[("edit.sls", &sls)]);
    minion.write("f", content);
    minion
}

#[track_caller]
fn apply(minion: &Node, code: i32) -> String {
    call(minion, &["state.apply", "edit"]).run().exits_with(code).stdout
}

fn read(minion: &Node, name: &str) -> String {
    fs::read(minion.root().join(name)).unwrap().escape_ascii().to_string()
}

#[track_caller]
fn settles(function: &str, arguments: &str, before: &[u8], after: &[u8]) {
    let minion = editing(function, arguments, before);
    apply(&minion, 0);
    assert_has(&apply(&minion, 0), "\"changes\": {}");
    assert_eq!(read(&minion, "f"), after.escape_ascii().to_string(), "{function}");
}

#[test]
fn bytes_that_are_not_utf8_are_kept() {
    // Latin-1, and then the character that stands for its byte while the file is open.
    let foreign = b"# the settings of the caf\xe9 \xf4\x8f\xbf\xa9\n";
    for (function, arguments, after) in [
        ("replace", "pattern: a=1, repl: a=2", "a=2\n"),
        ("line", "mode: replace, match: a=, content: a=2", "a=2\n"),
        ("keyvalue", "key: a, value: 2", "a=2\n"),
        ("comment", "regex: ^a=", "#a=1\n"),
        ("append", "text: b=2", "a=1\nb=2\n"),
        (
            "blockreplace",
            "marker_start: <, marker_end: /, append_if_not_found: True",
            "a=1\n<\n\n/\n",
        ),
    ] {
        let whole = |rest: &str| [foreign, rest.as_bytes()].concat();
        settles(function, arguments, &whole("a=1\n"), &whole(after));
    }
}

#[test]
fn a_line_is_added_only_once() {
    settles("append", "text: [a+b, (], ignore_whitespace: False", b"", b"a+b\n(\n");
    settles("line", "mode: ensure, after: a, content: b", b"  a\n", b"  a\n  b\n");
    let arguments = "pattern: b=0, repl: b=1, flags: I, append_if_not_found: True";
    settles("replace", arguments, b"a\n", b"a\nb=1\n");
}

#[test]
fn nothing_is_joined_to_a_last_line_that_has_no_end() {
    settles("keyvalue", "key: b, value: 2, append_if_not_found: True", b"a=1", b"a=1\nb=2\n");
    let arguments = "marker_start: <, marker_end: /, content: b, insert_after_match: a";
    settles("blockreplace", arguments, b"a", b"a\n<\nb\n/\n");
}

#[test]
fn a_replacement_that_equals_its_pattern_is_written() {
    settles("replace", "pattern: port, repl: port, flags: I", b"PORT\n", b"port\n");
}

#[test]
fn a_lookahead_can_search_a_large_file() {
    let whole = |last: &str| "a line like any other\n".repeat(60_000) + last;
    let (before, after) = (whole("a=1\n"), whole("b=1\n"));
    settles("replace", "pattern: '(?!b).(?==)', repl: b", before.as_bytes(), after.as_bytes());
}

#[test]
fn a_file_keeps_its_attributes_and_its_backup_follows_no_link() {
    let minion = editing("replace", "pattern: a, repl: b", b"a");
    let [file, backup] = ["f", "f.bak"].map(|name| minion.root().join(name));
    minion.write("other", "other");
    symlink("other", &backup).unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    setxattr(&file, "user.note", b"kept", XattrFlags::empty()).unwrap();
    apply(&minion, 0);
    assert_eq!(["f", "f.bak", "other"].map(|name| read(&minion, name)), ["b", "a", "other"]);
    assert_eq!(backup.symlink_metadata().unwrap().mode(), 0o100_640);
    let mut note = [0; 4];
    getxattr(&file, "user.note", &mut note[..]).unwrap();
    assert_eq!(&note, b"kept");
}

#[test]
fn a_backup_is_closed_to_those_whom_an_acl_keeps_out() {
    const ACL: &str = "system.posix_acl_access";
    let minion = editing("replace", "pattern: a, repl: b", b"a");
    // User 1 may read and the group may not, though the mode, which shows the mask, is 0640.
    let entries = [(1, 6, !0), (2, 4, 1_u32), (4, 0, !0), (16, 4, !0), (32, 0, !0)];
    let entries = entries.map(|(tag, rights, id)| [[tag, 0, rights, 0], id.to_le_bytes()].concat());
    let acl = [vec![2, 0, 0, 0], entries.concat()].concat();
    setxattr(minion.root().join("f"), ACL, &acl, XattrFlags::empty()).unwrap();
    apply(&minion, 0);
    let mut held = vec![0; acl.len()];
    getxattr(minion.root().join("f.bak"), ACL, &mut held[..]).unwrap();
    assert_eq!(held, acl);
}

#[test]
fn what_cannot_be_done_fails_and_changes_nothing() {
    for (function, arguments, cause) in [
        ("line", "mode: insert, location: top, content: b", "'location' must be"),
        ("line", "mode: delete, match: a, user: no-such-user", "no-such-user is not available"),
        ("serialize", "dataset: [1], check_cmd: grep -q zeta", "check_cmd execution failed"),
        ("serialize", "dataset_pillar: absent", "Pillar absent does not exist"),
        ("serialize", "dataset: [1], serializer: toml", "the serializer 'toml'"),
        (
            "serialize",
            "dataset: [1], serializer_opts: [canonical: 1]",
            "serializer_opts: canonical",
        ),
    ] {
        let minion = editing(function, arguments, b"a");
        let results = apply(&minion, 2);
        assert_has(&results, cause);
        assert_has(&results, "\"changes\": {}");
        assert_eq!(read(&minion, "f"), "a");
    }
}

#[test]
fn a_merge_sets_the_mode_hides_its_data_and_keeps_references() {
    let minion = editing("serialize", "dataset: {a: 1}, merge_if_exists: 1, mode: 604", b"a:  1");
    apply(&minion, 0);
    assert_eq!(minion.root().join("f").metadata().unwrap().mode(), 0o100_604);
    assert_eq!(read(&minion, "f"), "a:  1");

    let hidden = "dataset: {a: secret}, merge_if_exists: True, show_changes: False";
    assert!(!apply(&editing("serialize", hidden, b"a: 1"), 0).contains("secret"));

    let ini = "dataset: {s: {b: x}}, merge_if_exists: True, serializer: configparser";
    settles("serialize", ini, b"[s]\na=%(b)s\n", b"[s]\na = %(b)s\nb = x\n\n\n");
}

#[test]
fn the_serializers_that_salt_has_dropped_are_there() {
    settles("serialize", "dataset: {b: 1, a: x}, serializer: keyvalue", b"", b"b=1\na=x\n");
    settles(
        "serialize",
        "dataset: {b: null, 1: x}, serializer: python",
        b"",
        b"{'1': 'x', 'b': None}\n",
    );
}

#[test]
fn a_copy_that_fails_removes_nothing_and_a_pattern_is_no_option() {
    let minion = minion_with(&[]);
    minion.write("d/inner/f", "-V\n");
    let [outer, inner, file] =
        ["d", "d/inner", "d/inner/f"].map(|name| minion.root().join(name).display().to_string());
    for source in [&inner, &file] {
        let copy = ["file.copy", source, &outer, "recurse=True", "remove_existing=True"];
        assert_has(&call(&minion, &copy).run().exits_with(1).stderr, "Could not copy");
    }
    let found = call(&minion, &["file.grep", &file, "pattern=-V"]).run().success().stdout;
    assert_has(&found, "\"stdout\": \"-V\"");
}
