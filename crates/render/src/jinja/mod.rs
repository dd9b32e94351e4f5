//! Jinja as Salt sets it up.

mod facts;
mod failure;
mod filters;
mod globals;
mod loader;
mod lookups;
mod merging;
mod options;
mod path;
mod printing;
mod salt;
mod stack;
mod tags;
mod variables;

use std::borrow::Cow;
use std::cell::OnceCell;
use std::rc::Rc;

use saltire_config::MinionConfig;
use saltire_jinja::outline::Outline;
use saltire_jinja::{Dict, Environment, Session, Value};
use saltire_value::{Map, python};

use self::facts::Facts;
pub use self::facts::implied_options;
use self::failure::Failure;
use self::loader::{Imports, Library};
pub use self::merging::merge_data;
use self::salt::Salt;
pub use self::variables::places;
use crate::{Error, Renderer, Result};

/// What all the templates of one [`Renderer`] share.
pub(crate) struct Jinja {
    library: Rc<Library>,
    salt: Rc<Salt>,
    /// As in Salt, pipes have a copy of their own, and other templates share that of the functions.
    facts_of_pipes: OnceCell<Facts>,
}

/// A template to render.
pub(crate) struct Request<'a> {
    /// What errors call it.
    pub name: &'a str,
    pub text: &'a str,
    /// Where its imports are looked for.
    pub saltenv: &'a str,
    /// Where it lies on this host, if it is a step of a pipe.
    pub local: Option<&'a str>,
}

impl Jinja {
    pub fn new(renderer: &Renderer) -> Self {
        let library = Library::new(environment(), Rc::clone(&renderer.tree));
        let salt = Rc::new(Salt::new(renderer));
        Self { library: Rc::new(library), salt, facts_of_pipes: OnceCell::new() }
    }

    pub fn render(&self, request: &Request, given: &Map) -> Result<String> {
        let name = request.name;
        let is_sls = given.get_str("sls").is_some_and(|sls| !sls.is_empty());
        let (options, text) = options::choose(&self.salt.config, is_sls, request.text)
            .map_err(|cause| Error(format!("{cause}\n  in {name}")))?;
        let saltenv = given.get_str("saltenv").unwrap_or(request.saltenv);
        let imports = Rc::new(Imports::new(&self.library, saltenv, options.clone()));
        let environment = Rc::clone(&self.library.environment);
        let session = Session::new(environment, options.clone(), Rc::clone(&imports) as _);

        self.define(&session, request, given);

        let template = self.library.compile(name, &text, &options);
        let mut output =
            template.and_then(|template| session.render(&template, &[])).map_err(|error| {
                let header_lines = usize::from(matches!(text, Cow::Owned(_)));
                let (imports, salt) = (&*imports, &*self.salt);
                Failure { error, request, header_lines, imports, session: &session, salt }.explain()
            })?;
        // Jinja drops the last newline, and Salt adds one whether it did or not.
        if request.text.ends_with('\n') {
            output.push('\n');
        }
        Ok(output)
    }

    fn define(&self, session: &Session, request: &Request, given: &Map) {
        session.set_global("salt", self.salt.variable());
        session.set_global("saltenv", request.saltenv.into());
        let is_piped = request.local.is_some();
        if is_piped {
            session.set_global("proxy", Value::Dict(Dict::default()));
            self.facts_of_pipes.get_or_init(|| self.salt.fresh_facts()).define_in(session);
        } else {
            self.salt.facts().define_in(session);
        }
        let places = given.get_str("sls").map(|sls| variables::places(sls, request.local));
        for (name, value) in places.iter().flatten().chain(given) {
            // A state's arguments were read from its file into ordered dicts.
            let value = if is_piped { Value::from(value) } else { Value::ordered(value) };
            session.set_global(&python::str(name), value);
        }
    }
}

/// Reads templates as they would be rendered, but runs nothing.
pub struct Outliner(Environment);

impl Default for Outliner {
    fn default() -> Self {
        Self(environment())
    }
}

impl Outliner {
    /// Lines are those of `text`. An error has its line, and its cause.
    pub fn outline(
        &self,
        config: &MinionConfig,
        is_sls: bool,
        text: &str,
    ) -> Result<Outline, (usize, String)> {
        let (options, mut text) = options::choose(config, is_sls, text).map_err(|it| (1, it))?;
        // An empty line stands in for that of the options.
        if let Cow::Owned(rest) = &mut text {
            rest.insert(0, '\n');
        }
        self.0.outline("", &text, &options).map_err(|error| {
            (error.trace().first().map_or(1, |place| place.line), error.message().to_owned())
        })
    }
}

fn environment() -> Environment {
    let mut environment = Environment::default();
    environment.set_finalizer(printing::finalize);
    globals::install(&mut environment);
    filters::install(&mut environment);
    tags::install(&mut environment);
    environment
}
