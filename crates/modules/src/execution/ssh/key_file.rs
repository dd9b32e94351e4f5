//! Files of keys, which root edits in folders that their users control.

use std::fs::{self, Metadata};
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use nix::unistd::{Uid, User};
use rustix::fs::mkdirat;
use rustix::io::Errno;

use crate::files::{Account, Entry, Mode, Permissions, install, tree::vet};
use crate::{Error, Result, system};

/// No user can make the minion read more than this.
const MAX_SIZE: u64 = 64 << 20;

/// Keeps `parallel` states from undoing each other's changes.
static EDITING: Mutex<()> = Mutex::new(());

/// It is never reached through a link by which a user could lead root to another's files.
pub(super) struct KeyFile {
    pub(super) path: PathBuf,
    pub(super) content: Vec<u8>,
    /// Where it really is, if it exists, and what it is like.
    found: Option<(PathBuf, Metadata)>,
    _turn: MutexGuard<'static, ()>,
}

/// A path to what `held` is, whatever becomes of `path`. A chroot may have no `/proc` to give one.
fn through(held: &OwnedFd, path: &Path) -> PathBuf {
    let direct = PathBuf::from(format!("/proc/self/fd/{}", held.as_raw_fd()));
    if direct.exists() { direct } else { path.to_owned() }
}

/// Those of a file that belongs to `user`, as far as we may give it away.
pub(super) fn owned_by(user: Option<&User>) -> Permissions {
    let user = user.filter(|_| Uid::effective().is_root());
    Permissions {
        user: user.map(|user| Account::of_uid(user.uid.as_raw())),
        group: user.map(|user| Account::of_gid(user.gid.as_raw())),
        mode: None,
    }
}

impl KeyFile {
    pub(super) fn open(path: PathBuf) -> Result<Self> {
        let turn = EDITING.lock().unwrap_or_else(PoisonError::into_inner);
        let mut content = Vec::new();
        let read = |held: OwnedFd| {
            let direct = through(&held, &path);
            let metadata = fs::metadata(&direct)?;
            if !metadata.is_file() || metadata.len() > MAX_SIZE {
                return Err(io::Error::other("Not a regular file of at most 64 MiB"));
            }
            fs::File::open(&direct)?.take(MAX_SIZE).read_to_end(&mut content)?;
            Ok((fs::canonicalize(direct)?, metadata))
        };
        let found = vet(&path)?.map(read).transpose().map_err(Error::on(&path))?;
        Ok(Self { path, content, found, _turn: turn })
    }

    pub(super) fn exists(&self) -> bool {
        self.found.is_some()
    }

    /// Those that it has, if it exists.
    pub(super) fn permissions(&self) -> Option<Permissions> {
        self.found.as_ref().map(|(_, file)| Permissions {
            user: Some(Account::of_uid(file.uid())),
            group: Some(Account::of_gid(file.gid())),
            mode: Some(Mode::of(file.mode())),
        })
    }

    /// Gives it `content`. A missing folder is made for the same owner.
    pub(super) fn save(&self, content: &[u8], permissions: &Permissions) -> Result<()> {
        let path = self.found.as_ref().map_or(&self.path, |(real, _)| real);
        write(path, content, permissions)?;
        if !self.exists() {
            label(path);
        }
        Ok(())
    }

    /// Keeps the content that it had as `<path>.old`.
    pub(super) fn keep_old(&self) -> Result<()> {
        let permissions = self.permissions().unwrap_or_default();
        write(&self.path.with_added_extension("old"), &self.content, &permissions)
    }
}

fn write(path: &Path, content: &[u8], permissions: &Permissions) -> Result<()> {
    let failed = || Error::during(format!("Could not write to key file {}", path.display()));
    let (above, name) = halves(path)?;
    let folder =
        make_folder(above, &permissions.with_mode(permissions.mode.map(Mode::for_folder)))?;
    let fill = |file: &mut fs::File| file.write_all(content).map_err(Error::on(path));
    install(&through(&folder, above).join(name), permissions, fill).map_err(failed())
}

fn halves(path: &Path) -> Result<(&Path, &Path)> {
    let halves = path.parent().zip(path.file_name().map(Path::new));
    halves.ok_or_else(|| Error::Invocation(format!("'{}' must end in a name", path.display())))
}

fn make_folder(path: &Path, permissions: &Permissions) -> Result<OwnedFd> {
    if let Some(folder) = vet(path)? {
        return Ok(folder);
    }
    let (above, name) = halves(path)?;
    let above = make_folder(above, &Permissions::default())?;
    let first_mode = if permissions.mode.is_some() { 0o700 } else { 0o777 };
    match mkdirat(&above, name, rustix::fs::Mode::from_raw_mode(first_mode)) {
        Ok(()) => {
            permissions.enforce(Entry { folder: above.as_fd(), name, follow: false }).map(drop)
        }
        Err(Errno::EXIST) => Ok(()),
        Err(error) => Err(error.into()),
    }
    .map_err(Error::on(path))?;
    label(path);
    vet(path)?.ok_or_else(|| Error::on(path)(Errno::NOENT.into()))
}

/// Under SELinux, `sshd` cannot read a new file until it has its proper context.
fn label(path: &Path) {
    if system::installed("restorecon").next().is_some()
        && let Err(error) = system::run_checked("restorecon", &[&path.to_string_lossy()])
    {
        tracing::warn!("{error}");
    }
}
