//! The rendering of one template and of all that it imports.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::{Rc, Weak};

use crate::environment::Variables;
use crate::limits::{MAX_RECURSION, MAX_STEPS, check_memory};
use crate::run::{self, Captured};
use crate::value::Undefined;
use crate::{Args, Environment, Error, ErrorKind, Options, Result, Template, Value};

/// Finds the templates that `include`, `import` and `extends` name.
pub trait Loader {
    /// The full name of what `importer` calls `name`. A session loads each full name once.
    fn resolve(&self, name: &str, importer: &str) -> Result<String>;

    /// The template of that full name, if there is one: from [`Session::compile`], or from a cache.
    fn load(&self, session: &Session, name: &str) -> Result<Option<Rc<Template>>>;
}

/// Globals, loaded templates and imported modules: what Jinja2 keeps in an `Environment`.
///
/// Macros work only while the session that defined them lives.
pub struct Session {
    pub(crate) environment: Rc<Environment>,
    pub(crate) options: Options,
    pub(crate) this: Weak<Self>,
    loader: Rc<dyn Loader>,
    pub(crate) globals: RefCell<Variables>,
    templates: RefCell<HashMap<String, Rc<Template>>>,
    /// What was imported without context, by the address of its entry in `templates`.
    pub(crate) modules: RefCell<HashMap<usize, Rc<run::Module>>>,
    pub(crate) captured: Captured,
    pub(crate) autoescape: Cell<bool>,
    pub(crate) steps: Cell<usize>,
    depth: Cell<usize>,
}

impl Session {
    pub fn new(environment: Rc<Environment>, options: Options, loader: Rc<dyn Loader>) -> Rc<Self> {
        Rc::new_cyclic(|this| Self {
            globals: RefCell::new(environment.globals.clone()),
            environment,
            options,
            this: this.clone(),
            loader,
            templates: RefCell::default(),
            modules: RefCell::default(),
            captured: Captured::default(),
            autoescape: Cell::new(false),
            steps: Cell::new(0),
            depth: Cell::new(0),
        })
    }

    /// Sets a variable for each template that starts from now on, even one imported without context.
    pub fn set_global(&self, name: &str, value: Value) {
        self.globals.borrow_mut().insert(name.into(), value);
    }

    pub fn global(&self, name: &str) -> Option<Value> {
        self.globals.borrow().get(name).cloned()
    }

    pub fn global_names(&self) -> Vec<String> {
        self.globals.borrow().keys().map(ToString::to_string).collect()
    }

    pub fn filter_names(&self) -> Vec<String> {
        self.environment.filters.keys().map(ToString::to_string).collect()
    }

    pub fn test_names(&self) -> Vec<String> {
        self.environment.tests.keys().map(ToString::to_string).collect()
    }

    /// [`Environment::compile`] with this session's options.
    pub fn compile(&self, name: &str, source: &str) -> Result<Rc<Template>> {
        self.environment.compile(name, source, &self.options)
    }

    /// Renders with the globals and `variables`. Only imports with context see the latter.
    pub fn render(&self, template: &Rc<Template>, variables: &[(&str, Value)]) -> Result<String> {
        let mut all = self.globals.borrow().clone();
        all.extend(variables.iter().map(|(name, value)| (Rc::from(*name), value.clone())));
        let mut out = String::new();
        run::render(self, template, all, &mut out)?;
        Ok(out)
    }

    /// An undefined value, whose use fails with `message`.
    pub fn undefined(&self, message: impl Into<String>) -> Value {
        Undefined::value(message.into(), !self.options.allow_undefined)
    }

    pub fn filter(&self, name: &str, value: Value, args: Args) -> Result<Value> {
        let filter = self.environment.filters.get(name);
        let filter = filter.ok_or_else(|| error!(Runtime, "No filter named '{name}'."))?;
        self.nested(|| filter(self, value, args))
    }

    pub(crate) fn test(&self, name: &str, value: Value, args: Args) -> Result<bool> {
        let test = self.environment.tests.get(name);
        test.ok_or_else(|| error!(Runtime, "No test named '{name}'."))?(self, value, args)?
            .is_true()
    }

    /// The template that `importer` calls `name`.
    pub(crate) fn find(&self, name: &str, importer: &str) -> Result<Option<Rc<Template>>> {
        let full_name = match self.loader.resolve(name, importer) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            resolved => resolved?,
        };
        if let Some(template) = self.templates.borrow().get(&full_name) {
            return Ok(Some(template.clone()));
        }
        let template = self.loader.load(self, &full_name).map_err(Error::unwound)?;
        self.templates.borrow_mut().extend(template.clone().map(|template| (full_name, template)));
        Ok(template)
    }

    pub(crate) fn step(&self) -> Result<()> {
        if self.steps.get() >= MAX_STEPS {
            fail!(Limit, "loops and calls took more steps than the limit of {MAX_STEPS}");
        }
        self.steps.set(self.steps.get() + 1);
        if self.steps.get().is_multiple_of(16) { check_memory() } else { Ok(()) }
    }

    /// Runs something that a template can make recursive.
    pub(crate) fn nested<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.step()?;
        let depth = self.depth.get();
        if depth == MAX_RECURSION {
            fail!(Limit, "maximum recursion depth exceeded: the limit is {MAX_RECURSION} levels");
        }
        self.depth.set(depth + 1);
        let result = crate::limits::with_stack(work);
        self.depth.set(depth);
        result.map_err(Error::unwound)
    }

    pub(crate) fn with_autoescape<T>(&self, is_on: bool, work: impl FnOnce() -> T) -> T {
        let before = self.autoescape.replace(is_on);
        let result = work();
        self.autoescape.set(before);
        result
    }

    /// Text that is already escaped, if anything is being escaped.
    pub(crate) fn rendered(&self, text: String) -> Value {
        if self.autoescape.get() { Value::Markup(text.into()) } else { text.into() }
    }
}
