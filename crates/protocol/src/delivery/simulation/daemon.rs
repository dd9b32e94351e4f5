//! The `salt-minion` daemon, which drives the ledger.

use std::collections::BTreeMap;

use super::context::{Context, Tick};
use super::faults::{Defect, Fault};
use super::host::Machine;
use super::journal::{Fuse, Header};
use super::network::{Down, LinkId, Up};
use super::oracle::{is_quick, result_of};
use crate::delivery::{Entry, JournalId, Ledger, Order, Reaction, Report, Ticket};

const RESEND_AFTER: Tick = 20;

pub struct Daemon {
    instance: u64,
    /// The id that it introduces itself with. A wipe under its feet does not change this.
    journal: JournalId,
    header: Header,
    ledger: Ledger,
    link: Option<LinkId>,
    is_linked: bool,
    /// The link before this one, on which orders may still arrive.
    former: Option<LinkId>,
    dials_at: Tick,
    /// Ended jobs, and when each is next to be sent.
    unacknowledged: BTreeMap<Ticket, Tick>,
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
        Some(Self {
            unacknowledged: ledger.tickets(Entry::Ended).into_iter().map(|it| (it, 0)).collect(),
            instance: cx.fresh(),
            link: None,
            is_linked: false,
            former: None,
            dials_at: 0,
            journal,
            header,
            ledger,
        })
    }

    pub fn tick(&mut self, machine: &mut Machine, cx: &mut Context) {
        if self.link.is_some_and(|link| cx.network.has_ended_for_minion(link)) {
            self.hang_up(cx);
        }
        if self.link.is_none() && cx.now >= self.dials_at {
            let (instance, journal) = (self.instance, self.journal);
            let is_twin = machine.inherited == Some(journal);
            self.link = machine.dial(Up::Hello { instance, journal, is_twin }, cx);
        }
        while let Some(link) = self.link.filter(|_| machine.fuse != Fuse::Blown)
            && let Some(message) = cx.network.receive_down(link)
        {
            self.take(message, link, machine, cx);
            self.send_ends(machine, cx);
        }
        while let Some(link) = self.former.filter(|_| self.is_linked && machine.fuse != Fuse::Blown)
            && let Some(Down::Order(order)) = cx.network.receive_down(link)
        {
            cx.oracle.faults.insert(Fault::OrderOnReplacedLink);
            self.obey(&order, machine, cx);
        }
        self.send_ends(machine, cx);
    }

    fn take(&mut self, message: Down, link: LinkId, machine: &mut Machine, cx: &mut Context) {
        match message {
            Down::Welcome => cx.network.send_up(link, Up::Subscribe),
            Down::Linked => {
                cx.note(&machine, format_args!("has link {link}"));
                self.is_linked = true;
                self.unacknowledged.values_mut().for_each(|due| *due = 0);
            }
            Down::Duplicate { same_journal } => {
                if same_journal {
                    cx.oracle.faults.insert(Fault::TwinRenamed);
                    machine.journal(&mut self.header, cx).change_id().ok();
                    self.journal = machine.disk.id(&self.header);
                }
                self.hang_up(cx);
            }
            Down::Order(order) => self.obey(&order, machine, cx),
            _ => unreachable!("a daemon asks for nothing else"),
        }
    }

    pub fn hang_up(&mut self, cx: &mut Context) {
        let link = self.link.take().inspect(|link| cx.network.cut(*link));
        if std::mem::take(&mut self.is_linked) {
            self.former = link;
        }
        self.dials_at = cx.after(0..=4);
    }

    fn obey(&mut self, order: &Order, machine: &mut Machine, cx: &mut Context) {
        let (ticket, verb) = match *order {
            Order::Run { ticket, .. } => (ticket, "run"),
            Order::Withdraw { ticket, .. } => (ticket, "withdraw"),
            Order::Acknowledge { ticket } => (ticket, "stop sending"),
            Order::Relay(_) => unreachable!("this is no syndic"),
        };
        if cx.has(Defect::OrdersNotDeduplicated) {
            self.ledger = Ledger::new(BTreeMap::new(), BTreeMap::new(), machine.keep);
        }
        let reaction =
            self.ledger.obey(order, is_quick, &mut machine.journal(&mut self.header, cx));
        cx.note(&machine, format_args!("is told to {verb} {ticket}: {reaction:?}"));
        if machine.fuse == Fuse::Blown {
            return;
        }
        let (Order::Run { job, .. } | Order::Withdraw { job, .. }) = order else {
            if self.ledger.entry(ticket) != Some(Entry::Ended) {
                self.unacknowledged.remove(&ticket);
            }
            return;
        };
        let report = match reaction {
            Reaction::Start => {
                machine.spawn(ticket, job, cx);
                Report::Accepted
            }
            Reaction::Answer => {
                cx.oracle.started(ticket, &machine.minion, job);
                Report::Returned(result_of(ticket, job))
            }
            Reaction::Report(report) => report,
            Reaction::Nothing => return,
        };
        self.outlet().inspect(|link| cx.network.send_up(*link, Up::Report(ticket, report)));
    }

    /// A job's process is gone. The daemon sees that only of the jobs that it knows.
    pub fn ended(&mut self, ticket: Ticket) {
        if self.ledger.entry(ticket) == Some(Entry::Running) {
            self.ledger.ended(ticket);
            self.unacknowledged.insert(ticket, 0);
        }
    }

    fn send_ends(&mut self, machine: &Machine, cx: &mut Context) {
        let Some(link) = self.outlet().filter(|_| machine.fuse != Fuse::Blown) else { return };
        let now = cx.now;
        for (ticket, due) in self.unacknowledged.iter_mut().filter(|(_, due)| **due <= now) {
            *due = if cx.has(Defect::ResultsNotResent) { Tick::MAX } else { now + RESEND_AFTER };
            let report = machine.disk.result(*ticket).map_or(Report::Interrupted, Report::Returned);
            cx.network.send_up(link, Up::Report(*ticket, report));
        }
    }

    fn outlet(&self) -> Option<LinkId> {
        self.link.filter(|_| self.is_linked)
    }

    pub fn is_linked_and_idle(&self, cx: &Context) -> bool {
        self.outlet().is_some_and(|link| cx.network.is_whole(link))
            && self.unacknowledged.is_empty()
    }
}
