//! One run: a spell of jobs and faults, and then calm, in which everything must settle.

use jiff::SignedDuration;

use super::context::{Context, Tick};
use super::faults::Fault;
use super::host::Host;
use super::journal::{Disk, Fuse};
use super::keeper::{Submission, Task};
use super::master::Master;
use super::oracle::{Invariant, QUICK};
use crate::MinionId;
use crate::delivery::Audience;

/// Few, so that faults meet.
const MINIONS: [&str; 2] = ["a", "b"];
const STORM: Tick = 200;
const TIME_TO_SETTLE: Tick = 400;

pub struct World {
    pub master: Master,
    pub hosts: Vec<Host>,
    pub cx: Context,
}

impl World {
    pub fn new(mut cx: Context) -> Self {
        let minions: [MinionId; 2] = MINIONS.map(|id| id.parse().unwrap());
        let master = Master::new(minions.iter().cloned().collect(), &mut cx);
        let keep = cx.dice.pick(&[1, 3, 1000, 1000]);
        let hosts = minions.into_iter().enumerate();
        let hosts =
            hosts.map(|(number, id)| Host::new(number, id, Disk::new(&mut cx), keep)).collect();
        Self { master, hosts, cx }
    }

    /// Stops at the first violation.
    pub fn run(mut self) -> Context {
        if self.storm().and_then(|()| self.calm()).is_some() {
            let (store, oracle) = (&self.master.store, &mut self.cx.oracle);
            oracle.audit(|ticket, minion| store.has_result(ticket, minion));
            oracle.endings.extend(store.states().map(|(_, state)| state.name()));
        }
        self.cx
    }

    /// Each seed has its own few kinds of fault: with all at once, the drastic would hide the subtle.
    fn storm(&mut self) -> Option<()> {
        let dice = &mut self.cx.dice;
        let kinds = dice.pick(&[3, 5, 8, 20]);
        let faults = match dice.percent(30) {
            true => dice.pick(&Fault::CONSPIRACIES).to_vec(),
            false => (0..kinds).map(|_| dice.pick(&Fault::INJECTED)).collect(),
        };
        let (fault_rate, bystander_rate) = (dice.pick(&[8, 15, 30]), dice.pick(&[0, 30, 100]));
        for _ in 0..STORM {
            if self.cx.dice.percent(15) {
                self.publish(bystander_rate);
            }
            if self.cx.dice.percent(fault_rate) {
                let fault = self.cx.dice.pick(&faults);
                self.inject(fault);
            }
            if self.cx.dice.percent(10) {
                self.accept_keys();
            }
            self.tick()?;
        }
        Some(())
    }

    fn publish(&mut self, bystander_rate: u32) {
        let dice = &mut self.cx.dice;
        let minions: Vec<_> =
            self.master.accepted.iter().filter(|_| dice.percent(80)).cloned().collect();
        let given_up = minions.iter().filter(|_| dice.percent(10)).cloned().collect();
        if !minions.is_empty() {
            self.master.ask(Task::Publish(Submission {
                function: if dice.percent(10) { QUICK } else { "cmd.run" },
                audience: Audience { minions, given_up },
                deliver_within: SignedDuration::from_millis(
                    dice.pick(&[0, 300, 1500, 5000, 7_200_000]),
                ),
                reaches_bystanders: dice.percent(bystander_rate),
            }));
        }
    }

    fn accept_keys(&mut self) {
        self.master.accepted.extend(self.hosts.iter().map(|host| host.machine.minion.clone()));
    }

    fn calm(&mut self) -> Option<()> {
        self.accept_keys();
        self.master.store.crashes_at_next_commit = false;
        self.hosts.iter_mut().for_each(|host| host.machine.fuse = Fuse::Unlit);
        self.settle("faults stop", |host| !host.has_salt_installed)?;

        // A Salt minion cannot say what became of the jobs that its daemon had.
        if self.hosts.iter().any(|host| host.has_salt_installed) {
            self.master.skew += 100_000_000;
            self.master.ask(Task::Abandon(SignedDuration::from_hours(24)));
            self.settle("old jobs are abandoned", |_| true)?;
        }

        // Only a daemon can send what a journal holds. One that started after a wipe does not know
        // of the jobs that were then running, and finds their results when it next starts.
        let was_wiped = self.cx.oracle.faults.contains(&Fault::Wipe);
        for host in &mut self.hosts {
            host.machine.inherited = None;
            if std::mem::take(&mut host.has_salt_installed) || was_wiped {
                host.stop_service(&mut self.cx);
            }
        }
        self.settle("every host has a daemon", |_| true)?;

        // Of two hosts with one id, the one that has been shut out now has its turn.
        let cloned: Vec<_> =
            self.hosts[MINIONS.len()..].iter().map(|it| it.machine.minion.clone()).collect();
        for minion in cloned {
            let is_in = |it: &Host| it.machine.minion == minion && it.is_linked_and_idle(&self.cx);
            let retired = self.hosts.iter().position(is_in).unwrap();
            self.hosts.remove(retired).lose_power(&mut self.cx);
        }
        self.settle("each id has one host", |_| true)
    }

    /// Runs until no job is running or unacknowledged, or open on a host that `must_close` them.
    fn settle(&mut self, occasion: &str, must_close: impl Fn(&Host) -> bool) -> Option<()> {
        self.cx.note("CALM", format_args!("{occasion}"));
        for _ in 0..TIME_TO_SETTLE {
            if self.master.is_idle(&self.cx)
                && self.hosts.iter().all(|it| self.is_settled(it, must_close(it)))
            {
                return Some(());
            }
            self.tick()?;
        }
        self.cx.oracle.violated(Invariant::Settles, format!("not after {occasion}"));
        None
    }

    fn is_settled(&self, host: &Host, must_close: bool) -> bool {
        let minion = &host.machine.minion;
        let mut namesakes = self.hosts.iter().filter(|it| it.machine.minion == *minion);
        let mut states = self.master.store.states();
        host.machine.running().next().is_none()
            && namesakes.any(|it| it.is_linked_and_idle(&self.cx))
            && !(must_close && states.any(|(id, state)| state.is_open() && id == minion))
    }

    fn tick(&mut self) -> Option<()> {
        self.cx.advance();
        self.master.tick(&mut self.cx);
        self.hosts.iter_mut().for_each(|host| host.tick(&mut self.cx));
        self.cx.oracle.violation.is_none().then_some(())
    }
}
