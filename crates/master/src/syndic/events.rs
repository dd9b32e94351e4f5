//! The events of the master on this host, on their way up under `syndic/<id>/`.

use std::collections::{BTreeMap, VecDeque};
use std::convert::Infallible;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use saltire_config::MasterConfig;
use saltire_minion::LinkError;
use saltire_minion::uplink::Uplink;
use saltire_protocol::Jid;
use saltire_protocol::event::Event;
use saltire_protocol::request::{MinionEvent, Request};
use saltire_transport::lock;
use saltire_value::{Map, map, msgpack};
use tokio::io::AsyncReadExt;
use tokio::net::UnixStream;
use tokio::sync::watch;

use super::Syndic;

/// How many bytes of events may wait for one master. Past that, the oldest are dropped.
const BACKLOG: usize = 16 << 20;
const BATCH: usize = 1 << 20;
/// Of how many jobs it is remembered which master they came from.
const RECENT_JOBS: usize = 1000;

pub struct Events {
    id: String,
    is_for_all: bool,
    /// By master; under `None`, for whichever is linked.
    queues: Mutex<BTreeMap<Option<usize>, Queue>>,
    queued: watch::Sender<()>,
    jobs: Mutex<VecDeque<(Jid, usize)>>,
    has_seen_cycle: AtomicBool,
}

#[derive(Default)]
struct Queue {
    events: VecDeque<(usize, Map)>,
    bytes: usize,
    dropped: usize,
}

impl Events {
    pub fn new(config: &MasterConfig, id: &str) -> Self {
        let (queues, queued, jobs, has_seen_cycle) = Default::default();
        let (id, is_for_all) = (id.to_owned(), config.syndic_forward_all_events);
        Self { id, is_for_all, queues, queued, jobs, has_seen_cycle }
    }

    /// A job's events go to its own master: a Salt one learns from them whom to wait for.
    pub fn note_job(&self, jid: &Jid, master: usize) {
        let mut jobs = lock(&self.jobs);
        jobs.truncate(RECENT_JOBS);
        jobs.push_front((jid.clone(), master));
    }

    /// Queues the events on `bus`, and at last says why that has ended.
    pub(super) async fn read(&self, mut bus: UnixStream, syndic: &Syndic) -> String {
        let mut buffer = Vec::new();
        loop {
            match Event::take(&mut buffer) {
                Ok(Some(event)) => self.queue(event, syndic),
                Ok(None) => {
                    buffer.reserve(64 << 10);
                    if !matches!(bus.read_buf(&mut buffer).await, Ok(1..)) {
                        return "it has stopped".into();
                    }
                }
                Err(error) => return format!("its event bus cannot be read: {error}"),
            }
        }
    }

    fn queue(&self, Event { tag, data }: Event, syndic: &Syndic) {
        let (path, own_tag) = split_prefixes(&tag);
        if path.contains(&self.id.as_str()) {
            if !self.has_seen_cycle.swap(true, Ordering::Relaxed) {
                let cycle = path.join(", ");
                tracing::error!("The syndics {cycle} form a cycle; check `syndic_master` on each");
            }
            return;
        }
        let job = own_tag.strip_prefix("salt/job/").and_then(|rest| rest.split_once('/'));
        // Results go by the job store. Salt's clients take whatever has a `retcode` for one.
        if job.is_some_and(|(_, rest)| rest.starts_with("ret/")) || data.contains_key("retcode") {
            return;
        }
        let masters: Vec<_> = if self.is_for_all {
            syndic.masters.all().iter().map(|uplink| Some(uplink.number)).collect()
        } else {
            let jobs = lock(&self.jobs);
            vec![job.and_then(|(jid, _)| Some(jobs.iter().find(|it| it.0.as_str() == jid)?.1))]
        };
        let event = map! { "tag" => tag, "data" => data };
        let size = msgpack::pack(&event.clone().into()).len();
        let mut queues = lock(&self.queues);
        masters
            .into_iter()
            .for_each(|master| queues.entry(master).or_default().push(size, event.clone()));
        self.queued.send_replace(());
    }

    /// An event is sent once. Those under way when a link ends may be lost.
    pub(super) async fn send_up(
        &self,
        uplink: &Uplink,
        syndic: &Syndic,
    ) -> Result<Infallible, LinkError> {
        let (mut queued, mut linked) = (self.queued.subscribe(), syndic.linked.subscribe());
        loop {
            let mut events = self.take(Some(uplink.number));
            if syndic.preferred() == Some(uplink.number) {
                events.extend(self.take(None));
            }
            if events.is_empty() {
                tokio::select! { _ = queued.changed() => continue, _ = linked.changed() => continue }
            }
            let (count, pretag) = (events.len(), Some(format!("syndic/{}", self.id)));
            let batch = MinionEvent { events: Some(events), pretag, ..MinionEvent::default() };
            if let Err(error) = uplink.request(&Request::Event(batch)).await {
                tracing::warn!("{count} events may not have reached {}: {error}", uplink.name);
                if error.is_outage() {
                    return Err(error);
                }
            }
        }
    }

    fn take(&self, master: Option<usize>) -> Vec<Map> {
        lock(&self.queues).get_mut(&master).map(Queue::take).unwrap_or_default()
    }
}

impl Queue {
    fn push(&mut self, size: usize, event: Map) {
        self.events.push_back((size, event));
        self.bytes += size;
        while self.bytes > BACKLOG && self.pop().is_some() {
            self.dropped += 1;
        }
    }

    fn pop(&mut self) -> Option<Map> {
        let (size, event) = self.events.pop_front()?;
        self.bytes -= size;
        Some(event)
    }

    fn take(&mut self) -> Vec<Map> {
        if let dropped @ 1.. = std::mem::take(&mut self.dropped) {
            tracing::warn!(
                "{dropped} events were dropped, as more than {BACKLOG} bytes of them were waiting"
            );
        }
        let rest = self.bytes.saturating_sub(BATCH);
        std::iter::from_fn(|| (self.bytes > rest).then(|| self.pop()).flatten()).collect()
    }
}

/// The syndics that an event has come through, and its own tag.
fn split_prefixes(mut tag: &str) -> (Vec<&str>, &str) {
    let mut path = Vec::new();
    while let Some((syndic, rest)) = tag.strip_prefix("syndic/").and_then(|it| it.split_once('/')) {
        path.push(syndic);
        tag = rest;
    }
    (path, tag)
}
