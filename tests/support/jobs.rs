//! Jobs that leave evidence of how often they ran.

use std::fs;
use std::path::PathBuf;

use saltire_value::Value;

use super::{Node, wait_until};

/// A file to which a job adds a line each time that it starts.
pub struct Tally(PathBuf);

impl Tally {
    pub fn new(node: &Node, name: &str) -> Self {
        Self(node.root().join(name))
    }

    /// A command that counts itself and prints `done`.
    pub fn command(&self) -> String {
        format!("echo $PPID >> {}; echo done", self.0.display())
    }

    /// The same, but it ends only once it is [`released`](Self::release), or its test has ended.
    pub fn held_command(&self) -> String {
        let path = self.0.display();
        format!(
            "echo $PPID >> {path}; while [ -e {path} -a ! -e {path}.go ]; do sleep 0.05; done; echo done"
        )
    }

    pub fn release(&self) {
        fs::write(self.0.with_extension("go"), "").unwrap();
    }

    /// The id of the job's process, for each time that it ran.
    pub fn runs(&self) -> Vec<i32> {
        fs::read_to_string(&self.0)
            .unwrap_or_default()
            .lines()
            .map(|line| line.parse().unwrap())
            .collect()
    }

    #[track_caller]
    pub fn wait_for_start(&self) -> i32 {
        wait_until("the job has started", || !self.runs().is_empty());
        self.runs()[0]
    }
}

/// For a master of ours.
impl Node {
    /// Publishes with `--async`, and gives the jid.
    #[track_caller]
    pub fn publish(&self, args: &[&str]) -> String {
        let output = self.run("salt", &[&["--async"], args].concat()).success();
        output.stdout.split_whitespace().last().unwrap().to_owned()
    }

    #[track_caller]
    pub fn runner(&self, args: &[&str]) -> Value {
        self.run("salt-run", &[&["--out=json"], args].concat()).success().json()
    }

    /// Where a job stands on a minion.
    #[track_caller]
    pub fn state(&self, jid: &str, minion: &str) -> String {
        let job = self.runner(&["jobs.list_job", jid]);
        let state = job.get("States").and_then(|states| states.get(minion)).and_then(Value::as_str);
        state.unwrap_or("returned").to_owned()
    }

    #[track_caller]
    pub fn wait_for_state(&self, jid: &str, minion: &str, state: &str) {
        wait_until(&format!("job {jid} is {state} on {minion}"), || {
            self.state(jid, minion) == state
        });
    }

    /// Waits until exactly these minions have links.
    #[track_caller]
    pub fn wait_for_links(&self, minions: &[&str]) {
        let expected: Value = minions.iter().copied().collect();
        wait_until(&format!("{minions:?} are linked"), || self.runner(&["manage.up"]) == expected);
    }
}
