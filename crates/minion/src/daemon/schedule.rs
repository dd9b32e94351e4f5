//! Runs the minion's schedule, and answers the `schedule` functions.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use saltire_config::MinionConfig;
use saltire_modules::pillar::ERRORS;
use saltire_protocol::job::Job;
use saltire_value::{Map, Value, python, to_value};
use serde::{Deserialize, Serialize};
use tokio::sync::oneshot::error::TryRecvError;
use tokio::sync::{Mutex, Notify};
use tokio::task::spawn_blocking;

use super::Minion;
use crate::jobs::{JobEnd, running_jobs};
use crate::schedule::book::{self, Edit, Request, View};
use crate::schedule::{Agenda, Now, Run, Store};

pub struct Scheduler {
    desk: Mutex<Desk>,
    edited: Notify,
}

struct Desk {
    agenda: Agenda,
    store: Store,
    /// The entries from the config, with the edits since.
    own: Map,
    /// The pillar and the grains that the agenda was planned with.
    facts: Option<(Option<Arc<Map>>, Arc<Map>)>,
    /// What the last daemon was about to start.
    inherited: Vec<Intent>,
    /// A job is listed as running only once its process is up, so these fill the gap.
    started: Vec<(Job, JobEnd)>,
}

/// A job that is on disk before the foreman hears of it. The journal knows its serial if it began.
#[derive(Clone, Serialize, Deserialize)]
struct Intent {
    serial: i64,
    job: Job,
    is_reported: bool,
}

pub(super) async fn run(minion: Arc<Minion>) {
    let (mut pillar, mut linked) = (minion.facts.pillar.subscribe(), minion.linked.subscribe());
    let Scheduler { desk, edited } = &minion.scheduler;
    let mut is_ready = minion.config.scheduler_before_connect;
    loop {
        is_ready |= minion.can_work();
        let mut desk = desk.lock().await;
        desk.follow_facts(&minion);
        let nap = desk.turn(&minion, is_ready).await;
        drop(desk);
        tokio::select! {
            () = tokio::time::sleep(nap) => {}
            () = edited.notified() => {}
            _ = pillar.changed() => {}
            _ = linked.changed() => {}
        }
    }
}

impl Scheduler {
    pub(super) fn new(config: &MinionConfig) -> Self {
        warn_of_hidden_entries(config);
        let store = Store::new(&config.cachedir);
        let (records, inherited) = store.load();
        let (agenda, own) = (Agenda::new(records), config.schedule.clone());
        let desk = Desk { agenda, store, own, facts: None, inherited, started: Vec::new() };
        Self { desk: desk.into(), edited: Notify::new() }
    }

    pub(super) async fn answer(&self, minion: &Minion, request: Request) -> Result<Value, String> {
        let mut desk = self.desk.lock().await;
        desk.follow_facts(minion);
        match request {
            Request::View => {
                let pillar = book::section(&minion.facts.pillar_for(None), "schedule");
                let statuses = Some(desk.agenda.statuses(&Now::read()));
                let view = View { own: desk.own.clone(), pillar, statuses };
                return to_value(&view).map_err(|error| error.to_string());
            }
            Request::Edit { edit, persist } => desk.edit(minion, edit, persist).await?,
            Request::Run(name) => {
                let Desk { agenda, started, .. } = &mut *desk;
                let run = agenda.force(&name, &Now::read(), |it| count(minion, started, it))?;
                desk.start(minion, run.into_iter().collect()).await?;
            }
        }
        self.edited.notify_one();
        Ok(Value::Null)
    }
}

impl Desk {
    fn follow_facts(&mut self, minion: &Minion) {
        let (pillar, grains) = (minion.facts.pillar.borrow().clone(), minion.facts.grains());
        let address = |pillar: &Option<Arc<Map>>| pillar.as_ref().map(Arc::as_ptr);
        let is_current = self.facts.as_ref().is_some_and(|(held_pillar, held_grains)| {
            address(held_pillar) == address(&pillar) && Arc::ptr_eq(held_grains, &grains)
        });
        if is_current {
            return;
        }
        let known = pillar.clone().unwrap_or_default();
        let mut schedule = book::section(&known, "schedule");
        schedule.extend(self.own.clone());
        self.agenda.plan(&schedule, &book::whens(&known, &grains), &Now::read());
        if pillar.is_some() && !known.contains_key(ERRORS) {
            self.agenda.forget_others();
        }
        self.facts = Some((pillar, grains));
    }

    /// Starts what is due, and says how long to sleep.
    async fn turn(&mut self, minion: &Minion, is_ready: bool) -> Duration {
        let mut runs = Vec::new();
        if is_ready {
            runs = self.agenda.due(&Now::read(), |label| count(minion, &mut self.started, label));
        }
        if !runs.is_empty() || (is_ready && !self.inherited.is_empty()) {
            if let Err(error) = self.start(minion, runs).await {
                tracing::error!("A scheduled job was not started: {error}");
            }
        } else if let Some(records) = self.agenda.unsaved()
            && let Err(error) = self.store.save(records, self.inherited.clone()).await
        {
            tracing::error!("Cannot save the schedule's records: {error}");
        }
        if is_ready { self.agenda.nap(&Now::read()) } else { Duration::MAX }
    }

    async fn start(&mut self, minion: &Minion, runs: Vec<Run>) -> Result<(), String> {
        let mut intents = self.inherited.clone();
        for Run { label, command, options, is_reported } in runs {
            let (serial, job) = minion.own_job(command, options);
            tracing::info!("Running scheduled job '{label}' as job {}", job.jid);
            intents.push(Intent { serial, job, is_reported });
        }
        let records = self.agenda.unsaved().unwrap_or_else(|| self.agenda.records());
        self.store.save(records.clone(), intents.clone()).await.map_err(|it| it.to_string())?;
        self.inherited.clear();
        self.started.retain_mut(|(_, end)| is_running(end));
        let mut outcome = Ok(());
        for Intent { serial, job, is_reported } in intents {
            match minion.start_own(serial, job.clone(), is_reported).await {
                Ok(end) => self.started.push((job, end)),
                Err(cause) => outcome = Err(cause),
            }
        }
        // In time the journal forgets a serial, and the intent would then start its job again.
        if let Err(error) = self.store.save::<Intent>(records, Vec::new()).await {
            tracing::error!("Cannot save the schedule's records: {error}");
        }
        outcome
    }

    /// An edit that cannot be saved is not made.
    async fn edit(&mut self, minion: &Minion, edit: Edit, persist: bool) -> Result<(), String> {
        let mut own = self.own.clone();
        edit.apply(&mut own)?;
        if persist {
            let (config, own) = (Arc::clone(&minion.config), own.clone());
            let saved = spawn_blocking(move || book::save(&config, &own)).await;
            saved.map_err(|it| it.to_string())?.map_err(|it| it.to_string())?;
        }
        (self.own, self.facts) = (own, None);
        self.follow_facts(minion);
        self.turn(minion, false).await;
        Ok(())
    }
}

fn is_running(end: &mut JobEnd) -> bool {
    end.try_recv() == Err(TryRecvError::Empty)
}

/// How many jobs of one entry are running, whichever daemon started them.
fn count(minion: &Minion, started: &mut Vec<(Job, JobEnd)>, label: &str) -> usize {
    started.retain_mut(|(_, end)| is_running(end));
    let listed = running_jobs(&minion.config).unwrap_or_else(|error| {
        tracing::warn!("Cannot list the running jobs: {error}");
        Vec::new()
    });
    let jobs = listed.into_iter().chain(started.iter().map(|(job, _)| job.to_map()));
    let jobs = jobs.filter(|job| job.get_str("schedule") == Some(label));
    jobs.filter_map(|job| job.get("jid").map(python::str)).collect::<BTreeSet<_>>().len()
}

/// As in Salt, a `schedule` in an included file replaces the main file's, and saving makes one.
fn warn_of_hidden_entries(config: &MinionConfig) {
    for (name, entry) in book::read(&config.conf_file).ok().flatten().unwrap_or_default() {
        let is_in_force = match (&entry, config.schedule.get(&name)) {
            (Value::Map(entry), Some(Value::Map(held))) => {
                entry.iter().all(|(key, value)| held.get(key) == Some(value))
            }
            (entry, held) => held == Some(entry),
        };
        if !is_in_force {
            tracing::warn!(
                "{}: scheduled job '{}' is not in force as written, as the `schedule` in {} replaces this file's",
                config.conf_file.display(),
                python::str(&name),
                book::folder(config).display()
            );
        }
    }
}
