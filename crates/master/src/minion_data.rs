//! Each minion's last known grains and pillar, for targeting, and its part of the mine. On disk
//! they lie where Salt 3008 keeps them.

use std::collections::HashMap;
use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use saltire_config::{MasterConfig, disk};
use saltire_protocol::MinionId;
use saltire_target::{Candidate, Matcher};
use saltire_transport::lock;
use saltire_value::{Map, msgpack};

use crate::pillar::Cache;

/// Deletes all that is kept about a minion.
pub fn forget_minion(config: &MasterConfig, minion: &MinionId) -> io::Result<()> {
    Bank::of_grains(config).delete(minion)?;
    Bank::of_pillars(config).delete(minion)?;
    Bank::of_mines(config).delete(minion)?;
    // Where Salt kept the same before 3008, and would find it again.
    let older = config.cachedir.join("minions").join(minion.as_str());
    ["data.p", "mine.p"].iter().try_for_each(|name| disk::remove(&older.join(name)).map(drop))?;
    Cache::new(config).clear(minion)
}

/// What targets are matched against.
#[derive(Clone, Copy)]
pub struct Known<'a> {
    pub grains: &'a Bank,
    pub pillars: &'a Bank,
}

impl Known<'_> {
    /// `None` if that depends on data which is not here. To take it for empty would let a `not`
    /// reach the very minions that it is meant to spare.
    pub fn matches(self, matcher: &Matcher, id: &MinionId) -> Option<bool> {
        let read =
            |bank: &Bank, is_needed| if is_needed { bank.get(id) } else { Some(Arc::default()) };
        let grains = read(self.grains, matcher.needs_data())?;
        let pillar = read(self.pillars, matcher.needs_pillar())?;
        Some(matcher.matches(&Candidate { id: id.as_str(), grains: &grains, pillar: &pillar }))
    }

    /// Those of `minions` that are known to match.
    pub fn select(self, matcher: &Matcher, mut minions: Vec<MinionId>) -> Vec<MinionId> {
        minions.retain(|id| self.matches(matcher, id) == Some(true));
        minions
    }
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

    /// Only ever on disk, so that runners and the master see the same.
    pub fn of_mines(config: &MasterConfig) -> Self {
        Self { folder: Some(config.cachedir.join("mine")), ..Self::new(config, "mine", false) }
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
        let data = self.read(minion).ok()??;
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

    /// What is on disk. A file that a power cut has spoilt holds nothing.
    pub fn read(&self, minion: &MinionId) -> io::Result<Option<Map>> {
        let packed = self.path(minion).map_or(Ok(None), |path| disk::read(&path))?;
        Ok(packed.and_then(|packed| msgpack::from_wire(&packed).ok()?.into_map()))
    }

    /// Keeps other writers out, in any process, until the file is dropped.
    pub fn lock(&self) -> io::Result<Option<File>> {
        let Some(folder) = &self.folder else { return Ok(None) };
        disk::make_folder(folder, 0o700)?;
        File::open(folder).and_then(|it| it.lock().map(|()| Some(it))).map_err(disk::at(folder))
    }

    pub fn delete(&self, minion: &MinionId) -> io::Result<()> {
        self.path(minion).map_or(Ok(()), |path| disk::remove(&path).map(drop))
    }

    pub fn save(&self, minion: &MinionId, data: &Map) -> io::Result<bool> {
        let (Some(folder), Some(path)) = (&self.folder, self.path(minion)) else {
            return Ok(false);
        };
        disk::make_folder(folder, 0o700)?;
        disk::write_cache(&path, &msgpack::to_wire(&data.clone().into())).map(|()| true)
    }

    pub fn path(&self, minion: &MinionId) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join(format!("{minion}.p")))
    }
}
