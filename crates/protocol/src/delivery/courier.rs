//! Which of a minion's masters is to be sent which job's end, and when. Masters go by their number.
//!
//! An end is owed to the master that gave the job, until that one has acknowledged it. While that
//! master is away, another gets it as well. So does any other that has asked for the same job.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::Ticket;

/// An end that has had no acknowledgement for this long is sent again.
const RESEND_AFTER: Duration = Duration::from_secs(10);
/// A master that is away for less has only been slower to connect than another.
const GRACE: Duration = Duration::from_secs(1);

#[derive(Default)]
struct Debt {
    /// `None` if any master will do.
    own: Option<usize>,
    also_asked: BTreeSet<usize>,
    has_ended: bool,
    acknowledged: BTreeSet<usize>,
    sent: BTreeMap<usize, Duration>,
}

/// Every `now` is the time since the daemon started.
#[derive(Default)]
pub struct Courier {
    debts: BTreeMap<Ticket, Debt>,
    linked: BTreeSet<usize>,
    away_since: BTreeMap<usize, Duration>,
}

impl Courier {
    /// A job has been journalled for `own`, or for whichever master is there.
    pub fn owe(&mut self, ticket: Ticket, own: Option<usize>) {
        self.debts.insert(ticket, Debt { own, ..Debt::default() });
    }

    /// A master asks about a job. False if its end will not be sent there.
    ///
    /// A classic ticket may lead to a Salt master by both paths, which takes a second result for an attack.
    pub fn asked(&mut self, ticket: Ticket, master: usize) -> bool {
        match self.debts.get_mut(&ticket) {
            Some(debt) if debt.own.is_none_or(|own| own == master) => _ = debt.own.insert(master),
            Some(_) if ticket.is_classic() => return false,
            Some(debt) => _ = debt.also_asked.insert(master),
            None => {}
        }
        true
    }

    pub fn ended(&mut self, ticket: Ticket) {
        self.debts.entry(ticket).and_modify(|debt| debt.has_ended = true);
    }

    pub fn acknowledged(&mut self, ticket: Ticket, master: usize) {
        if let Some(debt) = self.debts.get_mut(&ticket).filter(|debt| debt.has_ended) {
            debt.acknowledged.insert(master);
        }
    }

    pub fn linked(&mut self, master: usize) {
        self.linked.insert(master);
        self.debts.values_mut().for_each(|debt| _ = debt.sent.remove(&master));
    }

    pub fn unlinked(&mut self, master: usize, now: Duration) {
        if self.linked.remove(&master) {
            self.away_since.insert(master, now);
        }
    }

    /// The ends to send to `master` now. One that was sent before is sent again only if the way `is_idle`.
    pub fn due(&self, master: usize, now: Duration, is_idle: bool) -> Vec<Ticket> {
        let is_due = |debt: &Debt| {
            let sent = debt.sent.get(&master);
            sent.is_none_or(|sent| is_idle && now.saturating_sub(*sent) > RESEND_AFTER)
        };
        let due = self.debts.iter().filter(|(_, it)| self.is_for(it, master, now) && is_due(it));
        due.map(|(ticket, _)| *ticket).collect()
    }

    pub fn sent(&mut self, ticket: Ticket, master: usize, now: Duration) {
        self.debts.entry(ticket).and_modify(|debt| _ = debt.sent.insert(master, now));
    }

    /// The ends that the journal need not keep any longer. Each stays here until [`Self::forget`].
    pub fn paid(&self) -> Vec<Ticket> {
        let is_paid = |Debt { own, also_asked, acknowledged, .. }: &Debt| {
            own.map_or(!acknowledged.is_empty(), |own| acknowledged.contains(&own))
                && also_asked.intersection(&self.linked).all(|it| acknowledged.contains(it))
        };
        self.debts.iter().filter(|(_, debt)| is_paid(debt)).map(|(ticket, _)| *ticket).collect()
    }

    pub fn forget(&mut self, ticket: Ticket) {
        self.debts.remove(&ticket);
    }

    /// Whether the passing of time alone may make something due.
    pub fn has_ends(&self) -> bool {
        self.debts.values().any(|debt| debt.has_ended)
    }

    fn is_for(&self, debt: &Debt, master: usize, now: Duration) -> bool {
        let is_away = |own: usize| {
            let since = self.away_since.get(&own).copied().unwrap_or_default();
            !self.linked.contains(&own) && now.saturating_sub(since) >= GRACE
        };
        let stands_in = debt.acknowledged.is_empty()
            && debt.own.is_none_or(is_away)
            && self.stand_in(debt) == Some(master);
        debt.has_ended
            && !debt.acknowledged.contains(&master)
            && (debt.own == Some(master) || debt.also_asked.contains(&master) || stands_in)
    }

    /// The one that has been sent it keeps the task for as long as it is linked.
    fn stand_in(&self, debt: &Debt) -> Option<usize> {
        let tried = self.linked.iter().find(|it| debt.sent.contains_key(it));
        tried.or(self.linked.first()).copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const JOB: Ticket = Ticket { serial: 1, origin: 7 };

    fn at(seconds: u64) -> Duration {
        Duration::from_secs(seconds)
    }

    fn ended_for(ticket: Ticket, own: Option<usize>) -> Courier {
        let mut courier = Courier::default();
        (0..3).for_each(|master| courier.linked(master));
        courier.owe(ticket, own);
        courier.ended(ticket);
        courier
    }

    fn recipients(courier: &Courier, now: Duration) -> Vec<usize> {
        (0..3).filter(|master| !courier.due(*master, now, true).is_empty()).collect()
    }

    #[test]
    fn while_its_master_is_away_an_end_goes_to_one_other_and_stays_owed() {
        let mut courier = ended_for(JOB, Some(0));
        assert_eq!(recipients(&courier, at(5)), [0]);
        courier.unlinked(0, at(5));
        assert_eq!(recipients(&courier, at(5)), [0]);
        assert_eq!(recipients(&courier, at(6)), [0, 1]);
        courier.acknowledged(JOB, 1);
        assert_eq!((recipients(&courier, at(60)), courier.paid()), (vec![0], vec![]));
        courier.acknowledged(JOB, 0);
        assert_eq!(courier.paid(), [JOB]);
    }

    #[test]
    fn a_second_asker_is_waited_for_only_while_it_is_linked() {
        let mut courier = ended_for(JOB, Some(0));
        assert!(courier.asked(JOB, 2));
        assert_eq!(recipients(&courier, at(0)), [0, 2]);
        courier.acknowledged(JOB, 0);
        assert_eq!(courier.paid(), []);
        courier.unlinked(2, at(1));
        assert_eq!(courier.paid(), [JOB]);

        let classic = Ticket { origin: Ticket::CLASSIC_ORIGIN, ..JOB };
        let mut courier = ended_for(classic, Some(0));
        assert!(courier.asked(classic, 0) && !courier.asked(classic, 2));
        assert_eq!(recipients(&courier, at(0)), [0]);
    }

    #[test]
    fn an_end_for_any_master_goes_to_one() {
        let mut courier = ended_for(JOB, None);
        courier.unlinked(0, at(0));
        assert_eq!(recipients(&courier, at(0)), [1]);
        courier.sent(JOB, 1, at(0));
        courier.linked(0);
        assert_eq!((recipients(&courier, at(9)), recipients(&courier, at(11))), (vec![], vec![1]));
        courier.acknowledged(JOB, 1);
        assert_eq!(courier.paid(), [JOB]);
    }
}
