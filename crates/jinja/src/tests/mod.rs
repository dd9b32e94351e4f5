mod hosting;
mod limits;
mod recorded;

use std::collections::HashMap;
use std::rc::Rc;

use crate::{Environment, Loader, Options, Result, Session, Template};

/// Templates in memory. A name that starts with `./` is relative to its importer.
#[derive(Clone, Default)]
struct Files(HashMap<String, String>);

impl Loader for Files {
    fn resolve(&self, name: &str, importer: &str) -> Result<String> {
        Ok(match name.strip_prefix("./").zip(importer.rsplit_once('/')) {
            Some((name, (folder, _))) => format!("{folder}/{name}"),
            None => name.to_owned(),
        })
    }

    fn load(&self, session: &Session, name: &str) -> Result<Option<Rc<Template>>> {
        self.0.get(name).map(|source| session.compile(name, source)).transpose()
    }
}

fn session(environment: Environment, files: &[(&str, &str)]) -> Rc<Session> {
    let files = files.iter().map(|(name, source)| (name.to_string(), source.to_string()));
    Session::new(Rc::new(environment), Options::default(), Rc::new(Files(files.collect())))
}

fn render(session: &Session, source: &str) -> Result<String> {
    session.render(&session.compile("main", source)?, &[])
}
