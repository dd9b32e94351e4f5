//! The daemon under a Salt master: it hears every publish, and decides which are meant for it.

use std::convert::Infallible;
use std::sync::{Arc, Mutex};

use saltire_protocol::classic::{BROADCAST_TOPIC, Listener, topic_of};
use saltire_protocol::delivery::{Order, Report, Ticket};
use saltire_protocol::job::Job;
use saltire_protocol::native::{HEARTBEAT, SILENCE};
use saltire_protocol::request::Request;
use saltire_target::{Candidate, Matcher};
use saltire_transport::zmtp::{self, Connection, Item, SocketType};
use saltire_transport::{Error, Route, lock};
use tokio::runtime::Handle;
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use super::Minion;
use crate::jobs::{Notice, Outlet};
use crate::uplink::{Classic, Heirloom, LinkError, Session, Uplink, routes};

/// Each result under way has a connection to itself.
const RESULTS_AT_ONCE: usize = 8;

/// How many publishes may wait while the minion signs in again.
const PUBLISH_QUEUE: usize = 1000;

pub async fn serve(
    minion: &Arc<Minion>,
    uplink: &Arc<Uplink>,
    classic: &Arc<Classic>,
    listener: &mut Listener,
) -> Result<Infallible, LinkError> {
    let route =
        classic.route.to_port(minion.config.publish_port.unwrap_or(classic.keys.publish_port));
    let opened = routes::open(&minion.config, route, SocketType::Sub).await;
    let mut connection =
        opened.map_err(|error| LinkError::Unreachable(format!("{route}: {error}")))?;
    subscribe(minion, &mut connection).await.map_err(LinkError::on(route))?;

    let (heard, publishes) = mpsc::channel(PUBLISH_QUEUE);
    let work = async {
        minion.try_for_pillar(uplink).await?;
        let outlet = ClassicOutlet {
            minion: Arc::clone(minion),
            uplink: Arc::clone(uplink),
            heirloom: uplink.session().await?.heirloom(),
            runtime: Handle::current(),
            under_way: Mutex::default(),
        };
        minion.link_is_up(outlet);
        let description = format!("classic link to {}", classic.route);
        tokio::select! {
            end = take_publishes(minion, uplink, Arc::clone(classic), listener, publishes, route) => end,
            Err(error) = minion.announce(uplink, &description) => Err(error),
        }
    };
    // The work ends only after it has taken what was heard, so a lost connection loses no publish.
    let hearing = async {
        listen(connection, &heard).await;
        Ok(())
    };
    tokio::try_join!(work, hearing).map(|(never, ())| never)
}

async fn subscribe(minion: &Minion, connection: &mut Connection) -> Result<(), Error> {
    let id = minion.config.id.parse().map_err(std::io::Error::other)?;
    let topics = if minion.config.zmq_filtering {
        vec![BROADCAST_TOPIC.to_vec(), topic_of(&id)]
    } else {
        vec![vec![]]
    };
    let subscriptions: Vec<_> = topics.iter().flat_map(|topic| zmtp::subscription(topic)).collect();
    connection.reader.silence = Some(SILENCE);
    connection.writer.write(&subscriptions).await
}

/// Passes on each publish, and at last the error that ends the connection.
/// libzmq answers a PING by itself, so a half-open connection is noticed here as on a native link.
async fn listen(mut connection: Connection, heard: &mpsc::Sender<Result<Vec<u8>, Error>>) {
    let mut pulse = tokio::time::interval(HEARTBEAT);
    pulse.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    loop {
        let step = tokio::select! {
            _ = pulse.tick() => connection.writer.write(&zmtp::ping()).await,
            item = connection.reader.next() => match item {
                Ok(Item::Message(mut frames)) => {
                    heard.send(Ok(frames.pop().unwrap_or_default().into())).await.map_err(|_| Error::Closed)
                }
                Ok(Item::Ping(context)) => connection.writer.write(&zmtp::pong(&context)).await,
                other => other.map(drop),
            },
        };
        if let Err(error) = step {
            heard.send(Err(error)).await.ok();
            return;
        }
    }
}

async fn take_publishes(
    minion: &Minion,
    uplink: &Uplink,
    mut classic: Arc<Classic>,
    listener: &mut Listener,
    mut publishes: mpsc::Receiver<Result<Vec<u8>, Error>>,
    route: Route,
) -> Result<Infallible, LinkError> {
    loop {
        let frame =
            publishes.recv().await.unwrap_or(Err(Error::Closed)).map_err(LinkError::on(route))?;
        let mut open = |classic: &Classic| {
            let signer = minion.config.sign_pub_messages.then_some(&classic.keys.master);
            listener.open(&frame, &classic.keys.broadcast_key, signer)
        };
        let mut opened = open(&classic);
        if matches!(opened, Err(saltire_protocol::Error::WrongKey)) {
            // Salt does not say when it rotates its key.
            uplink.discard(&Session::Classic(classic), &LinkError::SessionExpired).await;
            let Session::Classic(renewed) = uplink.persist().await? else {
                return Err(LinkError::SessionExpired);
            };
            classic = renewed;
            opened = open(&classic);
        }
        match opened {
            Ok(Some(job)) if is_for(minion, &job) => {
                minion.tell(Notice::Order(Order::Run {
                    ticket: Ticket::classic(&job.jid),
                    job: Arc::new(job),
                }));
            }
            Ok(_) => {}
            Err(error) => tracing::warn!("Dropped a publish: {error}"),
        }
    }
}

fn is_for(minion: &Minion, job: &Job) -> bool {
    let (grains, pillar) = minion.facts();
    match Matcher::new(&job.target, &minion.config.nodegroups) {
        Ok(matcher) => {
            matcher.matches(&Candidate { id: &minion.config.id, grains: &grains, pillar: &pillar })
        }
        Err(error) => {
            tracing::warn!("Job {} has a target that matches nothing: {error}", job.jid);
            false
        }
    }
}

/// Dropping it ends the deliveries under way. The next link starts them again.
struct ClassicOutlet {
    minion: Arc<Minion>,
    uplink: Arc<Uplink>,
    heirloom: Heirloom,
    runtime: Handle,
    under_way: Mutex<JoinSet<()>>,
}

impl ClassicOutlet {
    fn count(&self) -> usize {
        let mut under_way = lock(&self.under_way);
        while under_way.try_join_next().is_some() {}
        under_way.len()
    }
}

impl Outlet for ClassicOutlet {
    fn is_native(&self) -> bool {
        false
    }

    fn has_room(&self) -> bool {
        self.count() < RESULTS_AT_ONCE
    }

    fn is_idle(&self) -> bool {
        self.count() == 0
    }

    fn send(&self, ticket: Ticket, report: Report) {
        let Report::Returned(result) = report else { return };
        let (minion, uplink) = (Arc::clone(&self.minion), Arc::clone(&self.uplink));
        let delivery = async move {
            let jid = result.jid.clone();
            match uplink.request(Request::Return(result)).await {
                Ok(_) => minion.tell(Notice::Order(Order::Acknowledge { ticket })),
                Err(error) => {
                    tracing::warn!("The result of job {jid} has not been delivered yet: {error}")
                }
            }
        };
        lock(&self.under_way).spawn_on(delivery, &self.runtime);
    }

    fn heirloom(&self) -> Heirloom {
        self.heirloom.clone()
    }
}
