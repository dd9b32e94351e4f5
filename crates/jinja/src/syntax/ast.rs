//! The tree of a template. The parser leaves slots, scopes and filters blank; `scope` fills them.

use std::rc::Rc;

use crate::Value;
use crate::environment::Filter;
use crate::value::{Comparison, Operator};

pub(crate) type Name = Rc<str>;

/// Where a variable lives: in the frame of the routine `up` levels out from its use.
#[derive(Clone, Copy, Default)]
pub(crate) struct Slot {
    pub up: usize,
    pub index: usize,
}

pub(crate) struct Variable {
    pub name: Name,
    pub slot: Slot,
}

impl From<Name> for Variable {
    fn from(name: Name) -> Self {
        Self { name, slot: Slot::default() }
    }
}

/// A parsed expression.
pub struct Expression {
    pub(crate) kind: Box<Expr>,
    pub(crate) line: usize,
    /// The longest path to a leaf.
    pub(super) height: usize,
}

pub(crate) enum Expr {
    Constant(Value),
    Variable(Variable),
    /// The output of the body of a `filter` or `set` tag, which its first filter takes.
    Captured,
    List(Vec<Expression>),
    Tuple(Vec<Expression>),
    Dict(Vec<(Expression, Expression)>),
    Attribute(Expression, Name),
    Item(Expression, Expression),
    Slice(Expression, [Option<Expression>; 3]),
    Call(Expression, Arguments),
    Filter(Expression, Application),
    Not(Expression),
    Sign {
        operand: Expression,
        is_negated: bool,
    },
    Arithmetic(Operator, Expression, Expression),
    And(Expression, Expression),
    Or(Expression, Expression),
    Concat {
        parts: Vec<Expression>,
        may_escape: bool,
    },
    Compare(Expression, Vec<(Comparison, Expression)>),
    Conditional {
        test: Expression,
        then: Expression,
        otherwise: Option<Expression>,
    },
}

#[derive(Default)]
pub(crate) struct Arguments {
    pub positional: Vec<Expression>,
    pub named: Vec<(Name, Expression)>,
    pub star: Option<Expression>,
    pub double_star: Option<Expression>,
}

/// The use of a filter or of a test.
pub(crate) struct Application {
    pub name: String,
    pub is_test: bool,
    pub arguments: Arguments,
    /// One that is unknown is let pass under a condition, until it is reached.
    pub function: Option<Filter>,
}

pub(crate) enum Target {
    Variable(Variable),
    Namespace(Variable, Name),
    Tuple(Vec<Target>),
}

/// What a variable holds when its scope is entered.
#[derive(Clone)]
pub(crate) enum Initial {
    Parameter,
    Nothing,
    Outer(Slot),
    Context(Name),
}

/// Statements with variables of their own.
#[derive(Default)]
pub(crate) struct Scope {
    pub variables: Vec<(usize, Initial)>,
    pub body: Vec<Statement>,
}

impl From<Vec<Statement>> for Scope {
    fn from(body: Vec<Statement>) -> Self {
        Self { variables: Vec::new(), body }
    }
}

/// A scope with a frame of its own: a template, a block or a macro.
#[derive(Default)]
pub(crate) struct Routine {
    pub scope: Scope,
    pub frame_size: usize,
    /// The slots of those of `self`, `super`, `caller`, `varargs` and `kwargs` that it uses.
    pub implicit: Vec<(&'static str, usize)>,
}

impl From<Vec<Statement>> for Routine {
    fn from(body: Vec<Statement>) -> Self {
        Self { scope: body.into(), ..Self::default() }
    }
}

impl Routine {
    pub fn implicit(&self, name: &str) -> Option<usize> {
        self.implicit.iter().find(|(own, _)| *own == name).map(|(_, index)| *index)
    }
}

pub(crate) struct Block {
    pub name: Name,
    pub template: Name,
    pub routine: Routine,
}

pub(crate) struct Macro {
    /// `None` for the body of a `call` tag.
    pub name: Option<Name>,
    pub parameters: Vec<(Variable, Option<Expression>)>,
    pub routine: Routine,
    pub line: usize,
}

pub(crate) struct Loop {
    pub target: Target,
    pub items: Expression,
    pub condition: Option<Condition>,
    pub body: Scope,
    pub otherwise: Scope,
    /// The slot of `loop`, if anything uses it.
    pub state: Option<usize>,
    pub is_recursive: bool,
    /// For a recursive loop, which has a frame of its own.
    pub frame_size: usize,
}

/// The `if` of a `for`, which has its own copy of the loop's variables.
pub(crate) struct Condition {
    pub target: Target,
    pub test: Expression,
    pub scope: Scope,
}

/// The template that an `include` or an `import` names.
pub(crate) struct Source {
    pub name: Expression,
    /// With context, the local variables that go with it.
    pub locals: Option<Vec<Variable>>,
}

/// A parsed statement.
pub struct Statement {
    pub(crate) kind: Stmt,
    pub(crate) line: usize,
}

pub(crate) enum Stmt {
    /// `is_guarded` output is dropped once the template has extended another.
    Text {
        text: Rc<str>,
        is_guarded: bool,
    },
    Print {
        value: Expression,
        is_guarded: bool,
        may_escape: bool,
    },
    Do(Expression),
    If {
        branches: Vec<(usize, Expression, Vec<Statement>)>,
        otherwise: Vec<Statement>,
    },
    For(Rc<Loop>),
    Break,
    Continue,
    Set {
        target: Target,
        value: Expression,
        is_top: bool,
    },
    SetBlock {
        target: Target,
        filters: Expression,
        scope: Scope,
        is_top: bool,
    },
    FilterBlock {
        filters: Expression,
        scope: Scope,
    },
    With {
        assignments: Vec<(Target, Expression)>,
        scope: Scope,
    },
    Autoescape {
        is_on: Expression,
        scope: Scope,
    },
    Macro {
        variable: Variable,
        definition: Rc<Macro>,
        is_top: bool,
    },
    CallBlock {
        call: Expression,
        caller: Rc<Macro>,
    },
    Include {
        source: Source,
        ignore_missing: bool,
    },
    /// Each variable gets the export of that name, or else the whole module.
    Import {
        source: Source,
        names: Vec<(Option<Name>, Variable)>,
        is_top: bool,
    },
    Extends(Expression),
    Block(BlockTag),
}

pub(crate) struct BlockTag {
    pub name: Name,
    /// Moves to the template's table of blocks when names are bound.
    pub body: Vec<Statement>,
    /// If `scoped`, the local variables that it sees.
    pub locals: Option<Vec<Variable>>,
    pub is_required: bool,
    pub is_guarded: bool,
}
