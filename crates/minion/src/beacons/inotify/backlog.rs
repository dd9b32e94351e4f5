//! The changes that wait for the beacon's next look.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use nix::sys::inotify::AddWatchFlags as Mask;
use saltire_value::{Map, map};

use super::rule::{Rule, change_name};

/// As many as the kernel's own queue holds by default.
const LIMIT: usize = 16_384;

#[derive(Clone, PartialEq, Eq, Hash)]
struct Change {
    watched: PathBuf,
    path: PathBuf,
    what: Mask,
}

#[derive(Default)]
pub struct Backlog {
    changes: Vec<Change>,
    /// Under `coalesce`, the same changes again.
    seen: Option<HashSet<Change>>,
    /// The `oneshot` watches that have had their one.
    spent: HashSet<PathBuf>,
    pub has_overflowed: bool,
}

impl Backlog {
    pub fn new(coalesce: bool) -> Self {
        Self { seen: coalesce.then(HashSet::new), ..Self::default() }
    }

    /// `watched` is `path` itself, or the folder that it is in. Says whether the rule wanted it.
    pub fn offer(&mut self, rule: &Rule, watched: &Path, path: &Path, what: Mask) -> bool {
        if !rule.wants(path, what) || self.spent.contains(watched) {
            return false;
        }
        self.push(Change { watched: watched.into(), path: path.into(), what });
        if rule.mask.contains(Mask::IN_ONESHOT) && what != Mask::IN_IGNORED {
            self.offer(rule, watched, watched, Mask::IN_IGNORED);
            self.spent.insert(watched.into());
        }
        true
    }

    fn push(&mut self, change: Change) {
        if self.changes.len() >= LIMIT {
            self.has_overflowed = true;
        } else if self.seen.as_mut().is_none_or(|seen| seen.insert(change.clone())) {
            self.changes.push(change);
        }
    }

    /// The data of each event. After an overflow, anything under any rule may have changed.
    pub fn take(&mut self, rules: &[Rule]) -> impl Iterator<Item = Map> + use<> {
        let Self { mut changes, has_overflowed, .. } =
            std::mem::replace(self, Self::new(self.seen.is_some()));
        for Rule { path, .. } in rules.iter().filter(|_| has_overflowed) {
            tracing::warn!(
                "Changes came too fast, so some to {} may have been missed",
                path.display()
            );
            changes.push(Change {
                watched: path.clone(),
                path: path.clone(),
                what: Mask::IN_Q_OVERFLOW,
            });
        }
        changes.into_iter().map(|Change { watched, path, what }| {
            let [watched, path] = [watched, path].map(|path| path.to_string_lossy().into_owned());
            map! { "tag" => watched, "path" => path, "change" => change_name(what) }
        })
    }
}
