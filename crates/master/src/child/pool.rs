//! Children that render templates or run returners. They start when needed, and do one task at a time.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use saltire_config::MasterConfig;
use saltire_transport::lock;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::Semaphore;
use tokio::time::timeout;

use super::{Child, Role};

/// Values that refer to themselves are never freed, so a process is replaced in time.
const MAX_TASKS: usize = 1000;
const IDLE_TIME: Duration = Duration::from_secs(600);

pub struct Limits {
    pub processes: usize,
    /// How many processes one owner may have at work, so that none can take them all.
    pub per_owner: usize,
    /// How long a task may take once its turn has come.
    pub time: Duration,
    /// The option that sets `time`.
    pub time_option: &'static str,
}

pub struct Pool<Owner> {
    role: Role,
    config: Mutex<Arc<MasterConfig>>,
    limits: Limits,
    places: Semaphore,
    turns: Mutex<HashMap<Owner, Arc<Semaphore>>>,
    /// The last is used first, so that the rest can end.
    idle: Mutex<Vec<(Worker, Instant)>>,
}

struct Worker {
    child: Child,
    config: Arc<MasterConfig>,
    tasks_done: usize,
}

impl<Owner: Eq + Hash> Pool<Owner> {
    pub fn new(role: Role, config: Arc<MasterConfig>, limits: Limits) -> Self {
        let places = Semaphore::new(limits.processes);
        Self {
            role,
            config: config.into(),
            limits,
            places,
            turns: Mutex::default(),
            idle: Mutex::default(),
        }
    }

    pub fn config(&self) -> Arc<MasterConfig> {
        Arc::clone(&lock(&self.config))
    }

    /// No task that starts from now on is given to a child with the old options.
    pub fn reconfigure(&self, config: Arc<MasterConfig>) {
        *lock(&self.config) = config;
    }

    /// If this fails or is dropped, its process is ended, with all that it has started.
    pub async fn ask<R: DeserializeOwned>(
        &self,
        owner: Owner,
        task: &impl Serialize,
    ) -> Result<R, String> {
        let Limits { per_owner, time, time_option, .. } = self.limits;
        let new = || Arc::new(Semaphore::new(per_owner));
        let turns = Arc::clone(lock(&self.turns).entry(owner).or_insert_with(new));
        let _turn = turns.acquire().await;
        let _place = self.places.acquire().await;

        let config = self.config();
        let mut worker = match self.take_idle(&config) {
            Some(worker) => worker,
            None => {
                Worker { child: Child::start(self.role, &config).await?, config, tasks_done: 0 }
            }
        };
        let too_long = |_| format!("it took over {} s (`{time_option}`)", time.as_secs_f64());
        let reply = timeout(time, worker.child.ask(task)).await.map_err(too_long)??;
        worker.tasks_done += 1;
        if worker.tasks_done < MAX_TASKS {
            lock(&self.idle).push((worker, Instant::now()));
        }
        Ok(reply)
    }

    pub fn tidy(&self) {
        lock(&self.idle).retain(|(_, since)| since.elapsed() < IDLE_TIME);
        lock(&self.turns).retain(|_, turns| Arc::strong_count(turns) > 1);
    }

    fn take_idle(&self, config: &Arc<MasterConfig>) -> Option<Worker> {
        let mut idle = lock(&self.idle);
        idle.retain_mut(|(worker, _)| {
            Arc::ptr_eq(&worker.config, config) && worker.child.is_alive()
        });
        idle.pop().map(|(worker, _)| worker)
    }
}
