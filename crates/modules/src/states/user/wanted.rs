//! The arguments of `user.present`.

use saltire_value::{Value, python};

use crate::accounts::{Accounts, Ageing, Names, crypt};
use crate::error::warn_unused;
use crate::function::{FromArgument, Parameters};
use crate::{Error, Result};

/// Text that counts as not given if it is empty or false, as templates often leave it.
pub struct Text(Option<String>);

impl FromArgument for Text {
    const OPTIONAL: bool = true;

    fn from_argument(value: Value) -> Result<Self, &'static str> {
        Some(value).filter(Value::is_truthy).map(String::from_argument).transpose().map(Self)
    }
}

impl Text {
    pub fn get(&self) -> Option<&str> {
        self.0.as_deref()
    }
}

/// Ids and days stay as they were written, since Salt compares and reports them so.
#[derive(Parameters)]
pub struct Wanted {
    pub uid: Option<Value>,
    pub gid: Option<Value>,
    pub usergroup: Option<bool>,
    pub groups: Option<Names>,
    pub optional_groups: Option<Names>,
    #[default(true)]
    pub remove_groups: bool,
    pub home: Text,
    #[default(true)]
    pub createhome: bool,
    #[default(false)]
    pub persist_home: bool,
    password: Text,
    #[default(false)]
    hash_password: bool,
    #[default(true)]
    pub enforce_password: bool,
    #[default(false)]
    pub empty_password: bool,
    pub shell: Text,
    #[default(true)]
    pub unique: bool,
    #[default(false)]
    pub system: bool,
    fullname: Option<Value>,
    roomnumber: Option<Value>,
    workphone: Option<Value>,
    homephone: Option<Value>,
    other: Option<Value>,
    loginclass: Text,
    date: Option<Value>,
    mindays: Option<Value>,
    maxdays: Option<Value>,
    inactdays: Option<Value>,
    warndays: Option<Value>,
    expire: Option<Value>,
    win_homedrive: Text,
    win_profile: Text,
    win_logonscript: Text,
    win_description: Text,
    #[default(false)]
    pub nologinit: bool,
    #[default(false)]
    pub allow_uid_change: bool,
    #[default(false)]
    pub allow_gid_change: bool,
    pub password_lock: Option<bool>,
    #[default(false)]
    pub local: bool,
}

/// One of the arguments about a password's age.
#[derive(Clone, Copy)]
pub struct Days<'a> {
    pub field: Ageing,
    pub argument: &'static str,
    pub description: &'static str,
    pub value: &'a Value,
}

impl Wanted {
    /// Checks the arguments, and turns a plain password into its hash.
    pub fn prepare(&mut self, accounts: Accounts, name: &str) -> Result<()> {
        let for_other_systems = [
            ("loginclass", &self.loginclass),
            ("win_homedrive", &self.win_homedrive),
            ("win_profile", &self.win_profile),
            ("win_logonscript", &self.win_logonscript),
            ("win_description", &self.win_description),
        ];
        let given = for_other_systems.iter().filter(|(_, value)| value.get().is_some());
        given.for_each(|(argument, _)| warn_unused(argument));

        // Commas part the fields. Salt lets them through in the last two.
        if let Some(text) = self.gecos().iter().take(3).flatten().find(|it| it.contains(',')) {
            return Err(Error::Invocation(format!("Unsupported char ',' in {text}")));
        }
        if let Some(password) = self.password.get().filter(|_| self.hash_password) {
            self.password = Text(Some(crypt::hash_like(password, &accounts.shadow(name).hash)?));
        }
        self.password.get().map_or(Ok(()), crypt::check)
    }

    pub fn hash(&self) -> Option<&str> {
        self.password.get()
    }

    pub fn gecos(&self) -> [Option<String>; 5] {
        [&self.fullname, &self.roomnumber, &self.workphone, &self.homephone, &self.other]
            .map(|part| part.as_ref().map(python::str))
    }

    pub fn days(&self) -> impl Iterator<Item = Days<'_>> {
        let all = [
            (Ageing::LastChange, "date", "last change date", self.date.as_ref()),
            (Ageing::Min, "mindays", "minimum days", self.mindays.as_ref()),
            (Ageing::Max, "maxdays", "maximum days", self.maxdays.as_ref()),
            (Ageing::Inactive, "inactdays", "inactive days", self.inactdays.as_ref()),
            (Ageing::Warn, "warndays", "warn days", self.warndays.as_ref()),
            (
                Ageing::Expire,
                "expire",
                "expire days",
                self.expire.as_ref().filter(|it| it.is_truthy()),
            ),
        ];
        all.into_iter().filter_map(|(field, argument, description, value)| {
            Some(Days { field, argument, description, value: value? })
        })
    }

    /// Leaves out the groups that do not exist, and gives those of them that were not optional.
    pub fn drop_missing_groups(&mut self, accounts: Accounts) -> Result<Vec<String>> {
        drop_missing(&mut self.optional_groups, accounts)?;
        drop_missing(&mut self.groups, accounts)
    }

    pub fn all_groups(&self) -> Vec<String> {
        self.groups.iter().chain(&self.optional_groups).flat_map(|names| names.0.clone()).collect()
    }
}

fn drop_missing(groups: &mut Option<Names>, accounts: Accounts) -> Result<Vec<String>> {
    let mut missing = Vec::new();
    if let Some(Names(groups)) = groups {
        for group in std::mem::take(groups) {
            if accounts.group(&group)?.is_some() { &mut *groups } else { &mut missing }.push(group);
        }
    }
    Ok(missing)
}
