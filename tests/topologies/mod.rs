//! Several masters and syndics, as in `docs/topologies.md`, with parts of them down.

mod active;
mod benchmark;
mod failover;
mod salt_syndics;
mod syndics;

use saltire_value::Value;

use crate::support::Implementation::{self, Saltire};
use crate::support::{Fleet, Node, Output, manual, wait_until};

/// An example of the page, with these masters in place of `<stem>1.example.com` and so on.
fn example(name: &str, stem: &str, masters: &[&Node]) -> String {
    let text = manual::example("topologies", name);
    masters.iter().zip(1..).fold(text, |text, (master, number)| {
        text.replace(&format!("{stem}{number}.example.com"), &master.address())
    })
}

/// Two masters, not yet started, and their minion `web`. `more` adds to one of the page's examples.
fn two_masters(implementation: Implementation, name: &str, more: &str) -> (Node, Node, Node) {
    let (fleet, other) = (Fleet::new(), Fleet::new());
    let [first, second] = [&fleet, &other].map(|it| it.master(implementation, "timeout: 120"));
    let config = example(&format!("/etc/salt/minion.d/{name}.conf"), "master", &[&first, &second]);
    let minion = fleet.minion(Saltire, "web", &(config + more));
    second.accept(&minion);
    (first, second, minion)
}

#[track_caller]
fn wait_for_links(daemon: &Node, count: usize) {
    wait_until(&format!("{} has made {count} links", daemon.id()), || {
        daemon.log().matches("is ready to receive requests").count() >= count
    });
}

/// A host with a master, a syndic, and a minion that has the syndic's id.
struct Site {
    fleet: Fleet,
    master: Node,
    minion: Node,
    syndic: Node,
}

impl Site {
    /// Nothing is started. `config` is its master's.
    fn new(fleet: Fleet, id: &str, above: &[&Node], config: &str, minion_config: &str) -> Self {
        let names: Vec<_> = above.iter().map(|top| format!("'{}'", top.address())).collect();
        let config = format!("syndic_master: [{}]\n{config}", names.join(", "));
        let master = fleet.master(Saltire, &config);
        let minion = fleet.minion_beside_master(Saltire, id, minion_config);
        above.iter().chain([&&master]).for_each(|it| it.accept(&minion));
        Self { syndic: minion.syndic(), fleet, master, minion }
    }

    fn beneath(top: &Node, id: &str, config: &str) -> Self {
        Self::new(Fleet::new(), id, &[top], config, "")
    }

    /// Starts the master and the syndic, and waits for that many links upward.
    fn start(&mut self, links: usize) {
        self.master.start();
        self.syndic.start();
        wait_for_links(&self.syndic, links);
    }

    fn start_minion(&self, id: &str) -> Node {
        let mut minion = self.fleet.minion(Saltire, id, "");
        minion.start();
        wait_for_links(&minion, 1);
        minion
    }
}

/// What `salt` prints, one line for each answer, in the order of the ids.
fn answers(top: &Node, args: &[&str]) -> (Vec<String>, Output) {
    let output = top.run("salt", &[&["--out=json", "--out-indent=-1"], args].concat());
    let line = |line: &str| {
        let answer = saltire_value::json::load(line).unwrap().into_map().unwrap();
        let (id, value): (Value, Value) = answer.into_iter().next().unwrap();
        format!("{}: {}", id.as_str().unwrap(), saltire_value::python::str(&value))
    };
    let mut lines: Vec<_> = output.stdout.lines().map(line).collect();
    lines.sort();
    (lines, output)
}
