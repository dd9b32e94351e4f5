//! Which daemons are linked now, and since when and why the others are not.

use std::collections::{BTreeMap, HashMap};
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use jiff::Timestamp;
pub use saltire_minion::uplink::Role;
use saltire_protocol::MinionId;
use saltire_protocol::delivery::{Absence, JournalId, Order};
use saltire_protocol::native::ToMinion;
use saltire_transport::lock;
use saltire_transport::sealed::Sender;
use saltire_transport::zmtp::Connection;
use tokio::sync::{oneshot, watch};
use tokio::time::Instant;

use crate::authenticated::Authenticated;

/// One daemon's link.
pub struct Link {
    pub role: Role,
    pub minion: Authenticated,
    pub address: SocketAddr,
    pub since: Timestamp,
    /// The same moment, on a clock that cannot jump.
    pub greeted: std::time::Instant,
    pub instance: u64,
    pub journal: JournalId,
    pub replies: Sender<ToMinion>,
    pub orders: Sender<Order>,
    /// When it last sent a message.
    pub heard: watch::Sender<Instant>,
    /// Why the master wants it closed, once it does.
    pub closing: watch::Sender<Option<&'static str>>,
}

impl Link {
    /// Asks for a sign of life, which moves `heard`.
    pub fn probe(&self) {
        self.replies.send(&ToMinion::Probe);
    }

    pub async fn answers_within(&self, time: Duration) -> bool {
        let (mut heard, mut closing) = (self.heard.subscribe(), self.closing.subscribe());
        self.probe();
        tokio::select! {
            answered = tokio::time::timeout(time, heard.changed()) => answered.is_ok(),
            _ = closing.wait_for(Option::is_some) => false,
        }
    }

    pub fn close(&self, cause: &'static str) {
        self.closing.send_replace(Some(cause));
    }

    /// Changes the keys of all three directions.
    pub fn rotate(&self) {
        self.orders.rotate();
        self.replies.rotate();
        self.replies.send(&ToMinion::Rotate);
    }
}

enum Standing {
    Linked(Arc<Link>),
    Away(Absence, Instant),
}

pub struct Links {
    started: (Timestamp, Instant),
    minions: Mutex<HashMap<MinionId, Standing>>,
    /// Links that wait for their connection to the publish port, by topic.
    half_made: Mutex<HashMap<Vec<u8>, oneshot::Sender<Connection>>>,
}

impl Links {
    /// `absences` are from before the master started, so they are not held against anyone yet.
    pub fn new(absences: BTreeMap<MinionId, Absence>) -> Self {
        let away =
            absences.into_iter().map(|(minion, it)| (minion, Standing::Away(it, Instant::now())));
        Self {
            started: (Timestamp::now(), Instant::now()),
            minions: Mutex::new(away.collect()),
            half_made: Mutex::default(),
        }
    }

    pub fn get(&self, minion: &MinionId) -> Option<Arc<Link>> {
        match lock(&self.minions).get(minion)? {
            Standing::Linked(link) => Some(Arc::clone(link)),
            Standing::Away(..) => None,
        }
    }

    pub fn all(&self) -> Vec<Arc<Link>> {
        let minions = lock(&self.minions);
        let links = minions
            .values()
            .filter_map(|it| if let Standing::Linked(link) = it { Some(link) } else { None });
        links.cloned().collect()
    }

    /// For a minion with no link, its absence and how long that has lasted.
    pub fn absence(&self, minion: &MinionId) -> Option<(Absence, Duration)> {
        match lock(&self.minions).get(minion) {
            Some(Standing::Linked(_)) => None,
            Some(Standing::Away(absence, since)) => Some((absence.clone(), since.elapsed())),
            None => {
                let cause = "it has not connected since the master started".into();
                Some((Absence { since: self.started.0, cause }, self.started.1.elapsed()))
            }
        }
    }

    pub fn absences(&self) -> BTreeMap<MinionId, Absence> {
        let away = |(minion, it): (&MinionId, &Standing)| match it {
            Standing::Away(absence, _) => Some((minion.clone(), absence.clone())),
            Standing::Linked(_) => None,
        };
        lock(&self.minions).iter().filter_map(away).collect()
    }

    /// Gives a better cause for a minion's absence, if it is away.
    pub fn explain_absence(&self, minion: &MinionId, cause: String) {
        let since_start =
            Standing::Away(Absence { since: self.started.0, cause: String::new() }, self.started.1);
        if let Standing::Away(absence, _) =
            lock(&self.minions).entry(minion.clone()).or_insert(since_start)
        {
            absence.cause = cause;
        }
    }

    pub fn forget_where(&self, is_gone: impl Fn(&MinionId) -> bool) {
        lock(&self.minions)
            .retain(|minion, it| matches!(it, Standing::Linked(_)) || !is_gone(minion));
    }

    /// Makes `link` the minion's, unless a link that is not being closed stands in the way.
    pub fn install(&self, link: &Arc<Link>) -> bool {
        let mut minions = lock(&self.minions);
        let id = link.minion.id();
        if matches!(minions.get(id), Some(Standing::Linked(other)) if other.closing.borrow().is_none())
        {
            return false;
        }
        minions.insert(id.clone(), Standing::Linked(Arc::clone(link)));
        true
    }

    /// Says whether `link` was still the minion's.
    pub fn remove(&self, link: &Arc<Link>, cause: String) -> bool {
        let mut minions = lock(&self.minions);
        let standing = minions.get_mut(link.minion.id());
        let standing = standing
            .filter(|it| matches!(it, Standing::Linked(present) if Arc::ptr_eq(present, link)));
        standing
            .map(|it| {
                *it = Standing::Away(Absence { since: Timestamp::now(), cause }, Instant::now())
            })
            .is_some()
    }

    pub fn expect(&self, topic: Vec<u8>) -> oneshot::Receiver<Connection> {
        let (sender, receiver) = oneshot::channel();
        lock(&self.half_made).insert(topic, sender);
        receiver
    }

    pub fn stop_expecting(&self, topic: &[u8]) {
        lock(&self.half_made).remove(topic);
    }

    /// Gives a subscription to the link that waits for it. If none does, the connection is closed.
    pub fn hand_over(&self, topic: &[u8], connection: Connection) {
        if let Some(link) = lock(&self.half_made).remove(topic) {
            link.send(connection).ok();
        }
    }
}
