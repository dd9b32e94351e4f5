//! SSH keys: users' authorized keys, known hosts, and the key pairs on this host.

pub(crate) mod authorized;
mod hosts;
mod key;
mod key_file;
pub(crate) mod known;
mod logins;
mod pairs;

use saltire_value::{Value, python};

pub(crate) use self::key::{Fingerprints, Key, first_word};
use crate::accounts::Accounts;
use crate::function::{Function, any_number};
use crate::{Context, Result};

pub fn functions() -> Vec<Function<Context>> {
    [logins::functions(), hosts::functions(), pairs::functions()].concat()
}

/// The users that are named, or else all of them.
fn users(context: &Context, given: Option<&Value>) -> Result<Vec<String>> {
    let mut names: Vec<_> = any_number(given).iter().map(python::str).collect();
    if names.is_empty() {
        names.extend(Accounts::host(context).users()?.into_iter().map(|user| user.name));
        names.sort();
    }
    Ok(names)
}
