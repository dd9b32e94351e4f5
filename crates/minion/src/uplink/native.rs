//! A link's request connection to a Saltire master.

use std::convert::Infallible;
use std::sync::{Arc, Mutex};

use jiff::Timestamp;
use saltire_protocol::classic::Refusal;
use saltire_protocol::native::{ChannelKey, Hello, LinkKeys, ToMaster, ToMinion};
use saltire_protocol::request::Request;
use saltire_transport::sealed::{Receiver, Sender};
use saltire_transport::zmtp::Connection;
use saltire_transport::{Error, Pending, Route, lock};
use saltire_value::Value;
use tokio::sync::watch;
use tokio::task::JoinHandle;

use super::LinkError;

#[derive(Clone)]
enum Status {
    Welcomed,
    Linked,
    Ended(LinkError),
}

/// What a daemon needs in order to subscribe.
pub struct Subscription {
    pub port: u16,
    pub topic: Vec<u8>,
    pub key: ChannelKey,
}

/// Dropping it closes the connection.
pub struct Native {
    pub route: Route,
    pub sender: Sender<ToMaster>,
    /// The master's clock when it answered.
    pub clock: Timestamp,
    /// Whether the master asked the daemon to fetch its pillar again.
    pub wants_pillar: bool,
    subscription: Mutex<Option<Subscription>>,
    pending: Arc<Pending<Result<Value, String>>>,
    status: watch::Receiver<Status>,
    task: JoinHandle<()>,
}

impl Native {
    pub async fn open(
        route: Route,
        connection: Connection,
        keys: LinkKeys,
        hello: Hello,
    ) -> Result<Self, LinkError> {
        let Connection { reader, mut writer } = connection;
        let sender = Sender::new(keys.to_master, false);
        let mut receiver = Receiver::new(reader, keys.to_minion);
        sender.send(&ToMaster::Hello(hello));
        let greeting = async { tokio::try_join!(sender.flush(&mut writer), receiver.receive()) };
        let (publish_port, clock, wants_pillar) =
            match greeting.await.map_err(LinkError::on(route))?.1 {
                ToMinion::Welcome { publish_port, clock, wants_pillar } => {
                    (publish_port, clock, wants_pillar)
                }
                ToMinion::Duplicate { address, same_journal } => {
                    return Err(LinkError::Duplicate { address, same_journal });
                }
                ToMinion::Full => return Err(LinkError::Refused(Refusal::Full)),
                ToMinion::NoSyndic => {
                    let cause =
                        "the master takes no such syndic; see its `order_masters` and `syndics`";
                    return Err(LinkError::SignIn(cause.into()));
                }
                _ => return Err(LinkError::Master("something other than a welcome".into())),
            };

        let pending = Arc::new(Pending::default());
        let (announce, status) = watch::channel(Status::Welcomed);
        let task = tokio::spawn({
            let (sender, pending) = (sender.clone(), Arc::clone(&pending));
            async move {
                let end = tokio::select! {
                    error = sender.drain(&mut writer) => error,
                    Err(error) = listen(receiver, &sender, &pending, &announce) => error,
                };
                announce.send_replace(Status::Ended(LinkError::on(route)(end)));
                pending.close();
            }
        });
        let subscription =
            Some(Subscription { port: publish_port, topic: keys.topic, key: keys.orders }).into();
        Ok(Self { route, sender, clock, wants_pillar, subscription, pending, status, task })
    }

    /// The master bounds how long it works on a request, and a link that dies is noticed,
    /// so this needs no time limit of its own.
    pub async fn request(&self, request: Request) -> Result<Value, LinkError> {
        self.ask(|id| ToMaster::Request { id, request }).await
    }

    /// Sends a message that has an id, and waits for its reply.
    pub async fn ask(&self, message: impl FnOnce(u64) -> ToMaster) -> Result<Value, LinkError> {
        let (id, reply) = self.pending.open();
        self.sender.send(&message(id));
        match reply.await {
            Ok(result) => result.map_err(LinkError::Master),
            Err(_) => Err(self.ended().await),
        }
    }

    pub fn take_subscription(&self) -> Option<Subscription> {
        lock(&self.subscription).take()
    }

    /// Waits until the master counts this daemon as present.
    pub async fn linked(&self) -> Result<(), LinkError> {
        match self.until(|status| !matches!(status, Status::Welcomed)).await {
            Some(Status::Linked) => Ok(()),
            _ => Err(self.ended().await),
        }
    }

    pub async fn ended(&self) -> LinkError {
        match self.until(|status| matches!(status, Status::Ended(_))).await {
            Some(Status::Ended(error)) => error,
            _ => LinkError::on(self.route)(Error::Closed),
        }
    }

    pub fn failure(&self) -> Option<LinkError> {
        match &*self.status.borrow() {
            Status::Ended(error) => Some(error.clone()),
            _ => None,
        }
    }

    async fn until(&self, reached: impl FnMut(&Status) -> bool) -> Option<Status> {
        self.status.clone().wait_for(reached).await.ok().map(|status| status.clone())
    }
}

impl Drop for Native {
    fn drop(&mut self) {
        self.task.abort();
    }
}

/// Takes the master's messages until the connection fails.
async fn listen(
    mut receiver: Receiver<ToMinion>,
    sender: &Sender<ToMaster>,
    pending: &Pending<Result<Value, String>>,
    announce: &watch::Sender<Status>,
) -> Result<Infallible, Error> {
    loop {
        match receiver.receive().await? {
            ToMinion::Reply { id, result } => pending.resolve(id, result),
            ToMinion::Probe => sender.send(&ToMaster::Alive),
            ToMinion::Rotate => sender.rotate(),
            ToMinion::Linked => drop(announce.send_replace(Status::Linked)),
            ToMinion::Welcome { .. }
            | ToMinion::Duplicate { .. }
            | ToMinion::Full
            | ToMinion::NoSyndic => {
                return Err(saltire_protocol::Error::Malformed(
                    "the hello was answered twice".into(),
                )
                .into());
            }
        }
    }
}
