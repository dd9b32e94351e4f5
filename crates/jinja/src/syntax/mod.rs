//! From source text to a tree in which every name has its slot.

pub(crate) mod ast;
mod expression;
mod lexer;
mod literal;
pub mod outline;
mod parser;
mod scope;
mod statement;
mod tag;
mod visit;

use std::rc::Rc;

pub use ast::{Expression, Statement};
pub use tag::Tag;

use crate::{Environment, Result};

/// The options of Jinja2's `Environment`, under their names there, and Salt's `allow_undefined`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Options {
    pub block_start_string: String,
    pub block_end_string: String,
    pub variable_start_string: String,
    pub variable_end_string: String,
    pub comment_start_string: String,
    pub comment_end_string: String,
    pub line_statement_prefix: Option<String>,
    pub line_comment_prefix: Option<String>,
    pub trim_blocks: bool,
    pub lstrip_blocks: bool,
    pub newline_sequence: String,
    pub keep_trailing_newline: bool,
    /// Jinja2's `Undefined` in place of `StrictUndefined`. The session's setting is what counts.
    pub allow_undefined: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            block_start_string: "{%".into(),
            block_end_string: "%}".into(),
            variable_start_string: "{{".into(),
            variable_end_string: "}}".into(),
            comment_start_string: "{#".into(),
            comment_end_string: "#}".into(),
            line_statement_prefix: None,
            line_comment_prefix: None,
            trim_blocks: false,
            lstrip_blocks: false,
            newline_sequence: "\n".into(),
            keep_trailing_newline: false,
            allow_undefined: false,
        }
    }
}

impl Options {
    fn check(&self) -> Result<()> {
        let starts =
            [&self.block_start_string, &self.variable_start_string, &self.comment_start_string];
        let ends = [&self.block_end_string, &self.variable_end_string, &self.comment_end_string];
        let prefixes = self.line_statement_prefix.iter().chain(&self.line_comment_prefix);
        if starts.into_iter().chain(ends).chain(prefixes).any(String::is_empty) {
            fail!("delimiters and line prefixes must not be empty.");
        }
        if starts[0] == starts[1] || starts[1] == starts[2] {
            fail!("block, variable and comment start strings must be different.");
        }
        if !matches!(self.newline_sequence.as_str(), "\n" | "\r\n" | "\r") {
            fail!("'newline_sequence' must be one of '\\n', '\\r\\n', or '\\r'.");
        }
        Ok(())
    }
}

/// A compiled template.
pub struct Template {
    pub(crate) name: Rc<str>,
    pub(crate) root: ast::Routine,
    pub(crate) blocks: Vec<Rc<ast::Block>>,
}

fn parse(
    environment: &Environment,
    name: &Rc<str>,
    source: &str,
    options: &Options,
) -> Result<Vec<Statement>> {
    options.check()?;
    parser::parse(environment, name, lexer::tokenize(source, options))
}

pub(crate) fn compile(
    environment: &Environment,
    name: Rc<str>,
    source: &str,
    options: &Options,
) -> Result<Template> {
    let body = parse(environment, &name, source, options)?;
    scope::bind(environment, name, body)
}
