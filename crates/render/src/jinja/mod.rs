//! Jinja as Salt sets it up.

mod failure;
mod loader;
mod options;
mod printing;
mod salt;
mod tags;
mod variables;

use std::borrow::Cow;
use std::rc::Rc;
use std::sync::Arc;

use saltire_config::MinionConfig;
use saltire_jinja::{Environment, Session, Value};
use saltire_value::{Map, python};

use self::failure::Failure;
use self::loader::{Imports, Library};
use self::salt::Salt;
use crate::{Error, Renderer, Result};

/// What all the templates of one [`Renderer`] share.
pub(crate) struct Jinja {
    config: Arc<MinionConfig>,
    library: Rc<Library>,
    salt: Rc<Salt>,
}

/// A template to render.
pub(crate) struct Request<'a> {
    /// What errors call it.
    pub name: &'a str,
    pub text: &'a str,
    /// Where its imports are looked for.
    pub saltenv: &'a str,
    /// Where it lies on this host, if it is to be told so in `tplpath` and its kin.
    pub local: Option<&'a str>,
}

impl Jinja {
    pub fn new(renderer: &Renderer) -> Self {
        let library = Library::new(environment(), Rc::clone(&renderer.tree));
        let (config, salt) = (Arc::clone(&renderer.config), Salt::new(renderer));
        Self { config, library: Rc::new(library), salt: Rc::new(salt) }
    }

    pub fn render(&self, request: &Request, given: &Map) -> Result<String> {
        let name = request.name;
        let sls = given.get("sls").map(python::str);
        let is_sls = sls.as_ref().is_some_and(|sls| !sls.is_empty());
        let (options, text) = options::choose(&self.config, is_sls, request.text)
            .map_err(|cause| Error(format!("{cause}\n  in {name}")))?;
        let saltenv = given.get_str("saltenv").unwrap_or(request.saltenv);
        let imports = Rc::new(Imports::new(&self.library, saltenv, options.clone()));
        let environment = Rc::clone(&self.library.environment);
        let session = Session::new(environment, options.clone(), Rc::clone(&imports) as _);

        let places = sls.map(|sls| variables::places(&sls, request.local)).unwrap_or_default();
        self.salt.define_in(&session);
        session.set_global("saltenv", saltenv.into());
        for (name, value) in places.iter().chain(given) {
            session.set_global(&python::str(name), Value::from(value));
        }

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
}

fn environment() -> Environment {
    let mut environment = Environment::default();
    environment.set_finalizer(printing::finalize);
    tags::install(&mut environment);
    environment
}
