//! The process's environment variables, as `environ.setenv` has changed them.
//!
//! The C library's own copy cannot be changed safely while other threads run. So the changes are
//! kept here, and whatever reads a variable or starts a program for a user asks for them.

use std::collections::BTreeMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// `None` for a variable that has been removed.
type Changes = BTreeMap<OsString, Option<OsString>>;

fn changes() -> MutexGuard<'static, Changes> {
    static CHANGES: Mutex<Changes> = Mutex::new(BTreeMap::new());
    CHANGES.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn get(name: impl AsRef<OsStr>) -> Option<OsString> {
    changes().get(name.as_ref()).cloned().unwrap_or_else(|| env::var_os(name))
}

pub fn all() -> Vec<(OsString, OsString)> {
    let changes = changes();
    let kept = env::vars_os().filter(|(name, _)| !changes.contains_key(name));
    let set = changes.iter().filter_map(|(name, value)| Some((name.clone(), value.clone()?)));
    kept.chain(set).collect()
}

/// Whether a program could be started with this variable.
pub fn can_hold(name: &str, value: &str) -> bool {
    !name.is_empty() && !name.contains(['=', '\0']) && !value.contains('\0')
}

/// Sets a variable that the environment [`can_hold`], or removes one.
pub fn set(name: impl Into<OsString>, value: Option<&str>) {
    changes().insert(name.into(), value.map(OsString::from));
}

/// Has `command` inherit the changes. What is set on it afterwards wins.
pub fn pass_to(command: &mut Command) -> &mut Command {
    for (name, value) in changes().iter() {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    command
}
