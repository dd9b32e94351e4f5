//! What a master spends on each sign-in and on each result, with one swarm for Salt and Saltire.

use std::thread::sleep;
use std::time::{Duration, Instant};

use saltire_protocol::delivery::Dialect;

use crate::figures::{Aim, Figure, compare, heading};
use crate::side_by_side::usual_master;
use crate::support::{Fleet, Implementation};
use crate::swarm::{Swarm, ping_all};
use crate::usage;

const MINIONS: usize = 300;
const SAMPLING: Duration = Duration::from_secs(10);

pub fn run() {
    let [salts_sign_in, salts_result] = measure(Implementation::REFERENCE, Dialect::Classic);
    let [sign_in, classic] = measure(Implementation::Saltire, Dialect::Classic);
    let [_, native] = measure(Implementation::Saltire, Dialect::Native);
    let reference = Implementation::REFERENCE.to_string();
    heading("The master's CPU", &["For each", &reference, "Saltire", "Ratio", "Aim"]);
    compare("Result", [salts_result, native], Aim::AtLeast(50.0));
    compare("Result, classic", [salts_result, classic], Aim::None);
    compare("Sign-in, classic", [salts_sign_in, sign_in], Aim::None);
}

fn measure(implementation: Implementation, dialect: Dialect) -> [Figure; 2] {
    let fleet = Fleet::new();
    let mut master = usual_master(&fleet, implementation, "");
    let mut swarm = Swarm::new(&fleet, &master, MINIONS, dialect);
    master.start();
    // Salt goes on loading modules after its ports have opened.
    sleep(if implementation == Implementation::Saltire { Duration::ZERO } else { SAMPLING });

    let pid = master.pid();
    let before = usage::cpu(pid);
    swarm.link();
    swarm.wait_until_linked();
    let sign_in = (usage::cpu(pid) - before) / MINIONS as u32;

    // A subscription takes effect a moment after it is sent.
    sleep(Duration::from_secs(1));
    ping_all(&master, MINIONS);
    let (before, start, mut results) = (usage::cpu(pid), Instant::now(), 0);
    while start.elapsed() < SAMPLING {
        ping_all(&master, MINIONS);
        results += MINIONS as u32;
    }
    [sign_in, (usage::cpu(pid) - before) / results].map(Figure::Time)
}
