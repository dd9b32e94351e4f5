//! Thousands of minions in a few processes. Each has its own key, and the daemon's own link code.
//!
//! What they lack is a journal and a process for each job: those cost the master nothing.

mod keys;
pub mod member;
mod minion;

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use saltire_protocol::delivery::Dialect;
use saltire_value::{Map, json, to_value};

use self::member::{Ask, Share};
use crate::support::{Fleet, Node, Output};
use crate::usage;

/// Each minion takes three descriptors: two for its link, and one for the bare fan-out.
const PER_PROCESS: usize = 3000;
const PATIENCE: Duration = Duration::from_secs(600);

pub struct Swarm {
    pub size: usize,
    members: Vec<(Child, BufReader<ChildStdout>)>,
}

impl Swarm {
    /// Their keys are accepted, and they have not yet connected.
    pub fn new(fleet: &Fleet, master: &Node, size: usize, dialect: Dialect) -> Self {
        let (folder, port) = (fleet.path().join("swarm"), fleet.request_port().number);
        keys::install(size, &folder, &master.pki_dir().join("minions"));
        let processes = size.div_ceil(PER_PROCESS).max(2);
        let start = |_| {
            let mut command = Command::new(std::env::current_exe().unwrap());
            command.arg(member::FLAG).stdin(Stdio::piped()).stdout(Stdio::piped());
            let mut process = command.spawn().unwrap();
            let answers = BufReader::new(process.stdout.take().unwrap());
            (process, answers)
        };
        let mut swarm = Self { size, members: (0..processes).map(start).collect() };
        let share = |index| {
            let numbers = size * index / processes..size * (index + 1) / processes;
            Ask::Take(Share { folder: folder.clone(), port, numbers, dialect })
        };
        swarm.ask(share);
        swarm
    }

    pub fn link(&mut self) {
        self.ask(|_| Ask::Link);
    }

    pub fn wait_until_linked(&mut self) {
        self.wait_for_links(self.size);
    }

    pub fn wait_until_unlinked(&mut self) {
        self.wait_for_links(0);
    }

    /// A few minions drop their links and make new ones.
    pub fn churn(&mut self) {
        self.ask(|_| Ask::Churn);
    }

    /// From their next links on, the minions have no grains but `id`.
    pub fn drop_grains(&mut self) {
        self.ask(|_| Ask::DropGrains);
    }

    /// Each minion opens a bare connection, on which it sends back what it gets.
    pub fn echo_to(&mut self, port: u16) {
        self.ask(|_| Ask::Echo(port));
    }

    pub fn cpu(&self) -> Duration {
        self.members.iter().map(|(process, _)| usage::cpu(process.id())).sum()
    }

    fn wait_for_links(&mut self, wanted: usize) {
        let start = Instant::now();
        while let linked = self.ask(|_| Ask::Count)
            && linked != wanted
        {
            assert!(start.elapsed() < PATIENCE, "{linked} minions are linked, and not {wanted}");
            sleep(Duration::from_millis(50));
        }
    }

    /// Gives the number of minions that are linked.
    fn ask(&mut self, ask: impl Fn(usize) -> Ask) -> usize {
        for (index, (process, _)) in self.members.iter_mut().enumerate() {
            let line = json::dump(&to_value(&ask(index)).unwrap()) + "\n";
            process.stdin.as_mut().unwrap().write_all(line.as_bytes()).unwrap();
        }
        let answers = self.members.iter_mut().map(|(_, answers)| answers.lines().next());
        answers.map(|line| line.unwrap().unwrap().parse::<usize>().unwrap()).sum()
    }
}

impl Drop for Swarm {
    fn drop(&mut self) {
        for (process, _) in &mut self.members {
            process.kill().ok();
            process.wait().ok();
        }
    }
}

/// Times `salt '*' test.ping`, which must get this many results.
pub fn ping_all(master: &Node, expected: usize) -> Duration {
    let (time, output) = master.command("salt").args(["--timeout=60", "*", "test.ping"]).time();
    assert_eq!(output.success().stdout.matches(":\n    True\n").count(), expected);
    time
}

/// What `salt --out=json` has printed, which is one document for each minion.
pub fn results(output: &Output) -> Map {
    let documents = output.stdout.split_inclusive("\n}\n");
    documents.flat_map(|text| json::load(text).unwrap().into_map().unwrap()).collect()
}
