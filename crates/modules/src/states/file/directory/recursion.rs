//! The `recurse` argument: the owners and the modes of what is in a folder.

use std::io::ErrorKind;
use std::path::Path;

use saltire_value::{Value, python};

use crate::error::fail;
use crate::files::tree::{self, Item};
use crate::files::{Entry, Mode, Permissions};
use crate::{Error, Result};

/// What `recurse` asks for.
pub(super) struct Recursion {
    words: Vec<String>,
    pub(super) for_folders: Permissions,
    for_files: Permissions,
    levels: Option<usize>,
}

impl Recursion {
    pub(super) fn new(
        words: &Value,
        all: &Permissions,
        file_mode: Option<Mode>,
        max_depth: Option<i64>,
    ) -> Result<Self> {
        const KNOWN: [&str; 6] = ["user", "group", "mode", "ignore_files", "ignore_dirs", "silent"];
        let Some(words) = words.as_list() else {
            return fail(r#""recurse" must be formed as a list of strings"#);
        };
        let words: Vec<_> = words.iter().map(python::str).collect();
        if !words.iter().all(|word| KNOWN.contains(&word.as_str())) {
            return fail(format!(r#"Types for "recurse" limited to "{}"."#, KNOWN.join(r#"", ""#)));
        }
        let has = |wanted: &str| words.iter().any(|word| word == wanted);
        if has("ignore_files") && has("ignore_dirs") {
            return fail(
                r#"Must not specify "recurse" options "ignore_files" and "ignore_dirs" at the same time."#,
            );
        }
        let for_folders = Permissions {
            user: all.user.clone().filter(|_| has("user")),
            group: all.group.clone().filter(|_| has("group")),
            mode: all.mode.filter(|_| has("mode")),
        };
        let for_files = for_folders.with_mode(file_mode.or(all.mode).filter(|_| has("mode")));
        let levels = max_depth.map(|depth| usize::try_from(depth).unwrap_or(0));
        Ok(Self { words, for_folders, for_files, levels })
    }

    pub(super) fn has(&self, wanted: &str) -> bool {
        self.words.iter().any(|word| word == wanted)
    }

    /// The complaint about an owner that is to be spread, and was not given.
    pub(super) fn lacks_owner(&self) -> Option<String> {
        let owners = [("group", &self.for_folders.group), ("user", &self.for_folders.user)];
        let (word, _) =
            owners.into_iter().find(|(word, owner)| self.has(word) && owner.is_none())?;
        Some(format!(
            "{word} not specified, but configured as a target for recursive ownership management"
        ))
    }

    /// What vanishes on the way is passed over.
    pub(super) fn walk(
        &self,
        root: &Path,
        follow: bool,
        mut visit: impl FnMut(&Path, Entry, &Permissions) -> std::io::Result<()>,
    ) -> Result<()> {
        let (skips_folders, skips_files) = (self.has("ignore_dirs"), self.has("ignore_files"));
        tree::walk(root, self.levels, &mut |&Item { entry, path, is_folder }| {
            let wanted = match is_folder {
                true if !skips_folders => &self.for_folders,
                false if !skips_files => &self.for_files,
                _ => return Ok(()),
            };
            let visited = match follow && path.is_symlink() && path.exists() {
                true => tree::Pinned::target(path).and_then(|it| visit(path, it.entry(), wanted)),
                false => visit(path, entry, wanted),
            };
            match visited {
                Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
                visited => visited.map_err(Error::on(path)),
            }
        })
    }
}
