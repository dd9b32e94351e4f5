//! Minions' keys, as files in Salt's `pki_dir` layout. Moving a file takes effect at once.

mod accepted;
mod admin;
mod admission;
mod autosign;
mod signature;

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

pub(crate) use accepted::AcceptedKeys;
pub use admin::{Change, Changes, KeyAdmin, Selection, listing};
pub(crate) use admission::{Admissions, Decision};
use saltire_config::disk;
use saltire_protocol::MinionId;
pub use signature::Signing;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyState {
    Accepted,
    Pending,
    Rejected,
    /// A key that came under an id that already had another. It stands beside that one.
    Denied,
}

impl KeyState {
    /// In the order in which Salt lists them.
    pub const ALL: [Self; 4] = [Self::Pending, Self::Rejected, Self::Accepted, Self::Denied];

    /// The states that an operator means by a word such as `accepted`, `pre` or `all`.
    pub fn named(word: &str) -> Option<&'static [Self]> {
        const STARTS: [(&str, &[KeyState]); 6] = [
            ("acc", &[KeyState::Accepted]),
            ("pre", &[KeyState::Pending]),
            ("un", &[KeyState::Pending]),
            ("rej", &[KeyState::Rejected]),
            ("den", &[KeyState::Denied]),
            ("all", &KeyState::ALL),
        ];
        STARTS.iter().find(|(start, _)| word.starts_with(start)).map(|(_, states)| *states)
    }

    pub fn folder(self) -> &'static str {
        match self {
            Self::Accepted => "minions",
            Self::Pending => "minions_pre",
            Self::Rejected => "minions_rejected",
            Self::Denied => "minions_denied",
        }
    }
}

#[derive(Clone)]
pub struct KeyStore {
    pki_dir: PathBuf,
}

impl KeyStore {
    pub fn new(pki_dir: &Path) -> Self {
        Self { pki_dir: pki_dir.to_owned() }
    }

    pub fn make_folders(&self) -> io::Result<()> {
        disk::make_folder(&self.pki_dir, 0o700)?;
        KeyState::ALL
            .into_iter()
            .try_for_each(|state| disk::make_folder(&self.folder(state), 0o755))
    }

    pub fn folder(&self, state: KeyState) -> PathBuf {
        self.pki_dir.join(state.folder())
    }

    pub fn path(&self, state: KeyState, id: &MinionId) -> PathBuf {
        self.folder(state).join(id.as_str())
    }

    /// The ids in one state, in order.
    pub fn list(&self, state: KeyState) -> io::Result<Vec<MinionId>> {
        let names = disk::names(&self.folder(state))?;
        let mut ids: Vec<_> = names.iter().filter_map(|name| name.parse().ok()).collect();
        ids.sort();
        Ok(ids)
    }

    pub fn read(&self, state: KeyState, id: &MinionId) -> io::Result<Option<String>> {
        disk::read_text(&self.path(state, id))
    }

    pub fn write(&self, state: KeyState, id: &MinionId, pem: &str) -> io::Result<()> {
        disk::write(&self.path(state, id), pem.as_bytes(), 0o644)
    }

    pub fn transfer(&self, id: &MinionId, from: KeyState, to: KeyState) -> io::Result<()> {
        let (from, to) = (self.path(from, id), self.path(to, id));
        fs::rename(&from, &to).map_err(disk::at(&from))?;
        disk::sync_parent(&to)?;
        disk::sync_parent(&from)
    }

    /// Says whether there was such a key.
    pub fn delete(&self, state: KeyState, id: &MinionId) -> io::Result<bool> {
        let path = self.path(state, id);
        Ok(disk::remove(&path)? && disk::sync_parent(&path).map(|()| true)?)
    }
}
