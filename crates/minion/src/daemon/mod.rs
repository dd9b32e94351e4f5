//! The `salt-minion` daemon: it keeps a link to its master, for ever.

mod classic_link;
pub mod control;
mod native_link;

use std::fs::File;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::{io, thread};

use saltire_config::{MinionConfig, disk};
use saltire_modules::pillar::ERRORS;
use saltire_modules::{PillarQuery, grains};
use saltire_protocol::classic::{Listener, Refusal};
use saltire_protocol::delivery::JournalId;
use saltire_protocol::native::{Daemon, Hello};
use saltire_transport::{Backoff, lock};
use saltire_value::{Map, map, python};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::oneshot;

use crate::jobs::{DiskJournal, Foreman, Notice, Outlet};
use crate::services::{self, Occasion};
use crate::uplink::{Introduction, LinkError, Session, Uplink};

/// What the daemon's threads and tasks share.
pub struct Minion {
    pub config: Arc<MinionConfig>,
    pub journal: Mutex<JournalId>,
    instance: u64,
    grains: Mutex<Arc<Map>>,
    pillar: Mutex<Arc<Map>>,
    /// Whether the pillar has been fetched since the grains last changed.
    is_in_step: AtomicBool,
    is_linked: AtomicBool,
    announced: AtomicBool,
    foreman: mpsc::Sender<Notice>,
}

/// Runs the daemon until it is told to stop, or the master refuses it for good. Jobs run on.
pub fn run(config: MinionConfig) -> Result<(), LinkError> {
    let config = Arc::new(config);
    let _sole_daemon = claim(&config)?;
    let (journal, ledger) = DiskJournal::open(&config)?;
    let (foreman, notices) = mpsc::channel();
    let minion = Arc::new(Minion {
        journal: journal.id().into(),
        instance: rand::random(),
        grains: collect_grains(&config)?.into(),
        pillar: Mutex::default(),
        is_in_step: false.into(),
        is_linked: false.into(),
        announced: false.into(),
        foreman,
        config: Arc::clone(&config),
    });
    let uplink = Arc::new(Uplink::new(config, Arc::clone(&minion), None)?);

    // Should the foreman fail or panic, the daemon ends rather than stay up and run nothing.
    let (failure, foreman_failed) = oneshot::channel();
    let foreman = Foreman::new(Arc::clone(&minion), journal, ledger);
    thread::Builder::new()
        .name("foreman".into())
        .spawn(move || failure.send(foreman.run(&notices)))?;

    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let end = runtime.block_on(async {
        let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
        tokio::select! {
            error = minion.stay_linked(&uplink) => Err(error),
            Err(error) = control::serve(&minion, &uplink) => Err(error.into()),
            end = foreman_failed => Ok(end.unwrap_or_else(|_| Err(io::Error::other("the job thread panicked")))?),
            _ = terminate.recv() => Ok(()),
            _ = interrupt.recv() => Ok(()),
        }
    });
    runtime.shutdown_background();
    end
}

/// Two daemons on one journal would each run the other's jobs again.
fn claim(config: &MinionConfig) -> io::Result<File> {
    disk::make_folder(&config.cachedir, 0o750)?;
    disk::claim(&config.sock_dir, &format!("saltire_minion_{}.lock", control::id_hash(config)))
}

fn collect_grains(config: &MinionConfig) -> Result<Arc<Map>, LinkError> {
    grains::collect(config).map(Arc::new).map_err(|error| LinkError::Local(error.to_string()))
}

impl Introduction for Arc<Minion> {
    fn hello(&self) -> Hello {
        let grains = Map::clone(&lock(&self.grains));
        Hello::Daemon(Daemon { instance: self.instance, journal: *lock(&self.journal), grains })
    }

    fn grains(&self) -> Result<Arc<Map>, LinkError> {
        Ok(self.facts().0)
    }
}

impl Minion {
    /// The grains and the pillar.
    pub fn facts(&self) -> (Arc<Map>, Arc<Map>) {
        (Arc::clone(&lock(&self.grains)), Arc::clone(&lock(&self.pillar)))
    }

    pub fn tell(&self, notice: Notice) {
        // If the foreman is gone, the daemon is about to end.
        self.foreman.send(notice).ok();
    }

    /// Returns only an error that trying again cannot cure.
    async fn stay_linked(self: &Arc<Self>, uplink: &Arc<Uplink>) -> LinkError {
        let config = &self.config;
        let mut backoff = Backoff::new(config.recon_default, config.recon_max);
        let longest_wait = config.acceptance_wait_time_max.unwrap_or(config.acceptance_wait_time);
        let mut acceptance = Backoff::new(config.acceptance_wait_time, longest_wait);
        let mut listener = Listener::default();
        let mut last_logged = None;
        loop {
            let error = self.link(uplink, &mut listener).await;
            if self.is_linked.swap(false, Ordering::Relaxed) {
                backoff.reset();
                acceptance.reset();
                last_logged = None;
            }
            let wait = match &error {
                LinkError::WrongFinger(_) => return error,
                LinkError::Refused(Refusal::Rejected) if !config.rejected_retry => return error,
                LinkError::Duplicate { same_journal, .. } => {
                    if *same_journal {
                        self.tell(Notice::Cloned);
                    }
                    acceptance.delay()
                }
                LinkError::Refused(_) | LinkError::SignIn(_) => acceptance.delay(),
                _ => backoff.delay(),
            };
            // An outage of hours is one line in the log, and not thousands.
            if last_logged.as_ref() != Some(&error) {
                tracing::error!("Not connected, and trying again: {error}");
            }
            last_logged = Some(error);
            tokio::time::sleep(wait).await;
        }
    }

    /// One link, from dialling to its end.
    async fn link(self: &Arc<Self>, uplink: &Arc<Uplink>, listener: &mut Listener) -> LinkError {
        let session = match uplink.session().await {
            Ok(session) => session,
            Err(error) => return error,
        };
        let Err(error) = match &session {
            Session::Native(native) => native_link::serve(self, uplink, native).await,
            Session::Classic(classic) => classic_link::serve(self, uplink, classic, listener).await,
        };
        self.tell(Notice::Unlinked);
        uplink.discard(&session, &error).await;
        error
    }

    /// Also gives the master the grains.
    async fn fetch_pillar(&self, uplink: &Uplink, occasion: Occasion) -> Result<(), LinkError> {
        let grains = self.facts().0;
        let request =
            services::pillar_request(&PillarQuery::configured(&self.config), &grains, occasion);
        self.hold(services::pillar_from(uplink.request(request).await?)?);
        self.is_in_step.store(Arc::ptr_eq(&grains, &self.facts().0), Ordering::Relaxed);
        Ok(())
    }

    /// A pillar that failed replaces none, so that a slip in one file cannot lift a blackout.
    fn hold(&self, pillar: Arc<Map>) {
        let mut held = lock(&self.pillar);
        let errors = pillar.get(ERRORS).cloned();
        if let Some(errors) = &errors {
            tracing::error!("The pillar failed to render: {}", python::str(errors));
        }
        match errors.filter(|_| !held.is_empty()) {
            Some(errors) => _ = Arc::make_mut(&mut held).insert(ERRORS, errors),
            None => *held = pillar,
        }
    }

    /// A master that cannot make the pillar must still be able to send the job that mends it.
    async fn try_for_pillar(&self, uplink: &Uplink) -> Result<(), LinkError> {
        match self.fetch_pillar(uplink, Occasion::Link).await {
            Err(error @ LinkError::Master(_)) => {
                tracing::error!("The pillar was not refreshed: {error}");
                Ok(())
            }
            other => other,
        }
    }

    fn link_is_up(&self, outlet: impl Outlet + 'static) {
        self.is_linked.store(true, Ordering::Relaxed);
        self.tell(Notice::Linked(Box::new(outlet)));
    }

    /// Says that the link is up, and fires the start events if this is the first.
    async fn announce(&self, uplink: &Uplink, link: &str) -> Result<(), LinkError> {
        tracing::info!("Minion is ready to receive requests, over a {link}");
        // The grains may have changed while the link was being made.
        if !self.is_in_step.load(Ordering::Relaxed) {
            self.try_for_pillar(uplink).await?;
        }
        if self.announced.load(Ordering::Relaxed) {
            return Ok(());
        }
        let config = &self.config;
        let now = saltire_config::host::now();
        let mut load = map! { "data" => format!("Minion {} started at {}", config.id, now.strftime("%a %b %e %T %Y")) };
        if !config.start_event_grains.is_empty() {
            let mut grains = Map::clone(&self.facts().0);
            grains.retain(|name, _| {
                config.start_event_grains.iter().any(|it| name.as_str() == Some(it))
            });
            load.insert("grains", grains);
        }
        let legacy = config.enable_legacy_startup_events.then(|| "minion_start".to_owned());
        for tag in legacy.into_iter().chain([format!("salt/minion/{}/start", config.id)]) {
            uplink.request(services::event_request(&tag, load.clone())).await?;
        }
        self.announced.store(true, Ordering::Relaxed);
        Ok(())
    }
}
