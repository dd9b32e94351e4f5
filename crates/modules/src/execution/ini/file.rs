//! An INI file, with the edits that have yet to be saved.

use std::path::Path;

use saltire_value::python::{self, is_space};
use saltire_value::{Map, Value, map};

use super::section::Section;
use crate::files::edit::{Document, Reading};
use crate::files::encoding::Encoding;
use crate::{Error, Result};

/// A section's name, or `None` for the options above the first.
pub(crate) type Scope<'a> = Option<&'a str>;

pub(crate) struct Ini {
    document: Document,
    separator: String,
    /// Whether to write `a=1` rather than `a = 1`.
    pub(crate) no_spaces: bool,
    sections: Sections,
}

/// In the file's order, from the one without a heading. Several may have one name.
struct Sections(Vec<(Option<String>, Section)>);

impl Sections {
    fn parse(text: &str, separator: &str) -> Self {
        let is_blank = |line: &str| line.chars().all(is_space);
        let (mut sections, mut name, mut lines) = (Vec::new(), None, Vec::new());
        for line in python::split_lines(text) {
            let inner = line.trim_matches(is_space).strip_prefix('[');
            match inner.and_then(|it| it.strip_suffix(']')).filter(|it| !it.is_empty()) {
                Some(heading) => {
                    while lines.pop_if(|line: &mut &str| is_blank(line)).is_some() {}
                    let ended = name.replace(heading.to_owned());
                    sections.push((ended, Section::parse(&lines, separator)));
                    lines.clear();
                }
                None if lines.is_empty() && is_blank(line) => {}
                None => lines.push(line),
            }
        }
        sections.push((name, Section::parse(&lines, separator)));
        Self(sections)
    }

    fn named(&self, scope: Scope) -> impl DoubleEndedIterator<Item = &Section> {
        self.0.iter().filter(move |(name, _)| name.as_deref() == scope).map(|(_, section)| section)
    }

    fn get(&self, scope: Scope, option: &str) -> Option<&str> {
        self.named(scope).rev().find_map(|section| section.get(option))
    }

    fn write(&self, joint: &str) -> String {
        let mut text = String::new();
        for (name, section) in &self.0 {
            if let Some(name) = name {
                let gap = if text.is_empty() { "" } else { "\n" };
                text.extend([gap, "[", name, "]\n"]);
            }
            section.write(joint, &mut text);
        }
        text
    }
}

impl Ini {
    /// A file that does not exist is empty.
    pub(crate) fn open(path: &str, separator: String, encoding: Option<&str>) -> Result<Self> {
        if separator.is_empty() {
            return Err(Error::Invocation("'separator' cannot be empty".into()));
        }
        let path = Path::new(path);
        let reading = encoding.map(Encoding::named).transpose()?.map_or(Reading::Utf8, Reading::As);
        let document = match path.try_exists() {
            Ok(false) => Document { reading, ..Document::empty(path) },
            _ => Document::open(path, reading)?,
        };
        let sections = Sections::parse(&document.text, &separator);
        Ok(Self { document, separator, no_spaces: false, sections })
    }

    /// As in Salt, every line is laid out afresh, whether or not an option has changed.
    pub(crate) fn save(&self) -> Result<()> {
        let text = self.sections.write(&self.joint());
        if text == self.document.text { Ok(()) } else { self.document.save(&text, None) }
    }

    /// The same, but even an empty file is made.
    pub(crate) fn save_or_create(&self) -> Result<()> {
        if self.document.path.exists() {
            return self.save();
        }
        self.document.save(&self.sections.write(&self.joint()), None)
    }

    fn joint(&self) -> String {
        match self.separator.trim() {
            "" if self.separator.contains('\t') => self.separator.clone(),
            "" => " ".to_owned(),
            mark if self.no_spaces => mark.to_owned(),
            mark => format!(" {mark} "),
        }
    }

    pub(crate) fn get(&self, scope: Scope, option: &str) -> Option<&str> {
        self.sections.get(scope, option)
    }

    fn has_section(&self, name: &str) -> bool {
        self.sections.named(Some(name)).next().is_some()
    }

    pub(crate) fn options(&self, scope: Scope) -> Map {
        self.sections.named(scope).flat_map(Section::to_map).collect()
    }

    /// The options of each section that has a heading.
    pub(crate) fn sections(&self) -> Map {
        let names = self.sections.0.iter().filter_map(|(name, _)| name.as_deref());
        names.map(|name| (name, self.options(Some(name)))).collect()
    }

    /// Sets each entry of `wanted`: a dict is a section, and all else an option above the first.
    pub(crate) fn update(&mut self, wanted: &Map) -> Result<Map> {
        let mut changes = Map::new();
        for (name, value) in wanted {
            let name = python::str(name);
            let change = match value {
                Value::Map(options) => self.update_section(&name, options)?,
                value => self.set(None, &name, value)?,
            };
            changes.extend(change.map(|change| (name.into(), change.into())));
        }
        Ok(changes)
    }

    /// Returns what changed, if anything did.
    pub(crate) fn update_section(&mut self, name: &str, options: &Map) -> Result<Option<Map>> {
        let is_new = !self.has_section(name);
        if is_new {
            if name.is_empty() || python::split_lines(name).ne([name]) {
                let name = python::repr(&name.into());
                return Err(Error::Invocation(format!("{name} cannot be the name of a section")));
            }
            self.sections.0.push((Some(name.to_owned()), Section::default()));
        }
        let mut changes = Map::new();
        for (option, value) in options {
            let option = python::str(option);
            let change = self.set(Some(name), &option, value)?;
            changes.extend(change.map(|change| (option.into(), change.into())));
        }
        if is_new {
            return Ok(Some(change((), self.options(Some(name)))));
        }
        Ok(Some(changes).filter(|changes| !changes.is_empty()))
    }

    /// The section must exist. Returns the change, if it is one.
    pub(crate) fn set(&mut self, scope: Scope, option: &str, value: &Value) -> Result<Option<Map>> {
        let text = python::str(value);
        let text = text.trim_start_matches([' ', '\t']).trim_end_matches('\n');
        let before = self.get(scope, option).map(str::to_owned);
        if before.as_deref() == Some(text) {
            return Ok(None);
        }
        let written = Sections::parse(&[option, &self.joint(), text].concat(), &self.separator);
        if value.as_map().is_some() || written.get(None, option) != Some(text) {
            let place = scope.map(|name| format!(" in section {name}")).unwrap_or_default();
            return Err(Error::Invocation(format!(
                "The key {}{place} would not read back as it was given. A name cannot hold the \
                 separator or start a comment; a value cannot be a dict, and its further lines \
                 must be indented",
                python::repr(&option.into())
            )));
        }
        let named = self.sections.0.iter_mut().filter(|(name, _)| name.as_deref() == scope);
        // The last that has the option, or else the last.
        if let Some((_, section)) = named.max_by_key(|(_, it)| it.get(option).is_some()) {
            section.set(option, text, &self.separator);
        }
        Ok(Some(change(before, text)))
    }

    /// Returns the value that it had.
    pub(crate) fn remove(&mut self, scope: Scope, option: &str) -> Option<String> {
        let before = self.get(scope, option)?.to_owned();
        let named = self.sections.0.iter_mut().filter(|(name, _)| name.as_deref() == scope);
        named.for_each(|(_, section)| section.remove(option));
        Some(before)
    }

    /// Returns the options that it had.
    pub(crate) fn remove_section(&mut self, name: &str) -> Option<Map> {
        let before = self.has_section(name).then(|| self.options(Some(name)));
        self.sections.0.retain(|(held, _)| held.as_deref() != Some(name));
        before
    }
}

pub(crate) fn change(before: impl Into<Value>, after: impl Into<Value>) -> Map {
    map! { "before" => before.into(), "after" => after.into() }
}
