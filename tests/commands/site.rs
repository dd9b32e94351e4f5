//! A running fleet, and checks on what commands print.

use saltire_value::{Value, json};

use crate::support::Implementation::Saltire;
pub use crate::support::assert_has;
use crate::support::{Fleet, Node, Output};

/// A running master, and its minions.
pub struct Site {
    pub master: Node,
    pub minions: Vec<Node>,
}

impl Site {
    /// The minions that are `down` have accepted keys, and never start.
    pub fn start(config: &str, up: &[&str], down: &[&str]) -> Self {
        let fleet = Fleet::new();
        let mut master = fleet.master(Saltire, config);
        let mut minions: Vec<_> = up.iter().map(|id| fleet.minion(Saltire, id, "")).collect();
        down.iter().for_each(|id| drop(fleet.minion(Saltire, id, "")));
        master.start();
        minions.iter_mut().for_each(Node::start);
        if !minions.is_empty() {
            master.wait_for(&minions.iter().collect::<Vec<_>>());
        }
        Self { master, minions }
    }

    #[track_caller]
    pub fn sh(&self, line: &str) -> Output {
        self.master.shell(line).run()
    }
}

/// Stdout, which must be nothing but JSON documents, one to a line.
#[track_caller]
pub fn documents(output: &Output) -> Vec<Value> {
    let parse = |line| json::load(line).unwrap_or_else(|_| panic!("not JSON: {output:?}"));
    output.stdout.lines().map(parse).collect()
}
