//! The file in which a daemon keeps its schedule's records.

use std::io;
use std::path::{Path, PathBuf};

use saltire_config::disk;
use saltire_value::msgpack;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Records;

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Content<T> {
    format: u32,
    records: Records,
    /// Jobs that the records count as started, and that may not have been.
    intents: Vec<T>,
}

pub struct Store(PathBuf);

impl Store {
    pub fn new(cachedir: &Path) -> Self {
        Self(cachedir.join("saltire/schedule"))
    }

    /// Without records, only what is due from now on is run, so nothing is run twice.
    pub fn load<T: DeserializeOwned>(&self) -> (Records, Vec<T>) {
        let read = || {
            let Some(packed) = disk::read(&self.0)? else { return Ok(None) };
            let problem = match msgpack::deserialize::<Content<T>>(&packed) {
                Ok(it) if it.format == FORMAT => return Ok(Some((it.records, it.intents))),
                Ok(it) => format!("it has format {}, and this release reads {FORMAT}", it.format),
                Err(error) => error.to_string(),
            };
            Err(disk::at(&self.0)(io::Error::other(problem)))
        };
        let content = read().inspect_err(|it| tracing::error!("The schedule starts afresh: {it}"));
        content.ok().flatten().unwrap_or_else(|| (Records::new(rand::random()), Vec::new()))
    }

    pub async fn save<T: Serialize>(&self, records: Records, intents: Vec<T>) -> io::Result<()> {
        let content = Content { format: FORMAT, records, intents };
        let (path, packed) = (self.0.clone(), msgpack::serialize(&content));
        let write = move || {
            path.parent().map_or(Ok(()), |folder| disk::make_folder(folder, 0o755))?;
            disk::write(&path, &packed.map_err(io::Error::other)?, 0o600)
        };
        tokio::task::spawn_blocking(write).await?
    }
}
