//! The variables that a command starts with.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use nix::unistd::User;
use saltire_config::environment;
use saltire_value::{Map, Value, python};

use super::account;
use super::options::Options;
use crate::function::FromArgument;

pub(super) type Environment = BTreeMap<OsString, OsString>;

/// Set to `C`, so that a command's output can be parsed whatever the host's language.
const LOCALE_VARIABLES: &str = "LC_CTYPE LC_NUMERIC LC_TIME LC_COLLATE LC_MONETARY LC_MESSAGES \
    LC_PAPER LC_NAME LC_ADDRESS LC_TELEPHONE LC_MEASUREMENT LC_IDENTIFICATION LANGUAGE";

/// The `env` argument: a dict, or a list of one-entry dicts and of bare names.
pub(crate) struct Variables(pub(crate) Map);

impl FromArgument for Variables {
    fn from_argument(value: Value) -> Result<Self, &'static str> {
        const EXPECTED: &str = "a dict, or a list of dicts with one entry each";
        let entry = |item| match item {
            Value::Map(map) if map.len() == 1 => map.into_iter().next(),
            Value::Map(_) | Value::List(_) | Value::Null => None,
            name => Some((name, Value::Null)),
        };
        match value {
            Value::Map(map) => Ok(Self(map)),
            Value::List(items) => {
                items.into_iter().map(entry).collect::<Option<_>>().map(Self).ok_or(EXPECTED)
            }
            empty if !empty.is_truthy() => Ok(Self(Map::new())),
            _ => Err(EXPECTED),
        }
    }
}

/// From weakest to strongest: ours, the locale, the user's own, those asked for, and who the user is.
pub(super) fn build(options: &Options, user: Option<&User>) -> Environment {
    let mut all = Environment::new();
    if !options.clean_env {
        // A command that inherited this would speak to systemd as if it were the minion.
        all.extend(environment::all().into_iter().filter(|(name, _)| name != "NOTIFY_SOCKET"));
    }
    if options.reset_system_locale {
        all.extend(LOCALE_VARIABLES.split_whitespace().map(|name| (name.into(), "C".into())));
    }
    if let Some(user) = user {
        all.extend(account::login_environment(user, options.shell.as_deref()));
    }
    for (name, value) in &options.env.0 {
        let value = if value.is_null() { OsString::new() } else { os_text(value) };
        all.insert(os_text(name), value);
    }
    if let Some(user) = user {
        all.insert("USER".into(), user.name.clone().into());
        all.insert("HOME".into(), user.dir.clone().into());
    }
    if let Some(front) = &options.prepend_path {
        let mut path = OsString::from(front);
        if let Some(rest) = all.get(OsStr::new("PATH")) {
            path.extend([OsStr::new(":"), rest]);
        }
        all.insert("PATH".into(), path);
    }
    all
}

/// Text and bytes as they are, and anything else as Python prints it.
pub(super) fn os_text(value: &Value) -> OsString {
    value
        .as_bytes()
        .map_or_else(|| python::str(value).into(), |bytes| OsStr::from_bytes(bytes).into())
}
