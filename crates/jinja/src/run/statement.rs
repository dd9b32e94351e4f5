//! Runs statements and scopes.

use std::rc::Rc;

use super::{Context, Flow, Frame, Runner, Site};
use crate::limits::{push_text, with_stack};
use crate::stock::Namespace;
use crate::syntax::ast::{Expression, Initial, Routine, Scope, Statement, Stmt, Target};
use crate::{Result, Session, Value};

impl<'a> Runner<'a> {
    /// A runner for a template's top level, or for a block.
    pub fn start(
        session: &'a Session,
        context: &Rc<Context>,
        template: &Rc<str>,
        routine: &Routine,
    ) -> Self {
        let frame = Frame::new(routine.frame_size, None);
        if let Some(index) = routine.implicit("self") {
            frame.set(index, Some(Value::object(super::blocks::Blocks(context.clone()))));
        }
        let site =
            Site { frame, context: context.clone(), template: template.clone(), parent: None };
        Self { session, site }
    }

    /// Gives the scope's variables their first values. Parameters are the caller's to set.
    pub fn enter(&self, scope: &Scope) {
        let Site { frame, context, .. } = &self.site;
        for (index, initial) in &scope.variables {
            match initial {
                Initial::Parameter => {}
                Initial::Nothing => frame.set(*index, None),
                Initial::Outer(slot) => frame.set(*index, frame.get(*slot)),
                Initial::Context(name) => frame.set(*index, context.get(name)),
            }
        }
    }

    pub fn leave(&self, scope: &Scope) {
        scope.variables.iter().for_each(|(index, _)| self.site.frame.set(*index, None));
    }

    /// Runs a routine's scope, whose variables stay, for the macros that it defined.
    pub fn scope(&mut self, scope: &Scope, out: &mut String) -> Result<Flow> {
        self.enter(scope);
        self.body(&scope.body, out)
    }

    /// Runs `work` within an inner scope.
    pub fn within<T>(
        &mut self,
        scope: &Scope,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.enter(scope);
        let result = work(self);
        self.leave(scope);
        result
    }

    pub fn body(&mut self, body: &[Statement], out: &mut String) -> Result<Flow> {
        with_stack(|| {
            for Statement { kind, line } in body {
                match self.statement(kind, *line, out) {
                    Ok(Flow::Next) => {}
                    ended => return ended.map_err(|error| error.at(&self.site.template, *line)),
                }
            }
            Ok(Flow::Next)
        })
    }

    fn statement(&mut self, kind: &Stmt, line: usize, out: &mut String) -> Result<Flow> {
        match kind {
            Stmt::Text { is_guarded: true, .. } | Stmt::Print { is_guarded: true, .. }
                if self.site.parent.is_some() => {}
            Stmt::Text { text, .. } => push_text(out, text)?,
            Stmt::Print { value, may_escape, .. } => self.print(value, *may_escape, out)?,
            Stmt::Do(value) => drop(self.evaluate(value)?),
            Stmt::If { branches, otherwise } => {
                for (line, test, body) in branches {
                    if self.holds(test).map_err(|error| error.at(&self.site.template, *line))? {
                        return self.body(body, out);
                    }
                }
                return self.body(otherwise, out);
            }
            Stmt::For(node) => return self.for_loop(node, out),
            Stmt::Break => return Ok(Flow::Break),
            Stmt::Continue => return Ok(Flow::Continue),
            Stmt::Set { target, value, is_top } => {
                if let Target::Namespace(variable, _) = target {
                    Namespace::of(&self.read(variable))?;
                }
                self.assign(target, self.evaluate(value)?, *is_top)?;
            }
            Stmt::SetBlock { target, filters, scope, is_top } => {
                return self.capture(scope, filters, |runner, mut value| {
                    if runner.session.autoescape.get() {
                        value = Value::Markup(value.to_text()?);
                    }
                    runner.assign(target, value, *is_top)
                });
            }
            Stmt::FilterBlock { filters, scope } => {
                return self.capture(scope, filters, |_, value| write_text(&value, out));
            }
            Stmt::With { assignments, scope } => {
                return self.within(scope, |runner| {
                    for (target, value) in assignments {
                        runner.assign(target, runner.evaluate(value)?, false)?;
                    }
                    runner.body(&scope.body, out)
                });
            }
            Stmt::Autoescape { is_on, scope } => {
                return self.within(scope, |runner| {
                    let (session, is_on) = (runner.session, runner.holds(is_on)?);
                    session.with_autoescape(is_on, || runner.body(&scope.body, out))
                });
            }
            Stmt::Macro { variable, definition, is_top } => {
                self.session.captured.add(&self.site);
                let value = self.close_over(definition);
                if *is_top {
                    self.site.context.set(&variable.name, value.clone(), true);
                }
                self.site.frame.set(variable.slot.index, Some(value));
            }
            Stmt::CallBlock { call, caller } => {
                write_text(&self.call_with_caller(call, caller)?, out)?
            }
            Stmt::Include { source, ignore_missing } => {
                self.include(source, *ignore_missing, out)?
            }
            Stmt::Import { source, names, is_top } => self.import(source, names, *is_top, line)?,
            Stmt::Extends(name) => self.extend(name)?,
            Stmt::Block(tag) => self.block(tag, out)?,
        }
        Ok(Flow::Next)
    }

    fn print(&self, value: &Expression, may_escape: bool, out: &mut String) -> Result<()> {
        let mut value = self.evaluate(value)?;
        if let Some(finalize) = &self.session.environment.finalizer {
            value = finalize(value)?;
        }
        let escapes = may_escape && self.session.autoescape.get();
        push_text(out, &if escapes { value.escaped()? } else { value.to_text()? })
    }

    /// Runs a body, and hands its filtered output to `finish`, unless a loop control cut it short.
    fn capture(
        &mut self,
        scope: &Scope,
        filters: &Expression,
        finish: impl FnOnce(&Self, Value) -> Result<()>,
    ) -> Result<Flow> {
        self.within(scope, |runner| {
            let mut text = String::new();
            let flow = runner.body(&scope.body, &mut text)?;
            if flow == Flow::Next {
                finish(runner, runner.filter_captured(filters, runner.session.rendered(text))?)?;
            }
            Ok(flow)
        })
    }

    pub fn assign(&self, target: &Target, value: Value, is_top: bool) -> Result<()> {
        match target {
            Target::Variable(variable) => {
                if is_top {
                    self.site.context.set(&variable.name, value.clone(), true);
                }
                self.site.frame.set(variable.slot.index, Some(value));
            }
            Target::Namespace(variable, name) => {
                Namespace::of(&self.read(variable))?.insert_str(name.clone(), value);
            }
            Target::Tuple(parts) => {
                for (part, value) in parts.iter().zip(value.unpack(parts.len())?) {
                    self.assign(part, value, is_top)?;
                }
            }
        }
        Ok(())
    }
}

/// What `call` and `filter` tags yield is not converted: it has to be text.
fn write_text(value: &Value, out: &mut String) -> Result<()> {
    let refusal = || error!("expected str instance, {} found", value.type_name());
    push_text(out, value.as_str().ok_or_else(refusal)?)
}
