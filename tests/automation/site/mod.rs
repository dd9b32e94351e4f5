//! A site's own Python where a daemon calls it: returners, engines, beacons, runners and pillars.

mod beacons;
mod engines;
mod pillars;
mod returners;
mod runners;

use std::fs;

use saltire_value::{Map, Value, json};

use crate::support::Implementation::{self, Saltire};
use crate::support::{Fleet, Node, wait_until};

/// A master and the minion `web`, not yet started.
fn nodes(minion: Implementation, master_config: &str, minion_config: &str) -> (Node, Node) {
    let fleet = Fleet::new();
    let master = fleet.master(Saltire, &format!("timeout: 60\n{master_config}"));
    (master, fleet.minion(minion, "web", minion_config))
}

fn start(master: &mut Node, minion: &mut Node) {
    master.start();
    minion.start();
    master.wait_for(&[minion]);
}

/// The minion's result for these words of `salt`.
#[track_caller]
fn salt(master: &Node, words: &[&str]) -> Value {
    let output = master.command("salt").args(["--out=json", "web"]).args(words).run();
    output.json().get("web").unwrap().clone()
}

/// The whole lines that a file under the node's root has by now.
fn lines(node: &Node, file: &str) -> Vec<String> {
    let text = fs::read_to_string(node.root().join(file)).unwrap_or_default();
    text.split_inclusive('\n').filter_map(|line| Some(line.strip_suffix('\n')?.into())).collect()
}

#[track_caller]
fn wait_for_lines(node: &Node, file: &str, count: usize) -> Vec<String> {
    wait_until(&format!("{file} has {count} lines"), || lines(node, file).len() >= count);
    lines(node, file)
}

/// The same, for a file that has a JSON object on each line.
#[track_caller]
fn wait_for_records(node: &Node, file: &str, count: usize) -> Vec<Map> {
    let record = |line: &String| json::load(line).unwrap().into_map().unwrap();
    wait_for_lines(node, file, count).iter().map(record).collect()
}

#[track_caller]
fn wait_for_end(pid: &str) {
    wait_until(&format!("the process {pid} ends"), || {
        fs::read_to_string(format!("/proc/{pid}/stat")).map_or(true, |stat| stat.contains(") Z "))
    });
}
