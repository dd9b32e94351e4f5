//! A minion's host: its disk and jobs, and either our daemon or a Salt minion.

use std::fmt;
use std::sync::Arc;

use super::context::{Context, Tick};
use super::daemon::Daemon;
use super::faults::Fault;
use super::journal::{Disk, Fuse, Header, OpenJournal};
use super::network::{Down, LinkId, Node, Sealed, Up};
use super::oracle::result_of;
use crate::MinionId;
use crate::delivery::{JournalId, Ticket};
use crate::job::Job;

struct Process {
    ticket: Ticket,
    job: Arc<Job>,
    /// Until it has started, it dies with the daemon.
    has_started: bool,
    next_step: Tick,
    /// On which it has sent a result that it could not journal.
    link: Option<LinkId>,
}

/// What outlasts a daemon.
pub struct Machine {
    pub number: usize,
    pub minion: MinionId,
    pub masters: &'static [usize],
    pub disk: Disk,
    pub keep: usize,
    /// For a clone, the journal id that its original had.
    pub inherited: Option<JournalId>,
    pub fuse: Fuse,
    processes: Vec<Process>,
}

impl fmt::Display for Machine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}@{}", self.minion, self.number)
    }
}

impl Machine {
    pub fn journal<'a>(
        &'a mut self,
        header: &'a mut Header,
        cx: &'a mut Context,
    ) -> OpenJournal<'a> {
        OpenJournal { minion: &self.minion, header, disk: &mut self.disk, fuse: &mut self.fuse, cx }
    }

    pub fn dial(&self, master: usize, first: Up, cx: &mut Context) -> Option<LinkId> {
        cx.network.dial((Node::Host(self.number), master), &self.minion, first)
    }

    pub fn spawn(&mut self, ticket: Ticket, job: &Arc<Job>, cx: &mut Context) {
        let (job, next_step) = (Arc::clone(job), cx.after(0..=1));
        self.processes.push(Process { ticket, job, has_started: false, next_step, link: None });
    }

    pub fn running(&self) -> impl Iterator<Item = Ticket> {
        self.processes.iter().map(|process| process.ticket)
    }

    /// Says whether the process is done.
    fn step(&mut self, process: &mut Process, cx: &mut Context) -> bool {
        let Process { ticket, ref job, .. } = *process;
        if !std::mem::replace(&mut process.has_started, true) {
            cx.note(&self, format_args!("STARTS {ticket}"));
            cx.oracle.started(ticket, &self.minion, job);
            cx.oracle.set_alive(ticket, &self.minion, true);
            let longest = cx.dice.pick(&[2, 10, 40]);
            process.next_step = cx.after(1..=longest);
            return false;
        }
        if let Some(link) = process.link.take() {
            let reply = cx.network.receive_down(link);
            cx.network.cut(link);
            if matches!(reply, Some(Down::Stored)) {
                cx.oracle.faults.insert(Fault::ResultBypassesJournal);
                return true;
            }
        }
        if self.disk.write_result(ticket, result_of(ticket, job), cx).is_ok() {
            cx.note(&self, format_args!("journals the result of {ticket}"));
            cx.oracle.journalled(ticket, &self.minion, self.number);
            return true;
        }
        process.link =
            self.dial(cx.dice.pick(self.masters), Up::Return(result_of(ticket, job)), cx);
        process.next_step = cx.now + 6;
        false
    }
}

/// A Salt minion. It signs in when it cannot open a broadcast, and runs whatever it can open.
#[derive(Default)]
struct Salt {
    link: Option<LinkId>,
    key: Option<u64>,
    /// The latest key that it has seen in use on this link.
    needed_key: Option<u64>,
    heard: Vec<Sealed>,
    signs_in_at: Tick,
}

impl Salt {
    fn tick(&mut self, machine: &Machine, cx: &mut Context) {
        if self.link.is_none_or(|link| cx.network.has_ended_for_minion(link)) {
            (self.link, self.needed_key) =
                (machine.dial(machine.masters[0], Up::SubscribeClassic, cx), None);
        }
        let Some(link) = self.link else { return };
        while let Some(message) = cx.network.receive_down(link) {
            match message {
                Down::Nudge(key) => self.needed_key = Some(key),
                Down::Broadcast(sealed) => {
                    self.needed_key = Some(sealed.key);
                    self.heard.push(sealed);
                }
                Down::BroadcastKey(key) => self.key = self.key.max(Some(key)),
                _ => {}
            }
        }
        self.heard.retain(|sealed| Some(sealed.key) >= self.key);
        for Sealed { ticket, job, .. } in self.heard.extract_if(.., |it| Some(it.key) == self.key) {
            cx.note(machine, format_args!("STARTS {ticket}, as a Salt minion"));
            cx.oracle.started(ticket, &machine.minion, &job);
            // Salt loses a result whenever it is stopped or cut off before the job ends.
            if cx.dice.percent(40) {
                cx.network.send_up(link, Up::Return(result_of(ticket, &job)));
            }
        }
        if self.key < self.needed_key && cx.now >= self.signs_in_at {
            self.signs_in_at = cx.now + 5;
            cx.network.send_up(link, Up::SignInClassic);
        }
    }
}

enum Service {
    StartsAt(Tick),
    Daemon(Box<Daemon>),
    Salt(Salt),
}

pub struct Host {
    pub machine: Machine,
    pub has_salt_installed: bool,
    service: Service,
}

impl Host {
    pub fn new(
        number: usize,
        minion: MinionId,
        masters: &'static [usize],
        disk: Disk,
        keep: usize,
    ) -> Self {
        let (inherited, processes) = Default::default();
        let fuse = Fuse::Unlit;
        let machine = Machine { number, minion, masters, disk, keep, inherited, fuse, processes };
        Self { machine, has_salt_installed: false, service: Service::StartsAt(0) }
    }

    pub fn tick(&mut self, cx: &mut Context) {
        let machine = &mut self.machine;
        match &mut self.service {
            Service::StartsAt(time) if cx.now < *time => {}
            Service::StartsAt(_) if self.has_salt_installed => {
                self.service = Service::Salt(Salt::default())
            }
            Service::StartsAt(_) => {
                if let Some(daemon) = Daemon::start(machine, cx) {
                    self.service = Service::Daemon(Box::new(daemon));
                }
            }
            Service::Daemon(daemon) => daemon.tick(machine, cx),
            Service::Salt(salt) => salt.tick(machine, cx),
        }
        if machine.fuse == Fuse::Blown {
            machine.fuse = Fuse::Unlit;
            cx.oracle.faults.insert(Fault::MinionCrashInWrite);
            if cx.dice.percent(50) { self.stop_service(cx) } else { self.lose_power(cx) }
        }
        self.end_processes(cx, |machine, it, cx| it.next_step <= cx.now && machine.step(it, cx));
    }

    pub fn stop_service(&mut self, cx: &mut Context) {
        cx.note(&self.machine, format_args!("has no daemon"));
        match std::mem::replace(&mut self.service, Service::StartsAt(cx.after(1..=8))) {
            Service::Daemon(mut daemon) => daemon.stop(cx),
            Service::Salt(Salt { link: Some(link), .. }) => cx.network.cut(link),
            _ => {}
        }
        self.machine.processes.retain(|process| process.has_started);
    }

    pub fn lose_power(&mut self, cx: &mut Context) {
        self.stop_service(cx);
        cx.note(&self.machine, format_args!("has lost power"));
        self.end_processes(cx, |_, _, _| true);
        self.machine.disk.lose_power(cx);
    }

    /// Says whether there was one.
    pub fn kill_a_job(&mut self, cx: &mut Context) -> bool {
        let victim = self.machine.running().next();
        self.end_processes(cx, |_, process, _| Some(process.ticket) == victim);
        victim.is_some()
    }

    fn end_processes(
        &mut self,
        cx: &mut Context,
        ends: impl Fn(&mut Machine, &mut Process, &mut Context) -> bool,
    ) {
        let mut processes = std::mem::take(&mut self.machine.processes);
        processes.retain_mut(|process| {
            if !ends(&mut self.machine, process, cx) {
                return true;
            }
            cx.oracle.set_alive(process.ticket, &self.machine.minion, false);
            process.link.inspect(|link| cx.network.cut(*link));
            if let Service::Daemon(daemon) = &mut self.service {
                daemon.ended(process.ticket);
            }
            false
        });
        self.machine.processes = processes;
    }

    pub fn is_linked_and_idle(&self, cx: &Context) -> bool {
        match &self.service {
            Service::StartsAt(_) => false,
            Service::Daemon(daemon) => daemon.is_linked_and_idle(cx),
            Service::Salt(Salt { link, key, needed_key, .. }) => {
                link.is_some_and(|link| cx.network.is_whole(link))
                    && needed_key.is_some()
                    && key >= needed_key
            }
        }
    }
}
