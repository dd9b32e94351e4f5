//! The users and groups that own files.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt;
use std::fs;
use std::os::unix::fs::MetadataExt;

use nix::unistd::{Group, User};
use saltire_value::{Value, python};

use crate::accounts::{find_group, find_user};
use crate::{Context, Result};

/// A `user` or `group` argument: a name, or an id.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Account {
    pub(crate) written: Value,
    /// `None` if there is no such account, or not yet.
    pub(crate) id: Option<u32>,
}

/// The ids that a job has found, by database and name, each with the state of the database's file.
#[derive(Default)]
struct Known(RefCell<HashMap<Key, (Stamp, u32)>>);

type Key = (&'static str, String);
type Stamp = Option<(u64, u64, i64, i64)>;

impl Account {
    pub(crate) fn user(context: &Context, written: Option<&Value>) -> Result<Option<Self>> {
        let find = |name: &str| Ok(find_user(name)?.map(|user| user.uid.as_raw()));
        Self::resolve(context, written, "/etc/passwd", find)
    }

    pub(crate) fn group(context: &Context, written: Option<&Value>) -> Result<Option<Self>> {
        let find = |name: &str| Ok(find_group(name)?.map(|group| group.gid.as_raw()));
        Self::resolve(context, written, "/etc/group", find)
    }

    /// By its name, if it has one.
    pub(crate) fn of_uid(uid: u32) -> Self {
        let user = User::from_uid(uid.into()).ok().flatten();
        Self { written: user.map_or(uid.into(), |user| user.name.into()), id: Some(uid) }
    }

    pub(crate) fn of_gid(gid: u32) -> Self {
        let group = Group::from_gid(gid.into()).ok().flatten();
        Self { written: group.map_or(gid.into(), |group| group.name.into()), id: Some(gid) }
    }

    pub(super) fn numbered(id: u32) -> Self {
        Self { written: id.into(), id: Some(id) }
    }

    fn resolve(
        context: &Context,
        written: Option<&Value>,
        database: &'static str,
        find: fn(&str) -> Result<Option<u32>>,
    ) -> Result<Option<Self>> {
        let name = match written {
            Some(Value::Int(id)) => {
                // The highest id means "leave it as it is".
                let valid = u32::try_from(*id).ok().filter(|id| *id != u32::MAX);
                return Ok(Some(Self { written: Value::Int(*id), id: valid }));
            }
            Some(name) if name.is_truthy() => python::str(name),
            _ => return Ok(None),
        };
        // A directory service may take long to answer, and an earlier state may have changed the file.
        let stamp = fs::metadata(database).ok();
        let stamp = stamp.map(|file| (file.ino(), file.len(), file.ctime(), file.ctime_nsec()));
        let (known, key) = (context.memo::<Known>(), (database, name.clone()));
        let held = known.0.borrow().get(&key).filter(|(then, _)| *then == stamp).map(|(_, id)| *id);
        let id = match held {
            Some(id) => Some(id),
            None => find(&name)?,
        };
        known.0.borrow_mut().extend(id.map(|id| (key, (stamp, id))));
        Ok(Some(Self { written: name.into(), id }))
    }
}

impl fmt::Display for Account {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&python::str(&self.written))
    }
}

/// Puts a home folder in place of `~` or `~user` at the start of a path.
pub(crate) fn expand_user(path: &str) -> String {
    let Some(rest) = path.strip_prefix('~') else { return path.to_owned() };
    let (user, rest) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let home = match user {
        "" => std::env::home_dir(),
        user => User::from_name(user).ok().flatten().map(|user| user.dir),
    };
    match home.map(|home| format!("{}{rest}", home.to_string_lossy().trim_end_matches('/'))) {
        Some(expanded) if expanded.is_empty() => "/".to_owned(),
        expanded => expanded.unwrap_or_else(|| path.to_owned()),
    }
}
