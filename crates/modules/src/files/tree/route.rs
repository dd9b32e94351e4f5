//! The way to a file, on which a user may have planted a link to reach what is not theirs.
//!
//! Such a link is never followed, whenever it is put there: each is judged and read through one
//! descriptor, and the work is done from a folder that is already open.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::fs::{self as at, AtFlags, CWD, FileType, OFlags, Stat};
use rustix::io::Errno;
use rustix::process::geteuid;

use super::is_gone;
use crate::files::replace::MAX_LINKS;
use crate::files::{Entry, kind};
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
        Self::name(&follow_links(path)?)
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

/// Opens `path`, if there is such a file.
pub(crate) fn vet(path: &Path) -> Result<Option<OwnedFd>> {
    match resolve(CWD, path, &mut 0) {
        Err(error) if is_gone(&error) => Ok(None),
        resolved => resolved.map(Some).map_err(Error::on(path)),
    }
}

/// The file that a write to `path` would reach, whether or not it exists yet.
pub(crate) fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        if is_magic(&path) || !path.is_symlink() {
            break;
        }
        let pinned = Pinned::name(&path)?;
        let Entry { folder, name, .. } = pinned.entry();
        let link = pinned.entry().open(OFlags::PATH)?;
        let target = read_link(&link)?;
        judge(&link, folder, name, at::statat(folder, &target, AtFlags::empty()).ok())?;
        path.pop();
        path.push(target);
    }
    Ok(path)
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
            judge(&next, folder, name, reached.as_ref().ok().map(at::fstat).transpose()?)?;
            next = reached?;
        }
        here = Some(next);
    }
    here.ok_or_else(|| Errno::NOENT.into())
}

fn read_link(link: &OwnedFd) -> io::Result<PathBuf> {
    Ok(OsStr::from_bytes(at::readlinkat(link, "", Vec::new())?.as_bytes()).into())
}

fn judge(link: &OwnedFd, folder: BorrowedFd, name: &Path, reached: Option<Stat>) -> io::Result<()> {
    let (link, folder) = (at::fstat(link)?, at::statat(folder, "", AtFlags::EMPTY_PATH)?);
    let is_ours = |stat: &Stat| [0, geteuid().as_raw()].contains(&stat.st_uid);
    let may_be_planted = !is_ours(&link) && (!is_ours(&folder) || folder.st_mode & 0o022 != 0);
    if !may_be_planted || reached.is_some_and(|reached| reached.st_uid == link.st_uid) {
        return Ok(());
    }
    let cause = format!(
        "Refusing to follow the link '{}', which belongs to user {} and leads to what does not",
        name.display(),
        link.st_uid
    );
    Err(io::Error::new(ErrorKind::PermissionDenied, cause))
}

fn is_magic(path: &Path) -> bool {
    MAGIC.iter().any(|start| path.starts_with(start))
}
