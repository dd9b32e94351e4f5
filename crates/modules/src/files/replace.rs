//! Giving a file new content, all of it or none.

use std::env;
use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, ErrorKind, Seek};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use rustix::fs::{XattrFlags, fsetxattr, getxattr, listxattr};
use tempfile::NamedTempFile;

use crate::error::os_error;
use crate::{Error, Result};

/// The kernel's limit on the links in one path.
const MAX_LINKS: usize = 40;

/// The kernel's limit on an extended attribute, and on the list of them.
const MAX_ATTRIBUTE: usize = 65_536;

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
    let failed = |error| Error::Execution(os_error(&error, dest));
    let mut replacement = Replacement::begin(dest, mode).map_err(failed)?;
    write(replacement.staged.as_file_mut())?;
    replacement.commit().map_err(failed)
}

struct Replacement {
    dest: PathBuf,
    old: Option<Metadata>,
    mode: Option<Permissions>,
    staged: NamedTempFile,
    can_rename: bool,
}

impl Replacement {
    fn begin(dest: &Path, mode: Option<u32>) -> io::Result<Self> {
        let old = match fs::metadata(dest) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            found => Some(found?),
        };
        let is_special = old.as_ref().is_some_and(|old| !old.is_file());
        let dest = if is_special { dest.to_owned() } else { follow_links(dest) };
        // Until it has its final mode, nobody else may open it. A plain new file has that at once.
        let first_mode = if old.is_none() && mode.is_none() { 0o666 } else { 0o600 };
        let stage = |folder: &Path| {
            let mut builder = tempfile::Builder::new();
            builder
                .prefix(".saltire-")
                .permissions(Permissions::from_mode(first_mode))
                .tempfile_in(folder)
        };
        let beside = (!is_special).then(|| stage(dest.parent().unwrap_or(&dest)));
        let beside = beside
            .filter(|staged| old.is_none() || !staged.as_ref().is_err_and(is_closed_to_new_files));
        let can_rename = beside.is_some() && old.as_ref().is_none_or(|old| old.nlink() == 1);
        let staged = beside.unwrap_or_else(|| stage(&env::temp_dir()))?;
        let mode = mode.map(|mode| Permissions::from_mode(mode & 0o7777));
        Ok(Self { dest, old, mode, staged, can_rename })
    }

    fn commit(self) -> io::Result<()> {
        let Self { dest, old, mode, mut staged, can_rename } = self;
        let file = staged.as_file();
        if can_rename && old.as_ref().is_none_or(|old| resemble(file, &dest, old).is_ok()) {
            if let Some(mode) = mode.clone().or(old.as_ref().map(Metadata::permissions)) {
                file.set_permissions(mode)?;
            }
            if old.is_some() {
                // Or a crash could leave neither the old content nor the new.
                file.sync_all()?;
            }
            match staged.persist(&dest) {
                Err(refused) if refused.error.kind() == ErrorKind::ResourceBusy => {
                    staged = refused.file
                }
                renamed => return Ok(renamed.map(drop)?),
            }
        }
        let mut file = File::create(&dest)?;
        if let Some(mode) = mode.filter(|_| old.is_some_and(|old| old.is_file())) {
            file.set_permissions(mode)?;
        }
        staged.rewind()?;
        io::copy(&mut staged, &mut file).map(drop)
    }
}

fn is_closed_to_new_files(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem | ErrorKind::NotFound
    )
}

/// The file that a write to `path` would reach, whether or not it exists yet.
fn follow_links(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let Ok(target) = fs::read_link(&path) else { break };
        path.pop();
        path.push(target);
    }
    path
}

/// Gives `file` the owner of the old one, and its attributes: ACLs and SELinux labels are those.
fn resemble(file: &File, old_path: &Path, old: &Metadata) -> io::Result<()> {
    fchown(file, Some(old.uid()), Some(old.gid()))?;
    let (mut names, mut value) = (vec![0; MAX_ATTRIBUTE], vec![0; MAX_ATTRIBUTE]);
    // A file system without attributes says so with an error.
    let length = listxattr(old_path, &mut names[..]).unwrap_or(0);
    // These vouch for the old content, and a write in place would have dropped or renewed them.
    let stale = [&b""[..], b"security.capability", b"security.ima", b"security.evm"];
    for name in names[..length].split(|byte| *byte == 0).filter(|name| !stale.contains(name)) {
        let length = getxattr(old_path, name, &mut value[..])?;
        fsetxattr(file, name, &value[..length], XattrFlags::empty())?;
    }
    Ok(())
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
