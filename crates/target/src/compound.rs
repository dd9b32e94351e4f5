//! The grammar of compound targets: `not` binds tightest, then `and`, then `or`.

use crate::matcher::Test;
use crate::{Error, Target, TargetKind};

pub(crate) const MAX_NESTING: usize = 64;

pub(crate) fn is_operator(word: &str) -> bool {
    matches!(word, "and" | "or" | "not" | "(" | ")")
}

pub(crate) fn parse(words: &[String]) -> Result<Test, Error> {
    let mut parser = Parser { words, position: 0 };
    let test = parser.alternatives(0)?;
    parser.peek().map_or(Ok(test), |word| Err(misplaced(word)))
}

fn misplaced(word: &str) -> Error {
    match word {
        ")" => Error::word(word, "it closes nothing"),
        _ => Error::word(word, "expected 'and' or 'or' before it"),
    }
}

struct Parser<'a> {
    words: &'a [String],
    position: usize,
}

impl<'a> Parser<'a> {
    fn alternatives(&mut self, depth: usize) -> Result<Test, Error> {
        let mut tests = vec![self.conditions(depth)?];
        while self.eat("or") {
            tests.push(self.conditions(depth)?);
        }
        Ok(joined(tests, Test::Any))
    }

    fn conditions(&mut self, depth: usize) -> Result<Test, Error> {
        let mut tests = vec![self.condition(depth)?];
        // `a not b` is short for `a and not b`.
        while self.eat("and") || self.peek() == Some("not") {
            tests.push(self.condition(depth)?);
        }
        Ok(joined(tests, Test::All))
    }

    fn condition(&mut self, depth: usize) -> Result<Test, Error> {
        if self.eat("not") {
            Ok(Test::Not(self.operand(depth)?.into()))
        } else {
            self.operand(depth)
        }
    }

    fn operand(&mut self, depth: usize) -> Result<Test, Error> {
        let Some(word) = self.peek() else {
            let dangling = |last: &String| Error::word(last, "expected a target after it");
            return Err(self.words.last().map_or(Error::Empty, dangling));
        };
        self.position += 1;
        match word {
            "(" if depth == MAX_NESTING => Err(Error::TooLarge),
            "(" => {
                let test = self.alternatives(depth + 1)?;
                if self.eat(")") {
                    return Ok(test);
                }
                let hint = "it is never closed (a bracket needs spaces around it)";
                Err(self.peek().map_or_else(|| Error::word(word, hint), misplaced))
            }
            _ if is_operator(word) => Err(Error::word(word, "expected a target in its place")),
            _ => Test::simple(&target_of(word)?),
        }
    }

    fn peek(&self) -> Option<&'a str> {
        self.words.get(self.position).map(String::as_str)
    }

    fn eat(&mut self, word: &str) -> bool {
        let found = self.peek() == Some(word);
        self.position += usize::from(found);
        found
    }
}

fn joined(tests: Vec<Test>, join: fn(Vec<Test>) -> Test) -> Test {
    <[Test; 1]>::try_from(tests).map_or_else(join, |[only]| only)
}

/// Reads `G@pattern` or, with a delimiter, `G|@pattern`. Any other word is a glob.
fn target_of(word: &str) -> Result<Target, Error> {
    let mut characters = word.chars();
    let letter = characters.next();
    let pattern_in =
        |text: &str| text.strip_prefix('@').filter(|p| !p.is_empty()).map(String::from);
    let plain = pattern_in(characters.as_str()).map(|pattern| (None, pattern));
    let delimiter = characters.next().map(String::from);
    let delimited = pattern_in(characters.as_str()).map(|pattern| (delimiter, pattern));

    let (kind, parts) = match letter {
        Some('G') => (TargetKind::Grain, delimited.or(plain)),
        Some('P') => (TargetKind::GrainPcre, delimited.or(plain)),
        Some('I') => (TargetKind::Pillar, delimited.or(plain)),
        Some('J') => (TargetKind::PillarPcre, delimited.or(plain)),
        Some('L') => (TargetKind::List, plain),
        Some('E') => (TargetKind::Pcre, plain),
        Some('S') => (TargetKind::Ipcidr, plain),
        Some('R' | 'T' | 'M') if plain.is_some() => {
            return Err(Error::word(word, "range and resource targets are not supported"));
        }
        _ => (TargetKind::Glob, None),
    };
    Ok(match parts {
        Some((delimiter, pattern)) => Target { expression: pattern.into(), kind, delimiter },
        None => Target::new(TargetKind::Glob, word),
    })
}
