//! `wordwrap`, which breaks lines where Python's `textwrap` does.

use saltire_value::python::{is_space, split_lines};

use super::is_word;
use crate::args::Optional;
use crate::limits::push_text;
use crate::{Args, Result, Session, Value};

pub(super) fn filter(session: &Session, value: Value, args: Args) -> Result<Value> {
    let ([], [width, break_words, newline, break_hyphens]) =
        args.bind("wordwrap", [], ["width", "break_long_words", "wrapstring", "break_on_hyphens"])?;
    let Some(text) = value.defined()?.as_str() else {
        fail!("'{}' object has no attribute 'splitlines'", value.type_name());
    };
    let newline =
        newline.given().unwrap_or_else(|| session.options.newline_sequence.as_str().into());
    let refusal = || error!("'{}' object has no attribute 'join'", newline.type_name());
    let newline = newline.defined()?.as_str().ok_or_else(refusal)?;
    let width = width.index_or(79)?;
    if width <= 0 && !text.is_empty() {
        fail!("invalid width {width} (must be > 0)");
    }
    let (break_words, break_hyphens) = (break_words.flag_or(true)?, break_hyphens.flag_or(true)?);
    let wrapper = Wrapper { width: width as usize, break_words, break_hyphens };
    let mut out = String::new();
    for (number, paragraph) in split_lines(text).enumerate() {
        push_text(&mut out, if number == 0 { "" } else { newline })?;
        for (number, line) in wrapper.wrap(&Vec::from_iter(paragraph.chars())).iter().enumerate() {
            push_text(&mut out, if number == 0 { "" } else { newline })?;
            out.push_str(line);
        }
    }
    Ok(out.into())
}

/// The lines of one paragraph whose only blanks are spaces, as `textwrap.wrap` gives them.
pub fn wrap(text: &str, width: usize) -> Vec<String> {
    let wrapper = Wrapper { width: width.max(1), break_words: true, break_hyphens: true };
    wrapper.wrap(&Vec::from_iter(text.chars()))
}

struct Wrapper {
    width: usize,
    break_words: bool,
    break_hyphens: bool,
}

impl Wrapper {
    /// Whether a line may break before `at`, in a piece that began at `start`.
    fn may_break(&self, text: &[char], start: usize, at: usize) -> bool {
        let is = |offset: isize, test: fn(char) -> bool| {
            at.checked_add_signed(offset)
                .and_then(|index| text.get(index))
                .is_some_and(|c| test(*c))
        };
        let (letter, hyphen) = (|c: char| is_word(c) && !c.is_numeric(), |c| c == '-');
        let gap = |c| c == ' ' || c == '\t';
        let is_dash = |at: usize| {
            let follows_word =
                at > 0 && (is_word(text[at - 1]) || "!\"'&.,?".contains(text[at - 1]));
            let length = || text[at..].iter().take_while(|c| **c == '-').count();
            follows_word && length() > 1 && text.get(at + length()).is_some_and(|c| is_word(*c))
        };
        let ends_hyphenated = at > start + 1
            && is(-1, hyphen)
            && is(-2, letter)
            && (is(-3, letter) || is(-3, hyphen) && is(-4, letter))
            && is(0, letter)
            && (is(1, letter) || is(1, hyphen) && is(2, letter));
        let ends_dash = is(-1, hyphen) && !is(0, hyphen) && is_dash(start);
        is(-1, gap) != is(0, gap)
            || self.break_hyphens && (ends_hyphenated || ends_dash || is_dash(at))
    }

    /// Words and gaps, last first.
    fn pieces<'a>(&self, text: &'a [char]) -> Vec<&'a [char]> {
        let (mut pieces, mut start) = (Vec::new(), 0);
        for at in 1..=text.len() {
            if at == text.len() || self.may_break(text, start, at) {
                pieces.push(&text[start..at]);
                start = at;
            }
        }
        pieces.reverse();
        pieces
    }

    fn wrap(&self, text: &[char]) -> Vec<String> {
        let is_blank = |piece: &mut &[char]| piece.iter().copied().all(is_space);
        let (mut pieces, mut lines) = (self.pieces(text), Vec::new());
        while !pieces.is_empty() {
            pieces.pop_if(|piece| !lines.is_empty() && is_blank(piece));
            let (mut line, mut room) = (Vec::new(), self.width);
            while let Some(piece) = pieces.pop_if(|piece| piece.len() <= room) {
                room -= piece.len();
                line.push(piece);
            }
            let is_taken = |piece: &mut &[char]| {
                piece.len() > self.width && (self.break_words || line.is_empty())
            };
            match pieces.pop_if(is_taken) {
                Some(long) if self.break_words => {
                    let hyphen = long[..room].iter().rposition(|c| *c == '-');
                    let hyphen = hyphen
                        .filter(|at| self.break_hyphens && long[..*at].iter().any(|c| *c != '-'));
                    let (head, tail) = long.split_at(hyphen.map_or(room, |at| at + 1));
                    line.push(head);
                    pieces.push(tail);
                }
                whole => line.extend(whole),
            }
            line.pop_if(is_blank);
            lines.extend((!line.is_empty()).then(|| String::from_iter(line.concat())));
        }
        lines
    }
}
