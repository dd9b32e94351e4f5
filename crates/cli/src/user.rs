//! Taking on the account that the `user` option names.

use std::ffi::CString;
use std::fs::{DirBuilder, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, fchown, lchown};
use std::path::Path;

use nix::sys::stat::{self, Mode};
use nix::unistd::{self, Uid, User};
use saltire_config::{CommonConfig, LogLevel, disk, host};

use crate::flags::Failure;

/// Salt's exit code for a user that it cannot become.
const NO_USER: u8 = 67;

/// Who has started this command, under Salt's name for them.
pub fn invoker() -> String {
    saltire_client::sudo_user().unwrap_or_else(|| host::user_name(Uid::current()))
}

/// Gives up this process's identity for good, unless it is `name` already.
pub fn become_user(name: &str) -> Result<(), Failure> {
    // A uid that has no account goes by its number.
    if name == Uid::effective().to_string() {
        return Ok(());
    }
    let refusal =
        |cause: &str| Failure::with_code(NO_USER, format!("Cannot run as '{name}': {cause}"));
    let user = User::from_name(name).ok().flatten().ok_or_else(|| refusal("no such user"))?;
    if user.uid == Uid::effective() {
        return Ok(());
    }
    unistd::initgroups(&CString::new(name)?, user.gid)
        .and_then(|()| unistd::setgid(user.gid))
        .and_then(|()| unistd::setuid(user.uid))
        .map_err(|error| refusal(error.desc()))?;
    Ok(saltire_minion::service::manager::move_in(&user)?)
}

/// As root, makes those of a daemon's folders and its log that are missing, for its user, who may
/// be unable to. What exists already never changes hands.
pub fn make_room(config: &CommonConfig) -> io::Result<()> {
    let Some(user) = dependent_user(config) else { return Ok(()) };
    let mut folders =
        [(&config.pki_dir, 0o700), (&config.cachedir, 0o750), (&config.sock_dir, 0o750)];
    // One may lie inside another, which must not be made as a mere parent.
    folders.sort();
    folders.into_iter().try_for_each(|(folder, mode)| make_folder_for(&user, folder, mode))?;

    let is_quiet = config.log_level_logfile.unwrap_or(config.log_level) == LogLevel::Quiet;
    if !is_quiet && !config.log_file.to_string_lossy().contains("://") {
        // The logger warns if it then has no file.
        make_log_for(&user, &config.log_file).ok();
    }
    Ok(())
}

/// The same for a syndic's keys, which are in the minion's folder.
pub fn make_room_for_keys(config: &CommonConfig, folder: &Path) -> io::Result<()> {
    dependent_user(config).map_or(Ok(()), |user| make_folder_for(&user, folder, 0o700))
}

/// The daemon's user, if this process is root and that user is not.
fn dependent_user(config: &CommonConfig) -> Option<User> {
    let user = User::from_name(&config.user).ok()??;
    (Uid::effective().is_root() && !user.uid.is_root()).then_some(user)
}

fn make_folder_for(user: &User, folder: &Path, mode: u32) -> io::Result<()> {
    // Whatever root's umask, the user must be able to pass through the parents.
    let umask = stat::umask(Mode::S_IWGRP | Mode::S_IWOTH);
    let parents = folder.parent().map_or(Ok(()), std::fs::create_dir_all);
    stat::umask(umask);
    parents.map_err(disk::at(folder))?;
    match DirBuilder::new().mode(mode).create(folder) {
        Ok(()) => lchown(folder, Some(user.uid.as_raw()), Some(user.gid.as_raw())),
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
        Err(error) => Err(error),
    }
    .map_err(disk::at(folder))
}

fn make_log_for(user: &User, log: &Path) -> io::Result<()> {
    log.parent().map_or(Ok(()), |folder| make_folder_for(user, folder, 0o750))?;
    let file = File::options().append(true).create_new(true).mode(0o640).open(log)?;
    fchown(file, Some(user.uid.as_raw()), Some(user.gid.as_raw()))
}
