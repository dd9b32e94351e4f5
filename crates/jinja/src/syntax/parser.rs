//! The parser's cursor, and the outline of a template.

use std::rc::Rc;

use super::Tag;
use super::ast::{Expr, Expression, Name, Statement, Stmt};
use super::lexer::Token;
use crate::limits::{MAX_CHAIN, MAX_NESTING, with_stack};
use crate::{Environment, Error, Result, Value};

pub(super) struct Parser<'a> {
    environment: &'a Environment,
    template: Rc<str>,
    tokens: Vec<(Token, usize)>,
    pub at: usize,
    depth: usize,
    /// The tags being parsed, outermost first.
    open_tags: Vec<Name>,
    /// The tags that would end each body being parsed.
    awaited: Vec<&'static [&'static str]>,
}

pub(super) fn parse(
    environment: &Environment,
    template: &Rc<str>,
    tokens: Vec<(Token, usize)>,
) -> Result<Vec<Statement>> {
    let (template, open_tags, awaited) = (template.clone(), Vec::new(), Vec::new());
    Parser { environment, template, tokens, at: 0, depth: 0, open_tags, awaited }.statements(&[])
}

impl Parser<'_> {
    pub fn peek(&self, ahead: usize) -> &Token {
        &self.tokens[(self.at + ahead).min(self.tokens.len() - 1)].0
    }

    pub fn token(&self) -> &Token {
        self.peek(0)
    }

    pub fn line(&self) -> usize {
        self.tokens[self.at].1
    }

    /// Passes the token, and returns its line.
    pub fn advance(&mut self) -> usize {
        let line = self.line();
        self.at = (self.at + 1).min(self.tokens.len() - 1);
        line
    }

    /// Whether the token that far ahead is this operator or word.
    pub fn is_ahead(&self, ahead: usize, wanted: &str) -> bool {
        match self.peek(ahead) {
            Token::Operator(symbol) => *symbol == wanted,
            Token::Name(name) => &**name == wanted,
            _ => false,
        }
    }

    pub fn is(&self, wanted: &str) -> bool {
        self.is_ahead(0, wanted)
    }

    pub fn accept(&mut self, wanted: &str) -> bool {
        self.accept_all(&[wanted])
    }

    pub fn accept_all(&mut self, wanted: &[&str]) -> bool {
        let is_there = wanted.iter().enumerate().all(|(ahead, word)| self.is_ahead(ahead, word));
        self.at += if is_there { wanted.len() } else { 0 };
        is_there
    }

    pub fn expect(&mut self, wanted: &str) -> Result<()> {
        if self.accept(wanted) { Ok(()) } else { Err(self.expected(wanted)) }
    }

    pub fn name(&mut self) -> Result<Name> {
        let Token::Name(name) = self.token().clone() else { return Err(self.expected("name")) };
        self.advance();
        Ok(name)
    }

    pub fn at_tag_end(&self) -> bool {
        matches!(self.token(), Token::TagEnd)
    }

    fn tag_end(&mut self) -> Result<()> {
        if !self.at_tag_end() {
            return Err(self.expected("end of statement block"));
        }
        self.advance();
        Ok(())
    }

    pub fn describe(&self) -> &str {
        match self.token() {
            Token::Text(_) => "template data / text",
            Token::PrintStart => "begin of print statement",
            Token::PrintEnd => "end of print statement",
            Token::TagStart => "begin of statement block",
            Token::TagEnd => "end of statement block",
            Token::Name(name) => name,
            Token::Literal(Value::Int(_)) => "integer",
            Token::Literal(Value::Float(_)) => "float",
            Token::Literal(_) => "string",
            Token::Operator(symbol) => symbol,
            Token::End | Token::Invalid(_) => "end of template",
        }
    }

    fn expected(&self, wanted: &str) -> Error {
        self.error(match self.token() {
            Token::End => format!("unexpected end of template, expected '{wanted}'."),
            _ => format!("expected token '{wanted}', got '{}'", self.describe()),
        })
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        self.error_at(self.line(), message)
    }

    pub fn error_at(&self, line: usize, message: impl Into<String>) -> Error {
        match self.token() {
            Token::Invalid(error) => error.clone().at(&self.template, self.line()),
            _ => Error::syntax(message, &self.template, line),
        }
    }

    /// Parses something that may hold more of its kind.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_NESTING {
            let error = error!(Limit, "nesting is deeper than the limit of {MAX_NESTING} levels");
            return Err(error.at(&self.template, self.line()));
        }
        self.depth += 1;
        let result = with_stack(|| parse(self));
        self.depth -= 1;
        result
    }

    pub fn node(&self, mut kind: Expr, line: usize) -> Result<Expression> {
        let height = kind.children().iter().map(|child| child.height + 1).max().unwrap_or(0);
        if height > MAX_CHAIN {
            let error =
                error!(Limit, "an expression chains more than the limit of {MAX_CHAIN} operations");
            return Err(error.at(&self.template, line));
        }
        Ok(Expression { kind: Box::new(kind), line, height })
    }

    /// The end of a tag, then a body, then the name of one of `ends`, which is returned too.
    pub fn body_until(&mut self, ends: &'static [&'static str]) -> Result<(Vec<Statement>, Name)> {
        self.accept(":");
        self.tag_end()?;
        self.awaited.push(ends);
        let body = self.nested(|parser| parser.statements(ends))?;
        if matches!(self.token(), Token::End) {
            return Err(self.misplaced(None));
        }
        self.awaited.pop();
        Ok((body, self.name()?))
    }

    pub fn body(&mut self, ends: &'static [&'static str]) -> Result<Vec<Statement>> {
        Ok(self.body_until(ends)?.0)
    }

    fn statements(&mut self, ends: &[&str]) -> Result<Vec<Statement>> {
        let mut body = Vec::new();
        loop {
            match self.token().clone() {
                Token::End => return Ok(body),
                Token::Text(text) => {
                    let line = self.advance();
                    body.push(Statement { kind: Stmt::Text { text, is_guarded: false }, line });
                }
                Token::PrintStart => {
                    self.advance();
                    body.push(Statement::print(self.tuple(Self::expression)?));
                    if !matches!(self.token(), Token::PrintEnd) {
                        return Err(self.expected("end of print statement"));
                    }
                    self.advance();
                }
                Token::TagStart => {
                    self.advance();
                    if ends.iter().any(|end| self.is(end)) {
                        return Ok(body);
                    }
                    self.tag(&mut body)?;
                    self.tag_end()?;
                }
                _ => return Err(self.expected("template data / text")),
            }
        }
    }

    fn tag(&mut self, body: &mut Vec<Statement>) -> Result<()> {
        let Token::Name(name) = self.token().clone() else {
            return Err(self.error("tag name expected"));
        };
        let (stock, added) = (Self::stock_tag(&name), self.environment.tags.get(&*name));
        if stock.is_none() && added.is_none() && &*name != "print" {
            return Err(self.misplaced(Some(&name)));
        }
        self.open_tags.push(name);
        let line = self.advance();
        match (stock, added) {
            (Some(parse), _) => body.push(Statement { kind: parse(self, line)?, line }),
            (_, Some(parse)) => body.extend(parse(&mut Tag { parser: self, line })?),
            _ => {
                body.extend(self.until_tag_end(Self::expression)?.into_iter().map(Statement::print))
            }
        }
        self.open_tags.pop();
        Ok(())
    }

    /// Items with commas between them.
    pub fn until_tag_end<T>(&mut self, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.at_tag_end() {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// The error for a tag, or an end of the template, that has no place here.
    fn misplaced(&self, tag: Option<&str>) -> Error {
        let mut message = match tag {
            Some(tag) => format!("Encountered unknown tag '{tag}'."),
            None => "Unexpected end of template.".to_owned(),
        };
        if let Some(ends) = self.awaited.last() {
            let ends = ends.join("' or '");
            message += &if tag.is_some_and(|tag| self.awaited.iter().any(|e| e.contains(&tag))) {
                format!(
                    " You probably made a nesting mistake. Jinja is expecting this tag, \
                     but currently looking for '{ends}'."
                )
            } else {
                format!(" Jinja was looking for the following tags: '{ends}'.")
            };
        }
        if let Some(open) = self.open_tags.last() {
            message += &format!(" The innermost block that needs to be closed is '{open}'.");
        }
        self.error(message)
    }
}

impl Statement {
    fn print(value: Expression) -> Self {
        Self { line: value.line, kind: Stmt::Print { value, is_guarded: false, may_escape: false } }
    }
}
