//! Giving a file new content, all of it or none.

use std::env;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Seek};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::Path;

use rustix::fs::{
    FallocateFlags, OFlags, XattrFlags, fgetxattr, flistxattr, fremovexattr, fsetxattr,
};
use rustix::io::Errno;
use tempfile::NamedTempFile;

use super::tree::Pinned;
use super::{Mode, Permissions};
use crate::error::os_error;
use crate::{Error, Result};

/// The kernel's limit on the links in one path.
pub(crate) const MAX_LINKS: usize = 40;

/// The kernel's limit on an extended attribute, and on the list of them.
const MAX_ATTRIBUTE: usize = 65_536;

const ACL: &[u8] = b"system.posix_acl_access";

/// Has `write` fill a temporary file, which takes the place of `dest` only if that succeeds.
///
/// The result is that of writing in place: links are followed, and a file keeps its owner, its
/// extended attributes and, unless `mode` is given, its mode. Where no new file could stand in for
/// the old (a device, a mount point, a file with several names), the finished content is copied in.
pub(crate) fn replace(
    dest: &Path,
    mode: Option<u32>,
    write: impl FnOnce(&mut File) -> Result<()>,
) -> Result<()> {
    let permissions = Permissions { mode: mode.map(Mode::of), ..Permissions::default() };
    Replacement::run(dest, &permissions, Reach::Content, write)
}

/// The same, but it is the name that gets a new file: a link there is replaced, and other names of
/// the old file keep the old content. The file has `permissions` before anyone else can open it.
pub(crate) fn install(
    dest: &Path,
    permissions: &Permissions,
    write: impl FnOnce(&mut File) -> Result<()>,
) -> Result<()> {
    Replacement::run(dest, permissions, Reach::Name, write)
}

/// Has `make` make a link beside `path`, which then takes its place.
pub(crate) fn put_in_place(path: &Path, make: impl FnMut(&Path) -> io::Result<()>) -> Result<()> {
    let pinned = Pinned::name(path).map_err(Error::on(path))?;
    let held = pinned.path();
    let made =
        tempfile::Builder::new().prefix(".saltire-").make_in(held.parent().unwrap_or(&held), make);
    made.and_then(|link| Ok(link.persist(&held)?)).map_err(Error::on(path))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    Content,
    Name,
}

struct Replacement<'a> {
    old: Option<Metadata>,
    permissions: &'a Permissions,
    staged: NamedTempFile,
    /// After `staged`, which needs it in order to clean up.
    dest: Pinned,
    written: &'a Path,
    can_rename: bool,
}

impl<'a> Replacement<'a> {
    fn run(
        dest: &'a Path,
        permissions: &'a Permissions,
        reach: Reach,
        write: impl FnOnce(&mut File) -> Result<()>,
    ) -> Result<()> {
        let failed = |error| Error::Execution(os_error(&error, dest));
        let mut replacement = Self::begin(dest, permissions, reach).map_err(failed)?;
        write(replacement.staged.as_file_mut())?;
        replacement.commit().map_err(failed)
    }

    fn begin(written: &'a Path, permissions: &'a Permissions, reach: Reach) -> io::Result<Self> {
        let pinned =
            if reach == Reach::Name { Pinned::name(written) } else { Pinned::target(written) }?;
        let dest = pinned.path();
        // A new file takes after what a link leads to, but never after what a user may not have.
        let old = match Pinned::target(written).and_then(|old| old.metadata()) {
            Err(error) if error.kind() == ErrorKind::PermissionDenied && reach == Reach::Name => {
                None
            }
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            found => Some(found?),
        };
        let old = old.filter(|old| reach == Reach::Content || old.is_file());
        let is_special = old.as_ref().is_some_and(|old| !old.is_file());
        // Until it has its final mode, nobody else may open it. A plain new file has that at once.
        let first_mode = if old.is_none() && permissions.mode.is_none() { 0o666 } else { 0o600 };
        let stage = |folder: &Path| {
            let mut options = File::options();
            options.read(true).write(true).create_new(true).mode(first_mode);
            tempfile::Builder::new().prefix(".saltire-").make_in(folder, |path| options.open(path))
        };
        let beside = (!is_special).then(|| stage(dest.parent().unwrap_or(&dest)));
        let beside = beside
            .filter(|staged| old.is_none() || !staged.as_ref().is_err_and(is_closed_to_new_files));
        let has_one_name = old.as_ref().is_none_or(|old| old.nlink() == 1);
        let can_rename = beside.is_some() && (has_one_name || reach == Reach::Name);
        let staged = beside.unwrap_or_else(|| stage(&env::temp_dir()))?;
        Ok(Self { old, permissions, staged, dest: pinned, written, can_rename })
    }

    fn commit(mut self) -> io::Result<()> {
        match self.can_rename.then(|| self.dress()) {
            Some(Ok(())) => {
                if self.old.is_some() {
                    // Or a crash could leave neither the old content nor the new.
                    self.staged.as_file().sync_all()?;
                }
                match self.staged.persist(self.dest.path()) {
                    Err(refused) if refused.error.kind() == ErrorKind::ResourceBusy => {
                        self.staged = refused.file
                    }
                    renamed => return Ok(renamed.map(drop)?),
                }
            }
            Some(Err(error)) if self.old.is_none() => return Err(error),
            _ => {}
        }
        let entry = self.dest.entry();
        if self.old.is_some_and(|old| old.is_file()) {
            self.permissions.enforce(entry)?;
        }
        overwrite(File::from(entry.open(OFlags::WRONLY)?), self.staged.as_file_mut())
    }

    /// Gives the new file its owner, its attributes and, last of all, its mode.
    fn dress(&self) -> io::Result<()> {
        let (file, old) = (self.staged.as_file(), self.old.as_ref());
        let uid = self.permissions.uid().or(old.map(Metadata::uid));
        let gid = self.permissions.gid().or(old.map(Metadata::gid));
        if uid.or(gid).is_some() {
            fchown(file, uid, gid)?;
        }
        if old.is_some() {
            let old =
                Pinned::target(self.written)?.entry().open(OFlags::RDONLY | OFlags::NONBLOCK)?;
            copy_attributes(&old.into(), file)?;
        }
        let mode = self.permissions.mode.or(old.map(|old| Mode::of(old.mode())));
        mode.map_or(Ok(()), |Mode(bits)| file.set_permissions(fs::Permissions::from_mode(bits)))
    }
}

/// Claims the room first, so that a full disk leaves the old content whole.
fn overwrite(mut file: File, content: &mut File) -> io::Result<()> {
    let length = content.metadata()?.len();
    let claim = rustix::fs::fallocate(&file, FallocateFlags::KEEP_SIZE, 0, length);
    if let Err(full @ (Errno::NOSPC | Errno::DQUOT)) = claim {
        return Err(full.into());
    }
    content.rewind()?;
    io::copy(content, &mut file)?;
    if file.metadata()?.len() > length { file.set_len(length) } else { Ok(()) }
}

fn is_closed_to_new_files(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem | ErrorKind::NotFound
    )
}

/// Gives `file` the extended attributes of the old one: ACLs and SELinux labels are those.
pub(super) fn copy_attributes(old: &File, file: &File) -> io::Result<()> {
    // What it inherited from its folder, the old file may not have had. Mostly there is none.
    let _ = fremovexattr(file, ACL);
    let (mut names, mut value) = (vec![0; MAX_ATTRIBUTE], vec![0; MAX_ATTRIBUTE]);
    // A file system without attributes says so with an error.
    let length = flistxattr(old, &mut names[..]).unwrap_or(0);
    // These vouch for the old content, and a write in place would have dropped or renewed them.
    let stale = [&b""[..], b"security.capability", b"security.ima", b"security.evm"];
    for name in names[..length].split(|byte| *byte == 0).filter(|name| !stale.contains(name)) {
        let length = fgetxattr(old, name, &mut value[..])?;
        if name == ACL {
            close_acl(&mut value[..length]);
        }
        fsetxattr(file, name, &value[..length], XattrFlags::empty())?;
    }
    Ok(())
}

/// Empties an ACL's entries for the mask and for others. They mirror the mode, which is set later
/// and may be stricter than the old one.
fn close_acl(acl: &mut [u8]) {
    const MASK: u8 = 0x10;
    const OTHERS: u8 = 0x20;
    // After a version, each entry is a tag and rights of two bytes each, and an id.
    for entry in acl.get_mut(4..).unwrap_or_default().chunks_exact_mut(8) {
        if matches!(entry[0], MASK | OTHERS) {
            entry[2] = 0;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::os::unix::fs::symlink;

    use super::*;

    fn put(dest: &Path, mode: Option<u32>, content: &str) {
        replace(dest, mode, |file| {
            file.write_all(content.as_bytes()).map_err(Error::during("test"))
        })
        .unwrap();
    }

    #[test]
    fn a_failure_leaves_the_old_content_and_no_litter() {
        let scratch = tempfile::tempdir().unwrap();
        let dest = scratch.path().join("file");
        put(&dest, None, "old");
        let half_written = replace(&dest, None, |file| {
            file.write_all(b"ne").unwrap();
            Err(Error::Execution("cut off".to_owned()))
        });
        assert_eq!(half_written.unwrap_err().to_string(), "cut off");
        assert_eq!(fs::read_to_string(&dest).unwrap(), "old");
        assert_eq!(fs::read_dir(&scratch).unwrap().count(), 1);
    }

    #[test]
    fn nobody_else_can_open_the_content_before_it_has_its_mode() {
        let scratch = tempfile::tempdir().unwrap();
        let dest = scratch.path().join("file");
        for (wanted, outcome) in [(Some(0o644), 0o644), (Some(0o640), 0o640), (None, 0o640)] {
            let permissions = Permissions::default().with_mode(wanted.map(Mode));
            install(&dest, &permissions, |file| {
                assert_eq!(file.metadata().unwrap().mode() & 0o077, 0);
                Ok(())
            })
            .unwrap();
            assert_eq!(dest.metadata().unwrap().mode() & 0o777, outcome);
        }
    }

    #[test]
    fn links_and_modes_are_as_after_a_write_in_place() {
        let scratch = tempfile::tempdir().unwrap();
        let [file, soft, hard] = ["file", "soft", "hard"].map(|name| scratch.path().join(name));
        symlink("file", &soft).unwrap();
        put(&soft, Some(0o100_751), "one");
        let first = fs::metadata(&file).unwrap();
        put(&soft, None, "two");
        let second = fs::metadata(&file).unwrap();
        assert!(soft.is_symlink() && first.ino() != second.ino());
        assert_eq!((first.mode(), second.mode()), (0o100_751, 0o100_751));

        fs::hard_link(&file, &hard).unwrap();
        put(&file, None, "3");
        assert_eq!(fs::read_to_string(&hard).unwrap(), "3");
    }
}
