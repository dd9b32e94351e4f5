//! Python's `re.sub`, and the language of its replacements.

use super::{Regex, RegexError};

enum Piece {
    Character(char),
    Group(usize),
}

const MAX_GROWTH: usize = 64 << 20;

impl Regex {
    /// Python's `re.subn`: the new text, and how many matches were replaced. A `count` of 0 is all.
    pub fn substitute(
        &self,
        text: &str,
        replacement: &str,
        count: usize,
    ) -> Result<(String, usize), RegexError> {
        let pieces = self.pieces(replacement).map_err(|cause| RegexError::Replacement {
            replacement: replacement.to_owned(),
            cause,
        })?;
        let (mut out, mut copied, mut replaced) = (String::new(), 0, 0);
        for groups in self.all(text).take(if count == 0 { usize::MAX } else { count }) {
            let groups = groups?;
            let span = |group: usize| groups[group].clone().unwrap_or_default();
            out.push_str(&text[copied..span(0).start]);
            for piece in &pieces {
                match *piece {
                    Piece::Character(character) => out.push(character),
                    Piece::Group(group) => out.push_str(&text[span(group)]),
                }
                if out.len() > text.len() + MAX_GROWTH {
                    return Err(RegexError::TooMuch(MAX_GROWTH));
                }
            }
            (copied, replaced) = (span(0).end, replaced + 1);
        }
        Ok((out + &text[copied..], replaced))
    }

    fn pieces(&self, mut rest: &str) -> Result<Vec<Piece>, String> {
        let mut pieces = Vec::new();
        while let Some((plain, escaped)) = rest.split_once('\\') {
            pieces.extend(plain.chars().map(Piece::Character));
            let (piece, length) = self.escape(escaped)?;
            pieces.push(piece);
            rest = &escaped[length..];
        }
        pieces.extend(rest.chars().map(Piece::Character));
        Ok(pieces)
    }

    /// What a backslash before `text` stands for, and how much of `text` that takes.
    fn escape(&self, text: &str) -> Result<(Piece, usize), String> {
        let character = match text.as_bytes() {
            [] => return Err("bad escape (end of pattern)".into()),
            [b'g', ..] => {
                let named = text.strip_prefix("g<").and_then(|rest| rest.split_once('>'));
                let (name, _) = named.ok_or(r"expected \g<name>")?;
                return Ok((self.group(name)?, "g<>".len() + name.len()));
            }
            [b'0', ..] | [b'1'..=b'7', b'0'..=b'7', b'0'..=b'7', ..] => {
                let length = text.chars().take(3).take_while(|digit| digit.is_digit(8)).count();
                let code = u8::from_str_radix(&text[..length], 8);
                let code = code.map_err(|_| "octal escape value outside of range 0-0o377")?;
                return Ok((Piece::Character(code.into()), length));
            }
            [b'1'..=b'9', b'0'..=b'9', ..] => return Ok((self.group(&text[..2])?, 2)),
            [b'1'..=b'9', ..] => return Ok((self.group(&text[..1])?, 1)),
            [b'a', ..] => '\x07',
            [b'b', ..] => '\x08',
            [b'f', ..] => '\x0c',
            [b'n', ..] => '\n',
            [b'r', ..] => '\r',
            [b't', ..] => '\t',
            [b'v', ..] => '\x0b',
            [b'\\', ..] => '\\',
            [letter, ..] if letter.is_ascii_alphabetic() => {
                return Err(format!("bad escape \\{}", &text[..1]));
            }
            _ => return Ok((Piece::Character('\\'), 0)),
        };
        Ok((Piece::Character(character), 1))
    }

    fn group(&self, name: &str) -> Result<Piece, String> {
        match name.parse() {
            Ok(number) if number <= self.group_names().len() => Ok(Piece::Group(number)),
            Ok(number) => Err(format!("invalid group reference {number}")),
            Err(_) => (self.group_names().iter().position(|own| own.as_deref() == Some(name)))
                .map(|index| Piece::Group(index + 1))
                .ok_or_else(|| format!("unknown group name '{name}'")),
        }
    }
}
