//! Each minion's last known grains and pillar, for targeting. On disk they lie where Salt 3008
//! keeps them.

use std::collections::HashMap;
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use saltire_config::{MasterConfig, disk};
use saltire_protocol::MinionId;
use saltire_transport::lock;
use saltire_value::{Map, msgpack};

use crate::pillar::Cache;

/// Deletes all that is kept about a minion.
pub fn forget_minion(config: &MasterConfig, minion: &MinionId) -> io::Result<()> {
    Bank::of_grains(config).delete(minion)?;
    Bank::of_pillars(config).delete(minion)?;
    Cache::new(config).clear(minion)
}

/// One kind of data, for each minion.
pub struct Bank {
    name: &'static str,
    /// `None` if `minion_data_cache` is off. The data is then held only while the master runs.
    folder: Option<PathBuf>,
    /// Whether what is on disk is held in memory too.
    stays_loaded: bool,
    loaded: Mutex<HashMap<MinionId, Arc<Map>>>,
}

impl Bank {
    pub fn of_grains(config: &MasterConfig) -> Self {
        Self::new(config, "grains", true)
    }

    /// Pillars can be large, and few targets read them.
    pub fn of_pillars(config: &MasterConfig) -> Self {
        Self::new(config, "pillar", false)
    }

    fn new(config: &MasterConfig, name: &'static str, stays_loaded: bool) -> Self {
        let folder = config.minion_data_cache.then(|| config.cachedir.join(name));
        Self { name, folder, stays_loaded, loaded: Mutex::default() }
    }

    /// Whether a minion without known data has never given any.
    pub fn is_complete(&self) -> bool {
        self.folder.is_some()
    }

    /// As [`get`](Self::get) would find, without reading it. A power cut can leave an empty file.
    pub fn has(&self, minion: &MinionId) -> bool {
        let size = || Some(self.path(minion)?.metadata().ok()?.len());
        lock(&self.loaded).contains_key(minion) || size().is_some_and(|size| size > 0)
    }

    pub fn get(&self, minion: &MinionId) -> Option<Arc<Map>> {
        if let Some(data) = lock(&self.loaded).get(minion) {
            return Some(Arc::clone(data));
        }
        let data = msgpack::from_wire(&disk::read(&self.path(minion)?).ok()??).ok()?.into_map()?;
        if !self.stays_loaded {
            return Some(Arc::new(data));
        }
        Some(Arc::clone(lock(&self.loaded).entry(minion.clone()).or_insert(Arc::new(data))))
    }

    pub fn set(&self, minion: &MinionId, data: &Map) {
        if self.get(minion).is_some_and(|known| *known == *data) {
            return;
        }
        let is_saved = self.save(minion, data).unwrap_or_else(|error| {
            tracing::warn!("The {} of {minion} will not outlast a restart: {error}", self.name);
            false
        });
        if self.stays_loaded || !is_saved {
            lock(&self.loaded).insert(minion.clone(), Arc::new(data.clone()));
        } else {
            lock(&self.loaded).remove(minion);
        }
    }

    pub fn unload_where(&self, is_gone: impl Fn(&MinionId) -> bool) {
        lock(&self.loaded).retain(|minion, _| !is_gone(minion));
    }

    fn delete(&self, minion: &MinionId) -> io::Result<()> {
        self.path(minion).map_or(Ok(()), |path| disk::remove(&path).map(drop))
    }

    fn save(&self, minion: &MinionId, data: &Map) -> io::Result<bool> {
        let (Some(folder), Some(path)) = (&self.folder, self.path(minion)) else {
            return Ok(false);
        };
        disk::make_folder(folder, 0o700)?;
        disk::write_cache(&path, &msgpack::to_wire(&data.clone().into())).map(|()| true)
    }

    fn path(&self, minion: &MinionId) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join(format!("{minion}.p")))
    }
}
