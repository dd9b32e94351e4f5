//! The `clean` argument: removing from a folder what no state puts there.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use saltire_value::Value;

use super::recurse::Manifest;
use crate::files::tree::{self, Item};
use crate::files::{Selection, expand_user, normalize};
use crate::states::{Chunk, State};
use crate::{Error, Result};

pub(super) struct Cleaning<'a> {
    root: &'a Path,
    removable: Selection,
    /// With all the folders above them.
    kept: HashSet<PathBuf>,
    /// Folders that are kept with all that is in them.
    kept_whole: Vec<PathBuf>,
}

impl<'a> Cleaning<'a> {
    /// Spares what `exclude_pat` matches, and what the states that this one requires manage.
    pub(super) fn new(state: &State, root: &'a Path, exclude_pat: Option<&Value>) -> Result<Self> {
        let removable = Selection::new(None, exclude_pat)?;
        let mut cleaning = Self { root, removable, kept: HashSet::new(), kept_whole: Vec::new() };
        let required: HashSet<_> =
            state.chunk.each("require").iter().filter_map(|entry| entry.get("file")).collect();
        let is_required = |chunk: &&Chunk| {
            ["name", "__id__"]
                .iter()
                .any(|key| chunk.get(key).is_some_and(|it| required.contains(it)))
        };
        for chunk in state.chunks.iter().filter(is_required) {
            let name = expand_user(&chunk.name());
            let path = normalize(name.as_ref());
            if !path.is_dir() {
                cleaning.keep(&path);
            } else if path.starts_with(normalize(root)) {
                if chunk.function() == "recurse" {
                    Manifest::of_chunk(state, &name, chunk)?
                        .kept()
                        .for_each(|path| cleaning.keep(path));
                } else {
                    cleaning.keep(&path);
                    cleaning.kept_whole.push(path);
                }
            }
        }
        Ok(cleaning)
    }

    pub(super) fn keep(&mut self, path: impl AsRef<Path>) {
        self.kept.extend(normalize(path.as_ref()).ancestors().map(Path::to_owned));
    }

    fn removes(&self, path: &Path) -> Result<bool> {
        let normal = normalize(path);
        if self.kept.contains(&normal) || self.kept_whole.iter().any(|it| normal.starts_with(it)) {
            return Ok(false);
        }
        self.removable.takes(&path.strip_prefix(self.root).unwrap_or(path).to_string_lossy())
    }

    /// All that would go, with what is in the folders among it.
    pub(super) fn foresee(&self) -> Result<Vec<String>> {
        self.each(|_| Ok(()))
    }

    /// Returns what went, without what was in the folders among it.
    pub(super) fn run(&self) -> Result<Vec<String>> {
        self.each(|item| tree::remove(item.entry).map_err(Error::on(item.path)))
    }

    fn each(&self, act: impl Fn(&Item) -> Result<()>) -> Result<Vec<String>> {
        let mut paths = Vec::new();
        tree::walk(self.root, None, &mut |item| {
            if self.removes(item.path)? {
                act(item)?;
                paths.push(item.path.to_string_lossy().into_owned());
            }
            Ok(())
        })?;
        Ok(paths)
    }
}
