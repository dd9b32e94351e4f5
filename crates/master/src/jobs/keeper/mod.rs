//! The one thread that owns the dispatcher and the job store.
//!
//! It takes whatever has come in, commits all that this changes at once, and only then sends
//! orders, acknowledges results and tells followers. Nobody hears of what is not on disk.

mod above;
mod beneath;
mod books;
mod links;
mod publish;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub use above::FromAbove;
pub use beneath::FromBeneath;
pub use books::Books;
use jiff::Timestamp;
use saltire_protocol::delivery::relay::{self, Relays};
use saltire_protocol::delivery::{Change, Closure, Dispatcher, Order, Report, Step, Ticket};
use saltire_protocol::job::JobReturn;
use saltire_protocol::{Jid, MinionId};
use saltire_transport::sealed::Packed;
use saltire_value::{Value, map, to_value};
use tokio::sync::mpsc;

use super::{Following, Reply, Task, Update};
use crate::daemon::Master;
use crate::native::{Link, Role};
use crate::requests::attribute;
use crate::store::{self, JobStore};

/// How often a failed disk, ours or a minion's, is tried again.
const RETRY: Duration = Duration::from_millis(500);
const MAX_BATCH: usize = 1024;

pub struct Keeper {
    master: Arc<Master>,
    store: Box<dyn JobStore>,
    dispatcher: Dispatcher<Arc<Link>>,
    relays: Relays<Arc<Link>>,
    /// What the present batch changes, besides what the dispatchers say.
    changes: Vec<Change>,
    latest: Ticket,
    /// The links that the dispatchers have been told of.
    links: HashMap<(Role, MinionId), Arc<Link>>,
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
    books: Books,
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
        let relays = Relays(Dispatcher::new(store.saved_legs()?, restored));
        let (changes, links, classic_since, followers, tokens, waiting, revoked) =
            Default::default();
        let mut this = Self {
            master,
            store,
            dispatcher,
            relays,
            changes,
            latest,
            links,
            classic_since,
            followers,
            tokens,
            waiting,
            revoked,
            is_failing: false,
            books: Books::default(),
        };
        this.adopt_salts_syndics();
        this.revoke(Vec::new());
        // Made even with nothing to change, as the first commit of a run is what dates the store.
        let changes = this.take_step().changes;
        if let Err(error) = this.store.commit(&changes, latest, Timestamp::now()) {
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
            let deadline = self.dispatchers().into_iter().filter_map(|it| it.next_deadline()).min();
            let nap = deadline.filter(|_| !self.is_failing).map_or(RETRY, until).min(RETRY);
            tokio::time::timeout(nap, inbox.recv_many(&mut batch, MAX_BATCH)).await.ok();
            // Deadlines first: a minion that is back too late must not be given the job.
            self.dispatchers().into_iter().for_each(|it| it.expire(Timestamp::now()));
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

    /// The minions', and the syndics'.
    fn dispatchers(&mut self) -> [&mut Dispatcher<Arc<Link>>; 2] {
        [&mut self.dispatcher, &mut self.relays.0]
    }

    fn take_step(&mut self) -> Step<Arc<Link>> {
        let (mut step, legs) =
            (self.dispatcher.take_step(), self.relays.take_step(Timestamp::now()));
        step.orders.extend(legs.orders);
        // A follower takes the end of a leg to mean that it has heard what came with it.
        step.changes.append(&mut self.changes);
        step.changes.extend(legs.changes);
        step.changes.extend(self.tokens.drain().map(|(token, jid)| Change::Token(jid, token)));
        step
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
                    self.dispatchers()
                        .into_iter()
                        .for_each(|it| it.close(ticket, Closure::Cancelled));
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
                self.signed_in_classic(minion);
                self.waiting.push(reply);
            }
            Task::Beneath(word, reply) => {
                self.take_from_beneath(word)?;
                self.waiting.push(reply);
            }
            Task::Above(request) => self.take_from_above(request)?,
            Task::Revoke(minions, reply) => {
                self.revoke(minions);
                self.waiting.push(reply);
            }
            Task::Expire(age) => {
                let cutoff = Timestamp::now().checked_sub(age).unwrap_or(Timestamp::MIN);
                self.dispatchers().into_iter().for_each(|it| it.abandon(cutoff));
                match self
                    .commit()?
                    .and_then(|()| self.store.expire(cutoff).map_err(|it| it.to_string()))
                {
                    // Other work has its turn first. Failing that, the next round goes on.
                    Ok(true) => _ = self.master.jobs.tasks.try_send(Task::Expire(age)),
                    Ok(false) => {}
                    Err(error) => tracing::error!("Old jobs were not removed: {error}"),
                }
            }
            Task::Examine(reply) => _ = reply.send(Ok(self.books())),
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

    fn follow(&mut self, jid: &Jid) -> store::Result<Result<Following, String>> {
        let Some(stored) = self.store.job(jid)? else {
            return Ok(Err(format!("there is no job {jid}")));
        };
        let (follower, updates) = mpsc::unbounded_channel();
        self.followers.entry(jid.clone()).or_default().push(follower);
        let (roll, results) =
            store::roll_call(self.store.own_deliveries(jid)?, self.store.legs(jid)?);
        Ok(Ok(Following {
            job: Arc::new(stored.job),
            held_until: stored.held_until,
            roll,
            results,
            updates,
        }))
    }

    /// Stores the present step and then acts on it. The inner error is why it could not be stored.
    fn commit(&mut self) -> store::Result<Result<(), String>> {
        let step = self.take_step();
        let stored = if step.changes.is_empty() {
            Ok(Vec::new())
        } else {
            self.store.commit(&step.changes, self.latest, Timestamp::now()).inspect(|_| {
                self.master.jobs.committed.send_replace(());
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
        self.relays = Relays(Dispatcher::new(self.store.saved_legs()?, self.store.is_restored()));
        for dispatcher in [&mut self.dispatcher, &mut self.relays.0] {
            self.revoked.iter().for_each(|minion| dispatcher.revoked(minion));
            dispatcher.expire(Timestamp::now());
        }
        std::mem::take(&mut self.links).into_values().for_each(|link| self.take_link(link));
        Ok(())
    }

    fn announce(&mut self, change: Change) {
        self.books.enter(&change);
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
            Change::Relay(relay::Change::Leg { jid, syndic, state }) => {
                self.notify(&jid, Update::Leg(syndic, state))
            }
            Change::Relay(relay::Change::Taken { jid, syndic, gaps }) => {
                self.notify(&jid, Update::Taken(syndic, gaps))
            }
            Change::Relay(relay::Change::Beneath { jid, syndic, minion, standing }) => {
                self.notify(&jid, Update::Beneath { syndic, minion, standing })
            }
            Change::Published(_) | Change::Token(..) | Change::Dialect(..) | Change::Relay(_) => {}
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
