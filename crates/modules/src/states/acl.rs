//! POSIX access control lists.

use std::path::Path;

use nix::unistd::{Group, User};
use saltire_value::{Map, Value, map, python};

use super::{Report, State};
use crate::error::{fail, warn_unused};
use crate::execution::acl::{Acl, Kind, setfacl};
use crate::function::{Function, Items, Parameters};
use crate::{Error, Result, function, functions};

const SETTLED: &str = "Permissions are in the desired state";

pub fn functions() -> Vec<Function<State>> {
    functions![present, absent, list_present, list_absent]
}

#[derive(Parameters)]
struct Grant {
    #[default("")]
    perms: String,
    #[default(false)]
    recurse: bool,
    #[default(false)]
    force: bool,
}

impl Grant {
    fn rights(&self) -> Result<u16> {
        if let Ok(octal @ 0..=7) = self.perms.parse() {
            return Ok(octal);
        }
        self.perms.chars().try_fold(0, |rights, letter| match letter {
            'r' => Ok(rights | 4),
            'w' => Ok(rights | 2),
            'x' | 'X' => Ok(rights | 1),
            '-' => Ok(rights),
            _ => Err(Error::Invocation(format!("'perms' cannot be '{}'", self.perms))),
        })
    }
}

fn letters(rights: u16) -> String {
    let letter = |(bit, letter)| if rights & bit == 0 { '-' } else { letter };
    [(4, 'r'), (2, 'w'), (1, 'x')].map(letter).iter().collect()
}

/// One kind of entry on a file, and perhaps on all that is beneath it.
struct Target<'a> {
    state: &'a State,
    path: &'a str,
    kind: Kind,
    recurse: bool,
    /// The first is the file's own.
    lists: Vec<Acl>,
}

impl<'a> Target<'a> {
    fn read(state: &'a State, path: &'a str, acl_type: &str, recurse: bool) -> Result<Self> {
        if !Path::new(path).exists() {
            return fail(format!("{path} does not exist"));
        }
        let Some(kind) = Kind::parse(acl_type) else { return fail("ACL Type does not exist") };
        let lists = Acl::parse(&Acl::read(state, &[path], recurse)?.checked()?);
        Ok(Self { state, path, kind, recurse, lists })
    }

    /// A user or a group as `getfacl` shows it: by name, if its number has one.
    fn shown(&self, name: &str) -> String {
        let known = name.parse::<u32>().ok().and_then(|id| match self.kind.tag {
            "user" => User::from_uid(id.into()).ok()?.map(|user| user.name),
            _ => Group::from_gid(id.into()).ok()?.map(|group| group.name),
        });
        known.unwrap_or_else(|| name.to_owned())
    }

    fn rights_in(&self, acl: &Acl, name: &str) -> Option<u16> {
        let mut entries = acl.entries.iter().filter(|entry| entry.kind == self.kind);
        entries.rfind(|it| it.name == name || acl.holder(it) == name).map(|entry| entry.rights)
    }

    /// What `name` has on the file itself.
    fn rights_of(&self, name: &str) -> Option<u16> {
        self.rights_in(self.lists.first()?, &self.shown(name))
    }

    fn grants(&self, name: &str, grant: &Grant) -> Result<bool> {
        let (name, wanted) = (self.shown(name), grant.rights()?);
        let is_right = |(index, acl): (usize, &Acl)| {
            let is_folder = || Path::new(acl.path()).is_dir();
            match self.rights_in(acl, &name) {
                None => self.kind.is_default && index > 0 && !is_folder(),
                Some(held) if held == wanted => true,
                // `X` gives nothing on a file that nobody may run.
                Some(held) => grant.perms.contains('X') && held | 1 == wanted && !is_folder(),
            }
        };
        Ok(self.lists.iter().enumerate().all(is_right))
    }

    fn entries(&self, names: &[String], perms: Option<&str>) -> Result<String> {
        let entries = names.iter().map(|name| self.kind.entry(name, perms));
        Ok(entries.collect::<Result<Vec<_>>>()?.join(","))
    }

    fn set(&self, action: &[&str]) -> Result<()> {
        setfacl(self.state, action, &[self.path], self.recurse)?.checked().map(drop)
    }

    /// Wipes and sets in one call, so that an entry which is refused costs none of the old ones.
    fn grant(&self, names: &[String], grant: &Grant, wording: Wording) -> Result<Report> {
        let entries = self.entries(names, Some(&grant.perms))?;
        if self.state.test {
            return Ok(Report::pending(wording.plan).with_changes(wording.changes));
        }
        let action = ["-b", "-m", &entries];
        let failed = Error::during(format!("Error updating permissions for {}", wording.whom));
        self.set(&action[usize::from(!grant.force)..]).map_err(failed)?;
        Ok(Report::success(wording.done).with_changes(wording.changes))
    }

    fn revoke(&self, names: &[String]) -> Result<Report> {
        let shown: Vec<_> = names.iter().map(|name| self.shown(name)).collect();
        let mut held = self.lists.iter().flat_map(|acl| &acl.entries);
        if !held.any(|entry| entry.kind == self.kind && shown.contains(&entry.name)) {
            return Ok(Report::success(SETTLED));
        }
        let entries = self.entries(names, None)?;
        if !self.state.test {
            self.set(&["-x", &entries]).map_err(Error::during("Error removing permissions"))?;
        }
        Ok(Report::new((!self.state.test).then_some(true), "Removing permissions"))
    }
}

/// How a change is reported.
struct Wording {
    whom: String,
    plan: String,
    done: String,
    changes: Map,
}

impl Wording {
    /// `whom` is for comments, and `names` for changes. `old` has what was held, and what takes its place.
    fn new(
        whom: String,
        names: &str,
        kind: &str,
        perms: &str,
        old: Option<(String, Value)>,
    ) -> Self {
        let entry = |perms| map! { "acl_name" => names, "acl_type" => kind, "perms" => perms };
        match old {
            None => Self {
                plan: format!("New permissions will be applied for {whom}: {perms}"),
                done: format!("Applied new permissions for {names}"),
                changes: map! { "new" => entry(perms.into()) },
                whom,
            },
            Some((old, new)) => Self {
                plan: format!("Updated permissions will be applied for {whom}: {old} -> {perms}"),
                done: format!("Updated permissions for {whom}"),
                changes: map! { "new" => entry(new), "old" => entry(Value::from(old)) },
                whom,
            },
        }
    }
}

/// Gives `acl_name` the `perms` on a file, such as `rwx` or `r-X`. `acl_type` is `user`, `group`,
/// `mask` or `other`, perhaps after `default:`. With `force`, a change removes all other entries.
#[function]
fn present(
    state: &State,
    name: String,
    acl_type: String,
    #[default("")] acl_name: String,
    grant: Grant,
) -> Result<Report> {
    let target = Target::read(state, &name, &acl_type, grant.recurse)?;
    if target.grants(&acl_name, &grant)? {
        return Ok(Report::success(SETTLED));
    }
    let old = target.rights_of(&acl_name).map(|held| (letters(held), Value::from(&grant.perms)));
    let wording = Wording::new(acl_name.clone(), &acl_name, &acl_type, &grant.perms, old);
    target.grant(&[acl_name], &grant, wording)
}

/// The same, for each of `acl_names`.
#[function]
fn list_present(
    state: &State,
    name: String,
    acl_type: String,
    acl_names: Items,
    grant: Grant,
) -> Result<Report> {
    let (target, names) = (Target::read(state, &name, &acl_type, grant.recurse)?, acl_names.0);
    for lacking in &names {
        if !target.grants(lacking, &grant)? {
            let new = Value::from(grant.rights()?);
            let old = target.rights_of(lacking).map(|held| (held.to_string(), new));
            let whom = python::str(&names.iter().collect());
            let wording = Wording::new(whom, &names.join(", "), &acl_type, &grant.perms, old);
            return target.grant(&names, &grant, wording);
        }
    }
    Ok(Report::success(SETTLED))
}

/// Makes sure that a file has no entry for `acl_name`, whatever its rights.
#[function]
fn absent(
    state: &State,
    name: String,
    acl_type: String,
    #[default("")] acl_name: String,
    #[default("")] perms: String,
    #[default(false)] recurse: bool,
) -> Result<Report> {
    if !perms.is_empty() {
        warn_unused("perms");
    }
    Target::read(state, &name, &acl_type, recurse)?.revoke(&[acl_name])
}

/// The same, for each of `acl_names`.
#[function]
fn list_absent(
    state: &State,
    name: String,
    acl_type: String,
    acl_names: Items,
    #[default(false)] recurse: bool,
) -> Result<Report> {
    Target::read(state, &name, &acl_type, recurse)?.revoke(&acl_names.0)
}
