//! Users.

mod changes;
mod wanted;

use saltire_value::{Map, Value, python};

use self::changes::{Change, REDACTED};
use self::wanted::Wanted;
use super::{Report, State};
use crate::accounts::{Accounts, Ageing, NewUser, User};
use crate::error::warn_unused;
use crate::function::Function;
use crate::{Result, function, functions};

pub fn functions() -> Vec<Function<State>> {
    functions![present, absent]
}

/// Makes sure that a user exists as described. What is not given is left as it is.
///
/// `gid` is a group's id or name, and `usergroup` says whether a group of the user's name is made.
/// An existing user's ids change only with `allow_uid_change` and `allow_gid_change`. `groups` must
/// exist, `optional_groups` need not, and the user leaves all others unless `remove_groups` is
/// false. With `persist_home`, the files move to a new `home`.
///
/// `password` is a hash, or with `hash_password` plain text. If `enforce_password` is false it is
/// set only where there is none. `date` and `expire` are days since 1970.
///
/// `system`, `unique` and `nologinit` count only when the user is made. With `local`, only
/// `/etc/passwd` is consulted, and libuser makes the user.
///
///     deploy:
///       user.present:
///         - shell: /bin/bash
///         - groups: [adm]
#[function]
fn present(state: &State, name: String, mut wanted: Wanted) -> Result<Report> {
    let accounts = Accounts::host(state);
    wanted.prepare(accounts, &name)?;
    let missing = wanted.drop_missing_groups(accounts)?.join(",");
    if !missing.is_empty() && !state.test {
        return Ok(Report::failure(format!("The following group(s) are not present: {missing}")));
    }
    let pending = Some(missing).filter(|missing| !missing.is_empty());
    let Some(user) = Accounts::visible(state, wanted.local).user(&name)? else {
        if state.test {
            let note = pending.map(|it| format!(" (pending groups: {it})")).unwrap_or_default();
            return Ok(Report::pending(format!("User {name} set to be added{note}")));
        }
        return create(state, &name, &wanted);
    };

    if wanted.uid == Some(0.into()) && user.uid != 0 {
        warn_unused("uid");
    }
    let has_own_group = wanted.usergroup == Some(true) && accounts.group(&name)?.is_some();
    let gid = if has_own_group { Some(Value::from(&name)) } else { wanted.gid.clone() };
    let changes = changes::needed(accounts, &user, &wanted, gid.as_ref())?;
    changes::check_allowed(&changes, &user, &wanted)?;
    if changes.is_empty() {
        return Ok(up_to_date(&name));
    }
    if !state.test {
        return update(state, &user, &wanted, changes);
    }
    let pending = pending.map(|groups| ("groups (pending creation)", groups.into()));
    let entries = changes.iter().map(Change::entry).chain(pending);
    let lines: String = entries.map(|(key, it)| format!("{key}: {}\n", python::str(&it))).collect();
    Ok(Report::pending(format!("The following user attributes are set to be changed:\n{lines}")))
}

fn up_to_date(name: &str) -> Report {
    Report::success(format!("User {name} is present and up to date"))
}

fn update(state: &State, user: &User, wanted: &Wanted, changes: Vec<Change>) -> Result<Report> {
    let (accounts, name) = (Accounts::host(state), &user.name);
    let (old_info, old_shadow) = (accounts.describe(user)?, accounts.shadow(name).info());
    changes::apply(accounts, user, wanted, changes)?;

    let user = Accounts::visible(state, wanted.local).existing_user(name)?;
    let mut made = differences(&old_info, accounts.describe(&user)?);
    made.extend(differences(&old_shadow, accounts.shadow(name).info()));
    made.entry("passwd".into()).and_modify(|hash| *hash = REDACTED.into());

    let left = changes::needed(accounts, &user, wanted, wanted.gid.as_ref())?;
    let report = if !left.is_empty() {
        let left = python::str(&left.iter().map(Change::entry).collect::<Map>().into());
        Report::failure(format!("These values could not be changed: {left}"))
    } else if made.is_empty() {
        up_to_date(name)
    } else {
        Report::success(format!("Updated user {name}"))
    };
    Ok(report.with_changes(made))
}

fn differences(old: &Map, new: Map) -> Map {
    new.into_iter().filter(|(key, value)| old.get(key) != Some(value)).collect()
}

fn create(state: &State, name: &str, wanted: &Wanted) -> Result<Report> {
    let accounts = Accounts::host(state);
    let new = NewUser {
        name,
        uid: wanted.uid.as_ref(),
        gid: wanted.gid.as_ref(),
        groups: &wanted.all_groups(),
        home: wanted.home.get(),
        shell: wanted.shell.get(),
        gecos: wanted.gecos(),
        unique: wanted.unique,
        system: wanted.system,
        create_home: wanted.createhome,
        no_log_init: wanted.nologinit,
        user_group: wanted.usergroup,
        local: wanted.local,
    };
    if !accounts.add_user(&new)? {
        return Ok(Report::failure(format!("Failed to create new user {name}")));
    }
    let unset = accounts.furnish_user(&new)?;
    let mut changes =
        accounts.describe(&Accounts::visible(state, wanted.local).existing_user(name)?)?;
    if !wanted.createhome {
        changes.insert("home", "");
    }
    let failure = set_first_password(accounts, name, wanted, &mut changes)?
        .or_else(|| (!unset.is_empty()).then(|| format!("set {}", unset.join(", "))));
    let report = match failure {
        Some(task) => Report::failure(format!("User {name} created but failed to {task}")),
        None => Report::success(format!("New user {name} created")),
    };
    Ok(report.with_changes(changes))
}

/// Sets a new user's password and its ageing. Gives the last task that failed, if any did.
fn set_first_password(
    accounts: Accounts,
    name: &str,
    wanted: &Wanted,
    changes: &mut Map,
) -> Result<Option<String>> {
    let mut failure = None;
    match (wanted.hash(), wanted.empty_password) {
        (Some(hash), false) => {
            if !changes::set_password(accounts, name, hash, wanted)? {
                failure = Some(format!("set password to {REDACTED}"));
            }
            changes.insert("password", REDACTED);
        }
        (None, true) => {
            if !changes::empty_password(accounts, name, wanted)? {
                failure = Some("empty password".to_owned());
            }
            changes.insert("password", "");
        }
        _ => {}
    }
    for days in wanted.days().filter(|it| it.field == Ageing::LastChange || it.value.is_truthy()) {
        accounts.set_ageing(name, days.field, days.value)?;
        if accounts.shadow(name).get(days.field) != *days.value {
            failure = Some(format!("set {} to {}", days.description, python::str(days.value)));
        }
        changes.insert(days.argument, days.value.clone());
    }
    Ok(failure)
}

/// Makes sure that a user does not exist. `purge` removes their home and mail too, and `force`
/// goes ahead even if they are logged in.
#[function]
fn absent(
    state: &State,
    name: String,
    #[default(false)] purge: bool,
    #[default(false)] force: bool,
    #[default(false)] local: bool,
) -> Result<Report> {
    if Accounts::visible(state, local).user(&name)?.is_none() {
        return Ok(Report::success(format!("User {name} is not present")));
    }
    if state.test {
        return Ok(Report::pending(format!("User {name} set for removal")));
    }
    let accounts = Accounts::host(state);
    let groups = accounts.groups_of(&name)?;
    if !accounts.delete_user(&name, purge, force, local)? {
        return Ok(Report::failure(format!("Failed to remove user {name}")));
    }
    let mut changes = Map::new();
    for group in groups {
        if accounts.group(&group)?.is_none() {
            changes.insert(format!("{group} group"), "removed");
        }
    }
    changes.insert(&name, "removed");
    Ok(Report::success(format!("Removed user {name}")).with_changes(changes))
}
