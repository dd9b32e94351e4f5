//! Working through a folder that another user may be changing at the same time.
//!
//! Each step is taken from a folder that is already open, so a link that is swapped in for one
//! leads nowhere.

mod copy;
mod route;

use std::ffi::OsStr;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::fs::{self as at, AtFlags, Dir, FileType, OFlags};
use rustix::io::Errno;

pub(crate) use self::copy::{copy, relocate};
pub(crate) use self::route::{Pinned, follow_links, open_to_read, reach, real, vet};
use super::{Entry, kind};
use crate::{Error, Result};

/// Each level holds a folder open, and takes some of the stack.
const MAX_DEPTH: usize = 512;

/// Something that a walk has found.
pub(crate) struct Item<'a> {
    pub(crate) entry: Entry<'a>,
    pub(crate) path: &'a Path,
    /// Whether it is a folder, or a link to one.
    pub(crate) is_folder: bool,
}

/// Visits what lies under `root`, down to `levels` deep. In each folder the files come first, then
/// the folders, and then what is in those. No link is entered, and whatever vanishes is passed over.
pub(crate) fn walk(
    root: &Path,
    levels: Option<usize>,
    visit: &mut dyn FnMut(&Item) -> Result<()>,
) -> Result<()> {
    let Some(held) = vet(root)? else { return Ok(()) };
    let itself = Entry { folder: held.as_fd(), name: Path::new("."), follow: false };
    Walk { levels: levels.unwrap_or(usize::MAX), visit }.enter(itself, root, 0)
}

struct Walk<'a> {
    levels: usize,
    visit: &'a mut dyn FnMut(&Item) -> Result<()>,
}

impl Walk<'_> {
    fn enter(&mut self, entry: Entry, path: &Path, depth: usize) -> Result<()> {
        if depth >= self.levels {
            return Ok(());
        }
        let Some((folder, names)) = list(entry, depth).map_err(Error::on(path))? else {
            return Ok(());
        };
        let leads_to_folder = |name: &&PathBuf| {
            let target = Entry { follow: true, ..inside(&folder, name) }.stat();
            target.is_ok_and(|stat| kind(&stat) == FileType::Directory)
        };
        let (folders, files): (Vec<_>, Vec<_>) = names.iter().partition(leads_to_folder);
        for (names, is_folder) in [(&files, false), (&folders, true)] {
            for name in names {
                (self.visit)(&Item {
                    entry: inside(&folder, name),
                    path: &path.join(name),
                    is_folder,
                })?;
            }
        }
        let mut folders = folders.into_iter();
        folders.try_for_each(|name| self.enter(inside(&folder, name), &path.join(name), depth + 1))
    }
}

fn inside<'a>(folder: &'a OwnedFd, name: &'a Path) -> Entry<'a> {
    Entry { folder: folder.as_fd(), name, follow: false }
}

/// An open folder and the sorted names in it, or `None` if `entry` is not a folder, or no longer.
fn list(entry: Entry, depth: usize) -> io::Result<Option<(OwnedFd, Vec<PathBuf>)>> {
    let folder = match entry.open(OFlags::RDONLY | OFlags::DIRECTORY) {
        Err(error) if is_gone(&error) => return Ok(None),
        opened => opened?,
    };
    if depth > MAX_DEPTH {
        return Err(io::Error::other(format!("Folders nest over {MAX_DEPTH} deep")));
    }
    let mut names = Vec::new();
    for item in Dir::read_from(&folder)? {
        match item?.file_name().to_bytes() {
            b"." | b".." => {}
            name => names.push(PathBuf::from(OsStr::from_bytes(name))),
        }
    }
    names.sort();
    Ok(Some((folder, names)))
}

fn is_gone(error: &io::Error) -> bool {
    matches!(Errno::from_io_error(error), Some(Errno::NOENT | Errno::NOTDIR | Errno::LOOP))
}

/// Removes a file, a link, or a folder with all that is in it. There need be none.
pub(crate) fn remove(entry: Entry) -> io::Result<()> {
    remove_from(Entry { follow: false, ..entry }, 0)
}

/// The same, by path. A slash at its end does not make a link stand for its target.
pub(crate) fn remove_path(path: &Path) -> Result<()> {
    let path = path.components().as_path();
    let failed = format!("Could not remove '{}'", path.display());
    if path.file_name().is_none() {
        return Err(Error::Invocation(format!("{failed}: it must end in a name")));
    }
    let removed = match Pinned::name(path) {
        Err(error) if matches!(Errno::from_io_error(&error), Some(Errno::NOENT)) => Ok(()),
        pinned => pinned.and_then(|pinned| remove(pinned.entry())),
    };
    removed.map_err(Error::on(path)).map_err(Error::during(failed))
}

fn remove_from(entry: Entry, depth: usize) -> io::Result<()> {
    let mut flags = AtFlags::empty();
    if let Some((folder, names)) = list(entry, depth)? {
        names.iter().try_for_each(|name| remove_from(inside(&folder, name), depth + 1))?;
        flags = AtFlags::REMOVEDIR;
    }
    match at::unlinkat(entry.folder, entry.name, flags) {
        Err(Errno::NOENT) => Ok(()),
        removed => Ok(removed?),
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn a_folder_that_becomes_a_link_during_a_walk_is_not_entered() {
        let scratch = tempfile::tempdir().unwrap();
        let [top, folder, away] =
            ["top", "top/folder", "away"].map(|name| scratch.path().join(name));
        fs::create_dir_all(&folder).unwrap();
        fs::create_dir_all(away.join("precious")).unwrap();
        let mut seen = Vec::new();
        let mut swap = |item: &Item| {
            seen.push(item.path.to_owned());
            fs::remove_dir(&folder)
                .and_then(|()| symlink(&away, &folder))
                .map_err(Error::on(&folder))
        };
        walk(&top, None, &mut swap).unwrap();
        assert_eq!(seen, [folder]);
        remove_path(&top).unwrap();
        assert!(!top.exists() && away.join("precious").exists());
    }
}
