//! The master's returners: those of `event_return`, and those of its schedule.
//!
//! Each of `event_return` has its own queue and its own child, so that none waits for another.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use saltire_config::MasterConfig;
use saltire_modules::returners;
use saltire_value::pattern::Glob;
use saltire_value::{Map, Value, map};
use serde::{Deserialize, Serialize};
use tokio::sync::{mpsc, watch};
use tokio::task::JoinSet;
use tokio::time::timeout;

use crate::bus::{Heard, Subscriber};
use crate::child::{Limits, Pipes, Pool, Role};
use crate::runners;

/// How many events may wait for one returner.
const INBOX: usize = 100_000;
/// A returner that has fallen behind is given up to this many events at once.
const CATCHING_UP: usize = 100;
/// How long a master that stops waits for the events that are left.
const LAST_CALL: Duration = Duration::from_secs(10);

#[derive(Serialize, Deserialize)]
struct Task {
    function: String,
    argument: Value,
}

type Reply = Result<(), String>;

/// What a returner's child does.
pub fn serve(config: MasterConfig, pipes: Pipes) -> io::Result<()> {
    let context = runners::Context::unwatched(config);
    pipes.serve(|Task { function, argument }| -> Reply {
        let called =
            returners::call(&context.config, &context.python, &context, &function, argument);
        // A sync may bring what was missing or broken.
        called.inspect_err(|_| context.python.reload()).map_err(|error| error.to_string())
    })
}

struct Returner {
    name: String,
    child: Pool<()>,
}

impl Returner {
    fn new(config: &Arc<MasterConfig>, name: String) -> Self {
        let (time, time_option) = (config.returner_timeout, "returner_timeout");
        let limits = Limits { processes: 1, per_owner: 1, time, time_option };
        Self { name, child: Pool::new(Role::Returner, Arc::clone(config), limits) }
    }

    async fn call(&self, function: &str, argument: Value) -> Reply {
        let task = Task { function: format!("{}.{function}", self.name), argument };
        self.child.ask::<Reply>((), &task).await.flatten()
    }
}

/// Gives the result of a scheduled job to each returner in turn. One that fails is logged.
pub async fn give(config: &Arc<MasterConfig>, names: &[String], label: &str, result: &Map) {
    for name in names {
        let returner = Returner::new(config, name.clone());
        if let Err(cause) = returner.call("returner", result.clone().into()).await {
            tracing::error!("The returner '{name}' did not take the result of '{label}': {cause}");
        }
    }
}

/// The tasks that give events to the returners of `event_return`.
pub struct EventReturn {
    tasks: JoinSet<()>,
    is_stopping: watch::Sender<bool>,
}

impl EventReturn {
    /// Also gives the bus's way to each returner.
    pub fn start(config: &Arc<MasterConfig>) -> (Self, Vec<Subscriber>) {
        let mut this = Self { tasks: JoinSet::new(), is_stopping: watch::Sender::new(false) };
        let subscribe = |name: String| {
            let (events, inbox) = mpsc::channel(INBOX);
            let (loss, filter) = (format!("The returner '{name}' misses"), Arc::clone(config));
            let feed = Feed {
                returner: Returner::new(config, name),
                config: Arc::clone(config),
                inbox,
                batch: Vec::new(),
                is_stopping: this.is_stopping.subscribe(),
            };
            this.tasks.spawn(feed.run());
            Subscriber { events, loss, wants: Box::new(move |tag| is_wanted(&filter, tag)) }
        };
        let names = returners::names([config.event_return.clone().into()]);
        let subscribers = names.into_iter().map(subscribe).collect();
        (this, subscribers)
    }

    pub fn is_on(&self) -> bool {
        !self.tasks.is_empty()
    }

    /// Gives the returners the events that are waiting.
    pub async fn stop(mut self) {
        self.is_stopping.send_replace(true);
        let all_end = async { while self.tasks.join_next().await.is_some() {} };
        timeout(LAST_CALL, all_end).await.ok();
        self.tasks.shutdown().await;
    }
}

fn is_wanted(config: &MasterConfig, tag: &str) -> bool {
    let lists = |globs: &[Glob]| globs.iter().any(|glob| glob.matches(tag));
    (config.event_return_whitelist.is_empty() || lists(&config.event_return_whitelist))
        && !lists(&config.event_return_blacklist)
}

struct Feed {
    returner: Returner,
    config: Arc<MasterConfig>,
    inbox: mpsc::Receiver<Heard>,
    batch: Vec<Heard>,
    is_stopping: watch::Receiver<bool>,
}

impl Feed {
    async fn run(mut self) {
        while self.gather(1).await {
            let enough = self.config.event_return_queue;
            let patience = self.config.event_return_queue_max_seconds.unwrap_or(Duration::MAX);
            timeout(patience, self.gather(enough)).await.ok();
            self.hand_over().await;
        }
    }

    /// Waits until the batch has `count` events. False if there will never be so many.
    async fn gather(&mut self, count: usize) -> bool {
        while self.batch.len() < count {
            let room = self.config.event_return_queue.max(CATCHING_UP) - self.batch.len();
            let is_open = !self.inbox.is_closed();
            tokio::select! {
                taken = self.inbox.recv_many(&mut self.batch, room) => if taken == 0 {
                    return false;
                },
                _ = self.is_stopping.changed(), if is_open => self.inbox.close(),
            }
        }
        true
    }

    async fn hand_over(&mut self) {
        let events = self.batch.iter().filter_map(|heard| {
            let event = heard.event();
            event.inspect_err(|cause| tracing::error!("{} is not stored: {cause}", heard.tag)).ok()
        });
        let events = events.map(|it| map! { "data" => it.data, "tag" => it.tag }).collect();
        if let Err(cause) = self.returner.call("event_return", events).await {
            let (name, count) = (&self.returner.name, self.batch.len());
            tracing::error!("The returner '{name}' did not take {count} of the events: {cause}");
        }
        self.batch.clear();
    }
}

impl Drop for Feed {
    fn drop(&mut self) {
        let (name, left) = (&self.returner.name, self.batch.len() + self.inbox.len());
        if left > 0 {
            tracing::error!("The master stops with {left} of the events not taken by '{name}'");
        }
    }
}
