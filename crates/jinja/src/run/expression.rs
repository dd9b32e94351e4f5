//! Evaluates expressions.

use super::Runner;
use crate::limits::{Walk, push_text, with_stack};
use crate::syntax::ast::{Application, Arguments, Expr, Expression, Variable};
use crate::value::{Comparison, Operator, Slice, Undefined};
use crate::{Args, Dict, Result, Value};

impl Runner<'_> {
    pub fn evaluate(&self, expression: &Expression) -> Result<Value> {
        match &*expression.kind {
            Expr::Constant(value) => Ok(value.clone()),
            Expr::Variable(variable) => Ok(self.read(variable)),
            kind => with_stack(|| self.compound(kind, expression.line)),
        }
    }

    pub fn read(&self, variable: &Variable) -> Value {
        let undefined = || self.session.undefined(format!("'{}' is undefined", variable.name));
        self.site.frame.get(variable.slot).unwrap_or_else(undefined)
    }

    pub fn holds(&self, test: &Expression) -> Result<bool> {
        self.evaluate(test)?.is_true()
    }

    fn all(&self, expressions: &[Expression]) -> Result<Vec<Value>> {
        expressions.iter().map(|expression| self.evaluate(expression)).collect()
    }

    fn compound(&self, kind: &Expr, line: usize) -> Result<Value> {
        let session = self.session;
        match kind {
            Expr::Constant(_) | Expr::Variable(_) | Expr::Captured => Ok(Value::None),
            Expr::List(items) => self.all(items).map(Value::list),
            Expr::Tuple(items) => self.all(items).map(Value::tuple),
            Expr::Dict(pairs) => self.dict(pairs),
            Expr::Attribute(owner, name) => self.evaluate(owner)?.attribute(session, name),
            Expr::Item(owner, key) => self.evaluate(owner)?.item(session, &self.evaluate(key)?),
            Expr::Slice(owner, parts) => self.slice(owner, parts),
            Expr::Call(callee, arguments) => {
                self.evaluate(callee)?.call(session, self.arguments(arguments)?)
            }
            Expr::Filter(input, filter) => self.apply(filter, self.evaluate(input)?),
            Expr::Not(operand) => Ok(Value::Bool(!self.holds(operand)?)),
            Expr::Sign { operand, is_negated } => self.evaluate(operand)?.signed(*is_negated),
            Expr::Arithmetic(Operator::Multiply, left, right)
                if is_literal(left) && is_literal(right) =>
            {
                unshared(
                    Operator::Multiply.apply(&self.evaluate(left)?, &self.evaluate(right)?)?,
                    &mut Walk::default(),
                )
            }
            Expr::Arithmetic(operator, left, right) => {
                operator.apply(&self.evaluate(left)?, &self.evaluate(right)?)
            }
            Expr::And(left, right) | Expr::Or(left, right) => {
                let left = self.evaluate(left)?;
                let is_decided = left.is_true()? == matches!(kind, Expr::Or(..));
                if is_decided { Ok(left) } else { self.evaluate(right) }
            }
            Expr::Concat { parts, may_escape } => self.concatenate(parts, *may_escape),
            Expr::Compare(first, rest) => self.compare(first, rest).map(Value::Bool),
            Expr::Conditional { test, then, .. } if self.holds(test)? => self.evaluate(then),
            Expr::Conditional { otherwise: Some(otherwise), .. } => self.evaluate(otherwise),
            Expr::Conditional { .. } => {
                let message = format!(
                    "the inline if-expression on line {line} in '{}' evaluated to false and no \
                     else section was defined.",
                    self.site.template
                );
                Ok(Undefined::value(message, false))
            }
        }
    }

    fn dict(&self, pairs: &[(Expression, Expression)]) -> Result<Value> {
        let dict = Dict::default();
        for (key, value) in pairs {
            dict.insert(self.evaluate(key)?, self.evaluate(value)?)?;
        }
        Ok(Value::Dict(dict))
    }

    fn slice(
        &self,
        owner: &Expression,
        [start, stop, step]: &[Option<Expression>; 3],
    ) -> Result<Value> {
        let part =
            |part: &Option<_>| part.as_ref().map_or(Ok(Value::None), |part| self.evaluate(part));
        self.evaluate(owner)?.slice(&Slice([part(start)?, part(stop)?, part(step)?]))
    }

    fn concatenate(&self, parts: &[Expression], may_escape: bool) -> Result<Value> {
        let parts = self.all(parts)?;
        let escapes =
            may_escape && self.session.autoescape.get() && parts.iter().any(Value::is_markup);
        let mut out = String::new();
        for part in parts {
            push_text(&mut out, &if escapes { part.escaped()? } else { part.to_text()? })?;
        }
        Ok(if escapes { Value::Markup(out.into()) } else { out.into() })
    }

    fn compare(&self, first: &Expression, rest: &[(Comparison, Expression)]) -> Result<bool> {
        let mut left = self.evaluate(first)?;
        for (comparison, right) in rest {
            let right = self.evaluate(right)?;
            if !comparison.holds(&left, &right)? {
                return Ok(false);
            }
            left = right;
        }
        Ok(true)
    }

    pub fn arguments(&self, arguments: &Arguments) -> Result<Args> {
        let mut args = Args::from(self.all(&arguments.positional)?);
        if let Some(star) = &arguments.star {
            let more = self.evaluate(star)?;
            if !more.is_iterable() {
                fail!("Value after * must be an iterable, not {}", more.type_name());
            }
            args.positional.extend(more.to_vec()?);
        }
        for (name, value) in &arguments.named {
            args.named.push((name.clone(), self.evaluate(value)?));
        }
        let Some(double_star) = &arguments.double_star else { return Ok(args) };
        let more = self.evaluate(double_star)?;
        let Some(pairs) = more.defined()?.mapping_pairs()? else {
            fail!("argument after ** must be a mapping, not {}", more.type_name());
        };
        for (key, value) in pairs {
            let Some(name) = key.as_str() else { fail!("keywords must be strings") };
            if arguments.named.iter().any(|(earlier, _)| &**earlier == name) {
                fail!("got multiple values for keyword argument '{name}'");
            }
            args.named.push((name.into(), value));
        }
        Ok(args)
    }

    fn apply(&self, filter: &Application, input: Value) -> Result<Value> {
        let args = self.arguments(&filter.arguments)?;
        let Some(function) = &filter.function else {
            let kind = if filter.is_test { "test" } else { "filter" };
            fail!(Runtime, "No {kind} named '{}' found.", filter.name);
        };
        function(self.session, input, args)
    }

    /// Passes the output of a tag's body through the tag's filters.
    pub fn filter_captured(&self, filters: &Expression, captured: Value) -> Result<Value> {
        let Expr::Filter(input, filter) = &*filters.kind else { return Ok(captured) };
        with_stack(|| self.apply(filter, self.filter_captured(input, captured)?))
    }
}

fn is_literal(expression: &Expression) -> bool {
    match &*expression.kind {
        Expr::Constant(_) => true,
        Expr::List(items) | Expr::Tuple(items) => items.iter().all(is_literal),
        Expr::Dict(pairs) => pairs.iter().all(|(key, value)| is_literal(key) && is_literal(value)),
        _ => false,
    }
}

/// Jinja2 works out `[[]] * 2` when it compiles, and writes the result out as two separate lists.
fn unshared(value: Value, walk: &mut Walk) -> Result<Value> {
    let mut all = |items: Vec<Value>| {
        walk.enter(items.len(), |walk| items.into_iter().map(|item| unshared(item, walk)).collect())
    };
    match &value {
        Value::List(list) => all(list.to_vec()).map(Value::list),
        Value::Tuple(tuple) => all(tuple.to_vec()).map(Value::tuple),
        Value::Dict(dict) => {
            let ((keys, items), copy): ((Vec<_>, _), _) =
                (dict.pairs().into_iter().unzip(), Dict::default());
            keys.into_iter().zip(all(items)?).try_for_each(|(key, item)| copy.insert(key, item))?;
            Ok(Value::Dict(copy))
        }
        _ => Ok(value),
    }
}
