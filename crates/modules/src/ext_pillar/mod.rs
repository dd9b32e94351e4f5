//! A whole pillar: its files, its external pillars, and then `decrypt_pillar`.
//!
//! An external pillar is a declared function that runs in a [`Request`]. Whatever goes wrong in one is
//! listed under the pillar's `_errors`, so that no state runs on data that is missing.

mod command;
mod file_tree;
mod git;
mod site;
mod stack;

use std::fmt::Display;
use std::rc::Rc;
use std::sync::Arc;

use saltire_render::pillar::{self, ERRORS, Top};
use saltire_value::{Map, Value, python};

use crate::error::fail;
use crate::function::{Arguments, Function};
use crate::grains::SALT_VERSION;
use crate::{Context, Error, PillarQuery, Result, gpg};

/// What an external pillar runs in.
struct Request {
    /// It has the minion's id and grains, and the pillar so far.
    context: Rc<Context>,
}

fn builtin() -> Vec<Function<Request>> {
    [command::functions(), file_tree::functions(), stack::functions()].concat()
}

/// From what is `written` under an external pillar's name in the configuration.
fn arguments(written: Value) -> Arguments {
    match written {
        Value::Map(keyword) => Arguments { positional: Vec::new(), keyword },
        Value::List(positional) => Arguments { positional, keyword: Map::new() },
        one => Arguments { positional: vec![one], keyword: Map::new() },
    }
}

fn dictionary(given: Value) -> Result<Map> {
    match given {
        Value::Map(data) => Ok(data),
        nothing if !nothing.is_truthy() => Ok(Map::new()),
        other => fail(format!("it gave a {}, not a dictionary", other.type_name())),
    }
}

/// The names of the built-in ones.
pub fn external_pillars() -> impl Iterator<Item = &'static str> {
    builtin().into_iter().map(|function| function.name).chain(["git", "gpg"])
}

impl Request {
    /// What the external pillar `name` gives, with `written` under its name in the configuration.
    fn read(&self, name: &str, written: Value) -> Result<Map> {
        // Its arguments were read with the configuration, so that a slip stops the start.
        if name == "git" {
            return git::read(self, &written);
        }
        let Some(function) = builtin().into_iter().find(|function| function.name == name) else {
            return fail("there is no such external pillar");
        };
        dictionary(function.call(self, arguments(written))?)
    }

    /// A failure whose `detail` may quote other minions' secrets.
    fn conceal(&self, summary: impl Display, detail: impl Display) -> Error {
        let config = &self.context.config;
        if !config.pillar_safe_render_error {
            return Error::Execution(format!("{summary}: {detail}"));
        }
        tracing::error!("Pillar of {}: {summary}: {detail}", config.id);
        Error::Execution(format!("{summary}. Please see master log for details."))
    }
}

/// A pillar in the making.
struct Compilation<'a> {
    context: &'a Rc<Context>,
    /// What the minion had before, which shows through where the new pillar has no such key.
    held: Arc<Map>,
    pillar: Map,
    errors: Vec<Value>,
}

/// `context` is one made for the query, and holds the pillar that templates see at first.
pub(crate) fn compile(context: &Rc<Context>, query: &PillarQuery) -> Result<Map> {
    let (config, held) = (&context.config, context.pillar()?);
    let mut compilation = Compilation { context, held, pillar: Map::new(), errors: Vec::new() };
    let renderer = context.pillar_renderer()?;
    let top = Top::read(&renderer);
    if config.ext_pillar_first {
        compilation.add_external(query);
        compilation.show(&query.overrides);
        compilation.add(pillar::compile(&*context.pillar_renderer()?, top));
    } else {
        compilation.add(pillar::compile(&renderer, top));
        compilation.add_external(query);
    }
    if config.pillar_opts {
        let mut options = config.raw.clone();
        options.remove("pillar");
        options.insert("grains", Map::clone(&renderer.grains));
        options.insert("saltversion", SALT_VERSION);
        compilation.pillar.insert("master", options);
    }
    compilation.decrypt();

    let Compilation { mut pillar, errors, .. } = compilation;
    if !errors.is_empty() {
        pillar.insert(ERRORS, errors);
    }
    Ok(pillar)
}

impl Compilation<'_> {
    fn add(&mut self, mut data: Map) {
        self.errors.extend(pillar::take_errors(&mut data));
        pillar::merge(&self.context.config, &mut self.pillar, data);
    }

    /// Lets functions and templates see the pillar so far.
    fn show(&self, overrides: &Map) {
        let mut seen = Map::clone(&self.held);
        seen.remove(ERRORS);
        seen.extend(self.pillar.clone());
        pillar::merge(&self.context.config, &mut seen, overrides.clone());
        self.context.set_pillar(Arc::new(seen));
    }

    fn add_external(&mut self, query: &PillarQuery) {
        let request = Request { context: Rc::clone(self.context) };
        let config = &request.context.config;
        let configured = config.ext_pillar.iter().flatten().map(|entry| (entry, false));
        let on_demand = query.on_demand.iter().map(|entry| (entry, true));
        for ((name, written), is_on_demand) in configured.chain(on_demand) {
            let name = python::str(name);
            if config.exclude_ext_pillar.contains(&name) {
                continue;
            }
            self.show(&query.overrides);
            let data = if is_on_demand && !config.on_demand_ext_pillar.contains(&name) {
                fail("`on_demand_ext_pillar` does not allow it")
            } else if let Some(data) = self.read_sites(&name, written, &query.overrides).transpose()
            {
                data
            } else if name == "gpg" {
                self.decrypt_all(written).map(|()| Map::new())
            } else {
                request.read(&name, written.clone())
            };
            match data {
                Ok(data) => self.add(data),
                Err(cause) => self.fail(format!("Failed to load ext_pillar {name}: {cause}")),
            }
        }
    }

    /// The external pillar `gpg`, which gives nothing, but changes what is there.
    fn decrypt_all(&mut self, arguments: &Value) -> Result<()> {
        if arguments.is_truthy() {
            tracing::warn!("The external pillar 'gpg' has no use for arguments, here or in Salt");
        }
        self.pillar.values_mut().try_for_each(|value| gpg::decrypt(&self.context.config, value))
    }

    fn decrypt(&mut self) {
        let config = &self.context.config;
        for path in &config.decrypt_pillar {
            let mut steps = path.split(config.decrypt_pillar_delimiter.as_str());
            let first = steps.next().and_then(|step| self.pillar.get_mut(step));
            let found = steps.fold(first, |parent, step| parent?.as_map_mut()?.get_mut(step));
            if let Some(Err(cause)) = found.map(|found| gpg::decrypt(config, found)) {
                self.fail(format!("Failed to decrypt pillar key '{path}': {cause}"));
            }
        }
    }

    fn fail(&mut self, message: String) {
        tracing::error!("Pillar of {}: {message}", self.context.config.id);
        self.errors.push(message.into());
    }
}
