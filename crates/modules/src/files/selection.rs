//! The `include_pat` and `exclude_pat` arguments.

use saltire_value::pattern::{Glob, Regex, python_regex};
use saltire_value::{Value, python};

use crate::function::any_number;
use crate::{Error, Result};

/// Chooses paths by globs, or by regular expressions after `E@`, or by lists of either.
#[derive(Default)]
pub(crate) struct Selection {
    include: Vec<Pattern>,
    exclude: Vec<Pattern>,
}

enum Pattern {
    Glob(Glob),
    Regex(Regex),
}

impl Selection {
    pub(crate) fn new(include: Option<&Value>, exclude: Option<&Value>) -> Result<Self> {
        Ok(Self { include: patterns(include)?, exclude: patterns(exclude)? })
    }

    pub(crate) fn takes(&self, path: &str) -> Result<bool> {
        let is_included = self.include.is_empty() || any_matches(&self.include, path)?;
        Ok(is_included && !any_matches(&self.exclude, path)?)
    }
}

fn patterns(written: Option<&Value>) -> Result<Vec<Pattern>> {
    let parse = |pattern: String| match pattern.strip_prefix("E@") {
        Some(regex) => {
            python_regex(regex).map(Pattern::Regex).map_err(Error::during("Bad pattern"))
        }
        None => Ok(Pattern::Glob(Glob::new(&pattern))),
    };
    any_number(written).iter().map(python::str).map(parse).collect()
}

fn any_matches(patterns: &[Pattern], path: &str) -> Result<bool> {
    patterns.iter().try_fold(false, |found, pattern| match pattern {
        _ if found => Ok(true),
        Pattern::Glob(glob) => Ok(glob.matches(path)),
        Pattern::Regex(regex) => regex.search(path).map_err(Error::during("Bad pattern")),
    })
}
