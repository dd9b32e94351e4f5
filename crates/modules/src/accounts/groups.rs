use std::collections::BTreeSet;
use std::ffi::CString;

use nix::unistd::{self, Gid};
use saltire_value::{Map, Value, map};

use super::{Accounts, Names, fields, find_group};
use crate::function::FromArgument;
use crate::system::Tool;
use crate::{Error, Result};

/// Where the ids of `nogroup` and its like begin.
const FIRST_SPECIAL_GID: u32 = 65_000;

pub struct Group {
    pub name: String,
    pub passwd: String,
    pub gid: u32,
    pub members: Vec<String>,
}

impl Group {
    fn parse(line: &str) -> Option<Self> {
        let [name, passwd, gid, members] = fields(line)?;
        let (gid, Names(members)) = (gid.parse().ok()?, Names::split(members));
        Some(Self { name: name.to_owned(), passwd: passwd.to_owned(), gid, members })
    }

    pub fn with_gid(gid: u32) -> Result<Option<Self>> {
        let found = unistd::Group::from_gid(Gid::from_raw(gid));
        Ok(found.map_err(Error::during(format!("Cannot look up group {gid}")))?.map(Self::from))
    }

    /// Reads a `gid` argument. As in Salt, an empty one and 0 both leave the choice to the host.
    pub fn wanted_gid(argument: Option<Value>) -> Result<Option<i64>> {
        let gid = argument.filter(Value::is_truthy).map(i64::from_argument).transpose();
        gid.map_err(|_| Error::Invocation("Invalid gid".to_owned()))
    }

    pub fn has(&self, user: &str) -> bool {
        self.members.iter().any(|member| member == user)
    }

    pub fn info(self) -> Map {
        let Self { name, passwd, gid, members } = self;
        map! { "name" => name, "passwd" => passwd, "gid" => gid, "members" => members }
    }
}

impl From<unistd::Group> for Group {
    fn from(unistd::Group { name, passwd, gid, mem }: unistd::Group) -> Self {
        Self { name, passwd: passwd.to_string_lossy().into(), gid: gid.as_raw(), members: mem }
    }
}

impl Accounts<'_> {
    pub fn groups(self) -> Result<Vec<Group>> {
        self.entries("group", Group::parse)
    }

    pub fn group(self, name: &str) -> Result<Option<Group>> {
        if self.root.is_some() {
            return Ok(self.groups()?.into_iter().find(|group| group.name == name));
        }
        Ok(find_group(name)?.map(Group::from))
    }

    /// The id of a group that is given by its id or by its name.
    pub fn gid_of(self, group: &Value) -> Result<Option<u32>> {
        match group {
            Value::Str(name) => Ok(self.group(name)?.map(|group| group.gid)),
            id => Ok(id.as_int().and_then(|id| id.try_into().ok())),
        }
    }

    /// The names of a user's groups, with the primary one. An id counts under each of its names.
    pub fn groups_of(self, user: &str) -> Result<BTreeSet<String>> {
        let listed = Self { root: self.root.or(Some("/")), ..self }.groups()?;
        let primary = self.user(user)?.map(|user| user.gid);
        // `local` only narrows which users count: their groups may still come from anywhere.
        let Some(primary) = primary.filter(|_| matches!(self.root, None | Some("/"))) else {
            let own = |group: &Group| group.has(user) || Some(group.gid) == primary;
            return Ok(listed.into_iter().filter(own).map(|group| group.name).collect());
        };
        let doing = format!("Cannot list the groups of '{user}'");
        let user = CString::new(user).map_err(Error::during(&doing))?;
        let gids = unistd::getgrouplist(&user, primary.into()).map_err(Error::during(&doing))?;

        // Salt asks other sources only about the ids above the file's ordinary ones.
        let highest = listed.iter().map(|it| it.gid).filter(|gid| *gid < FIRST_SPECIAL_GID).max();
        let mut names = BTreeSet::new();
        for gid in gids.into_iter().map(Gid::as_raw) {
            if Some(gid) <= highest {
                names.extend(listed.iter().filter(|it| it.gid == gid).map(|it| it.name.clone()));
            } else {
                names.extend(Group::with_gid(gid)?.map(|group| group.name));
            }
        }
        Ok(names)
    }

    pub fn add_group(
        self,
        name: &str,
        gid: Option<i64>,
        system: bool,
        non_unique: bool,
        local: bool,
    ) -> Result<bool> {
        self.tool_or_libuser(["groupadd", "lgroupadd"], local)?
            .option("-g", gid.map(|gid| gid.to_string()))
            .flag("-o", gid.is_some() && non_unique && !local)
            .flag("-r", system)
            .name(name)?
            .succeeds()
    }

    pub fn delete_group(self, name: &str, local: bool) -> Result<bool> {
        self.tool_or_libuser(["groupdel", "lgroupdel"], local)?.name(name)?.succeeds()
    }

    pub fn set_gid(self, name: &str, gid: i64, non_unique: bool) -> Result<bool> {
        match self.group(name)? {
            None => Ok(false),
            Some(group) if i64::from(group.gid) == gid => Ok(true),
            Some(_) => {
                let groupmod = self.tool("groupmod").flag("-o", non_unique);
                groupmod.option("-g", Some(gid.to_string())).name(name)?.succeeds()
            }
        }
    }

    pub fn add_member(self, group: &str, user: &str) -> Result<bool> {
        self.gpasswd(group, "-a", user)
    }

    pub fn remove_member(self, group: &str, user: &str) -> Result<bool> {
        let is_member = self.group(group)?.is_some_and(|group| group.has(user));
        Ok(!is_member || self.gpasswd(group, "-d", user)?)
    }

    pub fn set_members(self, group: &str, users: &[String]) -> Result<bool> {
        self.gpasswd(group, "-M", &users.join(","))
    }

    fn gpasswd(self, group: &str, action: &str, users: &str) -> Result<bool> {
        let gpasswd = Tool::new(self.context, "gpasswd").option("-Q", self.root);
        gpasswd.option(action, Some(users)).name(group)?.succeeds()
    }
}
