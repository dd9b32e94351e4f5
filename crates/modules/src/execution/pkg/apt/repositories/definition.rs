//! What a call says of one source, and making the list of sources agree.

use saltire_value::{Value, python};

use super::keys::Key;
use super::list::{Entry, MAIN_FILE, SourceList, is_deb822};
use super::source::{ARCH, SIGNED_BY, Source, TRUSTED, is_yes};
use crate::execution::pkg::is_true;
use crate::execution::pkg::provider::items;
use crate::function::Kwargs;
use crate::{Error, Result};

pub(super) struct Definition {
    /// The line that names the source.
    named: Source,
    /// The same, as the other arguments amend it.
    pub(super) wanted: Source,
    /// Unless these are given, a source that is already there keeps its own.
    enabled: Option<bool>,
    comment: Option<String>,
    /// Which of the types, the URIs and the suites were given, and replace all that a stanza has.
    replaces: [bool; 3],
    pub(super) file: Option<String>,
    clean_file: bool,
    pub(super) consolidate: bool,
    pub(super) key: Option<Key>,
}

fn invalid<T>(message: &str) -> Result<T> {
    Err(Error::Invocation(message.to_owned()))
}

impl Definition {
    pub(super) fn read(named: Source, given: &mut Kwargs) -> Result<Self> {
        let mut wanted = named.clone();
        let replaces = [
            replace(&mut wanted.types, given, &["types"]),
            replace(&mut wanted.uris, given, &["uris", "uri"]),
            replace(&mut wanted.suites, given, &["suites", "dist"]),
        ];
        replace(&mut wanted.comps, given, &["comps"]);
        read_options(&mut wanted, given)?;
        let disabled = given.0.remove("disabled").map(|flag| !is_true(&flag));
        let comment = given.take::<Option<Value>>("comments")?.map(|comments| match comments {
            Value::List(all) => all.iter().map(python::str).collect::<Vec<_>>().join(" "),
            one => python::str(&one),
        });
        let definition = Self {
            named,
            wanted,
            enabled: disabled.or(given.0.remove("enabled").map(|flag| is_true(&flag))),
            comment: comment.map(|comment| comment.trim().replace(['\r', '\n'], " ")),
            replaces,
            file: given.take("file")?,
            clean_file: given.flag("clean_file", false),
            consolidate: given.flag("consolidate", false),
            key: Key::read(given)?,
        };
        definition.check().map(|()| definition)
    }

    fn check(&self) -> Result<()> {
        let survives = |it: &Source| Source::from_line(&it.to_line()).as_ref() == Some(it);
        let singles = self.wanted.singles();
        if !singles.iter().all(survives) || self.wanted.to_line().contains(char::is_control) {
            invalid(&format!("'{}' is not a valid source", self.wanted.to_line().escape_debug()))
        } else if singles.len() > 1 && !self.file.as_deref().is_some_and(is_deb822) {
            invalid("Several types, URIs or suites need a 'file' whose name ends in '.sources'")
        } else if self.file.as_ref().is_some_and(|file| !file.starts_with('/')) {
            invalid("'file' must be an absolute path")
        } else if self.clean_file && self.file.is_none() {
            invalid("'clean_file' needs 'file'")
        } else {
            Ok(())
        }
    }

    /// The place of the entry that this is about.
    pub(super) fn find(&self, list: &SourceList) -> Option<usize> {
        list.find(&self.wanted).or_else(|| list.find(&self.named))
    }

    /// Whether anything but the global keyring vouches for it.
    pub(super) fn is_vouched_for(&self) -> bool {
        !self.wanted.option(SIGNED_BY).is_empty() || is_yes(self.wanted.option(TRUSTED))
    }

    /// Whether a source is right. If it is, it does not matter which file it is in.
    pub(super) fn is_met(&self, list: &SourceList) -> bool {
        let Some(place) = self.find(list) else { return false };
        let (entry, mut others) = (&list.entries[place], list.entries.iter().enumerate());
        let is_stray = |(other, it): (usize, &Entry)| {
            let is_in_use = it.source.as_ref().is_some_and(|source| source.enabled);
            other != place && is_in_use && Some(&it.file) == self.file.as_ref()
        };
        let is_right = |old: &Source| old.is_equivalent(&self.amend(old, is_deb822(&entry.file)));
        entry.source.as_ref().is_some_and(is_right) && !(self.clean_file && others.any(is_stray))
    }

    /// Makes the list agree, and returns the place of the source in it.
    pub(super) fn impose(&self, list: &mut SourceList) -> usize {
        if self.clean_file {
            list.entries.retain(|entry| Some(&entry.file) != self.file.as_ref());
        }
        if let Some(place) = self.find(list) {
            let entry = &mut list.entries[place];
            let old = entry.source.clone().unwrap_or_default();
            let new = self.amend(&old, is_deb822(&entry.file));
            // A stanza stays where it is, since it may be about more than this source.
            match self.file.as_ref().filter(|file| **file != entry.file && !is_deb822(&entry.file))
            {
                Some(file) => {
                    list.entries.remove(place);
                    return list.add(file, new);
                }
                None => entry.set(new),
            }
            return place;
        }
        list.add(self.file.as_deref().unwrap_or(MAIN_FILE), self.amend(&self.wanted, false))
    }

    fn amend(&self, old: &Source, is_stanza: bool) -> Source {
        let mut new = self.wanted.clone();
        new.enabled = self.enabled.unwrap_or(old.enabled);
        new.comment = self.comment.as_ref().unwrap_or(&old.comment).clone();
        if is_stanza {
            let lists = [
                (&mut new.types, &old.types),
                (&mut new.uris, &old.uris),
                (&mut new.suites, &old.suites),
            ];
            for ((list, old), _) in lists.into_iter().zip(self.replaces).filter(|(_, it)| !it) {
                list.clone_from(old);
            }
            // It may hold a key, or fields that no line can express.
            new.options = old.options.clone();
            new.options.shift_remove(ARCH);
            new.options.extend(self.wanted.options.clone());
        }
        new
    }
}

/// Says whether one of the arguments was given.
fn replace(list: &mut Vec<String>, given: &mut Kwargs, arguments: &[&str]) -> bool {
    let mut lists: Vec<_> = arguments.iter().map(|argument| items(given, argument)).collect();
    lists.retain(|list| !list.is_empty());
    let Some(first) = lists.first() else { return false };
    *list = first.iter().flat_map(|item| item.split_whitespace()).map(str::to_owned).collect();
    true
}

fn read_options(source: &mut Source, given: &mut Kwargs) -> Result<()> {
    let architectures = Some(items(given, "architectures").join(","));
    for (option, value) in [(ARCH, architectures), (SIGNED_BY, given.take("signedby")?)] {
        source.options.extend(value.filter(|it| !it.is_empty()).map(|it| (option.to_owned(), it)));
    }
    if let Some(trusted) = given.take::<Option<Value>>("trusted")? {
        let word = if is_yes(&python::str(&trusted)) { "yes" } else { "no" };
        source.options.insert(TRUSTED.to_owned(), word.to_owned());
    }
    Ok(())
}
