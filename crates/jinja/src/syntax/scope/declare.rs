//! Finds the names that one scope reads and sets, before any of its uses is bound.

use std::rc::Rc;

use super::{Binder, Symbol};
use crate::limits::with_stack;
use crate::syntax::ast::{
    Expression, Initial, Name, Slot, Source, Statement, Stmt, Target, Variable,
};
use crate::syntax::visit::{self, Use};

impl Binder<'_> {
    pub(super) fn find(&self, name: &str) -> Option<Slot> {
        let symbol = self.scopes.iter().rev().find_map(|scope| scope.get(name))?;
        Some(Slot { up: self.frame_sizes.len() - 1 - symbol.level, index: symbol.index })
    }

    pub(super) fn define(&mut self, name: &Name, initial: Initial, is_written: bool) -> usize {
        let level = self.frame_sizes.len() - 1;
        let (innermost, size) = (self.scopes.len() - 1, &mut self.frame_sizes[level]);
        let symbol = self.scopes[innermost].entry(name.clone()).or_insert_with(|| {
            *size += 1;
            Symbol { level, index: *size - 1, initial, is_written }
        });
        symbol.is_written |= is_written;
        symbol.index
    }

    fn declare(&mut self, found: Use, is_conditional: bool) {
        match found {
            Use::Read(Variable { name, .. }) if self.find(name).is_none() => {
                self.define(name, Initial::Context(name.clone()), false);
            }
            Use::Write(Variable { name, .. }) => {
                let initial = match self.find(name) {
                    Some(slot) => Initial::Outer(slot),
                    None if is_conditional => Initial::Context(name.clone()),
                    None => Initial::Nothing,
                };
                self.define(name, initial, true);
            }
            Use::Parameter(Variable { name, .. }) => {
                self.define(name, Initial::Parameter, true);
            }
            Use::Read(_) | Use::ScopedBlock => {}
        }
    }

    pub(super) fn declare_reads(&mut self, expression: &mut Expression) {
        visit::expression(expression, &mut |found| self.declare(found, false));
    }

    pub(super) fn declare_parameters(&mut self, target: &mut Target) {
        visit::target(target, true, &mut |found| self.declare(found, false));
        self.target(target);
    }

    pub(super) fn declare_body(&mut self, body: &mut [Statement], is_conditional: bool) {
        for statement in body {
            let declare = &mut |found: Use| self.declare(found, is_conditional);
            match &mut statement.kind {
                Stmt::Print { value, .. }
                | Stmt::Do(value)
                | Stmt::Extends(value)
                | Stmt::FilterBlock { filters: value, .. }
                | Stmt::CallBlock { call: value, .. }
                | Stmt::Include { source: Source { name: value, .. }, .. } => {
                    self.declare_reads(value)
                }
                Stmt::If { branches, otherwise } => {
                    for (_, test, body) in branches {
                        self.declare_reads(test);
                        with_stack(|| self.declare_body(body, true));
                    }
                    with_stack(|| self.declare_body(otherwise, true));
                }
                Stmt::For(node) => {
                    Rc::get_mut(node)
                        .into_iter()
                        .for_each(|node| self.declare_reads(&mut node.items));
                }
                Stmt::Set { target, value, .. } => {
                    visit::expression(value, declare);
                    visit::target(target, false, declare);
                }
                Stmt::SetBlock { target, .. } => visit::target(target, false, declare),
                Stmt::With { assignments, .. } => {
                    assignments.iter_mut().for_each(|(_, value)| self.declare_reads(value));
                }
                Stmt::Macro { variable, .. } => declare(Use::Write(variable)),
                Stmt::Import { source, names, .. } => {
                    visit::expression(&mut source.name, declare);
                    names.iter().for_each(|(_, variable)| declare(Use::Write(variable)));
                }
                Stmt::Text { .. } | Stmt::Break | Stmt::Continue => {}
                Stmt::Autoescape { .. } | Stmt::Block(_) => {}
            }
        }
    }
}
