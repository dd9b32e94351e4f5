//! A repository's branches and tags, as one fetch left them.

use std::collections::{BTreeMap, HashMap};
use std::sync::Mutex;

use saltire_config::RefType;

use super::lock;
use super::program::Git;
use crate::Result;

/// Minions choose the names that are looked up.
const MAX_COMMITS: usize = 1024;

#[derive(Default)]
pub(crate) struct Refs {
    /// Object ids, by name.
    branches: BTreeMap<String, String>,
    tags: BTreeMap<String, String>,
    /// The commit that some hex digits turned out to name, if any.
    commits: Mutex<HashMap<String, Option<String>>>,
}

impl Refs {
    /// The text that [`Self::parse`] reads.
    pub(super) fn list(git: &Git) -> Result<Vec<u8>> {
        git.read(&["for-each-ref", "--format=%(objectname) %(refname)"])
    }

    pub(super) fn parse(listing: &[u8]) -> Self {
        let mut refs = Self::default();
        for (id, name) in
            String::from_utf8_lossy(listing).lines().filter_map(|it| it.split_once(' '))
        {
            let remotes = name.strip_prefix("refs/remotes/").and_then(|it| it.split_once('/'));
            if let Some((_remote, branch)) = remotes {
                refs.branches.insert(branch.to_owned(), id.to_owned());
            } else if let Some(tag) = name.strip_prefix("refs/tags/") {
                refs.tags.insert(tag.to_owned(), id.to_owned());
            }
        }
        refs
    }

    pub fn names<'a>(&'a self, types: &'a [RefType]) -> impl Iterator<Item = &'a str> {
        types.iter().filter_map(|kind| self.of(*kind)).flat_map(|it| it.keys()).map(String::as_str)
    }

    /// Whether `name` has the form of a commit's id, or of the start of one.
    pub fn may_be_commit(name: &str) -> bool {
        (4..=64).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_hexdigit())
    }

    /// The id of the first of `types` that has `name`.
    pub(super) fn resolve(&self, git: &Git, name: &str, types: &[RefType]) -> Option<String> {
        types.iter().find_map(|kind| match self.of(*kind) {
            Some(named) => named.get(name).cloned(),
            None => self.commit(git, name),
        })
    }

    fn of(&self, kind: RefType) -> Option<&BTreeMap<String, String>> {
        match kind {
            RefType::Branch => Some(&self.branches),
            RefType::Tag => Some(&self.tags),
            RefType::Sha => None,
        }
    }

    fn commit(&self, git: &Git, digits: &str) -> Option<String> {
        let digits = Self::may_be_commit(digits).then(|| digits.to_lowercase())?;
        if let Some(known) = lock(&self.commits).get(&digits) {
            return known.clone();
        }
        let found = git.read(&["rev-parse", "--verify", &format!("{digits}^{{commit}}")]).ok();
        let found = found.map(|id| String::from_utf8_lossy(&id).trim().to_owned());
        // Git would also take the digits for the name of a tag.
        let found = found.filter(|id| id.starts_with(&digits));
        let mut commits = lock(&self.commits);
        if commits.len() >= MAX_COMMITS {
            commits.clear();
        }
        commits.insert(digits, found.clone());
        found
    }
}
