use std::array;

use nix::unistd;
use saltire_value::{Map, Value, map, python};

use super::{Accounts, fields, find_user};
use crate::system::Tool;
use crate::{Error, Result};

/// `userdel` could not remove the home folder or the mail spool.
const FILES_REMAIN: i32 = 12;

pub struct User {
    pub name: String,
    pub passwd: String,
    pub uid: u32,
    pub gid: u32,
    gecos: [String; 5],
    pub home: String,
    pub shell: String,
}

/// The parts of an account's comment field, in their order there.
#[derive(Clone, Copy, PartialEq)]
pub enum Gecos {
    FullName,
    RoomNumber,
    WorkPhone,
    HomePhone,
    Other,
}

impl Gecos {
    pub const ALL: [Self; 5] =
        [Self::FullName, Self::RoomNumber, Self::WorkPhone, Self::HomePhone, Self::Other];

    pub fn key(self) -> &'static str {
        ["fullname", "roomnumber", "workphone", "homephone", "other"][self as usize]
    }

    fn split(comment: &str) -> [String; 5] {
        let mut parts = comment.splitn(5, ',');
        array::from_fn(|_| parts.next().unwrap_or_default().to_owned())
    }
}

/// What `usermod` can set directly.
#[derive(Clone, Copy, PartialEq)]
pub enum Attribute {
    Name,
    Uid,
    Gid,
    Shell,
    Home { move_files: bool },
}

impl Attribute {
    pub fn key(self) -> &'static str {
        self.key_and_flag().0
    }

    fn key_and_flag(self) -> (&'static str, &'static str) {
        match self {
            Self::Name => ("name", "-l"),
            Self::Uid => ("uid", "-u"),
            Self::Gid => ("gid", "-g"),
            Self::Shell => ("shell", "-s"),
            Self::Home { .. } => ("home", "-d"),
        }
    }
}

/// What `useradd` is told.
pub struct NewUser<'a> {
    pub name: &'a str,
    pub uid: Option<&'a Value>,
    pub gid: Option<&'a Value>,
    pub groups: &'a [String],
    pub home: Option<&'a str>,
    pub shell: Option<&'a str>,
    pub gecos: [Option<String>; 5],
    pub unique: bool,
    pub system: bool,
    pub create_home: bool,
    pub no_log_init: bool,
    /// Whether to make a group of the same name. The host decides if this is `None`.
    pub user_group: Option<bool>,
    pub local: bool,
}

impl User {
    fn parse(line: &str) -> Option<Self> {
        let [name, passwd, uid, gid, gecos, home, shell] = fields(line)?.map(str::to_owned);
        let (uid, gid, gecos) = (uid.parse().ok()?, gid.parse().ok()?, Gecos::split(&gecos));
        Some(Self { name, passwd, uid, gid, gecos, home, shell })
    }

    pub fn gecos(&self, part: Gecos) -> &str {
        &self.gecos[part as usize]
    }

    pub fn get(&self, attribute: Attribute) -> Value {
        match attribute {
            Attribute::Name => (&self.name).into(),
            Attribute::Uid => self.uid.into(),
            Attribute::Gid => self.gid.into(),
            Attribute::Shell => (&self.shell).into(),
            Attribute::Home { .. } => (&self.home).into(),
        }
    }
}

impl From<unistd::User> for User {
    fn from(user: unistd::User) -> Self {
        Self {
            name: user.name,
            passwd: user.passwd.to_string_lossy().into(),
            uid: user.uid.as_raw(),
            gid: user.gid.as_raw(),
            gecos: Gecos::split(&user.gecos.to_string_lossy()),
            home: user.dir.to_string_lossy().into(),
            shell: user.shell.to_string_lossy().into(),
        }
    }
}

impl Accounts<'_> {
    pub fn users(self) -> Result<Vec<User>> {
        self.entries("passwd", User::parse)
    }

    pub fn user(self, name: &str) -> Result<Option<User>> {
        if self.root.is_some() {
            return Ok(self.users()?.into_iter().find(|user| user.name == name));
        }
        Ok(find_user(name)?.map(User::from))
    }

    pub fn existing_user(self, name: &str) -> Result<User> {
        self.user(name)?.ok_or_else(|| Error::Execution(format!("User '{name}' does not exist")))
    }

    /// What `user.info` returns.
    pub fn describe(self, user: &User) -> Result<Map> {
        let mut info = map! {
            "gid" => user.gid,
            "groups" => Value::from_iter(self.groups_of(&user.name)?),
            "home" => &user.home,
            "name" => &user.name,
            "passwd" => &user.passwd,
            "shell" => &user.shell,
            "uid" => user.uid,
        };
        info.extend(Gecos::ALL.map(|part| (part.key().into(), user.gecos(part).into())));
        Ok(info)
    }

    /// Makes the account. [`Self::furnish_user`] gives it its groups and its comment.
    pub fn add_user(self, user: &NewUser) -> Result<bool> {
        let text = |id: Option<&Value>| id.map(python::str).filter(|id| !id.is_empty());
        let mut gid = text(user.gid);
        let makes_group = gid.is_none() && user.user_group == Some(true);
        // `useradd` would try to make the group that the user is meant to join.
        let joins_namesake = user.groups.iter().any(|group| group == user.name);
        if gid.is_none() && !makes_group && joins_namesake && self.has_user_groups() {
            gid = Some(user.name.to_owned());
        }
        self.tool_or_libuser(["useradd", "luseradd"], user.local)?
            .option("-s", user.shell.filter(|shell| !shell.is_empty()))
            .option("-u", text(user.uid))
            .option("-g", gid)
            .option("-d", user.home)
            .flag("-U", makes_group && !user.local)
            .flag(if user.local { "-n" } else { "-N" }, user.user_group == Some(false))
            .flag("-m", user.create_home && !user.local)
            .flag("-M", !user.create_home)
            .flag("-l", user.no_log_init)
            .flag("-o", !user.unique)
            .flag("-r", user.system)
            .name(user.name)?
            .succeeds()
    }

    /// Gives the keys of whatever could not be set.
    pub fn furnish_user(self, user: &NewUser) -> Result<Vec<&'static str>> {
        let mut failed = Vec::new();
        if !user.groups.is_empty() && !self.set_groups(user.name, user.groups, false)? {
            failed.push("groups");
        }
        for (part, text) in Gecos::ALL.into_iter().zip(&user.gecos) {
            if let Some(text) = text
                && !self.set_gecos(user.name, part, text)?
            {
                failed.push(part.key());
            }
        }
        Ok(failed)
    }

    fn has_user_groups(self) -> bool {
        let settings = self.read("login.defs").unwrap_or_default();
        let setting = settings.lines().find(|line| line.starts_with("USERGROUPS_ENAB"));
        setting.is_some_and(|line| line.contains("yes"))
    }

    pub fn delete_user(self, name: &str, files: bool, force: bool, local: bool) -> Result<bool> {
        let userdel = self.tool_or_libuser(["userdel", "luserdel"], local)?;
        let output = userdel.flag("-r", files).flag("-f", force && !local).name(name)?.run()?;
        // Debian's complains of a mail spool that never existed.
        let is_about_mail = ["var/mail", "var/spool/mail"].map(|it| output.stderr.contains(it));
        Ok(output.retcode == 0
            || output.retcode == FILES_REMAIN
                && is_about_mail.contains(&true)
                && self.context.grains()?.get_str("os_family") == Some("Debian"))
    }

    pub fn set_attribute(self, name: &str, attribute: Attribute, value: &Value) -> Result<bool> {
        if self.existing_user(name)?.get(attribute) == *value {
            return Ok(true);
        }
        self.tool("usermod")
            .flag("-m", attribute == Attribute::Home { move_files: true })
            .option(attribute.key_and_flag().1, Some(python::str(value)))
            .name(name)?
            .succeeds()
    }

    pub fn set_gecos(self, name: &str, part: Gecos, text: &str) -> Result<bool> {
        let mut user = self.existing_user(name)?;
        if user.gecos(part) == text {
            return Ok(true);
        }
        user.gecos[part as usize] = text.to_owned();
        let comment = user.gecos.join(",");
        self.tool("usermod").option("-c", Some(comment.trim_end_matches(','))).name(name)?.run()?;
        Ok(self.existing_user(name)?.gecos(part) == text)
    }

    pub fn set_groups(self, name: &str, groups: &[String], append: bool) -> Result<bool> {
        if self.groups_of(name)? == groups.iter().cloned().collect() {
            return Ok(true);
        }
        let usermod = self.tool("usermod").flag("-a", append);
        let output = usermod.option("-G", Some(groups.join(","))).name(name)?.run()?;
        if output.retcode == 0 || !output.stderr.contains("not found in") {
            return Ok(output.retcode == 0);
        }
        // `usermod` refuses a user who is not in its file, such as one from LDAP.
        groups.iter().try_fold(true, |all, group| Ok(self.add_member(group, name)? && all))
    }

    /// The name of the primary group, or what `id` says against it.
    pub fn primary_group(self, name: &str) -> Result<String> {
        let output = Tool::new(self.context, "id").words(&["-g", "-n", "--", name]).run()?;
        Ok((output.stderr + &output.stdout).trim_end().to_owned())
    }
}
