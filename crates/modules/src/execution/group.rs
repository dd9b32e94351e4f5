//! Groups.

use saltire_value::{Map, Value, python};

use crate::accounts::{Accounts, Group, Names};
use crate::function::Function;
use crate::{Context, Result, function, functions};

pub fn functions() -> Vec<Function<Context>> {
    functions![info, getent, add, delete, chgid, adduser, deluser, members]
}

/// Returns a group's id and members, or `{}` if there is no such group.
///
/// Here and in the other `group` functions, `root` names a folder whose `etc` holds the accounts.
#[function]
fn info(context: &Context, name: Value, root: Option<String>) -> Result<Map> {
    let group = Accounts::new(context, root.as_deref()).group(&python::str(&name))?;
    Ok(group.map(Group::info).unwrap_or_default())
}

/// Returns `group.info` for every group. The list is always fresh, whatever `refresh` says.
#[function]
fn getent(
    context: &Context,
    #[default(false)] refresh: bool,
    root: Option<String>,
) -> Result<Vec<Map>> {
    _ = refresh;
    Ok(Accounts::new(context, root.as_deref()).groups()?.into_iter().map(Group::info).collect())
}

/// Adds a group with `groupadd`, or with libuser's `lgroupadd` if `local` is set.
#[function]
fn add(
    context: &Context,
    name: String,
    gid: Option<Value>,
    #[default(false)] system: bool,
    root: Option<String>,
    #[default(false)] non_unique: bool,
    #[default(false)] local: bool,
) -> Result<bool> {
    let gid = Group::wanted_gid(gid)?;
    Accounts::new(context, root.as_deref()).add_group(&name, gid, system, non_unique, local)
}

/// Deletes a group.
#[function]
fn delete(
    context: &Context,
    name: String,
    root: Option<String>,
    #[default(false)] local: bool,
) -> Result<bool> {
    Accounts::new(context, root.as_deref()).delete_group(&name, local)
}

/// Changes a group's id. With `non_unique`, another group may have it too.
#[function]
fn chgid(
    context: &Context,
    name: String,
    gid: i64,
    root: Option<String>,
    #[default(false)] non_unique: bool,
) -> Result<bool> {
    Accounts::new(context, root.as_deref()).set_gid(&name, gid, non_unique)
}

/// Adds a user to a group.
#[function]
fn adduser(
    context: &Context,
    name: String,
    username: String,
    root: Option<String>,
) -> Result<bool> {
    Accounts::new(context, root.as_deref()).add_member(&name, &username)
}

/// Takes a user out of a group.
#[function]
fn deluser(
    context: &Context,
    name: String,
    username: String,
    root: Option<String>,
) -> Result<bool> {
    Accounts::new(context, root.as_deref()).remove_member(&name, &username)
}

/// Replaces a group's members.
///
///     salt '*' group.members staff alice,bob
#[function]
fn members(
    context: &Context,
    name: String,
    members_list: Names,
    root: Option<String>,
) -> Result<bool> {
    Accounts::new(context, root.as_deref()).set_members(&name, &members_list.0)
}
