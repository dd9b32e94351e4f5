//! Keeps a minion's text from driving the operator's terminal.
//!
//! Salt replaces only the escape character, and only in some outputters. A carriage return or a
//! backspace can still overwrite another minion's answer, and a key can hold anything.

use crate::Style;

const ESCAPE: char = '\x1b';
const STAND_IN: char = '?';

impl Style {
    /// A peer's text, with nothing but newlines and tabs left for a terminal to act on.
    /// A pipe or a file gets it unchanged.
    pub fn clean_text(&self, text: &str) -> String {
        self.clean(text, |character| matches!(character, '\n' | '\t'))
    }

    /// Like [`Self::clean_text`], for an id or a key: a newline in one could forge the next line.
    pub fn clean_line(&self, text: &str) -> String {
        self.clean(text, |character| character == '\t')
    }

    /// A line in an outputter that heeds `strip_colors`, which applies to a pipe as well.
    pub(crate) fn strip_line(&self, text: &str) -> String {
        if self.strip_colors && !self.terminal {
            text.replace(ESCAPE, &STAND_IN.to_string())
        } else {
            self.clean_line(text)
        }
    }

    fn clean(&self, text: &str, is_allowed: fn(char) -> bool) -> String {
        if !self.terminal {
            return text.to_owned();
        }
        let is_wanted_color = |at: usize| !self.strip_colors && starts_with_color(&text[at..]);
        let cleaned = text.char_indices().map(|(at, character)| {
            let is_safe = !is_control(character) || is_allowed(character) || is_wanted_color(at);
            if is_safe { character } else { STAND_IN }
        });
        cleaned.collect()
    }
}

/// C0 and C1 controls, and the characters that break or reorder a line.
pub(crate) fn is_control(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn starts_with_color(text: &str) -> bool {
    let is_parameter = |character: char| character.is_ascii_digit() || ";:".contains(character);
    text.strip_prefix("\x1b[")
        .is_some_and(|rest| rest.trim_start_matches(is_parameter).starts_with('m'))
}
