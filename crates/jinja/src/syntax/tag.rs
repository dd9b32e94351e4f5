//! What a host's tag can read, and the stock statements that it can stand for.

use std::rc::Rc;

use super::ast::{Application, Arguments, Expr, Expression, Statement, Stmt, Target};
use super::parser::Parser;
use crate::Result;

/// The source after the name of a host's tag. The end of the last tag is left for the caller.
pub struct Tag<'a, 'b> {
    pub(super) parser: &'a mut Parser<'b>,
    pub(super) line: usize,
}

impl Tag<'_, '_> {
    /// Reads this word or operator.
    pub fn expect(&mut self, word: &str) -> Result<()> {
        self.parser.expect(word)
    }

    pub fn read_name(&mut self) -> Result<Rc<str>> {
        self.parser.name()
    }

    pub fn read_expression(&mut self) -> Result<Expression> {
        self.parser.expression()
    }

    /// Reads the end of this tag, then statements up to and including the name of one of `ends`.
    pub fn read_body(&mut self, ends: &'static [&'static str]) -> Result<Vec<Statement>> {
        self.parser.body(ends)
    }

    /// Reads what an `import` tag would, and returns that statement and the name that it sets.
    pub fn read_import(&mut self) -> Result<(Statement, Rc<str>)> {
        let (import, name) = self.parser.import()?;
        Ok((self.statement(import), name))
    }

    pub fn variable(&self, name: &str) -> Result<Expression> {
        self.parser.node(Expr::Variable(Rc::<str>::from(name).into()), self.line)
    }

    /// `value | name`
    pub fn filter(&self, value: Expression, name: &str) -> Result<Expression> {
        let (name, arguments) = (name.to_owned(), Arguments::default());
        let filter = Application { name, is_test: false, arguments, function: None };
        self.parser.node(Expr::Filter(value, filter), self.line)
    }

    /// `{% set name = value %}`
    pub fn set(&self, name: &str, value: Expression) -> Statement {
        self.statement(Stmt::Set { target: target(name), value, is_top: false })
    }

    /// `{% set name | filter %}body{% endset %}`
    pub fn set_block(&self, name: &str, filter: &str, body: Vec<Statement>) -> Result<Statement> {
        let filters = self.filter(self.parser.node(Expr::Captured, self.line)?, filter)?;
        let (target, scope) = (target(name), body.into());
        Ok(self.statement(Stmt::SetBlock { target, filters, scope, is_top: false }))
    }

    fn statement(&self, kind: Stmt) -> Statement {
        Statement { kind, line: self.line }
    }
}

fn target(name: &str) -> Target {
    Target::Variable(Rc::<str>::from(name).into())
}
