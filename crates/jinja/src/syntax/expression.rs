//! Expressions, from the loosest operator to the tightest.

use super::ast::{Application, Arguments, Expr, Expression};
use super::lexer::Token;
use super::parser::Parser;
use crate::value::{Comparison, Operator};
use crate::{Result, Value};

type Rule<P> = fn(&mut P) -> Result<Expression>;

impl Parser<'_> {
    /// One `item`, or a tuple of them without brackets.
    pub fn tuple(&mut self, item: Rule<Self>) -> Result<Expression> {
        let mut line = self.line();
        let mut items = Vec::new();
        while !(matches!(self.token(), Token::PrintEnd | Token::TagEnd) || self.is(")")) {
            let next = item(self)?;
            if !self.is(",") && items.is_empty() {
                return Ok(next);
            }
            items.push(next);
            if !self.is(",") {
                break;
            }
            line = self.advance();
        }
        if items.is_empty() {
            return Err(self.error(format!("Expected an expression, got '{}'", self.describe())));
        }
        self.node(Expr::Tuple(items), line)
    }

    pub fn expression(&mut self) -> Result<Expression> {
        self.nested(|parser| {
            let mut line = parser.line();
            let mut then = parser.or()?;
            while parser.accept("if") {
                let test = parser.or()?;
                let otherwise = parser.accept("else").then(|| parser.expression()).transpose()?;
                then = parser.node(Expr::Conditional { test, then, otherwise }, line)?;
                line = parser.line();
            }
            Ok(then)
        })
    }

    /// Operands joined from the left by any operator that `read` takes.
    fn chain<T>(
        &mut self,
        operand: Rule<Self>,
        read: impl Fn(&mut Self) -> Option<T>,
        join: fn(T, Expression, Expression) -> Expr,
    ) -> Result<Expression> {
        let mut line = self.line();
        let mut left = operand(self)?;
        while let Some(operator) = read(self) {
            let right = operand(self)?;
            left = self.node(join(operator, left, right), line)?;
            line = self.line();
        }
        Ok(left)
    }

    pub fn or(&mut self) -> Result<Expression> {
        self.chain(Self::and, |parser| parser.accept("or").then_some(()), |(), a, b| Expr::Or(a, b))
    }

    fn and(&mut self) -> Result<Expression> {
        self.chain(
            Self::not,
            |parser| parser.accept("and").then_some(()),
            |(), a, b| Expr::And(a, b),
        )
    }

    fn not(&mut self) -> Result<Expression> {
        if !self.is("not") {
            return self.comparison();
        }
        let line = self.advance();
        let operand = self.nested(Self::not)?;
        self.node(Expr::Not(operand), line)
    }

    fn comparison(&mut self) -> Result<Expression> {
        let first = self.sum()?;
        let mut rest = Vec::new();
        loop {
            let comparison =
                match Comparison::BY_SYMBOL.iter().find(|(symbol, _)| self.accept(symbol)) {
                    Some((_, comparison)) => *comparison,
                    None if self.accept("in") => Comparison::In,
                    None if self.accept_all(&["not", "in"]) => Comparison::NotIn,
                    None if rest.is_empty() => return Ok(first),
                    None => return self.node(Expr::Compare(first, rest), self.line()),
                };
            rest.push((comparison, self.sum()?));
        }
    }

    fn arithmetic(&mut self, operand: Rule<Self>, operators: &[Operator]) -> Result<Expression> {
        let read =
            |parser: &mut Self| operators.iter().copied().find(|o| parser.accept(o.symbol()));
        self.chain(operand, read, Expr::Arithmetic)
    }

    fn sum(&mut self) -> Result<Expression> {
        self.arithmetic(Self::concatenation, &[Operator::Add, Operator::Subtract])
    }

    fn concatenation(&mut self) -> Result<Expression> {
        let line = self.line();
        let first = self.product()?;
        if !self.is("~") {
            return Ok(first);
        }
        let mut parts = vec![first];
        while self.accept("~") {
            parts.push(self.product()?);
        }
        self.node(Expr::Concat { parts, may_escape: false }, line)
    }

    fn product(&mut self) -> Result<Expression> {
        use Operator::{Divide, FloorDivide, Modulo, Multiply};
        self.arithmetic(Self::power, &[Multiply, Divide, FloorDivide, Modulo])
    }

    fn power(&mut self) -> Result<Expression> {
        self.arithmetic(Self::filtered, &[Operator::Power])
    }

    fn filtered(&mut self) -> Result<Expression> {
        let mut value = self.signed()?;
        loop {
            value = if self.accept("|") {
                self.filter(value)?
            } else if self.is("is") {
                self.test(value)?
            } else if self.is("(") {
                self.call(value)?
            } else {
                return Ok(value);
            };
        }
    }

    fn signed(&mut self) -> Result<Expression> {
        let is_negated = self.is("-");
        let value = if is_negated || self.is("+") {
            let line = self.advance();
            let operand = self.nested(Self::signed)?;
            self.node(Expr::Sign { operand, is_negated }, line)?
        } else {
            self.primary()?
        };
        self.postfix(value)
    }

    pub fn primary(&mut self) -> Result<Expression> {
        let (token, line) = (self.token().clone(), self.line());
        if !self.at_primary() && !self.is("(") {
            return Err(self.error(format!("unexpected '{}'", self.describe())));
        }
        self.advance();
        let kind = match token {
            Token::Name(name) => match &*name {
                "true" | "True" => Expr::Constant(true.into()),
                "false" | "False" => Expr::Constant(false.into()),
                "none" | "None" => Expr::Constant(Value::None),
                _ => Expr::Variable(name.into()),
            },
            Token::Literal(Value::Str(first)) => {
                let mut text = first.to_string();
                while let Token::Literal(Value::Str(next)) = self.token() {
                    text.push_str(next);
                    self.advance();
                }
                Expr::Constant(text.into())
            }
            Token::Literal(number) => Expr::Constant(number),
            Token::Operator("[") => Expr::List(self.items("]", Self::expression)?),
            Token::Operator("{") => Expr::Dict(self.items("}", |parser| {
                let key = parser.expression()?;
                parser.expect(":")?;
                Ok((key, parser.expression()?))
            })?),
            _ if self.accept(")") => Expr::Tuple(Vec::new()),
            _ => {
                let inner = self.tuple(Self::expression)?;
                return self.expect(")").map(|()| inner);
            }
        };
        self.node(kind, line)
    }

    fn at_primary(&self) -> bool {
        matches!(self.token(), Token::Name(_) | Token::Literal(_) | Token::Operator("[" | "{"))
    }

    /// Items up to `close`, with commas between them and perhaps after them.
    fn items<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.accept(close) {
            items.push(item(self)?);
            if !self.is(close) {
                self.expect(",")?;
            }
        }
        Ok(items)
    }

    fn postfix(&mut self, mut value: Expression) -> Result<Expression> {
        loop {
            value = match self.token() {
                Token::Operator(".") => self.member(value)?,
                Token::Operator("[") => self.subscript(value)?,
                Token::Operator("(") => self.call(value)?,
                _ => return Ok(value),
            };
        }
    }

    fn member(&mut self, value: Expression) -> Result<Expression> {
        let line = self.advance();
        let kind = match self.token() {
            Token::Name(_) => Expr::Attribute(value, self.name()?),
            Token::Literal(Value::Int(_)) => Expr::Item(value, self.primary()?),
            _ => {
                let line = self.advance();
                return Err(self.error_at(line, "expected name or number"));
            }
        };
        self.node(kind, line)
    }

    fn subscript(&mut self, value: Expression) -> Result<Expression> {
        let line = self.advance();
        let mut keys = Vec::new();
        while !self.accept("]") {
            if !keys.is_empty() {
                self.expect(",")?;
            }
            let start = (!self.is(":")).then(|| self.expression()).transpose()?;
            if keys.is_empty() && self.accept(":") {
                let stop =
                    (!self.is(":") && !self.is("]")).then(|| self.expression()).transpose()?;
                let step =
                    (self.accept(":") && !self.is("]")).then(|| self.expression()).transpose()?;
                if !self.accept("]") {
                    self.expect(",")?;
                    return Err(self.error("a slice cannot be part of a tuple"));
                }
                return self.node(Expr::Slice(value, [start, stop, step]), line);
            }
            keys.extend(start);
        }
        let key = match <[_; 1]>::try_from(keys) {
            Ok([key]) => key,
            Err(keys) => self.node(Expr::Tuple(keys), line)?,
        };
        self.node(Expr::Item(value, key), line)
    }

    fn call(&mut self, callee: Expression) -> Result<Expression> {
        let line = self.line();
        let arguments = self.arguments()?;
        self.node(Expr::Call(callee, arguments), line)
    }

    /// Arguments in parentheses, if there are any here.
    fn arguments(&mut self) -> Result<Arguments> {
        let mut all = Arguments::default();
        if !self.is("(") {
            return Ok(all);
        }
        let line = self.advance();
        self.items(")", |parser| {
            let is_named = matches!(parser.token(), Token::Name(_)) && parser.is_ahead(1, "=");
            let may_follow = match parser.token() {
                Token::Operator("*") => all.star.is_none(),
                Token::Operator("**") => true,
                _ => is_named || all.star.is_none() && all.named.is_empty(),
            };
            if !may_follow || all.double_star.is_some() {
                return Err(parser.error_at(line, "invalid syntax for function call expression"));
            }
            if parser.accept("*") {
                all.star = Some(parser.expression()?);
            } else if parser.accept("**") {
                all.double_star = Some(parser.expression()?);
            } else if is_named {
                let name = parser.name()?;
                if all.named.iter().any(|(earlier, _)| *earlier == name) {
                    return Err(parser.error(format!("keyword argument repeated: {name}")));
                }
                parser.advance();
                all.named.push((name, parser.expression()?));
            } else {
                all.positional.push(parser.expression()?);
            }
            Ok(())
        })?;
        Ok(all)
    }

    fn application(&mut self, is_test: bool) -> Result<Application> {
        let mut name = self.name()?.to_string();
        while self.accept(".") {
            name.extend([".", &self.name()?]);
        }
        let is_bare =
            is_test && self.at_primary() && !["else", "or", "and"].iter().any(|w| self.is(w));
        let mut arguments = self.arguments()?;
        if is_bare {
            if self.is("is") {
                return Err(self.error("You cannot chain multiple tests with is"));
            }
            let argument = self.primary()?;
            arguments.positional.push(self.postfix(argument)?);
        }
        Ok(Application { name, is_test, arguments, function: None })
    }

    /// One filter, after its bar.
    pub fn filter(&mut self, value: Expression) -> Result<Expression> {
        let line = self.line();
        let filter = self.application(false)?;
        self.node(Expr::Filter(value, filter), line)
    }

    fn test(&mut self, value: Expression) -> Result<Expression> {
        let line = self.advance();
        let is_negated = self.accept("not");
        let test = self.application(true)?;
        let test = self.node(Expr::Filter(value, test), line)?;
        if is_negated { self.node(Expr::Not(test), line) } else { Ok(test) }
    }
}
