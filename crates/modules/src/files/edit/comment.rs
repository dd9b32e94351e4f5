//! Commenting lines out, and back in.

use saltire_value::Value;
use saltire_value::pattern::Flags;

use super::{Document, backup_suffix, strip_start};
use crate::Result;
use crate::function::Parameters;

#[derive(Parameters)]
pub(crate) struct Commenting {
    pub regex: String,
    #[default("#")]
    pub char: String,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Direction {
    Comment,
    Uncomment,
}

/// A document's lines, and what becomes of those that match.
pub(crate) struct Toggled<'a> {
    document: &'a Document,
    lines: Vec<(&'a str, Option<String>)>,
}

impl Commenting {
    pub(crate) fn toggle<'a>(
        &self,
        document: &'a Document,
        direction: Direction,
    ) -> Result<Toggled<'a>> {
        let Self { regex, char } = self;
        let inner = regex.trim_start_matches('^').trim_end_matches('$');
        let end = if regex.ends_with('$') { "$" } else { "" };
        let pattern = match direction {
            Direction::Comment => format!("^({inner}){end}"),
            Direction::Uncomment => format!(r"^{char}\s*({inner}){end}"),
        };
        let regex = document.reading.regex(&pattern, Flags::default())?;
        let toggle = |line: &'a str| {
            let toggled = regex.matches_start(line)?.then(|| match direction {
                Direction::Comment => format!("{char}{line}"),
                Direction::Uncomment => strip_start(line, Some(char)).to_owned(),
            });
            Ok((line, toggled))
        };
        let lines = document.text.split_inclusive('\n').map(toggle).collect::<Result<_>>()?;
        Ok(Toggled { document, lines })
    }
}

impl Toggled<'_> {
    pub(crate) fn text(&self) -> String {
        self.lines.iter().map(|(old, new)| new.as_deref().unwrap_or(old)).collect()
    }

    /// Gives a diff of the matching lines alone, or `None` if there are none.
    pub(crate) fn save(&self, backup: &Value) -> Result<Option<String>> {
        let matching = self.lines.iter().filter_map(|(old, new)| Some((*old, new.as_ref()?)));
        let (old, new): (Vec<_>, Vec<_>) = matching.unzip();
        if old.is_empty() {
            return Ok(None);
        }
        self.document.save(&self.text(), backup_suffix(backup).as_deref())?;
        Ok(Some(self.document.diff(&old, &new).concat()))
    }
}
