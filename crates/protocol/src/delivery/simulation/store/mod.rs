//! The job store: a commit is all or nothing, and one that fails may still have happened.

mod news;

use std::collections::BTreeMap;

use super::context::{Context, Tick};
use super::faults::{Defect, Fault};
use super::oracle::{author_of, jid_of, targets_of};
use crate::delivery::{
    Change, Closure, Dialect, OpenJob, Roll, Saved, Standing, State, Ticket, relay,
};
use crate::job::JobReturn;
use crate::{Jid, MinionId};

/// The master's process has died.
pub struct Crash;

#[derive(Clone, Default)]
struct Row {
    /// `None` for a job that is known only from a result.
    terms: Option<OpenJob>,
    roll: Roll,
    results: BTreeMap<MinionId, JobReturn>,
}

impl Row {
    /// What an operator would be told of each target, if this is the master that issued the job.
    fn verdicts(&self) -> impl Iterator<Item = (Ticket, MinionId, State)> {
        let issued = self.terms.iter().filter(|terms| terms.upstream.is_none());
        issued.flat_map(|terms| targets_of(&terms.job).map(|it| (terms.ticket, it))).map(
            |(ticket, minion)| {
                // A minion that nobody has named is not waited for, unless it may be beneath a gap.
                let unnamed = || self.roll.qualify(State::Withheld(Closure::Expired));
                let state = self.roll.state(&minion).unwrap_or_else(unnamed);
                (ticket, minion, state)
            },
        )
    }

    fn tell(&self, cx: &mut Context) {
        for (ticket, minion, state) in self.verdicts() {
            // Another path may yet say more.
            if state != State::Unknown || self.roll.legs.is_empty() {
                cx.oracle.told(ticket, &minion, state);
            }
        }
    }
}

#[derive(Clone)]
struct Tables {
    jobs: BTreeMap<Jid, Row>,
    dialects: BTreeMap<MinionId, Dialect>,
    syndics: BTreeMap<MinionId, Dialect>,
    news: news::Queue,
    latest: Ticket,
    has_stale_mark: bool,
}

pub struct Store {
    /// Those of its master.
    pub name: MinionId,
    pub number: usize,
    has_upstreams: bool,
    tables: Tables,
    backup: Option<Tables>,
    /// A failed commit that is still in the log. Recovery finds it, unless another overwrites it.
    remnant: Option<(Vec<Change>, Ticket)>,
    pub is_restored: bool,
    pub full_until: Tick,
    pub crashes_at_next_commit: bool,
}

impl Store {
    pub fn new(name: MinionId, number: usize, has_upstreams: bool, origin: u64) -> Self {
        let (jobs, dialects, syndics, news) = Default::default();
        Self {
            name,
            number,
            has_upstreams,
            tables: Tables {
                jobs,
                dialects,
                syndics,
                news,
                latest: Ticket { serial: 0, origin },
                has_stale_mark: false,
            },
            backup: None,
            remnant: None,
            is_restored: false,
            full_until: 0,
            crashes_at_next_commit: false,
        }
    }

    /// Returns the last ticket that was issued.
    pub fn open(&mut self, cx: &mut Context) -> Ticket {
        if let Some((changes, latest)) = self.remnant.take() {
            self.apply(&changes, latest, cx);
        }
        self.is_restored = self.tables.has_stale_mark && !cx.has(Defect::RestoreUnnoticed);
        let mut latest = self.tables.latest;
        if self.is_restored {
            latest.origin = cx.fresh();
            // A clock that is behind would give out the jids of the jobs that the copy lacks.
            if !cx.has(Defect::JidsReusedAfterRestore) {
                latest.serial += i64::from(cx.dice.between(1_000_000..=60_000_000));
            }
        }
        latest
    }

    /// Says whether the changes are known to be durable.
    pub fn commit(
        &mut self,
        changes: &[Change],
        latest: Ticket,
        cx: &mut Context,
    ) -> Result<bool, Crash> {
        self.remnant = None;
        if std::mem::take(&mut self.crashes_at_next_commit) {
            if cx.dice.percent(70) {
                self.apply(changes, latest, cx);
            }
            cx.oracle.faults.insert(Fault::MasterCrashInCommit);
            return Err(Crash);
        }
        if cx.now >= self.full_until {
            self.apply(changes, latest, cx);
            self.is_restored = false;
            return Ok(true);
        }
        cx.note(&self.name, format_args!("reports that a commit failed"));
        cx.oracle.faults.insert(Fault::MasterDiskFull);
        match cx.dice.below(8) {
            0 => {
                cx.oracle.faults.insert(Fault::FailedCommitPersists);
                self.apply(changes, latest, cx);
            }
            1 | 2 => self.remnant = Some((changes.to_vec(), latest)),
            _ => {}
        }
        Ok(false)
    }

    fn apply(&mut self, changes: &[Change], latest: Ticket, cx: &mut Context) {
        (self.tables.latest, self.tables.has_stale_mark) = (latest, false);
        // Whoever follows a job hears of each change, but only once all that publishes it is stored.
        let is_publishing = |jid: &Jid| {
            changes.iter().any(|it| matches!(it, Change::Published(terms) if terms.job.jid == *jid))
        };
        let mut news = Vec::new();
        for change in changes {
            if self.apply_one(change, cx) {
                news.push(change);
                job_of(change)
                    .filter(|it| !is_publishing(it))
                    .inspect(|it| self.tables.jobs[*it].tell(cx));
            }
        }
        for change in changes {
            if let Change::Published(terms) = change {
                self.tables.jobs[&terms.job.jid].tell(cx);
            }
        }
        if self.has_upstreams {
            self.tables.queue_news(&news, cx);
        }
    }

    /// Says whether the change was news.
    fn apply_one(&mut self, change: &Change, cx: &mut Context) -> bool {
        let (name, Tables { jobs, dialects, .. }) = (&self.name, &mut self.tables);
        match change {
            Change::Published(terms) => {
                let OpenJob { ticket, job, broadcast, .. } = terms;
                cx.note(
                    name,
                    format_args!("{ticket} is {:?}, broadcast: {broadcast}", job.command),
                );
                jobs.entry(job.jid.clone()).or_default().terms = Some(terms.clone());
            }
            Change::Closed(jid, closure) => {
                let terms = jobs.get_mut(jid).and_then(|row| row.terms.as_mut()).unwrap();
                cx.note(name, format_args!("{} is closed: {closure:?}", terms.ticket));
                terms.closure = Some(*closure);
            }
            Change::State(jid, minion, state) => {
                let row = jobs.get_mut(jid).unwrap();
                if row.results.contains_key(minion) {
                    return false;
                }
                let ticket = row.terms.as_ref().unwrap().ticket;
                cx.note(name, format_args!("{ticket} on {minion} is {state:?}"));
                row.roll.direct.insert(minion.clone(), *state);
            }
            Change::Result(minion, returned) => {
                let row = jobs.entry(returned.jid.clone()).or_default();
                if row.results.contains_key(minion) && !cx.has(Defect::ResultsNotDeduplicated) {
                    return false;
                }
                let author = author_of(returned);
                let ticket = row.terms.as_ref().map_or(author, |terms| terms.ticket);
                cx.note(name, format_args!("{ticket} on {minion} has the result of {author}"));
                cx.oracle.stored_result(self.number, author, ticket, minion);
                row.roll.direct.insert(minion.clone(), State::Returned);
                row.results.insert(minion.clone(), returned.clone());
            }
            Change::Token(..) => unreachable!("this fleet has only published jobs"),
            Change::Dialect(minion, dialect) => {
                cx.note(name, format_args!("{minion} speaks {dialect:?}"));
                dialects.remove(minion);
                dialects.extend(dialect.map(|dialect| (minion.clone(), dialect)));
            }
            Change::Relay(change) => return self.apply_relay(change, cx) == Some(true),
        }
        true
    }

    /// Gives `None` if the change is about a leg that the store does not have.
    fn apply_relay(&mut self, change: &relay::Change, cx: &mut Context) -> Option<bool> {
        let (name, Tables { jobs, syndics, news, .. }) = (&self.name, &mut self.tables);
        match change {
            relay::Change::Syndic(id, dialect) => _ = syndics.insert(id.clone(), dialect.unwrap()),
            relay::Change::Leg { jid, syndic, state } => {
                let row = jobs.get_mut(jid).unwrap();
                let ticket = row.terms.as_ref().unwrap().ticket;
                cx.note(name, format_args!("{ticket} through {syndic} is {state:?}"));
                row.roll.legs.entry(syndic.clone()).or_insert((*state).into()).state = *state;
            }
            relay::Change::Taken { jid, syndic, gaps } => {
                let Row { terms, roll, .. } = jobs.get_mut(jid)?;
                let (ticket, leg) = (terms.as_ref()?.ticket, roll.legs.get_mut(syndic)?);
                cx.note(name, format_args!("{ticket} through {syndic} has the gaps {gaps:?}"));
                return Some(leg.gaps.replace(gaps.clone()).as_ref() != Some(gaps));
            }
            relay::Change::Beneath { jid, syndic, minion, standing } => {
                let Row { terms, roll, .. } = jobs.get_mut(jid)?;
                let (ticket, leg) = (terms.as_ref()?.ticket, roll.legs.get_mut(syndic)?);
                let stays = |old: &Standing| old == standing || old.state == State::Returned;
                if leg.minions.get(minion).is_some_and(stays) {
                    return Some(false);
                }
                let state = standing.state;
                cx.note(name, format_args!("{ticket} on {minion} through {syndic} is {state:?}"));
                leg.minions.insert(minion.clone(), standing.clone());
            }
            relay::Change::Asked(_) | relay::Change::Forward(..) => {}
            relay::Change::Delivered(receipt) => news.strike_off(*receipt, cx),
            relay::Change::Moved(_) | relay::Change::Upstreams(_) => {
                unreachable!("this fleet tells of no absences, and keeps its layout")
            }
        }
        Some(true)
    }

    pub fn saved(&self) -> Saved {
        self.read_saved(&self.tables.dialects, |roll| roll.direct.clone().into_iter().collect())
    }

    pub fn saved_legs(&self) -> Saved {
        let legs =
            |roll: &Roll| roll.legs.iter().map(|(id, leg)| (id.clone(), leg.state)).collect();
        self.read_saved(&self.tables.syndics, legs)
    }

    fn read_saved(
        &self,
        dialects: &BTreeMap<MinionId, Dialect>,
        states: impl Fn(&Roll) -> Vec<(MinionId, State)>,
    ) -> Saved {
        let jobs = self.tables.jobs.values().filter_map(|row| {
            let mut open = states(&row.roll);
            open.retain(|(_, state)| state.is_open());
            Some((row.terms.as_ref().filter(|_| !open.is_empty())?.clone(), open))
        });
        Saved { jobs: jobs.collect(), dialects: dialects.clone().into_iter().collect() }
    }

    pub fn jobs(&self) -> impl DoubleEndedIterator<Item = &OpenJob> {
        self.tables.jobs.values().filter_map(|row| row.terms.as_ref())
    }

    pub fn rolls(&self) -> impl Iterator<Item = &Roll> {
        self.tables.jobs.values().map(|row| &row.roll)
    }

    pub fn verdicts(&self) -> impl Iterator<Item = (Ticket, MinionId, State)> {
        self.tables.jobs.values().flat_map(Row::verdicts)
    }

    pub fn has_job(&self, jid: &Jid) -> bool {
        self.tables.jobs.contains_key(jid)
    }

    pub fn terms(&self, jid: &Jid) -> Option<&OpenJob> {
        self.tables.jobs.get(jid)?.terms.as_ref()
    }

    pub fn results(&self, jid: &Jid) -> impl Iterator<Item = (&MinionId, &JobReturn)> + use<'_> {
        self.tables.jobs.get(jid).into_iter().flat_map(|row| &row.results)
    }

    pub fn has_result(&self, ticket: Ticket, minion: &MinionId) -> bool {
        let row = self.tables.jobs.get(&jid_of(ticket));
        row.and_then(|row| row.results.get(minion)).map(author_of) == Some(ticket)
    }

    pub fn back_up(&mut self) {
        self.backup = Some(Tables { has_stale_mark: true, ..self.tables.clone() });
    }

    /// Says whether there was a backup.
    pub fn restore(&mut self) -> bool {
        self.backup.clone().map(|tables| (self.tables, self.remnant) = (tables, None)).is_some()
    }
}

/// The job on whose verdicts a change may bear.
fn job_of(change: &Change) -> Option<&Jid> {
    match change {
        Change::State(jid, ..)
        | Change::Relay(
            relay::Change::Leg { jid, .. }
            | relay::Change::Taken { jid, .. }
            | relay::Change::Beneath { jid, .. },
        ) => Some(jid),
        _ => None,
    }
}
