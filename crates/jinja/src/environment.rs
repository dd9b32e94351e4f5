//! What templates are compiled against: filters, tests, globals and tags.

use std::collections::HashMap;
use std::rc::Rc;

use crate::syntax::{self, Options, Statement, Tag, Template};
use crate::{Args, Result, Session, Value, stock};

pub(crate) type Filter = Rc<dyn Fn(&Session, Value, Args) -> Result<Value>>;
pub(crate) type Variables = HashMap<Rc<str>, Value>;
type TagParser = Box<dyn Fn(&mut Tag) -> Result<Vec<Statement>>>;
type Finalizer = Box<dyn Fn(Value) -> Result<Value>>;

/// The language that templates are written in: Jinja2's, and whatever the host adds or replaces.
pub struct Environment {
    pub(crate) filters: HashMap<&'static str, Filter>,
    pub(crate) tests: HashMap<&'static str, Filter>,
    pub(crate) globals: Variables,
    pub(crate) tags: HashMap<&'static str, TagParser>,
    pub(crate) finalizer: Option<Finalizer>,
}

impl Default for Environment {
    fn default() -> Self {
        let mut environment = Self {
            filters: HashMap::new(),
            tests: HashMap::new(),
            globals: HashMap::new(),
            tags: HashMap::new(),
            finalizer: None,
        };
        stock::register(&mut environment);
        environment
    }
}

impl Environment {
    pub fn add_filter(
        &mut self,
        name: &'static str,
        filter: impl Fn(&Session, Value, Args) -> Result<Value> + 'static,
    ) {
        self.filters.insert(name, Rc::new(filter));
    }

    pub fn add_test(
        &mut self,
        name: &'static str,
        test: impl Fn(&Session, Value, Args) -> Result<bool> + 'static,
    ) {
        let as_filter =
            move |session: &Session, value, args| test(session, value, args).map(Value::Bool);
        self.tests.insert(name, Rc::new(as_filter));
    }

    /// Adds a global to every session. See also [`Session::set_global`].
    pub fn add_global(&mut self, name: &str, value: Value) {
        self.globals.insert(name.into(), value);
    }

    /// Adds a tag. `parse` reads what follows its name, and returns the statements it stands for.
    pub fn add_tag(
        &mut self,
        name: &'static str,
        parse: impl Fn(&mut Tag) -> Result<Vec<Statement>> + 'static,
    ) {
        self.tags.insert(name, Box::new(parse));
    }

    /// Passes the value of every `{{ ... }}` through `finalize` before it is printed.
    pub fn set_finalizer(&mut self, finalize: impl Fn(Value) -> Result<Value> + 'static) {
        self.finalizer = Some(Box::new(finalize));
    }

    /// Compiles a template, which any number of sessions can then render.
    pub fn compile(&self, name: &str, source: &str, options: &Options) -> Result<Rc<Template>> {
        syntax::compile(self, name.into(), source, options).map(Rc::new)
    }
}
