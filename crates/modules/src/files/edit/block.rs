//! Replacing the lines between two markers.

use std::path::Path;

use saltire_value::Value;
use saltire_value::pattern::Flags;

use super::{Document, Reading, backup_suffix, shown, split_lines};
use crate::files::diff;
use crate::files::encoding::Encoding;
use crate::function::Parameters;
use crate::{Error, Result};

/// How much of a file Salt looks at to see whether it can be edited.
const SAMPLE: usize = 2048;

#[derive(Parameters)]
pub(crate) struct Markers {
    #[default("#-- start managed zone --")]
    marker_start: String,
    #[default("#-- end managed zone --")]
    marker_end: String,
}

#[derive(Parameters)]
pub(crate) struct Filling {
    #[default("")]
    pub content: String,
    #[default(false)]
    append_if_not_found: bool,
    #[default(false)]
    prepend_if_not_found: bool,
    #[default(".bak")]
    backup: Value,
}

#[derive(Parameters)]
pub(crate) struct Neighbour {
    insert_before_match: Option<String>,
    insert_after_match: Option<String>,
}

pub(crate) struct Block {
    pub markers: Markers,
    pub filling: Filling,
    pub neighbour: Neighbour,
    /// Whether the end marker starts a line of its own. `None` sees to it that it does.
    pub append_newline: Option<bool>,
    pub show_changes: bool,
}

/// Where a block goes if the file has none.
#[derive(Clone, Copy)]
enum Place<'a> {
    Start,
    End,
    Before(&'a str),
    After(&'a str),
}

impl Block {
    /// The diff, or whether there is one.
    pub(crate) fn apply(&self, path: &Path, dry_run: bool) -> Result<Value> {
        let place = self.place()?;
        let document = open(path)?;
        let old = split_lines(&document.text);
        let end =
            if old.first().is_some_and(|line| line.ends_with("\r\n")) { "\r\n" } else { "\n" };
        let new = match self.refill(&old, end)? {
            Some(new) => new,
            None => self.insert(&old, end, place)?,
        };
        let diff = document.diff(&old, &new).concat();
        if !diff.is_empty() && !dry_run {
            document.save(&new.concat(), backup_suffix(&self.filling.backup).as_deref())?;
        }
        Ok(shown(diff, self.show_changes))
    }

    fn place(&self) -> Result<Option<Place<'_>>> {
        let Neighbour { insert_before_match: before, insert_after_match: after } = &self.neighbour;
        let places = [
            self.filling.prepend_if_not_found.then_some(Place::Start),
            self.filling.append_if_not_found.then_some(Place::End),
            before.as_deref().filter(|pattern| !pattern.is_empty()).map(Place::Before),
            after.as_deref().filter(|pattern| !pattern.is_empty()).map(Place::After),
        ];
        let mut places = places.into_iter().flatten();
        match (places.next(), places.next()) {
            (place, None) => Ok(place),
            _ => Err(Error::Invocation(
                "Only one of append_if_not_found, prepend_if_not_found, insert_before_match, and \
                 insert_after_match is permitted"
                    .into(),
            )),
        }
    }

    /// The lines with every block's content replaced. `None` if there is no block.
    fn refill(&self, old: &[&str], end: &str) -> Result<Option<Vec<String>>> {
        let (mut new, mut is_inside, mut found) = (Vec::new(), false, false);
        for line in old {
            let starts = line.contains(&self.markers.marker_start);
            if starts || !is_inside {
                is_inside = starts;
                new.push((*line).to_owned());
            } else if let Some(at) = line.find(&self.markers.marker_end) {
                (is_inside, found) = (false, true);
                new.extend(self.content_and(&line[at..], end));
            }
        }
        if is_inside {
            let message = "Unterminated marked block. End of file reached before marker_end.";
            return Err(Error::Execution(message.into()));
        }
        Ok(found.then_some(new))
    }

    fn insert(&self, old: &[&str], end: &str, place: Option<Place>) -> Result<Vec<String>> {
        let at = match place {
            Some(Place::Start) => Some(0),
            Some(Place::End) => Some(old.len()),
            Some(Place::Before(pattern)) => first_match(old, pattern)?,
            Some(Place::After(pattern)) => first_match(old, pattern)?.map(|line| line + 1),
            None => None,
        };
        let message = "Cannot edit marked block. Markers were not found in file.";
        let at = at.ok_or_else(|| Error::Execution(message.into()))?;
        let mut new: Vec<_> = old.iter().copied().map(String::from).collect();
        if let Some(last) = new.last_mut().filter(|last| at == old.len() && !last.ends_with(end)) {
            last.push_str(end);
        }
        let Markers { marker_start, marker_end } = &self.markers;
        let block = [format!("{marker_start}{end}")].into_iter();
        new.splice(at..at, block.chain(self.content_and(marker_end, end)));
        Ok(new)
    }

    /// The lines of the content, and the line that closes the block.
    fn content_and(&self, closing: &str, end: &str) -> Vec<String> {
        let content = self.filling.content.replace("\r\n", "\n");
        let closing = closing.trim_end_matches(['\r', '\n']);
        let is_apart = self.append_newline.unwrap_or(!content.ends_with('\n'));
        let text = format!("{content}{}", if is_apart { "\n" } else { "" });
        let mut lines: Vec<_> = text.split('\n').map(String::from).collect();
        lines.last_mut().into_iter().for_each(|last| last.push_str(closing));
        lines.into_iter().map(|line| line + end).collect()
    }
}

fn first_match(lines: &[&str], pattern: &str) -> Result<Option<usize>> {
    let regex = Reading::Utf8.regex(pattern, Flags::default())?;
    for (index, line) in lines.iter().enumerate() {
        if regex.search(line)? {
            return Ok(Some(index));
        }
    }
    Ok(None)
}

/// A byte order mark names the encoding, and stays part of the first line.
fn open(path: &Path) -> Result<Document> {
    if !path.exists() {
        return Err(Error::Invocation(format!("File not found: {}", path.display())));
    }
    let content = Document::content(path)?;
    let sample = &content[..content.len().min(SAMPLE)];
    let encoding = match sample {
        [0, 0, 0xfe, 0xff, ..] => "utf-32-be",
        [0xff, 0xfe, 0, 0, ..] => "utf-32-le",
        [0xfe, 0xff, ..] => "utf-16-be",
        [0xff, 0xfe, ..] => "utf-16-le",
        _ if diff::is_binary(sample) && str::from_utf8(sample).is_err() => {
            return Err(Document::refuse_binary(path));
        }
        _ => return Document::of(path, &content, Reading::Utf8),
    };
    Document::of(path, &content, Reading::As(Encoding::named(encoding)?))
}
