//! A `.repo` file, or the main configuration, which has the same form.

use std::path::Path;

use indexmap::IndexMap;
use saltire_value::Map;

use crate::execution::pkg::repositories::read_text;
use crate::{Error, Result};

#[derive(Clone, Default)]
pub(super) struct Section {
    /// A value of several lines has newlines in it.
    pub(super) settings: IndexMap<String, String>,
    pub(super) comments: Vec<String>,
}

impl Section {
    pub(super) fn describe(&self) -> Map {
        let mut all: Map = self.settings.iter().collect();
        if !self.comments.is_empty() {
            all.insert("comments", self.comments.clone());
        }
        all
    }
}

#[derive(Clone, Default)]
pub(super) struct RepoFile {
    pub(super) path: String,
    /// The comments before the first section.
    header: String,
    pub(super) sections: IndexMap<String, Section>,
}

impl RepoFile {
    /// A file that is not there is empty. Unless `strict`, a section or a setting may be repeated.
    pub(super) fn load(path: &str, strict: bool) -> Result<Self> {
        let mut file = Self { path: path.to_owned(), ..Self::default() };
        let mut cursor = Cursor::default();
        for (index, line) in read_text(Path::new(path))?.lines().enumerate() {
            file.read_line(line, &mut cursor, strict)
                .map_err(Error::during(format!("{path}, line {}", index + 1)))?;
        }
        Ok(file)
    }

    fn read_line(&mut self, line: &str, cursor: &mut Cursor, strict: bool) -> Result<(), String> {
        let (text, indent) = (line.trim(), line.len() - line.trim_start().len());
        let section = cursor.section.and_then(|index| self.sections.get_index_mut(index));
        match (section.map(|(_, section)| section), text.strip_prefix(['#', ';'])) {
            _ if text.is_empty() => {}
            (None, Some(_)) => self.header += &format!("{text}\n"),
            (Some(section), Some(comment)) => {
                section.comments.push(comment.trim_start().to_owned())
            }
            (Some(section), None) if cursor.setting.is_some() && indent > cursor.indent => {
                if let Some(index) = cursor.setting {
                    section.settings[index] += &format!("\n{text}");
                }
            }
            (_, None) if text.starts_with('[') => {
                let (id, _) = text[1..].split_once(']').ok_or("a section's name has no ']'")?;
                if strict && self.sections.contains_key(id) {
                    return Err(format!("the section '{id}' is there twice"));
                }
                let entry = self.sections.entry(id.to_owned());
                *cursor = Cursor { section: Some(entry.index()), ..Cursor::default() };
                entry.or_default();
            }
            (Some(section), None) => {
                let (key, value) = text.split_once(['=', ':']).ok_or("a setting has no '='")?;
                let key = key.trim().to_lowercase();
                if strict && section.settings.contains_key(&key) {
                    return Err(format!("the setting '{key}' is there twice"));
                }
                let (index, _) = section.settings.insert_full(key, value.trim().to_owned());
                (cursor.setting, cursor.indent) = (Some(index), indent);
            }
            (None, None) => return Err("a setting stands before the first section".to_owned()),
        }
        Ok(())
    }

    /// `lead` comes before each section. As in Salt, a section's comments follow its settings.
    pub(super) fn text(&self, lead: &str) -> String {
        let mut text = self.header.clone();
        for (id, Section { settings, comments }) in &self.sections {
            text += &format!("{lead}[{id}]\n");
            text.extend(
                settings.iter().map(|(key, it)| format!("{key}={}\n", it.replace('\n', "\n "))),
            );
            text.extend(
                comments
                    .iter()
                    .map(|it| format!("# {}\n", it.trim_start_matches('#').trim_start())),
            );
            text.push('\n');
        }
        text
    }
}

/// The section and the setting that were read last.
#[derive(Default)]
struct Cursor {
    section: Option<usize>,
    setting: Option<usize>,
    indent: usize,
}
