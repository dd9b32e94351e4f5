//! One reactor file's queues: of its events, and of the errands that they have led to.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use saltire_protocol::MinionId;
use saltire_protocol::event::Event;
use tokio::sync::{Semaphore, mpsc};
use tokio::task::JoinSet;
use tokio::time::timeout;

use super::reaction::{Action, Call, Publication};
use super::render::{Reply, Task};
use super::{Reactor, USER};
use crate::daemon::Master;
use crate::errand::{self, Errand};
use crate::jobs::{self, Submission};

/// A render that takes longer than this is overtaken by the file's later events.
const PATIENCE: Duration = Duration::from_secs(3);
/// With this many of its renders overtaken, a file's later events wait.
pub(super) const MAX_RENDERS: usize = 4;

pub(super) struct Lane {
    events: mpsc::Sender<Arc<Event>>,
    file: Arc<ReactorFile>,
    _tasks: JoinSet<()>,
}

struct ReactorFile {
    name: String,
    master: Arc<Master>,
    reactor: Arc<Reactor>,
    errands: mpsc::Sender<(Call, Cause)>,
    /// The events and errands that it has taken and not yet set going.
    unfinished: AtomicUsize,
}

/// What the log says of a reaction.
struct Cause {
    /// Which reaction, to which event.
    subject: String,
    /// Its file and line.
    place: String,
}

impl Cause {
    fn failed(&self, why: &str) {
        tracing::error!("{} failed: {why}{}", self.subject, self.place);
    }
}

impl Lane {
    pub fn open(master: &Arc<Master>, reactor: &Arc<Reactor>, name: String) -> Self {
        let bound = master.config.reactor_worker_hwm.clamp(1, Semaphore::MAX_PERMITS);
        let (events, waiting_events) = mpsc::channel(bound);
        let (errands, waiting_errands) = mpsc::channel(bound);
        let (master, reactor) = (Arc::clone(master), Arc::clone(reactor));
        let file = Arc::new(ReactorFile { name, master, reactor, errands, unfinished: 0.into() });
        let mut tasks = JoinSet::new();
        tasks.spawn(Arc::clone(&file).take_events(waiting_events));
        tasks.spawn(Arc::clone(&file).take_errands(waiting_errands));
        Self { events, file, _tasks: tasks }
    }

    pub fn offer(&self, event: Arc<Event>) {
        match self.file.room_in(&self.events) {
            Ok(room) => room.send(event),
            Err(why) => {
                tracing::error!("No reaction of {} to {}: {why}", self.file.name, event.tag)
            }
        }
    }
}

impl Drop for Lane {
    fn drop(&mut self) {
        let (name, lost) = (&self.file.name, self.file.unfinished.load(Ordering::Relaxed));
        if lost > 0 {
            tracing::error!("The master stops with {lost} of the reactions of {name} not started");
        }
    }
}

impl ReactorFile {
    fn room_in<'a, T>(&self, queue: &'a mpsc::Sender<T>) -> Result<mpsc::Permit<'a, T>, String> {
        let room = queue.try_reserve().map_err(|_| {
            let bound = queue.max_capacity();
            format!("it is dropped, as the file's queue is full (`reactor_worker_hwm` is {bound})")
        })?;
        self.unfinished.fetch_add(1, Ordering::Relaxed);
        Ok(room)
    }

    async fn take_events(self: Arc<Self>, mut events: mpsc::Receiver<Arc<Event>>) {
        let mut overtaken = JoinSet::new();
        while let Some(event) = events.recv().await {
            let mut rendering = Box::pin(Arc::clone(&self).render(Arc::clone(&event)));
            if let Ok(reply) = timeout(PATIENCE, &mut rendering).await {
                self.react(&event, reply).await;
                continue;
            }
            let this = Arc::clone(&self);
            overtaken.spawn(async move { this.react(&event, rendering.await).await });
            while overtaken.try_join_next().is_some() {}
            if overtaken.len() == MAX_RENDERS {
                overtaken.join_next().await;
            }
        }
    }

    async fn render(self: Arc<Self>, event: Arc<Event>) -> Reply {
        let Event { tag, data } = Event::clone(&event);
        let task = Task { file: self.name.clone(), tag, data };
        self.reactor.pool.ask::<Reply>(self.name.clone(), &task).await.flatten()
    }

    async fn react(&self, Event { tag, .. }: &Event, reply: Reply) {
        let reactions = reply.unwrap_or_else(|why| {
            tracing::error!("No reaction of {} to {tag}: {why}", self.name);
            Vec::new()
        });
        for reaction in reactions {
            let subject = format!("Reaction '{}' to {tag}", reaction.id);
            let cause = Cause { subject, place: reaction.place };
            for warning in reaction.warnings {
                tracing::warn!("{}: {warning}{}", cause.subject, cause.place);
            }
            match reaction.action {
                Ok(Action::Publish(job)) => self.publish(job, &cause).await,
                Ok(Action::Run(call)) => match self.room_in(&self.errands) {
                    Ok(room) => room.send((call, cause)),
                    Err(why) => cause.failed(&why),
                },
                Err(why) => cause.failed(&why),
            }
        }
        self.unfinished.fetch_sub(1, Ordering::Relaxed);
    }

    async fn publish(&self, job: Publication, cause: &Cause) {
        let (Publication { command, target, options, jid, timeout }, config) =
            (job, &self.master.config);
        let (user, timeout) = (config.user.clone(), timeout.unwrap_or(config.timeout));
        let job = Submission {
            options,
            jid,
            from: "the reactor".into(),
            ..Submission::new(command, target, user, timeout)
        };
        let Cause { subject, place } = cause;
        match jobs::publish(&self.master, job).await {
            Ok((matched, Some(following))) => {
                tracing::info!("{subject} is job {}", following.job.jid);
                if !matched.missing.is_empty() {
                    let ids = Vec::from_iter(matched.missing.iter().map(MinionId::as_str));
                    tracing::warn!("{subject}: there is no minion {}{place}", ids.join(" or "));
                }
            }
            Ok((_, None)) => tracing::warn!("{subject}: no minion matches its target{place}"),
            Err(why) => cause.failed(&why),
        }
    }

    async fn take_errands(self: Arc<Self>, mut errands: mpsc::Receiver<(Call, Cause)>) {
        let mut running = JoinSet::new();
        while let Some((Call { kind, fun, arguments }, cause)) = errands.recv().await {
            let errand = Errand {
                kind,
                fun,
                arguments,
                user: USER.into(),
                jid: errand::new_jid(),
                is_granted: false,
            };
            self.unfinished.fetch_sub(1, Ordering::Relaxed);
            let master = Arc::clone(&self.master);
            running.spawn(async move {
                let jid = errand.jid.clone();
                tracing::info!("{} is job {jid}", cause.subject);
                match errand::run_to_end(&master, errand).await.map(|ended| ended.retcode) {
                    Ok(0) => {}
                    Ok(retcode) => cause.failed(&format!("job {jid} has return code {retcode}")),
                    Err(why) => cause.failed(&why),
                }
            });
            while running.try_join_next().is_some() {}
            if running.len() >= self.master.config.reactor_worker_threads {
                running.join_next().await;
            }
        }
    }
}
