//! One run: a spell of jobs and faults, and then calm, in which everything must settle.

use jiff::SignedDuration;

use super::context::{Context, Tick};
use super::faults::Fault;
use super::host::Host;
use super::journal::{Disk, Fuse};
use super::keeper::{Submission, Task};
use super::layout::Layout;
use super::master::Master;
use super::oracle::{Invariant, QUICK};
use crate::delivery::Roll;

const STORM: Tick = 200;
const TIME_TO_SETTLE: Tick = 600;
/// Further than any deadline is, whatever the clocks have done.
const LONG_AFTER: i64 = 100_000_000;

pub struct World {
    layout: &'static Layout,
    pub masters: Vec<Master>,
    pub hosts: Vec<Host>,
    pub cx: Context,
}

impl World {
    pub fn new(layout: &'static Layout, mut cx: Context) -> Self {
        let masters =
            (0..layout.masters.len()).map(|it| Master::new(layout, it, &mut cx)).collect();
        let keep = cx.dice.pick(&[1, 3, 1000, 1000]);
        let hosts = layout.minions.iter().enumerate().map(|(number, (id, masters))| {
            Host::new(number, id.parse().unwrap(), masters, Disk::new(&mut cx), keep)
        });
        Self { layout, masters, hosts: hosts.collect(), cx }
    }

    /// Stops at the first violation.
    pub fn run(mut self) -> Context {
        if self.storm().and_then(|()| self.calm()).is_some() {
            let (masters, oracle) = (&self.masters, &mut self.cx.oracle);
            oracle.audit(|origin, ticket, minion| masters[origin].store.has_result(ticket, minion));
            for (ticket, minion, state) in masters.iter().flat_map(|it| it.store.verdicts()) {
                oracle.told(ticket, &minion, state);
                oracle.endings.insert(state.name());
            }
        }
        self.cx
    }

    /// Each seed has its own few kinds of fault: with all at once, the drastic would hide the subtle.
    fn storm(&mut self) -> Option<()> {
        let dice = &mut self.cx.dice;
        let (kinds, injected) = (dice.pick(&[3, 5, 8, 20]), Fault::injected(self.layout));
        let faults = match dice.percent(30) {
            true => dice.pick(Fault::conspiracies(self.layout)).to_vec(),
            false => (0..kinds).map(|_| dice.pick(&injected)).collect(),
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

    /// On any master, a syndic's too.
    fn publish(&mut self, bystander_rate: u32) {
        let dice = &mut self.cx.dice;
        let master = dice.below(self.masters.len());
        let mut targets = self.layout.reach_of(master);
        targets.retain(|_| dice.percent(80));
        let submission = Submission {
            function: if dice.percent(10) { QUICK } else { "cmd.run" },
            targets,
            deliver_within: SignedDuration::from_millis(
                dice.pick(&[0, 300, 1500, 5000, 7_200_000]),
            ),
            reaches_bystanders: self.masters.len() == 1 && dice.percent(bystander_rate),
        };
        self.masters[master].ask(Task::Publish(submission));
    }

    fn accept_keys(&mut self) {
        for (number, master) in self.masters.iter_mut().enumerate() {
            master.accepted.extend(self.layout.members_of(number));
        }
    }

    fn calm(&mut self) -> Option<()> {
        self.accept_keys();
        self.masters.iter_mut().for_each(|it| it.store.crashes_at_next_commit = false);
        self.hosts.iter_mut().for_each(|host| host.machine.fuse = Fuse::Unlit);
        self.settle("faults stop", |host| !host.has_salt_installed)?;

        // A Salt minion cannot say what became of the jobs that its daemon had.
        if self.hosts.iter().any(|host| host.has_salt_installed) {
            self.masters[0].skew += LONG_AFTER;
            self.masters[0].ask(Task::Abandon(SignedDuration::from_hours(24)));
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
        let cloned: Vec<_> = self.hosts[self.layout.minions.len()..]
            .iter()
            .map(|it| it.machine.minion.clone())
            .collect();
        for minion in cloned {
            let is_in = |it: &Host| it.machine.minion == minion && it.is_linked_and_idle(&self.cx);
            let retired = self.hosts.iter().position(is_in).unwrap();
            self.hosts.remove(retired).lose_power(&mut self.cx);
        }
        self.settle("each id has one host", |_| true)?;

        // A job's way through a syndic stays open for as long as the job is offered.
        self.masters.iter_mut().for_each(|master| master.skew += LONG_AFTER);
        self.run_until("every deadline has passed", |this| {
            this.rolls().flat_map(|roll| roll.legs.values()).all(|leg| !leg.state.is_open())
        })
    }

    /// Runs until no job is running or unacknowledged, or open on a host that `must_close` them.
    fn settle(&mut self, occasion: &str, must_close: impl Fn(&Host) -> bool) -> Option<()> {
        self.run_until(occasion, |this| {
            this.hosts.iter().all(|it| this.is_settled(it, must_close(it)))
                && this.rolls().flat_map(Roll::gaps).all(|gap| !gap.standing.state.is_open())
        })
    }

    fn run_until(&mut self, occasion: &str, is_done: impl Fn(&Self) -> bool) -> Option<()> {
        self.cx.note("CALM", format_args!("{occasion}"));
        for _ in 0..TIME_TO_SETTLE {
            if self.masters.iter().all(|it| it.is_idle(&self.cx)) && is_done(self) {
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
        let mut paths = self.rolls().flat_map(|roll| roll.paths(minion));
        host.machine.running().next().is_none()
            && namesakes.any(|it| it.is_linked_and_idle(&self.cx))
            && !(must_close && paths.any(|path| path.standing.state.is_open()))
    }

    fn rolls(&self) -> impl Iterator<Item = &Roll> {
        self.masters.iter().flat_map(|master| master.store.rolls())
    }

    fn tick(&mut self) -> Option<()> {
        self.cx.advance();
        self.masters.iter_mut().for_each(|master| master.tick(&mut self.cx));
        self.hosts.iter_mut().for_each(|host| host.tick(&mut self.cx));
        self.cx.oracle.violation.is_none().then_some(())
    }
}
