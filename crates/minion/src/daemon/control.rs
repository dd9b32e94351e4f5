//! The socket on which other processes on this host ask the daemon to refresh its grains and pillar.

use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use saltire_config::{MinionConfig, disk};
use saltire_protocol::crypto::sha256_hex;
use saltire_transport::{listen_locally, lock, retry_accept};
use saltire_value::map;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::UnixStream;

use super::{Minion, collect_grains};
use crate::uplink::{LinkError, Uplink};

const REFRESH: &[u8] = b"refresh\n";
/// Any other reply is an error message.
const DONE: &str = "done\n";

/// Several minions may share a `sock_dir`, so their sockets are named as Salt names its own.
pub fn id_hash(config: &MinionConfig) -> String {
    sha256_hex(&config.id)[..10].to_owned()
}

fn socket(config: &MinionConfig) -> PathBuf {
    config.sock_dir.join(format!("saltire_{}.ipc", id_hash(config)))
}

/// Says whether there was a daemon to ask.
pub fn refresh(config: &MinionConfig) -> Result<bool, String> {
    let path = socket(config);
    let Ok(mut daemon) = std::os::unix::net::UnixStream::connect(&path) else { return Ok(false) };
    let mut reply = String::new();
    let asked = daemon
        .set_read_timeout(Some(config.request_channel_timeout + Duration::from_secs(5)))
        .and_then(|()| daemon.write_all(REFRESH))
        .and_then(|()| daemon.read_to_string(&mut reply));
    match (asked, reply.as_str()) {
        (Ok(_), DONE) => Ok(true),
        // It stopped meanwhile, and will collect its grains when it starts.
        (Ok(_), "") => Ok(false),
        (Ok(_), _) => Err(reply),
        (Err(error), _) => Err(format!("The minion did not answer: {}", disk::at(&path)(error))),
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
    let done = match &request[..] {
        REFRESH => take_up_changes(minion, uplink).await,
        _ => Err(LinkError::Local("the minion does not know this request".into())),
    };
    caller
        .write_all(done.map_or_else(|error| error.to_string(), |()| DONE.to_owned()).as_bytes())
        .await
}

async fn take_up_changes(minion: &Arc<Minion>, uplink: &Uplink) -> Result<(), LinkError> {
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
    if minion.is_linked.load(Ordering::Relaxed) {
        minion.fetch_pillar(uplink, true).await
    } else {
        Ok(())
    }
}
