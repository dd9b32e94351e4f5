//! One master under a swarm of 900 minions, and under one of 9,000.

use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use saltire_protocol::delivery::Dialect;
use saltire_value::map;

use crate::figures::{Aim, Figure, compare, heading, percentile, row, typical};
use crate::side_by_side::{Site, usual_master};
use crate::support::{Fleet, Implementation};
use crate::swarm::{Swarm, ping_all};
use crate::{fan_out, usage};

const SIZES: [usize; 2] = [900, 9000];
const STORED_RESULTS: usize = 1_000_000;
const COLUMNS: [&str; 5] = ["Work", "Measured", "Against", "Ratio", "Aim"];

/// A master with a swarm, and with one real minion.
struct Estate {
    site: Site,
    swarm: Swarm,
    /// The master's memory before the swarm came.
    empty: u64,
}

pub fn native() {
    let mut ten = Estate::new(9, Dialect::Native);
    ten.swarm.link();
    ten.swarm.wait_until_linked();
    let at_ten = ten.single_costs();
    drop(ten);

    for size in SIZES {
        heading(&format!("{size} minions"), &COLUMNS);
        let mut estate = Estate::new(size, Dialect::Native);
        estate.sign_in_wave();
        estate.ping_fleet(Aim::AtMost(5.0));
        estate.idle();
        estate.memory("Master's memory for each minion, with its grains", Aim::None);
        estate.restart();
        if size == SIZES[1] {
            estate.with_full_store(at_ten);
        }
        estate.swarm.drop_grains();
        estate.site.master.restart();
        estate.swarm.wait_until_linked();
        (0..10).for_each(|_| _ = estate.ping());
        estate.memory("The same, with no grains but `id`", Aim::AtMost(30.0));
    }
}

pub fn classic() {
    for size in SIZES {
        heading(&format!("{size} classic minions"), &COLUMNS);
        let mut estate = Estate::new(size, Dialect::Classic);
        estate.sign_in_wave();
        estate.ping_fleet(Aim::None);
        estate.idle();
        estate.memory("Master's memory for each minion, with no grains", Aim::AtMost(30.0));
    }
}

impl Estate {
    fn new(size: usize, dialect: Dialect) -> Self {
        let fleet = Fleet::new();
        let mut master = usual_master(&fleet, Implementation::Saltire, "");
        // Its log is how sign-ins are counted.
        master.log_level = "info";
        let swarm = Swarm::new(&fleet, &master, size, dialect);
        let mut site = Site::under(master, &fleet, "");
        Self { empty: usage::own_memory(site.master.pid()), site, swarm }
    }

    fn ping(&self) -> Duration {
        ping_all(&self.site.master, self.swarm.size + 1)
    }

    fn sign_in_wave(&mut self) {
        let Self { site, swarm, .. } = self;
        let pause = || sleep(Duration::from_millis(50));
        let ping = || (pause(), site.ping()).1;
        let (usual, start, mut times) = (typical(ping), Instant::now(), Vec::new());
        swarm.link();
        thread::scope(|scope| {
            let wave = scope.spawn(|| swarm.wait_until_linked());
            while !wave.is_finished() {
                times.push(ping());
            }
        });
        row(&[&"All sign in for the first time", &Figure::Time(start.elapsed()), &"| |"]);
        let [median, slow] = [50, 95].map(|rank| percentile(&mut times, rank));
        compare("A ping meanwhile, against its usual time", [median, usual], Aim::AtMost(5.0));
        compare("The same, 95th percentile", [slow, usual], Aim::None);
    }

    fn ping_fleet(&mut self, aim: Aim) {
        let (bare, pid) = (fan_out::measure(&mut self.swarm), self.site.master.pid());
        let (before, mut runs) = ([usage::cpu(pid), self.swarm.cpu()], 0);
        let time = typical(|| {
            runs += 1;
            self.ping()
        });
        let spent = [usage::cpu(pid) - before[0], self.swarm.cpu() - before[1]];
        compare("`salt '*' test.ping`, against a bare fan-out", [time, bare], aim);
        let spent = spent.map(|cpu| Figure::Time(cpu / runs));
        compare("Its CPU: the master's, against the swarm's", spent, Aim::None);
    }

    fn idle(&mut self) {
        const WATCH: Duration = Duration::from_secs(12);
        let pid = self.site.master.pid();
        let before = usage::cpu(pid);
        sleep(WATCH);
        let share = 100.0 * (usage::cpu(pid) - before).div_duration_f64(WATCH);
        row(&[&"Idle master's share of a core", &"|", &Aim::AtMost(5.0).judge(share, "%")]);
    }

    fn memory(&mut self, label: &str, aim: Aim) {
        let (all, size) = (usage::own_memory(self.site.master.pid()), self.swarm.size as f64);
        let each = aim.judge((all - self.empty) as f64 / size / 1000.0, " KB");
        row(&[&label, &Figure::Bytes(all), &Figure::Bytes(self.empty), &each]);
    }

    fn restart(&mut self) {
        let Self { site: Site { master, .. }, swarm, .. } = self;
        let sign_ins = |log: String| log.matches("Sign-in of").count();
        let before = sign_ins(master.log());
        assert!(before >= swarm.size);
        master.kill();
        swarm.wait_until_unlinked();
        let start = Instant::now();
        master.start();
        swarm.wait_until_linked();
        let time = Aim::AtMost(10.0).judge(start.elapsed().as_secs_f64(), " s");
        assert_eq!(sign_ins(master.log()), before, "a minion needed RSA");
        row(&[&"All are back after `kill -9`, with no RSA", &"|", &time]);
        self.ping();
    }

    fn with_full_store(&self, at_ten: [Figure; 2]) {
        (0..STORED_RESULTS.div_ceil(self.swarm.size)).for_each(|_| _ = self.ping());
        let [ping, look_up] = self.single_costs();
        let aim = Aim::AtMost(1.5);
        compare(
            "`salt m1 test.ping`, a million results stored, against ten minions",
            [ping, at_ten[0]],
            aim,
        );
        compare("`jobs.lookup_jid`, likewise", [look_up, at_ten[1]], aim);
    }

    /// Of a ping to one minion, and of looking up such a job.
    fn single_costs(&self) -> [Figure; 2] {
        let master = &self.site.master;
        let jid = master.publish(&["m1", "test.ping"]);
        let ping = typical(|| self.site.ping());
        let look_up = typical(|| {
            let args = ["--out=json", "jobs.lookup_jid", &jid];
            let (time, output) = master.command("salt-run").args(args).time();
            assert_eq!(output.success().json(), map! { "m1" => true }.into());
            time
        });
        [ping, look_up]
    }
}
