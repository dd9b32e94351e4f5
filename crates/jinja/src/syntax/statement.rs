//! Jinja2's tags. Each rule starts after the tag's name.

use std::rc::Rc;

use saltire_value::python::is_space;

use super::ast::{
    BlockTag, Condition, Expr, Expression, Loop, Macro, Name, Scope, Source, Statement, Stmt,
    Target, Variable,
};
use super::lexer::Token;
use super::parser::Parser;
use crate::Result;

type Rule<P> = fn(&mut P, usize) -> Result<Stmt>;

impl Parser<'_> {
    pub fn stock_tag(name: &str) -> Option<Rule<Self>> {
        Some(match name {
            "autoescape" => |parser, _| {
                let is_on = parser.expression()?;
                Ok(Stmt::Autoescape { is_on, scope: parser.body(&["endautoescape"])?.into() })
            },
            "block" => |parser, _| parser.block(),
            "break" => |_, _| Ok(Stmt::Break),
            "call" => Self::call_block,
            "continue" => |_, _| Ok(Stmt::Continue),
            "do" => |parser, _| Ok(Stmt::Do(parser.tuple(Self::expression)?)),
            "extends" => |parser, _| Ok(Stmt::Extends(parser.expression()?)),
            "filter" => |parser, line| {
                let first = parser.filter(parser.node(Expr::Captured, line)?)?;
                let filters = parser.more_filters(first)?;
                Ok(Stmt::FilterBlock { filters, scope: parser.body(&["endfilter"])?.into() })
            },
            "for" => |parser, _| parser.for_loop(),
            "from" => |parser, _| parser.import_names(),
            "if" => Self::conditional,
            "import" => |parser, _| Ok(parser.import()?.0),
            "include" => |parser, _| {
                let name = parser.expression()?;
                let ignore_missing = parser.accept_all(&["ignore", "missing"]);
                let source = Source::new(name, parser.context().unwrap_or(true));
                Ok(Stmt::Include { source, ignore_missing })
            },
            "macro" => Self::definition,
            "set" => Self::set,
            "with" => |parser, _| {
                let assignments = parser.until_tag_end(|parser| {
                    let target = parser.target(Self::primary)?;
                    parser.expect("=")?;
                    Ok((target, parser.expression()?))
                })?;
                Ok(Stmt::With { assignments, scope: parser.body(&["endwith"])?.into() })
            },
            _ => return None,
        })
    }

    pub fn target(&mut self, part: fn(&mut Self) -> Result<Expression>) -> Result<Target> {
        let (line, is_bracketed) = (self.line(), self.is("("));
        let parsed = self.tuple(part)?;
        let kind = match &*parsed.kind {
            Expr::Tuple(_) => "tuple",
            Expr::List(_) => "list",
            Expr::Dict(_) => "dict",
            Expr::Constant(_) => "const",
            Expr::Attribute(..) => "getattr",
            _ => "expression",
        };
        let is_member = matches!(*parsed.kind, Expr::Attribute(..));
        let target = as_target(parsed).filter(|_| !(is_bracketed && is_member));
        target.ok_or_else(|| self.error_at(line, format!("can't assign to '{kind}'")))
    }

    fn variable_name(&mut self) -> Result<Name> {
        let line = self.line();
        let name = self.name()?;
        if matches!(&*name, "true" | "True" | "false" | "False" | "none" | "None") {
            return Err(self.error_at(line, "can't assign to 'name'"));
        }
        Ok(name)
    }

    fn more_filters(&mut self, mut value: Expression) -> Result<Expression> {
        while self.accept("|") {
            value = self.filter(value)?;
        }
        Ok(value)
    }

    fn set(&mut self, line: usize) -> Result<Stmt> {
        let target = self.target(|parser| {
            let owner = parser.primary()?;
            if !(matches!(*owner.kind, Expr::Variable(_)) && parser.accept(".")) {
                return Ok(owner);
            }
            let (line, name) = (owner.line, parser.name()?);
            parser.node(Expr::Attribute(owner, name), line)
        })?;
        if self.accept("=") {
            return Ok(Stmt::Set { target, value: self.tuple(Self::expression)?, is_top: false });
        }
        let filters = self.more_filters(self.node(Expr::Captured, line)?)?;
        Ok(Stmt::SetBlock { target, filters, scope: self.body(&["endset"])?.into(), is_top: false })
    }

    fn conditional(&mut self, mut line: usize) -> Result<Stmt> {
        let mut branches = Vec::new();
        loop {
            let test = self.tuple(Self::or)?;
            let (body, end) = self.body_until(&["elif", "else", "endif"])?;
            branches.push((line, test, body));
            match &*end {
                "elif" => line = self.line(),
                "else" => return Ok(Stmt::If { branches, otherwise: self.body(&["endif"])? }),
                _ => return Ok(Stmt::If { branches, otherwise: Vec::new() }),
            }
        }
    }

    fn for_loop(&mut self) -> Result<Stmt> {
        let start = self.at;
        let target = self.target(Self::primary)?;
        self.at = start;
        let own_target = self.target(Self::primary)?;
        self.expect("in")?;
        let items = self.tuple(Self::or)?;
        let test = self.accept("if").then(|| self.expression()).transpose()?;
        let condition =
            test.map(|test| Condition { target: own_target, test, scope: Scope::default() });
        let is_recursive = self.accept("recursive");
        let (body, end) = self.body_until(&["endfor", "else"])?;
        let otherwise = if &*end == "else" { self.body(&["endfor"])? } else { Vec::new() };
        Ok(Stmt::For(Rc::new(Loop {
            target,
            items,
            condition,
            body: body.into(),
            otherwise: otherwise.into(),
            state: None,
            is_recursive,
            frame_size: 0,
        })))
    }

    fn parameters(&mut self) -> Result<Vec<(Variable, Option<Expression>)>> {
        let mut parameters: Vec<(Variable, Option<Expression>)> = Vec::new();
        self.expect("(")?;
        while !self.accept(")") {
            if !parameters.is_empty() {
                self.expect(",")?;
            }
            let name = self.variable_name()?;
            let default = self.accept("=").then(|| self.expression()).transpose()?;
            if default.is_none() && parameters.last().is_some_and(|(_, default)| default.is_some())
            {
                return Err(self.error("non-default argument follows default argument"));
            }
            if parameters.iter().any(|(earlier, _)| earlier.name == name) {
                return Err(self.error(format!("duplicate argument '{name}' in macro definition")));
            }
            parameters.push((name.into(), default));
        }
        Ok(parameters)
    }

    fn definition(&mut self, line: usize) -> Result<Stmt> {
        let name = self.variable_name()?;
        let parameters = self.parameters()?;
        let routine = self.body(&["endmacro"])?.into();
        let definition = Rc::new(Macro { name: Some(name.clone()), parameters, routine, line });
        Ok(Stmt::Macro { variable: name.into(), definition, is_top: false })
    }

    fn call_block(&mut self, line: usize) -> Result<Stmt> {
        let parameters = if self.is("(") { self.parameters()? } else { Vec::new() };
        let call = self.expression()?;
        if !matches!(*call.kind, Expr::Call(..)) {
            return Err(self.error_at(line, "expected call"));
        }
        let routine = self.body(&["endcall"])?.into();
        Ok(Stmt::CallBlock {
            call,
            caller: Rc::new(Macro { name: None, parameters, routine, line }),
        })
    }

    fn block(&mut self) -> Result<Stmt> {
        let name = self.name()?;
        let locals = self.accept("scoped").then(Vec::new);
        let is_required = self.accept("required");
        if self.is("-") {
            return Err(self.error(
                "Block names in Jinja have to be valid Python identifiers and may not contain \
                 hyphens, use an underscore instead.",
            ));
        }
        let body = self.body(&["endblock"])?;
        let is_blank = |statement: &Statement| matches!(&statement.kind, Stmt::Text { text, .. } if text.chars().all(is_space));
        if is_required && !body.iter().all(is_blank) {
            return Err(self.error("Required blocks can only contain comments or whitespace"));
        }
        self.accept(&name);
        Ok(Stmt::Block(BlockTag { name, body, locals, is_required, is_guarded: false }))
    }

    /// `with context` or `without context`.
    fn context(&mut self) -> Option<bool> {
        let with = self.accept_all(&["with", "context"]);
        (with || self.accept_all(&["without", "context"])).then_some(with)
    }

    /// The statement, and the name that it sets.
    pub fn import(&mut self) -> Result<(Stmt, Name)> {
        let template = self.expression()?;
        self.expect("as")?;
        let name = self.variable_name()?;
        let source = Source::new(template, self.context().unwrap_or(false));
        Ok((Stmt::Import { source, names: vec![(None, name.clone().into())], is_top: false }, name))
    }

    fn import_names(&mut self) -> Result<Stmt> {
        let template = self.expression()?;
        self.expect("import")?;
        let mut names = Vec::new();
        let mut context = self.context();
        while context.is_none() {
            if matches!(self.token(), Token::Name(name) if name.starts_with('_')) {
                return Err(self.error("names starting with an underline can not be imported"));
            }
            let name = self.variable_name()?;
            let alias = if self.accept("as") { self.variable_name()? } else { name.clone() };
            names.push((Some(name), alias.into()));
            let has_more = self.accept(",");
            context = self.context().or((!has_more).then_some(false));
        }
        Ok(Stmt::Import {
            source: Source::new(template, context == Some(true)),
            names,
            is_top: false,
        })
    }
}

impl Source {
    fn new(name: Expression, with_context: bool) -> Self {
        Self { name, locals: with_context.then(Vec::new) }
    }
}

fn as_target(expression: Expression) -> Option<Target> {
    match *expression.kind {
        Expr::Variable(variable) => Some(Target::Variable(variable)),
        Expr::Tuple(parts) => {
            parts.into_iter().map(as_target).collect::<Option<_>>().map(Target::Tuple)
        }
        Expr::Attribute(owner, name) => match *owner.kind {
            Expr::Variable(variable) => Some(Target::Namespace(variable, name)),
            _ => None,
        },
        _ => None,
    }
}
