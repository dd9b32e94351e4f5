//! Python's two pattern languages: `fnmatch` globs and `re` regular expressions.

mod glob;
mod regex;
mod translate;

pub use glob::Glob;
pub use regex::{Regex, RegexError, python_regex};
