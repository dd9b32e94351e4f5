//! The one thread that owns the dispatcher and the job store.
//!
//! It takes whatever has come in, commits all that this changes at once, and only then sends
//! orders, acknowledges results and tells followers. Nobody hears of what is not on disk.

mod publish;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use saltire_protocol::delivery::{Change, Closure, Dialect, Dispatcher, Order, Report, Ticket};
use saltire_protocol::job::JobReturn;
use saltire_protocol::{Jid, MinionId};
use saltire_transport::lock;
use saltire_transport::sealed::Packed;
use saltire_value::{Value, map, to_value};
use tokio::sync::mpsc;

use super::{Following, Reply, Task, Update};
use crate::daemon::Master;
use crate::native::Link;
use crate::requests::attribute;
use crate::store::{self, JobStore};

/// How often a failed disk, ours or a minion's, is tried again.
const RETRY: Duration = Duration::from_millis(500);
const MAX_BATCH: usize = 1024;

pub struct Keeper {
    master: Arc<Master>,
    store: Box<dyn JobStore>,
    dispatcher: Dispatcher<Arc<Link>>,
    latest: Ticket,
    /// The links that the dispatcher has been told of.
    links: HashMap<MinionId, Arc<Link>>,
    /// When each minion last signed in as a classic one.
    classic_since: HashMap<MinionId, Instant>,
    followers: HashMap<Jid, Vec<mpsc::UnboundedSender<Update>>>,
    /// The jids that the present batch has given to minions' own jobs.
    tokens: HashMap<String, Jid>,
    /// Those who wait for the present batch to be stored.
    waiting: Vec<Reply<()>>,
    /// Revocations that are not yet stored. Nobody would ask for them again.
    revoked: Vec<MinionId>,
    is_failing: bool,
}

impl Keeper {
    pub fn new(master: Arc<Master>, store: Box<dyn JobStore>) -> store::Result<Self> {
        let (saved, latest, restored) = (store.saved()?, store.latest()?, store.is_restored());
        if restored {
            tracing::warn!(
                "The job store has been restored from a copy. Jobs that it has as unsent are not sent"
            );
        }
        let dispatcher = Dispatcher::new(saved, restored);
        let (links, classic_since, followers, tokens, waiting, revoked) = Default::default();
        let mut this = Self {
            master,
            store,
            dispatcher,
            latest,
            links,
            classic_since,
            followers,
            tokens,
            waiting,
            revoked,
            is_failing: false,
        };
        this.revoke(Vec::new());
        // Made even with nothing to change, as the first commit of a run is what dates the store.
        if let Err(error) =
            this.store.commit(&this.dispatcher.take_step().changes, latest, Timestamp::now())
        {
            this.start_over(&error)?;
        }
        Ok(this)
    }

    pub fn run(mut self, mut inbox: mpsc::Receiver<Task>) {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build();
        let served = runtime.map_err(|error| error.to_string()).and_then(|runtime| {
            runtime
                .block_on(self.serve(&mut inbox))
                .and_then(|()| self.store.close())
                .map_err(|error| error.to_string())
        });
        if let Err(error) = served {
            tracing::error!("{error}");
        }
    }

    /// Fails only if the store cannot even be read.
    async fn serve(&mut self, inbox: &mut mpsc::Receiver<Task>) -> store::Result<()> {
        let mut batch = Vec::new();
        let mut last_retry = Instant::now();
        loop {
            let until = |deadline: Timestamp| {
                deadline.duration_since(Timestamp::now()).try_into().unwrap_or_default()
            };
            let nap = self
                .dispatcher
                .next_deadline()
                .filter(|_| !self.is_failing)
                .map_or(RETRY, until)
                .min(RETRY);
            tokio::time::timeout(nap, inbox.recv_many(&mut batch, MAX_BATCH)).await.ok();
            // Deadlines first: a minion that is back too late must not be given the job.
            self.dispatcher.expire(Timestamp::now());
            self.take_link_changes();
            for task in batch.drain(..) {
                if matches!(task, Task::Stop) {
                    return self.commit().map(drop);
                }
                self.take(task)?;
            }
            if last_retry.elapsed() >= RETRY {
                last_retry = Instant::now();
                self.dispatcher.retry_stalled();
                self.followers.retain(|_, followers| followers.iter().any(|it| !it.is_closed()));
            }
            self.commit()?.ok();
        }
    }

    fn take_link_changes(&mut self) {
        let changed = std::mem::take(&mut *lock(&self.master.jobs.changed_links));
        for minion in changed {
            match self.master.links.get(&minion).filter(|link| link.closing.borrow().is_none()) {
                Some(link)
                    if self.links.get(&minion).is_some_and(|known| Arc::ptr_eq(known, &link)) => {}
                Some(link) => self.take_link(link),
                None if self.links.remove(&minion).is_some() => self.dispatcher.unlinked(&minion),
                None => {}
            }
        }
    }

    fn take_link(&mut self, link: Arc<Link>) {
        let minion = link.minion.id();
        self.dispatcher.linked(minion, Arc::clone(&link), link.journal);
        // The host may have gone back to Salt since this hello. Only a newer one shows that it has not.
        if self.classic_since.get(minion).is_some_and(|since| link.greeted <= *since) {
            self.dispatcher.signed_in_classic(minion);
        }
        self.links.insert(minion.clone(), link);
    }

    fn take(&mut self, task: Task) -> store::Result<()> {
        match task {
            Task::Publish(submission, resolved, reply) => {
                _ = reply.send(self.publish(*submission, resolved)?)
            }
            Task::Follow(jid, reply) => _ = reply.send(self.follow(&jid)?),
            Task::Cancel(jid, reply) => {
                if let Some(ticket) =
                    self.store.job(&jid)?.and_then(|stored| Some(stored.terms?.ticket))
                {
                    self.dispatcher.close(ticket, Closure::Cancelled);
                }
                self.waiting.push(reply);
            }
            Task::Report(link, ticket, mut report) => {
                let minion = link.minion.id().clone();
                if let Report::Returned(result) = &mut report
                    && result.jid.as_str() == JobReturn::NEW_JID
                {
                    let token = format!("{minion}/{:x}/{ticket}", link.journal.0);
                    self.give_jid(&minion, result, Some(token))?;
                }
                if let (Report::CannotJournal(cause), Some(jid)) =
                    (&report, self.dispatcher.jid(ticket))
                {
                    self.notify(jid, Update::Trouble(minion.clone(), cause.clone()));
                }
                let journal = link.journal;
                self.dispatcher.reported(&minion, (link, journal), ticket, report);
            }
            Task::Return(minion, result, reply)
                if result.jid.as_str() == JobReturn::UNSTORED_JID =>
            {
                self.announce(Change::Result(minion, result));
                reply.send(Ok(())).ok();
            }
            Task::Return(minion, mut result, reply) => {
                if result.jid.as_str() == JobReturn::NEW_JID {
                    self.give_jid(&minion, &mut result, None)?;
                }
                self.dispatcher.returned(&minion, result);
                self.waiting.push(reply);
            }
            Task::SignedInClassic(minion, reply) => {
                if self.dispatcher.dialect(&minion) == Some(Dialect::Native)
                    && !self.links.contains_key(&minion)
                {
                    tracing::warn!("{minion} was a Saltire minion, and now signs in as a Salt one");
                    self.master.bus.fire(
                        format_args!("saltire/rollback/{minion}"),
                        || map! { "id" => &minion },
                    );
                }
                self.dispatcher.signed_in_classic(&minion);
                self.classic_since.insert(minion, Instant::now());
                self.waiting.push(reply);
            }
            Task::Revoke(minions, reply) => {
                self.revoke(minions);
                self.waiting.push(reply);
            }
            Task::Expire(age) => {
                let cutoff = Timestamp::now().checked_sub(age).unwrap_or(Timestamp::MIN);
                self.dispatcher.abandon(cutoff);
                if let Err(error) = self
                    .commit()?
                    .and_then(|()| self.store.expire(cutoff).map_err(|it| it.to_string()))
                {
                    tracing::error!("Old jobs were not removed: {error}");
                }
            }
            Task::Wake | Task::Stop => {}
        }
        Ok(())
    }

    /// Names a job that no master published. With the same `token`, it gets the same name again.
    fn give_jid(
        &mut self,
        minion: &MinionId,
        result: &mut JobReturn,
        token: Option<String>,
    ) -> store::Result<()> {
        let known = token.as_ref().map(|token| match self.tokens.get(token) {
            Some(jid) => Ok(Some(jid.clone())),
            None => self.store.jid_of(token),
        });
        result.jid = match known.transpose()?.flatten() {
            Some(jid) => jid,
            None => self.issue()?.1,
        };
        self.tokens.extend(token.map(|token| (token, result.jid.clone())));
        let arg = result.details.get("fun_args").cloned();
        result.details.extend(map! { "arg" => arg, "tgt_type" => "glob", "tgt" => minion });
        Ok(())
    }

    fn revoke(&mut self, mut minions: Vec<MinionId>) {
        match self.master.accepted.departed() {
            Ok(is_gone) => {
                minions.extend(self.dispatcher.minions().filter(|it| is_gone(it)).cloned())
            }
            Err(error) => tracing::error!("Cannot tell which keys are gone: {error}"),
        }
        for minion in &minions {
            self.links.remove(minion);
            self.dispatcher.revoked(minion);
            // It may have linked with a new key already.
            self.master.jobs.link_changed(minion);
        }
        self.revoked.extend(minions);
    }

    fn follow(&mut self, jid: &Jid) -> store::Result<Result<Following, String>> {
        let Some(stored) = self.store.job(jid)? else {
            return Ok(Err(format!("there is no job {jid}")));
        };
        let (follower, updates) = mpsc::unbounded_channel();
        self.followers.entry(jid.clone()).or_default().push(follower);
        let deliveries = self.store.deliveries(jid)?;
        Ok(Ok(Following {
            job: Arc::new(stored.job),
            held_until: stored.held_until,
            deliveries,
            updates,
        }))
    }

    /// Stores the present step and then acts on it. The inner error is why it could not be stored.
    fn commit(&mut self) -> store::Result<Result<(), String>> {
        let mut step = self.dispatcher.take_step();
        step.changes.extend(self.tokens.drain().map(|(token, jid)| Change::Token(jid, token)));
        let stored = if step.changes.is_empty() {
            Ok(Vec::new())
        } else {
            self.store.commit(&step.changes, self.latest, Timestamp::now()).inspect(|_| {
                if std::mem::take(&mut self.is_failing) {
                    tracing::warn!("The job store can be written again");
                }
            })
        };
        let outcome = match stored {
            Ok(news) => {
                self.revoked.clear();
                send_orders(&step.orders);
                let news = step
                    .changes
                    .into_iter()
                    .zip(news)
                    .filter_map(|(change, is_news)| is_news.then_some(change));
                // A follower takes the closing of a job to mean that it has heard all that this settles.
                let (closings, others): (Vec<_>, _) =
                    news.partition(|change| matches!(change, Change::Closed(..)));
                others.into_iter().chain(closings).for_each(|change| self.announce(change));
                Ok(())
            }
            Err(error) => self.start_over(&error).map(|()| Err(error.to_string()))?,
        };
        self.waiting.drain(..).for_each(|reply| _ = reply.send(outcome.clone()));
        Ok(outcome)
    }

    /// Forgets all that was not stored, as a crash would. Minions send it again.
    fn start_over(&mut self, error: &store::Error) -> store::Result<()> {
        if !std::mem::replace(&mut self.is_failing, true) {
            tracing::error!("No job or result is taken until this is mended: {error}");
        }
        self.dispatcher = Dispatcher::new(self.store.saved()?, self.store.is_restored());
        self.revoked.iter().for_each(|minion| self.dispatcher.revoked(minion));
        self.dispatcher.expire(Timestamp::now());
        std::mem::take(&mut self.links).into_values().for_each(|link| self.take_link(link));
        Ok(())
    }

    fn announce(&self, change: Change) {
        match change {
            Change::State(jid, minion, state) => self.notify(&jid, Update::State(minion, state)),
            Change::Closed(jid, _) => self.notify(&jid, Update::Closed),
            Change::Result(minion, returned) => {
                self.master.bus.fire(
                    format_args!("salt/job/{}/ret/{minion}", returned.jid),
                    || {
                        let mut load = map! { "cmd" => "_return", "id" => () };
                        load.extend(
                            to_value(&returned).ok().and_then(Value::into_map).unwrap_or_default(),
                        );
                        attribute(&mut load, &minion);
                        load
                    },
                );
                self.notify(&returned.jid, Update::Result(minion, returned.result));
            }
            Change::Published(_) | Change::Token(..) | Change::Dialect(..) => {}
        }
    }

    fn notify(&self, jid: &Jid, update: Update) {
        let Some((last, others)) =
            self.followers.get(jid).and_then(|followers| followers.split_last())
        else {
            return;
        };
        others.iter().for_each(|follower| _ = follower.send(update.clone()));
        last.send(update).ok();
    }
}

/// A job is packed once, and its bytes are shared by all its links.
fn send_orders(orders: &[(Arc<Link>, Order)]) {
    let mut jobs = HashMap::new();
    for (link, order) in orders {
        match order {
            Order::Run { ticket, .. } => {
                link.orders.send_packed(jobs.entry(ticket).or_insert_with(|| Packed::new(order)))
            }
            _ => link.orders.send(order),
        }
    }
}
