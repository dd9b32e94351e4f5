//! The two TCP ports. Each connection has a task of its own, so no peer can hold up another.

use std::net::SocketAddr;
use std::sync::Arc;

use saltire_protocol::MAX_MESSAGE;
use saltire_protocol::classic::{BAD_LOAD, Envelope};
use saltire_protocol::native::{LINK_COMMAND, SUBSCRIPTION_PREFIX};
use saltire_transport::zmtp::{self, Connection, HANDSHAKE_TIME, SocketType};
use saltire_transport::{Error, accept};
use saltire_value::msgpack;
use tokio::net::{TcpListener, TcpStream};

use crate::daemon::Master;
use crate::{classic, native};

/// A subscriber sends only topics and PINGs.
const MAX_SUBSCRIPTION: usize = 1024;

/// Below this, sign-ins are unsigned and have no nonce.
const OLDEST_VERSION: u32 = 2;

pub async fn serve_requests(master: Arc<Master>, listener: TcpListener) {
    serve(master, listener, requests).await;
}

pub async fn serve_subscribers(master: Arc<Master>, listener: TcpListener) {
    serve(master, listener, subscriber).await;
}

async fn serve<F>(
    master: Arc<Master>,
    listener: TcpListener,
    handle: fn(Arc<Master>, TcpStream, SocketAddr) -> F,
) where
    F: Future<Output = Result<(), Error>> + Send + 'static,
{
    loop {
        let (stream, peer) = accept(&listener).await;
        let connection = handle(Arc::clone(&master), stream, peer);
        tokio::spawn(async move {
            match connection.await {
                Ok(()) | Err(Error::Closed) => {}
                Err(error @ (Error::Io(_) | Error::Silent(_))) => {
                    tracing::debug!("Lost {peer}: {error}")
                }
                Err(error) => tracing::warn!("Closed the connection from {peer}: {error}"),
            }
        });
    }
}

/// Answers one request after another, until the peer leaves or makes the connection a native one.
async fn requests(master: Arc<Master>, stream: TcpStream, peer: SocketAddr) -> Result<(), Error> {
    let is_local = peer.ip().is_loopback() || stream.local_addr()?.ip().to_canonical() == peer.ip();
    let mut connection = Connection::open(stream, SocketType::Router, MAX_MESSAGE).await?;
    loop {
        let mut frames = connection.receive().await?;
        let body = frames.pop().unwrap_or_default();
        let envelope = read(&master, &body, peer);
        if let Some(Envelope::Clear { load, .. }) = &envelope
            && load.get_str("cmd") == Some(LINK_COMMAND)
            && let Some((minion, keys, reply)) = native::resume(&master, load.clone())
        {
            connection.send(&[b"", &reply]).await?;
            drop((envelope, frames));
            drop(body);
            return Box::pin(native::serve(&master, connection, minion, keys, peer)).await;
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

fn read<'a>(master: &Master, body: &'a [u8], peer: SocketAddr) -> Option<Envelope<'a>> {
    let envelope = Envelope::parse(body)
        .inspect_err(|error| tracing::info!("Bad request from {peer}: {error}"))
        .ok()?;
    let (version, least) =
        (envelope.version(), master.config.minimum_auth_version.max(OLDEST_VERSION));
    if version < least {
        tracing::warn!(
            "Refused {peer}: it speaks protocol version {version}, and `minimum_auth_version` is {least}"
        );
        return None;
    }
    Some(envelope)
}

/// The first topic says whether this is half of a native link, or a listener to broadcasts.
async fn subscriber(master: Arc<Master>, stream: TcpStream, peer: SocketAddr) -> Result<(), Error> {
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
    let topic = tokio::time::timeout(HANDSHAKE_TIME, first)
        .await
        .map_err(|_| Error::Silent(HANDSHAKE_TIME))??;
    if topic.starts_with(SUBSCRIPTION_PREFIX) {
        master.links.hand_over(&topic, connection);
        return Ok(());
    }
    Err(master.broadcast.serve(connection, topic, peer.ip()).await)
}
