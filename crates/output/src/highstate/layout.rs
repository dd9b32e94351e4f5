//! An operator's own form for a state's one line: `state_tabular`, as a Python format string.

use std::str::FromStr;

use saltire_value::{Map, python};

use crate::{Color, Style};

/// Its fields are the colour (0), name (1), module (2), function (3) and verdict (4), the end of the
/// colour (5), and the result's entries, as in `{6[duration]!s:>7}`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout(Vec<Piece>);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("the option state_tabular has a field that is not supported: {0}")]
pub struct BadLayout(String);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Piece {
    Text(String),
    ColorOn,
    ColorOff,
    Word(usize, Padding),
    Detail(String, Padding),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Padding {
    /// `<`, `>` or `^`.
    align: Option<char>,
    width: u16,
}

pub(super) struct Fields<'a> {
    pub(super) color: Color,
    pub(super) words: [&'a str; 4],
    pub(super) details: &'a Map,
}

impl FromStr for Layout {
    type Err = BadLayout;

    fn from_str(mut rest: &str) -> Result<Self, BadLayout> {
        let mut pieces = Vec::new();
        while let Some(at) = rest.find(['{', '}']) {
            let (text, field) = rest.split_at(at);
            pieces.push(Piece::Text(text.to_owned()));
            let (piece, length) = if field.starts_with("{{") || field.starts_with("}}") {
                (Some(Piece::Text(field[..1].to_owned())), 2)
            } else {
                let length = field.find('}').map_or(field.len(), |end| end + 1);
                (Piece::parse(&field[..length]), length)
            };
            pieces.push(piece.ok_or_else(|| BadLayout(field[..length].to_owned()))?);
            rest = &field[length..];
        }
        pieces.push(Piece::Text(rest.to_owned()));
        Ok(Self(pieces))
    }
}

impl Piece {
    fn parse(field: &str) -> Option<Self> {
        let field = field.strip_prefix('{')?.strip_suffix('}')?;
        let (subject, spec) = field.split_once(':').unwrap_or((field, ""));
        let align = spec.chars().next().filter(|first| "<>^".contains(*first));
        let width = &spec[align.map_or(0, char::len_utf8)..];
        let width = if width.is_empty() { 0 } else { width.parse().ok()? };
        let padding = Padding { align, width };
        Some(match subject.strip_suffix("!s").unwrap_or(subject) {
            "0" => Self::ColorOn,
            "5" => Self::ColorOff,
            word @ ("1" | "2" | "3" | "4") => Self::Word(word.parse::<usize>().ok()? - 1, padding),
            detail => {
                Self::Detail(detail.strip_prefix("6[")?.strip_suffix(']')?.to_owned(), padding)
            }
        })
    }
}

impl Padding {
    fn apply(self, text: &str) -> String {
        let width = usize::from(self.width);
        match self.align {
            Some('>') => format!("{text:>width$}"),
            Some('^') => format!("{text:^width$}"),
            _ => format!("{text:<width$}"),
        }
    }
}

impl Layout {
    pub(super) fn fill(&self, fields: &Fields, style: &Style) -> String {
        let (on, off) = style.escapes(fields.color);
        let shown = |piece: &Piece| match piece {
            Piece::Text(text) => text.clone(),
            Piece::ColorOn => on.clone(),
            Piece::ColorOff => off.to_owned(),
            Piece::Word(index, padding) => padding.apply(&style.clean_text(fields.words[*index])),
            Piece::Detail(key, padding) => {
                let text = fields.details.get(key.as_str()).map(python::str).unwrap_or_default();
                padding.apply(&style.clean_text(&text))
            }
        };
        self.0.iter().map(shown).collect()
    }
}
