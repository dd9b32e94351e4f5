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
const FIRST_TICKET: Ticket = Ticket { serial: i64::MIN, origin: 0 };

#[derive(Default)]
struct Debt {
    /// `None` if any master will do.
    own: Option<usize>,
    also_asked: BTreeSet<usize>,
    has_ended: bool,
    acknowledged: BTreeSet<usize>,
    sent: BTreeMap<usize, Duration>,
}

/// Which masters are there.
#[derive(Default)]
struct Links {
    linked: BTreeSet<usize>,
    /// Those that seem to be down, though their links have not ended yet.
    doubted: BTreeSet<usize>,
    away_since: BTreeMap<usize, Duration>,
    /// The time by which absences are judged.
    now: Duration,
}

/// A master, when it was last sent an end, and that end. Those that are unsent sort first.
type Errand = (usize, Option<Duration>, Ticket);

/// Every `now` is the time since the daemon started.
///
/// An outage leaves any number of debts, so they are gone through only when a master comes or goes.
#[derive(Default)]
pub struct Courier {
    debts: BTreeMap<Ticket, Debt>,
    links: Links,
    /// These two follow from the others.
    errands: BTreeSet<Errand>,
    paid: BTreeSet<Ticket>,
}

impl Courier {
    /// A job has been journalled for `own`, or for whichever master is there.
    pub fn owe(&mut self, ticket: Ticket, own: Option<usize>) {
        self.forget(ticket);
        self.file(ticket, Debt { own, ..Debt::default() });
    }

    /// A master asks about a job. False if its end will not be sent there.
    ///
    /// A classic ticket may lead to a Salt master by both paths, which takes a second result for an attack.
    pub fn asked(&mut self, ticket: Ticket, master: usize) -> bool {
        let own = self.debts.get(&ticket).and_then(|debt| debt.own);
        if ticket.is_classic() && own.is_some_and(|own| own != master) {
            return false;
        }
        self.amend(ticket, |debt| {
            if *debt.own.get_or_insert(master) != master {
                debt.also_asked.insert(master);
            }
            // It stood in before it had the job, and so could not record an interruption.
            if debt.acknowledged.remove(&master) {
                debt.sent.remove(&master);
            }
        });
        true
    }

    pub fn ended(&mut self, ticket: Ticket) {
        self.amend(ticket, |debt| debt.has_ended = true);
    }

    pub fn acknowledged(&mut self, ticket: Ticket, master: usize) {
        self.amend(ticket, |debt| debt.acknowledged.extend(debt.has_ended.then_some(master)));
    }

    pub fn linked(&mut self, master: usize) {
        self.links.linked.insert(master);
        self.links.doubted.remove(&master);
        self.debts.values_mut().for_each(|debt| _ = debt.sent.remove(&master));
        self.refile();
    }

    pub fn unlinked(&mut self, master: usize, now: Duration) {
        if self.links.linked.remove(&master) {
            self.links.away_since.insert(master, now);
            self.refile();
        }
    }

    /// A master that is doubted counts as away, and is still sent what it is owed.
    pub fn doubt(&mut self, master: usize, is_doubted: bool) {
        self.links.doubted.remove(&master);
        self.links.doubted.extend(is_doubted.then_some(master));
        self.refile();
    }

    /// Whether `master` has been sent an end that it has not acknowledged.
    pub fn awaits(&self, master: usize) -> bool {
        let first_sent = (master, Some(Duration::ZERO), FIRST_TICKET);
        self.errands.range(first_sent..).next().is_some_and(|errand| errand.0 == master)
    }

    /// The next end to send to `master`, which then counts as sent. One that was sent before is sent
    /// again only if the way `is_idle`.
    pub fn take_due(&mut self, master: usize, now: Duration, is_idle: bool) -> Option<Ticket> {
        if self.links.pass_time(now) {
            self.refile();
        }
        let first = (master, None, FIRST_TICKET);
        let &(_, sent, ticket) = self.errands.range(first..).next().filter(|it| it.0 == master)?;
        if sent.is_some_and(|sent| !is_idle || now.saturating_sub(sent) <= RESEND_AFTER) {
            return None;
        }
        self.amend(ticket, |debt| _ = debt.sent.insert(master, now));
        Some(ticket)
    }

    /// The ends that the journal need not keep any longer. Each stays here until [`Self::forget`].
    pub fn paid(&self) -> Vec<Ticket> {
        self.paid.iter().copied().collect()
    }

    pub fn forget(&mut self, ticket: Ticket) {
        self.unfile(ticket);
    }

    /// Whether the passing of time alone may bring something to do.
    pub fn has_ends(&self) -> bool {
        !self.errands.is_empty() || !self.paid.is_empty()
    }

    fn amend(&mut self, ticket: Ticket, change: impl FnOnce(&mut Debt)) {
        if let Some(mut debt) = self.unfile(ticket) {
            change(&mut debt);
            self.file(ticket, debt);
        }
    }

    fn file(&mut self, ticket: Ticket, debt: Debt) {
        self.errands.extend(debt.errands(ticket, &self.links));
        self.paid.extend(debt.is_paid(&self.links).then_some(ticket));
        self.debts.insert(ticket, debt);
    }

    fn unfile(&mut self, ticket: Ticket) -> Option<Debt> {
        let debt = self.debts.remove(&ticket)?;
        debt.errands(ticket, &self.links).for_each(|errand| _ = self.errands.remove(&errand));
        self.paid.remove(&ticket);
        Some(debt)
    }

    fn refile(&mut self) {
        (self.errands, self.paid) = Default::default();
        std::mem::take(&mut self.debts).into_iter().for_each(|(it, debt)| self.file(it, debt));
    }
}

impl Debt {
    fn errands(&self, ticket: Ticket, links: &Links) -> impl Iterator<Item = Errand> {
        let masters = self.own.into_iter().chain(self.also_asked.iter().copied());
        masters
            .chain(self.stand_in(links))
            .filter(|master| self.has_ended && !self.acknowledged.contains(master))
            .map(move |master| (master, self.sent.get(&master).copied(), ticket))
    }

    /// The one that has been sent it keeps the task for as long as it is linked and not doubted.
    fn stand_in(&self, links: &Links) -> Option<usize> {
        let is_needed = self.acknowledged.is_empty() && self.own.is_none_or(|it| links.is_away(it));
        let rank = |it: &usize| (links.doubted.contains(it), !self.sent.contains_key(it));
        links.linked.iter().copied().min_by_key(rank).filter(|_| is_needed)
    }

    fn is_paid(&self, links: &Links) -> bool {
        let Self { own, also_asked, acknowledged, .. } = self;
        own.map_or(!acknowledged.is_empty(), |own| acknowledged.contains(&own))
            && also_asked.intersection(&links.linked).all(|it| acknowledged.contains(it))
    }
}

impl Links {
    fn is_away(&self, master: usize) -> bool {
        let since = self.away_since.get(&master).copied().unwrap_or_default();
        self.doubted.contains(&master)
            || !self.linked.contains(&master) && self.now >= since + GRACE
    }

    /// Says whether a master's grace has run out meanwhile.
    fn pass_time(&mut self, now: Duration) -> bool {
        let before = self.now;
        self.now = now.max(before);
        // One that has never been linked has been away since the start.
        let mut absences = self.away_since.values().chain([&Duration::ZERO]);
        absences.any(|since| before < *since + GRACE && *since + GRACE <= now)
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

    /// Sends what is due, and gives those that it went to.
    fn send(courier: &mut Courier, now: Duration) -> Vec<usize> {
        (0..3).filter(|master| courier.take_due(*master, now, true).is_some()).collect()
    }

    #[test]
    fn while_its_master_is_away_an_end_goes_to_one_other_and_stays_owed() {
        let mut courier = ended_for(JOB, Some(0));
        assert_eq!(send(&mut courier, at(5)), [0]);
        courier.unlinked(0, at(5));
        assert_eq!(send(&mut courier, at(5)), [0; 0]);
        assert_eq!(send(&mut courier, at(6)), [1]);
        courier.acknowledged(JOB, 1);
        assert_eq!((send(&mut courier, at(60)), courier.paid()), (vec![0], vec![]));
        courier.acknowledged(JOB, 0);
        assert_eq!(courier.paid(), [JOB]);
    }

    #[test]
    fn a_master_that_has_never_been_linked_has_its_grace_from_the_start() {
        let mut courier = ended_for(JOB, Some(3));
        assert_eq!((send(&mut courier, at(0)), send(&mut courier, at(1))), (vec![], vec![0]));
    }

    #[test]
    fn a_second_asker_is_waited_for_only_while_it_is_linked() {
        let mut courier = ended_for(JOB, Some(0));
        assert!(courier.asked(JOB, 2));
        assert_eq!(send(&mut courier, at(0)), [0, 2]);
        courier.acknowledged(JOB, 0);
        assert_eq!(courier.paid(), []);
        courier.unlinked(2, at(1));
        assert_eq!(courier.paid(), [JOB]);

        let classic = Ticket { origin: Ticket::CLASSIC_ORIGIN, ..JOB };
        let mut courier = ended_for(classic, Some(0));
        assert!(courier.asked(classic, 0) && !courier.asked(classic, 2));
        assert_eq!(send(&mut courier, at(0)), [0]);
    }

    #[test]
    fn a_stand_in_that_later_asks_about_the_job_is_sent_its_end_again() {
        let mut courier = ended_for(JOB, Some(0));
        courier.unlinked(0, at(0));
        assert_eq!(send(&mut courier, at(1)), [0, 1]);
        assert!(courier.asked(JOB, 1));
        assert_eq!(send(&mut courier, at(1)), [0; 0], "it is still on its way");
        courier.acknowledged(JOB, 1);
        assert!(courier.asked(JOB, 1));
        assert_eq!(send(&mut courier, at(1)), [1]);
    }

    #[test]
    fn an_end_for_any_master_goes_to_one() {
        let mut courier = ended_for(JOB, None);
        courier.unlinked(0, at(0));
        assert_eq!(send(&mut courier, at(0)), [1]);
        courier.linked(0);
        assert_eq!((send(&mut courier, at(9)), send(&mut courier, at(11))), (vec![], vec![1]));
        courier.acknowledged(JOB, 1);
        assert_eq!(courier.paid(), [JOB]);
    }

    #[test]
    fn an_end_that_a_doubted_master_has_not_acknowledged_goes_to_another() {
        for own in [Some(0), None] {
            let mut courier = ended_for(JOB, own);
            assert!(!courier.awaits(0));
            assert_eq!(send(&mut courier, at(0)), [0]);
            assert!(courier.awaits(0) && !courier.awaits(1));
            courier.doubt(0, true);
            assert_eq!(send(&mut courier, at(0)), [1]);
            courier.acknowledged(JOB, 1);
            assert_eq!(courier.paid().is_empty(), own.is_some());
        }
    }

    #[test]
    fn a_doubt_ends_when_it_is_withdrawn_or_the_master_links_again() {
        for end_it in [|it: &mut Courier| it.doubt(0, false), |it: &mut Courier| it.linked(0)] {
            let mut courier = ended_for(JOB, Some(0));
            courier.doubt(0, true);
            end_it(&mut courier);
            assert_eq!(send(&mut courier, at(0)), [0]);
        }
        let mut courier = ended_for(JOB, None);
        (0..3).for_each(|master| courier.doubt(master, true));
        assert_eq!(send(&mut courier, at(0)), [0], "one that is doubted is better than none");
    }

    /// The daemon asks all this after each acknowledgement, so no call may go through every debt.
    #[test]
    fn the_backlog_of_a_long_outage_is_paid_one_by_one_oldest_first() {
        let backlog = (0..50_000).map(|serial| Ticket { serial, ..JOB });
        let mut courier = Courier::default();
        for ticket in backlog.clone() {
            courier.owe(ticket, Some(0));
            courier.ended(ticket);
        }
        courier.linked(0);
        for ticket in backlog {
            assert!(courier.has_ends());
            assert_eq!(courier.take_due(0, at(5), false), Some(ticket));
            courier.acknowledged(ticket, 0);
            assert_eq!(courier.paid(), [ticket]);
            courier.forget(ticket);
        }
        assert!(!courier.has_ends());
    }
}
