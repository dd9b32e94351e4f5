//! Which quotes a text needs when it is written.

use super::scalar::Tag;

/// Where a scalar stands.
#[derive(Clone, Copy, Default)]
pub(super) struct Setting {
    pub in_flow: bool,
    /// It is a key that must stay on one line.
    pub key: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Quoting {
    Plain,
    Single,
    Double,
}

impl Quoting {
    pub fn choose(text: &str, setting: Setting) -> Self {
        // Single quotes would lose a space that touches a line break.
        let space_meets_break = text.chars().zip(text.chars().skip(1)).any(|pair| match pair {
            (' ', other) | (other, ' ') => is_break(other),
            _ => false,
        });
        if space_meets_break || !text.chars().all(is_printable) {
            Self::Double
        } else if looks_like_syntax(text, setting) || looks_like_another_type(text) {
            Self::Single
        } else {
            Self::Plain
        }
    }

    pub fn mark(self) -> &'static str {
        match self {
            Self::Plain => "",
            Self::Single => "'",
            Self::Double => "\"",
        }
    }
}

pub(super) fn is_break(character: char) -> bool {
    matches!(character, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

pub(super) fn needs_escape(character: char) -> bool {
    !is_printable(character) || is_break(character) || matches!(character, '"' | '\\')
}

/// How a character is written as an escape within double quotes.
pub fn escape(character: char) -> String {
    let letter = match character {
        '\0' => '0',
        '\x07' => 'a',
        '\x08' => 'b',
        '\t' => 't',
        '\n' => 'n',
        '\x0b' => 'v',
        '\x0c' => 'f',
        '\r' => 'r',
        '\x1b' => 'e',
        '\u{85}' => 'N',
        '\u{a0}' => '_',
        '\u{2028}' => 'L',
        '\u{2029}' => 'P',
        '"' | '\\' => character,
        ..='\u{ff}' => return format!("\\x{:02X}", u32::from(character)),
        '\u{100}'..='\u{ffff}' => return format!("\\u{:04X}", u32::from(character)),
        _ => return format!("\\U{:08X}", u32::from(character)),
    };
    format!("\\{letter}")
}

fn is_printable(character: char) -> bool {
    matches!(character, '\n' | ' '..='~' | '\u{a0}'..='\u{fffd}') && character != '\u{feff}'
}

fn looks_like_syntax(text: &str, setting: Setting) -> bool {
    text.starts_with(|first| " #,[]{}&*!|>'\"%@`".contains(first))
        || matches!(text, "-" | "?")
        || ["- ", "? ", "---", "..."].iter().any(|start| text.starts_with(start))
        || text.ends_with([' ', ':'])
        || text.contains(": ")
        || text.contains(" #")
        || text.contains(is_break)
        || (setting.in_flow && text.contains([',', '?', ':', '[', ']', '{', '}']))
}

fn looks_like_another_type(text: &str) -> bool {
    Tag::implied_by(text) != Tag::Str || after_timestamp(text) == Some("")
}

/// What follows the date, or date and time, that `text` starts with. Salt reads these as text, but
/// quotes them for the sake of other readers.
fn after_timestamp(text: &str) -> Option<&str> {
    let rest = after_digits(text, 4, 4)?.strip_prefix('-')?;
    let rest = after_digits(after_digits(rest, 1, 2)?.strip_prefix('-')?, 1, 2)?;
    if rest.is_empty() {
        return (text.len() == "2000-01-01".len()).then_some(rest);
    }
    let time = match rest.strip_prefix(['T', 't']) {
        Some(time) => time,
        None => rest.strip_prefix(' ')?.trim_start_matches(' '),
    };
    let rest = after_digits(after_digits(time, 1, 2)?.strip_prefix(':')?, 2, 2)?;
    let rest = after_digits(rest.strip_prefix(':')?, 2, 2)?;
    let rest =
        rest.strip_prefix('.').map_or(Some(rest), |rest| after_digits(rest, 0, usize::MAX))?;
    let zone = rest.trim_start_matches(' ');
    let Some(offset) = zone.strip_prefix(['-', '+']) else {
        return Some(zone.strip_prefix('Z').unwrap_or(rest));
    };
    let rest = after_digits(offset, 1, 2)?;
    rest.strip_prefix(':').map_or(Some(rest), |minutes| after_digits(minutes, 2, 2))
}

fn after_digits(text: &str, fewest: usize, most: usize) -> Option<&str> {
    let rest = text.trim_start_matches(|character: char| character.is_ascii_digit());
    (fewest..=most).contains(&(text.len() - rest.len())).then_some(rest)
}
