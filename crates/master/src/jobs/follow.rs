//! Waiting for a job on an operator's behalf, until each minion has a result or a verdict.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use saltire_protocol::MinionId;
use saltire_protocol::delivery::{JournalId, Path, Roll, Standing, State, Verdict};
use saltire_protocol::job::{Answer, Job, Return};
use saltire_target::Matcher;
use tokio::time::{Instant, timeout_at};

use super::inquiry::Inquiry;
use super::{Following, Update};
use crate::daemon::Master;
use crate::native::Links;
use crate::presence;

/// How often the silent are looked at again, once the timeout has passed.
const REVIEW: Duration = Duration::from_millis(250);

/// Far enough away to mean never, and near enough not to overflow a clock.
pub const LONGEST: Duration = Duration::from_secs(10 * 365 * 86_400);

struct Follower<'a, Tell> {
    master: &'a Master,
    tell: Tell,
    roll: Roll,
    /// The minions that have had no answer.
    silent: BTreeMap<MinionId, Silence>,
    answered: BTreeSet<MinionId>,
    /// For a job that goes to syndics: the only ids that its target can match, if it spells them out.
    exact: Option<Vec<MinionId>>,
    deadline: Option<Timestamp>,
    is_offered: bool,
    attached: Instant,
    timeout: Duration,
}

struct Silence {
    /// When there was last news of it.
    since: Instant,
    /// What it has said about its journal.
    trouble: Option<String>,
}

/// Gives `tell` exactly one answer for each of the job's minions, and one for each syndic that has
/// not said which those are.
pub async fn see_through(
    master: &Arc<Master>,
    following: Following,
    timeout: Duration,
    tell: impl FnMut(Answer),
) {
    let Following { job, held_until, roll, results, mut updates } = following;
    let (attached, timeout) = (Instant::now(), timeout.min(LONGEST));
    let (exact, listed) = if roll.legs.is_empty() { Default::default() } else { spelt_out(&job) };
    let mut follower = Follower {
        silent: roll.minions().into_iter().map(|it| (it.clone(), Silence::new())).collect(),
        answered: BTreeSet::new(),
        deadline: held_until,
        is_offered: held_until.is_some(),
        master,
        tell,
        roll,
        exact,
        attached,
        timeout,
    };
    results.into_iter().for_each(|(minion, result)| follower.answer(minion, Ok(result)));
    follower.give_final_verdicts();

    let gather = follower.gather();
    let mut next_review = attached + timeout / 2;
    let mut next_inquiry = attached + timeout;
    let mut inquiry: Option<Inquiry> = None;
    while follower.is_waiting() {
        let salts_syndics =
            Some(attached + master.config.syndic_wait).filter(|it| *it > Instant::now());
        let wake = salts_syndics.map_or(next_review, |it| it.min(next_review));
        match timeout_at(wake, updates.recv()).await {
            Ok(Some(update)) => follower.take(update),
            // The master is stopping. To return would tell the client that it has every answer.
            Ok(None) => std::future::pending().await,
            Err(_) if wake < next_review => follower.give_final_verdicts(),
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
                follower.review();
                next_review =
                    Instant::now() + if follower.is_closing() { REVIEW / 25 } else { REVIEW };
            }
        }
    }
    follower.name_gaps(listed);
}

/// The only ids that a job's target can match, if there are such, and the ids that it lists.
fn spelt_out(job: &Job) -> (Option<Vec<MinionId>>, Vec<MinionId>) {
    let Ok(matcher) = Matcher::new(&job.target, &Default::default()) else {
        return Default::default();
    };
    let ids = |names: Vec<&str>| names.into_iter().filter_map(|name| name.parse().ok()).collect();
    (matcher.exact_ids().map(ids), ids(matcher.listed_ids()))
}

impl Silence {
    fn new() -> Self {
        Self { since: Instant::now(), trouble: None }
    }
}

impl<Tell: FnMut(Answer)> Follower<'_, Tell> {
    fn take(&mut self, update: Update) {
        match update {
            Update::Result(minion, result) => self.answer(minion, Ok(result)),
            Update::Trouble(minion, cause) => {
                _ = self.silent.entry(minion).and_modify(|it| it.trouble = Some(cause))
            }
            Update::Closed => self.is_offered = false,
            Update::Leg(..) | Update::Taken(..) => {
                update.enter_in(&mut self.roll);
                self.give_final_verdicts();
            }
            Update::State(ref minion, _) | Update::Beneath { ref minion, .. } => {
                let minion = minion.clone();
                update.enter_in(&mut self.roll);
                if !self.answered.contains(&minion) {
                    self.silent.entry(minion.clone()).or_insert_with(Silence::new).since =
                        Instant::now();
                    if self.is_final(&minion) && !self.awaits_a_gap() {
                        self.give_verdict(&minion);
                    }
                }
            }
        }
    }

    fn answer(&mut self, minion: MinionId, result: Result<Return, Verdict>) {
        self.silent.remove(&minion);
        if self.answered.insert(minion.clone()) {
            (self.tell)(Answer { minion, result });
        }
    }

    fn is_waiting(&self) -> bool {
        let has_all = |ids: &Vec<_>| ids.iter().all(|id| self.answered.contains(id));
        !self.silent.is_empty() || self.awaits_a_gap() && !self.exact.as_ref().is_some_and(has_all)
    }

    fn is_final(&self, minion: &MinionId) -> bool {
        let mut states = self.roll.paths(minion).map(|path| path.standing.state);
        states.all(|state| !state.is_open() && state != State::Broadcast)
    }

    /// While a syndic may yet name a minion, it may also bring its result.
    fn give_final_verdicts(&mut self) {
        if !self.awaits_a_gap() {
            self.give_verdicts(Self::is_final);
        }
    }

    /// After the timeout, gives a verdict on each minion that is not worth waiting for any longer.
    fn review(&mut self) {
        if !self.awaits_a_gap() {
            self.give_verdicts(|this, minion| {
                !this
                    .roll
                    .paths(minion)
                    .any(|path| this.is_worth_waiting_for(&path, &this.silent[minion]))
            });
        }
    }

    fn give_verdicts(&mut self, is_due: impl Fn(&Self, &MinionId) -> bool) {
        let due: Vec<_> = self.silent.keys().filter(|it| is_due(self, it)).cloned().collect();
        due.iter().for_each(|minion| self.give_verdict(minion));
    }

    fn give_verdict(&mut self, minion: &MinionId) {
        let Some(Silence { trouble, .. }) = self.silent.remove(minion) else { return };
        let standing = presence::standing(self.master, &self.roll, minion);
        let Standing { state, absence } = standing.unwrap_or(State::Unknown.into());
        let (mut state, held_until) = (self.roll.qualify(state), self.held_until());
        // Beneath a syndic, it may have been sent since the last news.
        let is_far = self.roll.direct.get(minion) != Some(&State::Waiting);
        if state == State::Waiting && held_until.is_none() && is_far {
            state = State::Sent(JournalId(0));
        }
        self.answer(minion.clone(), Err(Verdict::NoResult { state, held_until, absence, trouble }));
    }

    /// Says which syndics leave the list of minions open, or else which listed ids are no minion's.
    fn name_gaps(&mut self, listed: Vec<MinionId>) {
        let (gaps, held_until) = (presence::gaps(self.master, &self.roll), self.held_until());
        let verdict = |(syndic, standing): (&MinionId, &Standing)| {
            Err(Verdict::NoAccount {
                syndic: syndic.clone(),
                standing: standing.clone(),
                held_until,
            })
        };
        // A Salt syndic says nothing if it has no minion for the job.
        let is_missing =
            |(_, it): &(_, &Standing)| it.state != State::Broadcast || it.absence.is_some();
        let missing: Vec<_> = gaps.iter().filter(is_missing).collect();
        for id in self.exact.clone().filter(|_| !missing.is_empty()).unwrap_or(listed) {
            let doubt = Standing::strongest_gap(&gaps);
            self.answer(id, doubt.map_or(Err(Verdict::NoSuchMinion), verdict));
        }
        for gap @ (syndic, _) in
            missing.into_iter().filter(|_| self.exact.is_none()).collect::<Vec<_>>()
        {
            let apart = format!("{syndic} (syndic)").parse().ok();
            let name = apart.filter(|_| self.answered.contains(syndic)).unwrap_or(syndic.clone());
            self.answer(name, verdict(gap));
        }
    }

    /// Gives one that is slow the chance to show, by the timeout, that it is not dead.
    fn probe_unconfirmed(&self) {
        let minions = self.silent.keys().flat_map(|minion| self.roll.paths(minion));
        let minions = minions.map(|path| (&self.master.links, path));
        let syndics = self.roll.gaps().into_iter().map(|gap| (&self.master.syndics, gap));
        for (links, path) in minions.chain(syndics) {
            let (links, first) =
                path.via.map_or((links, path.to), |via| (&self.master.syndics, via));
            if let (State::Sent(_), Some(link)) = (path.standing.state, links.get(first)) {
                link.probe();
            }
        }
    }

    fn classic_minions(&self) -> Vec<MinionId> {
        let can_be_asked = |path: Path, silence| {
            path.standing.state == State::Broadcast && self.is_worth_waiting_for(&path, silence)
        };
        let asked = self
            .silent
            .iter()
            .filter(|(id, it)| self.roll.paths(id).any(|path| can_be_asked(path, it)));
        asked.map(|(minion, _)| minion.clone()).collect()
    }

    fn awaits_a_gap(&self) -> bool {
        let waited = self.attached.elapsed();
        self.roll.gaps().iter().any(|gap| match gap.standing.state {
            State::Broadcast => waited < self.master.config.syndic_wait,
            state if waited < self.timeout => state.is_open(),
            State::Waiting => self.is_closing_for(gap),
            State::Sent(_) => self.may_yet_confirm(&self.master.syndics, gap),
            _ => false,
        })
    }

    fn is_worth_waiting_for(&self, path: &Path, silence: &Silence) -> bool {
        let Master { links, syndics, sessions, .. } = self.master;
        let is_back_in_time =
            |links: &Links, id| links.absence(id).is_none_or(|(_, away)| away < self.gather());
        match (path.standing.state, path.via) {
            (State::Waiting, _) => self.is_closing_for(path),
            (State::Sent(_), _) => silence.trouble.is_none() && self.may_yet_confirm(links, path),
            // A job may restart its own minion.
            (State::Running(_), None) => is_back_in_time(links, path.to),
            (State::Running(_), Some(syndic)) => {
                is_back_in_time(syndics, syndic)
                    && (path.standing.absence.is_none() || silence.since.elapsed() < self.gather())
            }
            (State::Broadcast, None) => sessions.last_heard(path.to).is_some(),
            (State::Broadcast, Some(_)) => presence::absence_on(self.master, path).is_none(),
            _ => false,
        }
    }

    /// `links` has the path's end, if that is this master's own.
    fn may_yet_confirm(&self, links: &Links, path: &Path) -> bool {
        let first = path.via.map_or_else(|| links.get(path.to), |via| self.master.syndics.get(via));
        first.is_some_and(|link| *link.heard.borrow() > self.attached)
            && path.standing.absence.is_none()
            && self.attached.elapsed() < self.timeout + self.gather()
    }

    /// The news that a job has been closed beneath a syndic comes a little after it is closed here.
    fn is_closing_for(&self, path: &Path) -> bool {
        self.is_closing() && (self.is_offered || path.via.is_some())
    }

    /// Whether the deadline is just now, so that a firmer verdict is moments away.
    fn is_closing(&self) -> bool {
        self.deadline.is_some_and(|it| it.duration_since(Timestamp::now()).abs().as_secs() < 1)
    }

    fn held_until(&self) -> Option<Timestamp> {
        self.deadline.filter(|_| self.is_offered)
    }

    fn gather(&self) -> Duration {
        self.master.config.gather_job_timeout.min(LONGEST)
    }
}
