//! The two TCP ports. Each connection has a task of its own, so no peer can hold up another.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use saltire_protocol::MAX_MESSAGE;
use saltire_protocol::classic::{BAD_LOAD, Envelope};
use saltire_protocol::native::{LINK_COMMAND, SUBSCRIPTION_PREFIX};
use saltire_transport::zmtp::{self, Connection, HANDSHAKE_TIME, SocketType};
use saltire_transport::{Error, accept};
use saltire_value::msgpack;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Semaphore, SemaphorePermit, oneshot};
use tokio::time::timeout;

use crate::daemon::Master;
use crate::lobby::Seat;
use crate::{audit, classic, native};

/// A subscriber sends only topics and PINGs.
const MAX_SUBSCRIPTION: usize = 1024;

/// Below this, sign-ins are unsigned and have no nonce.
const OLDEST_VERSION: u32 = 2;

/// Room for a sign-in, and for the probe of a path's MTU.
const STRANGERS_MESSAGE: usize = 32 << 10;
/// How long a stranger from another host may hold a connection to the request port.
const STRANGERS_TIME: Duration = Duration::from_secs(30);

const LARGE_AT_ONCE: usize = 8;

/// A connection that has just been accepted.
struct Arrival {
    master: Arc<Master>,
    stream: TcpStream,
    peer: SocketAddr,
    is_local: bool,
    seat: Seat,
}

pub async fn serve_requests(master: Arc<Master>, listener: TcpListener) {
    serve(master, listener, STRANGERS_TIME, requests).await;
}

/// A classic subscriber never says who it is, so it may stay for as long as there is room.
pub async fn serve_subscribers(master: Arc<Master>, listener: TcpListener) {
    serve(master, listener, Duration::MAX, subscriber).await;
}

async fn serve<F>(
    master: Arc<Master>,
    listener: TcpListener,
    patience: Duration,
    handle: fn(Arrival) -> F,
) where
    F: Future<Output = Result<(), Error>> + Send + 'static,
{
    loop {
        let ((stream, peer), master) = (accept(&listener).await, Arc::clone(&master));
        let own = stream.local_addr().map(|own| own.ip().to_canonical());
        let is_local = peer.ip().is_loopback() || own.is_ok_and(|own| own == peer.ip());
        let (seat, evicted) = master.lobby.enter(peer.ip());
        tokio::spawn(async move {
            let arrival = Arrival { master: Arc::clone(&master), stream, peer, is_local, seat };
            let patience = if is_local { Duration::MAX } else { patience };
            let why = tokio::select! {
                end = handle(arrival) => match end {
                    Ok(()) | Err(Error::Closed) => return,
                    Err(error @ (Error::Io(_) | Error::Silent(_))) => return tracing::debug!("Lost {peer}: {error}"),
                    Err(error @ Error::Stalled(_)) => return tracing::warn!("Closed the connection from {peer}: {error}"),
                    Err(error) => error.to_string(),
                },
                Some(why) = overstay(&master, peer, evicted, patience) => why,
            };
            audit::refusal("A peer", "stay connected", why, peer);
        });
    }
}

/// Why a connection must go. `None` once it has given up its seat, or if it may be a classic minion's.
async fn overstay(
    master: &Master,
    peer: SocketAddr,
    evicted: oneshot::Receiver<()>,
    patience: Duration,
) -> Option<String> {
    let why = match timeout(patience, evicted).await {
        Ok(Ok(())) => format!("over {} connections have not signed in", master.lobby.capacity),
        Ok(Err(_)) => return None,
        Err(_) => format!("it has not signed in within {} s", patience.as_secs()),
    };
    (!master.sessions.has_one_at(peer.ip())).then_some(why)
}

/// Answers one request after another, until the peer leaves or makes the connection a native one.
async fn requests(Arrival { master, stream, peer, is_local, seat }: Arrival) -> Result<(), Error> {
    let mut connection = Connection::open(stream, SocketType::Router, STRANGERS_MESSAGE).await?;
    loop {
        let (mut frames, _room) = receive(&master, &mut connection, peer, is_local).await?;
        let body = frames.pop().unwrap_or_default();
        let envelope = read(&master, &body, peer);
        if let Some(Envelope::Clear { load, .. }) = &envelope
            && load.get_str("cmd") == Some(LINK_COMMAND)
            && let Some((minion, keys, reply)) = native::resume(&master, load.clone(), peer.ip())
        {
            connection.send(&[b"", &reply]).await?;
            drop((envelope, frames, _room));
            drop(body);
            return Box::pin(native::serve(&master, connection, minion, keys, peer, seat)).await;
        }
        let answer = async {
            match envelope {
                Some(envelope) => classic::answer(&master, envelope, peer, is_local).await,
                None => Some(msgpack::to_wire(&BAD_LOAD.into())),
            }
        };
        // Reading on answers PINGs, and drops the work if the peer has given up on it.
        let reply = connection.meanwhile(Box::pin(answer)).await?;
        // With no honest reply to give, hanging up makes the peer ask again.
        let Some(reply) = reply else { return Ok(()) };
        let route = frames.iter().map(|frame| &frame[..]);
        connection.send(&route.chain([&reply[..]]).collect::<Vec<_>>()).await?;
    }
}

/// The next request. A classic one shows whose it is only when it is whole. So a large one is taken
/// freely only from where a minion has proven itself, and a few at a time from where one has just
/// signed in, or from Salt's clients on this host.
async fn receive(
    master: &Master,
    connection: &mut Connection,
    peer: SocketAddr,
    is_local: bool,
) -> Result<(Vec<Bytes>, Option<SemaphorePermit<'static>>), Error> {
    static ROOM_FOR_NEWCOMERS: Semaphore = Semaphore::const_new(LARGE_AT_ONCE);
    static ROOM_FOR_CLIENTS: Semaphore = Semaphore::const_new(LARGE_AT_ONCE);
    loop {
        connection.reader.max_message = STRANGERS_MESSAGE;
        let (size, limit) = match connection.receive().await {
            Err(Error::TooLarge { size, limit }) if size <= MAX_MESSAGE as u64 => (size, limit),
            received => return Ok((received?, None)),
        };
        if master.sessions.has_proven(peer.ip()) {
            connection.reader.max_message = MAX_MESSAGE;
            return Ok((connection.receive().await?, None));
        }
        let room = if master.sessions.has_one_at(peer.ip()) {
            Some((&ROOM_FOR_NEWCOMERS, MAX_MESSAGE))
        } else {
            Some((&ROOM_FOR_CLIENTS, Envelope::MAX_CLEAR))
                .filter(|(_, most)| is_local && size <= *most as u64)
        };
        if let Some((room, most)) = room
            && let Ok(Ok(permit)) = timeout(STRANGERS_TIME, room.acquire()).await
        {
            connection.reader.max_message = most;
            return Ok((promptly(connection.receive()).await?, Some(permit)));
        }
        let why = Error::TooLarge { size, limit };
        audit::refusal("A peer", "send that much before it signs in", why, peer);
        // A Salt minion whose master has restarted then signs in, and sends it again.
        promptly(connection.reader.skip_message()).await?;
        connection.send(&[b"", &msgpack::to_wire(&BAD_LOAD.into())]).await?;
    }
}

async fn promptly<T>(reading: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
    timeout(STRANGERS_TIME, reading).await.map_err(|_| Error::Silent(STRANGERS_TIME))?
}

fn read<'a>(master: &Master, body: &'a [u8], peer: SocketAddr) -> Option<Envelope<'a>> {
    let envelope = Envelope::parse(body)
        .inspect_err(|error| tracing::info!("Bad request from {peer}: {error}"))
        .ok()?;
    let (version, least) =
        (envelope.version(), master.config.minimum_auth_version.max(OLDEST_VERSION));
    if version < least {
        let why =
            format!("it speaks protocol version {version}, and `minimum_auth_version` is {least}");
        audit::refusal("A peer", "use the master", why, peer);
        return None;
    }
    Some(envelope)
}

/// The first topic says whether this is half of a native link, or a listener to broadcasts.
async fn subscriber(
    Arrival { master, stream, peer, seat: _seat, .. }: Arrival,
) -> Result<(), Error> {
    let mut connection = Connection::open(stream, SocketType::Pub, MAX_SUBSCRIPTION).await?;
    let first = async {
        loop {
            match connection.reader.next().await? {
                zmtp::Item::Ping(context) => connection.writer.write(&zmtp::pong(&context)).await?,
                item => match item.into_topic() {
                    Some(topic) => return Ok::<_, Error>(topic),
                    None => continue,
                },
            }
        }
    };
    let topic =
        timeout(HANDSHAKE_TIME, first).await.map_err(|_| Error::Silent(HANDSHAKE_TIME))??;
    if topic.starts_with(SUBSCRIPTION_PREFIX) {
        master.links.hand_over(&topic, connection);
        return Ok(());
    }
    if master.config.require_native_dialect {
        audit::refusal("A peer", "hear broadcasts", "`require_native_dialect` is on", peer);
        return Ok(());
    }
    Err(master.broadcast.serve(connection, topic, peer.ip()).await)
}
