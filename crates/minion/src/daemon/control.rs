//! The socket on which other processes on this host ask the daemon to refresh its grains and pillar.

use std::convert::Infallible;
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use saltire_config::{MinionConfig, disk};
use saltire_protocol::crypto::sha256_hex;
use saltire_transport::{listen_locally, lock, retry_accept};
use saltire_value::{Map, map, msgpack};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::UnixStream;

use super::{Minion, collect_grains};
use crate::services::Occasion;
use crate::uplink::{LinkError, Uplink};

const REFRESH: &[u8] = b"refresh\n";
/// The daemon sends this while it works, and then a [`Reply`].
const STILL_WORKING: u8 = b' ';
const HEARTBEAT: Duration = Duration::from_secs(2);

/// The new pillar, unless the daemon has no link to fetch one over.
type Reply = Result<Option<Map>, String>;

/// Several minions may share a `sock_dir`, so their sockets are named as Salt names its own.
pub fn id_hash(config: &MinionConfig) -> String {
    sha256_hex(&config.id)[..10].to_owned()
}

fn socket(config: &MinionConfig) -> PathBuf {
    config.sock_dir.join(format!("saltire_{}.ipc", id_hash(config)))
}

/// Returns the daemon's new pillar, if there is a daemon and it has told the master.
pub fn refresh(config: &MinionConfig) -> Reply {
    let path = socket(config);
    let Ok(mut daemon) = std::os::unix::net::UnixStream::connect(&path) else { return Ok(None) };
    let mut reply = Vec::new();
    daemon
        .set_read_timeout(Some(config.request_channel_timeout + Duration::from_secs(5)))
        .and_then(|()| daemon.write_all(REFRESH))
        .and_then(|()| daemon.read_to_end(&mut reply))
        .map_err(|error| format!("The minion did not answer: {}", disk::at(&path)(error)))?;
    match reply.iter().position(|byte| *byte != STILL_WORKING) {
        Some(start) => msgpack::deserialize(&reply[start..])
            .map_err(|error| format!("The minion's answer makes no sense: {error}"))?,
        // It stopped meanwhile, and will collect its grains when it starts.
        None => Ok(None),
    }
}

pub async fn serve(minion: &Arc<Minion>, uplink: &Arc<Uplink>) -> io::Result<()> {
    let listener = listen_locally(&socket(&minion.config))?;
    // One at a time, so that older grains cannot replace newer ones.
    loop {
        let (mut caller, _) = retry_accept(|| listener.accept()).await;
        if let Err(error) = answer(minion, uplink, &mut caller).await {
            tracing::debug!("A local caller went away: {error}");
        }
    }
}

async fn answer(minion: &Arc<Minion>, uplink: &Uplink, caller: &mut UnixStream) -> io::Result<()> {
    let mut request = [0; REFRESH.len()];
    tokio::time::timeout(Duration::from_secs(5), caller.read_exact(&mut request)).await??;
    let reply: Reply = match &request[..] {
        REFRESH => tokio::select! {
            done = take_up_changes(minion, uplink) => done.map_err(|error| error.to_string()),
            never = show_life(caller) => match never {},
        },
        _ => Err("the minion does not know this request".into()),
    };
    caller.write_all(&msgpack::serialize(&reply).map_err(io::Error::other)?).await
}

/// The refresh goes on even if the caller has gone.
async fn show_life(caller: &mut UnixStream) -> Infallible {
    loop {
        tokio::time::sleep(HEARTBEAT).await;
        caller.write_u8(STILL_WORKING).await.ok();
    }
}

async fn take_up_changes(minion: &Arc<Minion>, uplink: &Uplink) -> Result<Option<Map>, LinkError> {
    let mut config = MinionConfig::clone(&minion.config);
    let collect = move || {
        // As in Salt, an edit to the `grains` option needs no restart.
        let reread = MinionConfig::load(&config.config_dir, map! { "id" => &config.id });
        config.grains = reread.map_err(io::Error::other)?.grains;
        collect_grains(&config)
    };
    *lock(&minion.grains) =
        tokio::task::spawn_blocking(collect).await.map_err(io::Error::other)??;
    minion.is_in_step.store(false, Ordering::Relaxed);
    // With no link, the next one takes the grains along and fetches the pillar.
    if !minion.is_linked.load(Ordering::Relaxed) {
        return Ok(None);
    }
    minion.fetch_pillar(uplink, Occasion::Refresh).await?;
    Ok(Some(Map::clone(&minion.facts().1)))
}
