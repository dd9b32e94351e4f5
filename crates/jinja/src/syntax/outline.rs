//! What can be told of a template without running it.

use std::collections::HashMap;
use std::rc::Rc;

use super::ast::{Application, Arguments, Expr, Expression, Macro, Name, Statement, Stmt, Target};
use crate::limits::with_stack;
use crate::{Environment, Options, Result, Value};

#[derive(Default)]
pub struct Outline {
    /// What the template prints. A loop's body is there once.
    pub output: Vec<Piece>,
    /// What each of its macros prints.
    pub macros: Vec<Vec<Piece>>,
    pub filters: Vec<FilterUse>,
    pub lookups: Vec<Lookup>,
    pub imports: Vec<Import>,
    /// From `{% set alias = global %}`: the two names.
    pub aliases: Vec<(Rc<str>, Rc<str>)>,
}

/// A part of a template's output, or of the text that an expression gives.
#[derive(Clone)]
pub enum Piece {
    Text {
        text: Rc<str>,
        line: usize,
    },
    /// What only running can tell. `global` is its name, if it is just one of the host's variables.
    Unknown {
        global: Option<Rc<str>>,
        line: usize,
    },
    /// The branches of a condition.
    Choice(Vec<Vec<Piece>>),
}

/// The use of a filter or of a test.
pub struct FilterUse {
    /// `None` if it is worked out, as in `map(name)`.
    pub name: Option<String>,
    pub is_test: bool,
    pub is_known: bool,
    pub line: usize,
}

/// A variable, the attributes and items that are taken from it, and a call of the result.
pub struct Lookup {
    pub root: Root,
    /// `None` for one that is worked out.
    pub steps: Vec<Option<Rc<str>>>,
    pub call: Option<Call>,
    pub line: usize,
}

/// Where a variable came from, going by the text above its use.
#[derive(Clone, PartialEq, Eq)]
pub enum Root {
    Global(Rc<str>),
    /// Under this name, from another template.
    Imported(Rc<str>),
    Local,
}

pub struct Call {
    /// The values of those that are constants.
    pub positional: Vec<Option<Value>>,
    pub keywords: Vec<Keyword>,
    /// Whether it has a `**`.
    pub is_open: bool,
}

pub struct Keyword {
    pub name: Rc<str>,
    pub constant: Option<Value>,
    pub line: usize,
}

/// A template that is imported, included or extended.
pub struct Import {
    pub name: Vec<Piece>,
    /// Whether it is taken whole into one variable, as data is.
    pub is_whole: bool,
    pub line: usize,
}

impl Environment {
    /// Parses a template, and runs nothing. Unlike in compiling, an unknown filter is no error.
    pub fn outline(&self, name: &str, source: &str, options: &Options) -> Result<Outline> {
        let mut body = super::parse(self, &name.into(), source, options)?;
        let (outline, bound) = Default::default();
        let mut reader = Reader { environment: self, outline, bound };
        let output = reader.body(&mut body);
        Ok(Outline { output, ..reader.outline })
    }
}

struct Reader<'a> {
    environment: &'a Environment,
    outline: Outline,
    /// The names that the template has set so far.
    bound: HashMap<Name, Root>,
}

impl Reader<'_> {
    fn body(&mut self, body: &mut [Statement]) -> Vec<Piece> {
        body.iter_mut().flat_map(|statement| with_stack(|| self.statement(statement))).collect()
    }

    fn statement(&mut self, statement: &mut Statement) -> Vec<Piece> {
        let line = statement.line;
        let unknown = || vec![Piece::Unknown { global: None, line }];
        match &mut statement.kind {
            Stmt::Text { text, .. } => return vec![Piece::Text { text: Rc::clone(text), line }],
            Stmt::Print { value, .. } => {
                self.expression(value);
                return self.text_of(value, line);
            }
            Stmt::If { branches, otherwise } => {
                let mut choices = Vec::new();
                for (_, test, body) in branches {
                    self.expression(test);
                    choices.push(self.body(body));
                }
                choices.extend((!otherwise.is_empty()).then(|| self.body(otherwise)));
                return vec![Piece::Choice(choices)];
            }
            Stmt::For(node) => {
                let Some(node) = Rc::get_mut(node) else { return unknown() };
                self.expression(&mut node.items);
                let outer = self.bound.clone();
                self.bind(&node.target, Root::Local);
                node.condition.iter_mut().for_each(|it| self.expression(&mut it.test));
                let bodies = [&mut node.body.body, &mut node.otherwise.body].into_iter();
                let choices = bodies.filter(|it| !it.is_empty()).map(|it| self.body(it)).collect();
                self.bound = outer;
                return vec![Piece::Choice(choices)];
            }
            Stmt::With { assignments, scope } => {
                let outer = self.bound.clone();
                assignments.iter_mut().for_each(|(target, value)| self.assign(target, value));
                let output = self.body(&mut scope.body);
                self.bound = outer;
                return output;
            }
            Stmt::Autoescape { is_on, scope } => {
                self.expression(is_on);
                return self.body(&mut scope.body);
            }
            Stmt::Block(block) => return self.body(&mut block.body),
            Stmt::FilterBlock { filters, scope } => {
                self.expression(filters);
                self.body(&mut scope.body);
                return unknown();
            }
            Stmt::CallBlock { call, caller } => {
                self.expression(call);
                self.definition(caller);
                return unknown();
            }
            Stmt::Include { source, .. } => {
                self.import(&mut source.name, false, line);
                return unknown();
            }
            Stmt::Extends(name) => {
                self.import(name, false, line);
                return unknown();
            }
            Stmt::Import { source, names, .. } => {
                self.import(&mut source.name, matches!(names[..], [(None, _)]), line);
                for (export, variable) in names {
                    let root = export.clone().map_or(Root::Local, Root::Imported);
                    self.bound.insert(Rc::clone(&variable.name), root);
                }
            }
            Stmt::Macro { definition, .. } => self.definition(definition),
            Stmt::Set { target, value, .. } => self.assign(target, value),
            Stmt::SetBlock { target, filters, scope, .. } => {
                self.expression(filters);
                self.body(&mut scope.body);
                self.bind(target, Root::Local);
            }
            Stmt::Do(value) => self.expression(value),
            Stmt::Break | Stmt::Continue => {}
        }
        Vec::new()
    }

    /// A parameter that has a global's name is taken to be passed that global.
    fn definition(&mut self, definition: &mut Rc<Macro>) {
        let Some(definition) = Rc::get_mut(definition) else { return };
        let defaults = definition.parameters.iter_mut().filter_map(|(_, it)| it.as_mut());
        defaults.for_each(|default| self.expression(default));
        let outer = self.bound.clone();
        let output = self.body(&mut definition.routine.scope.body);
        self.outline.macros.push(output);
        self.bound = outer;
    }

    fn import(&mut self, name: &mut Expression, is_whole: bool, line: usize) {
        self.expression(name);
        let name = self.text_of(name, line);
        self.outline.imports.push(Import { name, is_whole, line });
    }

    fn root(&self, name: &Name) -> Root {
        self.bound.get(name).cloned().unwrap_or_else(|| Root::Global(Rc::clone(name)))
    }

    fn assign(&mut self, target: &Target, value: &mut Expression) {
        self.expression(value);
        let root = match &*value.kind {
            Expr::Variable(variable) => self.root(&variable.name),
            _ => Root::Local,
        };
        if let (Target::Variable(alias), Root::Global(global)) = (target, &root) {
            self.outline.aliases.push((Rc::clone(&alias.name), Rc::clone(global)));
        }
        self.bind(target, root);
    }

    fn bind(&mut self, target: &Target, root: Root) {
        match target {
            Target::Variable(variable) => _ = self.bound.insert(Rc::clone(&variable.name), root),
            Target::Tuple(parts) => parts.iter().for_each(|part| self.bind(part, Root::Local)),
            Target::Namespace(..) => {}
        }
    }

    /// What an expression prints as, on `line`.
    fn text_of(&self, expression: &Expression, line: usize) -> Vec<Piece> {
        let text_of = |part| with_stack(|| self.text_of(part, line));
        match &*expression.kind {
            // Text of several lines would upset the count of lines.
            Expr::Constant(Value::Str(text)) if !text.contains('\n') => {
                vec![Piece::Text { text: Rc::clone(text), line }]
            }
            Expr::Concat { parts, .. } => parts.iter().flat_map(text_of).collect(),
            Expr::Conditional { then, otherwise, .. } => {
                vec![Piece::Choice([then].into_iter().chain(otherwise).map(text_of).collect())]
            }
            Expr::Variable(variable) if let Root::Global(name) = self.root(&variable.name) => {
                vec![Piece::Unknown { global: Some(name), line }]
            }
            _ => vec![Piece::Unknown { global: None, line }],
        }
    }

    fn expression(&mut self, expression: &mut Expression) {
        with_stack(|| match &mut *expression.kind {
            Expr::Attribute(..) | Expr::Item(..) => self.lookup(expression, None),
            Expr::Call(callee, arguments) => {
                self.lookup(callee, Some(Call::of(arguments)));
                arguments.expressions().for_each(|argument| self.expression(argument));
            }
            kind => {
                if let Expr::Filter(_, application) = kind {
                    self.filter(application, expression.line);
                }
                kind.children().into_iter().for_each(|child| self.expression(child));
            }
        });
    }

    fn lookup(&mut self, expression: &mut Expression, call: Option<Call>) {
        let (mut steps, mut at) = (Vec::new(), expression);
        while matches!(*at.kind, Expr::Attribute(..) | Expr::Item(..)) {
            at = match &mut *at.kind {
                Expr::Attribute(owner, name) => {
                    steps.push(Some(Rc::clone(name)));
                    owner
                }
                Expr::Item(owner, key) => {
                    self.expression(key);
                    steps.push(constant(key).and_then(|key| key.as_str().map(Rc::from)));
                    owner
                }
                _ => return,
            };
        }
        let Expr::Variable(variable) = &*at.kind else { return self.expression(at) };
        steps.reverse();
        let root = self.root(&variable.name);
        self.outline.lookups.push(Lookup { root, steps, call, line: at.line });
    }

    fn filter(&mut self, Application { name, is_test, arguments, .. }: &Application, line: usize) {
        self.note_filter(Some(name.clone()), *is_test, line);
        // These take the name of another.
        let (position, is_test) = match name.as_str() {
            "map" => (0, false),
            "select" | "reject" => (0, true),
            "selectattr" | "rejectattr" => (1, true),
            _ => return,
        };
        if let Some(other) = arguments.positional.get(position) {
            let name = constant(other).and_then(|name| name.as_str().map(str::to_owned));
            self.note_filter(name, is_test, line);
        }
    }

    fn note_filter(&mut self, name: Option<String>, is_test: bool, line: usize) {
        let known = if is_test { &self.environment.tests } else { &self.environment.filters };
        let is_known = name.as_deref().is_some_and(|name| known.contains_key(name));
        self.outline.filters.push(FilterUse { name, is_test, is_known, line });
    }
}

impl Call {
    fn of(Arguments { positional, named, double_star, .. }: &Arguments) -> Self {
        let keyword = |(name, value): &(Name, Expression)| Keyword {
            name: Rc::clone(name),
            constant: constant(value),
            line: value.line,
        };
        Self {
            positional: positional.iter().map(constant).collect(),
            keywords: named.iter().map(keyword).collect(),
            is_open: double_star.is_some(),
        }
    }
}

fn constant(expression: &Expression) -> Option<Value> {
    if let Expr::Constant(value) = &*expression.kind { Some(value.clone()) } else { None }
}
