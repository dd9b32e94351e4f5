//! The master's thread that drives the dispatcher: take a batch, commit it, and only then act.

mod relaying;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use saltire_target::Target;

use super::connections::{Connections, Peer};
use super::context::{Context, Tick};
use super::faults::Defect;
use super::network::{Down, LinkId, Sealed};
use super::oracle::{is_quick, jid_of};
use super::store::{Crash, Store};
use crate::delivery::relay::{self, News, Receipt, Relay, Relays, Wanted};
use crate::delivery::{
    Audience, Change, Closure, Dispatcher, JournalId, OpenJob, Report, Step, Ticket,
};
use crate::job::{Command, Job, JobReturn};
use crate::{Jid, MinionId};

const RETRY: Tick = 5;

/// What is sent once the batch is stored.
pub type Reply = (LinkId, Down);

pub struct Submission {
    pub function: &'static str,
    pub targets: Vec<MinionId>,
    pub deliver_within: SignedDuration,
    /// Whether Salt minions outside the simulation subscribe, and may be targets too.
    pub reaches_bystanders: bool,
}

pub enum Task {
    Publish(Submission),
    Cancel(Ticket),
    Report(MinionId, Peer, Ticket, Report),
    Return(MinionId, JobReturn, Reply),
    SignedInClassic(MinionId, Reply),
    Revoked(MinionId),
    Abandon(SignedDuration),
    News(MinionId, Peer, Vec<News>),
    Attach(LinkId),
    Relay(String, Relay, LinkId),
    Fetch(Vec<Wanted>, LinkId),
    Delivered(Vec<Receipt>, LinkId),
}

/// What the keeper works with for one turn.
pub struct Turn<'a> {
    pub store: &'a mut Store,
    pub connections: &'a mut Connections,
    pub accepted: &'a BTreeSet<MinionId>,
    pub clock: Timestamp,
    pub cx: &'a mut Context,
}

impl Turn<'_> {
    /// Some of them count as having been away for long.
    fn audience(&mut self, minions: Vec<MinionId>) -> Audience {
        let given_up = minions.iter().filter(|_| self.cx.dice.percent(10)).cloned().collect();
        Audience { minions, given_up }
    }
}

pub struct Keeper {
    dispatcher: Dispatcher<LinkId>,
    relays: Relays<LinkId>,
    /// What the present batch changes, besides what the dispatchers say.
    changes: Vec<Change>,
    latest: Ticket,
    links: BTreeMap<MinionId, Peer>,
    /// When each minion last signed in as a classic one.
    classic_since: BTreeMap<MinionId, u64>,
    waiting: Vec<Reply>,
    revoked: Vec<MinionId>,
    next_retry: Tick,
}

impl Keeper {
    pub fn new(turn: &mut Turn) -> Result<Self, Crash> {
        let (latest, saved) = (turn.store.open(turn.cx), turn.store.saved());
        let known = saved.jobs.iter().flat_map(|(_, states)| states.iter().map(|(id, _)| id));
        let known = known.chain(saved.dialects.iter().map(|(id, _)| id));
        let revoked: Vec<_> = known.filter(|id| !turn.accepted.contains(*id)).cloned().collect();
        let mut dispatcher = Dispatcher::new(saved, turn.store.is_restored);
        revoked.iter().for_each(|minion| dispatcher.revoked(minion));
        let relays = Relays(Dispatcher::new(turn.store.saved_legs(), turn.store.is_restored));

        let (changes, links, classic_since, waiting, next_retry) = Default::default();
        let mut this = Self {
            dispatcher,
            relays,
            changes,
            latest,
            links,
            classic_since,
            waiting,
            revoked,
            next_retry,
        };
        if !turn.store.commit(&this.take_step(turn).changes, latest, turn.cx)? {
            this.start_over(turn);
        }
        Ok(this)
    }

    pub fn serve(&mut self, turn: &mut Turn) -> Result<(), Crash> {
        self.dispatchers().into_iter().for_each(|it| it.expire(turn.clock));
        for minion in std::mem::take(&mut turn.connections.changed) {
            match turn.connections.installed.get(&minion).copied() {
                Some(peer) if self.links.get(&minion) == Some(&peer) => {}
                Some(peer) => self.link(minion, peer, turn),
                None => {
                    if let Some(peer) = self.links.remove(&minion) {
                        self.dispatcher_of(peer).unlinked(&minion);
                    }
                }
            }
        }
        while let Some(task) = turn.connections.inbox.pop_front() {
            self.take(task, turn)?;
        }
        if turn.cx.now >= self.next_retry {
            self.next_retry = turn.cx.now + RETRY;
            self.dispatcher.retry_stalled();
        }
        self.commit(turn).map(drop)
    }

    fn dispatchers(&mut self) -> [&mut Dispatcher<LinkId>; 2] {
        [&mut self.dispatcher, &mut self.relays.0]
    }

    fn dispatcher_of(&mut self, peer: Peer) -> &mut Dispatcher<LinkId> {
        if peer.is_syndic { &mut self.relays.0 } else { &mut self.dispatcher }
    }

    fn take_step(&mut self, turn: &Turn) -> Step<LinkId> {
        let (mut step, legs) = (self.dispatcher.take_step(), self.relays.take_step(turn.clock));
        step.orders.extend(legs.orders);
        step.changes.append(&mut self.changes);
        step.changes.extend(legs.changes);
        step
    }

    /// A link that is older than a classic sign-in does not show that the Salt minion has gone.
    fn link(&mut self, minion: MinionId, peer: Peer, turn: &mut Turn) {
        let is_stale = self.classic_since.get(&minion).is_some_and(|since| *since > peer.since);
        self.dispatcher_of(peer).linked(&minion, peer.link, peer.journal);
        if is_stale && !turn.cx.has(Defect::StaleLinkTrusted) {
            self.dispatcher.signed_in_classic(&minion);
        }
        self.links.insert(minion, peer);
    }

    fn take(&mut self, task: Task, turn: &mut Turn) -> Result<(), Crash> {
        match task {
            Task::Publish(submission) => self.publish(submission, turn)?,
            Task::Cancel(ticket) => {
                self.dispatchers().into_iter().for_each(|it| it.close(ticket, Closure::Cancelled))
            }
            Task::Report(minion, peer, ticket, report) => {
                self.dispatcher.reported(&minion, (peer.link, peer.journal), ticket, report);
            }
            Task::Return(minion, result, reply) => {
                self.dispatcher.returned(&minion, result);
                self.waiting.push(reply);
            }
            Task::SignedInClassic(minion, reply) => {
                self.dispatcher.signed_in_classic(&minion);
                self.classic_since.insert(minion, turn.cx.fresh());
                self.waiting.push(reply);
            }
            Task::Revoked(minion) => {
                self.links.remove(&minion);
                self.dispatcher.revoked(&minion);
                turn.connections.changed.insert(minion.clone());
                self.revoked.push(minion);
            }
            Task::Abandon(age) => {
                let cutoff = turn.clock - age;
                let old = turn.store.jobs().filter(|terms| terms.deadline < cutoff);
                old.for_each(|terms| turn.cx.oracle.doubt_job(terms.ticket));
                self.dispatchers().into_iter().for_each(|it| it.abandon(cutoff));
                self.commit(turn)?;
            }
            Task::News(syndic, peer, news) => {
                news.into_iter().for_each(|it| self.take_news(&syndic, peer, it));
                self.waiting.push((peer.link, Down::Stored));
            }
            Task::Attach(link) => {
                self.waiting.push((link, Down::Store(JournalId(self.latest.origin))))
            }
            Task::Relay(upstream, relay, link) => self.take_relay(upstream, relay, link, turn)?,
            Task::Fetch(wanted, link) => Self::fetch(&wanted, link, turn),
            Task::Delivered(receipts, link) => {
                receipts.into_iter().for_each(|it| self.change(relay::Change::Delivered(it)));
                self.waiting.push((link, Down::Stored));
            }
        }
        Ok(())
    }

    fn issue(&mut self, turn: &Turn) -> (Ticket, Jid) {
        loop {
            self.latest.serial = turn.clock.as_microsecond().max(self.latest.serial + 1);
            let jid = jid_of(self.latest);
            if !turn.store.has_job(&jid) {
                return (self.latest, jid);
            }
        }
    }

    fn publish(&mut self, submission: Submission, turn: &mut Turn) -> Result<(), Crash> {
        let Submission { function, targets, deliver_within, reaches_bystanders } = submission;
        let minions = targets.iter().filter(|it| turn.accepted.contains(*it)).cloned().collect();
        let audience = turn.audience(minions);
        if audience.minions.is_empty() && self.syndics().is_empty() {
            return Ok(());
        }
        let (ticket, jid) = self.issue(turn);
        turn.cx.oracle.issued(ticket, turn.store.number);
        let may_be_classic = audience.minions.iter().any(|it| self.dispatcher.may_be_classic(it));
        let broadcast = reaches_bystanders || may_be_classic && turn.connections.has_subscribers();
        let job = Arc::new(Job {
            command: Command::single(function, Vec::new()),
            target: Target::list(&targets),
            jid,
            user: String::new(),
            options: Default::default(),
        });
        if is_quick(&job) {
            turn.cx.oracle.doubt_job(ticket);
        }
        let deadline = turn.clock + deliver_within;
        let terms = OpenJob {
            ticket,
            job: Arc::clone(&job),
            token: None,
            deadline,
            broadcast,
            closure: None,
            holds: false,
            upstream: None,
        };
        self.send(terms, &audience, turn);
        if self.commit(turn)? && broadcast {
            let sealed = Sealed { key: turn.connections.broadcast_key, ticket, job };
            turn.connections.broadcast(&sealed, &audience.minions, turn.cx);
        }
        Ok(())
    }

    fn send(&mut self, terms: OpenJob, audience: &Audience, turn: &mut Turn) {
        let syndics = turn.audience(self.syndics());
        self.relays.0.publish(terms.clone(), &syndics);
        self.dispatcher.publish(terms, audience);
    }

    /// Stores the present step and then acts on it. Says whether it was stored.
    fn commit(&mut self, turn: &mut Turn) -> Result<bool, Crash> {
        let (step, replies) = (self.take_step(turn), std::mem::take(&mut self.waiting));
        let is_stored =
            step.changes.is_empty() || turn.store.commit(&step.changes, self.latest, turn.cx)?;
        if is_stored || turn.cx.has(Defect::OrdersSentUnstored) {
            let orders = step.orders.into_iter().map(|(link, order)| (link, Down::Order(order)));
            orders.chain(replies).for_each(|(link, it)| turn.cx.network.send_down(link, it));
        } else {
            replies.iter().for_each(|(link, _)| turn.cx.network.send_down(*link, Down::NotStored));
        }
        if is_stored {
            self.revoked.clear();
        } else {
            self.start_over(turn);
        }
        Ok(is_stored)
    }

    fn start_over(&mut self, turn: &mut Turn) {
        self.dispatcher = Dispatcher::new(turn.store.saved(), turn.store.is_restored);
        self.relays = Relays(Dispatcher::new(turn.store.saved_legs(), turn.store.is_restored));
        self.revoked.iter().for_each(|minion| self.dispatcher.revoked(minion));
        self.dispatchers().into_iter().for_each(|it| it.expire(turn.clock));
        for (minion, peer) in std::mem::take(&mut self.links) {
            self.link(minion, peer, turn);
        }
    }
}
