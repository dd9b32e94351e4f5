//! The files of one commit. Links are followed here, in the listing, so none can lead out of it.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::{Duration, SystemTime};

use saltire_config::disk;
use saltire_config::git::Mount;
use sha2::{Digest, Sha256};

use super::lock;
use super::program::Git;
use crate::files::MAX_LINKS;
use crate::files::leads_down;
use crate::{Error, Result};

/// How many paths the listings that a process remembers may have in all.
const MAX_REMEMBERED: usize = 500_000;

/// How long a file that nobody asks for stays written out.
const KEPT_FOR: Duration = Duration::from_secs(24 * 3600);

enum Entry {
    Folder,
    File { id: String, mode: u32 },
    Link { target: String },
}

/// By path from the top of the repository.
type Entries = BTreeMap<String, Entry>;

/// One folder of a commit, under the name at which it is mounted.
pub(crate) struct Subtree {
    repository: PathBuf,
    /// Where files are written out when they are first asked for.
    files: PathBuf,
    entries: Arc<Entries>,
    mount: Mount,
}

impl Subtree {
    pub(super) fn new(repository: PathBuf, files: PathBuf, id: &str, mount: Mount) -> Result<Self> {
        static REMEMBERED: LazyLock<Mutex<HashMap<String, Arc<Entries>>>> =
            LazyLock::new(Mutex::default);
        let known = lock(&REMEMBERED).get(id).cloned();
        let entries = match known {
            Some(entries) => entries,
            None => {
                let entries = Arc::new(list(&Git(&repository), id)?);
                let mut remembered = lock(&REMEMBERED);
                if remembered.values().map(|it| it.len() + 1).sum::<usize>() > MAX_REMEMBERED {
                    remembered.clear();
                }
                remembered.insert(id.to_owned(), Arc::clone(&entries));
                entries
            }
        };
        Ok(Self { repository, files, entries, mount })
    }

    pub fn has_root(&self) -> bool {
        let root = &self.mount.root;
        root.is_empty() || matches!(self.entries.get(root), Some(Entry::Folder))
    }

    /// Files and links.
    pub fn files(&self) -> impl Iterator<Item = String> {
        self.served().filter(|(_, entry)| !matches!(entry, Entry::Folder)).map(|(path, _)| path)
    }

    pub fn folders(&self) -> impl Iterator<Item = String> {
        let mountpoint = Some(self.mount.mountpoint.clone());
        let folders = self.served().filter(|(_, entry)| matches!(entry, Entry::Folder));
        folders
            .map(|(path, _)| path)
            .chain(mountpoint.filter(|it| !it.is_empty() && self.has_root()))
    }

    pub fn links(&self) -> impl Iterator<Item = (String, &str)> {
        self.served().filter_map(|(path, entry)| match entry {
            Entry::Link { target } => Some((path, target.as_str())),
            _ => None,
        })
    }

    /// A file on this host that has the content and the mode of `path`, and whose path ends in it.
    pub fn file(&self, path: &str) -> Result<Option<PathBuf>> {
        let Mount { root, mountpoint } = &self.mount;
        let inside = below(mountpoint, path).filter(|_| leads_down(path));
        let Some((id, mode)) = inside.and_then(|inside| self.resolve(&join(root, inside))) else {
            return Ok(None);
        };
        let folder =
            self.files.join(hex::encode(&Sha256::digest(format!("{id} {mode} {path}"))[..20]));
        let local = folder.join(path);
        let written = if local.is_file() {
            File::open(&folder).and_then(|folder| folder.set_modified(SystemTime::now()))
        } else {
            let content = Git(&self.repository).read(&["cat-file", "blob", id])?;
            let parent = local.parent().unwrap_or(&folder);
            disk::make_folder(parent, 0o700).and_then(|()| disk::write(&local, &content, mode))
        };
        written.map_err(Error::during(format!("Cannot write out {path}")))?;
        Ok(Some(local))
    }

    fn served(&self) -> impl Iterator<Item = (String, &Entry)> {
        let Mount { root, mountpoint } = &self.mount;
        let entries = self.entries.iter();
        entries.filter_map(move |(path, entry)| Some((join(mountpoint, below(root, path)?), entry)))
    }

    /// The id and the mode of the file that `path` leads to.
    fn resolve<'a>(&'a self, path: &str) -> Option<(&'a str, u32)> {
        let mut ahead: Vec<&str> = path.rsplit('/').collect();
        let (mut behind, mut links) = (Vec::new(), 0);
        while let Some(step) = ahead.pop() {
            match step {
                "" | "." => continue,
                ".." => _ = behind.pop()?,
                _ => behind.push(step),
            }
            match self.entries.get(&behind.join("/")) {
                None if behind.is_empty() => {}
                Some(Entry::Folder) => {}
                Some(Entry::File { id, mode }) if ahead.is_empty() => return Some((id, *mode)),
                Some(Entry::Link { target }) if links < MAX_LINKS && !target.starts_with('/') => {
                    links += 1;
                    behind.pop();
                    ahead.extend(target.rsplit('/'));
                }
                _ => return None,
            }
        }
        None
    }
}

fn list(git: &Git, id: &str) -> Result<Entries> {
    let listing = git.read(&["ls-tree", "-r", "-t", "-z", "--full-tree", id])?;
    let mut entries = Entries::new();
    for line in listing.split(|byte| *byte == 0).filter(|line| !line.is_empty()) {
        let fields = str::from_utf8(line).ok().and_then(|line| line.split_once('\t'));
        let Some((about, path)) = fields.filter(|(_, path)| leads_down(path)) else {
            tracing::warn!("A file in git is not served, for its name: {}", line.escape_ascii());
            continue;
        };
        let entry = match about.split(' ').collect::<Vec<_>>()[..] {
            [_, "tree", _] => Entry::Folder,
            ["120000", "blob", id] => {
                let target = git.read(&["cat-file", "blob", id])?;
                Entry::Link { target: String::from_utf8_lossy(&target).into_owned() }
            }
            ["100755", "blob", id] => Entry::File { id: id.to_owned(), mode: 0o755 },
            [_, "blob", id] => Entry::File { id: id.to_owned(), mode: 0o644 },
            // A submodule.
            _ => continue,
        };
        entries.insert(path.to_owned(), entry);
    }
    Ok(entries)
}

/// Removes the written-out files that nobody has asked for of late.
pub(super) fn remove_unused(files: &Path) -> io::Result<()> {
    for folder in disk::names(files)?.into_iter().map(|name| files.join(name)) {
        if folder.metadata()?.modified()?.elapsed().is_ok_and(|age| age > KEPT_FOR) {
            fs::remove_dir_all(&folder).map_err(disk::at(&folder))?;
        }
    }
    Ok(())
}

fn below<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    if folder.is_empty() { Some(path) } else { path.strip_prefix(folder)?.strip_prefix('/') }
}

fn join(folder: &str, path: &str) -> String {
    if folder.is_empty() { path.to_owned() } else { format!("{folder}/{path}") }
}
