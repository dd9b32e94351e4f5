//! A beacon's thread. However long a look takes, and however it fails, nothing else is held up.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, TryRecvError};
use std::sync::{Arc, LazyLock};
use std::{io, thread};

use saltire_config::MinionConfig;
use saltire_modules::function::Registry;
use saltire_modules::{Context, JobDetails};
use saltire_value::{Map, Value, map, python};

use super::retire;
use super::settings::Plan;
use crate::daemon::Minion;
use crate::jobs::running_jobs;
use crate::services::{self, Remote};

pub static FUNCTIONS: LazyLock<Arc<Registry<Context>>> =
    LazyLock::new(|| Arc::new(crate::functions()));

/// Dropping it ends the thread, once any look that is under way is over.
pub struct Worker {
    _stop: Sender<()>,
    has_failed: Arc<AtomicBool>,
}

impl Worker {
    pub fn start(minion: &Arc<Minion>, name: String, settings: Value) -> io::Result<Self> {
        let ((_stop, stop), minion) = (mpsc::channel(), Arc::clone(minion));
        let has_failed = Arc::<AtomicBool>::default();
        let failure = Arc::clone(&has_failed);
        thread::Builder::new().name("beacon".into()).spawn(move || {
            let run = || {
                let remote = Rc::new(Remote::for_call(Arc::clone(&minion.config)));
                match Plan::new(&context(&minion, &remote), &name, &settings) {
                    Ok(plan) => Lookout { minion, remote, plan, stop, last_fault: None }.run(),
                    Err(cause) => {
                        failure.store(true, Ordering::Relaxed);
                        tracing::error!("The beacon '{name}' is not running: {cause}");
                    }
                }
            };
            if catch_unwind(AssertUnwindSafe(run)).is_err() {
                tracing::error!("The beacon '{name}' has stopped: it panicked, which is a bug");
            }
        })?;
        Ok(Self { _stop, has_failed })
    }

    /// False once its settings or its code have been found wanting.
    pub fn is_sound(&self) -> bool {
        !self.has_failed.load(Ordering::Relaxed)
    }
}

/// Each look has a context of its own, so that no function remembers an earlier answer.
fn context(minion: &Minion, remote: &Rc<Remote>) -> Rc<Context> {
    let (config, facts) = (&minion.current(), &minion.facts);
    let services = services::new(config, Some(remote), Some(facts.pillar_for(None)));
    let (config, functions) = (Arc::clone(config), Arc::clone(&FUNCTIONS));
    Context::new(config, functions, services, JobDetails::new(), Some(facts.grains()))
}

struct Lookout {
    minion: Arc<Minion>,
    remote: Rc<Remote>,
    plan: Plan,
    stop: Receiver<()>,
    /// A fault that lasts is logged once.
    last_fault: Option<String>,
}

impl Lookout {
    fn run(mut self) {
        let config = Arc::clone(&self.minion.config);
        self.plan.beacon.keep_up(&config);
        tracing::info!("The beacon '{}' has started", self.plan.name);
        let mut left = self.plan.interval;
        while self.stop.recv_timeout(config.loop_interval) == Err(RecvTimeoutError::Timeout) {
            self.plan.beacon.keep_up(&config);
            left = left.saturating_sub(config.loop_interval);
            if !left.is_zero() {
                continue;
            }
            if self.plan.yields_to_states && is_state_running(&config) {
                self.rest();
                continue;
            }
            left = self.plan.interval;
            if self.look() && self.plan.run_once {
                retire(&self.minion, &self.plan.name, &self.plan.settings);
                break;
            }
        }
        self.rest();
    }

    fn rest(&mut self) {
        if let Err(cause) = self.plan.beacon.rest(&context(&self.minion, &self.remote)) {
            tracing::error!("The beacon '{}' did not close: {cause}", self.plan.name);
        }
    }

    /// Says whether it went well.
    fn look(&mut self) -> bool {
        let mut found = Vec::new();
        let fault = self.plan.beacon.look(&context(&self.minion, &self.remote), &mut found).err();
        let mut events: Vec<_> = found.into_iter().map(|data| self.event(data)).collect();
        if let Some(cause) = &fault {
            if fault != self.last_fault {
                tracing::error!("The beacon '{}' has failed: {cause}", self.plan.name);
            }
            let mut event = self.event(Map::new());
            event.extend(map! { "error" => cause, "data" => Map::new() });
            events.push(event);
        }
        // A slow look may have outlasted its beacon.
        if self.stop.try_recv() == Err(TryRecvError::Empty) {
            self.minion.announce_beacons(events);
        }
        self.last_fault = fault;
        self.last_fault.is_none()
    }

    fn event(&self, mut data: Map) -> Map {
        let (id, Plan { name, kind, .. }) = (&self.minion.config.id, &self.plan);
        let end = data.remove("tag").map(|end| python::str(&end)).unwrap_or_default();
        data.entry("id".into()).or_insert_with(|| id.into());
        map! { "tag" => format!("salt/beacon/{id}/{name}/{end}"), "data" => data, "beacon_name" => kind }
    }
}

/// Listening to the bus is no state run, though its function is in that module.
pub fn is_state_running(config: &MinionConfig) -> bool {
    let jobs = running_jobs(config).unwrap_or_default();
    let mut functions = jobs.iter().filter_map(|job| job.get_str("fun"));
    functions.any(|fun| fun.starts_with("state.") && fun != "state.event")
}
