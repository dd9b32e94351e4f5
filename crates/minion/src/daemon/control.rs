//! The socket on which other processes on this host ask things of the daemon.

use std::convert::Infallible;
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use saltire_config::{MinionConfig, disk};
use saltire_protocol::MAX_MESSAGE;
use saltire_protocol::crypto::sha256_hex;
use saltire_transport::{listen_locally, retry_accept};
use saltire_value::{Map, Value, msgpack};
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{UnixListener, UnixStream};

use super::Minion;

/// The daemon sends this while it works, and then a [`Reply`].
const STILL_WORKING: u8 = b' ';
const HEARTBEAT: Duration = Duration::from_secs(2);
const PATIENCE: Duration = Duration::from_secs(65);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ask {
    /// Take up changed grains. The answer is the new pillar, unless there is no link to fetch one over.
    Refresh,
    Schedule(crate::schedule::book::Request),
    Beacons(crate::beacons::Request),
}

type Reply = Result<Value, String>;

/// Several minions may share a `sock_dir`, so their sockets are named as Salt names its own.
pub fn id_hash(config: &MinionConfig) -> String {
    sha256_hex(&config.id)[..10].to_owned()
}

fn socket(config: &MinionConfig) -> PathBuf {
    config.sock_dir.join(format!("saltire_{}.ipc", id_hash(config)))
}

/// The daemon's answer, or `None` if no daemon is running.
pub fn ask(config: &MinionConfig, ask: &Ask) -> Result<Option<Value>, String> {
    let path = socket(config);
    let Ok(mut daemon) = std::os::unix::net::UnixStream::connect(&path) else { return Ok(None) };
    let mut reply = Vec::new();
    daemon
        .set_read_timeout(Some(PATIENCE))
        .and_then(|()| daemon.write_all(&msgpack::serialize(ask).map_err(io::Error::other)?))
        .and_then(|()| daemon.shutdown(Shutdown::Write))
        .and_then(|()| daemon.read_to_end(&mut reply))
        .map_err(|error| format!("The minion did not answer: {}", disk::at(&path)(error)))?;
    // It may have stopped meanwhile.
    let Some(start) = reply.iter().position(|byte| *byte != STILL_WORKING) else { return Ok(None) };
    msgpack::deserialize::<Reply>(&reply[start..])
        .map_err(|error| format!("The minion's answer makes no sense: {error}"))?
        .map(Some)
}

pub(super) fn listen(config: &MinionConfig) -> io::Result<UnixListener> {
    listen_locally(&socket(config))
}

pub(super) async fn serve(minion: Arc<Minion>, listener: UnixListener) {
    loop {
        let ((caller, _), minion) = (retry_accept(|| listener.accept()).await, Arc::clone(&minion));
        tokio::spawn(async move {
            if let Err(error) = converse(&minion, caller).await {
                tracing::debug!("A local caller went away: {error}");
            }
        });
    }
}

async fn converse(minion: &Arc<Minion>, mut caller: UnixStream) -> io::Result<()> {
    let mut packed = Vec::new();
    let mut limited = (&mut caller).take(MAX_MESSAGE as u64);
    tokio::time::timeout(PATIENCE, limited.read_to_end(&mut packed)).await??;
    let reply: Reply = match msgpack::deserialize(&packed) {
        Ok(ask) => tokio::select! {
            reply = answer(minion, ask) => reply,
            never = show_life(&mut caller) => match never {},
        },
        Err(_) => Err("The running minion does not know this request; restart it".into()),
    };
    caller.write_all(&msgpack::serialize(&reply).map_err(io::Error::other)?).await
}

async fn answer(minion: &Arc<Minion>, ask: Ask) -> Reply {
    match ask {
        Ask::Schedule(request) => minion.scheduler.answer(minion, request).await,
        Ask::Refresh => {
            let pillar = minion.refresh_and_announce().await.map_err(|error| error.to_string())?;
            Ok(pillar.map(|pillar| Map::clone(&pillar)).into())
        }
        Ask::Beacons(request) => crate::beacons::answer(minion, request),
    }
}

/// The work goes on even if the caller has gone.
async fn show_life(caller: &mut UnixStream) -> Infallible {
    loop {
        tokio::time::sleep(HEARTBEAT).await;
        caller.write_u8(STILL_WORKING).await.ok();
    }
}
