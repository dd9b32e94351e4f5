//! Owners and modes.

use std::fs;
use std::os::unix::fs::{self as unix, MetadataExt, PermissionsExt};
use std::path::Path;

use nix::unistd::Uid;
use saltire_value::{Value, python};

use super::inspect::metadata;
use crate::files::{Account, Mode, expand_user};
use crate::function::Function;
use crate::{Context, Error, Result, function, functions};

pub(super) fn functions() -> Vec<Function<Context>> {
    functions![
        chgrp,
        chown,
        get_gid,
        get_group,
        get_mode,
        get_uid,
        get_user,
        gid_to_group,
        group_to_gid,
        lchown,
        set_mode,
        uid_to_user,
        user_to_uid,
    ]
}

/// The id itself, if it has no name.
pub(super) fn user_name(uid: u32) -> Value {
    Account::of_uid(uid).written
}

/// The id itself, if it has no name.
pub(super) fn group_name(gid: u32) -> Value {
    Account::of_gid(gid).written
}

/// `None` stands for the minion's own user.
fn user(context: &Context, written: Value) -> Result<Option<Account>> {
    let written = if written.is_null() { Uid::current().as_raw().into() } else { written };
    Account::user(context, Some(&written))
}

fn id_or_empty(account: Option<Account>) -> Value {
    account.and_then(|account| account.id).map_or("".into(), Value::from)
}

/// Returns a user's id, or an empty string if there is no such user.
#[function]
fn user_to_uid(context: &Context, user: Value) -> Result<Value> {
    self::user(context, user).map(id_or_empty)
}

/// Returns a group's id, or an empty string if there is no such group.
#[function]
fn group_to_gid(context: &Context, group: Value) -> Result<Value> {
    Account::group(context, Some(&group)).map(id_or_empty)
}

/// Returns the name of the user with an id, or the id if there is none.
#[function]
fn uid_to_user(uid: i64) -> Value {
    u32::try_from(uid).map_or(uid.into(), user_name)
}

/// Returns the name of the group with an id, or the id if there is none.
#[function]
fn gid_to_group(context: &Context, gid: String) -> Result<Value> {
    let Ok(gid) = gid.parse::<i64>() else {
        let found = Account::group(context, Some(&gid.into()))?.and_then(|group| group.id);
        return Ok(found.map_or("".into(), group_name));
    };
    Ok(u32::try_from(gid).map_or(gid.into(), group_name))
}

/// Returns the id of the user who owns a file.
#[function]
fn get_uid(path: String, #[default(true)] follow_symlinks: bool) -> Result<u32> {
    Ok(metadata(&path, follow_symlinks)?.uid())
}

/// Returns the id of the group that owns a file.
#[function]
fn get_gid(path: String, #[default(true)] follow_symlinks: bool) -> Result<u32> {
    Ok(metadata(&path, follow_symlinks)?.gid())
}

/// Returns the name of the user who owns a file, or the id if it has no name.
#[function]
fn get_user(path: String, #[default(true)] follow_symlinks: bool) -> Result<Value> {
    Ok(user_name(metadata(&path, follow_symlinks)?.uid()))
}

/// Returns the name of the group that owns a file, or the id if it has no name.
#[function]
fn get_group(path: String, #[default(true)] follow_symlinks: bool) -> Result<Value> {
    Ok(group_name(metadata(&path, follow_symlinks)?.gid()))
}

/// Returns a file's mode as four octal digits.
#[function]
fn get_mode(path: String, #[default(true)] follow_symlinks: bool) -> Result<String> {
    Ok(Mode::of(metadata(&path, follow_symlinks)?.mode()).to_string())
}

/// Gives a file a mode in octal digits, and returns the mode that it then has.
#[function]
fn set_mode(path: String, mode: Value) -> Result<String> {
    let path = expand_user(&path);
    if !Path::new(&path).exists() {
        return Err(Error::Execution(format!("{path}: File not found")));
    }
    let Ok(Some(Mode(bits))) = Mode::parse(Some(&mode)) else {
        return Ok(format!("Invalid Mode {}", python::str(&mode).trim_start_matches(['0', 'o'])));
    };
    fs::set_permissions(&path, fs::Permissions::from_mode(bits))
        .map_err(Error::on(path.as_ref()))?;
    get_mode(path, true)
}

/// The ids to set, and a line for each account that does not exist.
fn owners(context: &Context, user: Value, group: &Value) -> Result<([Option<u32>; 2], String)> {
    let accounts = [self::user(context, user)?, Account::group(context, Some(group))?];
    let is_missing =
        |account: &Option<Account>| account.as_ref().is_some_and(|one| one.id.is_none());
    let missing = accounts.iter().zip(["User", "Group"]).filter(|(account, _)| is_missing(account));
    let complaint = missing.map(|(_, kind)| format!("{kind} does not exist\n")).collect();
    Ok((accounts.map(|account| account?.id), complaint))
}

/// Gives a file an owner and a group. An empty name leaves that one as it is.
///
/// Returns nothing, or text that says which of the three does not exist.
#[function]
fn chown(context: &Context, path: String, user: Value, group: Value) -> Result<Option<String>> {
    let path = expand_user(&path);
    let ([uid, gid], mut complaint) = owners(context, user, &group)?;
    if fs::symlink_metadata(&path).is_err() {
        complaint += "File not found";
    }
    if !complaint.is_empty() {
        return Ok(Some(complaint));
    }
    let is_broken_link = !Path::new(&path).exists();
    let change = if is_broken_link { unix::lchown } else { unix::chown };
    change(&path, uid, gid).map(|()| None).map_err(Error::on(path.as_ref()))
}

/// Gives a file an owner and a group. A symbolic link is changed itself.
#[function]
fn lchown(context: &Context, path: String, user: Value, group: Value) -> Result<()> {
    let path = expand_user(&path);
    match owners(context, user, &group)? {
        ([uid, gid], complaint) if complaint.is_empty() => {
            unix::lchown(&path, uid, gid).map_err(Error::on(path.as_ref()))
        }
        (_, complaint) => Err(Error::Execution(complaint.trim_end().to_owned())),
    }
}

/// Gives a file a group. Returns nothing, or text that says that the group does not exist.
#[function]
fn chgrp(context: &Context, path: String, group: Value) -> Result<Option<String>> {
    metadata(&path, true)?;
    chown(context, path, "".into(), group)
}
