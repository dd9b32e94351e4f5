//! Users, groups and passwords.
//!
//! Nothing is cached, so a look-up sees whatever an earlier state or command did. Changes go
//! through the host's own tools, and most give `false` if the tool did not bring them about.

pub mod crypt;
mod groups;
mod shadow;
mod users;

use std::fs;
use std::path::{Path, PathBuf};

use nix::unistd;
use saltire_value::Value;

pub use self::groups::Group;
pub use self::shadow::{Ageing, Shadow};
pub use self::users::{Attribute, Gecos, NewUser, User};
use crate::function::FromArgument;
use crate::system::Tool;
use crate::{Context, Error, Result};

/// The accounts of this host, or those in the files under another root.
#[derive(Clone, Copy)]
pub struct Accounts<'a> {
    context: &'a Context,
    root: Option<&'a str>,
}

impl<'a> Accounts<'a> {
    pub fn new(context: &'a Context, root: Option<&'a str>) -> Self {
        Self { context, root }
    }

    pub fn host(context: &'a Context) -> Self {
        Self::new(context, None)
    }

    /// With `local`, look-ups read this host's files and leave out LDAP and the like.
    pub fn visible(context: &'a Context, local: bool) -> Self {
        Self::new(context, local.then_some("/"))
    }

    fn tool(self, program: &'a str) -> Tool<'a> {
        Tool::new(self.context, program).option("-R", self.root)
    }

    /// A tool of the shadow suite, or with `local` its counterpart in libuser, which has no roots.
    fn tool_or_libuser(self, [usual, libuser]: [&'a str; 2], local: bool) -> Result<Tool<'a>> {
        match (local, self.root) {
            (false, _) => Ok(self.tool(usual)),
            (true, None) => Ok(self.tool(libuser)),
            (true, Some(_)) => {
                Err(Error::Invocation("'local' and 'root' cannot be used together".to_owned()))
            }
        }
    }

    fn etc(self, file: &str) -> PathBuf {
        Path::new(self.root.filter(|root| !root.is_empty()).unwrap_or("/")).join("etc").join(file)
    }

    fn read(self, file: &str) -> Result<String> {
        let path = self.etc(file);
        let bytes = fs::read(&path).map_err(Error::on(&path))?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// Every entry of a database: from its file under a root, or else from all of the host's sources.
    fn entries<T>(self, database: &str, parse: fn(&str) -> Option<T>) -> Result<Vec<T>> {
        let text = match self.root {
            Some(_) => self.read(database)?,
            None => crate::system::run_checked("getent", &[database])?,
        };
        Ok(text.lines().filter_map(parse).collect())
    }
}

fn fields<const N: usize>(line: &str) -> Option<[&str; N]> {
    line.trim().split(':').take(N).collect::<Vec<_>>().try_into().ok()
}

/// Names of users or groups: a list, or text with commas.
#[derive(Clone, Default)]
pub struct Names(pub Vec<String>);

impl Names {
    fn split(text: &str) -> Self {
        Self(text.split(',').filter(|name| !name.is_empty()).map(str::to_owned).collect())
    }
}

impl FromArgument for Names {
    fn from_argument(value: Value) -> Result<Self, &'static str> {
        let names = match value {
            Value::List(names) => {
                names.into_iter().map(String::from_argument).collect::<Result<_, _>>().map(Self)
            }
            nothing if !nothing.is_truthy() => Ok(Self::default()),
            text => String::from_argument(text).map(|text| Self::split(&text)),
        };
        names.map_err(|_| "a list of names")
    }
}

/// Asks all of the host's sources.
pub fn find_user(name: &str) -> Result<Option<unistd::User>> {
    unistd::User::from_name(name).map_err(Error::during(format!("Cannot look up user '{name}'")))
}

pub fn find_group(name: &str) -> Result<Option<unistd::Group>> {
    unistd::Group::from_name(name).map_err(Error::during(format!("Cannot look up group '{name}'")))
}
