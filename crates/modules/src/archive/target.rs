//! The folder that an archive is unpacked into, and that nothing in the archive can leave.
//!
//! Every path is walked one name at a time from an open folder, and the kernel follows no link. So
//! neither a member nor a user who swaps a folder for a link meanwhile can send a write elsewhere.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use rustix::fs::{self as at, AtFlags, FileType, Mode, OFlags};
use rustix::io::Errno;

use super::Kind;
use crate::files::MAX_LINKS;
use crate::files::{Entry, kind, tree};

const FOLDER: OFlags = OFlags::DIRECTORY.union(OFlags::NOFOLLOW).union(OFlags::CLOEXEC);

pub(crate) struct Target {
    root: OwnedFd,
    real: PathBuf,
}

/// What is in a member's place.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Presence {
    Found(Kind),
    Missing,
    /// A file is where one of its folders should be.
    Blocked,
    /// One of its folders is a link that leads out.
    Outside,
}

/// A name in an open folder.
pub(super) struct Place {
    folder: OwnedFd,
    name: PathBuf,
}

/// A member's name as a path in the target. As with `tar` and `unzip`, a slash in front is dropped.
pub(crate) fn relative(member: impl AsRef<Path>) -> io::Result<PathBuf> {
    let parts = member.as_ref().components().filter_map(|part| match part {
        Component::Normal(name) => Some(Ok(name)),
        Component::ParentDir => Some(Err(escape())),
        _ => None,
    });
    parts.collect()
}

fn escape() -> io::Error {
    io::Error::new(ErrorKind::CrossesDevices, "it would lie outside the target directory")
}

impl Target {
    pub(crate) fn open(path: &Path) -> io::Result<Self> {
        let root = at::openat(tree::reach(path)?, ".", FOLDER | OFlags::PATH, Mode::empty())?;
        Ok(Self { root, real: fs::canonicalize(path)? })
    }

    pub(crate) fn inspect(&self, member: &str) -> io::Result<Presence> {
        match self.find(member.as_ref()).and_then(|place| place.entry().stat()) {
            Ok(stat) => Ok(Presence::Found(match kind(&stat) {
                FileType::Directory => Kind::Folder,
                FileType::Symlink => Kind::Link,
                _ => Kind::File,
            })),
            Err(error) => match error.kind() {
                ErrorKind::NotFound => Ok(Presence::Missing),
                ErrorKind::NotADirectory => Ok(Presence::Blocked),
                ErrorKind::CrossesDevices => Ok(Presence::Outside),
                _ => Err(error),
            },
        }
    }

    /// Removes what is in a member's place, and says whether there was anything.
    pub(crate) fn remove(&self, member: &str) -> io::Result<bool> {
        if relative(member)?.as_os_str().is_empty() {
            return Err(io::Error::other("it is the target directory itself"));
        }
        let is_there = matches!(self.inspect(member)?, Presence::Found(_));
        if is_there {
            tree::remove(self.find(member.as_ref())?.entry())?;
        }
        Ok(is_there)
    }

    pub(super) fn find(&self, member: &Path) -> io::Result<Place> {
        self.place(member, false)
    }

    /// Makes the folders above a member.
    pub(super) fn prepare(&self, member: &Path) -> io::Result<Place> {
        self.place(member, true)
    }

    /// Opens a folder member, making it with `mode` if need be. A link to a folder inside will do.
    pub(super) fn folder(&self, member: &Path, mode: u32) -> io::Result<OwnedFd> {
        let Place { folder, name } = self.prepare(member)?;
        match at::mkdirat(folder, name, Mode::from_raw_mode(mode)) {
            Ok(()) | Err(Errno::EXIST) => {}
            Err(error) => return Err(error.into()),
        }
        let folder = self.descend(&relative(member)?, false)?;
        Ok(at::openat(folder, ".", FOLDER, Mode::empty())?)
    }

    fn place(&self, member: &Path, create: bool) -> io::Result<Place> {
        let path = relative(member)?;
        let folder = self.descend(path.parent().unwrap_or(&path), create)?;
        Ok(Place { folder, name: path.file_name().unwrap_or(".".as_ref()).into() })
    }

    /// Links are followed by hand, for as long as they stay inside.
    fn descend(&self, path: &Path, create: bool) -> io::Result<OwnedFd> {
        let last_first = |path: &Path| Vec::from_iter(path.iter().rev().map(OsString::from));
        let (mut ahead, mut opened, mut links) = (last_first(path), Vec::<OwnedFd>::new(), 0);
        while let Some(name) = ahead.pop() {
            if name == ".." {
                opened.pop().ok_or_else(escape)?;
                continue;
            }
            let here = opened.last().unwrap_or(&self.root).as_fd();
            match enter(here, &name, create) {
                Ok(_) if name == "." => {}
                Ok(folder) => opened.push(folder),
                Err(Errno::NOTDIR | Errno::LOOP) if links < MAX_LINKS => {
                    let link =
                        at::readlinkat(here, &name, Vec::new()).map_err(|_| Errno::NOTDIR)?;
                    let mut link = Path::new(OsStr::from_bytes(link.as_bytes()));
                    if link.is_absolute() {
                        link = link.strip_prefix(&self.real).map_err(|_| escape())?;
                        opened.clear();
                    }
                    ahead.extend(last_first(link));
                    links += 1;
                }
                Err(error) => return Err(error.into()),
            }
        }
        opened.pop().map_or_else(|| self.root.try_clone(), Ok)
    }
}

fn enter(folder: BorrowedFd, name: &OsStr, create: bool) -> rustix::io::Result<OwnedFd> {
    let open = || at::openat(folder, name, FOLDER | OFlags::PATH, Mode::empty());
    match open() {
        Err(Errno::NOENT) if create => {
            match at::mkdirat(folder, name, Mode::from_raw_mode(0o777)) {
                Ok(()) | Err(Errno::EXIST) => open(),
                Err(error) => Err(error),
            }
        }
        opened => opened,
    }
}

impl Place {
    pub(super) fn entry(&self) -> Entry<'_> {
        Entry { folder: self.folder.as_fd(), name: &self.name, follow: false }
    }

    /// Has `make` put something under a spare name, which then takes this one in a single step.
    /// What was there is never written through, and stays if that fails.
    pub(super) fn replace(&self, make: impl FnOnce(Entry) -> io::Result<()>) -> io::Result<()> {
        let spare = PathBuf::from(format!(".saltire-{:016x}", rand::random::<u64>()));
        let made = make(Entry { name: &spare, ..self.entry() })
            .and_then(|()| Ok(at::renameat(&self.folder, &spare, &self.folder, &self.name)?));
        // Renaming does nothing if both are links to one file, so this is not only for failures.
        at::unlinkat(&self.folder, &spare, AtFlags::empty()).ok();
        made
    }
}

/// Writes a new file.
pub(super) fn write(entry: Entry, mode: u32, content: &mut dyn Read) -> io::Result<File> {
    let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
    let mut file =
        File::from(at::openat(entry.folder, entry.name, flags, Mode::from_raw_mode(mode))?);
    io::copy(content, &mut file)?;
    Ok(file)
}
