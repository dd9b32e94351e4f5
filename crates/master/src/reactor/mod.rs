//! The reactor: it renders the files that an event's tag sets off, and starts what they declare.
//!
//! | Step | Where |
//! |---|---|
//! | [`routes`] give the files for a tag | one task, which does nothing slow |
//! | each file's [`lane`] takes its events in order | tasks of its own, so no file waits for another |
//! | the file is rendered, and read as [`reaction`]s | a child process |
//! | a job is published, or an errand is run | the lane again |

mod lane;
mod reaction;
mod render;
mod routes;

use std::collections::HashMap;
use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use saltire_config::MasterConfig;
use saltire_protocol::local::ReactorRequest;
use saltire_transport::lock;
use saltire_value::{Value, map};
use tokio::sync::mpsc;
use tokio::task::block_in_place;

use self::lane::Lane;
pub use self::render::serve;
use self::routes::Routes;
use crate::bus::{Heard, Subscriber};
use crate::child::{Limits, Pool, Role};
use crate::daemon::Master;

/// The user of the errands that reactions start. Their events set off nothing, lest they loop.
const USER: &str = "Reactor";
/// How many events may wait to have their tags looked at.
const INBOX: usize = 100_000;
const MAX_PROCESSES: usize = 64;

pub struct Reactor {
    routes: Mutex<Routes>,
    /// Whether the option `reactor` is set.
    is_on: AtomicBool,
    is_leader: AtomicBool,
    pool: Pool<String>,
}

impl Reactor {
    pub fn new(config: &Arc<MasterConfig>) -> io::Result<Self> {
        let limits = Limits {
            processes: MAX_PROCESSES,
            per_owner: lane::MAX_RENDERS,
            time: config.reactor_render_timeout,
            time_option: "reactor_render_timeout",
        };
        let pool = Pool::new(Role::Reactions, Arc::clone(config), limits);
        let (routes, is_on) = (routes_of(config)?.into(), config.reactor.is_truthy().into());
        Ok(Self { routes, is_on, is_leader: true.into(), pool })
    }

    /// What runners have added or deleted stays so, unless the option itself has changed.
    pub fn reconfigure(&self, config: &Arc<MasterConfig>) -> io::Result<()> {
        if config.reactor != self.pool.config().reactor {
            *lock(&self.routes) = routes_of(config)?;
            self.is_on.store(config.reactor.is_truthy(), Ordering::Relaxed);
        }
        self.pool.reconfigure(Arc::clone(config));
        Ok(())
    }

    /// The bus's way to the reactor.
    pub fn inbox(self: &Arc<Self>) -> (Subscriber, mpsc::Receiver<Heard>) {
        let ((events, inbox), this) = (mpsc::channel(INBOX), Arc::clone(self));
        let wants = Box::new(move |_: &str| this.is_on.load(Ordering::Relaxed));
        (Subscriber { events, wants, loss: "No reaction to".into() }, inbox)
    }

    /// Does what a `reactor` runner asks, and gives its result.
    pub fn answer(&self, request: ReactorRequest) -> Result<Value, String> {
        if !self.is_on.load(Ordering::Relaxed) {
            return Err("no reactor runs, as `reactor` is unset".into());
        }
        let mut routes = lock(&self.routes);
        let outcome = |status, done: &str, not_done: &str| {
            map! { "status" => status, "comment" => if status { done } else { not_done } }.into()
        };
        Ok(match request {
            ReactorRequest::List => {
                routes.refresh();
                routes.list()
            }
            ReactorRequest::Add { tag, files } => {
                outcome(routes.add(&tag, files)?, "Reactor added.", "Reactor already exists.")
            }
            ReactorRequest::Delete { tag } => {
                outcome(routes.delete(&tag)?, "Reactor deleted.", "Reactor does not exists.")
            }
            ReactorRequest::IsLeader => self.is_leader.load(Ordering::Relaxed).into(),
            ReactorRequest::SetLeader(is_leader) => {
                self.is_leader.store(is_leader, Ordering::Relaxed);
                is_leader.into()
            }
        })
    }

    /// Lets go of processes that are no longer needed.
    pub fn tidy(&self) {
        self.pool.tidy();
    }
}

fn routes_of(config: &MasterConfig) -> io::Result<Routes> {
    let routes = if config.reactor.is_truthy() {
        Routes::new(&config.reactor)
    } else {
        Ok(Routes::default())
    };
    routes.map_err(|cause| io::Error::other(format!("The option `reactor` is bad: {cause}")))
}

/// Hands each event to the lanes of its files.
pub async fn run(master: Arc<Master>, reactor: Arc<Reactor>, mut inbox: mpsc::Receiver<Heard>) {
    let (mut lanes, mut batch) = (HashMap::new(), Vec::new());
    while inbox.recv_many(&mut batch, 256).await > 0 {
        if !reactor.is_leader.load(Ordering::Relaxed) {
            batch.clear();
            continue;
        }
        block_in_place(|| {
            let mut routes = lock(&reactor.routes);
            routes.refresh();
            for heard in batch.drain(..) {
                let written = routes.matching(&heard.tag);
                if written.is_empty() {
                    continue;
                }
                let event = match heard.event() {
                    Ok(event) if event.data.get_str("user") == Some(USER) => continue,
                    Ok(event) => Arc::new(event),
                    Err(error) => {
                        tracing::error!("No reaction to {}: {error}", heard.tag);
                        continue;
                    }
                };
                for file in routes::expand(&written, &event.tag) {
                    let open = |file: &String| Lane::open(&master, &reactor, file.clone());
                    lanes.entry(file).or_insert_with_key(open).offer(Arc::clone(&event));
                }
            }
        });
    }
}
