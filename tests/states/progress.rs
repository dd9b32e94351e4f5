//! The line that a terminal shows while states run.

use std::fs;

use saltire_value::json;

use super::{minion_with, write_tree};
use crate::support::Implementation::{self, Saltire};
use crate::support::{Fleet, Node, available, wait_until};

const TREE: [(&str, &str); 1] = [(
    "a.sls",
    "first: test.nop
\"held\\e[2J\": {cmd.run: [name: 'timeout 60 sh -c \"until [ -e @ROOT@/go ]; do sleep 0.02; done\"']}",
)];

/// Runs `command` with a terminal for stderr, and lets its state end once that shows `line`.
fn follow(node: &Node, minion: &Node, command: &str, line: &str) {
    let on_terminal = format!("script -qefc '{command} --out=json > stdout' /dev/null");
    let run = node.shell(&on_terminal).env("TERM", "xterm").spawn();
    wait_until("the terminal shows the state", || run.stdout().contains(line));
    minion.write("go", "");
    run.finish().success();
    let stdout = fs::read_to_string(node.root().join("stdout")).unwrap();
    assert_eq!(json::load(&stdout).unwrap().as_map().unwrap()[0].as_map().unwrap().len(), 2);
}

#[test]
fn salt_call_shows_the_state_that_is_running() {
    let minion = minion_with(&TREE);
    follow(&minion, &minion, "salt-call state.apply a", "[2/2] cmd.run held?[2J");
}

#[test]
fn so_does_salt_and_a_salt_minion_is_not_troubled_by_it() {
    let salt = Implementation::REFERENCE;
    if !available(&[salt]) {
        return;
    }
    let fleet = Fleet::new();
    let mut master = fleet.master(Saltire, "");
    let mut minions = [fleet.minion(Saltire, "web1", ""), fleet.minion(salt, "old", "")];
    write_tree(&master, &minions[0], &TREE);
    master.start();
    minions.iter_mut().for_each(Node::start);
    master.wait_for(&minions.each_ref());

    follow(&master, &minions[0], "salt web1 state.apply a", "web1: [2/2] cmd.run held?[2J");
    master
        .shell("script -qec 'salt -t 60 old state.single file.touch $PWD/made' /dev/null")
        .run()
        .success();
    assert!(master.root().join("made").exists());
}
