//! Our master and our minion, as an operator sets them up, and as bad peers meet them.

mod demo;
mod jobs;
mod keys;
mod peers;
mod pillar;
mod start;

use crate::support::Implementation::Saltire;
use crate::support::{Fleet, Node};

/// A running master and its minion `web`, each with some extra configuration.
pub fn pair(fleet: &Fleet, master: &str, minion: &str) -> (Node, Node) {
    let (mut master, mut minion) =
        (fleet.master(Saltire, master), fleet.minion(Saltire, "web", minion));
    master.start();
    minion.start();
    minion.wait_for_log("Minion is ready");
    (master, minion)
}
