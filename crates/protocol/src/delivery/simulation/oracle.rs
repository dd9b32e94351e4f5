//! What really happened, and the invariants that what the masters say is held to.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use super::faults::Fault;
use crate::delivery::{State, Ticket};
use crate::job::{Job, JobReturn, Return};
use crate::{Jid, MinionId};

/// The one function that runs in the daemon, unjournalled. It only reads, so it may run twice.
pub const QUICK: &str = "test.ping";

pub fn is_quick(job: &Job) -> bool {
    job.command.names() == [QUICK]
}

pub fn jid_of(ticket: Ticket) -> Jid {
    Jid::at(Timestamp::from_microsecond(ticket.serial).unwrap())
}

pub fn targets_of(job: &Job) -> impl Iterator<Item = MinionId> {
    job.target.expression.as_list().unwrap().iter().map(|id| id.as_str().unwrap().parse().unwrap())
}

/// A result that says which job it really came from.
pub fn result_of(ticket: Ticket, job: &Job) -> JobReturn {
    let value = ticket.to_string().into();
    let result = Return { value, retcode: 0.into(), success: true.into(), out: None };
    JobReturn { jid: job.jid.clone(), result, details: Default::default() }
}

pub fn author_of(returned: &JobReturn) -> Ticket {
    returned.result.value.as_str().unwrap().parse().unwrap()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Invariant {
    AtMostOnce,
    /// Neither before the job's origin says so, nor after.
    WithheldNeverRuns,
    /// A result in a journal that survives is stored at its job's origin, as that of its own job.
    NoResultLost,
    /// By each master.
    StoredOnce,
    InterruptedIsDead,
    /// A job is unknown only where something has destroyed the evidence.
    UnknownHasACause,
    /// Once faults stop, nothing stays open or unacknowledged.
    Settles,
}

/// One job on one minion id.
#[derive(Default)]
struct Facts {
    has_started: bool,
    is_alive: bool,
    is_withheld: bool,
    /// The host whose journal has taken its result.
    journalled_on: Option<usize>,
    stored_by: BTreeSet<usize>,
}

#[derive(Default)]
pub struct Oracle {
    /// The first one.
    pub violation: Option<(Invariant, String)>,
    pub faults: BTreeSet<Fault>,
    pub endings: BTreeSet<&'static str>,
    facts: BTreeMap<(Ticket, MinionId), Facts>,
    /// The master that each origin stands for.
    origins: BTreeMap<u64, usize>,
    /// The minions and the jobs for which evidence has been destroyed, or was never kept.
    doubtful_minions: BTreeSet<MinionId>,
    doubtful_jobs: BTreeSet<Ticket>,
    floors: BTreeMap<(MinionId, u64), i64>,
}

impl Oracle {
    pub fn violated(&mut self, invariant: Invariant, detail: String) {
        self.violation.get_or_insert((invariant, detail));
    }

    pub fn issued(&mut self, ticket: Ticket, master: usize) {
        self.origins.insert(ticket.origin, master);
    }

    pub fn started(&mut self, ticket: Ticket, minion: &MinionId, job: &Job) {
        let facts = self.facts(ticket, minion);
        let (is_again, is_withheld) = (facts.has_started, facts.is_withheld);
        facts.has_started = true;
        self.hold(Invariant::AtMostOnce, !is_again || is_quick(job), ticket, minion);
        self.hold(Invariant::WithheldNeverRuns, !is_withheld, ticket, minion);
    }

    pub fn set_alive(&mut self, ticket: Ticket, minion: &MinionId, is_alive: bool) {
        self.facts(ticket, minion).is_alive = is_alive;
    }

    pub fn journalled(&mut self, ticket: Ticket, minion: &MinionId, host: usize) {
        self.facts(ticket, minion).journalled_on = Some(host);
    }

    /// Anyone may read the store, so what is stored has been told.
    pub fn told(&mut self, ticket: Ticket, minion: &MinionId, state: State) {
        let facts = self.facts(ticket, minion);
        let (invariant, holds) = match state {
            State::Withheld(_) => {
                facts.is_withheld = true;
                (Invariant::WithheldNeverRuns, !facts.has_started)
            }
            State::Interrupted => (Invariant::InterruptedIsDead, !facts.is_alive),
            State::Unknown => (Invariant::UnknownHasACause, self.is_doubtful(ticket, minion)),
            _ => return,
        };
        self.hold(invariant, holds, ticket, minion);
    }

    /// A master has taken the result of `author` as that of the job `filed_under`.
    pub fn stored_result(
        &mut self,
        master: usize,
        author: Ticket,
        filed_under: Ticket,
        minion: &MinionId,
    ) {
        let is_again = !self.facts(author, minion).stored_by.insert(master);
        self.hold(Invariant::NoResultLost, author == filed_under, filed_under, minion);
        self.hold(Invariant::StoredOnce, !is_again, author, minion);
    }

    pub fn doubt_minion(&mut self, minion: &MinionId) {
        self.doubtful_minions.insert(minion.clone());
    }

    pub fn doubt_job(&mut self, ticket: Ticket) {
        self.doubtful_jobs.insert(ticket);
    }

    pub fn pruned(&mut self, minion: &MinionId, floors: &BTreeMap<u64, i64>) {
        for (origin, floor) in floors {
            let highest = self.floors.entry((minion.clone(), *origin)).or_insert(*floor);
            *highest = (*floor).max(*highest);
        }
    }

    pub fn wiped(&mut self, host: usize) {
        for facts in self.facts.values_mut() {
            facts.journalled_on.take_if(|it| *it == host);
        }
    }

    /// What the lost store had taken may have been acknowledged, or may come once more.
    pub fn restored(&mut self) {
        for facts in self.facts.values_mut().filter(|facts| !facts.stored_by.is_empty()) {
            (facts.stored_by, facts.journalled_on) = Default::default();
        }
    }

    /// For when all has settled.
    pub fn audit(&mut self, has_result: impl Fn(usize, Ticket, &MinionId) -> bool) {
        let mut owed = self.facts.iter().filter(|(_, facts)| facts.journalled_on.is_some());
        let is_home = |it: Ticket, minion| has_result(self.origins[&it.origin], it, minion);
        if let Some(((ticket, minion), _)) = owed.find(|((it, minion), _)| !is_home(*it, minion)) {
            self.violated(Invariant::NoResultLost, format!("job {ticket} on {minion}"));
        }
    }

    fn is_doubtful(&mut self, ticket: Ticket, minion: &MinionId) -> bool {
        if self.doubtful_minions.contains(minion) || self.doubtful_jobs.contains(&ticket) {
            return true;
        }
        let floor = self.floors.get(&(minion.clone(), ticket.origin));
        let is_pruned = floor.is_some_and(|floor| ticket.serial <= *floor);
        self.faults.extend(is_pruned.then_some(Fault::PrunePastOpenJob));
        is_pruned
    }

    fn hold(&mut self, invariant: Invariant, holds: bool, ticket: Ticket, minion: &MinionId) {
        if !holds {
            self.violated(invariant, format!("job {ticket} on {minion}"));
        }
    }

    fn facts(&mut self, ticket: Ticket, minion: &MinionId) -> &mut Facts {
        self.facts.entry((ticket, minion.clone())).or_default()
    }
}
