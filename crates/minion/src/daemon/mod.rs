//! The `salt-minion` daemon.

mod attendant;
pub mod control;
mod facts;
mod mine;
mod outlets;
mod own_jobs;
mod schedule;
mod vigil;
mod vitals;

use std::collections::BTreeSet;
use std::fs::File;
use std::sync::{Arc, Mutex, mpsc};
use std::{io, thread};

use saltire_config::{MinionConfig, disk};
use saltire_protocol::delivery::JournalId;
use saltire_protocol::native::{Daemon, Hello};
use saltire_protocol::request::Request;
use saltire_transport::lock;
use saltire_value::{Map, Value};
use tokio::sync::{oneshot, watch};
use tokio::task::JoinSet;

use self::attendant::Links;
use self::facts::Facts;
use self::schedule::Scheduler;
use crate::beacons::{self, Beacons};
use crate::bus::Bus;
use crate::engines::{self, Surroundings};
use crate::jobs::{DiskJournal, Foreman, Notice};
use crate::link::keep_linked;
use crate::service::{self, Reloader, Signals};
use crate::uplink::{Introduction, LinkError, Masters, Uplink, ask_each};

/// What the daemon's threads and tasks share.
pub struct Minion {
    /// As it was at the start.
    pub config: Arc<MinionConfig>,
    reloaded: Mutex<Arc<MinionConfig>>,
    pub facts: Arc<Facts>,
    pub masters: Arc<Masters>,
    /// The numbers of the masters that are linked now.
    pub linked: watch::Sender<BTreeSet<usize>>,
    /// Those of them that have been sent a result, and have not acknowledged it.
    pub awaited: watch::Sender<BTreeSet<usize>>,
    scheduler: Scheduler,
    pub bus: Bus,
    pub beacons: Beacons,
    card: Arc<Card>,
    foreman: mpsc::Sender<Notice>,
}

/// How the daemon introduces itself.
struct Card {
    instance: u64,
    journal: Mutex<JournalId>,
    facts: Arc<Facts>,
}

/// Runs the daemon until it is told to stop, or its masters refuse it for good. Jobs run on.
pub fn run(config: MinionConfig, reloader: &Reloader) -> Result<(), LinkError> {
    let config = Arc::new(config);
    let _sole_daemon = claim(&config)?;
    let (journal, ledger) = DiskJournal::open(&config)?;
    let facts = Arc::new(Facts::collect(&config)?);
    let card = Arc::new(Card {
        instance: rand::random(),
        journal: journal.id().into(),
        facts: Arc::clone(&facts),
    });
    let (foreman, notices) = mpsc::channel();
    let minion = Arc::new(Minion {
        masters: Arc::new(Masters::new(&config, Arc::clone(&card) as _, None)?),
        linked: watch::Sender::default(),
        awaited: watch::Sender::default(),
        scheduler: Scheduler::new(&config),
        bus: Bus::new(&config),
        beacons: Beacons::new(&config),
        reloaded: Arc::clone(&config).into(),
        config,
        facts,
        card,
        foreman,
    });

    // Should the foreman fail or panic, the daemon ends rather than stay up and run nothing.
    let (failure, foreman_failed) = oneshot::channel();
    let foreman = Foreman::new(Arc::clone(&minion), journal, ledger)?;
    thread::Builder::new()
        .name("foreman".into())
        .spawn(move || failure.send(foreman.run(&notices)))?;

    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let end = runtime.block_on(async {
        let signals = Signals::catch()?;
        let links = Arc::new(Links::new(&minion)?);
        let mut parts = start_parts(&minion)?;
        tokio::select! {
            error = keep_linked(&minion.masters, &links) => Err(error),
            _ = parts.join_next() => Err(LinkError::Local("a part of the minion has failed; see the log".into())),
            end = foreman_failed => Ok(end.unwrap_or_else(|_| Err(io::Error::other("the job thread panicked")))?),
            () = signals.until_told_to_stop(|| minion.reload(reloader)) => Ok(()),
        }
    });
    runtime.shutdown_background();
    end
}

/// None of these ends by itself. Without one, it is better to exit than to stay half alive.
fn start_parts(minion: &Arc<Minion>) -> io::Result<JoinSet<()>> {
    let mut parts = JoinSet::new();
    parts.spawn(control::serve(Arc::clone(minion), control::listen(&minion.config)?));
    parts.spawn(schedule::run(Arc::clone(minion)));
    parts.spawn(own_jobs::apply_startup_states(Arc::clone(minion)));
    Bus::start(minion, &mut parts)?;
    parts.spawn(beacons::supervise(Arc::clone(minion)));
    parts.spawn(mine::keep_fresh(Arc::clone(minion)));
    for engine in minion.config.engines.clone() {
        let minion = Arc::clone(minion);
        parts.spawn(engines::keep_running("salt-minion", engine, move || Surroundings {
            settings: minion.current().raw.clone(),
            grains: Some(minion.facts.grains()),
            pillar: minion.facts.pillar.borrow().clone(),
        }));
    }
    service::expose(Arc::clone(minion), &minion.config, &mut parts)?;
    service::announce(Arc::clone(minion), &mut parts);
    Ok(parts)
}

/// Two daemons on one journal would each run the other's jobs again.
fn claim(config: &MinionConfig) -> io::Result<File> {
    disk::make_folder(&config.cachedir, 0o750)?;
    disk::claim(&config.sock_dir, &format!("saltire_minion_{}.lock", control::id_hash(config)))
}

impl Introduction for Card {
    fn hello(&self) -> Hello {
        let grains = Map::clone(&self.facts.grains());
        Hello::Daemon(Daemon { instance: self.instance, journal: *lock(&self.journal), grains })
    }

    fn grains(&self) -> Result<Arc<Map>, LinkError> {
        Ok(self.facts.grains())
    }
}

impl Minion {
    /// The configuration for jobs, with what reloads have changed.
    pub fn current(&self) -> Arc<MinionConfig> {
        Arc::clone(&lock(&self.reloaded))
    }

    fn reload(&self, reloader: &Reloader) {
        reloader.reload(&self.config, |settings| {
            *lock(&self.reloaded) =
                MinionConfig::from_raw(settings).map_err(io::Error::other)?.into();
            Ok(())
        });
    }

    pub fn tell(&self, notice: Notice) {
        // If the foreman is gone, the daemon is about to end.
        self.foreman.send(notice).ok();
    }

    /// Sends a request, such as an event, to each master that is linked. It fails if none took it.
    pub async fn tell_masters(&self, request: Request) -> Result<Value, LinkError> {
        ask_each(&self.linked_masters(), request).await
    }

    /// From the next link on, the masters are told of this journal.
    pub fn rename_journal(&self, journal: JournalId) {
        *lock(&self.card.journal) = journal;
    }

    /// In the order of preference. The daemon asks no other, as that would begin a link.
    fn linked_masters(&self) -> Vec<Arc<Uplink>> {
        let linked = self.linked.borrow();
        self.masters.all().iter().filter(|it| linked.contains(&it.number)).cloned().collect()
    }
}
