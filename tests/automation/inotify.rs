//! The `inotify` beacon, where Salt's goes wrong or the kernel makes it hard.

use std::fs::{self, File};

use saltire_value::{map, msgpack};

use super::beacons::Site;
use crate::support::Implementation::Saltire;
use crate::support::wait_until;

fn watching(before: &str, settings: &str) -> Site {
    let mut site = Site::new(Saltire, &format!("beacons: {{inotify: [{settings}]}}"));
    site.sh(before);
    site.start(&["inotify"]);
    site
}

#[test]
fn inotify_follows_a_name_as_files_come_and_are_replaced() {
    let site =
        watching("true", "files: {@/a/f: {mask: [modify]}, @/d: {mask: [create], recurse: true}}");
    site.expect_changes("mkdir a; echo 1 > t; mv t a/f", &["IN_MODIFY a/f"]);
    site.expect_changes("echo 2 > t; mv t a/f", &["IN_MODIFY a/f"]);
    site.expect_changes("ln a/f a/old; echo 3 > t; mv t a/f", &["IN_MODIFY a/f"]);
    site.expect_changes(
        "echo 4 >> a/old; mkdir -p t/u; mv t d",
        &["IN_CREATE|IN_ISDIR d", "IN_CREATE|IN_ISDIR d/u"],
    );
    site.expect_changes(
        "echo 5 >> a/f; mkdir d/u/v",
        &["IN_MODIFY a/f", "IN_CREATE|IN_ISDIR d/u/v"],
    );
    site.expect_changes("touch d/u/v/unwatched; mv a b", &["IN_IGNORED a/f"]);
}

#[test]
fn inotify_follows_folders_and_passes_over_what_is_excluded() {
    let site = watching(
        "mkdir -p w/in w/cache",
        r"files: {
          @/w: {mask: [close_write], recurse: true, auto_add: true, exclude: [@/w/cache, '*.swp', '\d$': {regex: true}]},
          @/w/in: {mask: [close_write]}}",
    );
    site.expect_changes("touch w/cache/a w/a.swp w/a1 w/in/a", &["IN_CLOSE_WRITE w/in/a"]);
    site.expect_changes("mkdir -p t/u; mv t w/new; touch w/b", &["IN_CLOSE_WRITE w/b"]);
    site.expect_changes("mv w/new w/moved; touch w/moved/u/c", &["IN_CLOSE_WRITE w/moved/u/c"]);
    site.expect_changes("mv w/moved out; touch w/d", &["IN_CLOSE_WRITE w/d"]);
    site.expect_changes("touch out/u/e w/f", &["IN_CLOSE_WRITE w/f"]);
    site.sh("mkdir -p w/x/y/z; touch w/x/y/z/g");
    wait_until("the deep file is seen", || {
        site.changes().contains(&"IN_CLOSE_WRITE w/x/y/z/g".into())
    });
}

#[test]
fn inotify_keeps_quiet_about_a_state_run_however_short() {
    let site = watching(
        "mkdir w; touch f",
        "files: {@/f: {mask: [modify]}, @/w: {mask: [create]}}, disable_during_state_run: true",
    );
    let manage =
        |name| format!("salt-call --local state.single file.managed $PWD/{name} contents=new");
    let line = format!("touch w/before; {}; {}; touch w/after", manage("f"), manage("w/managed"));
    site.expect_changes(&line, &["IN_CREATE w/before", "IN_CREATE w/after"]);
    site.expect_changes(
        "salt-call --local state.single cmd.run 'kill -9 $PPID'; echo edit >> f",
        &["IN_MODIFY f"],
    );
}

/// Keeps the beacon from looking while a command runs, with a job that is listed as a state run.
fn in_one_look(site: &Site, command: &str) {
    let cache = site.minion.root().join("var/cache/salt/minion");
    fs::write(cache.join("job"), msgpack::pack(&map! { "fun" => "state.apply" }.into())).unwrap();
    let job = File::open(cache.join("job")).unwrap();
    job.lock().unwrap();
    fs::create_dir_all(cache.join("proc")).unwrap();
    fs::rename(cache.join("job"), cache.join("proc/1")).unwrap();
    site.sh(command);
}

#[test]
fn inotify_coalesces_and_takes_one_shot() {
    let site = watching(
        "mkdir w once",
        "files: {@/w: {mask: [attrib]}, @/once: {mask: [create, oneshot]}}, coalesce: true, disable_during_state_run: true",
    );
    in_one_look(&site, "touch w/a w/b w/a w/b once/a once/b w/c");
    site.wait_for("inotify/*", 5);
    let expected =
        ["IN_ATTRIB w/a", "IN_ATTRIB w/b", "IN_CREATE once/a", "IN_IGNORED once", "IN_ATTRIB w/c"];
    assert_eq!(site.changes(), expected);
}

#[test]
fn inotify_says_when_changes_were_too_many_and_goes_on() {
    let site = watching(
        "mkdir w",
        "files: {@/w: {mask: [create], auto_add: true}}, disable_during_state_run: true",
    );
    in_one_look(&site, "cd w; seq 17000 | xargs touch; mkdir late");
    let has = |change: &str| site.changes().iter().any(|it| it == change);
    wait_until("the overflow is reported", || has("IN_Q_OVERFLOW w"));
    wait_until("the folder that came meanwhile is watched", || {
        site.sh("rm -f w/late/a; touch w/late/a");
        has("IN_CREATE w/late/a")
    });
}
