//! The job store: a commit is all or nothing, and one that fails may still have happened.

use std::collections::BTreeMap;

use super::context::{Context, Tick};
use super::faults::{Defect, Fault};
use super::oracle::author_of;
use crate::delivery::{Change, Dialect, OpenJob, Saved, State, Ticket};
use crate::{Jid, MinionId};

/// The master's process has died.
pub struct Crash;

#[derive(Clone, Default)]
struct Row {
    /// `None` for a job that is known only from a result.
    terms: Option<OpenJob>,
    states: BTreeMap<MinionId, State>,
    results: BTreeMap<MinionId, Ticket>,
}

#[derive(Clone)]
struct Tables {
    jobs: BTreeMap<Jid, Row>,
    dialects: BTreeMap<MinionId, Dialect>,
    latest: Ticket,
    has_stale_mark: bool,
}

pub struct Store {
    tables: Tables,
    backup: Option<Tables>,
    /// A failed commit that is still in the log. Recovery finds it, unless another overwrites it.
    remnant: Option<(Vec<Change>, Ticket)>,
    pub is_restored: bool,
    pub full_until: Tick,
    pub crashes_at_next_commit: bool,
}

impl Store {
    pub fn new(origin: u64) -> Self {
        let (jobs, dialects) = Default::default();
        Self {
            tables: Tables {
                jobs,
                dialects,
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
        cx.note("store", format_args!("reports that a commit failed"));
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
        let Tables { jobs, dialects, .. } = &mut self.tables;
        for change in changes {
            match change {
                Change::Published(terms) => {
                    let OpenJob { ticket, job, broadcast, .. } = terms;
                    cx.note(
                        "store",
                        format_args!("{ticket} is {:?}, broadcast: {broadcast}", job.command),
                    );
                    jobs.entry(job.jid.clone()).or_default().terms = Some(terms.clone());
                }
                Change::Closed(jid, closure) => {
                    let terms = jobs.get_mut(jid).and_then(|row| row.terms.as_mut()).unwrap();
                    cx.note("store", format_args!("{} is closed: {closure:?}", terms.ticket));
                    terms.closure = Some(*closure);
                }
                Change::State(jid, minion, state) => {
                    let row = jobs.get_mut(jid).unwrap();
                    if !row.results.contains_key(minion) {
                        let ticket = row.terms.as_ref().unwrap().ticket;
                        cx.note("store", format_args!("{ticket} on {minion} is {state:?}"));
                        cx.oracle.stored_state(ticket, minion, *state);
                        row.states.insert(minion.clone(), *state);
                    }
                }
                Change::Result(minion, returned) => {
                    let row = jobs.entry(returned.jid.clone()).or_default();
                    if !row.results.contains_key(minion) || cx.has(Defect::ResultsNotDeduplicated) {
                        let author = author_of(returned);
                        let ticket = row.terms.as_ref().map_or(author, |terms| terms.ticket);
                        cx.note(
                            "store",
                            format_args!("{ticket} on {minion} has the result of {author}"),
                        );
                        cx.oracle.stored_result(author, ticket, minion);
                        row.states.insert(minion.clone(), State::Returned);
                        row.results.insert(minion.clone(), author);
                    }
                }
                Change::Token(..) | Change::Relay(_) => {
                    unreachable!("this fleet has only published jobs, and no syndic")
                }
                Change::Dialect(minion, dialect) => {
                    cx.note("store", format_args!("{minion} speaks {dialect:?}"));
                    dialects.remove(minion);
                    dialects.extend(dialect.map(|dialect| (minion.clone(), dialect)));
                }
            }
        }
    }

    pub fn saved(&self) -> Saved {
        let jobs = self.tables.jobs.values().filter_map(|row| {
            let open = row.states.iter().filter(|(_, state)| state.is_open());
            let open: Vec<_> = open.map(|(minion, state)| (minion.clone(), *state)).collect();
            Some((row.terms.as_ref().filter(|_| !open.is_empty())?.clone(), open))
        });
        Saved { jobs: jobs.collect(), dialects: self.tables.dialects.clone().into_iter().collect() }
    }

    pub fn jobs(&self) -> impl DoubleEndedIterator<Item = &OpenJob> {
        self.tables.jobs.values().filter_map(|row| row.terms.as_ref())
    }

    pub fn states(&self) -> impl Iterator<Item = (&MinionId, &State)> {
        self.tables.jobs.values().flat_map(|row| &row.states)
    }

    pub fn has_job(&self, jid: &Jid) -> bool {
        self.tables.jobs.contains_key(jid)
    }

    pub fn has_result(&self, ticket: Ticket, minion: &MinionId) -> bool {
        self.tables.jobs.values().any(|row| row.results.get(minion) == Some(&ticket))
    }

    pub fn back_up(&mut self) {
        self.backup = Some(Tables { has_stale_mark: true, ..self.tables.clone() });
    }

    /// Says whether there was a backup.
    pub fn restore(&mut self) -> bool {
        self.backup.clone().map(|tables| (self.tables, self.remnant) = (tables, None)).is_some()
    }
}
