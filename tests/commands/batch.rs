use saltire_value::map;

use super::site::{Site, assert_has};
use crate::support::{Signal, wait_until};

#[test]
fn the_window_slides_past_a_minion_that_is_slow() {
    let site = Site::start("", &["a", "b", "c"], &[]);
    // Whichever comes first stays until the other two have been.
    let script = "if mkdir first; then until test -d third; do sleep 0.02; done; \
                  else mkdir second || mkdir third; fi";
    let cwd = format!("cwd={}", site.master.root().display());
    let output = site.master.run("salt", &["*", "cmd.shell", script, &cwd, "--batch=2"]).success();
    let banners: Vec<_> = output.stdout.lines().filter(|line| line.starts_with("Exec")).collect();
    assert_eq!(banners, ["Executing run on ['a', 'b']", "Executing run on ['c']"]);
}

#[test]
fn a_minion_that_is_down_fails_the_batch_and_the_others_still_run() {
    let site = Site::start("", &["web"], &["db"]);
    let notice = "Minion db did not respond. No job will be sent.";
    let verdict = "db: Minion did not return. The job was not sent, and will not run. \
                   The minion has been away since 2";
    let output = site.sh("salt '*' test.ping --batch 1").exits_with(1);
    assert_has(&output.stderr, verdict);
    assert_has(&output.stdout, notice);
    assert_has(&output.stdout, "web:\n    True\n");
    let output = site.sh("salt '*' test.ping --static --out=json").exits_with(1);
    assert_has(&output.stderr, notice);
    assert_has(&output.stderr, verdict);
    assert_eq!(output.json(), map! { "web" => true }.into());
}

#[test]
fn failhard_shows_the_work_under_way_and_names_who_was_spared() {
    let site = Site::start("failhard: true\nbatch: 2", &["a", "b", "c", "d"], &[]);
    let output = site.sh("salt '*' test.retcode 7 --static --out=json").exits_with(7);
    assert_eq!(output.json(), map! { "a" => true, "b" => true }.into());
    assert_has(&output.stderr, "due to failhard. The job was not sent to: c d\n");
}

#[test]
fn a_minion_that_dies_at_work_halts_a_failhard_batch() {
    let mut site = Site::start("", &["a", "b"], &[]);
    let started = site.master.root().join("started");
    let script = format!("touch {0}; while test -e {0}; do sleep 0.05; done", started.display());
    let salt = site.master.command("salt").args(["*", "cmd.shell", &script, "-b1", "--failhard"]);
    let salt = salt.spawn();
    wait_until("the first minion is at work", || started.exists());
    site.minions[0].signal(Signal::KILL);
    let output = salt.finish().exits_with(1);
    assert_has(&output.stdout, "Minion did not return.");
    assert_has(&output.stderr, "The job was not sent to: b\n");
}

#[test]
fn a_batch_keeps_its_metadata_and_its_delimiter() {
    let site = Site::start("", &["web"], &[]);
    site.sh("salt -G 'id|web' --delimiter '|' test.echo kept -b 1 --metadata '{a: 1}'").success();
    let found = site.sh("salt-run jobs.last_run metadata='{a: 1}'").success();
    assert_has(&found.stdout, "kept");
}
