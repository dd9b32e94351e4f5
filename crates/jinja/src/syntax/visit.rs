//! Walks over the tree.

use std::rc::Rc;

use super::ast::{Arguments, Expr, Expression, Macro, Statement, Stmt, Target, Variable};
use crate::limits::with_stack;

impl Arguments {
    pub(super) fn expressions(&mut self) -> impl Iterator<Item = &mut Expression> {
        let named = self.named.iter_mut().map(|(_, value)| value);
        self.positional.iter_mut().chain(named).chain(&mut self.star).chain(&mut self.double_star)
    }
}

impl Expr {
    pub(super) fn children(&mut self) -> Vec<&mut Expression> {
        use std::iter::once;
        match self {
            Self::Constant(_) | Self::Variable(_) | Self::Captured => Vec::new(),
            Self::List(parts) | Self::Tuple(parts) | Self::Concat { parts, .. } => {
                parts.iter_mut().collect()
            }
            Self::Dict(pairs) => pairs.iter_mut().flat_map(|(key, value)| [key, value]).collect(),
            Self::Attribute(operand, _) | Self::Not(operand) | Self::Sign { operand, .. } => {
                vec![operand]
            }
            Self::Item(left, right)
            | Self::Arithmetic(_, left, right)
            | Self::And(left, right)
            | Self::Or(left, right) => vec![left, right],
            Self::Slice(first, parts) => once(first).chain(parts.iter_mut().flatten()).collect(),
            Self::Call(first, arguments) => once(first).chain(arguments.expressions()).collect(),
            Self::Filter(first, filter) => {
                once(first).chain(filter.arguments.expressions()).collect()
            }
            Self::Compare(first, rest) => {
                once(first).chain(rest.iter_mut().map(|(_, e)| e)).collect()
            }
            Self::Conditional { test, then, otherwise } => {
                [test, then].into_iter().chain(otherwise).collect()
            }
        }
    }
}

/// What a walk comes across.
#[derive(Clone, Copy)]
pub(super) enum Use<'a> {
    Read(&'a Variable),
    Write(&'a Variable),
    Parameter(&'a Variable),
    ScopedBlock,
}

pub(super) type Visitor<'a> = &'a mut dyn FnMut(Use);

pub(super) fn expression(node: &mut Expression, visit: Visitor) {
    match &mut *node.kind {
        Expr::Variable(variable) => visit(Use::Read(variable)),
        kind => {
            with_stack(|| kind.children().into_iter().for_each(|child| expression(child, visit)))
        }
    }
}

pub(super) fn target(node: &Target, is_parameter: bool, visit: Visitor) {
    match node {
        Target::Variable(variable) if is_parameter => visit(Use::Parameter(variable)),
        Target::Variable(variable) => visit(Use::Write(variable)),
        Target::Namespace(variable, _) => visit(Use::Read(variable)),
        Target::Tuple(parts) => parts.iter().for_each(|part| target(part, is_parameter, visit)),
    }
}

fn definition(node: &mut Rc<Macro>, visit: Visitor) {
    let Some(node) = Rc::get_mut(node) else { return };
    node.parameters.iter().for_each(|(variable, _)| visit(Use::Parameter(variable)));
    let defaults = node.parameters.iter_mut().filter_map(|(_, default)| default.as_mut());
    defaults.for_each(|default| expression(default, visit));
    statements(&mut node.routine.scope.body, visit);
}

/// Visits every use of a name at any depth, but not within blocks, in Jinja2's order.
pub(super) fn statements(body: &mut [Statement], visit: Visitor) {
    for statement in body {
        with_stack(|| self::statement(&mut statement.kind, visit));
    }
}

fn statement(kind: &mut Stmt, visit: Visitor) {
    match kind {
        Stmt::Text { .. } | Stmt::Break | Stmt::Continue => {}
        Stmt::Print { value, .. } | Stmt::Do(value) | Stmt::Extends(value) => {
            expression(value, visit)
        }
        Stmt::If { branches, otherwise } => {
            for (_, test, body) in branches {
                expression(test, visit);
                statements(body, visit);
            }
            statements(otherwise, visit);
        }
        Stmt::For(node) => {
            let Some(node) = Rc::get_mut(node) else { return };
            target(&node.target, false, visit);
            expression(&mut node.items, visit);
            statements(&mut node.body.body, visit);
            statements(&mut node.otherwise.body, visit);
            node.condition.iter_mut().for_each(|condition| expression(&mut condition.test, visit));
        }
        Stmt::Set { target: node, value, .. } => {
            target(node, false, visit);
            expression(value, visit);
        }
        Stmt::SetBlock { target: node, filters, scope, .. } => {
            target(node, false, visit);
            expression(filters, visit);
            statements(&mut scope.body, visit);
        }
        Stmt::FilterBlock { filters: value, scope } | Stmt::Autoescape { is_on: value, scope } => {
            statements(&mut scope.body, visit);
            expression(value, visit);
        }
        Stmt::With { assignments, scope } => {
            assignments.iter().for_each(|(node, _)| target(node, true, visit));
            assignments.iter_mut().for_each(|(_, value)| expression(value, visit));
            statements(&mut scope.body, visit);
        }
        Stmt::Macro { definition: node, .. } => definition(node, visit),
        Stmt::CallBlock { call, caller } => {
            expression(call, visit);
            definition(caller, visit);
        }
        Stmt::Include { source, .. } | Stmt::Import { source, .. } => {
            expression(&mut source.name, visit)
        }
        Stmt::Block(block) if block.locals.is_some() => visit(Use::ScopedBlock),
        Stmt::Block(_) => {}
    }
}

/// Whether the first thing that `body` does with `name` is to read it.
pub(super) fn reads_first(body: &mut [Statement], name: &str) -> bool {
    let mut first = None;
    statements(body, &mut |found| {
        if let Use::Read(variable) | Use::Write(variable) | Use::Parameter(variable) = found
            && &*variable.name == name
        {
            first.get_or_insert(matches!(found, Use::Read(_)));
        }
    });
    first == Some(true)
}
