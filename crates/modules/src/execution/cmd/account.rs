//! Running as another user, or in another group.

use std::ffi::{CString, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::process::Command;
use std::time::Duration;

use nix::unistd::{Gid, Uid, User, getgrouplist};

use super::credentials::Credentials;
use super::environment::Environment;
use super::process::{Ending, Process};
use crate::accounts::{find_group, find_user};
use crate::{Error, Result};

const LOGIN_TIMEOUT: Duration = Duration::from_secs(10);

/// Sets the environment apart from whatever the user's profile prints.
const MARKER: &[u8] = b"<<saltire-environment>>";
const PRINT_ENVIRONMENT: &str = r"printf '\0%s\0' '<<saltire-environment>>'; exec /usr/bin/env -0";

pub(super) fn user(name: &str) -> Result<User> {
    find_user(name)?.ok_or_else(|| Error::Execution(format!("User '{name}' is not available")))
}

pub(super) fn group(name: &str) -> Result<Gid> {
    let missing = || Error::Execution(format!("Group '{name}' is not available"));
    find_group(name)?.map(|group| group.gid).ok_or_else(missing)
}

pub(super) fn credentials(user: Option<&User>, gid: Option<Gid>) -> Result<Credentials> {
    let Some(user) = user.filter(|user| user.uid != Uid::effective()) else {
        return Ok(Credentials { gid, ..Credentials::default() });
    };
    let doing = format!("Cannot list the groups of '{}'", user.name);
    let name = CString::new(user.name.as_str()).map_err(Error::during(&doing))?;
    let groups = getgrouplist(&name, user.gid).map_err(Error::during(&doing))?;
    Ok(Credentials {
        uid: Some(user.uid),
        gid: gid.or(Some(user.gid)),
        groups: Some(groups),
        umask: None,
    })
}

/// What `user` has after logging in with `shell`. Salt goes on without it if it cannot be had.
pub(super) fn login_environment(user: &User, shell: Option<&str>) -> Environment {
    // `su` would ask anyone else for a password.
    if !Uid::effective().is_root() {
        return Environment::new();
    }
    let mut command = Command::new("su");
    command.args(shell.iter().flat_map(|shell| ["-s", shell]));
    command.args(["-l", "-c", PRINT_ENVIRONMENT, "--", &user.name]);
    let (input, timeout) = (Some(Vec::new()), Some(LOGIN_TIMEOUT));
    let cause = match (Process { command, input, merge_stderr: false, timeout }).run() {
        Ok((_, Ending::Exited { retcode: 0, stdout, .. })) => return parse(&stdout.bytes),
        Ok((_, Ending::Exited { stderr, .. })) => {
            String::from_utf8_lossy(&stderr.bytes).into_owned()
        }
        Ok((_, Ending::TimedOut)) => format!("logging in took over {LOGIN_TIMEOUT:?}"),
        Err(error) => format!("su: {error}"),
    };
    tracing::error!("Environment could not be retrieved for user '{}': {cause}", user.name);
    Environment::new()
}

fn parse(output: &[u8]) -> Environment {
    let entries = output.split(|byte| *byte == 0).skip_while(|entry| *entry != MARKER);
    let variable = |entry: &[u8]| {
        let mut halves = entry.splitn(2, |byte| *byte == b'=').map(OsStr::from_bytes);
        Some((halves.next()?.to_owned(), halves.next()?.to_owned()))
    };
    entries.filter_map(variable).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_profile_prints_is_not_taken_for_a_variable() {
        let output = [b"motd=hello\n\0", MARKER, b"\0A=b=c\nd\0"].concat();
        assert_eq!(parse(&output), Environment::from([("A".into(), "b=c\nd".into())]));
    }
}
