//! Passwords and their ageing.

use saltire_value::{Map, Value};

use crate::accounts::crypt::{self, Algorithm};
use crate::accounts::{Accounts, Ageing};
use crate::function::Function;
use crate::{Context, Result, function, functions};

pub fn functions() -> Vec<Function<Context>> {
    functions![
        info,
        list_users,
        default_hash,
        gen_password,
        set_password,
        del_password,
        lock_password,
        unlock_password,
        set_date,
        set_mindays,
        set_maxdays,
        set_warndays,
        set_inactdays,
        set_expire
    ]
}

/// Returns a user's line of `/etc/shadow`. Every field is empty if there is none.
///
/// Here and in the other `shadow` functions, `root` names a folder whose `etc` holds the accounts.
#[function]
fn info(context: &Context, name: String, root: Option<String>) -> Map {
    Accounts::new(context, root.as_deref()).shadow(&name).info()
}

/// Returns the names in `/etc/shadow`.
#[function]
fn list_users(context: &Context, root: Option<String>) -> Result<Vec<String>> {
    let lines = Accounts::new(context, root.as_deref()).shadows()?;
    let mut names: Vec<_> = lines.into_iter().map(|line| line.name).collect();
    names.sort();
    Ok(names)
}

/// Returns what stands for the hash of a user who was never given a password.
#[function(quick)]
fn default_hash() -> &'static str {
    crypt::UNSET
}

/// Hashes a password with `sha512` or `sha256`. The salt is random unless `crypt_salt` is given.
#[function]
fn gen_password(
    password: String,
    crypt_salt: Option<String>,
    #[default("sha512")] algorithm: Option<String>,
) -> Result<String> {
    let algorithm = algorithm.as_deref().map_or(Ok(Algorithm::Sha512), Algorithm::named)?;
    crypt::hash(&password, crypt_salt.as_deref(), algorithm)
}

/// Sets a user's password hash.
///
/// The file is always locked and replaced as `usermod` does it, whatever `use_usermod` says, and
/// the hash is on no command line.
#[function]
fn set_password(
    context: &Context,
    name: String,
    password: String,
    #[default(false)] use_usermod: bool,
    root: Option<String>,
) -> Result<bool> {
    _ = use_usermod;
    Accounts::new(context, root.as_deref()).set_password(&name, &password)
}

/// Empties a user's password, so that none is asked for.
#[function]
fn del_password(context: &Context, name: String, root: Option<String>) -> Result<bool> {
    Accounts::new(context, root.as_deref()).delete_password(&name)
}

/// Locks a user's password. Other ways of logging in, such as SSH keys, still work.
#[function]
fn lock_password(context: &Context, name: String, root: Option<String>) -> Result<bool> {
    Accounts::new(context, root.as_deref()).set_locked(&name, true)
}

/// Unlocks a user's password.
#[function]
fn unlock_password(context: &Context, name: String, root: Option<String>) -> Result<bool> {
    Accounts::new(context, root.as_deref()).set_locked(&name, false)
}

/// Sets when the password was last changed: days since 1970, or `YYYY-MM-DD`.
#[function]
fn set_date(context: &Context, name: String, date: Value, root: Option<String>) -> Result<bool> {
    Accounts::new(context, root.as_deref()).set_ageing(&name, Ageing::LastChange, &date)
}

/// Sets how many days must pass between changes of the password.
#[function]
fn set_mindays(
    context: &Context,
    name: String,
    mindays: i64,
    root: Option<String>,
) -> Result<bool> {
    Accounts::new(context, root.as_deref()).set_ageing(&name, Ageing::Min, &mindays.into())
}

/// Sets how many days a password lasts.
#[function]
fn set_maxdays(
    context: &Context,
    name: String,
    maxdays: i64,
    root: Option<String>,
) -> Result<bool> {
    Accounts::new(context, root.as_deref()).set_ageing(&name, Ageing::Max, &maxdays.into())
}

/// Sets how many days ahead the user is warned that the password will expire.
#[function]
fn set_warndays(
    context: &Context,
    name: String,
    warndays: i64,
    root: Option<String>,
) -> Result<bool> {
    Accounts::new(context, root.as_deref()).set_ageing(&name, Ageing::Warn, &warndays.into())
}

/// Sets for how many days an expired password can still be used to choose a new one.
#[function]
fn set_inactdays(
    context: &Context,
    name: String,
    inactdays: i64,
    root: Option<String>,
) -> Result<bool> {
    Accounts::new(context, root.as_deref()).set_ageing(&name, Ageing::Inactive, &inactdays.into())
}

/// Sets when the account expires: days since 1970, `YYYY-MM-DD`, or -1 for never.
#[function]
fn set_expire(
    context: &Context,
    name: String,
    expire: Value,
    root: Option<String>,
) -> Result<bool> {
    Accounts::new(context, root.as_deref()).set_ageing(&name, Ageing::Expire, &expire)
}
