use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

use saltire_config::MinionConfig;
use saltire_value::{Map, Value, map};

use crate::jinja::{Jinja, Request};
use crate::{Error, File, Functions, Result, Script, Tree};

/// Renders any number of files against one minion's options, grains and pillar.
pub struct Renderer {
    pub config: Arc<MinionConfig>,
    pub grains: Arc<Map>,
    pub pillar: Arc<Map>,
    pub tree: Rc<dyn Tree>,
    pub functions: Rc<dyn Functions>,
    jinja: OnceCell<Jinja>,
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

impl Renderer {
    pub fn new(
        config: Arc<MinionConfig>,
        grains: Arc<Map>,
        pillar: Arc<Map>,
        tree: Rc<dyn Tree>,
        functions: Rc<dyn Functions>,
    ) -> Rc<Self> {
        Rc::new(Self { config, grains, pillar, tree, functions, jinja: OnceCell::new() })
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
        self.render_pipe(&self.config.renderer, source, sls, variables)
    }

    /// Renders a file as an argument such as `template: jinja` asks.
    pub fn render_text(&self, engine: &str, source: &Source, variables: &Map) -> Result<String> {
        if engine == "py" {
            return match self.run_python(source, variables)? {
                Value::Bytes(bytes) if str::from_utf8(&bytes).is_ok() => {
                    Ok(String::from_utf8_lossy(&bytes).into_owned())
                }
                Value::Str(text) => Ok(text),
                other => {
                    let (kind, name) = (other.type_name(), self.name_of(source));
                    Err(Error(format!(
                        "A template's run() must return text, not {kind}\n  in {name}"
                    )))
                }
            };
        }
        if engine != "jinja" {
            return Err(Error(format!("Specified template format {engine} is not supported")));
        }
        let (name, text) = (self.name_of(source), self.text_of(source)?);
        let request = Request { name: &name, text, saltenv: source.saltenv, local: None };
        self.jinja().render(&request, variables)
    }

    pub(crate) fn run_python(&self, source: &Source, given: &Map) -> Result<Value> {
        let mut variables = map! { "saltenv" => source.saltenv, "__env__" => source.saltenv };
        variables.extend(given.get("sls").map(|sls| ("__sls__".into(), sls.clone())));
        variables.extend(given.clone());
        let (name, local) = (self.name_of(source), source.file.local.to_string_lossy());
        let script = Script {
            name: &name,
            local: &local,
            text: self.text_of(source)?,
            variables: &variables,
        };
        self.functions.run_python(&script).map_err(|cause| match cause.contains("\n  in ") {
            true => Error(cause),
            false => Error(format!("{cause}\n  in {name}")),
        })
    }

    pub(crate) fn jinja(&self) -> &Jinja {
        self.jinja.get_or_init(|| Jinja::new(self))
    }

    /// What errors call a file.
    pub(crate) fn name_of(&self, Source { saltenv, path, .. }: &Source) -> String {
        let is_in_tree = !path.starts_with(['/', '<']) && !path.contains("://");
        if is_in_tree { self.tree.describe(saltenv, path) } else { (*path).to_owned() }
    }

    pub(crate) fn text_of<'a>(&self, source: &Source<'a>) -> Result<&'a str> {
        source.file.text(&self.name_of(source))
    }
}
