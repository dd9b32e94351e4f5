//! Salt's YAML: version 1.1, except that `0644` is decimal, dates stay text and keys may not repeat.

mod construct;
mod libyaml;
mod located;
mod node;
mod outline;
mod quoting;
mod scalar;
#[cfg(test)]
mod tests;
mod write;

use std::fmt;

pub use located::{Located, Shape, load_located};
pub use outline::Outline;
pub use quoting::escape;
pub use write::{Format, Layout, dump, dump_outline, dump_with};

use self::node::Radix;
use crate::Value;
pub use crate::syntax_error::SyntaxError as Error;

/// Reads one document. An empty one is [`Value::Null`].
pub fn load(text: &str) -> Result<Value, Error> {
    node::compose(text, Radix::Decimal)?.map_or(Ok(Value::Null), |root| construct::value(&root))
}

/// Reads one document that is meant for another program, to which `0644` is octal.
pub fn load_foreign(text: &str) -> Result<Value, Error> {
    node::compose(text, Radix::Octal)?.map_or(Ok(Value::Null), |root| construct::value(&root))
}

/// Reads one document, and gives each top-level key with its line, in the order of the map.
pub fn load_with_lines(text: &str) -> Result<(Value, Vec<(Value, usize)>), Error> {
    let Some(root) = node::compose(text, Radix::Decimal)? else {
        return Ok((Value::Null, Vec::new()));
    };
    Ok((construct::value(&root)?, construct::key_lines(&root)?))
}

#[derive(Clone, Copy)]
struct Place {
    line: usize,
    column: usize,
}

impl Place {
    fn error(self, cause: impl fmt::Display) -> Error {
        Error { line: self.line, column: self.column, cause: cause.to_string() }
    }
}
