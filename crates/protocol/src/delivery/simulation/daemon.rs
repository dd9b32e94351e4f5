//! The `salt-minion` daemon, which drives the ledger and the courier.

use std::collections::BTreeMap;
use std::time::Duration;

use super::context::{Context, MICROSECONDS_PER_TICK, Tick};
use super::faults::{Defect, Fault};
use super::host::Machine;
use super::journal::{Fuse, Header};
use super::network::{Down, LinkId, Up};
use super::oracle::{is_quick, result_of};
use crate::delivery::{Courier, Entry, JournalId, Ledger, Order, Reaction, Report, Ticket};

/// The way to one master.
#[derive(Clone, Copy, Default)]
struct Uplink {
    link: Option<LinkId>,
    is_linked: bool,
    /// The link before this one, on which orders may still arrive.
    former: Option<LinkId>,
    dials_at: Tick,
}

pub struct Daemon {
    instance: u64,
    started: Tick,
    /// The id that it introduces itself with. A wipe under its feet does not change this.
    journal: JournalId,
    header: Header,
    ledger: Ledger,
    courier: Courier,
    uplinks: BTreeMap<usize, Uplink>,
}

impl Daemon {
    /// Fails if it needs a new journal and cannot write one.
    pub fn start(machine: &mut Machine, cx: &mut Context) -> Option<Self> {
        let mut header = machine.disk.header().cloned().unwrap_or_default();
        let locked: Vec<_> = machine.running().collect();
        let entries = machine.journal(&mut header, cx).entries(|it| locked.contains(&it))?;
        let ledger = Ledger::new(entries, header.floors.clone(), machine.keep);
        let journal = machine.disk.id(&header);
        cx.note(&machine, format_args!("starts its daemon, with {journal:?}"));

        let (mut courier, ended) = (Courier::default(), ledger.tickets(Entry::Ended));
        for ticket in ledger.tickets(Entry::Running).iter().chain(&ended) {
            let own = machine.disk.recipient(*ticket);
            courier.owe(*ticket, own.filter(|_| !cx.has(Defect::RecipientNotJournalled)));
        }
        ended.into_iter().for_each(|ticket| courier.ended(ticket));
        let uplinks = machine.masters.iter().map(|it| (*it, Uplink::default())).collect();
        Some(Self {
            instance: cx.fresh(),
            started: cx.now,
            journal,
            header,
            ledger,
            courier,
            uplinks,
        })
    }

    pub fn tick(&mut self, machine: &mut Machine, cx: &mut Context) {
        for &master in machine.masters {
            self.attend(master, machine, cx);
        }
        self.send_ends(machine, cx);
    }

    fn attend(&mut self, master: usize, machine: &mut Machine, cx: &mut Context) {
        if self.uplink(master).link.is_some_and(|link| cx.network.has_ended_for_minion(link)) {
            self.hang_up(master, cx);
        }
        if self.uplink(master).link.is_none() && cx.now >= self.uplink(master).dials_at {
            let (instance, journal) = (self.instance, self.journal);
            let is_twin = machine.inherited == Some(journal);
            let hello = Up::Hello { instance, journal, is_twin, is_syndic: false };
            self.uplink(master).link = machine.dial(master, hello, cx);
        }
        while let Some(link) = self.uplink(master).link.filter(|_| machine.fuse != Fuse::Blown)
            && let Some(message) = cx.network.receive_down(link)
        {
            self.take(message, (master, link), machine, cx);
            self.send_ends(machine, cx);
        }
        while let Uplink { former: Some(link), is_linked: true, .. } = *self.uplink(master)
            && machine.fuse != Fuse::Blown
            && let Some(Down::Order(order)) = cx.network.receive_down(link)
        {
            cx.oracle.faults.insert(Fault::OrderOnReplacedLink);
            self.obey(master, &order, machine, cx);
            self.send_ends(machine, cx);
        }
    }

    fn take(
        &mut self,
        message: Down,
        (master, link): (usize, LinkId),
        machine: &mut Machine,
        cx: &mut Context,
    ) {
        match message {
            Down::Welcome => cx.network.send_up(link, Up::Subscribe),
            Down::Linked => {
                cx.note(&machine, format_args!("has link {link}, to master {master}"));
                self.uplink(master).is_linked = true;
                self.courier.linked(master);
            }
            Down::Duplicate { same_journal } => {
                if same_journal {
                    cx.oracle.faults.insert(Fault::TwinRenamed);
                    machine.journal(&mut self.header, cx).change_id().ok();
                    self.journal = machine.disk.id(&self.header);
                }
                self.hang_up(master, cx);
            }
            Down::Order(order) => self.obey(master, &order, machine, cx),
            _ => unreachable!("a daemon asks for nothing else"),
        }
    }

    pub fn stop(&mut self, cx: &mut Context) {
        self.uplinks.values().filter_map(|it| it.link).for_each(|link| cx.network.cut(link));
    }

    fn hang_up(&mut self, master: usize, cx: &mut Context) {
        self.courier.unlinked(master, self.uptime(cx));
        let uplink = self.uplink(master);
        let link = uplink.link.take().inspect(|link| cx.network.cut(*link));
        if std::mem::take(&mut uplink.is_linked) {
            uplink.former = link;
        }
        uplink.dials_at = cx.after(0..=4);
    }

    fn obey(&mut self, master: usize, order: &Order, machine: &mut Machine, cx: &mut Context) {
        let (ticket, job, verb) = match order {
            Order::Run { ticket, job } => (*ticket, job, "run"),
            Order::Withdraw { ticket, job } => (*ticket, job, "withdraw"),
            Order::Acknowledge { ticket } => {
                cx.note(
                    &machine,
                    format_args!("hears that master {master} has the end of {ticket}"),
                );
                let own = machine.disk.recipient(*ticket);
                cx.oracle
                    .faults
                    .extend(own.filter(|it| *it != master).map(|_| Fault::EndTakenByAnother));
                return self.courier.acknowledged(*ticket, master);
            }
            Order::Relay(_) => unreachable!("this is no syndic"),
        };
        if cx.has(Defect::OrdersNotDeduplicated) {
            self.ledger = Ledger::new(BTreeMap::new(), BTreeMap::new(), machine.keep);
        }
        assert!(self.courier.asked(ticket, master), "no ticket here is a classic one");
        if self.ledger.entry(ticket).is_none() {
            machine.disk.recipients.insert(ticket, master);
        }
        let reaction =
            self.ledger.obey(order, is_quick, &mut machine.journal(&mut self.header, cx));
        cx.note(
            &machine,
            format_args!("is told by master {master} to {verb} {ticket}: {reaction:?}"),
        );
        if machine.fuse == Fuse::Blown {
            return;
        }
        let report = match reaction {
            Reaction::Start => {
                self.courier.owe(ticket, Some(master));
                machine.spawn(ticket, job, cx);
                Report::Accepted
            }
            Reaction::Answer => {
                cx.oracle.started(ticket, &machine.minion, job);
                Report::Answered(result_of(ticket, job))
            }
            Reaction::Report(report) => report,
            Reaction::Nothing => return,
        };
        self.outlet(master).inspect(|link| cx.network.send_up(*link, Up::Report(ticket, report)));
    }

    /// A job's process is gone. The daemon sees that only of the jobs that it knows.
    pub fn ended(&mut self, ticket: Ticket) {
        self.ledger.ended(ticket);
        self.courier.ended(ticket);
    }

    /// Sends the ends that are due, and drops those that are paid.
    fn send_ends(&mut self, machine: &mut Machine, cx: &mut Context) {
        if machine.fuse == Fuse::Blown || !self.courier.has_ends() {
            return;
        }
        let (now, is_idle) = (self.uptime(cx), !cx.has(Defect::ResultsNotResent));
        for &master in machine.masters {
            while let Some(link) = self.outlet(master)
                && let Some(ticket) = self.courier.take_due(master, now, is_idle)
            {
                let end = machine.disk.result(ticket).map_or(Report::Interrupted, Report::Returned);
                cx.network.send_up(link, Up::Report(ticket, end));
            }
        }
        for ticket in self.courier.paid() {
            let order = Order::Acknowledge { ticket };
            self.ledger.obey(&order, is_quick, &mut machine.journal(&mut self.header, cx));
            if self.ledger.entry(ticket) != Some(Entry::Ended) {
                self.courier.forget(ticket);
            }
        }
    }

    fn uptime(&self, cx: &Context) -> Duration {
        Duration::from_micros(MICROSECONDS_PER_TICK as u64) * (cx.now - self.started)
    }

    fn uplink(&mut self, master: usize) -> &mut Uplink {
        self.uplinks.get_mut(&master).unwrap()
    }

    fn outlet(&self, master: usize) -> Option<LinkId> {
        let uplink = self.uplinks[&master];
        uplink.link.filter(|_| uplink.is_linked)
    }

    pub fn is_linked_and_idle(&self, cx: &Context) -> bool {
        self.uplinks.keys().all(|it| self.outlet(*it).is_some_and(|link| cx.network.is_whole(link)))
            && self.ledger.tickets(Entry::Ended).is_empty()
    }
}
