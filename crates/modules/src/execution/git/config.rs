//! git's settings, for a repository or for a user.

use saltire_value::{Map, Value, python};

use super::run::{Git, Plain};
use crate::error::fail;
use crate::execution::cmd::Finished;
use crate::execution::push_under;
use crate::function::{Named, Parameters};
use crate::{Context, Error, Result, function};

/// One file of settings.
pub(crate) struct Settings<'a> {
    git: Git<'a>,
    scope: &'static str,
}

impl<'a> Settings<'a> {
    pub(crate) fn new(git: Git<'a>, cwd: Option<&str>, global: bool) -> Result<Self> {
        let git = match cwd {
            Some(cwd) => git.at(cwd),
            None if global => git,
            None => {
                let complaint = "'cwd' argument required unless global=True";
                return Err(Error::Invocation(complaint.to_owned()));
            }
        };
        Ok(Self { git, scope: if global { "--global" } else { "--local" } })
    }

    fn line<'s>(&self, action: &'s str, key: &'s str, more: Option<&'s str>) -> Vec<&'s str> {
        ["config", self.scope, "--null", action, "--", key].into_iter().chain(more).collect()
    }

    /// The entries that git finds. It exits with 1 if there are none.
    fn entries(&self, action: &str, key: &str, pattern: Option<&str>) -> Result<Vec<String>> {
        let words = self.line(action, key, pattern);
        let found = match self.git.attempt(&words)? {
            Finished { retcode: 1, .. } => return Ok(Vec::new()),
            finished => self.git.checked(&words, finished)?,
        };
        Ok(found.stdout.split_terminator('\0').map(str::to_owned).collect())
    }

    pub(crate) fn values(&self, key: &str) -> Result<Option<Vec<String>>> {
        Ok(Some(self.entries("--get-all", key, None)?).filter(|values| !values.is_empty()))
    }

    /// The lists of values of the keys that match a regular expression.
    pub(crate) fn matching(&self, keys: &str, values: Option<&str>) -> Result<Map> {
        let mut found = Map::new();
        for entry in self.entries("--get-regexp", keys, values)? {
            let (key, value) = entry.split_once('\n').unwrap_or((&entry, ""));
            push_under(&mut found, key, value);
        }
        Ok(found)
    }

    pub(crate) fn set(&self, key: &str, values: &[String], adds: bool) -> Result<()> {
        for (index, value) in values.iter().enumerate() {
            let action = if adds || index > 0 { "--add" } else { "--replace-all" };
            self.git.run(&["config", self.scope, action, "--", key, value])?;
        }
        Ok(())
    }

    pub(crate) fn unset(&self, key: &str, pattern: Option<&str>, all: bool) -> Result<()> {
        let action = if all { "--unset-all" } else { "--unset" };
        let words: Vec<_> =
            ["config", self.scope, action, "--", key].into_iter().chain(pattern).collect();
        let finished = self.git.attempt(&words)?;
        fail(match finished.retcode {
            0 => return Ok(()),
            1 => "Section or key is invalid".to_owned(),
            5 if self.values(key)?.is_none() => format!("Key '{key}' does not exist"),
            5 => {
                let more = pattern.map_or("", |_| " and value_regex matches multiple values");
                format!("Multiple values exist for key '{key}'{more}")
            }
            6 => "The value_regex is invalid".to_owned(),
            code => format!(
                "Failed to unset key '{key}', git config returned exit code {code}; {}",
                finished.complaint()
            ),
        })
    }
}

/// What a key is to be set to.
#[derive(Parameters)]
pub(crate) struct Values {
    pub(crate) value: Option<Value>,
    multivar: Option<Value>,
}

impl Values {
    pub(crate) fn all(&self) -> Result<Vec<String>> {
        let complaint = match (&self.value, &self.multivar) {
            (Some(_), Some(_)) => "Only one of 'value' and 'multivar' is permitted",
            (Some(value), None) => return Ok(vec![python::str(value)]),
            (None, Some(Value::List(values))) if !values.is_empty() => {
                return Ok(values.iter().map(python::str).collect());
            }
            (None, None | Some(Value::List(_))) => "One of 'value' and 'multivar' is required",
            (None, Some(text)) => {
                return Ok(python::str(text).split(',').map(str::to_owned).collect());
            }
        };
        Err(Error::Invocation(complaint.to_owned()))
    }
}

#[derive(Parameters)]
struct Place {
    cwd: Option<String>,
    caller: Named<Plain>,
    #[default(false)]
    global: bool,
}

impl Place {
    fn open(self, context: &Context) -> Result<Settings<'_>> {
        Settings::new(Git::new(context, self.caller)?, self.cwd.as_deref(), self.global)
    }
}

/// Returns the value of a setting in the repository `cwd`, or with `global=True` the user's own.
/// With `all=True`, returns the list of its values.
#[function]
fn config_get(
    context: &Context,
    key: String,
    place: Place,
    #[default(false)] all: bool,
) -> Result<Value> {
    let values = place.open(context)?.values(&key)?;
    Ok(if all { values.into() } else { values.and_then(|mut values| values.pop()).into() })
}

/// Returns the values of the settings whose names match `key`, as far as they match `value_regex`.
#[function(alias = "config_get_regex")]
fn config_get_regexp(
    context: &Context,
    key: String,
    value_regex: Option<String>,
    place: Place,
) -> Result<Map> {
    place.open(context)?.matching(&key, value_regex.as_deref())
}

/// Gives a setting a `value`, or the several in `multivar`, and returns all that it then has. With
/// `add=True`, it keeps those that it had.
#[function]
fn config_set(
    context: &Context,
    key: String,
    values: Values,
    place: Place,
    #[default(false)] add: bool,
) -> Result<Option<Vec<String>>> {
    let settings = place.open(context)?;
    settings.set(&key, &values.all()?, add)?;
    settings.values(&key)
}

/// Removes a setting's value, or the one that matches `value_regex`. Several need `all=True`.
#[function]
fn config_unset(
    context: &Context,
    key: String,
    value_regex: Option<String>,
    place: Place,
    #[default(false)] all: bool,
) -> Result<bool> {
    place.open(context)?.unset(&key, value_regex.as_deref(), all).map(|()| true)
}
