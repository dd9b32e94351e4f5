//! What an operator does with keys, through `salt-key` or the wheel.

use std::io;

use saltire_client::{Client, Error, EventBus};
use saltire_config::{MasterConfig, disk};
use saltire_protocol::MinionId;
use saltire_protocol::crypto::{PublicKey, fingerprint};
use saltire_value::pattern::Glob;
use saltire_value::{Map, Value, map};

use super::{KeyState, KeyStore};
use crate::{audit, forget_minion};

/// Ids by state.
pub type Selection = Vec<(KeyState, Vec<MinionId>)>;

/// A selection as Salt shows it.
pub fn listing(selection: &Selection) -> Map {
    selection.iter().map(|(state, ids)| (state.folder(), Value::from_iter(ids))).collect()
}

#[derive(Clone, Copy, PartialEq)]
pub enum Change {
    Accept,
    Reject,
    Delete,
}

impl Change {
    pub fn past_tense(self) -> &'static str {
        match self {
            Self::Accept => "accepted",
            Self::Reject => "rejected",
            Self::Delete => "deleted",
        }
    }

    /// The states whose keys it applies to. `settled` adds those that were decided the other way.
    pub fn eligible_states(self, settled: bool, denied: bool) -> Vec<KeyState> {
        let is_eligible = |state: &KeyState| match (self, state) {
            (Self::Delete, _) | (_, KeyState::Pending) => true,
            (_, KeyState::Denied) => denied,
            (Self::Accept, KeyState::Rejected) | (Self::Reject, KeyState::Accepted) => settled,
            (Self::Accept, KeyState::Accepted) | (Self::Reject, KeyState::Rejected) => false,
        };
        KeyState::ALL.into_iter().filter(is_eligible).collect()
    }
}

/// What came of a change. One key that fails stops neither the others, nor the master from
/// hearing of them.
pub struct Changes {
    pub ids: Vec<MinionId>,
    pub faults: Vec<String>,
}

/// One key that has been moved, written or deleted.
struct Changed<'a> {
    id: &'a MinionId,
    /// Whether a minion may have lost its access.
    revokes: bool,
    /// The key itself, unless it was deleted.
    pem: Option<String>,
}

/// Works on the key folders itself, and then has a running master take up the change.
pub struct KeyAdmin<'a> {
    pub(super) config: &'a MasterConfig,
    pub store: KeyStore,
    /// Who acts, and through what, for the audit record.
    user: &'a str,
    means: String,
}

impl<'a> KeyAdmin<'a> {
    pub fn new(config: &'a MasterConfig, user: &'a str, means: String) -> Self {
        Self { config, store: KeyStore::new(&config.pki_dir), user, means }
    }

    /// Every id in each of `states`.
    pub fn list(&self, states: &[KeyState]) -> io::Result<Selection> {
        let ids = |&state| {
            let mut ids = self.store.list(state)?;
            ids.sort_by_cached_key(|id| id.as_str().to_lowercase());
            Ok((state, ids))
        };
        states.iter().map(ids).collect()
    }

    /// `globs` have commas between them. A state in which nothing matches is left out.
    pub fn select(&self, states: &[KeyState], globs: &str) -> io::Result<Selection> {
        let matches = matcher(globs);
        self.select_where(states, |id| matches(id.as_str()))
    }

    /// Every key that these ids have.
    pub(crate) fn select_ids(&self, ids: &[MinionId]) -> io::Result<Selection> {
        self.select_where(&KeyState::ALL, |id| ids.contains(id))
    }

    fn select_where(
        &self,
        states: &[KeyState],
        is_wanted: impl Fn(&MinionId) -> bool,
    ) -> io::Result<Selection> {
        let mut selection = self.list(states)?;
        selection.retain_mut(|(_, ids)| {
            ids.retain(&is_wanted);
            !ids.is_empty()
        });
        Ok(selection)
    }

    /// The files of the master's own keys.
    pub fn own_keys(&self, globs: &str) -> io::Result<Vec<String>> {
        let (mut names, matches) = (disk::names(&self.config.pki_dir)?, matcher(globs));
        names.retain(|name| (name.ends_with(".pem") || name.ends_with(".pub")) && matches(name));
        names.sort_by_cached_key(|name| name.to_lowercase());
        Ok(names)
    }

    /// The text of each matching key, by state and then by id.
    pub fn texts(&self, globs: &str) -> io::Result<Map> {
        self.describe(globs, Ok)
    }

    /// These are the fingerprints that minions compute. Those that Salt 3008 prints are not.
    pub fn fingerprints(&self, globs: &str, hash_type: &str) -> io::Result<Map> {
        let finger = |pem: String| fingerprint(&pem, hash_type).map_err(io::Error::other);
        let mut listing = self.describe(globs, finger)?;
        let mut local = Map::new();
        for name in self.own_keys(globs)? {
            if let Some(pem) = disk::read_text(&self.config.pki_dir.join(&name))? {
                local.insert(name, finger(pem)?);
            }
        }
        if !local.is_empty() {
            listing.insert("local", local);
        }
        Ok(listing)
    }

    fn describe(
        &self,
        globs: &str,
        describe: impl Fn(String) -> io::Result<String>,
    ) -> io::Result<Map> {
        let mut listing = Map::new();
        for (state, ids) in self.select(&KeyState::ALL, globs)? {
            let mut described = Map::new();
            for id in &ids {
                if let Some(pem) = self.store.read(state, id)? {
                    described.insert(id, describe(pem)?);
                }
            }
            listing.insert(state.folder(), described);
        }
        Ok(listing)
    }

    /// When this returns without faults, the change is in force.
    pub fn change(&self, change: Change, selection: &Selection) -> Changes {
        let (mut changed, mut faults) = (Vec::new(), Vec::new());
        for (state, id) in
            selection.iter().flat_map(|(state, ids)| ids.iter().map(|id| (*state, id)))
        {
            match self.apply(change, state, id) {
                Ok(done) => changed.push(done),
                Err(error) => faults
                    .push(format!("Key for minion {id} was not {}: {error}", change.past_tense())),
            }
        }
        faults.extend(self.tell_master(change, &changed).err());
        // So that a new host that takes one of these ids is not targeted by the old one's data.
        if change == Change::Delete
            && !self.config.preserve_minion_cache
            && let Err(error) =
                changed.iter().try_for_each(|key| forget_minion(self.config, key.id))
        {
            faults.push(format!("The keys were deleted, but cached data remains: {error}"));
        }
        Changes { ids: changed.into_iter().map(|key| key.id.clone()).collect(), faults }
    }

    /// The state of an id's key, apart from a denied one.
    pub(crate) fn state_of(&self, id: &MinionId) -> Option<KeyState> {
        undenied().find(|state| self.store.path(*state, id).exists())
    }

    /// Accepts `pem` for `id`, in place of any key that it had.
    pub(crate) fn install(&self, id: &MinionId, pem: &str) -> io::Result<()> {
        let revokes = self.store.path(KeyState::Accepted, id).exists();
        self.store.make_folders()?;
        self.store.write(KeyState::Accepted, id, pem)?;
        self.keep_only(KeyState::Accepted, id)?;
        let changed = Changed { id, revokes, pem: Some(pem.to_owned()) };
        self.tell_master(Change::Accept, &[changed]).map_err(io::Error::other)
    }

    fn apply<'i>(
        &self,
        change: Change,
        from: KeyState,
        id: &'i MinionId,
    ) -> io::Result<Changed<'i>> {
        let to = match change {
            Change::Accept => KeyState::Accepted,
            Change::Reject => KeyState::Rejected,
            Change::Delete => {
                self.store.delete(from, id)?;
                return Ok(Changed { id, revokes: true, pem: None });
            }
        };
        let pem = self.store.read(from, id)?.ok_or_else(|| io::Error::other("it is gone"))?;
        if change == Change::Accept {
            PublicKey::from_pem(&pem).map_err(io::Error::other)?;
        }
        let revokes = change == Change::Reject || self.store.path(to, id).exists();
        self.store.make_folders()?;
        self.store.transfer(id, from, to)?;
        self.keep_only(to, id)?;
        Ok(Changed { id, revokes, pem: Some(pem) })
    }

    /// An id has one key, apart from a denied one.
    fn keep_only(&self, kept: KeyState, id: &MinionId) -> io::Result<()> {
        let mut others = undenied().filter(|state| *state != kept);
        others.try_for_each(|state| self.store.delete(state, id).map(drop))
    }

    /// A master that is not running will see the change at start.
    fn tell_master(&self, change: Change, changed: &[Changed]) -> Result<(), String> {
        if changed.is_empty() {
            return Ok(());
        }
        for Changed { id, .. } in changed {
            let what = format_args!("{} the key of {id}", change.past_tense());
            audit::deed(format_args!("User {}", self.user), what, &self.means);
        }
        let rotate = self.config.rotate_aes_key && changed.iter().any(|key| key.revokes);
        let bus = EventBus::new(self.config);
        let act = if change == Change::Delete { "delete" } else { change.past_tense() };
        let announce = |Changed { id, pem, .. }: &Changed| {
            let mut data = map! { "result" => true, "act" => act, "id" => *id };
            data.extend(pem.as_ref().map(|pem| ("pub".into(), pem.into())));
            bus.fire("salt/key", data)
        };
        match Client::new(self.config).keys_changed(rotate) {
            Err(Error::NotRunning(_)) => Ok(()),
            // It reads its keys from disk, but would go on with the broadcast key that it has.
            Err(Error::SaltMaster(_)) if !rotate => Ok(()),
            told => told.and_then(|()| changed.iter().try_for_each(announce)),
        }
        .map_err(|error| format!("The keys were changed, but the master may not know yet. {error}"))
    }
}

fn undenied() -> impl Iterator<Item = KeyState> {
    KeyState::ALL.into_iter().filter(|state| *state != KeyState::Denied)
}

fn matcher(globs: &str) -> impl Fn(&str) -> bool {
    let globs: Vec<_> = globs.split(',').map(Glob::new).collect();
    move |name| globs.iter().any(|glob| glob.matches(name))
}
