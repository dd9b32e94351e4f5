//! Publishing to classic minions, under the key that they all share.

use std::collections::{HashMap, HashSet};
use std::io;
use std::net::IpAddr;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytes::Bytes;
use saltire_config::MasterConfig;
use saltire_protocol::MinionId;
use saltire_protocol::classic::{BROADCAST_TOPIC, Broadcaster, Offer, SYNDIC_TOPIC, topic_of};
use saltire_protocol::crypto::{SharedKey, Signing};
use saltire_protocol::job::Job;
use saltire_target::TargetKind;
use saltire_transport::zmtp::{self, Connection, Item};
use saltire_transport::{Error, Outbox, lock};
use tokio::sync::{Notify, mpsc, oneshot};
use tokio::task::{JoinSet, block_in_place};

use crate::identity::Identity;

/// A Salt minion costs a few milliseconds to sign in, so this pace leaves room for other work.
const NUDGE_INTERVAL: Duration = Duration::from_millis(10);
const MAX_TOPICS: usize = 8;

/// One broadcast key, and what is worked out once for it.
pub struct Epoch {
    pub key: SharedKey,
    pub proof: Vec<u8>,
    nudge: Vec<u8>,
}

struct Subscriber {
    outbox: Outbox,
    topics: Vec<Bytes>,
    address: IpAddr,
    /// Whether it may still hold an older key.
    needs_nudge: bool,
}

enum Task {
    Send(Arc<Job>, Vec<MinionId>),
    Rotate(oneshot::Sender<()>),
}

pub struct Broadcast {
    shared: Arc<Shared>,
    /// It holds only jobs that the store has just taken, and it is far quicker than the store's clients.
    tasks: mpsc::UnboundedSender<Task>,
    next_subscriber: AtomicU64,
    rotations: AtomicU64,
}

struct Shared {
    identity: Arc<Identity>,
    signing: Option<Signing>,
    is_filtered: bool,
    has_syndics: bool,
    epoch: Mutex<Arc<Epoch>>,
    subscribers: Mutex<HashMap<u64, Subscriber>>,
    nudge_due: Notify,
}

impl Broadcast {
    pub fn start(
        config: &MasterConfig,
        identity: &Arc<Identity>,
        tasks: &mut JoinSet<()>,
    ) -> io::Result<Self> {
        let signing: Signing =
            config.publish_signing_algorithm.as_str().parse().map_err(io::Error::other)?;
        let signing = config.sign_pub_messages.then_some(signing);
        let (epoch, broadcaster) = new_epoch(identity, signing).map_err(io::Error::other)?;
        let shared = Arc::new(Shared {
            identity: Arc::clone(identity),
            signing,
            is_filtered: config.zmq_filtering,
            has_syndics: config.order_masters,
            epoch: Mutex::new(epoch),
            subscribers: Mutex::default(),
            nudge_due: Notify::new(),
        });
        let (sender, receiver) = mpsc::unbounded_channel();
        tasks.spawn(Arc::clone(&shared).seal_in_order(broadcaster, receiver));
        tasks.spawn(Arc::clone(&shared).nudge_in_turn());
        Ok(Self { shared, tasks: sender, next_subscriber: 0.into(), rotations: 0.into() })
    }

    pub fn epoch(&self) -> Arc<Epoch> {
        Arc::clone(&lock(&self.shared.epoch))
    }

    pub fn has_subscribers(&self) -> bool {
        !lock(&self.shared.subscribers).is_empty()
    }

    pub fn subscriber_addresses(&self) -> HashSet<IpAddr> {
        lock(&self.shared.subscribers).values().map(|subscriber| subscriber.address).collect()
    }

    /// `minions` matters only under `zmq_filtering`.
    pub fn send(&self, job: Arc<Job>, minions: Vec<MinionId>) {
        self.tasks.send(Task::Send(job, minions)).ok();
    }

    /// Returns once nothing more is sealed with the old key.
    pub async fn rotate(&self) {
        let (done, rotated) = oneshot::channel();
        self.tasks.send(Task::Rotate(done)).ok();
        rotated.await.ok();
        self.rotations.fetch_add(1, Ordering::Relaxed);
    }

    pub fn rotations(&self) -> u64 {
        self.rotations.load(Ordering::Relaxed)
    }

    /// Sends broadcasts to one subscriber until its connection ends.
    pub async fn serve(
        &self,
        connection: Connection,
        first_topic: Bytes,
        address: IpAddr,
    ) -> Error {
        let Connection { mut reader, writer } = connection;
        let (number, outbox) =
            (self.next_subscriber.fetch_add(1, Ordering::Relaxed), Outbox::default());
        let subscribers = &self.shared.subscribers;
        // It may be back after a restart of the master, with no idea that the key has changed.
        let subscriber = Subscriber {
            outbox: outbox.clone(),
            topics: vec![first_topic],
            address,
            needs_nudge: true,
        };
        lock(subscribers).insert(number, subscriber);
        self.shared.nudge_due.notify_one();
        let listen = async {
            loop {
                match reader.next().await {
                    // Any bytes show that the master lives, and a stranger must not pile up answers.
                    Ok(Item::Ping(_)) if !outbox.is_empty() => {}
                    Ok(Item::Ping(context)) => outbox.send(zmtp::pong(&context).into()),
                    Ok(item) => {
                        if let Some(it) = lock(subscribers)
                            .get_mut(&number)
                            .filter(|it| it.topics.len() < MAX_TOPICS)
                        {
                            it.topics.extend(item.into_topic());
                        }
                    }
                    Err(error) => return error,
                }
            }
        };
        let end = tokio::select! {
            error = outbox.drain(writer.into_socket()) => error,
            error = listen => error,
        };
        lock(subscribers).remove(&number);
        end
    }
}

fn new_epoch(
    identity: &Identity,
    signing: Option<Signing>,
) -> Result<(Arc<Epoch>, Broadcaster), saltire_protocol::Error> {
    let key = SharedKey::generate();
    let broadcaster =
        Broadcaster::new(key.clone(), signing.map(|signing| (identity.key.clone(), signing)));
    let epoch =
        Epoch { proof: Offer::prove(&identity.key, &key)?, nudge: broadcaster.nudge()?, key };
    Ok((Arc::new(epoch), broadcaster))
}

impl Shared {
    async fn seal_in_order(
        self: Arc<Self>,
        mut broadcaster: Broadcaster,
        mut tasks: mpsc::UnboundedReceiver<Task>,
    ) {
        while let Some(task) = tasks.recv().await {
            let done = block_in_place(|| match task {
                Task::Send(job, minions) => {
                    broadcaster.seal(&job).map(|frame| self.fan_out(&job, &minions, &frame))
                }
                Task::Rotate(_done) => {
                    new_epoch(&self.identity, self.signing).map(|(epoch, next)| {
                        (*lock(&self.epoch), broadcaster) = (epoch, next);
                        lock(&self.subscribers)
                            .values_mut()
                            .for_each(|subscriber| subscriber.needs_nudge = true);
                        self.nudge_due.notify_one();
                    })
                }
            });
            if let Err(error) = done {
                return tracing::error!("Cannot sign with the master's key: {error}");
            }
        }
    }

    fn fan_out(&self, job: &Job, minions: &[MinionId], frame: &[u8]) {
        let by_id =
            matches!(job.target.kind, TargetKind::Glob | TargetKind::Pcre | TargetKind::List);
        let own_topics: Option<HashSet<_>> = (self.is_filtered && by_id).then(|| {
            let syndics = self.has_syndics.then(|| SYNDIC_TOPIC.to_vec());
            minions.iter().map(topic_of).chain(syndics).collect()
        });
        let frame = Bytes::from(zmtp::message(&[frame]));
        for subscriber in lock(&self.subscribers).values() {
            match &own_topics {
                None => self.deliver(subscriber, BROADCAST_TOPIC, &frame),
                Some(meant) => {
                    let topics =
                        subscriber.topics.iter().filter(|topic| meant.contains(&topic[..]));
                    topics.for_each(|topic| self.deliver(subscriber, topic, &frame));
                }
            }
        }
    }

    /// `frame` is a message's last frame, which all subscribers share.
    fn deliver(&self, subscriber: &Subscriber, topic: &[u8], frame: &Bytes) {
        if self.is_filtered {
            subscriber.outbox.send_all([zmtp::leading_frame(topic).into(), frame.clone()]);
        } else {
            subscriber.outbox.send(frame.clone());
        }
    }

    /// Has classic minions sign in now, one after another, and not all at once at the next job.
    async fn nudge_in_turn(self: Arc<Self>) {
        loop {
            self.nudge_due.notified().await;
            while self.nudge_one() {
                tokio::time::sleep(NUDGE_INTERVAL).await;
            }
        }
    }

    fn nudge_one(&self) -> bool {
        let mut subscribers = lock(&self.subscribers);
        let Some(subscriber) = subscribers.values_mut().find(|it| it.needs_nudge) else {
            return false;
        };
        subscriber.needs_nudge = false;
        self.deliver(
            subscriber,
            BROADCAST_TOPIC,
            &zmtp::message(&[&lock(&self.epoch).nudge]).into(),
        );
        true
    }
}
