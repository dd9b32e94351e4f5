//! Listing keys, and printing them or their fingerprints.

use saltire_config::disk;
use saltire_master::keys::KeyState;
use saltire_protocol::crypto::fingerprint;
use saltire_value::{Map, Value};

use super::{STATES, SaltKey, Selection, matcher};
use crate::flags::Failure;

impl SaltKey<'_> {
    pub(super) fn list(&self, states: &[KeyState]) -> Result<(), Failure> {
        let lists = states.iter().map(|&state| Ok((state, self.ids(state)?)));
        self.show_ids(&lists.collect::<Result<_, Failure>>()?)
    }

    pub(super) fn show_ids(&self, selection: &Selection) -> Result<(), Failure> {
        let lists = selection.iter().map(|(state, ids)| (state.folder(), Value::from_iter(ids)));
        self.show(lists.collect())
    }

    pub(super) fn print(&self, globs: &str) -> Result<(), Failure> {
        self.show(self.describe(globs, Ok)?)
    }

    /// These are the fingerprints that minions compute. Those that Salt 3008 prints are not.
    pub(super) fn fingerprints(&self, globs: &str) -> Result<(), Failure> {
        let finger = |pem: String| Ok(fingerprint(&pem, self.config.hash_type.as_str())?);
        let mut listing = self.describe(globs, finger)?;

        let matches = matcher(globs);
        let mut names = disk::names(&self.config.pki_dir)?;
        names.retain(|name| (name.ends_with(".pem") || name.ends_with(".pub")) && matches(name));
        names.sort_by_cached_key(|name| name.to_lowercase());
        let mut local = Map::new();
        for name in names {
            if let Some(pem) = disk::read_text(&self.config.pki_dir.join(&name))? {
                local.insert(name, finger(pem)?);
            }
        }
        if !local.is_empty() {
            listing.insert("local", local);
        }
        self.show(listing)
    }

    /// By state and then by id, what `describe` makes of each matching key.
    fn describe(
        &self,
        globs: &str,
        describe: impl Fn(String) -> Result<String, Failure>,
    ) -> Result<Map, Failure> {
        let mut listing = Map::new();
        for (state, ids) in self.select(&STATES, globs)? {
            let mut described = Map::new();
            for id in &ids {
                if let Some(pem) = self.keys.read(state, id)? {
                    described.insert(id, describe(pem)?);
                }
            }
            listing.insert(state.folder(), described);
        }
        Ok(listing)
    }

    pub(super) fn show(&self, listing: Map) -> Result<(), Failure> {
        self.printer.print(&listing.into(), Some("key"), 0)
    }
}
