use std::rc::Rc;
use std::sync::Arc;

use saltire_config::MinionConfig;
use saltire_jinja::{Environment, Loader, Options, Session, Template, Value as Jinja};
use saltire_value::{Map, Value, python, yaml};

use crate::{Error, File, Functions, Result, Tree};

/// Renders any number of files against one minion's options, grains and pillar.
pub struct Renderer {
    pub config: Arc<MinionConfig>,
    pub grains: Arc<Map>,
    pub pillar: Arc<Map>,
    pub tree: Rc<dyn Tree>,
    pub functions: Rc<dyn Functions>,
}

/// A file to render.
pub struct Source<'a> {
    /// Where its imports are looked for.
    pub saltenv: &'a str,
    /// Its path in the tree, or else the name to give it in errors.
    pub path: &'a str,
    pub file: &'a File,
}

/// A rendered state, pillar or top file.
pub struct Document {
    pub data: Value,
    /// What the last step of the pipe was given to read.
    pub text: String,
    /// Each top-level key's line in `text`, if that was YAML.
    pub lines: Vec<(Value, usize)>,
}

/// The file that a dotted name stands for.
pub struct Sls {
    /// `a/b.sls` or `a/b/init.sls`.
    pub path: String,
    pub file: File,
}

struct NoImports;

impl Loader for NoImports {
    fn resolve(&self, name: &str, _: &str) -> saltire_jinja::Result<String> {
        Ok(name.to_owned())
    }

    fn load(&self, _: &Session, _: &str) -> saltire_jinja::Result<Option<Rc<Template>>> {
        Ok(None)
    }
}

impl Renderer {
    pub fn new(
        config: Arc<MinionConfig>,
        grains: Arc<Map>,
        pillar: Arc<Map>,
        tree: Rc<dyn Tree>,
        functions: Rc<dyn Functions>,
    ) -> Rc<Self> {
        Rc::new(Self { config, grains, pillar, tree, functions })
    }

    pub fn find_sls(&self, saltenv: &str, sls: &str) -> Result<Option<Sls>> {
        let stem = sls.replace('.', "/");
        for path in [format!("{stem}.sls"), format!("{stem}/init.sls")] {
            if let Some(file) = self.tree.read(saltenv, &path).map_err(Error)? {
                return Ok(Some(Sls { path, file }));
            }
        }
        Ok(None)
    }

    /// The dotted name of every `.sls` file in an environment, sorted.
    pub fn list_sls(&self, saltenv: &str) -> Result<Vec<String>> {
        let paths = self.tree.list(saltenv).map_err(Error)?;
        let stems = paths.iter().filter_map(|path| path.strip_suffix(".sls"));
        let mut names: Vec<_> = stems
            .map(|stem| stem.strip_suffix("/init").unwrap_or(stem).replace('/', "."))
            .collect();
        names.sort();
        names.dedup();
        Ok(names)
    }

    /// Runs a file through the pipe on its `#!` line, or the configured one. A top file's `sls` is empty.
    pub fn render_data(&self, source: &Source, sls: &str, variables: &Map) -> Result<Document> {
        let mut variables = variables.clone();
        variables.insert("sls", sls);
        let text = self.render_text("jinja", source, &variables)?;
        let (data, lines) =
            yaml::load_with_lines(&text).map_err(|error| Error(error.to_string()))?;
        Ok(Document { data, text, lines })
    }

    /// Renders a file as an argument such as `template: jinja` asks.
    pub fn render_text(&self, engine: &str, source: &Source, variables: &Map) -> Result<String> {
        if engine != "jinja" {
            return Err(Error(format!("Specified template format {engine} is not supported")));
        }
        let session =
            Session::new(Rc::new(Environment::default()), Options::default(), Rc::new(NoImports));
        for (name, value) in variables {
            session.set_global(&python::str(name), Jinja::from(value));
        }
        let template = session.compile(source.path, &String::from_utf8_lossy(&source.file.content));
        template
            .and_then(|template| session.render(&template, &[]))
            .map_err(|error| Error(error.to_string()))
    }
}
