//! The way to a file, on which a user may have planted a link to reach what is not theirs.
//!
//! Such a link is never followed, whenever it is put there: each is judged and read through one
//! descriptor, and the work is done from a folder that is already open.

use std::ffi::OsStr;
use std::fs::{File, Metadata};
use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::fs::{self as at, AtFlags, CWD, FileType, OFlags, Stat};
use rustix::io::Errno;
use rustix::process::geteuid;

use super::is_gone;
use crate::files::replace::MAX_LINKS;
use crate::files::{Entry, kind, paths};
use crate::{Error, Result};

/// The kernel's links to open files lead to no path, and only it can make them.
const MAGIC: [&str; 5] = ["/proc", "/dev/fd", "/dev/stdin", "/dev/stdout", "/dev/stderr"];

/// A name, which need not exist, in a folder that was safely reached.
pub(crate) struct Pinned {
    /// `None` for one of the kernel's own paths, which `name` is then the whole of.
    folder: Option<OwnedFd>,
    name: PathBuf,
    written: PathBuf,
}

impl Pinned {
    /// A link under that name stands for itself.
    pub(crate) fn name(path: &Path) -> io::Result<Self> {
        let (folder, name) = match (path.parent(), path.file_name()) {
            _ if is_magic(path) => (None, path.as_os_str()),
            (Some(parent), Some(name)) => (Some(Path::new(".").join(parent)), name),
            _ => (Some(path.to_owned()), ".".as_ref()),
        };
        let folder = folder.map(|folder| resolve(CWD, &folder, &mut 0)).transpose()?;
        Ok(Self { folder, name: name.into(), written: path.to_owned() })
    }

    /// Where the links under that name lead.
    pub(crate) fn target(path: &Path) -> io::Result<Self> {
        let (path, suspects) = trace(path)?;
        let pinned = Self::name(&path)?;
        // The way there may have changed since the links were judged.
        suspects.iter().try_for_each(|link| link.judge(pinned.entry().stat().ok()))?;
        Ok(pinned)
    }

    /// Of what is no link, though one may have been put there just now.
    pub(crate) fn metadata(&self) -> io::Result<Metadata> {
        let found = File::from(self.entry().open(OFlags::PATH)?).metadata()?;
        if found.is_symlink() { Err(Errno::LOOP.into()) } else { Ok(found) }
    }

    pub(crate) fn entry(&self) -> Entry<'_> {
        let folder = self.folder.as_ref().map_or(CWD, AsFd::as_fd);
        Entry { folder, name: &self.name, follow: self.folder.is_none() }
    }

    /// For what takes a path and no descriptor. It is good for as long as this lives.
    pub(crate) fn path(&self) -> PathBuf {
        let held = self
            .folder
            .as_ref()
            .map(|it| PathBuf::from(format!("/proc/self/fd/{}", it.as_raw_fd())));
        held.filter(|held| held.exists())
            .map_or_else(|| self.written.clone(), |held| held.join(&self.name))
    }
}

pub(crate) fn open_to_read(path: &Path) -> io::Result<File> {
    Pinned::target(path)?.entry().open(OFlags::RDONLY).map(File::from)
}

/// Opens `path`, to be used as a path alone.
pub(crate) fn reach(path: &Path) -> io::Result<OwnedFd> {
    resolve(CWD, path, &mut 0)
}

/// The same, if there is such a file.
pub(crate) fn vet(path: &Path) -> Result<Option<OwnedFd>> {
    match reach(path) {
        Err(error) if is_gone(&error) => Ok(None),
        resolved => resolved.map(Some).map_err(Error::on(path)),
    }
}

/// As [`paths::real`], but not by way of a planted link.
pub(crate) fn real(path: impl AsRef<Path>) -> Result<PathBuf> {
    let (path, real) = (path.as_ref(), paths::real(&path));
    let identity = |stat: Stat| (stat.st_dev, stat.st_ino);
    let Ok(found) = at::lstat(&real) else { return Ok(real) };
    let vetted = vet(path)?.and_then(|file| at::fstat(file).ok());
    // Without a link on the way, the file may well have been replaced meanwhile.
    if real != path && vetted.map(identity) != Some(identity(found)) {
        return Err(Error::on(path)(Errno::LOOP.into()));
    }
    Ok(real)
}

/// The file that a write to `path` would reach, whether or not it exists yet.
pub(crate) fn follow_links(path: &Path) -> io::Result<PathBuf> {
    trace(path).map(|(path, _)| path)
}

fn trace(path: &Path) -> io::Result<(PathBuf, Vec<Suspect>)> {
    let (mut path, mut suspects) = (path.to_owned(), Vec::new());
    for _ in 0..MAX_LINKS {
        if is_magic(&path) || !path.is_symlink() {
            break;
        }
        let pinned = Pinned::name(&path)?;
        let Entry { folder, name, .. } = pinned.entry();
        let link = pinned.entry().open(OFlags::PATH)?;
        let target = read_link(&link)?;
        if let Some(suspect) = Suspect::of(&link, folder, name)? {
            let reached = at::statat(folder, &target, AtFlags::empty()).ok();
            // Beyond one of the kernel's paths, every link would be followed.
            suspect.judge(reached.filter(|_| !is_magic(&target)))?;
            suspects.push(suspect);
        }
        path.pop();
        path.push(target);
    }
    Ok((path, suspects))
}

fn resolve(start: BorrowedFd, path: &Path, links: &mut usize) -> io::Result<OwnedFd> {
    let mut here: Option<OwnedFd> = None;
    for name in path.iter().map(Path::new) {
        let folder = here.as_ref().map_or(start, AsFd::as_fd);
        let mut next = Entry { folder, name, follow: false }.open(OFlags::PATH)?;
        if kind(&at::fstat(&next)?) == FileType::Symlink {
            *links += 1;
            if *links > MAX_LINKS {
                return Err(Errno::LOOP.into());
            }
            let reached = resolve(folder, &read_link(&next)?, links);
            if let Some(suspect) = Suspect::of(&next, folder, name)? {
                suspect.judge(reached.as_ref().ok().map(at::fstat).transpose()?)?;
            }
            next = reached?;
        }
        here = Some(next);
    }
    here.ok_or_else(|| Errno::NOENT.into())
}

fn read_link(link: &OwnedFd) -> io::Result<PathBuf> {
    Ok(OsStr::from_bytes(at::readlinkat(link, "", Vec::new())?.as_bytes()).into())
}

/// A link that a user may have planted.
struct Suspect {
    name: PathBuf,
    owner: u32,
}

impl Suspect {
    fn of(link: &OwnedFd, folder: BorrowedFd, name: &Path) -> io::Result<Option<Self>> {
        let (link, folder) = (at::fstat(link)?, at::statat(folder, "", AtFlags::EMPTY_PATH)?);
        let is_ours = |stat: &Stat| [0, geteuid().as_raw()].contains(&stat.st_uid);
        let may_be_planted = !is_ours(&link) && (!is_ours(&folder) || folder.st_mode & 0o022 != 0);
        Ok(may_be_planted.then(|| Self { name: name.to_owned(), owner: link.st_uid }))
    }

    /// It may lead only to what is its owner's.
    fn judge(&self, reached: Option<Stat>) -> io::Result<()> {
        if reached.is_some_and(|reached| reached.st_uid == self.owner) {
            return Ok(());
        }
        let (name, owner) = (self.name.display(), self.owner);
        let cause = format!(
            "Refusing to follow the link '{name}', which belongs to user {owner} and leads to what does not"
        );
        Err(io::Error::new(ErrorKind::PermissionDenied, cause))
    }
}

fn is_magic(path: &Path) -> bool {
    MAGIC.iter().any(|start| path.starts_with(start))
}
