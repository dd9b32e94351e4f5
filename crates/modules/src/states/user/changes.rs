//! How an existing user differs from the declared one, and making up the difference.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, fchown};
use std::path::Path;

use rustix::fs::{Mode, OFlags};
use saltire_value::{Value, python};

use super::wanted::{Days, Wanted};
use crate::accounts::{Accounts, Attribute, Gecos, Group, Shadow, User, crypt};
use crate::{Error, Result};

pub const REDACTED: &str = "XXX-REDACTED-XXX";

pub enum Change<'a> {
    Attribute(Attribute, Value),
    Groups(Vec<String>),
    MissingHome(String),
    Password(&'a str),
    EmptyPassword,
    Days(Days<'a>),
    Lock(bool),
    Gecos(Gecos, String),
}

impl Change<'_> {
    /// As it is reported.
    pub fn entry(&self) -> (&'static str, Value) {
        match self {
            Self::Attribute(attribute, value) => (attribute.key(), value.clone()),
            Self::Groups(groups) => ("groups", groups.clone().into()),
            Self::MissingHome(home) => ("homeDoesNotExist", home.into()),
            Self::Password(_) => ("passwd", REDACTED.into()),
            Self::EmptyPassword => ("empty_password", true.into()),
            Self::Days(days) => (days.argument, days.value.clone()),
            Self::Lock(locked) => ("password_lock", (*locked).into()),
            Self::Gecos(part, text) => (part.key(), text.into()),
        }
    }

    /// A home must be in place before a new id is given to its files, and groups go by the new gid.
    fn turn(&self) -> u8 {
        match self {
            Self::Password(_) | Self::EmptyPassword | Self::Lock(_) | Self::Days(_) => 0,
            Self::Attribute(Attribute::Home { .. }, _) | Self::MissingHome(_) => 1,
            Self::Attribute(..) | Self::Gecos(..) => 2,
            Self::Groups(_) => 3,
        }
    }
}

/// The changes, in the order in which they are reported. `gid` stands in for the declared one.
pub fn needed<'a>(
    accounts: Accounts,
    user: &User,
    wanted: &'a Wanted,
    gid: Option<&Value>,
) -> Result<Vec<Change<'a>>> {
    let differing = |attribute, value: Option<Value>| {
        let value = value.filter(|value| value.is_truthy() && *value != user.get(attribute));
        value.map(|value| Change::Attribute(attribute, value))
    };
    let mut changes = Vec::from_iter(differing(Attribute::Uid, wanted.uid.clone()));
    let mut primary = Some(user.gid);
    if let Some(gid) = gid {
        primary = accounts.gid_of(gid)?;
        if primary != Some(user.gid) {
            changes.push(Change::Attribute(Attribute::Gid, gid.clone()));
        }
    }
    changes.extend(groups_to_set(accounts, user, wanted, primary)?.map(Change::Groups));
    let home = Attribute::Home { move_files: wanted.persist_home };
    changes.extend(differing(home, wanted.home.get().map(Value::from)));
    let home = wanted.home.get().unwrap_or(&user.home);
    if wanted.createhome && !Path::new(home).is_dir() {
        changes.push(Change::MissingHome(home.to_owned()));
    }
    changes.extend(differing(Attribute::Shell, wanted.shell.get().map(Value::from)));
    changes.extend(password_changes(&accounts.shadow(&user.name), wanted));
    for (part, text) in Gecos::ALL.into_iter().zip(wanted.gecos()) {
        changes.extend(text.filter(|it| it != user.gecos(part)).map(|it| Change::Gecos(part, it)));
    }
    Ok(changes)
}

fn password_changes<'a>(shadow: &Shadow, wanted: &'a Wanted) -> Vec<Change<'a>> {
    let mut changes = Vec::new();
    // A lock that is meant to be there does not make the password another one.
    let is_locked = wanted.password_lock == Some(true);
    let is = |hash| shadow.hash == hash || is_locked && shadow.hash.strip_prefix('!') == Some(hash);
    if wanted.empty_password {
        changes.extend((!is("")).then_some(Change::EmptyPassword));
    } else if wanted.enforce_password || shadow.hash == crypt::UNSET {
        changes.extend(wanted.hash().filter(|hash| !is(hash)).map(Change::Password));
    }
    changes.extend(wanted.days().filter(|it| shadow.get(it.field) != *it.value).map(Change::Days));
    changes.extend(wanted.password_lock.filter(|it| *it != shadow.is_locked()).map(Change::Lock));
    changes
}

/// The supplementary groups to give the user, if theirs differ. Names with one id are one group.
fn groups_to_set(
    accounts: Accounts,
    user: &User,
    wanted: &Wanted,
    primary: Option<u32>,
) -> Result<Option<Vec<String>>> {
    let mut current = accounts.groups_of(&user.name)?;
    let mut goal = BTreeSet::from_iter(wanted.all_groups());
    if !wanted.remove_groups || wanted.groups.is_none() && goal.is_empty() {
        goal.extend(current.clone());
    }
    let mut gids = BTreeMap::new();
    for name in current.union(&goal) {
        gids.insert(name.clone(), accounts.group(name)?.map(|group| group.gid));
    }
    let gid = |name: &String| gids.get(name).copied().flatten();

    // The primary groups, old and new, do not count, and nor does one named after the user.
    let primary_name = primary.map(Group::with_gid).transpose()?.flatten().map(|group| group.name);
    goal.retain(|it| {
        Some(it) != primary_name.as_ref() && !(current.contains(it) && gid(it) == primary)
    });
    current.retain(|name| gid(name) != primary && gid(name) != Some(user.gid));
    if current.contains(&user.name) && !goal.contains(&user.name) {
        current.retain(|name| gid(name) != gid(&user.name));
    }

    let has_twin =
        |name| current.union(&goal).any(|other| other != name && gid(other) == gid(name));
    let is_due = |name| (wanted.remove_groups || goal.contains(name)) && !has_twin(name);
    let differ = current.symmetric_difference(&goal).any(is_due);
    Ok(differ.then(|| goal.iter().cloned().collect()))
}

/// Refuses a new uid or gid that the state did not allow.
pub fn check_allowed(changes: &[Change], user: &User, wanted: &Wanted) -> Result<()> {
    let objection = |change: &Change| {
        let (id, new) = match change {
            Change::Attribute(id @ Attribute::Uid, new) if !wanted.allow_uid_change => (id, new),
            Change::Attribute(id @ Attribute::Gid, new) if !wanted.allow_gid_change => (id, new),
            _ => return None,
        };
        let (key, old, new) = (id.key(), python::str(&user.get(*id)), python::str(new));
        Some(format!(
            "\n- Changing {key} ({old} -> {new}) not permitted, set allow_{key}_change to True to \
             force this change. Note that this will not change file ownership."
        ))
    };
    let objections: String = changes.iter().filter_map(objection).collect();
    if objections.is_empty() {
        return Ok(());
    }
    Err(Error::Execution(format!(
        "Encountered error checking for needed changes. Additional info follows:\n{objections}"
    )))
}

/// Tries each change. What fails is logged, and shows when the user is compared again.
pub fn apply(
    accounts: Accounts,
    user: &User,
    wanted: &Wanted,
    mut changes: Vec<Change>,
) -> Result<()> {
    let name = &user.name;
    changes.sort_by_key(Change::turn);
    for change in changes {
        match change {
            Change::Attribute(attribute, value) => accounts.set_attribute(name, attribute, &value),
            Change::Groups(groups) => accounts.set_groups(name, &groups, !wanted.remove_groups),
            Change::MissingHome(home) => {
                make_home(Path::new(&home), user).map(|()| true).map_err(Error::on(home.as_ref()))
            }
            Change::Password(hash) => set_password(accounts, name, hash, wanted),
            Change::EmptyPassword => empty_password(accounts, name, wanted),
            Change::Days(days) => accounts.set_ageing(name, days.field, days.value),
            Change::Lock(locked) => accounts.set_locked(name, locked),
            Change::Gecos(part, text) => accounts.set_gecos(name, part, &text),
        }?;
    }
    Ok(())
}

/// A password that is to be locked is never usable, even for a moment.
pub fn set_password(accounts: Accounts, name: &str, hash: &str, wanted: &Wanted) -> Result<bool> {
    let needs_lock = wanted.password_lock == Some(true) && !hash.starts_with('!');
    accounts.set_password(name, &format!("{}{hash}", if needs_lock { "!" } else { "" }))
}

pub fn empty_password(accounts: Accounts, name: &str, wanted: &Wanted) -> Result<bool> {
    match wanted.password_lock {
        Some(true) => set_password(accounts, name, "", wanted),
        _ => accounts.delete_password(name),
    }
}

/// Only the folder itself is the user's: whoever owns one above it can replace its neighbours.
fn make_home(home: &Path, user: &User) -> io::Result<()> {
    if home.is_dir() {
        return Ok(());
    }
    home.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::create_dir(home)?;
    // By handle, since the name may lie where another user can put a link in its place.
    let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    let folder = File::from(rustix::fs::open(home, flags, Mode::empty())?);
    fchown(&folder, Some(user.uid), Some(user.gid))?;
    folder.set_permissions(Permissions::from_mode(0o755))
}
