//! The guards that `docs/security.md` names, against our own daemons.

mod accounts;
mod dialect;
mod external;
mod hygiene;
mod limits;
mod links;
mod parsers;
mod saved_files;
mod secrets;

use std::fs;

use crate::support::Implementation::Saltire;
use crate::support::{Fleet, Node};

/// A running master with the minions `web1` and `db1`.
fn estate(fleet: &Fleet, config: &str) -> (Node, [Node; 2]) {
    let mut master = fleet.master(Saltire, &format!("timeout: 60\n{config}"));
    let mut minions = ["web1", "db1"].map(|id| fleet.minion(Saltire, id, ""));
    // The audit record must not depend on the level.
    master.log_level = "warning";
    master.start();
    minions.iter_mut().for_each(Node::start);
    master.wait_for_links(&["db1", "web1"]);
    (master, minions)
}

fn log_file(node: &Node, name: &str) -> String {
    fs::read_to_string(node.root().join("var/log/salt").join(name)).unwrap()
}
