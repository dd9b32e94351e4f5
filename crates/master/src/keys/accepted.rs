//! The accepted keys, parsed once but checked against their files at every use.

use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::sync::{Arc, Mutex};
use std::{fs, io};

use saltire_protocol::MinionId;
use saltire_protocol::crypto::PublicKey;
use saltire_transport::lock;

use super::{KeyState, KeyStore};

/// Changes whenever a file, or the list of a folder, does.
#[derive(Clone, Copy, PartialEq)]
pub struct Stamp(u64, i64, i64);

impl Stamp {
    fn of(metadata: &fs::Metadata) -> Self {
        Self(metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
    }
}

pub struct AcceptedKeys {
    pub store: KeyStore,
    parsed: Mutex<HashMap<MinionId, (Stamp, Arc<PublicKey>)>>,
}

impl AcceptedKeys {
    pub fn new(store: KeyStore) -> Self {
        Self { store, parsed: Mutex::default() }
    }

    pub fn list(&self) -> io::Result<Vec<MinionId>> {
        self.store.list(KeyState::Accepted)
    }

    pub fn contains(&self, minion: &MinionId) -> bool {
        self.store.path(KeyState::Accepted, minion).is_file()
    }

    pub fn get(&self, minion: &MinionId) -> Option<Arc<PublicKey>> {
        let stamp = Stamp::of(&fs::metadata(self.store.path(KeyState::Accepted, minion)).ok()?);
        if let Some((_, key)) = lock(&self.parsed).get(minion).filter(|(seen, _)| *seen == stamp) {
            return Some(Arc::clone(key));
        }
        let key = Arc::new(
            PublicKey::from_pem(&self.store.read(KeyState::Accepted, minion).ok()??).ok()?,
        );
        lock(&self.parsed).insert(minion.clone(), (stamp, Arc::clone(&key)));
        Some(key)
    }

    /// Whether `key` is still the one that is accepted for `minion`.
    pub fn holds(&self, minion: &MinionId, key: &PublicKey) -> bool {
        self.get(minion).is_some_and(|accepted| *accepted == *key)
    }

    pub fn folder_stamp(&self) -> Option<Stamp> {
        fs::metadata(self.store.folder(KeyState::Accepted)).ok().as_ref().map(Stamp::of)
    }

    /// A test of whether an id has no key, quick enough to put to the whole fleet.
    pub fn departed(&self) -> io::Result<impl Fn(&MinionId) -> bool> {
        let listed = self.list()?;
        // One that is not listed may have been accepted since.
        let is_gone = move |minion: &MinionId| {
            listed.binary_search(minion).is_err() && !self.contains(minion)
        };
        lock(&self.parsed).retain(|minion, _| !is_gone(minion));
        Ok(is_gone)
    }
}
