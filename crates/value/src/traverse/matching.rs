//! Matching a pattern against whatever lies along a path, as grain and pillar targets do.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use super::{DEFAULT_DELIMITER, get};
use crate::pattern::{Glob, Regex, RegexError, python_regex};
use crate::{Map, Value, python};

/// Bounds on a [`DataPattern`], whose search can branch at every delimiter.
const MAX_DELIMITERS: usize = 64;
const MAX_STEPS: usize = 1_000_000;

/// How the end of a [`DataPattern`] is compared with a value. Both are first put in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Glob,
    Regex,
    Exact,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PatternError {
    #[error("the delimiter is empty")]
    EmptyDelimiter,
    #[error("expected a key and a value, separated by '{0}'")]
    NoDelimiter(String),
    #[error("the pattern has too many delimiters or wildcards")]
    TooComplex,
    #[error(transparent)]
    Regex(#[from] RegexError),
}

/// A path followed by a pattern, such as `os:Deb*`: Salt's `subdict_match`, compiled.
#[derive(Debug)]
pub struct DataPattern {
    expression: String,
    delimiter: String,
    comparison: Comparison,
    /// Which tail of the expression is the pattern depends on the data, so each is compiled when
    /// it is first needed. They are keyed by length.
    tails: BTreeMap<usize, OnceLock<Tail>>,
}

#[derive(Debug)]
enum Tail {
    Glob(Glob),
    Regex(Result<Regex, RegexError>),
    Exact(String),
}

impl DataPattern {
    pub fn new(
        expression: &str,
        delimiter: &str,
        comparison: Comparison,
    ) -> Result<Self, PatternError> {
        if delimiter.is_empty() {
            return Err(PatternError::EmptyDelimiter);
        }
        let (_, value) = expression
            .split_once(delimiter)
            .ok_or_else(|| PatternError::NoDelimiter(delimiter.to_owned()))?;
        let tails = || {
            let after = |mark| cuts(expression, mark).map(|(_, tail)| tail);
            after(delimiter).chain(after(DEFAULT_DELIMITER))
        };
        if tails().count() > 2 * MAX_DELIMITERS {
            return Err(PatternError::TooComplex);
        }
        let pattern = Self {
            expression: expression.to_owned(),
            delimiter: delimiter.to_owned(),
            comparison,
            tails: tails().chain([expression]).map(|tail| (tail.len(), OnceLock::new())).collect(),
        };

        // A cut inside `(?:a)` leaves a broken tail, so one good reading is enough.
        let fault = |tail| match pattern.tail(tail) {
            Some(Tail::Regex(Err(error))) if tail != "*" => Some(error.clone()),
            _ => None,
        };
        match fault(value) {
            Some(error) if tails().all(|tail| fault(tail).is_some()) => Err(error.into()),
            _ => Ok(pattern),
        }
    }

    pub fn matches(&self, data: &Map) -> Result<bool, PatternError> {
        Search { pattern: self, steps: 0 }.along(data, &self.expression, &self.delimiter)
    }

    fn tail(&self, text: &str) -> Option<&Tail> {
        Some(self.tails.get(&text.len())?.get_or_init(|| {
            let text = text.to_lowercase();
            match self.comparison {
                Comparison::Glob => Tail::Glob(Glob::new(&text)),
                Comparison::Regex => Tail::Regex(python_regex(&text)),
                Comparison::Exact => Tail::Exact(text),
            }
        }))
    }
}

/// Each way to cut `text` in two at a delimiter.
fn cuts<'a>(text: &'a str, delimiter: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
    text.match_indices(delimiter).map(|(at, mark)| (&text[..at], &text[at + mark.len()..]))
}

struct Search<'a> {
    pattern: &'a DataPattern,
    steps: usize,
}

type Found = Result<bool, PatternError>;

impl Search<'_> {
    /// Tries each cut of `expression` into a path and a pattern.
    fn along(&mut self, data: &Map, expression: &str, delimiter: &str) -> Found {
        any(cuts(expression, delimiter), |(path, tail)| {
            self.step()?;
            if path == "*" {
                return Ok(!data.is_empty() && self.in_map(data, expression)?);
            }
            match get(data, path, delimiter) {
                None => Ok(false),
                Some(Value::Map(map)) => Ok(!map.is_empty() && self.in_map(map, tail)?),
                Some(Value::List(items)) => any(items, |item| match item {
                    Value::Map(map) if self.in_map(map, tail)? => Ok(true),
                    _ => self.compare(item, tail),
                }),
                Some(scalar) => self.compare(scalar, tail),
            }
        })
    }

    /// A map matches by one of its keys, by a further path, or after `*:` by any of its values.
    fn in_map(&mut self, map: &Map, tail: &str) -> Found {
        let after_wildcard = tail.strip_prefix("*:");
        let tail = after_wildcard.unwrap_or(tail);
        if tail == "*"
            || map.contains_key(tail)
            || any(map.keys(), |key| self.compare(key, tail))?
            // From here on Salt forgets a custom delimiter.
            || self.along(map, tail, DEFAULT_DELIMITER)?
        {
            return Ok(true);
        }
        Ok(after_wildcard.is_some()
            && any(map.values(), |value| match value {
                Value::Map(inner) => self.in_map(inner, tail),
                Value::List(items) => any(items, |item| self.compare(item, tail)),
                scalar => self.compare(scalar, tail),
            })?)
    }

    fn compare(&mut self, value: &Value, tail: &str) -> Found {
        self.step()?;
        let text = python::str(value).to_lowercase();
        Ok(match self.pattern.tail(tail) {
            Some(Tail::Glob(glob)) => glob.matches(&text),
            Some(Tail::Regex(Ok(regex))) => regex.matches_start(&text)?,
            Some(Tail::Exact(exact)) => *exact == text,
            Some(Tail::Regex(Err(_))) | None => false,
        })
    }

    fn step(&mut self) -> Result<(), PatternError> {
        self.steps += 1;
        if self.steps > MAX_STEPS { Err(PatternError::TooComplex) } else { Ok(()) }
    }
}

fn any<T>(items: impl IntoIterator<Item = T>, test: impl FnMut(T) -> Found) -> Found {
    items.into_iter().map(test).find(|found| *found != Ok(false)).unwrap_or(Ok(false))
}
