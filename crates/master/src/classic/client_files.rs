//! The files by which Salt's own clients know the master, and its jobs.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use nix::unistd::Uid;
use saltire_config::host::user_name;
use saltire_config::{MasterConfig, disk};
use saltire_protocol::crypto::{SharedKey, same_secret, sha256_hex};
use saltire_protocol::job::Job;
use saltire_value::{Value, msgpack};

pub struct ClientFiles {
    /// Whoever can read its file is the master's user.
    key: String,
    files: [PathBuf; 3],
}

impl ClientFiles {
    pub fn start(config: &MasterConfig) -> io::Result<Self> {
        let key = SharedKey::generate().to_text();
        let key_file = config.cachedir.join(format!(".{}_key", user_name(Uid::effective())));
        disk::write_cache(&key_file, key.as_bytes())?;
        // Salt's clients, and its API, take the presence of these to mean that a master is running.
        let [for_clients, for_api] =
            ["publish_pull.ipc", "workers.ipc"].map(|name| config.sock_dir.join(name));
        disk::write_cache(&for_clients, b"")?;
        disk::write_cache(&for_api, b"")?;
        Ok(Self { key, files: [key_file, for_clients, for_api] })
    }

    pub fn is_key(&self, key: &[u8]) -> bool {
        same_secret(key.trim_ascii(), self.key.as_bytes())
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

/// Salt's client waits for results only if it finds the job in Salt's own job cache.
pub fn write_load(cachedir: &Path, job: &Job, minions: &Value) -> io::Result<()> {
    let hash = sha256_hex(job.jid.as_str());
    let folder = cachedir.join("jobs").join(&hash[..2]).join(&hash[2..]);
    disk::make_folder(&folder, 0o700)?;
    disk::write_cache(&folder.join("jid"), job.jid.as_str().as_bytes())?;
    disk::write_cache(&folder.join(".minions.p"), &msgpack::to_wire(minions))?;
    disk::write_cache(&folder.join(".load.p"), &msgpack::to_wire(&job.to_map().into()))
}
