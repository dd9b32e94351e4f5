//! A quarter of an hour of jobs, of minions that come and go, and of a listener that reads nothing.

use std::os::unix::net::UnixStream;
use std::thread::sleep;
use std::time::{Duration, Instant};

use saltire_protocol::delivery::Dialect;
use saltire_protocol::event::PUB_SOCKET;

use crate::figures::{Aim, Figure, compare, heading, row};
use crate::side_by_side::{Site, usual_master};
use crate::support::{Fleet, Implementation};
use crate::swarm::{Swarm, ping_all};
use crate::usage;

const MINIONS: usize = 900;
const THIRD: Duration = Duration::from_secs(300);
const ROUND: Duration = Duration::from_millis(250);

/// The most of each that a third of the soak has seen.
#[derive(Default)]
struct Peaks {
    rounds: usize,
    memory: [u64; 2],
    descriptors: [usize; 2],
    store: u64,
}

pub fn run() {
    let fleet = Fleet::new();
    let master = usual_master(&fleet, Implementation::Saltire, "keep_jobs_seconds: 60");
    let mut swarm = Swarm::new(&fleet, &master, MINIONS, Dialect::Native);
    let mut site = Site::under(master, &fleet, "");
    swarm.link();
    swarm.wait_until_linked();
    let [first, second, last] = [(); 3].map(|()| third(&mut site, &mut swarm));

    let dropped = site.master.log().matches("Dropped a listener").count();
    let rounds = first.rounds + second.rounds + last.rounds;
    let title = format!("Soak: {rounds} pings of {MINIONS} minions, {dropped} listeners dropped");
    heading(&title, &["Peak", "Minutes 10-15", "Minutes 5-10", "Ratio", "Aim"]);
    let (peaks, aim) = ([last, second], Aim::AtMost(1.1));
    for (index, daemon) in ["Master", "Minion"].into_iter().enumerate() {
        let memory = peaks.each_ref().map(|it| Figure::Bytes(it.memory[index]));
        compare(&format!("{daemon}'s memory"), memory, aim);
        let [late, early] = peaks.each_ref().map(|it| it.descriptors[index]);
        let growth = aim.judge(late as f64 / early as f64, "x");
        row(&[&format!("{daemon}'s descriptors"), &late, &early, &growth]);
    }
    compare("Job store", peaks.each_ref().map(|it| Figure::Bytes(it.store)), aim);
}

fn third(site: &mut Site, swarm: &mut Swarm) -> Peaks {
    let (start, mut peaks) = (Instant::now(), Peaks::default());
    let pids = [site.master.pid(), site.minion.pid()];
    let bus = site.master.root().join("var/run/salt/master").join(PUB_SOCKET);
    let store = site.master.root().join("var/cache/salt/master/saltire/jobs.sqlite");
    let (mut stalled, mut dropped) = (None, 0);
    while start.elapsed() < THIRD {
        let round = Instant::now();
        // The master drops each in the end, so another takes over.
        let so_far = site.master.log().matches("Dropped a listener").count();
        if std::mem::replace(&mut dropped, so_far) < so_far || stalled.is_none() {
            stalled = Some(UnixStream::connect(&bus).unwrap());
        }
        swarm.churn();
        ping_all(&site.master, MINIONS + 1);
        site.salt().args(["cmd.run", "/bin/true"]).time().1.success();
        peaks.rounds += 1;
        peaks.store = peaks.store.max(store.metadata().unwrap().len());
        for (index, pid) in pids.into_iter().enumerate() {
            peaks.memory[index] = peaks.memory[index].max(usage::memory(pid));
            peaks.descriptors[index] = peaks.descriptors[index].max(usage::descriptors(pid));
        }
        sleep(ROUND.saturating_sub(round.elapsed()));
    }
    peaks
}
