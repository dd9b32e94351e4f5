//! Groups.

use std::collections::BTreeSet;

use saltire_value::{Map, Value, map, python};

use super::{Report, State};
use crate::accounts::{Accounts, Group, Names};
use crate::error::warn_unused;
use crate::function::{Function, Parameters};
use crate::{Error, Result, function, functions};

pub fn functions() -> Vec<Function<State>> {
    functions![present, absent]
}

#[derive(Parameters)]
struct Wanted {
    gid: Option<Value>,
    #[default(false)]
    system: bool,
    addusers: Option<Names>,
    delusers: Option<Names>,
    members: Option<Names>,
    #[default(false)]
    non_unique: bool,
    #[default(false)]
    local: bool,
}

enum Change {
    Gid(i64),
    Members(Vec<String>),
    /// Holds the members that are to go.
    NoMembers(Vec<String>),
    Add(Vec<String>),
    Remove(Vec<String>),
}

impl Change {
    fn entry(&self) -> (&'static str, Value) {
        match self {
            Self::Gid(gid) => ("gid", (*gid).into()),
            Self::Members(users) => ("members", users.clone().into()),
            Self::Add(users) => ("addusers", users.clone().into()),
            Self::NoMembers(users) | Self::Remove(users) => ("delusers", users.clone().into()),
        }
    }

    fn line(&self) -> String {
        let (key, value) = self.entry();
        let text = python::str(&value);
        match self {
            // Salt prints these as a set.
            Self::NoMembers(_) => format!("{key}: {{{}}}\n", text.trim_matches(['[', ']'])),
            _ => format!("{key}: {text}\n"),
        }
    }
}

fn listed(names: &Option<Names>) -> &[String] {
    names.as_ref().map_or(&[], |names| &names.0)
}

impl Wanted {
    fn contradiction(&self) -> Option<&'static str> {
        if self.members.is_some() && (self.addusers.is_some() || self.delusers.is_some()) {
            return Some(
                "Error: Conflicting options \"members\" with \"addusers\" and/or \"delusers\" \
                 can not be used together. ",
            );
        }
        let overlap = listed(&self.addusers).iter().any(|it| listed(&self.delusers).contains(it));
        overlap.then_some("Error. Same user(s) can not be added and deleted simultaneously")
    }

    fn gid(&self) -> Result<Option<i64>> {
        Group::wanted_gid(self.gid.clone())
    }

    fn changes_to(&self, group: &Group) -> Result<Vec<Change>> {
        let gid = self.gid()?.filter(|gid| *gid != i64::from(group.gid));
        let mut changes = Vec::from_iter(gid.map(Change::Gid));
        if let Some(Names(members)) = &self.members
            && BTreeSet::from_iter(members) != BTreeSet::from_iter(&group.members)
        {
            changes.push(match members[..] {
                [] => Change::NoMembers(group.members.clone()),
                _ => Change::Members(members.clone()),
            });
        }
        let those = |users, are_members| {
            let users = listed(users).iter().filter(|user| group.has(user) == are_members);
            Some(users.cloned().collect::<Vec<_>>()).filter(|users| !users.is_empty())
        };
        changes.extend(those(&self.addusers, false).map(Change::Add));
        changes.extend(those(&self.delusers, true).map(Change::Remove));
        Ok(changes)
    }

    /// The group as it is now, and as a state's changes whatever it still lacks.
    fn check(&self, state: &State, name: &str) -> Result<(Group, Option<Map>)> {
        let group = Accounts::visible(state, self.local).group(name)?;
        let group = group.ok_or_else(|| Error::Execution(format!("Group {name} has vanished")))?;
        let left: Map = self.changes_to(&group)?.iter().map(Change::entry).collect();
        Ok((group, (!left.is_empty()).then(|| map! { "Failed" => left })))
    }
}

/// Makes sure that a group exists. `members` gives all of its members; `addusers` and `delusers`
/// leave the others alone. `system` counts only when the group is made. `non_unique` lets it share
/// its `gid`. With `local`, only `/etc/group` is consulted, and libuser makes the group.
#[function]
fn present(state: &State, name: String, wanted: Wanted) -> Result<Report> {
    if let Some(comment) = wanted.contradiction() {
        // Salt leaves the result open even in a real run, which then counts as a success.
        return Ok(Report::new((!state.test).then_some(false), comment));
    }
    if wanted.gid == Some(0.into()) && name != "root" {
        warn_unused("gid");
    }
    let Some(group) = Accounts::visible(state, wanted.local).group(&name)? else {
        return create(state, &name, &wanted);
    };
    let changes = wanted.changes_to(&group)?;
    if changes.is_empty() {
        return Ok(Report::success(format!("Group {name} is present and up to date")));
    }
    let lines: String = changes.iter().map(Change::line).collect();
    let comment = format!("The following group attributes are set to be changed:\n{lines}");
    if state.test {
        return Ok(Report::pending(comment));
    }
    let accounts = Accounts::host(state);
    for change in &changes {
        let each = |users: &[String], act: fn(_, &str, &str) -> Result<bool>| {
            users.iter().try_for_each(|user| act(accounts, &name, user).map(drop))
        };
        match change {
            Change::Gid(gid) => accounts.set_gid(&name, *gid, wanted.non_unique).map(drop),
            Change::Members(users) => accounts.set_members(&name, users).map(drop),
            Change::Add(users) => each(users, Accounts::add_member),
            Change::Remove(users) | Change::NoMembers(users) => {
                each(users, Accounts::remove_member)
            }
        }?;
    }
    Ok(match wanted.check(state, &name)?.1 {
        Some(left) => {
            Report::failure(comment + "Some changes could not be applied").with_changes(left)
        }
        None => Report::success(comment)
            .with_changes(map! { "Final" => "All changes applied successfully" }),
    })
}

fn create(state: &State, name: &str, wanted: &Wanted) -> Result<Report> {
    let gid = wanted.gid()?;
    if state.test {
        return Ok(Report::pending(format!("Group {name} set to be added")));
    }
    let accounts = Accounts::host(state);
    if let Some(gid) = wanted.gid.as_ref().and_then(Value::as_int).filter(|_| !wanted.non_unique)
        && let Some(holder) = gid.try_into().map_or(Ok(None), Group::with_gid)?
    {
        return Ok(Report::failure(format!(
            "Group {name} is not present but gid {gid} is already taken by group {}",
            holder.name
        )));
    }
    if !accounts.add_group(name, gid, wanted.system, wanted.non_unique, wanted.local)? {
        return Ok(Report::failure(format!("Failed to create new group {name}")));
    }
    let members = [listed(&wanted.members), listed(&wanted.addusers)].concat();
    if !members.is_empty() {
        accounts.set_members(name, &members)?;
    }
    Ok(match wanted.check(state, name)? {
        (group, None) => {
            Report::success(format!("New group {name} created")).with_changes(group.info())
        }
        (_, Some(left)) => {
            let comment =
                format!("Group {name} has been created but, some changes could not be applied");
            Report::failure(comment).with_changes(left)
        }
    })
}

/// Makes sure that a group does not exist.
#[function]
fn absent(state: &State, name: String, #[default(false)] local: bool) -> Result<Report> {
    Ok(if Accounts::visible(state, local).group(&name)?.is_none() {
        Report::success("Group not present")
    } else if state.test {
        Report::pending(format!("Group {name} is set for removal"))
    } else if Accounts::host(state).delete_group(&name, local)? {
        Report::success(format!("Removed group {name}")).with_changes(map! { &name => "" })
    } else {
        Report::failure(format!("Failed to remove group {name}"))
    })
}
