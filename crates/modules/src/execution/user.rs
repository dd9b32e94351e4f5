//! Users. A function's `root` is a folder whose `etc` holds the accounts, in place of the host's.

use saltire_value::{Map, Value, python};

use crate::accounts::{Accounts, Attribute, Gecos, Names, NewUser};
use crate::error::warn_unused;
use crate::function::{Function, Parameters};
use crate::{Context, Error, Result, function, functions};

pub fn functions() -> Vec<Function<Context>> {
    functions![
        info,
        getent,
        list_users,
        list_groups,
        primary_group,
        add,
        delete,
        rename,
        chuid,
        chgid,
        chshell,
        chhome,
        chgroups,
        chfullname,
        chroomnumber,
        chworkphone,
        chhomephone,
        chother,
        chloginclass,
        get_loginclass
    ]
}

/// Returns a user's ids, groups, home, shell and GECOS fields, or `{}` if there is no such user.
///
/// Here and in the other `user` functions, `root` names a folder whose `etc` holds the accounts.
#[function]
fn info(context: &Context, name: Value, root: Option<String>) -> Result<Map> {
    let accounts = Accounts::new(context, root.as_deref());
    accounts.user(&python::str(&name))?.map_or(Ok(Map::new()), |user| accounts.describe(&user))
}

/// Returns `user.info` for every user. The list is always fresh, whatever `refresh` says.
#[function]
fn getent(
    context: &Context,
    #[default(false)] refresh: bool,
    root: Option<String>,
) -> Result<Vec<Map>> {
    _ = refresh;
    let accounts = Accounts::new(context, root.as_deref());
    accounts.users()?.iter().map(|user| accounts.describe(user)).collect()
}

/// Returns the names of all users.
#[function]
fn list_users(context: &Context, root: Option<String>) -> Result<Vec<String>> {
    let users = Accounts::new(context, root.as_deref()).users()?;
    let mut names: Vec<_> = users.into_iter().map(|user| user.name).collect();
    names.sort();
    Ok(names)
}

/// Returns the names of a user's groups, with the primary one.
#[function]
fn list_groups(context: &Context, name: String) -> Result<Value> {
    Ok(Accounts::host(context).groups_of(&name)?.into_iter().collect())
}

/// Returns the name of a user's primary group.
#[function]
fn primary_group(context: &Context, name: String) -> Result<String> {
    Accounts::host(context).primary_group(&name)
}

#[derive(Parameters)]
struct AddOptions {
    uid: Option<Value>,
    gid: Option<Value>,
    groups: Option<Names>,
    home: Option<String>,
    shell: Option<String>,
    #[default(true)]
    unique: bool,
    #[default(false)]
    system: bool,
    #[default("")]
    fullname: Value,
    #[default("")]
    roomnumber: Value,
    #[default("")]
    workphone: Value,
    #[default("")]
    homephone: Value,
    #[default("")]
    other: Value,
    #[default(true)]
    createhome: bool,
    loginclass: Option<String>,
    #[default(false)]
    nologinit: bool,
    root: Option<String>,
    usergroup: Option<bool>,
    #[default(false)]
    local: bool,
}

/// Adds a user with `useradd`, or with libuser's `luseradd` if `local` is set.
///
///     salt '*' user.add deploy groups=adm,staff shell=/bin/bash
#[function]
fn add(context: &Context, name: String, options: AddOptions) -> Result<bool> {
    if options.loginclass.is_some() {
        warn_unused("loginclass");
    }
    let AddOptions { fullname, roomnumber, workphone, homephone, other, .. } = &options;
    let gecos = [fullname, roomnumber, workphone, homephone, other];
    let user = NewUser {
        name: &name,
        uid: options.uid.as_ref(),
        gid: options.gid.as_ref(),
        groups: options.groups.as_ref().map_or(&[], |groups| &groups.0),
        home: options.home.as_deref(),
        shell: options.shell.as_deref(),
        gecos: gecos.map(|part| part.is_truthy().then(|| python::str(part))),
        unique: options.unique,
        system: options.system,
        create_home: options.createhome,
        no_log_init: options.nologinit,
        user_group: options.usergroup,
        local: options.local,
    };
    let accounts = Accounts::new(context, options.root.as_deref());
    Ok(accounts.add_user(&user)? && accounts.furnish_user(&user)?.is_empty())
}

/// Deletes a user: with `remove`, their home and mail too; with `force`, even if they are logged in.
#[function]
fn delete(
    context: &Context,
    name: String,
    #[default(false)] remove: bool,
    #[default(false)] force: bool,
    root: Option<String>,
    #[default(false)] local: bool,
) -> Result<bool> {
    Accounts::new(context, root.as_deref()).delete_user(&name, remove, force, local)
}

/// Gives a user another name.
#[function]
fn rename(context: &Context, name: String, new_name: String, root: Option<String>) -> Result<bool> {
    let accounts = Accounts::new(context, root.as_deref());
    if accounts.user(&new_name)?.is_some() {
        return Err(Error::Execution(format!("User '{new_name}' already exists")));
    }
    accounts.set_attribute(&name, Attribute::Name, &new_name.into())
}

/// Changes a user's id. Files outside their home keep the old one.
#[function]
fn chuid(context: &Context, name: String, uid: i64, root: Option<String>) -> Result<bool> {
    Accounts::new(context, root.as_deref()).set_attribute(&name, Attribute::Uid, &uid.into())
}

/// Changes a user's primary group, given by its id or its name.
#[function]
fn chgid(context: &Context, name: String, gid: Value, root: Option<String>) -> Result<bool> {
    Accounts::new(context, root.as_deref()).set_attribute(&name, Attribute::Gid, &gid)
}

/// Changes a user's login shell.
#[function]
fn chshell(context: &Context, name: String, shell: String, root: Option<String>) -> Result<bool> {
    Accounts::new(context, root.as_deref()).set_attribute(&name, Attribute::Shell, &shell.into())
}

/// Changes a user's home folder. With `persist`, its files move there.
#[function]
fn chhome(
    context: &Context,
    name: String,
    home: String,
    #[default(false)] persist: bool,
    root: Option<String>,
) -> Result<bool> {
    let attribute = Attribute::Home { move_files: persist };
    Accounts::new(context, root.as_deref()).set_attribute(&name, attribute, &home.into())
}

/// Sets a user's supplementary groups, or with `append` adds to them.
#[function]
fn chgroups(
    context: &Context,
    name: String,
    groups: Names,
    #[default(false)] append: bool,
    root: Option<String>,
) -> Result<bool> {
    Accounts::new(context, root.as_deref()).set_groups(&name, &groups.0, append)
}

fn set_gecos(
    context: &Context,
    name: &str,
    part: Gecos,
    value: &Value,
    root: Option<String>,
) -> Result<bool> {
    let text = if value.is_null() { String::new() } else { python::str(value) };
    Accounts::new(context, root.as_deref()).set_gecos(name, part, &text)
}

/// Changes a user's full name.
#[function]
fn chfullname(
    context: &Context,
    name: String,
    fullname: Value,
    root: Option<String>,
) -> Result<bool> {
    set_gecos(context, &name, Gecos::FullName, &fullname, root)
}

/// Changes a user's room number.
#[function]
fn chroomnumber(
    context: &Context,
    name: String,
    roomnumber: Value,
    root: Option<String>,
) -> Result<bool> {
    set_gecos(context, &name, Gecos::RoomNumber, &roomnumber, root)
}

/// Changes a user's telephone number at work.
#[function]
fn chworkphone(
    context: &Context,
    name: String,
    workphone: Value,
    root: Option<String>,
) -> Result<bool> {
    set_gecos(context, &name, Gecos::WorkPhone, &workphone, root)
}

/// Changes a user's telephone number at home.
#[function]
fn chhomephone(
    context: &Context,
    name: String,
    homephone: Value,
    root: Option<String>,
) -> Result<bool> {
    set_gecos(context, &name, Gecos::HomePhone, &homephone, root)
}

/// Changes the last of a user's GECOS fields, which is free text.
#[function]
fn chother(context: &Context, name: String, other: Value, root: Option<String>) -> Result<bool> {
    set_gecos(context, &name, Gecos::Other, &other, root)
}

/// Returns `False`: Linux has no login classes.
#[function(quick)]
fn chloginclass(name: String, loginclass: Value, root: Option<String>) -> bool {
    _ = (name, loginclass, root);
    false
}

/// Returns `False`: Linux has no login classes.
#[function(quick)]
fn get_loginclass(name: String) -> bool {
    _ = name;
    false
}
