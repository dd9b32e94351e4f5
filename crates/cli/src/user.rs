//! Taking on the account that the `user` option names.

use std::ffi::CString;

use nix::unistd::{self, Uid, User};

use crate::flags::Failure;

/// Salt's exit code for a user that it cannot become.
const NO_USER: u8 = 67;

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
        .map_err(|error| refusal(error.desc()))
}
