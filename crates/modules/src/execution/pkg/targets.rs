//! The arguments that name packages: `name`, `pkgs` and `sources`.

use std::path::Path;

use saltire_value::{Value, python, yaml};

use super::Provider;
use crate::files::{Client, Download, redact};
use crate::function::Kwargs;
use crate::{Context, Error, Result};

/// A package that a call is about.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Target {
    pub(crate) name: String,
    /// A version, a glob or comparisons.
    pub(crate) version: Option<String>,
    /// The URL or the path of its file, if it does not come from a repository.
    pub(crate) source: Option<String>,
}

impl Target {
    pub(crate) fn new(name: &str, version: Option<&Value>) -> Result<Self> {
        let version = version.filter(|version| !version.is_null()).map(python::str);
        Ok(Self { name: checked(name)?.to_owned(), version, source: None })
    }

    /// From a `name` argument, which may hold several with commas between them.
    pub(crate) fn each_in(names: &str, version: Option<&Value>) -> Result<Vec<Self>> {
        names.split(',').map(|name| Self::new(name, version)).collect()
    }

    pub(crate) fn wanted_version(&self) -> Option<&str> {
        self.version.as_deref().filter(|version| !version.trim().is_empty())
    }

    /// As comments show it, such as `vim`, `vim=9.0` or `vim>=9`.
    pub(crate) fn label(&self) -> String {
        let version = self.wanted_version().unwrap_or_default();
        let is_bare = !version.is_empty() && !version.starts_with(['<', '>', '=']);
        format!("{}{}{version}", self.name, if is_bare { "=" } else { "" })
    }
}

/// A name that no program can mistake for an option.
pub(crate) fn checked(name: &str) -> Result<&str> {
    if name.is_empty() || name.starts_with('-') || name.contains(char::is_control) {
        let name = python::repr(&name.into());
        return Err(Error::Invocation(format!(
            "{name} is not a valid name: it is empty, starts with '-' or has a control character"
        )));
    }
    Ok(name)
}

/// A list of names and of `name: value` entries. On the command line it may be YAML text.
fn entries(argument: &str, given: &Value) -> Result<Vec<(String, Value)>> {
    let invalid = |value: &Value| {
        Error::Invocation(format!(
            "'{argument}' must be a list of names and of dicts with one entry each, and {} does \
             not fit",
            python::repr(value)
        ))
    };
    let parsed = given.as_str().and_then(|text| yaml::load(text).ok());
    let items = parsed.as_ref().unwrap_or(given).as_list().ok_or_else(|| invalid(given))?;
    let mut entries: Vec<(String, Value)> = Vec::new();
    for item in items {
        let (name, value) = match item {
            Value::Map(entry) if entry.len() == 1 => entry.first().ok_or_else(|| invalid(item))?,
            Value::Map(_) | Value::List(_) | Value::Null => return Err(invalid(item)),
            name => (name, &Value::Null),
        };
        let name = python::str(name);
        if entries.iter().any(|(earlier, _)| *earlier == name) {
            return Err(Error::Invocation(format!("'{argument}' names '{name}' more than once")));
        }
        entries.push((name, value.clone()));
    }
    Ok(entries)
}

pub(crate) fn parse_pkgs(pkgs: &Value) -> Result<Vec<Target>> {
    entries("pkgs", pkgs)?.iter().map(|(name, version)| Target::new(name, Some(version))).collect()
}

pub(crate) fn parse_sources(sources: &Value) -> Result<Vec<Target>> {
    let target = |(name, source): (String, Value)| match source {
        Value::Str(source) => Ok(Target { source: Some(source), ..Target::new(&name, None)? }),
        _ => Err(Error::Invocation(format!("'sources' gives no URL or path for '{name}'"))),
    };
    entries("sources", sources)?.into_iter().map(target).collect()
}

/// Fetches the files of packages and of keys.
pub(crate) struct Sources<'a> {
    client: Client<'a>,
    verify_ssl: bool,
}

impl<'a> Sources<'a> {
    pub(crate) fn new(context: &'a Context, saltenv: &str, given: &mut Kwargs) -> Self {
        let client = Client::new(context, Some(saltenv.to_owned()));
        Self { client, verify_ssl: given.flag("verify_ssl", true) }
    }

    /// The path of a local copy, unless there is no such file.
    pub(super) fn cache(&self, url: &str) -> Result<Option<String>> {
        let download = Download { expected: None, verify_ssl: self.verify_ssl, use_etag: false };
        Ok(self.client.cache_with(url, &download)?.map(|path| path.to_string_lossy().into_owned()))
    }

    /// A target with a source becomes a local file, with the name and the version found in it.
    pub(crate) fn resolve(&self, provider: &dyn Provider, target: &Target) -> Result<Target> {
        let Target { name, source: Some(source), .. } = target else { return Ok(target.clone()) };
        let path = if source.contains("://") {
            self.cache(source)?.ok_or_else(|| {
                let source = redact(source);
                Error::Execution(format!("Unable to cache source {source} for package {name}"))
            })?
        } else if !source.starts_with('/') {
            return Err(Error::Invocation(format!(
                "Path {source} for package {name} is either not absolute or an invalid protocol"
            )));
        } else if !Path::new(source).exists() {
            return Err(Error::Execution(format!("{source} does not exist on minion")));
        } else {
            source.clone()
        };
        provider.inspect(&path)
    }
}
