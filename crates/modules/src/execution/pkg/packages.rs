//! Lists of packages, and keeping them for as long as the database does not change.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::rc::Rc;

use saltire_value::pattern::Glob;
use saltire_value::{Map, Value, map};

use crate::Result;

/// Only dpkg has packages in any state but `Installed`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Installed,
    /// Installed, or left half done by a run that failed.
    Present,
    /// Gone but for its configuration.
    Removed,
    /// Installed, and marked to be purged.
    PurgeDesired,
}

/// The versions of each package. rpm can have several of one, such as kernels.
#[derive(Debug, Default)]
pub(crate) struct Packages(BTreeMap<String, Vec<String>>);

impl Packages {
    pub(super) fn add(&mut self, name: &str, version: &str) {
        let versions = self.0.entry(name.to_owned()).or_default();
        if let Err(place) = versions.binary_search_by(|known| known.as_str().cmp(version)) {
            versions.insert(place, version.to_owned());
        }
    }

    pub(crate) fn versions(&self, name: &str) -> &[String] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn contains(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// The package of that name, or if it has a `*`, those that match it.
    pub(crate) fn matching(&self, name: &str) -> Vec<&str> {
        let glob = name.contains('*').then(|| Glob::new(name));
        let matches = |known: &&str| glob.as_ref().map_or(*known == name, |it| it.matches(known));
        self.names().filter(matches).collect()
    }

    /// Its versions with commas between them, which is empty if it is not here.
    pub(crate) fn joined(&self, name: &str) -> String {
        self.versions(name).join(",")
    }

    pub(super) fn show(&self, name: &str, as_list: bool) -> Value {
        if as_list { self.versions(name).iter().collect() } else { self.joined(name).into() }
    }

    /// `old` and `new` for one package.
    pub(super) fn change(&self, after: &Self, name: &str) -> Map {
        map! { "old" => self.joined(name), "new" => after.joined(name) }
    }

    pub(super) fn changes(&self, after: &Self) -> Map {
        let names: BTreeSet<_> = self.names().chain(after.names()).collect();
        let changed = names.into_iter().filter(|name| self.versions(name) != after.versions(name));
        changed.map(|name| (name, self.change(after, name))).collect()
    }
}

/// Differs after any write to a file.
#[derive(PartialEq)]
pub(super) struct Stamp {
    inode: u64,
    size: u64,
    modified: (i64, i64),
}

impl From<Metadata> for Stamp {
    fn from(file: Metadata) -> Self {
        Self { inode: file.ino(), size: file.size(), modified: (file.mtime(), file.mtime_nsec()) }
    }
}

/// What was last read from a database. Any command may change that, so its files are checked.
pub(super) struct Cached<T>(RefCell<Option<(Vec<Stamp>, Rc<T>)>>);

impl<T> Default for Cached<T> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<T> Cached<T> {
    /// Without any stamps nothing is known, and the database is read again.
    pub(super) fn get(&self, now: Vec<Stamp>, read: impl FnOnce() -> Result<T>) -> Result<Rc<T>> {
        let known = self.0.take().filter(|(then, _)| !now.is_empty() && *then == now);
        let value = known.map_or_else(|| read().map(Rc::new), |(_, value)| Ok(value))?;
        self.0.replace(Some((now, Rc::clone(&value))));
        Ok(value)
    }
}
