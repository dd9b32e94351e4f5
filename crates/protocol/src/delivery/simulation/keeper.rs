//! The master's thread that drives the dispatcher: take a batch, commit it, and only then act.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use saltire_target::Target;

use super::connections::{Connections, Peer};
use super::context::{Context, Tick};
use super::faults::Defect;
use super::network::{Down, LinkId, Sealed};
use super::oracle::is_quick;
use super::store::{Crash, Store};
use crate::delivery::{Audience, Closure, Dispatcher, OpenJob, Report, Ticket};
use crate::job::{Command, Job, JobReturn};
use crate::{Jid, MinionId};

const RETRY: Tick = 5;

/// What is sent once the batch is stored.
pub type Reply = (LinkId, Down);

pub struct Submission {
    pub function: &'static str,
    pub audience: Audience,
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
}

/// What the keeper works with for one turn.
pub struct Turn<'a> {
    pub store: &'a mut Store,
    pub connections: &'a mut Connections,
    pub clock: Timestamp,
    pub cx: &'a mut Context,
}

pub struct Keeper {
    dispatcher: Dispatcher<LinkId>,
    latest: Ticket,
    links: BTreeMap<MinionId, Peer>,
    /// When each minion last signed in as a classic one.
    classic_since: BTreeMap<MinionId, u64>,
    waiting: Vec<Reply>,
    revoked: Vec<MinionId>,
    next_retry: Tick,
}

impl Keeper {
    pub fn new(accepted: &BTreeSet<MinionId>, turn: &mut Turn) -> Result<Self, Crash> {
        let (latest, saved) = (turn.store.open(turn.cx), turn.store.saved());
        let known = saved.jobs.iter().flat_map(|(_, states)| states.iter().map(|(id, _)| id));
        let known = known.chain(saved.dialects.iter().map(|(id, _)| id));
        let revoked: Vec<_> = known.filter(|id| !accepted.contains(*id)).cloned().collect();
        let mut dispatcher = Dispatcher::new(saved, turn.store.is_restored);
        revoked.iter().for_each(|minion| dispatcher.revoked(minion));
        let is_stored = turn.store.commit(&dispatcher.take_step().changes, latest, turn.cx)?;

        let (links, classic_since, waiting, next_retry) = Default::default();
        let mut this =
            Self { dispatcher, latest, links, classic_since, waiting, revoked, next_retry };
        if !is_stored {
            this.start_over(turn);
        }
        Ok(this)
    }

    pub fn serve(&mut self, turn: &mut Turn) -> Result<(), Crash> {
        self.dispatcher.expire(turn.clock);
        for minion in std::mem::take(&mut turn.connections.changed) {
            match turn.connections.installed.get(&minion).copied() {
                Some(peer) if self.links.get(&minion) == Some(&peer) => {}
                Some(peer) => self.link(minion, peer, turn),
                None if self.links.remove(&minion).is_some() => self.dispatcher.unlinked(&minion),
                None => {}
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

    /// A link that is older than a classic sign-in does not show that the Salt minion has gone.
    fn link(&mut self, minion: MinionId, peer: Peer, turn: &mut Turn) {
        let is_stale = self.classic_since.get(&minion).is_some_and(|since| *since > peer.since);
        self.dispatcher.linked(&minion, peer.link, peer.journal);
        if is_stale && !turn.cx.has(Defect::StaleLinkTrusted) {
            self.dispatcher.signed_in_classic(&minion);
        }
        self.links.insert(minion, peer);
    }

    fn take(&mut self, task: Task, turn: &mut Turn) -> Result<(), Crash> {
        match task {
            Task::Publish(submission) => self.publish(submission, turn)?,
            Task::Cancel(ticket) => self.dispatcher.close(ticket, Closure::Cancelled),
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
                self.dispatcher.abandon(cutoff);
                self.commit(turn)?;
            }
        }
        Ok(())
    }

    fn issue(&mut self, turn: &Turn) -> (Ticket, Jid) {
        loop {
            self.latest.serial = turn.clock.as_microsecond().max(self.latest.serial + 1);
            let jid = Jid::at(Timestamp::from_microsecond(self.latest.serial).unwrap());
            if !turn.store.has_job(&jid) {
                return (self.latest, jid);
            }
        }
    }

    fn publish(&mut self, submission: Submission, turn: &mut Turn) -> Result<(), Crash> {
        let Submission { function, audience, deliver_within, reaches_bystanders } = submission;
        let (ticket, jid) = self.issue(turn);
        let may_be_classic = audience.minions.iter().any(|it| self.dispatcher.may_be_classic(it));
        let broadcast = reaches_bystanders || may_be_classic && turn.connections.has_subscribers();
        let job = Arc::new(Job {
            command: Command::single(function, Vec::new()),
            target: Target::list(&audience.minions),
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
        self.dispatcher.publish(terms, &audience);
        if self.commit(turn)? && broadcast {
            let sealed = Sealed { key: turn.connections.broadcast_key, ticket, job };
            turn.connections.broadcast(&sealed, &audience.minions, turn.cx);
        }
        Ok(())
    }

    /// Stores the present step and then acts on it. Says whether it was stored.
    fn commit(&mut self, turn: &mut Turn) -> Result<bool, Crash> {
        let (step, replies) = (self.dispatcher.take_step(), std::mem::take(&mut self.waiting));
        let is_stored =
            step.changes.is_empty() || turn.store.commit(&step.changes, self.latest, turn.cx)?;
        if is_stored || turn.cx.has(Defect::OrdersSentUnstored) {
            let orders = step.orders.into_iter().map(|(link, order)| (link, Down::Order(order)));
            orders.chain(replies).for_each(|(link, it)| turn.cx.network.send_down(link, it));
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
        self.revoked.iter().for_each(|minion| self.dispatcher.revoked(minion));
        self.dispatcher.expire(turn.clock);
        for (minion, peer) in std::mem::take(&mut self.links) {
            self.link(minion, peer, turn);
        }
    }
}
