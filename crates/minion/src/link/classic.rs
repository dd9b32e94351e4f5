//! A link to a Salt master, on which every publish is heard.

use std::convert::Infallible;
use std::sync::Arc;

use saltire_config::MinionConfig;
use saltire_protocol::classic::{BROADCAST_TOPIC, Listener, SYNDIC_TOPIC, topic_of};
use saltire_protocol::delivery::{Order, Ticket};
use saltire_protocol::native::{HEARTBEAT, SILENCE};
use saltire_transport::zmtp::{self, Connection, Item, SocketType};
use saltire_transport::{Error, Route};
use tokio::sync::mpsc;

use super::{Attendant, Link};
use crate::uplink::{Classic, LinkError, Role, Session, Uplink, routes};

/// How many publishes may wait while the daemon signs in again.
const PUBLISH_QUEUE: usize = 1000;

pub(super) async fn serve(
    link: &Link<'_, impl Attendant>,
    classic: &Arc<Classic>,
    listener: &mut Listener,
) -> Result<Infallible, LinkError> {
    let (Link { uplink, attendant, .. }, session) = (link, Session::Classic(Arc::clone(classic)));
    let config = &uplink.config;
    let route = classic.route.to_port(config.publish_port.unwrap_or(classic.keys.publish_port));
    let opened = routes::open(config, route, SocketType::Sub).await;
    let mut connection =
        opened.map_err(|error| LinkError::Unreachable(format!("{route}: {error}")))?;
    subscribe(config, uplink.role(), &mut connection).await.map_err(LinkError::on(route))?;

    let (heard, publishes) = mpsc::channel(PUBLISH_QUEUE);
    let work = async {
        attendant.prepare(uplink, &session).await?;
        // Preparing may have meant signing in again.
        link.up(&uplink.session().await?);
        tokio::select! {
            end = take_publishes(link, Arc::clone(classic), listener, publishes, route) => end,
            Err(error) = attendant.attend(uplink, &session) => Err(error),
        }
    };
    // The work ends only after it has taken what was heard, so a lost connection loses no publish.
    let hearing = async {
        listen(connection, &heard).await;
        Ok(())
    };
    tokio::try_join!(work, hearing).map(|(never, ())| never)
}

async fn subscribe(
    config: &MinionConfig,
    role: Role,
    connection: &mut Connection,
) -> Result<(), Error> {
    let id = config.id.parse().map_err(std::io::Error::other)?;
    let topics = match role {
        _ if !config.zmq_filtering => vec![vec![]],
        Role::Minion => vec![BROADCAST_TOPIC.to_vec(), topic_of(&id)],
        Role::Syndic => vec![BROADCAST_TOPIC.to_vec(), SYNDIC_TOPIC.to_vec()],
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
    Link { uplink, attendant, .. }: &Link<'_, impl Attendant>,
    mut classic: Arc<Classic>,
    listener: &mut Listener,
    mut publishes: mpsc::Receiver<Result<Vec<u8>, Error>>,
    route: Route,
) -> Result<Infallible, LinkError> {
    loop {
        let frame =
            publishes.recv().await.unwrap_or(Err(Error::Closed)).map_err(LinkError::on(route))?;
        let mut open = |classic: &Classic| {
            let signer = uplink.config.sign_pub_messages.then_some(&classic.keys.master);
            listener.open(&frame, &classic.keys.broadcast_key, signer)
        };
        let mut opened = open(&classic);
        if matches!(opened, Err(saltire_protocol::Error::WrongKey)) {
            // Salt does not say when it rotates its key.
            uplink.discard(&Session::Classic(classic), &LinkError::SessionExpired).await;
            let Session::Classic(renewed) = sign_in_again(uplink).await? else {
                return Err(LinkError::SessionExpired);
            };
            classic = renewed;
            opened = open(&classic);
        }
        match opened {
            Ok(Some(job)) => {
                let order = Order::Run { ticket: Ticket::classic(&job.jid), job: Arc::new(job) };
                attendant.obey(uplink, &Session::Classic(Arc::clone(&classic)), order);
            }
            Ok(None) => {}
            Err(error) => tracing::warn!("Dropped a publish: {error}"),
        }
    }
}

/// The whole fleet signs in at this moment, and to give up would lose the publish.
async fn sign_in_again(uplink: &Uplink) -> Result<Session, LinkError> {
    for _ in 1..uplink.config.auth_tries {
        match uplink.session().await {
            Err(error @ LinkError::Lost { .. }) => tracing::info!("Trying again: {error}"),
            settled => return settled,
        }
    }
    uplink.session().await
}
