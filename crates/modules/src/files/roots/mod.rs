//! The file server over `file_roots`.

mod hashes;
mod request;
#[cfg(test)]
mod tests;
mod walk;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, Metadata};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use saltire_config::CommonConfig;
use saltire_value::Map;
use saltire_value::pattern::{Glob, Regex};

use self::hashes::Hashes;
pub(super) use self::request::Request;
pub use self::request::leads_down;
use self::walk::{Entry, walk};
use super::{FileHash, Files, Listing, normalize};
use crate::{Error, Result};

/// The environment that stands for all that are not listed, and the mark for its name in a root.
pub const ANY_ENVIRONMENT: &str = "__env__";

/// A regular file that is served.
#[derive(Debug)]
pub struct Found {
    pub path: PathBuf,
    /// The path from its root.
    pub rel: String,
    pub metadata: Metadata,
}

/// A part of a file. Past the file's end, `data` is empty.
#[derive(Debug, PartialEq, Eq)]
pub struct Chunk {
    pub rel: String,
    pub data: Vec<u8>,
}

/// Serves `file_roots` to any number of threads. Paths and environments may come from anyone:
/// the only way out of a root is a link that its owner put there, under `fileserver_followsymlinks`.
pub struct Roots {
    environments: BTreeMap<String, Vec<PathBuf>>,
    ignore_regexes: Vec<Regex>,
    ignore_globs: Vec<Glob>,
    follow_symlinks: bool,
    ignore_symlinks: bool,
    hashes: Hashes,
}

impl Roots {
    /// Takes a master's configuration or a minion's.
    pub fn new(config: &CommonConfig) -> Self {
        Self {
            environments: config.file_roots.clone().into_iter().collect(),
            ignore_regexes: config.file_ignore_regex.clone(),
            ignore_globs: config.file_ignore_glob.clone(),
            follow_symlinks: config.fileserver_followsymlinks,
            ignore_symlinks: config.fileserver_ignoresymlinks,
            hashes: Hashes::new(config.hash_type),
        }
    }

    /// The same over `pillar_roots`, to which the file server's options do not apply.
    pub fn of_pillar(config: &CommonConfig) -> Self {
        Self {
            environments: config.pillar_roots.clone().into_iter().collect(),
            ignore_regexes: Vec::new(),
            ignore_globs: Vec::new(),
            follow_symlinks: true,
            ignore_symlinks: false,
            hashes: Hashes::new(config.hash_type),
        }
    }

    /// The file under the first root that has it.
    pub fn find(&self, saltenv: &str, path: &str) -> Option<Found> {
        let Request { saltenv, rel, index } = Request::parse(saltenv, path)?;
        let roots = self.roots(saltenv).into_iter().enumerate();
        let mut roots = roots.filter(|(place, _)| index.is_none_or(|index| index == *place));
        roots.find_map(|(_, root)| {
            let path = root.join(&rel);
            let metadata = fs::metadata(&path).ok().filter(Metadata::is_file)?;
            // Salt tests the whole path here, and only the relative one in a listing.
            let served = !self.is_ignored(&path.to_string_lossy())
                && (self.follow_symlinks || resolves_inside(&root, &path));
            served.then(|| Found { path, rel: rel.clone(), metadata })
        })
    }

    pub fn hash_of(&self, found: &Found) -> Result<FileHash> {
        found.with_file(|file| self.hashes.of(&file, SystemTime::now()))
    }

    pub fn roots(&self, saltenv: &str) -> Vec<PathBuf> {
        if let Some(roots) = self.environments.get(saltenv) {
            return roots.clone();
        }
        let templates = self.environments.get(ANY_ENVIRONMENT).filter(|_| leads_down(saltenv));
        let fill = |root: &PathBuf| root.to_string_lossy().replace(ANY_ENVIRONMENT, saltenv).into();
        templates.into_iter().flatten().map(fill).collect()
    }

    fn is_ignored(&self, path: &str) -> bool {
        // A pattern that gives up on a path has not cleared it.
        self.ignore_regexes.iter().any(|regex| regex.search(path).unwrap_or(true))
            || self.ignore_globs.iter().any(|glob| glob.matches(path))
    }

    fn entries(&self, root: &Path, prefix: &str) -> Result<Vec<Entry>> {
        let mut entries = walk(root, prefix.trim_matches('/'), self.follow_symlinks)
            .map_err(Error::during(format!("Cannot list {}", root.display())))?;
        entries.retain(|entry| {
            !(entry.is_link && self.ignore_symlinks || self.is_ignored(&entry.rel))
        });
        Ok(entries)
    }
}

impl Found {
    /// At most `limit` bytes from `offset` on.
    pub fn read(self, offset: u64, limit: usize) -> Result<Chunk> {
        let length = self.metadata.len().saturating_sub(offset).min(limit as u64);
        let mut data = Vec::with_capacity(length as usize);
        if length > 0 {
            self.with_file(|mut file| {
                file.seek(SeekFrom::Start(offset))?;
                file.take(length).read_to_end(&mut data)
            })?;
        }
        Ok(Chunk { rel: self.rel, data })
    }

    pub(super) fn copy_to(&self, out: &mut dyn Write) -> Result<()> {
        self.with_file(|mut file| io::copy(&mut file, out)).map(drop)
    }

    fn with_file<T>(&self, work: impl FnOnce(File) -> io::Result<T>) -> Result<T> {
        let result = File::open(&self.path).and_then(work);
        result.map_err(Error::during(format!("Cannot serve {}", self.path.display())))
    }
}

impl Files for Roots {
    fn environments(&self) -> Result<Vec<String>> {
        Ok(self.environments.keys().cloned().collect())
    }

    fn list(&self, listing: Listing, saltenv: &str, prefix: &str) -> Result<Vec<String>> {
        let is_empty = |folder| fs::read_dir(folder).is_ok_and(|mut items| items.next().is_none());
        let mut paths = BTreeSet::new();
        for root in self.roots(saltenv) {
            for Entry { path, rel, is_dir, .. } in self.entries(&root, prefix)? {
                let wanted = match listing {
                    Listing::Files => !is_dir,
                    Listing::Dirs => is_dir,
                    Listing::EmptyDirs => is_dir && is_empty(path),
                };
                paths.extend(wanted.then_some(rel));
            }
        }
        Ok(paths.into_iter().collect())
    }

    fn symlinks(&self, saltenv: &str, prefix: &str) -> Result<Map> {
        let mut links = BTreeMap::new();
        for root in self.roots(saltenv) {
            for link in self.entries(&root, prefix)?.into_iter().filter(|entry| entry.is_link) {
                let Ok(target) = fs::read_link(&link.path) else { continue };
                if !self.follow_symlinks || seems_inside(&root, &link.path, &target) {
                    links.insert(link.rel, target.to_string_lossy().into_owned());
                }
            }
        }
        Ok(links.into_iter().collect())
    }

    fn hash(&self, saltenv: &str, path: &str) -> Result<Option<FileHash>> {
        self.find(saltenv, path).map(|found| self.hash_of(&found)).transpose()
    }

    fn mode(&self, saltenv: &str, path: &str) -> Result<Option<u32>> {
        Ok(self.find(saltenv, path).map(|found| found.metadata.mode()))
    }

    fn fetch(&self, saltenv: &str, path: &str, out: &mut dyn Write) -> Result<bool> {
        let Some(found) = self.find(saltenv, path) else { return Ok(false) };
        found.copy_to(out).map(|()| true)
    }
}

fn resolves_inside(root: &Path, path: &Path) -> bool {
    matches!((root.canonicalize(), path.canonicalize()), (Ok(root), Ok(path)) if path.starts_with(&root))
}

/// Whether Salt lists a link as one within its root. It reads a target that starts with `..` from
/// the link itself, not from its folder, and so allows one level too many.
fn seems_inside(root: &Path, link: &Path, target: &Path) -> bool {
    let climbs = target.as_os_str().as_encoded_bytes().starts_with(b"..");
    let base = if climbs { link } else { link.parent().unwrap_or(root) };
    let target = normalize(&base.join(target));
    let existing = target.ancestors().find(|ancestor| ancestor.exists());
    existing.is_some_and(|existing| resolves_inside(root, existing))
}
