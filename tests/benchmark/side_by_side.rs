//! The same commands under Salt and under Saltire, each with a master and one minion.

use std::fs::{self, File};
use std::io::{self, Read};
use std::thread::sleep;
use std::time::Duration;

use saltire_value::{Value, map};

use crate::figures::{Aim, Figure, compare, heading, typical};
use crate::support::{Fleet, Implementation, Invocation, Node, wait_until};
use crate::tree::Tree;
use crate::usage;

const LARGE: u64 = 200_000_000;

/// Long enough for a daemon to be done with starting.
const SETTLING: Duration = Duration::from_secs(15);

pub struct Site {
    pub master: Node,
    pub minion: Node,
}

type Measure = fn(&mut Site) -> Figure;

/// Memory comes first, while the daemons have done nothing but connect.
const WORK: [(&str, Measure, Aim); 10] = [
    ("Idle minion, PSS", |it| Figure::Bytes(usage::memory(it.minion.pid())), Aim::AtLeast(10.0)),
    ("Idle master, PSS", |it| Figure::Bytes(usage::memory(it.master.pid())), Aim::AtLeast(20.0)),
    (
        "Idle minion, anonymous pages",
        |it| Figure::Bytes(usage::own_memory(it.minion.pid())),
        Aim::None,
    ),
    (
        "Idle master, anonymous pages",
        |it| Figure::Bytes(usage::own_memory(it.master.pid())),
        Aim::None,
    ),
    (
        "`salt-call --local test.ping`",
        |it| answer(|| it.local(), &["test.ping"], true),
        Aim::AtLeast(50.0),
    ),
    ("`salt m1 test.ping`", |it| answer(|| it.salt(), &["test.ping"], true), Aim::AtLeast(50.0)),
    (
        "`salt m1 cmd.run /bin/true`",
        |it| answer(|| it.salt(), &["cmd.run", "/bin/true"], ""),
        Aim::AtLeast(50.0),
    ),
    ("200 files, no change, with `salt`", |it| it.states(200, Site::salt), Aim::AtLeast(50.0)),
    ("200 files, no change, masterless", |it| it.states(200, Site::local), Aim::AtLeast(50.0)),
    ("`salt m1 cp.get_file` of 200 MB", |it| it.download(), Aim::AtLeast(10.0)),
];

pub fn run() {
    let measure = |implementation| {
        let mut site = Site::start(&Fleet::new(), implementation, "");
        sleep(SETTLING);
        (WORK.map(|(_, measure, _)| measure(&mut site)), site)
    };
    // One after the other, as an idle Salt takes some of the processor.
    let salt = measure(Implementation::REFERENCE).0;
    let (ours, site) = measure(Implementation::Saltire);
    let reference = Implementation::REFERENCE.to_string();
    heading("Beside Salt", &["Work", &reference, "Saltire", "Ratio", "Aim"]);
    for (index, (label, _, aim)) in WORK.into_iter().enumerate() {
        compare(label, [salt[index], ours[index]], aim);
    }

    heading("Ten times the work", &["Work", "Large", "Small", "Ratio", "Aim"]);
    let states = [2000, 200].map(|files| site.states(files, Site::salt));
    compare("2,000 files and 200, no change, with `salt`", states, Aim::AtMost(10.0));
    let peaks = [LARGE, LARGE / 10].map(|size| site.peak_memory_of_download(size));
    compare("Peak memory of `salt-call cp.get_file`, 200 MB and 20", peaks, Aim::AtMost(1.5));
}

/// A master with Salt's own defaults.
pub fn usual_master(fleet: &Fleet, implementation: Implementation, config: &str) -> Node {
    let workers = if implementation == Implementation::Saltire { "" } else { "worker_threads: 5" };
    let mut master = fleet.master(implementation, &format!("{workers}\n{config}"));
    master.log_level = "warning";
    master
}

fn answer(command: impl Fn() -> Invocation, args: &[&str], expected: impl Into<Value>) -> Figure {
    let expected = expected.into();
    typical(|| {
        let (time, output) = command().args(["--out=json"]).args(args).time();
        assert_eq!(output.success().json().into_map().unwrap()[0], expected);
        time
    })
}

impl Site {
    pub fn start(fleet: &Fleet, implementation: Implementation, minion_config: &str) -> Self {
        Self::under(usual_master(fleet, implementation, ""), fleet, minion_config)
    }

    pub fn under(mut master: Node, fleet: &Fleet, minion_config: &str) -> Self {
        let mut minion = fleet.minion(master.implementation, "m1", minion_config);
        minion.log_level = "warning";
        master.start();
        minion.start();
        let site = Self { master, minion };
        wait_until("m1 answers", || site.salt().args(["test.ping"]).run().code == 0);
        site
    }

    pub fn salt(&self) -> Invocation {
        self.master.command("salt").args(["m1"])
    }

    pub fn ping(&self) -> Duration {
        let (time, output) = self.salt().args(["--out=json", "test.ping"]).time();
        assert_eq!(output.success().json(), map! { "m1" => true }.into());
        time
    }

    fn local(&self) -> Invocation {
        self.minion.command("salt-call").args(["--local"])
    }

    pub fn states(&self, files: usize, command: fn(&Self) -> Invocation) -> Figure {
        let tree = Tree::plant(&[&self.master, &self.minion], &self.minion, files);
        tree.apply_first(command(self), &self.minion);
        typical(|| tree.apply_again(command(self)))
    }

    fn download(&self) -> Figure {
        let (content, dest) = (self.serve_noise(LARGE), self.minion.root().join("large"));
        typical(|| {
            let args = ["cp.get_file", "salt://large", dest.to_str().unwrap()];
            let (time, output) = self.salt().args(args).time();
            output.success();
            assert!(fs::read(&dest).unwrap() == content);
            fs::remove_file(&dest).unwrap();
            time
        })
    }

    fn peak_memory_of_download(&self, size: u64) -> Figure {
        let (content, dest) = (self.serve_noise(size), self.minion.root().join("large"));
        let args = ["cp.get_file", "salt://large", dest.to_str().unwrap()];
        let running = self.minion.command("salt-call").args(args).spawn();
        let look = || {
            sleep(Duration::from_millis(1));
            usage::peak_memory(running.pid())
        };
        let peak = std::iter::from_fn(look).last().unwrap();
        running.finish().success();
        assert!(fs::read(&dest).unwrap() == content);
        Figure::Bytes(peak)
    }

    fn serve_noise(&self, size: u64) -> Vec<u8> {
        let path = self.master.root().join("srv/salt/large");
        let mut file = File::create(&path).unwrap();
        io::copy(&mut File::open("/dev/urandom").unwrap().take(size), &mut file).unwrap();
        file.sync_all().unwrap();
        // The master hashes a file afresh for as long as it is new.
        sleep(Duration::from_secs(3));
        fs::read(path).unwrap()
    }
}
