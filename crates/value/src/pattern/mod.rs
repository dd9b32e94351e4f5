//! Python's two pattern languages: `fnmatch` globs and `re` regular expressions.

mod flags;
mod glob;
mod regex;
mod substitute;
mod translate;

pub use flags::Flags;
pub use glob::Glob;
pub use regex::{Groups, Regex, RegexError, escape, python_regex};
