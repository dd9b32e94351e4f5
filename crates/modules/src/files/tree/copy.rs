//! Copying and moving files and folders.

use std::fs::{File, Permissions as Bits};
use std::io::{self, ErrorKind};
use std::os::fd::AsFd;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use rustix::fs::{self as at, AtFlags, FileType, OFlags, Stat, Timespec, Timestamps};

use super::{Pinned, inside, list, remove, remove_path};
use crate::files::replace::copy_attributes;
use crate::files::{Entry, Permissions, kind};
use crate::{Error, Result};

/// Copies what `source` leads to, and only then puts the copy in the place of whatever is at `dest`.
///
/// All of it goes to the owners in `permissions`, and its top gets the mode there. Otherwise a file
/// keeps its mode, and a folder and all in it their times and extended attributes as well.
pub(crate) fn copy(source: &Path, dest: &Path, permissions: &Permissions) -> Result<()> {
    let pinned = Pinned::target(source).map_err(Error::on(source))?;
    let is_folder = kind(&pinned.entry().stat().map_err(Error::on(source))?) == FileType::Directory;
    let real = source.canonicalize().map_err(Error::on(source))?;
    Copier { owners: Some(permissions), is_faithful: is_folder }.run(pinned.entry(), &real, dest)
}

/// Moves `source` to `dest`, in the place of whatever is there. Between file systems it is copied,
/// with its owners, and then removed.
pub(crate) fn relocate(source: &Path, dest: &Path) -> Result<()> {
    let source = std::path::absolute(source).map_err(Error::on(source))?;
    let source = source.components().as_path();
    let pinned = Pinned::name(source).map_err(Error::on(source))?;
    match rename_over(pinned.entry(), Some(source), dest) {
        Err(error) if error.kind() == ErrorKind::CrossesDevices => {
            Copier { owners: None, is_faithful: true }.run(pinned.entry(), source, dest)?;
            remove_path(source)
        }
        moved => moved.map_err(Error::on(dest)),
    }
}

/// Only what a rename cannot replace is removed first.
fn rename_over(source: Entry, source_path: Option<&Path>, dest: &Path) -> io::Result<()> {
    use ErrorKind::{AlreadyExists, DirectoryNotEmpty, IsADirectory, NotADirectory};
    let dest = dest.components().as_path();
    let pinned = Pinned::name(dest)?;
    let to = pinned.entry();
    let rename =
        || Ok::<_, io::Error>(at::renameat(source.folder, source.name, to.folder, to.name)?);
    match rename().map_err(|error| (error.kind(), error)) {
        Err((AlreadyExists | DirectoryNotEmpty | IsADirectory | NotADirectory, error)) => {
            // The kernel says the same of a folder that holds the source.
            if source_path.is_some_and(|source| holds(dest, source)) {
                return Err(error);
            }
            remove(to)?;
            rename()
        }
        renamed => renamed.map_err(|(_, error)| error),
    }
}

fn holds(folder: &Path, path: &Path) -> bool {
    let above = path.parent().and_then(|above| above.canonicalize().ok());
    let folder = folder.canonicalize().ok().filter(|_| !folder.is_symlink());
    above.zip(folder).is_some_and(|(above, folder)| above.starts_with(folder))
}

struct Copier<'a> {
    /// `None` keeps each file's own.
    owners: Option<&'a Permissions>,
    /// Whether to keep times and extended attributes.
    is_faithful: bool,
}

impl Copier<'_> {
    fn run(&self, source: Entry, source_path: &Path, dest: &Path) -> Result<()> {
        let staged = || {
            if holds(dest, source_path) || holds(source_path, dest) {
                return Err(io::Error::other("One lies inside the other"));
            }
            let pinned = Pinned::name(dest.components().as_path())?;
            let beside = pinned.path();
            // Nobody else can reach the copy until it has its owners and its modes.
            let room = tempfile::Builder::new()
                .prefix(".saltire-")
                .permissions(Bits::from_mode(0o700))
                .tempdir_in(beside.parent().unwrap_or(&beside))?;
            let held = Entry::at(room.path(), false).open(OFlags::RDONLY | OFlags::DIRECTORY)?;
            let copy = inside(&held, Path::new("copy"));
            self.copy(source, copy, 0)?;
            rename_over(copy, None, dest)
        };
        staged().map_err(Error::on(dest))
    }

    fn copy(&self, from: Entry, to: Entry, depth: usize) -> io::Result<()> {
        let (stat, files) = match kind(&from.stat()?) {
            FileType::Directory => self.copy_folder(from, to, depth)?,
            FileType::RegularFile => copy_file(from, to)?,
            FileType::Symlink => {
                let target = at::readlinkat(from.folder, from.name, Vec::new())?;
                at::symlinkat(&target, to.folder, to.name)?;
                (from.stat()?, None)
            }
            _ => return Err(not_plain(from)),
        };
        if let Some((original, copy)) = files.filter(|_| self.is_faithful) {
            // The other file system may have none, or fewer kinds.
            if let Err(error) = copy_attributes(&original, &copy) {
                tracing::warn!("{} loses extended attributes: {error}", from.name.display());
            }
            at::utimensat(to.folder, to.name, &times_of(&stat), AtFlags::SYMLINK_NOFOLLOW)?;
        }
        let own = Permissions::of(&stat);
        let wanted = match self.owners {
            Some(owners) => owners.with_mode(owners.mode.filter(|_| depth == 0).or(own.mode)),
            None => own,
        };
        wanted.enforce(to).map(drop)
    }

    fn copy_folder(&self, from: Entry, to: Entry, depth: usize) -> io::Result<Copied> {
        let (original, names) = list(from, depth)?.ok_or_else(|| not_plain(from))?;
        at::mkdirat(to.folder, to.name, at::Mode::RWXU)?;
        let copy = to.open(OFlags::RDONLY | OFlags::DIRECTORY)?;
        for name in &names {
            self.copy(inside(&original, name), inside(&copy, name), depth + 1)?;
        }
        Ok((at::fstat(original.as_fd())?, Some((original.into(), copy.into()))))
    }
}

/// The state of the original that was opened, and unless it is a link, that and its copy.
type Copied = (Stat, Option<(File, File)>);

fn copy_file(from: Entry, to: Entry) -> io::Result<Copied> {
    let mut original = File::from(from.open(OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY)?);
    let stat = at::fstat(&original)?;
    if kind(&stat) != FileType::RegularFile {
        return Err(not_plain(from));
    }
    let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
    let private = at::Mode::RUSR | at::Mode::WUSR;
    let mut copy = File::from(at::openat(to.folder, to.name, flags, private)?);
    io::copy(&mut original, &mut copy)?;
    Ok((stat, Some((original, copy))))
}

fn not_plain(entry: Entry) -> io::Error {
    io::Error::other(format!("{} is not a file, a folder or a link", entry.name.display()))
}

fn times_of(stat: &Stat) -> Timestamps {
    Timestamps {
        last_access: Timespec { tv_sec: stat.st_atime, tv_nsec: stat.st_atime_nsec as _ },
        last_modification: Timespec { tv_sec: stat.st_mtime, tv_nsec: stat.st_mtime_nsec as _ },
    }
}
