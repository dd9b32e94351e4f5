//! Each minion's last known grains, for targeting. On disk they lie where Salt 3008 keeps them.

use std::collections::HashMap;
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use saltire_config::{MasterConfig, disk};
use saltire_protocol::MinionId;
use saltire_transport::lock;
use saltire_value::{Map, msgpack};

pub struct GrainCache {
    /// `None` if `minion_data_cache` is off. Grains are then held only while the master runs.
    folder: Option<PathBuf>,
    loaded: Mutex<HashMap<MinionId, Arc<Map>>>,
}

impl GrainCache {
    pub fn new(config: &MasterConfig) -> Self {
        Self {
            folder: config.minion_data_cache.then(|| config.cachedir.join("grains")),
            loaded: Mutex::default(),
        }
    }

    /// Whether a minion without known grains has never given any.
    pub fn is_complete(&self) -> bool {
        self.folder.is_some()
    }

    pub fn get(&self, minion: &MinionId) -> Option<Arc<Map>> {
        if let Some(grains) = lock(&self.loaded).get(minion) {
            return Some(Arc::clone(grains));
        }
        let grains =
            msgpack::from_wire(&disk::read(&self.path(minion)?).ok()??).ok()?.into_map()?;
        Some(Arc::clone(lock(&self.loaded).entry(minion.clone()).or_insert(Arc::new(grains))))
    }

    pub fn set(&self, minion: &MinionId, mut grains: Map) {
        // The one grain that a minion may not choose.
        grains.insert("id", minion);
        if self.get(minion).is_some_and(|known| *known == grains) {
            return;
        }
        if let Err(error) = self.save(minion, &grains) {
            tracing::warn!("The grains of {minion} will not outlast a restart: {error}");
        }
        lock(&self.loaded).insert(minion.clone(), Arc::new(grains));
    }

    pub fn unload_where(&self, is_gone: impl Fn(&MinionId) -> bool) {
        lock(&self.loaded).retain(|minion, _| !is_gone(minion));
    }

    pub fn delete(&self, minion: &MinionId) -> io::Result<()> {
        lock(&self.loaded).remove(minion);
        self.path(minion).map_or(Ok(()), |path| disk::remove(&path).map(drop))
    }

    fn save(&self, minion: &MinionId, grains: &Map) -> io::Result<()> {
        let (Some(folder), Some(path)) = (&self.folder, self.path(minion)) else { return Ok(()) };
        disk::make_folder(folder, 0o700)?;
        disk::write_cache(&path, &msgpack::to_wire(&grains.clone().into()))
    }

    fn path(&self, minion: &MinionId) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join(format!("{minion}.p")))
    }
}
