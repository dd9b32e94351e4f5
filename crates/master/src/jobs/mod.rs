//! Jobs, from their publishing to their last result.

mod follow;
mod inquiry;
mod keeper;
mod settle;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

pub use follow::see_through;
use jiff::Timestamp;
pub use keeper::{Books, FromAbove, FromBeneath, Keeper};
use saltire_protocol::delivery::relay::{Account, News, Receipt, Relay, Wanted};
use saltire_protocol::delivery::{Gaps, JournalId, Report, Roll, Standing, State, Ticket};
use saltire_protocol::job::{Command, Job, JobReturn, Return, check_sendable};
use saltire_protocol::local::Matched;
use saltire_protocol::{Jid, MinionId};
use saltire_target::Target;
use saltire_transport::lock;
use saltire_value::{Map, list};
pub use settle::settle;
use tokio::sync::{mpsc, oneshot, watch};

use crate::audit;
use crate::daemon::Master;
use crate::native::Link;
use crate::targeting::{self, Resolved};

/// When the keeper is this far behind, whoever brings more waits.
const INBOX: usize = 1024;

/// A job that is yet to be published.
pub struct Submission {
    pub command: Command,
    pub target: Target,
    pub user: String,
    /// Where it was asked for, as the audit record puts it.
    pub from: String,
    pub options: Map,
    pub token: Option<String>,
    pub jid: Option<Jid>,
    pub deliver_within: Duration,
    /// Whether it waits even for minions that have been away for long.
    pub holds: bool,
}

impl Submission {
    pub fn new(command: Command, target: Target, user: String, deliver_within: Duration) -> Self {
        Self {
            command,
            target,
            user,
            from: "the master itself".into(),
            options: Map::new(),
            token: None,
            jid: None,
            deliver_within,
            holds: false,
        }
    }
}

/// A job as it stands, and all that happens to it from then on.
pub struct Following {
    pub job: Arc<Job>,
    held_until: Option<Timestamp>,
    roll: Roll,
    results: BTreeMap<MinionId, Return>,
    updates: mpsc::UnboundedReceiver<Update>,
}

impl Following {
    pub fn minions(&self) -> Vec<MinionId> {
        self.roll.minions().into_iter().cloned().collect()
    }
}

#[derive(Clone)]
enum Update {
    State(MinionId, State),
    Result(MinionId, Return),
    /// The minion cannot write its journal.
    Trouble(MinionId, String),
    /// The job is no longer offered.
    Closed,
    Leg(MinionId, State),
    Taken(MinionId, Gaps),
    Beneath {
        syndic: MinionId,
        minion: MinionId,
        standing: Standing,
    },
}

impl Update {
    fn enter_in(self, roll: &mut Roll) {
        match self {
            Self::State(minion, state) => _ = roll.direct.insert(minion, state),
            Self::Result(minion, _) => _ = roll.direct.insert(minion, State::Returned),
            Self::Leg(syndic, state) => {
                roll.legs.entry(syndic).or_insert(state.into()).state = state
            }
            Self::Taken(syndic, gaps) => {
                _ = roll.legs.entry(syndic).and_modify(|leg| leg.gaps = Some(gaps))
            }
            Self::Beneath { syndic, minion, standing } => {
                roll.legs.entry(syndic).and_modify(|leg| _ = leg.minions.insert(minion, standing));
            }
            Self::Trouble(..) | Self::Closed => {}
        }
    }
}

/// Whom a job is for, and the job unless that is nobody.
pub type Published = (Matched, Option<Following>);

type Reply<T> = oneshot::Sender<Result<T, String>>;

pub enum Task {
    Publish(Box<Submission>, Resolved, Reply<Published>),
    Follow(Jid, Reply<Following>),
    Cancel(Jid, Reply<()>),
    Report(Arc<Link>, Ticket, Report),
    Return(MinionId, JobReturn, Reply<()>),
    SignedInClassic(MinionId, Reply<()>),
    Revoke(Vec<MinionId>, Reply<()>),
    Beneath(FromBeneath, Reply<()>),
    Above(FromAbove),
    Expire(Duration),
    Examine(Reply<Books>),
    /// Look at `changed_links`.
    Wake,
    Stop,
}

/// The way to the [`Keeper`]. Whatever returns `Ok` is on disk.
pub struct Jobs {
    tasks: mpsc::Sender<Task>,
    /// Minions' or syndics'.
    changed_links: Mutex<BTreeSet<MinionId>>,
    /// Changes with each commit.
    committed: watch::Sender<()>,
}

/// Publishes a job, unless its target matches no minion.
pub async fn publish(master: &Arc<Master>, submission: Submission) -> Result<Published, String> {
    let Submission { command, target, options, user, from, .. } = &submission;
    check_blacklist(master, user, command, from)?;
    check_sendable(&list![
        command.fun(),
        command.arg(),
        target.expression.clone(),
        options.clone()
    ])
    .map_err(|why| format!("the job cannot be sent: {why}"))?;
    let resolved = targeting::resolve(master, target.clone()).await?;
    master.jobs.ask(|reply| Task::Publish(Box::new(submission), resolved, reply)).await
}

/// Takes an order from a master above. Without an account here, one comes with the news.
pub async fn relay(
    master: &Arc<Master>,
    upstream: String,
    relay: Relay,
) -> Result<Option<Account>, String> {
    let Job { command, target, user, .. } = &*relay.job;
    let resolved = match check_blacklist(master, user, command, &upstream) {
        Ok(()) => targeting::resolve(master, target.clone()).await,
        Err(why) => Err(why),
    };
    master
        .jobs
        .ask(|reply| Task::Above(FromAbove::Relay { upstream, relay, resolved, reply }))
        .await
}

/// It holds whoever asks: an operator, a reactor, a minion, or a master above.
pub fn check_blacklist(
    master: &Master,
    user: &str,
    command: &Command,
    from: &str,
) -> Result<(), String> {
    master.current().access.users.check_blacklist(user, command).inspect_err(|why| {
        audit::refusal(
            format_args!("User {user}"),
            format_args!("publish {:?}", command.names()),
            why,
            from,
        )
    })
}

impl Jobs {
    pub fn new() -> (Self, mpsc::Receiver<Task>) {
        let (tasks, inbox) = mpsc::channel(INBOX);
        (
            Self { tasks, changed_links: Mutex::default(), committed: watch::Sender::default() },
            inbox,
        )
    }

    pub async fn follow(&self, jid: Jid) -> Result<Following, String> {
        self.ask(|reply| Task::Follow(jid, reply)).await
    }

    pub async fn cancel(&self, jid: Jid) -> Result<Following, String> {
        self.ask(|reply| Task::Cancel(jid.clone(), reply)).await?;
        self.follow(jid).await
    }

    pub async fn returned(&self, minion: MinionId, result: JobReturn) -> Result<(), String> {
        self.ask(|reply| Task::Return(minion, result.within_limits(), reply)).await
    }

    pub async fn signed_in_classic(&self, minion: MinionId) -> Result<(), String> {
        self.ask(|reply| Task::SignedInClassic(minion, reply)).await
    }

    /// Ends the jobs of `minions`, whose keys were replaced, and of any minion that has no key.
    pub async fn revoke(&self, minions: Vec<MinionId>) -> Result<(), String> {
        self.ask(|reply| Task::Revoke(minions, reply)).await
    }

    pub async fn reported(&self, link: Arc<Link>, ticket: Ticket, report: Report) {
        let report = match report {
            Report::Returned(result) => Report::Returned(result.within_limits()),
            Report::Answered(result) => Report::Answered(result.within_limits()),
            other => other,
        };
        self.tell(Task::Report(link, ticket, report)).await;
    }

    pub async fn take_from_syndic(&self, word: FromBeneath) -> Result<(), String> {
        self.ask(|reply| Task::Beneath(word, reply)).await
    }

    /// Gives the id of the job store.
    pub async fn attach_syndic(&self, upstreams: Vec<String>) -> Result<JournalId, String> {
        self.ask(|reply| Task::Above(FromAbove::Attach(upstreams, reply))).await
    }

    /// Waits until there is some.
    pub async fn news(&self, wanted: Vec<Wanted>) -> Result<Vec<(Receipt, News)>, String> {
        let mut committed = self.committed.subscribe();
        loop {
            let news =
                self.ask(|reply| Task::Above(FromAbove::Fetch(wanted.clone(), reply))).await?;
            if !news.is_empty() || committed.changed().await.is_err() {
                return Ok(news);
            }
        }
    }

    pub async fn delivered(&self, receipts: Vec<Receipt>) -> Result<(), String> {
        self.ask(|reply| Task::Above(FromAbove::Delivered(receipts, reply))).await
    }

    /// A minion's link, or a syndic's, has come or gone. This never waits, so a destructor can call it.
    pub fn link_changed(&self, minion: &MinionId) {
        lock(&self.changed_links).insert(minion.clone());
        // If the inbox is full, the keeper is awake already.
        self.tasks.try_send(Task::Wake).ok();
    }

    pub async fn expire(&self, age: Duration) {
        self.tell(Task::Expire(age)).await;
    }

    pub async fn books(&self) -> Books {
        self.ask(Task::Examine).await.unwrap_or_default()
    }

    pub fn backlog(&self) -> usize {
        INBOX - self.tasks.capacity()
    }

    pub async fn stop(&self) {
        self.tell(Task::Stop).await;
    }

    /// Returns if the keeper is gone.
    pub async fn failed(&self) {
        self.tasks.closed().await;
    }

    async fn tell(&self, task: Task) {
        self.tasks.send(task).await.ok();
    }

    async fn ask<T>(&self, task: impl FnOnce(Reply<T>) -> Task) -> Result<T, String> {
        let (reply, answer) = oneshot::channel();
        self.tell(task(reply)).await;
        answer.await.unwrap_or_else(|_| Err("the master is stopping".into()))
    }
}
