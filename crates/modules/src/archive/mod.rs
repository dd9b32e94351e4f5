//! Reading, unpacking and making archives.

pub(crate) mod tarball;
mod target;
pub(crate) mod zipfile;

use std::path::Path;

use saltire_value::{Map, Value, map};

pub(crate) use self::target::{Presence, Target, relative};
use crate::{Error, Result};

const TAR_ENDINGS: &str = ".tar .tar.gz .tgz .tar.bz2 .tbz2 .tbz .tar.xz .txz .tar.lzma .tlz";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Tar,
    Zip,
}

impl Format {
    /// The name of the format that a path or a URL ends in.
    pub(crate) fn guess(source: &str) -> Option<&'static str> {
        let path = source.split(['?', '#']).next().filter(|_| source.contains("://"));
        let path = path.unwrap_or(source).to_lowercase();
        if TAR_ENDINGS.split(' ').any(|ending| path.ends_with(ending)) {
            return Some("tar");
        }
        ["zip", "rar"].into_iter().find(|name| path.ends_with(&format!(".{name}")))
    }

    pub(crate) fn named(name: &str) -> Result<Option<Self>> {
        match name {
            "rar" => Err(Error::Invocation("Saltire does not support rar archives".to_owned())),
            _ => Ok([Self::Tar, Self::Zip].into_iter().find(|format| format.name() == name)),
        }
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Tar => "tar",
            Self::Zip => "zip",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Folder,
    File,
    Link,
}

/// The names in an archive, sorted. A folder's ends in a slash.
#[derive(Debug, Default)]
pub(crate) struct Contents {
    pub(crate) dirs: Vec<String>,
    pub(crate) files: Vec<String>,
    pub(crate) links: Vec<String>,
}

/// An archive on this host.
#[derive(Clone, Copy)]
pub(crate) struct Archive<'a> {
    pub(crate) path: &'a Path,
    /// What errors call it.
    pub(crate) shown: &'a str,
}

impl Archive<'_> {
    /// `decompressor` is a command line, for a tar archive whose compression is not built in.
    pub(crate) fn list(
        self,
        format: Format,
        decompressor: Option<&str>,
        strip: usize,
    ) -> Result<Contents> {
        let members = match format {
            Format::Tar => tarball::list(self, decompressor),
            Format::Zip => zipfile::list(self),
        }?;
        let mut contents = Contents::default();
        for (kind, name) in members {
            let rest =
                name.splitn(strip.saturating_add(1), '/').nth(strip).filter(|it| !it.is_empty());
            match kind {
                Kind::Folder => &mut contents.dirs,
                Kind::File => &mut contents.files,
                Kind::Link => &mut contents.links,
            }
            .extend(rest.map(str::to_owned));
        }
        for names in [&mut contents.dirs, &mut contents.files, &mut contents.links] {
            names.sort();
        }
        Ok(contents)
    }

    /// A failure to read it, with where it lies.
    fn fault(self, message: &str) -> Error {
        let (message, path) = (message.trim_end_matches('.'), self.path.display());
        Error::Execution(format!(
            "{message}. Additional info follows:\n\narchive location:\n    {path}"
        ))
    }
}

impl Contents {
    pub(crate) fn members(&self) -> impl Iterator<Item = (Kind, &str)> {
        [(Kind::Folder, &self.dirs), (Kind::File, &self.files), (Kind::Link, &self.links)]
            .into_iter()
            .flat_map(|(kind, names)| names.iter().map(move |name| (kind, name.as_str())))
    }

    /// A folder that holds everything counts, even if it has no entry of its own.
    pub(crate) fn top_dirs(&self) -> Vec<&str> {
        let mut dirs = with_slashes(&self.dirs, 1);
        let first = self.members().next().and_then(|(_, name)| Some(&name[..=name.find('/')?]));
        let shared = first.filter(|dir| self.members().all(|(_, name)| name.starts_with(dir)));
        dirs.extend(shared.filter(|dir| !dirs.contains(dir)));
        dirs
    }

    pub(crate) fn top_files(&self) -> Vec<&str> {
        with_slashes(&self.files, 0)
    }

    pub(crate) fn top_links(&self) -> Vec<&str> {
        with_slashes(&self.links, 0)
    }

    pub(crate) fn describe(&self) -> Map {
        map! {
            "dirs" => self.dirs.clone(),
            "files" => self.files.clone(),
            "links" => self.links.clone(),
            "top_level_dirs" => self.top_dirs(),
            "top_level_files" => self.top_files(),
            "top_level_links" => self.top_links(),
        }
    }
}

fn with_slashes(names: &[String], count: usize) -> Vec<&str> {
    names.iter().map(String::as_str).filter(|name| name.matches('/').count() == count).collect()
}

/// The argument `trim_output`: how many names to report.
#[derive(Clone, Copy)]
pub(crate) struct Trim(pub(crate) Option<usize>);

impl crate::function::FromArgument for Trim {
    fn from_argument(value: Value) -> Result<Self, &'static str> {
        match value {
            Value::Bool(true) => Ok(Self(Some(100))),
            off if !off.is_truthy() => Ok(Self(None)),
            count => {
                let count = saltire_value::python::str(&count).parse();
                count.map(|count| Self(Some(count))).map_err(|_| "True, False or a count")
            }
        }
    }
}

impl Trim {
    /// The first names, and a line that says so if there were more.
    pub(crate) fn with_notice(self, mut names: Vec<String>) -> Vec<String> {
        if let Some(count) = self.0.filter(|count| names.len() > *count) {
            names.truncate(count);
            names.push(format!("List trimmed after {count} files."));
        }
        names
    }
}
