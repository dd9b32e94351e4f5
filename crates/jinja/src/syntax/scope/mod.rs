//! Gives every name its slot, by Jinja2's rules.
//!
//! Jinja2 settles for a whole scope, before it runs, where each name's first value comes from. So a
//! name that a scope sets before it reads is hidden from the inner scopes that precede the `set`.

mod declare;

use std::rc::Rc;

use indexmap::IndexMap;

use super::Template;
use super::ast::{
    Block, BlockTag, Expr, Expression, Initial, Loop, Macro, Name, Routine, Scope, Statement, Stmt,
    Target, Variable,
};
use super::visit::{self, Use, reads_first};
use crate::limits::with_stack;
use crate::{Environment, Error, Result};

pub(super) fn bind(
    environment: &Environment,
    name: Name,
    body: Vec<Statement>,
) -> Result<Template> {
    let (scopes, frame_sizes, blocks) = (Vec::new(), Vec::new(), Vec::new());
    let mut binder = Binder { environment, template: name, scopes, frame_sizes, blocks };
    let mut root = Routine::from(body);
    let position = Position { is_top: true, is_guarded: true, ..Position::default() };
    binder.routine(&mut root, &["self"], &mut [], position)?;
    Ok(Template { name: binder.template, root, blocks: binder.blocks })
}

struct Symbol {
    /// How many routines enclose the one whose frame holds it.
    level: usize,
    index: usize,
    initial: Initial,
    is_written: bool,
}

/// What surrounds a statement.
#[derive(Clone, Copy, Default)]
struct Position {
    /// Nothing but `if`: what is set here is exported.
    is_top: bool,
    is_guarded: bool,
    is_conditional: bool,
    in_loop: bool,
    may_escape: bool,
}

impl Position {
    fn inner(self) -> Self {
        Self { is_top: false, is_conditional: false, ..self }
    }
}

struct Binder<'a> {
    environment: &'a Environment,
    template: Name,
    scopes: Vec<IndexMap<Name, Symbol>>,
    frame_sizes: Vec<usize>,
    blocks: Vec<Rc<Block>>,
}

impl Binder<'_> {
    fn error<T>(&self, line: usize, message: impl Into<String>) -> Result<T> {
        Err(Error::syntax(message, &self.template, line))
    }

    fn variable(&self, variable: &mut Variable) {
        variable.slot = self.find(&variable.name).unwrap_or_default();
    }

    fn target(&self, target: &mut Target) {
        match target {
            Target::Variable(variable) | Target::Namespace(variable, _) => self.variable(variable),
            Target::Tuple(parts) => parts.iter_mut().for_each(|part| self.target(part)),
        }
    }

    fn expression(&self, expression: &mut Expression, mut position: Position) -> Result<()> {
        match &mut *expression.kind {
            Expr::Variable(variable) => self.variable(variable),
            Expr::Conditional { .. } => position.is_conditional = true,
            Expr::Concat { may_escape, .. } => *may_escape = position.may_escape,
            Expr::Filter(_, filter) => {
                let Environment { filters, tests, .. } = self.environment;
                let (kind, known) =
                    if filter.is_test { ("test", tests) } else { ("filter", filters) };
                filter.function = known.get(filter.name.as_str()).cloned();
                if filter.function.is_none() && !position.is_conditional {
                    return self
                        .error(expression.line, format!("No {kind} named '{}'.", filter.name));
                }
            }
            _ => {}
        }
        let mut children = expression.kind.children().into_iter();
        with_stack(|| children.try_for_each(|child| self.expression(child, position)))
    }

    /// Fills in the variables that the enclosing scopes set, for another template or block to see.
    fn locals(&self, locals: &mut Option<Vec<Variable>>) {
        let Some(locals) = locals else { return };
        for (name, _) in self.scopes.iter().flatten().filter(|(_, symbol)| symbol.is_written) {
            locals.extend(self.find(name).map(|slot| Variable { name: name.clone(), slot }));
        }
    }

    /// Binds a scope. `prepare` declares what precedes its body; `finish` binds what else is in it.
    fn scope<T: ?Sized>(
        &mut self,
        scope: &mut Scope,
        position: Position,
        parts: &mut T,
        prepare: impl FnOnce(&mut Self, &mut T),
        finish: impl FnOnce(&mut Self, &mut T) -> Result<()>,
    ) -> Result<()> {
        self.scopes.push(IndexMap::new());
        prepare(self, parts);
        self.declare_body(&mut scope.body, false);
        finish(self, parts)?;
        self.body(&mut scope.body, position)?;
        let symbols = self.scopes.pop().unwrap_or_default().into_values();
        scope.variables = symbols.map(|symbol| (symbol.index, symbol.initial)).collect();
        Ok(())
    }

    /// A scope that has one expression besides its body.
    fn scope_with(
        &mut self,
        scope: &mut Scope,
        value: &mut Expression,
        position: Position,
    ) -> Result<()> {
        self.scope(
            scope,
            position,
            value,
            |_, _| {},
            |binder, value| {
                binder.declare_reads(value);
                binder.expression(value, position)
            },
        )
    }

    fn routine(
        &mut self,
        routine: &mut Routine,
        implicit: &[&'static str],
        parameters: &mut [(Variable, Option<Expression>)],
        position: Position,
    ) -> Result<()> {
        self.frame_sizes.push(0);
        let mut used = implicit.to_vec();
        used.retain(|name| reads_first(&mut routine.scope.body, name));
        let prepare = |binder: &mut Self, parameters: &mut [(Variable, Option<Expression>)]| {
            for (variable, _) in &mut *parameters {
                variable.slot.index = binder.define(&variable.name, Initial::Parameter, true);
            }
            for name in
                used.into_iter().filter(|name| !parameters.iter().any(|p| &*p.0.name == *name))
            {
                routine
                    .implicit
                    .push((name, binder.define(&name.into(), Initial::Parameter, true)));
            }
            parameters
                .iter_mut()
                .flat_map(|p| &mut p.1)
                .for_each(|value| binder.declare_reads(value));
        };
        self.scope(&mut routine.scope, position, parameters, prepare, |binder, parameters| {
            let mut defaults = parameters.iter_mut().flat_map(|(_, default)| default);
            defaults.try_for_each(|default| binder.expression(default, position))
        })?;
        routine.frame_size = self.frame_sizes.pop().unwrap_or(0);
        Ok(())
    }

    fn definition(&mut self, node: &mut Rc<Macro>, position: Position) -> Result<()> {
        let Some(Macro { parameters, routine, line, .. }) = Rc::get_mut(node) else {
            return Ok(());
        };
        let needs_caller = parameters.iter().any(|p| &*p.0.name == "caller" && p.1.is_none());
        if needs_caller && reads_first(&mut routine.scope.body, "caller") {
            return self.error(
                *line,
                "When defining macros or call blocks the special \"caller\" argument must be \
                 omitted or be given a default.",
            );
        }
        let position = Position { may_escape: position.may_escape, ..Position::default() };
        self.routine(routine, &["caller", "kwargs", "varargs"], parameters, position)
    }

    fn for_loop(&mut self, node: &mut Loop, line: usize, position: Position) -> Result<()> {
        self.expression(&mut node.items, position)?;
        let (mut sets_loop, mut has_scoped_block) = (false, false);
        let note = &mut |found: Use| match found {
            Use::Write(variable) => sets_loop |= &*variable.name == "loop",
            Use::ScopedBlock => has_scoped_block = true,
            _ => {}
        };
        visit::target(&node.target, false, note);
        visit::statements(&mut node.body.body, note);
        visit::statements(&mut node.otherwise.body, note);
        if sets_loop {
            return self.error(line, "Can't assign to special loop variable in for-loop target");
        }
        let mut position = position.inner();
        if node.is_recursive {
            self.frame_sizes.push(0);
            position.in_loop = false;
        }
        if let Some(condition) = &mut node.condition {
            let prepare = |binder: &mut Self, test: &mut Expression| {
                binder.declare_parameters(&mut condition.target);
                binder.declare_reads(test);
            };
            let finish =
                |binder: &mut Self, test: &mut Expression| binder.expression(test, position);
            self.scope(&mut condition.scope, position, &mut condition.test, prepare, finish)?;
        }
        let has_state =
            node.is_recursive || has_scoped_block || reads_first(&mut node.body.body, "loop");
        let prepare = |binder: &mut Self, target: &mut Target| {
            node.state = has_state.then(|| binder.define(&"loop".into(), Initial::Parameter, true));
            binder.declare_parameters(target);
        };
        let within = Position { in_loop: true, ..position };
        self.scope(&mut node.body, within, &mut node.target, prepare, |_, _| Ok(()))?;
        self.scope(&mut node.otherwise, position, &mut (), |_, ()| {}, |_, ()| Ok(()))?;
        if node.is_recursive {
            node.frame_size = self.frame_sizes.pop().unwrap_or(0);
        }
        Ok(())
    }

    fn block(&mut self, tag: &mut BlockTag, line: usize, position: Position) -> Result<()> {
        tag.is_guarded = position.is_top;
        self.locals(&mut tag.locals);
        let mut routine = Routine::from(std::mem::take(&mut tag.body));
        let outside = std::mem::take(&mut self.scopes);
        self.routine(&mut routine, &["self", "super"], &mut [], Position::default())?;
        self.scopes = outside;
        if self.blocks.iter().any(|block| block.name == tag.name) {
            return self.error(line, format!("block '{}' defined twice", tag.name));
        }
        let (name, template) = (tag.name.clone(), self.template.clone());
        self.blocks.push(Rc::new(Block { name, template, routine }));
        Ok(())
    }

    fn body(&mut self, body: &mut [Statement], position: Position) -> Result<()> {
        with_stack(|| body.iter_mut().try_for_each(|statement| self.statement(statement, position)))
    }

    fn statement(&mut self, statement: &mut Statement, position: Position) -> Result<()> {
        let line = statement.line;
        match &mut statement.kind {
            Stmt::Text { is_guarded, .. } => *is_guarded = position.is_guarded,
            Stmt::Print { value, is_guarded, may_escape } => {
                (*is_guarded, *may_escape) = (position.is_guarded, position.may_escape);
                self.expression(value, position)?;
            }
            Stmt::Extends(_) if !position.is_top => {
                return self.error(line, "cannot use extend from a non top-level scope");
            }
            Stmt::Do(value) | Stmt::Extends(value) => self.expression(value, position)?,
            Stmt::If { branches, otherwise } => {
                let position = Position { is_conditional: true, ..position };
                for (_, test, body) in branches {
                    self.expression(test, position)?;
                    self.body(body, position)?;
                }
                self.body(otherwise, position)?;
            }
            Stmt::For(node) => {
                Rc::get_mut(node).map_or(Ok(()), |node| self.for_loop(node, line, position))?;
            }
            Stmt::Break | Stmt::Continue if position.in_loop => {}
            Stmt::Break => return self.error(line, "'break' outside loop"),
            Stmt::Continue => return self.error(line, "'continue' not properly in loop"),
            Stmt::Set { target, value, is_top } => {
                *is_top = position.is_top;
                self.target(target);
                self.expression(value, position)?;
            }
            Stmt::SetBlock { target, filters, scope, is_top } => {
                *is_top = position.is_top;
                self.target(target);
                self.scope_with(
                    scope,
                    filters,
                    Position { is_guarded: false, ..position.inner() },
                )?;
            }
            Stmt::FilterBlock { filters, scope } => {
                self.scope_with(scope, filters, position.inner())?
            }
            Stmt::Autoescape { is_on, scope } => {
                let position = Position { may_escape: true, ..position.inner() };
                let finish = |binder: &mut Self, is_on: &mut _| binder.expression(is_on, position);
                self.scope(scope, position, is_on, Self::declare_reads, finish)?;
            }
            Stmt::With { assignments, scope } => {
                assignments
                    .iter_mut()
                    .try_for_each(|(_, value)| self.expression(value, position))?;
                let prepare = |binder: &mut Self, assignments: &mut Vec<(Target, Expression)>| {
                    assignments
                        .iter_mut()
                        .for_each(|(target, _)| binder.declare_parameters(target));
                };
                self.scope(scope, position.inner(), assignments, prepare, |_, _| Ok(()))?;
            }
            Stmt::Macro { variable, definition, is_top } => {
                *is_top = position.is_top;
                self.variable(variable);
                self.definition(definition, position)?;
            }
            Stmt::CallBlock { call, caller } => {
                self.definition(caller, position)?;
                self.expression(call, position)?;
            }
            Stmt::Include { source, .. } => {
                self.locals(&mut source.locals);
                self.expression(&mut source.name, position)?;
            }
            Stmt::Import { source, names, is_top } => {
                *is_top = position.is_top;
                names.iter_mut().for_each(|(_, variable)| self.variable(variable));
                self.locals(&mut source.locals);
                self.expression(&mut source.name, position)?;
            }
            Stmt::Block(tag) => self.block(tag, line, position)?,
        }
        Ok(())
    }
}
