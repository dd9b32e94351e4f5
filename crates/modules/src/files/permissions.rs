//! The owner and the mode that a file should have.

use std::fmt;
use std::fs::DirBuilder;
use std::io::{self, ErrorKind};
use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::Path;

use rustix::fs::{self as at, AtFlags, CWD, FileType, Gid, OFlags, Stat, Uid};
use rustix::io::Errno;
use rustix::process::{getegid, geteuid};
use saltire_value::{Map, Value, python};

use super::tree::Pinned;
use super::{Account, normalize};
use crate::error::os_error;
use crate::{Context, Error, Result};

/// Permission bits. They are shown as Salt shows them: `0644`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Mode(pub(crate) u32);

impl Mode {
    /// Reads the digits of text or of a number as octal.
    pub(crate) fn parse(written: Option<&Value>) -> Result<Option<Self>> {
        let Some(text) = written.filter(|mode| !mode.is_null()).map(python::str) else {
            return Ok(None);
        };
        let digits = format!("0{}", text.trim_matches(['"', '\'']).trim_start_matches("0o"));
        match u32::from_str_radix(&digits, 8) {
            Ok(bits @ ..=0o7777) => Ok(Some(Self(bits))),
            _ => Err(Error::Invocation(format!(
                "Invalid mode '{text}': it must be up to four octal digits, such as '0644'"
            ))),
        }
    }

    pub(crate) fn of(st_mode: u32) -> Self {
        Self(st_mode & 0o7777)
    }

    /// For the folder of a file with this mode: whoever may use the file may enter.
    pub(crate) fn for_folder(self) -> Self {
        let entries = [0o700, 0o070, 0o007].into_iter().filter(|class| self.0 & class != 0);
        Self(entries.fold(self.0 & 0o777, |bits, class| bits | (class & 0o111)))
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:04o}", self.0)
    }
}

/// A file, by its name in a folder that is open, so that no link higher up can lead elsewhere.
#[derive(Clone, Copy)]
pub(crate) struct Entry<'a> {
    pub(crate) folder: BorrowedFd<'a>,
    pub(crate) name: &'a Path,
    /// Whether a link stands for what it points to.
    pub(crate) follow: bool,
}

impl<'a> Entry<'a> {
    pub(crate) fn at(path: &'a Path, follow: bool) -> Self {
        Self { folder: CWD, name: path, follow }
    }

    /// A broken link stands for itself.
    pub(crate) fn stat(self) -> io::Result<Stat> {
        let followed = self.follow.then(|| at::statat(self.folder, self.name, AtFlags::empty()));
        let own = || at::statat(self.folder, self.name, AtFlags::SYMLINK_NOFOLLOW);
        Ok(followed.and_then(|found| found.ok()).map_or_else(own, Ok)?)
    }

    pub(crate) fn open(self, flags: OFlags) -> io::Result<OwnedFd> {
        let links = if self.follow { OFlags::empty() } else { OFlags::NOFOLLOW };
        Ok(at::openat(self.folder, self.name, flags | links | OFlags::CLOEXEC, at::Mode::empty())?)
    }

    /// `held` is this entry, opened for its path alone, which `fchmod` does not take.
    fn chmod(self, held: &OwnedFd, Mode(bits): Mode) -> io::Result<()> {
        let mode = at::Mode::from_raw_mode(bits);
        match at::chmod(format!("/proc/self/fd/{}", held.as_raw_fd()), mode) {
            Err(Errno::NOENT) => Ok(at::fchmod(
                self.open(OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY)?,
                mode,
            )?),
            done => Ok(done?),
        }
    }
}

pub(crate) fn kind(stat: &Stat) -> FileType {
    FileType::from_raw_mode(stat.st_mode)
}

/// What is `None` stays as it is.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Permissions {
    pub(crate) user: Option<Account>,
    pub(crate) group: Option<Account>,
    pub(crate) mode: Option<Mode>,
}

impl Permissions {
    /// From the arguments as they were written. The user and the group need not exist.
    pub(crate) fn new(
        context: &Context,
        user: Option<&Value>,
        group: Option<&Value>,
        mode: Option<&Value>,
    ) -> Result<Self> {
        let (user, group) = (Account::user(context, user)?, Account::group(context, group)?);
        Ok(Self { user, group, mode: Mode::parse(mode)? })
    }

    /// Those that a file has.
    pub(crate) fn of(stat: &Stat) -> Self {
        Self::default().or_of(stat)
    }

    /// These, with a file's own for what they leave open.
    #[must_use]
    pub(crate) fn or_of(&self, stat: &Stat) -> Self {
        Self {
            user: self.user.clone().or(Some(Account::numbered(stat.st_uid))),
            group: self.group.clone().or(Some(Account::numbered(stat.st_gid))),
            mode: self.mode.or(Some(Mode::of(stat.st_mode))),
        }
    }

    #[must_use]
    pub(crate) fn with_mode(&self, mode: Option<Mode>) -> Self {
        Self { mode, ..self.clone() }
    }

    pub(crate) fn uid(&self) -> Option<u32> {
        self.user.as_ref()?.id
    }

    pub(crate) fn gid(&self) -> Option<u32> {
        self.group.as_ref()?.id
    }

    /// Fails if the user or the group does not exist. In a dry run, an earlier state might have made it.
    pub(crate) fn require_accounts(&self, is_dry_run: bool) -> Result<()> {
        let missing = |account: &Option<Account>| account.clone().filter(|one| one.id.is_none());
        let user = missing(&self.user).map(|user| format!("User {user} is not available "));
        let group = missing(&self.group).map(|group| format!("Group {group} is not available"));
        let message: String = user.into_iter().chain(group).collect();
        if !message.is_empty() {
            if !is_dry_run {
                return Err(Error::Execution(message));
            }
            tracing::warn!("{message}");
        }
        Ok(())
    }

    /// Those of these that a file lacks. A link has no mode.
    #[must_use]
    pub(crate) fn lacking(&self, stat: &Stat) -> Self {
        let mode = (kind(stat) != FileType::Symlink).then(|| Mode::of(stat.st_mode));
        self.other_than(stat.st_uid, stat.st_gid, mode)
    }

    /// Those that a file would lack if we made it in `folder` with `mode`.
    #[must_use]
    pub(crate) fn lacking_at_birth(&self, folder: &Path, mode: Mode) -> Self {
        let passes_group_on = |folder: &Stat| folder.st_mode & at::Mode::SGID.bits() != 0;
        let inherited = at::stat(folder).ok().filter(passes_group_on).map(|folder| folder.st_gid);
        self.other_than(geteuid().as_raw(), inherited.unwrap_or(getegid().as_raw()), Some(mode))
    }

    fn other_than(&self, uid: u32, gid: u32, mode: Option<Mode>) -> Self {
        Self {
            user: self.user.clone().filter(|user| user.id != Some(uid)),
            group: self.group.clone().filter(|group| group.id != Some(gid)),
            mode: self.mode.filter(|wanted| mode.is_some_and(|mode| mode != *wanted)),
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// As a state's changes: `user`, `group` and `mode`.
    pub(crate) fn to_changes(&self) -> Map {
        let written = |account: &Option<Account>| account.as_ref().map(|one| one.written.clone());
        let mode = self.mode.map(|mode| mode.to_string().into());
        let all = [("user", written(&self.user)), ("group", written(&self.group)), ("mode", mode)];
        all.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
    }

    /// Gives these to a file, and returns the ones that it lacked. Unless there is a mode, a new
    /// owner costs a program its set-id bits.
    pub(crate) fn enforce(&self, entry: Entry) -> io::Result<Self> {
        let seen = entry.stat()?;
        if self.lacking(&seen).is_empty() {
            return Ok(Self::default());
        }
        let entry = Entry { follow: entry.follow && kind(&seen) != FileType::Symlink, ..entry };
        let held = entry.open(OFlags::PATH)?;
        let stat = at::fstat(&held)?;
        let lacking = self.lacking(&stat);
        if lacking.user.is_some() || lacking.group.is_some() {
            if let Some(Mode(wanted)) = lacking.mode {
                // The new owners get nothing from the old mode, nor the old ones from the new.
                entry.chmod(&held, Mode::of(wanted & stat.st_mode))?;
            }
            let (uid, gid) = (self.uid().map(Uid::from_raw), self.gid().map(Gid::from_raw));
            at::chownat(&held, "", uid, gid, AtFlags::EMPTY_PATH)?;
        }
        if let Some(mode) = self.mode.filter(|_| kind(&stat) != FileType::Symlink) {
            entry.chmod(&held, mode)?;
        }
        let refused = self.lacking(&at::fstat(&held)?).to_changes();
        match refused.iter().next().map(|(what, value)| (python::str(what), python::str(value))) {
            Some((what, value)) => {
                Err(io::Error::other(format!("Failed to change {what} to {value}")))
            }
            None => Ok(lacking),
        }
    }

    /// The same, by path. A link is not followed unless `follow` is set.
    pub(crate) fn enforce_on(&self, path: &Path, follow: bool) -> Result<Self> {
        let pinned =
            if follow && path.exists() { Pinned::target(path) } else { Pinned::name(path) };
        pinned.and_then(|pinned| self.enforce(pinned.entry())).map_err(Error::on(path))
    }
}

/// A temporary folder that nobody else can enter.
pub(crate) fn private_folder() -> Result<tempfile::TempDir> {
    let folder = tempfile::Builder::new().permissions(PermissionsExt::from_mode(0o700)).tempdir();
    folder.map_err(Error::during("Cannot make a temporary folder"))
}

/// Makes a folder, and those above it that are missing, each with `permissions`.
pub(crate) fn make_folders(folder: &Path, permissions: &Permissions) -> Result<()> {
    let folder = normalize(folder);
    let is_missing = |path: &&Path| !path.as_os_str().is_empty() && !path.is_dir();
    let missing: Vec<_> = folder.ancestors().take_while(is_missing).collect();
    for path in missing.into_iter().rev() {
        let first_mode = if permissions.mode.is_some() { 0o700 } else { 0o777 };
        let make = |pinned: Pinned| DirBuilder::new().mode(first_mode).create(pinned.path());
        match Pinned::name(path).and_then(make) {
            Ok(()) => drop(permissions.enforce_on(path, false)?),
            // A parallel state came first.
            Err(error) if error.kind() == ErrorKind::AlreadyExists && path.is_dir() => {}
            Err(error) => return Err(Error::Execution(os_error(&error, path))),
        }
    }
    Ok(())
}
