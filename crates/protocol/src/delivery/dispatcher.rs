//! The master's half: which job is open on which minion, and what each event changes.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use jiff::Timestamp;

use super::{Closure, Dialect, JournalId, Order, Report, State, Ticket, relay};
use crate::job::{Job, JobReturn};
use crate::{Jid, MinionId};

/// A job, and the terms of its delivery.
#[derive(Clone, Debug)]
pub struct OpenJob {
    pub ticket: Ticket,
    pub job: Arc<Job>,
    /// Chosen by the client, which can send it again to find this job.
    pub token: Option<String>,
    pub deadline: Timestamp,
    /// Whether it also went to every classic subscriber.
    pub broadcast: bool,
    pub closure: Option<Closure>,
    /// Whether it waits even for those that have been away for long.
    pub holds: bool,
    /// The master above that it came from, by this host's name for it.
    pub upstream: Option<String>,
}

/// Something for the job store to record.
#[derive(Clone, Debug)]
pub enum Change {
    Published(OpenJob),
    Closed(Jid, Closure),
    /// Never replaces a result.
    State(Jid, MinionId, State),
    /// Only a minion's first result for a job is kept.
    Result(MinionId, JobReturn),
    /// What finds the job behind a result again, if a minion started it by itself.
    Token(Jid, String),
    Dialect(MinionId, Option<Dialect>),
    Relay(relay::Change),
}

/// What to do next. **No order may be sent until every change is on disk.** If storing fails, drop
/// the orders and build a new [`Dispatcher`] from the store, as after a crash.
pub struct Step<Link> {
    pub changes: Vec<Change>,
    pub orders: Vec<(Link, Order)>,
}

impl<Link> Default for Step<Link> {
    fn default() -> Self {
        Self { changes: Vec::new(), orders: Vec::new() }
    }
}

/// What a dispatcher needs from the job store.
#[derive(Default)]
pub struct Saved {
    pub jobs: Vec<(OpenJob, Vec<(MinionId, State)>)>,
    pub dialects: Vec<(MinionId, Dialect)>,
}

/// The minions that a job is for.
#[derive(Default)]
pub struct Audience {
    pub minions: Vec<MinionId>,
    /// Those among them that are not worth waiting for.
    pub given_up: BTreeSet<MinionId>,
}

struct Peer<Link> {
    dialect: Option<Dialect>,
    link: Option<(Link, JournalId)>,
    open: BTreeMap<Ticket, State>,
    /// Its journal failed, so its orders are to be sent again.
    stalled: bool,
}

impl<Link> Default for Peer<Link> {
    fn default() -> Self {
        Self { dialect: None, link: None, open: BTreeMap::new(), stalled: false }
    }
}

/// `Link` is whatever the caller needs in order to send on a link.
pub struct Dispatcher<Link> {
    jobs: BTreeMap<Ticket, (OpenJob, BTreeSet<MinionId>)>,
    deadlines: BTreeSet<(Timestamp, Ticket)>,
    peers: HashMap<MinionId, Peer<Link>>,
    step: Step<Link>,
}

impl<Link: Clone> Dispatcher<Link> {
    /// A store that was `restored` from a backup does not know all that has been sent since.
    pub fn new(saved: Saved, restored: bool) -> Self {
        let mut this = Self {
            jobs: BTreeMap::new(),
            deadlines: BTreeSet::new(),
            peers: HashMap::new(),
            step: Step::default(),
        };
        for (minion, dialect) in saved.dialects {
            this.peer(&minion).dialect = Some(dialect);
        }
        for (job, states) in saved.jobs {
            let (ticket, broadcast) = (job.ticket, job.broadcast);
            this.open(job, states.iter().map(|(minion, _)| minion.clone()).collect());
            for (minion, state) in states {
                let peer = this.peer(&minion);
                peer.open.insert(ticket, state);
                if peer.dialect == Some(Dialect::Classic) && broadcast && is_unconfirmed(state) {
                    this.set(ticket, &minion, State::Broadcast);
                } else if restored
                    && (state == State::Waiting || broadcast && is_unconfirmed(state))
                {
                    this.set(ticket, &minion, State::Unknown);
                }
            }
        }
        this
    }

    pub fn take_step(&mut self) -> Step<Link> {
        std::mem::take(&mut self.step)
    }

    /// Whether a broadcast is the only way in which this minion might be reached.
    pub fn may_be_classic(&self, minion: &MinionId) -> bool {
        self.peers
            .get(minion)
            .is_none_or(|it| it.link.is_none() && it.dialect != Some(Dialect::Native))
    }

    pub fn minions(&self) -> impl Iterator<Item = &MinionId> {
        self.peers.keys()
    }

    pub fn dialect(&self, minion: &MinionId) -> Option<Dialect> {
        self.peers.get(minion)?.dialect
    }

    pub fn jid(&self, ticket: Ticket) -> Option<&Jid> {
        self.terms(ticket).map(|open| &open.job.jid)
    }

    pub(super) fn terms(&self, ticket: Ticket) -> Option<&OpenJob> {
        self.jobs.get(&ticket).map(|(open, _)| open)
    }

    /// One for each job on each minion.
    pub fn open_states(&self) -> impl Iterator<Item = State> {
        self.peers.values().flat_map(|peer| peer.open.values().copied())
    }

    pub fn has_open_jobs(&self, minion: &MinionId) -> bool {
        self.peers.get(minion).is_some_and(|peer| !peer.open.is_empty())
    }

    /// The journal that a job was sent to needs to hear no more of it, though no result has come.
    pub(super) fn conclude(&mut self, minion: &MinionId, journal: JournalId, ticket: Ticket) {
        if self.peer(minion).open.get(&ticket) == Some(&State::Sent(journal)) {
            self.set(ticket, minion, State::Returned);
        }
    }

    pub fn next_deadline(&self) -> Option<Timestamp> {
        self.deadlines.first().map(|(deadline, _)| *deadline)
    }

    /// If `job.broadcast`, the caller broadcasts it along with this step's orders.
    /// A ticket can be published again, with new terms, for minions that it was not for before.
    pub fn publish(&mut self, job: OpenJob, audience: &Audience) {
        let (ticket, broadcast) = (job.ticket, job.broadcast);
        self.step.changes.push(Change::Published(job.clone()));
        let earlier = self.jobs.remove(&ticket).map(|(earlier, minions)| {
            self.deadlines.remove(&(earlier.deadline, ticket));
            minions
        });
        self.open(
            job,
            earlier.into_iter().flatten().chain(audience.minions.iter().cloned()).collect(),
        );
        for minion in &audience.minions {
            let peer = self.peer(minion);
            if peer.link.is_some() {
                self.advance(ticket, minion, State::Waiting);
            } else if broadcast && peer.dialect == Some(Dialect::Classic) {
                self.set(ticket, minion, State::Broadcast);
            } else if !broadcast
                && (peer.dialect == Some(Dialect::Classic) || audience.given_up.contains(minion))
            {
                self.set(ticket, minion, State::Withheld(Closure::Expired));
            } else {
                self.set(ticket, minion, State::Waiting);
            }
        }
    }

    /// A daemon has linked, in place of any that was linked before.
    pub fn linked(&mut self, minion: &MinionId, link: Link, journal: JournalId) {
        self.unlinked(minion);
        self.set_dialect(minion, Some(Dialect::Native));
        self.peer(minion).link = Some((link, journal));
        self.advance_all(minion);
    }

    pub fn unlinked(&mut self, minion: &MinionId) {
        let peer = self.peer(minion);
        peer.link = None;
        if peer.dialect != Some(Dialect::Classic) {
            return;
        }
        // It holds the broadcast key, so it may have run these by that path. They are never resent.
        for (ticket, state) in peer.open.clone() {
            if is_unconfirmed(state) && self.jobs.get(&ticket).is_some_and(|(job, _)| job.broadcast)
            {
                self.set(ticket, minion, State::Broadcast);
            }
        }
    }

    /// The minion signs in as a classic one. It gets the broadcast key once this step is stored.
    pub fn signed_in_classic(&mut self, minion: &MinionId) {
        self.set_dialect(minion, Some(Dialect::Classic));
        if self.peer(minion).link.is_none() {
            self.unlinked(minion);
        }
    }

    /// The minion's key is gone. Whichever host takes its id next must not inherit its jobs.
    pub fn revoked(&mut self, minion: &MinionId) {
        self.unlinked(minion);
        for (ticket, state) in self.peer(minion).open.clone() {
            let broadcast = self.jobs.get(&ticket).is_some_and(|(job, _)| job.broadcast);
            let never_sent = state == State::Waiting && !broadcast;
            self.set(
                ticket,
                minion,
                if never_sent { State::Withheld(Closure::Cancelled) } else { State::Unknown },
            );
        }
        // A Salt minion keeps the broadcast key, and uses it at once if its id is accepted again.
        if self.dialect(minion) != Some(Dialect::Classic) {
            self.set_dialect(minion, None);
            self.peers.remove(minion);
        }
    }

    /// `report` came on `link`, from `journal`. That link may have been replaced since.
    pub fn reported(
        &mut self,
        minion: &MinionId,
        (link, journal): (Link, JournalId),
        ticket: Ticket,
        report: Report,
    ) {
        if matches!(report, Report::Returned(_) | Report::Interrupted) {
            self.step.orders.push((link, Order::Acknowledge { ticket }));
        }
        let peer = self.peer(minion);
        let (state, is_classic) =
            (peer.open.get(&ticket).copied(), peer.dialect == Some(Dialect::Classic));
        let job = self.jobs.get(&ticket).map(|(job, _)| job);
        // A job that is still offered here may have been withdrawn by another path.
        let refusal = job
            .filter(|job| !(job.broadcast && is_classic))
            .map(|job| job.closure.unwrap_or(Closure::Expired));
        let next = match (report, state) {
            (Report::Returned(result) | Report::Answered(result), _) => {
                return self.returned(minion, result);
            }
            (_, Some(State::Sent(asked) | State::Running(asked))) if asked != journal => return,
            (Report::Interrupted, Some(_)) => State::Interrupted,
            (Report::Accepted, Some(State::Sent(_))) => State::Running(journal),
            (Report::Refused, Some(State::Sent(_))) => {
                refusal.map_or(State::Unknown, State::Withheld)
            }
            (Report::Refused | Report::Forgotten, Some(State::Sent(_) | State::Running(_))) => {
                State::Unknown
            }
            (Report::CannotJournal(_), _) => return self.peer(minion).stalled = true,
            _ => return,
        };
        self.set(ticket, minion, next);
    }

    /// A result has come, by any path.
    pub fn returned(&mut self, minion: &MinionId, result: JobReturn) {
        let open = self.peers.get(minion).into_iter().flat_map(|peer| peer.open.keys().copied());
        let mut open =
            open.filter(|it| self.jobs.get(it).is_some_and(|(job, _)| job.job.jid == result.jid));
        if let Some(ticket) = open.next() {
            self.forget(ticket, minion);
        }
        self.step.changes.push(Change::Result(minion.clone(), result));
    }

    /// Closes every job whose deadline has passed.
    pub fn expire(&mut self, now: Timestamp) {
        while let Some(&(_, ticket)) =
            self.deadlines.first().filter(|(deadline, _)| *deadline <= now)
        {
            self.close(ticket, Closure::Expired);
        }
    }

    /// Gives up on what is still unconfirmed of the jobs whose deadline was before `cutoff`.
    pub fn abandon(&mut self, cutoff: Timestamp) {
        let old = self.jobs.iter().filter(|(_, (job, _))| job.deadline < cutoff);
        for (ticket, minions) in
            old.map(|(it, (_, minions))| (*it, minions.clone())).collect::<Vec<_>>()
        {
            for minion in minions {
                let peer = self.peer(&minion);
                // A Salt minion will never say how a job that its predecessor started has ended.
                let is_salt = peer.dialect == Some(Dialect::Classic) && peer.link.is_none();
                if peer.open.get(&ticket).is_some_and(|state| is_salt || is_unconfirmed(*state)) {
                    self.set(ticket, &minion, State::Unknown);
                }
            }
        }
    }

    /// Asks again of the minions whose journals could not be written.
    pub fn retry_stalled(&mut self) {
        let stalled = self
            .peers
            .iter_mut()
            .filter_map(|(id, it)| std::mem::take(&mut it.stalled).then_some(id));
        let mut stalled: Vec<_> = stalled.cloned().collect();
        stalled.sort();
        stalled.iter().for_each(|minion| self.advance_all(minion));
    }

    /// Withdraws a job wherever it has not started.
    pub fn close(&mut self, ticket: Ticket, closure: Closure) {
        let Some((job @ OpenJob { closure: None, .. }, minions)) = self.jobs.get_mut(&ticket)
        else {
            return;
        };
        job.closure = Some(closure);
        self.deadlines.remove(&(job.deadline, ticket));
        self.step.changes.push(Change::Closed(job.job.jid.clone(), closure));
        for minion in minions.clone() {
            if let Some(&state) =
                self.peer(&minion).open.get(&ticket).filter(|it| is_unconfirmed(**it))
            {
                self.advance(ticket, &minion, state);
            }
        }
    }

    fn advance_all(&mut self, minion: &MinionId) {
        for (ticket, state) in self.peer(minion).open.clone() {
            self.advance(ticket, minion, state);
        }
    }

    /// Takes one open delivery as far as it can go now.
    fn advance(&mut self, ticket: Ticket, minion: &MinionId, state: State) {
        let link = self.peer(minion).link.clone();
        let Some((OpenJob { job, broadcast, closure, .. }, _)) = self.jobs.get(&ticket) else {
            return;
        };
        let job = Arc::clone(job);
        match (state, *closure, link) {
            // An absent minion may have gone back to Salt, and heard the broadcast.
            (State::Waiting, Some(_), None) if *broadcast => {}
            (State::Waiting, Some(closure), _) => {
                self.set(ticket, minion, State::Withheld(closure))
            }
            (State::Waiting, None, Some((link, journal))) => {
                self.set(ticket, minion, State::Sent(journal));
                self.step.orders.push((link, Order::Run { ticket, job }));
            }
            (State::Sent(asked) | State::Running(asked), _, Some((_, journal)))
                if asked != journal =>
            {
                self.set(ticket, minion, State::Unknown);
            }
            (State::Sent(_), None, Some((link, _))) => {
                self.step.orders.push((link, Order::Run { ticket, job }));
            }
            (_, _, Some((link, _))) => self
                .step
                .orders
                .push((link, Order::Withdraw { ticket, job: Arc::new(job.outline()) })),
            (_, _, None) => {}
        }
    }

    fn open(&mut self, job: OpenJob, minions: BTreeSet<MinionId>) {
        if minions.is_empty() {
            return;
        }
        if job.closure.is_none() {
            self.deadlines.insert((job.deadline, job.ticket));
        }
        self.jobs.insert(job.ticket, (job, minions));
    }

    fn set(&mut self, ticket: Ticket, minion: &MinionId, state: State) {
        let Some((job, _)) = self.jobs.get(&ticket) else { return };
        self.step.changes.push(Change::State(job.job.jid.clone(), minion.clone(), state));
        if state.is_open() {
            self.peer(minion).open.insert(ticket, state);
        } else {
            self.forget(ticket, minion);
        }
    }

    fn forget(&mut self, ticket: Ticket, minion: &MinionId) {
        self.peer(minion).open.remove(&ticket);
        let Some((job, minions)) = self.jobs.get_mut(&ticket) else { return };
        minions.remove(minion);
        if minions.is_empty() {
            self.deadlines.remove(&(job.deadline, ticket));
            self.jobs.remove(&ticket);
        }
    }

    fn set_dialect(&mut self, minion: &MinionId, dialect: Option<Dialect>) {
        if std::mem::replace(&mut self.peer(minion).dialect, dialect) != dialect {
            self.step.changes.push(Change::Dialect(minion.clone(), dialect));
        }
    }

    fn peer(&mut self, minion: &MinionId) -> &mut Peer<Link> {
        self.peers.entry(minion.clone()).or_default()
    }
}

fn is_unconfirmed(state: State) -> bool {
    matches!(state, State::Waiting | State::Sent(_))
}
