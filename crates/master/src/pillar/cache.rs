//! `pillar_cache`: compiled pillars that are served again.
//!
//! Each has a file in its minion's folder, whose age is the pillar's. The backend `memory` leaves
//! that file empty, so that a runner can clear the cache in the same way under both.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{fs, io};

use saltire_config::{MasterConfig, PillarCacheBackend, disk};
use saltire_modules::PillarQuery;
use saltire_protocol::MinionId;
use saltire_protocol::crypto::sha256_hex;
use saltire_transport::lock;
use saltire_value::{Map, msgpack};

/// A minion chooses the names of environments, so it could otherwise fill the disk.
const MAX_PER_MINION: usize = 32;

pub struct Cache {
    config: MasterConfig,
    in_memory: Mutex<HashMap<PathBuf, Vec<u8>>>,
}

impl Cache {
    pub fn new(config: &MasterConfig) -> Self {
        Self { config: config.clone(), in_memory: Mutex::default() }
    }

    pub fn get(&self, minion: &MinionId, query: &PillarQuery) -> Option<Map> {
        let path = Some(self.path(minion, query)).filter(|path| self.is_current(path))?;
        let packed = match self.config.pillar_cache_backend {
            PillarCacheBackend::Disk => disk::read(&path).ok()??,
            PillarCacheBackend::Memory => lock(&self.in_memory).get(&path)?.clone(),
        };
        msgpack::from_wire(&packed).ok()?.into_map()
    }

    pub fn clear(&self, minion: &MinionId) -> io::Result<()> {
        let folder = self.folder(minion);
        disk::if_present(fs::remove_dir_all(&folder)).map(drop).map_err(disk::at(&folder))
    }

    /// Does nothing unless `pillar_cache` is on.
    pub(super) fn store(&self, minion: &MinionId, query: &PillarQuery, pillar: &Map) {
        if self.config.pillar_cache
            && let Err(error) = self.write(minion, query, pillar)
        {
            tracing::warn!("The pillar of {minion} was not cached: {error}");
        }
    }

    pub(super) fn tidy(&self) {
        lock(&self.in_memory).retain(|path, _| self.is_current(path));
    }

    fn write(&self, minion: &MinionId, query: &PillarQuery, pillar: &Map) -> io::Result<()> {
        let (folder, path) = (self.folder(minion), self.path(minion, query));
        disk::make_folder(&folder, 0o700)?;
        let others = disk::names(&folder)?.into_iter().map(|name| folder.join(name));
        let (current, expired): (Vec<_>, Vec<_>) = others.partition(|it| self.is_current(it));
        expired.iter().try_for_each(|path| disk::remove(path).map(drop))?;
        if current.len() >= MAX_PER_MINION {
            return Err(io::Error::other(format!("it has {MAX_PER_MINION} there already")));
        }
        let packed = msgpack::to_wire(&pillar.clone().into());
        if self.config.pillar_cache_backend == PillarCacheBackend::Disk {
            return disk::write_cache(&path, &packed);
        }
        lock(&self.in_memory).insert(path.clone(), packed);
        disk::write_cache(&path, &[])
    }

    fn is_current(&self, path: &Path) -> bool {
        let age = || path.metadata().ok()?.modified().ok()?.elapsed().ok();
        age().is_some_and(|age| age < self.config.pillar_cache_ttl)
    }

    fn folder(&self, minion: &MinionId) -> PathBuf {
        self.config.cachedir.join("pillar_cache").join(format!("{minion}.d"))
    }

    fn path(&self, minion: &MinionId, query: &PillarQuery) -> PathBuf {
        self.folder(minion).join(sha256_hex(format!("{:?}", query.environments(&self.config))))
    }
}
