//! The minion's half: what its journal knows, and so what to do with each order.

use std::collections::{BTreeMap, VecDeque};
use std::fmt::Display;

use super::{Order, Report, Ticket};
use crate::Jid;
use crate::job::Job;

/// What a journal holds for one ticket.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    /// Accepted. Its process may be alive.
    Running,
    /// Its process is gone. The result, or the lack of one, waits to be acknowledged.
    Ended,
    Acknowledged,
    /// It never starts. That is promised only once the record has been written afresh.
    Refused,
}

/// Stable storage. A method that succeeds has made its change durable, unless it says otherwise.
pub trait Journal {
    type Error: Display;

    fn accept(&mut self, ticket: Ticket, job: &Job) -> Result<(), Self::Error>;
    fn refuse(&mut self, ticket: Ticket) -> Result<(), Self::Error>;
    /// Drops a job's content and keeps its ticket. If a crash undoes this, a result is sent again.
    fn acknowledge(&mut self, ticket: Ticket) -> Result<(), Self::Error>;
    /// Records `floors`, and only then drops `tickets`.
    fn prune(&mut self, floors: &BTreeMap<u64, i64>, tickets: &[Ticket])
    -> Result<(), Self::Error>;
}

#[derive(Debug, PartialEq)]
pub enum Reaction {
    /// The job is journalled: report it as accepted, and start it.
    Start,
    /// Run the job here and now, and report its result. It only reads, so it needs no record.
    Answer,
    Report(Report),
    Nothing,
}

pub struct Ledger {
    entries: BTreeMap<Ticket, Entry>,
    /// For each origin, the highest serial that has been pruned.
    floors: BTreeMap<u64, i64>,
    /// Tickets that need nothing more, oldest first.
    settled: VecDeque<Ticket>,
    keep: usize,
}

impl Ledger {
    /// At least `keep` settled tickets are remembered one by one.
    pub fn new(entries: BTreeMap<Ticket, Entry>, floors: BTreeMap<u64, i64>, keep: usize) -> Self {
        let settled =
            entries.iter().filter(|(_, it)| matches!(it, Entry::Acknowledged | Entry::Refused));
        Self { settled: settled.map(|(ticket, _)| *ticket).collect(), entries, floors, keep }
    }

    /// `is_quick` says whether a job may run unjournalled.
    pub fn obey(
        &mut self,
        order: &Order,
        is_quick: impl Fn(&Job) -> bool,
        journal: &mut impl Journal,
    ) -> Reaction {
        let (ticket, job) = match order {
            Order::Run { ticket, job } | Order::Withdraw { ticket, job } => (ticket, job),
            Order::Acknowledge { ticket } => return self.acknowledge(*ticket, journal),
            Order::Relay(_) => return Reaction::Nothing,
        };
        let run = matches!(order, Order::Run { .. });
        // Where serials come in no order, one below the floor is most likely new. That is reason
        // enough to run it, but not to promise that it never ran.
        let is_pruned = (ticket.is_in_series() || !run)
            && self.floors.get(&ticket.origin).is_some_and(|floor| ticket.serial <= *floor);
        let recorded = match self.entries.get(ticket) {
            Some(Entry::Running) => return Reaction::Report(Report::Accepted),
            // An end is sent unasked, again and again until it is acknowledged.
            Some(Entry::Ended) => return Reaction::Nothing,
            // The record may be one whose writing failed, or was cut short before it was synced.
            Some(Entry::Refused) => {
                journal.refuse(*ticket).map(|()| Reaction::Report(Report::Refused))
            }
            Some(Entry::Acknowledged) => return Reaction::Report(Report::Forgotten),
            None if run && is_quick(job) => return Reaction::Answer,
            // A missing record proves nothing if there may have been one, or never would be.
            None if is_pruned || is_quick(job) || self.has_twin(*ticket, &job.jid) => {
                return Reaction::Report(Report::Forgotten);
            }
            None if run => journal.accept(*ticket, job).map(|()| {
                self.entries.insert(*ticket, Entry::Running);
                Reaction::Start
            }),
            None => {
                let written = journal.refuse(*ticket);
                // Even a write that fails may leave its record, so the job must not start now.
                self.settle(*ticket, Entry::Refused, journal);
                written.map(|()| Reaction::Report(Report::Refused))
            }
        };
        recorded.unwrap_or_else(|error| Reaction::Report(Report::CannotJournal(error.to_string())))
    }

    /// The job's process is gone, with or without a result.
    pub fn ended(&mut self, ticket: Ticket) {
        if let Some(entry @ Entry::Running) = self.entries.get_mut(&ticket) {
            *entry = Entry::Ended;
        }
    }

    pub fn entry(&self, ticket: Ticket) -> Option<Entry> {
        self.entries.get(&ticket).copied()
    }

    /// The tickets that have this entry, oldest first.
    pub fn tickets(&self, entry: Entry) -> Vec<Ticket> {
        self.entries.iter().filter(|(_, it)| **it == entry).map(|(ticket, _)| *ticket).collect()
    }

    /// Whether the same job has come by another path. A classic hop drops its ticket and keeps its jid.
    fn has_twin(&self, ticket: Ticket, jid: &Jid) -> bool {
        if ticket.is_classic() {
            let issued = Ticket { origin: Ticket::OWN_ORIGIN + 1, ..ticket };
            self.entries.range(issued..=Ticket { origin: u64::MAX, ..ticket }).next().is_some()
        } else {
            ticket.is_in_series() && self.entries.contains_key(&Ticket::classic(jid))
        }
    }

    fn acknowledge(&mut self, ticket: Ticket, journal: &mut impl Journal) -> Reaction {
        // On failure the end stays due, is sent again, and is acknowledged again.
        if self.entries.get(&ticket) == Some(&Entry::Ended) && journal.acknowledge(ticket).is_ok() {
            self.settle(ticket, Entry::Acknowledged, journal);
        }
        Reaction::Nothing
    }

    fn settle(&mut self, ticket: Ticket, entry: Entry, journal: &mut impl Journal) {
        self.entries.insert(ticket, entry);
        self.settled.push_back(ticket);
        if self.settled.len() < 2 * self.keep {
            return;
        }
        let oldest: Vec<_> = self.settled.iter().copied().take(self.keep).collect();
        // Raised even if pruning fails: it may have got as far as dropping some tickets.
        for ticket in &oldest {
            let floor = self.floors.entry(ticket.origin).or_insert(ticket.serial);
            *floor = ticket.serial.max(*floor);
        }
        if journal.prune(&self.floors, &oldest).is_ok() {
            for ticket in self.settled.drain(..self.keep) {
                self.entries.remove(&ticket);
            }
        }
    }
}

impl Order {
    pub fn ticket(&self) -> Ticket {
        match self {
            Self::Run { ticket, .. }
            | Self::Withdraw { ticket, .. }
            | Self::Acknowledge { ticket } => *ticket,
            Self::Relay(relay) => relay.ticket,
        }
    }
}
