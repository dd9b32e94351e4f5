//! The unsealed commands of Salt's own clients, such as `salt.client.LocalClient`.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{fs, io};

use nix::unistd::Uid;
use saltire_config::{MasterConfig, disk};
use saltire_protocol::crypto::{SharedKey, same_secret, sha256_hex};
use saltire_protocol::job::{Command, Job};
use saltire_protocol::{Jid, MinionId};
use saltire_target::Target;
use saltire_value::{Map, Value, from_value, map, msgpack};
use serde::Deserialize;

use crate::commands::user_name;
use crate::daemon::Master;
use crate::jobs::Submission;

/// Anyone may have this much echoed, to test the path.
const MAX_PING: usize = 64 << 10;

/// The options in `kwargs` that travel on to the minions.
const FORWARDED: [&str; 6] =
    ["metadata", "ret_config", "ret_kwargs", "module_executors", "executor_opts", "master_id"];

pub struct ClearCommands {
    /// Whoever can read its file is the master's user.
    key: String,
    files: [PathBuf; 2],
}

impl ClearCommands {
    pub fn start(config: &MasterConfig) -> io::Result<Self> {
        let key = SharedKey::generate().to_text();
        let key_file = config.cachedir.join(format!(".{}_key", user_name(Uid::effective())));
        disk::write_cache(&key_file, key.as_bytes())?;
        // Salt's clients take the presence of this file to mean that a master is running.
        let sign_of_life = config.sock_dir.join("publish_pull.ipc");
        disk::write_cache(&sign_of_life, b"")?;
        Ok(Self { key, files: [key_file, sign_of_life] })
    }

    pub fn stop(&self) -> io::Result<()> {
        self.files.iter().try_for_each(|file| disk::remove(file).map(drop))
    }

    /// Removes what was written for Salt's clients about jobs older than `age`.
    pub fn expire_loads(config: &MasterConfig, age: Duration) -> io::Result<()> {
        let jobs = config.cachedir.join("jobs");
        for bucket in disk::names(&jobs)?.iter().map(|name| jobs.join(name)) {
            for job in disk::names(&bucket)?.iter().map(|name| bucket.join(name)) {
                if fs::metadata(&job)?.modified()?.elapsed().is_ok_and(|elapsed| elapsed > age) {
                    fs::remove_dir_all(&job).map_err(disk::at(&job))?;
                }
            }
        }
        Ok(())
    }
}

#[derive(Deserialize)]
struct Publish {
    #[serde(flatten)]
    command: Command,
    #[serde(flatten)]
    target: Target,
    jid: Option<String>,
    user: String,
    #[serde(default)]
    ret: Value,
    #[serde(default)]
    kwargs: Map,
    /// The client's timeout, in seconds.
    to: Option<f64>,
}

pub async fn answer(master: &Arc<Master>, mut load: Map, peer: SocketAddr, is_local: bool) -> Map {
    let key = load.remove("key");
    let key = key.as_ref().and_then(Value::as_bytes).unwrap_or_default();
    let is_proven = is_local && same_secret(key.trim_ascii(), master.clear.key.as_bytes());
    match load.get_str("cmd").unwrap_or_default() {
        "ping" if msgpack::pack(&load.clone().into()).len() <= MAX_PING => load,
        "publish" if is_proven => {
            publish(master, load).await.unwrap_or_else(|why| error("PublishError", &why))
        }
        "publish" => {
            tracing::warn!(
                "Refused a publish from {peer}: it needs the master's key file, on the master's host"
            );
            error("AuthenticationError", "Authentication error occurred.")
        }
        command @ ("runner" | "wheel") => {
            tracing::warn!("Refused {command:?} from {peer}: it is not supported");
            error(
                "AuthorizationError",
                &format!("Saltire does not take the {command} command on its request port."),
            )
        }
        _ => Map::new(),
    }
}

fn error(name: &str, message: &str) -> Map {
    map! { "error" => map! { "name" => name, "message" => message } }
}

async fn publish(master: &Arc<Master>, load: Map) -> Result<Map, String> {
    let Publish { command, mut target, jid, user, ret, kwargs, to } =
        from_value(load).map_err(|it| it.to_string())?;
    if ["eauth", "token"].iter().any(|name| kwargs.get(*name).is_some_and(Value::is_truthy)) {
        return Ok(error(
            "AuthenticationError",
            "Saltire does not support external authentication.",
        ));
    }
    target.delimiter = kwargs.get_str("delimiter").filter(|it| *it != ":").map(str::to_owned);
    let mut options = map! { "ret" => ret };
    options.extend(
        FORWARDED.iter().filter_map(|name| Some(((*name).into(), kwargs.get(*name)?.clone()))),
    );
    let jid = jid
        .filter(|jid| !jid.is_empty())
        .map(|jid| jid.parse::<Jid>())
        .transpose()
        .map_err(|it| it.to_string())?;
    let timeout =
        to.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).filter(|it| !it.is_zero());
    let submission = Submission {
        command,
        target,
        user,
        options,
        token: None,
        jid,
        deliver_within: timeout.unwrap_or(master.config.timeout),
        holds: false,
    };
    let (matched, job) = crate::jobs::publish(master, submission).await?;
    let ids = |ids: &[MinionId]| ids.iter().collect::<Value>();
    let load = match job {
        None => {
            map! { "jid" => (), "minions" => ids(&[]), "error" => "Master could not resolve minions for target" }
        }
        Some(following) => {
            let job = &following.job;
            if let Err(error) = write_load(&master.config.cachedir, job, &ids(&matched.minions)) {
                tracing::error!("Salt's client will not wait for job {}: {error}", job.jid);
            }
            tokio::spawn(wake_client(Arc::clone(master)));
            map! { "jid" => &job.jid, "minions" => ids(&matched.minions), "missing" => ids(&matched.missing) }
        }
    };
    Ok(map! { "enc" => "clear", "load" => load })
}

/// Salt 3007's client overlooks the events that come before it first looks, until another comes.
/// A result that is as quick as ours would be shown only at the timeout.
async fn wake_client(master: Arc<Master>) {
    for milliseconds in [20, 100, 500, 2000] {
        tokio::time::sleep(Duration::from_millis(milliseconds)).await;
        master.bus.fire("saltire/wake", Map::new);
    }
}

/// Salt's client waits for results only if it finds the job in Salt's own job cache.
fn write_load(cachedir: &Path, job: &Job, minions: &Value) -> io::Result<()> {
    let hash = sha256_hex(job.jid.as_str());
    let folder = cachedir.join("jobs").join(&hash[..2]).join(&hash[2..]);
    disk::make_folder(&folder, 0o700)?;
    disk::write_cache(&folder.join("jid"), job.jid.as_str().as_bytes())?;
    disk::write_cache(&folder.join(".minions.p"), &msgpack::to_wire(minions))?;
    disk::write_cache(&folder.join(".load.p"), &msgpack::to_wire(&job.to_map().into()))
}
