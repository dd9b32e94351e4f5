//! Waiting for a job on an operator's behalf, until each minion has a result or a verdict.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use saltire_protocol::MinionId;
use saltire_protocol::delivery::{State, Verdict};
use saltire_protocol::job::{Answer, Command, Job};
use saltire_target::Target;
use tokio::time::{Instant, timeout_at};

use super::{Following, Submission, Update};
use crate::daemon::Master;
use crate::presence;
use crate::store::Delivery;

/// How often the silent are looked at again, once the timeout has passed.
const REVIEW: Duration = Duration::from_millis(250);

/// Far enough away to mean never, and near enough not to overflow a clock.
const LONGEST: Duration = Duration::from_secs(10 * 365 * 86_400);

struct Follower<'a, Tell> {
    master: &'a Master,
    tell: Tell,
    /// The minions that have had no answer, and anything that they have said about their journals.
    silent: BTreeMap<MinionId, (State, Option<String>)>,
    answered: BTreeSet<MinionId>,
    held_until: Option<Timestamp>,
    attached: Instant,
}

/// Gives `tell` exactly one answer for each of the job's minions.
pub async fn see_through(
    master: &Arc<Master>,
    following: Following,
    timeout: Duration,
    tell: impl FnMut(Answer),
) {
    let Following { job, held_until, deliveries, mut updates } = following;
    let (silent, answered, attached) = (BTreeMap::new(), BTreeSet::new(), Instant::now());
    let mut follower = Follower { master, tell, silent, answered, held_until, attached };
    for Delivery { minion, state, result } in deliveries {
        follower.take(
            result.map_or(Update::State(minion.clone(), state), |result| {
                Update::Result(minion, result)
            }),
        );
    }

    let timeout = timeout.min(LONGEST);
    let gather = master.config.gather_job_timeout.min(LONGEST);
    let mut next_review = attached + timeout / 2;
    let mut next_inquiry = attached + timeout;
    let mut inquiry: Option<Inquiry> = None;
    while !follower.silent.is_empty() {
        match timeout_at(next_review, updates.recv()).await {
            Ok(Some(update)) => follower.take(update),
            // The master is stopping. To return would tell the client that it has every answer.
            Ok(None) => std::future::pending().await,
            Err(_) if attached.elapsed() < timeout => {
                follower.probe_unconfirmed();
                next_review = attached + timeout;
            }
            Err(_) => {
                if let Some(over) = inquiry.take_if(|inquiry| inquiry.ends <= Instant::now()) {
                    over.not_at_work().iter().for_each(|minion| follower.give_verdict(minion));
                }
                if inquiry.is_none() && next_inquiry <= Instant::now() {
                    inquiry =
                        Inquiry::start(master, &job, follower.classic_minions(), gather).await;
                    next_inquiry = Instant::now() + timeout;
                }
                let is_closing = follower.is_closing();
                follower.review(timeout, gather, is_closing);
                next_review = Instant::now() + if is_closing { REVIEW / 25 } else { REVIEW };
            }
        }
    }
}

/// Where a job that has been withdrawn stands on each minion, once the linked ones have said.
pub async fn settle(
    master: &Arc<Master>,
    following: Following,
    timeout: Duration,
) -> Vec<(MinionId, State)> {
    let Following { deliveries, mut updates, .. } = following;
    let mut states: BTreeMap<_, _> =
        deliveries.into_iter().map(|it| (it.minion, it.state)).collect();
    let is_asked = |(minion, state): (&MinionId, &State)| {
        matches!(state, State::Sent(_)) && master.links.get(minion).is_some()
    };
    let deadline = Instant::now() + timeout.min(LONGEST);
    while states.iter().any(is_asked) {
        match timeout_at(deadline, updates.recv()).await {
            Ok(Some(Update::State(minion, state))) => _ = states.insert(minion, state),
            Ok(Some(Update::Result(minion, _))) => _ = states.insert(minion, State::Returned),
            Ok(Some(_)) => {}
            Ok(None) | Err(_) => break,
        }
    }
    states.into_iter().collect()
}

impl<Tell: FnMut(Answer)> Follower<'_, Tell> {
    fn take(&mut self, update: Update) {
        match update {
            Update::Result(minion, result) => {
                self.silent.remove(&minion);
                if self.answered.insert(minion.clone()) {
                    (self.tell)(Answer { minion, result: Ok(result) });
                }
            }
            Update::State(minion, _) if self.answered.contains(&minion) => {}
            Update::State(minion, state) => {
                self.silent.entry(minion.clone()).or_insert((state, None)).0 = state;
                if !state.is_open() && state != State::Broadcast {
                    self.give_verdict(&minion);
                }
            }
            Update::Trouble(minion, cause) => {
                _ = self.silent.entry(minion).and_modify(|it| it.1 = Some(cause))
            }
            Update::Closed => self.held_until = None,
        }
    }

    fn give_verdict(&mut self, minion: &MinionId) {
        let Some((state, trouble)) = self.silent.remove(minion) else { return };
        let absence = presence::absence(self.master, minion);
        self.answered.insert(minion.clone());
        let verdict = Verdict::NoResult { state, held_until: self.held_until, absence, trouble };
        (self.tell)(Answer { minion: minion.clone(), result: Err(verdict) });
    }

    /// Gives a slow minion the chance to show, by the timeout, that it is not a dead one.
    fn probe_unconfirmed(&self) {
        let unconfirmed =
            self.silent.iter().filter(|(_, (state, _))| matches!(state, State::Sent(_)));
        unconfirmed
            .filter_map(|(minion, _)| self.master.links.get(minion))
            .for_each(|link| link.probe());
    }

    /// Whether the deadline is just now, so that a firmer verdict is moments away.
    fn is_closing(&self) -> bool {
        self.held_until
            .is_some_and(|deadline| deadline.duration_since(Timestamp::now()).abs().as_secs() < 1)
    }

    fn classic_minions(&self) -> Vec<MinionId> {
        let classic = self.silent.iter().filter(|(_, (state, _))| *state == State::Broadcast);
        classic
            .map(|(minion, _)| minion)
            .filter(|it| self.master.sessions.last_heard(it).is_some())
            .cloned()
            .collect()
    }

    /// After the timeout, gives a verdict on each minion that is not worth waiting for any longer.
    fn review(&mut self, timeout: Duration, gather: Duration, is_closing: bool) {
        let links = &self.master.links;
        let is_worth_waiting_for = |minion: &MinionId, state: State, has_trouble: bool| match state
        {
            State::Waiting => is_closing,
            State::Sent(_) => {
                let lives =
                    links.get(minion).is_some_and(|link| *link.heard.borrow() > self.attached);
                lives && !has_trouble && self.attached.elapsed() < timeout + gather
            }
            // A job may restart its own minion.
            State::Running(_) => links.absence(minion).is_none_or(|(_, away)| away < gather),
            _ => self.master.sessions.last_heard(minion).is_some(),
        };
        let hopeless = self
            .silent
            .iter()
            .filter(|(id, (state, trouble))| !is_worth_waiting_for(id, *state, trouble.is_some()));
        let hopeless: Vec<_> = hopeless.map(|(minion, _)| minion.clone()).collect();
        hopeless.iter().for_each(|minion| self.give_verdict(minion));
    }
}

/// Salt's way to learn whether classic minions are still at work: a `saltutil.find_job` of their own.
struct Inquiry {
    asked: Vec<MinionId>,
    answers: Option<Following>,
    ends: Instant,
}

impl Inquiry {
    async fn start(
        master: &Arc<Master>,
        job: &Job,
        asked: Vec<MinionId>,
        time: Duration,
    ) -> Option<Self> {
        if asked.is_empty() {
            return None;
        }
        let find_job = Command::single("saltutil.find_job", vec![(&job.jid).into()]);
        let question = Submission::new(find_job, Target::list(&asked), job.user.clone(), time);
        let answers =
            super::publish(master, question).await.ok().and_then(|(_, following)| following);
        Some(Self { asked, answers, ends: Instant::now() + time })
    }

    fn not_at_work(mut self) -> Vec<MinionId> {
        let mut at_work = BTreeSet::new();
        while let Some(update) =
            self.answers.as_mut().and_then(|answers| answers.updates.try_recv().ok())
        {
            if let Update::Result(minion, found) = update
                && found.value.as_map().is_some_and(|details| !details.is_empty())
            {
                at_work.insert(minion);
            }
        }
        self.asked.retain(|minion| !at_work.contains(minion));
        self.asked
    }
}
