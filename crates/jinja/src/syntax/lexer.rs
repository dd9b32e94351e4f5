//! Splits source into tokens, and applies whitespace control.

use std::rc::Rc;

use saltire_value::python::is_space;

use super::{Options, literal};
use crate::value::quoted;
use crate::{Error, Result, Value};

/// Longer ones first.
const OPERATORS: [&str; 26] = [
    "//", "**", "==", "!=", ">=", "<=", "+", "-", "/", "*", "%", "~", "[", "]", "(", ")", "{", "}",
    ">", "<", "=", ".", ":", "|", ",", ";",
];

#[derive(Clone)]
pub enum Token {
    Text(Rc<str>),
    PrintStart,
    PrintEnd,
    TagStart,
    TagEnd,
    Name(Rc<str>),
    Literal(Value),
    Operator(&'static str),
    End,
    /// Jinja2 reads as it parses, so a fault here counts only if the parser gets this far.
    Invalid(Error),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Opening {
    Print,
    Comment,
    LineStatement,
    LineComment,
    Tag,
}

/// Each token with its line. The last is `End` or `Invalid`.
pub fn tokenize(source: &str, options: &Options) -> Vec<(Token, usize)> {
    let unified;
    let mut source = source;
    if source.contains('\r') {
        unified = source.replace("\r\n", "\n").replace('\r', "\n");
        source = &unified;
    }
    if !options.keep_trailing_newline {
        source = source.strip_suffix('\n').unwrap_or(source);
    }
    let mut openings = vec![
        (Opening::Print, options.variable_start_string.as_str()),
        (Opening::Comment, &options.comment_start_string),
        (Opening::Tag, &options.block_start_string),
    ];
    openings.extend(options.line_statement_prefix.as_deref().map(|p| (Opening::LineStatement, p)));
    openings.extend(options.line_comment_prefix.as_deref().map(|p| (Opening::LineComment, p)));
    openings.sort_by_key(|(_, marker)| std::cmp::Reverse(marker.chars().count()));
    let mut lexer = Lexer { source, options, openings, at: 0, line: 1, tokens: Vec::new() };
    let last = match lexer.template() {
        Ok(()) => (Token::End, lexer.tokens.last().map_or(1, |(_, line)| *line)),
        Err(error) => (Token::Invalid(error), lexer.line),
    };
    lexer.tokens.push(last);
    lexer.tokens
}

struct Lexer<'a> {
    source: &'a str,
    options: &'a Options,
    openings: Vec<(Opening, &'a str)>,
    at: usize,
    line: usize,
    tokens: Vec<(Token, usize)>,
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a str {
        &self.source[self.at..]
    }

    /// Moves on to where only `rest` is left.
    fn skip_to(&mut self, rest: &str) {
        let end = self.source.len() - rest.len();
        self.line += self.source[self.at..end].bytes().filter(|byte| *byte == b'\n').count();
        self.at = end;
    }

    fn emit(&mut self, token: Token, rest: &str) {
        self.tokens.push((token, self.line));
        self.skip_to(rest);
    }

    fn starts_line(&self, at: usize) -> bool {
        at == 0 || self.source.as_bytes()[at - 1] == b'\n'
    }

    fn template(&mut self) -> Result<()> {
        while let Some((start, opening, after)) = self.next_opening() {
            let (sign, inside) = split_sign(after);
            self.text(start, sign, opening != Opening::Print);
            match opening {
                Opening::Tag if let Some(content) = self.raw_start(inside) => self.raw(content)?,
                Opening::Comment => self.comment(inside)?,
                Opening::LineComment => self.skip_to(inside.trim_start_matches(|c| c != '\n')),
                _ => self.code(opening, inside)?,
            }
        }
        self.text(self.source.len(), None, false);
        Ok(())
    }

    /// Where the next construct starts, what it is, and what follows its marker.
    fn next_opening(&self) -> Option<(usize, Opening, &'a str)> {
        let has_prefixes = self.openings.len() > 3;
        let may_open =
            |byte: u8| self.openings.iter().any(|(_, marker)| marker.as_bytes()[0] == byte);
        let bytes = self.source.as_bytes();
        let mut starts = (self.at..bytes.len())
            .filter(|at| may_open(bytes[*at]) || has_prefixes && self.source.is_char_boundary(*at));
        starts.find_map(|at| {
            let (before, rest) = self.source.split_at(at);
            self.openings.iter().find_map(|&(opening, marker)| {
                let rest = match opening {
                    Opening::LineStatement if !self.starts_line(at) => return None,
                    Opening::LineStatement => rest.trim_start_matches([' ', '\t', '\x0b']),
                    Opening::LineComment if !self.starts_line(at) && before.ends_with(is_space) => {
                        return None;
                    }
                    Opening::LineComment => rest.trim_start_matches(|c| c != '\n' && is_space(c)),
                    _ => rest,
                };
                Some((at, opening, rest.strip_prefix(marker)?))
            })
        })
    }

    /// Takes the text up to `end`, where a construct starts that has `sign` after its marker.
    fn text(&mut self, end: usize, sign: Option<char>, is_block: bool) {
        let mut text = &self.source[self.at..end];
        if sign == Some('-') {
            text = text.trim_end_matches(is_space);
        } else if sign.is_none() && is_block && self.options.lstrip_blocks {
            let unindented = text.trim_end_matches(|c| c != '\n' && is_space(c));
            if self.starts_line(self.at + unindented.len()) {
                text = unindented;
            }
        }
        if !text.is_empty() {
            let text = match self.options.newline_sequence.as_str() {
                "\n" => text.into(),
                newline => text.replace('\n', newline).into(),
            };
            self.tokens.push((Token::Text(text), self.line));
        }
        self.skip_to(&self.source[end..]);
    }

    /// What follows the end of a tag or a comment, if `text` starts with that.
    fn block_end(&self, text: &'a str, marker: &str) -> Option<&'a str> {
        let kept = || text.strip_prefix('+')?.strip_prefix(marker);
        kept().or_else(|| stripping_end(text, marker)).or_else(|| {
            let rest = text.strip_prefix(marker)?;
            Some(rest.strip_prefix('\n').filter(|_| self.options.trim_blocks).unwrap_or(rest))
        })
    }

    fn comment(&mut self, inside: &'a str) -> Result<()> {
        self.skip_to(inside);
        let marker = self.options.comment_end_string.as_str();
        let Some(end) = inside.find(marker) else {
            return self.unclosed("comment tag");
        };
        let start = end - usize::from(inside[..end].ends_with(['+', '-']));
        self.skip_to(self.block_end(&inside[start..], marker).unwrap_or_default());
        Ok(())
    }

    /// Jinja2 lets an opening pass that is the very last thing in a template.
    fn unclosed(&self, what: &str) -> Result<()> {
        if !self.rest().is_empty() {
            fail!(Syntax, "Missing end of {what}");
        }
        Ok(())
    }

    fn raw_start(&self, inside: &'a str) -> Option<&'a str> {
        let marker = self.options.block_end_string.as_str();
        let rest = after_word(inside, "raw")?;
        stripping_end(rest, marker).or_else(|| rest.strip_prefix(marker))
    }

    fn raw(&mut self, content: &'a str) -> Result<()> {
        self.skip_to(content);
        let Options { block_start_string: start, block_end_string: end, .. } = self.options;
        let closing = content.char_indices().find_map(|(at, _)| {
            let (sign, inside) = split_sign(content[at..].strip_prefix(start.as_str())?);
            Some((at, sign, self.block_end(after_word(inside, "endraw")?, end)?))
        });
        let Some((at, sign, rest)) = closing else {
            return self.unclosed("raw directive");
        };
        self.text(self.at + at, sign, true);
        self.skip_to(rest);
        Ok(())
    }

    fn code_end(&self, opening: Opening) -> Option<&'a str> {
        let rest = self.rest();
        match opening {
            Opening::Print => {
                let marker = self.options.variable_end_string.as_str();
                stripping_end(rest, marker).or_else(|| rest.strip_prefix(marker))
            }
            Opening::Tag => self.block_end(rest, &self.options.block_end_string),
            // A line statement takes the blank lines after it as well.
            _ => match rest.trim_start_matches(is_space) {
                "" => Some(""),
                next => rest[..rest.len() - next.len()].rfind('\n').map(|at| &rest[at + 1..]),
            },
        }
    }

    fn code(&mut self, opening: Opening, inside: &'a str) -> Result<()> {
        let (start, end) = match opening {
            Opening::Print => (Token::PrintStart, Token::PrintEnd),
            _ => (Token::TagStart, Token::TagEnd),
        };
        self.emit(start, inside);
        let mut closers = Vec::new();
        loop {
            if closers.is_empty()
                && let Some(rest) = self.code_end(opening)
            {
                self.emit(end, rest);
                return Ok(());
            }
            match self.rest() {
                "" => return Ok(()),
                rest if rest.starts_with(is_space) => {
                    self.skip_to(rest.trim_start_matches(is_space))
                }
                _ => {
                    let (token, rest) = self.token()?;
                    balance(&token, &mut closers)?;
                    self.emit(token, rest);
                }
            }
        }
    }

    fn token(&self) -> Result<(Token, &'a str)> {
        let (before, rest) = self.source.split_at(self.at);
        if let Some((number, rest)) = literal::number(rest, !before.ends_with('.'))? {
            return Ok((Token::Literal(number), rest));
        }
        if let Some((text, rest)) = literal::string(rest, &self.options.newline_sequence)? {
            return Ok((Token::Literal(text.into()), rest));
        }
        let after_name = rest.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
        if after_name.len() < rest.len() {
            return Ok((Token::Name(rest[..rest.len() - after_name.len()].into()), after_name));
        }
        let operator = |symbol| Some((Token::Operator(symbol), rest.strip_prefix(symbol)?));
        OPERATORS.into_iter().find_map(operator).ok_or_else(|| {
            let character = quoted(&String::from_iter(rest.chars().next()));
            error!(Syntax, "unexpected char {character} at {}", before.chars().count())
        })
    }
}

fn balance(token: &Token, closers: &mut Vec<&'static str>) -> Result<()> {
    match *token {
        Token::Operator("(") => closers.push(")"),
        Token::Operator("[") => closers.push("]"),
        Token::Operator("{") => closers.push("}"),
        Token::Operator(closer @ (")" | "]" | "}")) => match closers.pop() {
            None => fail!(Syntax, "unexpected '{closer}'"),
            Some(due) if due != closer => fail!(Syntax, "unexpected '{closer}', expected '{due}'"),
            Some(_) => {}
        },
        _ => {}
    }
    Ok(())
}

fn split_sign(text: &str) -> (Option<char>, &str) {
    text.strip_prefix(['+', '-']).map_or((None, text), |rest| (text.chars().next(), rest))
}

fn stripping_end<'a>(text: &'a str, marker: &str) -> Option<&'a str> {
    Some(text.strip_prefix('-')?.strip_prefix(marker)?.trim_start_matches(is_space))
}

fn after_word<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    Some(text.trim_start_matches(is_space).strip_prefix(word)?.trim_start_matches(is_space))
}
