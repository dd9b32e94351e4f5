//! apt's files of sources. What is not changed in them stays as it was written.

use std::path::Path;

use indexmap::IndexMap;
use saltire_value::{Map, map};

use super::source::{ARCH, SIGNED_BY, Source, TRUSTED};
use crate::Result;
use crate::execution::pkg::repositories::{files_in, read_text, remove_file, write_file};

pub(super) const MAIN_FILE: &str = "/etc/apt/sources.list";
pub(super) const FOLDER: &str = "/etc/apt/sources.list.d";

pub(super) fn is_deb822(file: &str) -> bool {
    file.ends_with(".sources")
}

/// A line or a stanza, which need not be a source.
pub(super) struct Entry {
    pub(super) file: String,
    text: String,
    pub(super) source: Option<Source>,
}

impl Entry {
    fn parse(file: &str, text: String) -> Self {
        let parse = if is_deb822(file) { Source::from_stanza } else { Source::from_line };
        Self { file: file.to_owned(), source: parse(&text), text }
    }

    pub(super) fn set(&mut self, source: Source) {
        self.text = if is_deb822(&self.file) {
            source.to_stanza(&self.text)
        } else {
            source.singles().iter().map(|single| single.to_line() + "\n").collect()
        };
        self.source = Some(source);
    }

    /// What `pkg.list_repos` says of each type, URI and suite in it.
    pub(super) fn descriptions(&self) -> Vec<(Source, Map)> {
        let Some(source) = &self.source else { return Vec::new() };
        let describe = |mut single: Source| {
            let mut signed_by = Some(source.option(SIGNED_BY));
            let mut line = self.text.trim().to_owned();
            if is_deb822(&self.file) {
                signed_by = signed_by.filter(|file| !file.is_empty());
                let shown = |name: &str| Some((name.to_owned(), source.options.get(name)?.clone()));
                single.options = [ARCH, SIGNED_BY, TRUSTED].into_iter().filter_map(shown).collect();
                single.comment.clear();
                line = single.to_line();
            }
            let description = map! {
                "file" => &self.file,
                "comps" => source.comps.clone(),
                "disabled" => !source.enabled,
                "enabled" => source.enabled,
                "dist" => single.suites.concat(),
                "suites" => source.suites.clone(),
                "type" => single.types.concat(),
                "types" => source.types.clone(),
                "uri" => single.uris.concat(),
                "uris" => source.uris.clone(),
                "line" => line,
                "architectures" => source.architectures(),
                "signedby" => signed_by,
            };
            (single, description)
        };
        source.singles().into_iter().map(describe).collect()
    }

    /// The description of the part of it that `line` names.
    pub(super) fn describe(&self, line: &Source) -> Map {
        let mut all = self.descriptions();
        all.sort_by_key(|(single, _)| !single.covers(line));
        all.into_iter().next().map(|(_, description)| description).unwrap_or_default()
    }
}

pub(super) struct SourceList {
    pub(super) entries: Vec<Entry>,
    /// The text of each file, as it would be written if nothing changed.
    loaded: IndexMap<String, String>,
}

impl SourceList {
    /// All that apt reads, and `other` even if apt does not.
    pub(super) fn load(other: Option<&str>) -> Result<Self> {
        let mut list = Self { entries: Vec::new(), loaded: IndexMap::new() };
        let parts = files_in(Path::new(FOLDER), &[".list", ".sources"]);
        for file in [MAIN_FILE].into_iter().chain(parts.iter().map(String::as_str)).chain(other) {
            if !list.loaded.contains_key(file) {
                let pieces = split(&read_text(Path::new(file))?, is_deb822(file));
                list.entries.extend(pieces.into_iter().map(|text| Entry::parse(file, text)));
                list.loaded.insert(file.to_owned(), list.text_of(file));
            }
        }
        Ok(list)
    }

    /// The entry that `line` names. Of several, one in use comes before one that is commented out.
    pub(super) fn find(&self, line: &Source) -> Option<usize> {
        let sources = self.entries.iter().enumerate();
        let sources = sources.filter_map(|(place, entry)| Some((place, entry.source.as_ref()?)));
        let named = sources.filter(|(_, source)| source.answers_to(line));
        let best = named.min_by_key(|(_, it)| (!it.enabled, !it.has_architectures_of(line)));
        best.map(|(place, _)| place)
    }

    /// Returns its place.
    pub(super) fn add(&mut self, file: &str, source: Source) -> usize {
        let mut entry = Entry { file: file.to_owned(), text: String::new(), source: None };
        entry.set(source);
        self.entries.push(entry);
        self.entries.len() - 1
    }

    pub(super) fn has_sources_in(&self, file: &str) -> bool {
        self.entries.iter().any(|entry| entry.file == file && entry.source.is_some())
    }

    /// Moves every line to the main file, and joins those that differ only in their components.
    pub(super) fn consolidate(&mut self) {
        let bare = |it: &Source| Source { comps: Vec::new(), comment: String::new(), ..it.clone() };
        for mut entry in std::mem::take(&mut self.entries) {
            if let Some(source) = entry.source.as_ref().filter(|_| !is_deb822(&entry.file)) {
                let lines = self.entries.iter_mut().filter(|other| other.file == MAIN_FILE);
                let mut lines = lines.filter_map(|other| Some((other.source.clone()?, other)));
                if let Some((mut joined, twin)) = lines.find(|(it, _)| bare(it) == bare(source)) {
                    let new = source.comps.iter().filter(|comp| !joined.comps.contains(comp));
                    joined.comps.extend(new.cloned().collect::<Vec<_>>());
                    twin.set(joined);
                    continue;
                }
                MAIN_FILE.clone_into(&mut entry.file);
            }
            self.entries.push(entry);
        }
    }

    fn text_of(&self, file: &str) -> String {
        let texts = self.entries.iter().filter(|entry| entry.file == file).map(|it| &*it.text);
        texts.collect::<Vec<_>>().join(if is_deb822(file) { "\n" } else { "" })
    }

    /// Writes the files that changed, and removes those in the folder that lost their last source.
    pub(super) fn save(&self) -> Result<()> {
        let mut changed: Vec<_> =
            self.loaded.iter().filter(|(file, text)| self.text_of(file) != **text).collect();
        // A source that moves is written to its new file before it leaves the old.
        changed.sort_by_cached_key(|(file, text)| self.text_of(file).len() < text.len());
        for (file, _) in changed {
            if self.has_sources_in(file) || !Path::new(file).starts_with(FOLDER) {
                write_file(Path::new(file), None, self.text_of(file).as_bytes())?;
            } else {
                remove_file(Path::new(file))?;
            }
        }
        Ok(())
    }
}

/// The lines of a file, or its stanzas. Each ends in a newline.
fn split(text: &str, is_deb822: bool) -> Vec<String> {
    let lines: Vec<_> = text.lines().map(|line| format!("{line}\n")).collect();
    if !is_deb822 {
        return lines;
    }
    let stanzas = lines.split(|line| line.trim().is_empty());
    stanzas.filter(|stanza| !stanza.is_empty()).map(<[String]>::concat).collect()
}
