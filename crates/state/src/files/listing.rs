use std::collections::HashMap;

use saltire_render::{Error, Renderer, Result};
use saltire_value::pattern::Glob;

/// What the file server has. It is asked only when a name alone will not do, and then only once.
pub(super) struct Listing<'a> {
    renderer: &'a Renderer,
    environments: Option<Vec<String>>,
    names: HashMap<String, Vec<String>>,
}

impl<'a> Listing<'a> {
    pub(super) fn new(renderer: &'a Renderer) -> Self {
        Self { renderer, environments: None, names: HashMap::new() }
    }

    /// In the order in which their top files are read.
    pub(super) fn environments(&mut self) -> Result<&[String]> {
        if self.environments.is_none() {
            let config = &self.renderer.config;
            let served = self.renderer.tree.environments().map_err(Error)?;
            let all: indexmap::IndexSet<&str> = if config.env_order.is_empty() {
                let named = config.file_roots.keys().chain(&served).map(String::as_str);
                ["base"].into_iter().chain(named).collect()
            } else {
                let is_served = |name: &&String| served.is_empty() || served.contains(name);
                config.env_order.iter().filter(is_served).map(String::as_str).collect()
            };
            self.environments = Some(all.into_iter().map(str::to_owned).collect());
        }
        Ok(self.environments.as_deref().unwrap_or_default())
    }

    /// A root named `__env__` stands for any environment.
    pub(super) fn has_environment(&mut self, saltenv: &str) -> Result<bool> {
        Ok(saltenv == "base"
            || self.environments()?.iter().any(|name| name == saltenv || name == "__env__"))
    }

    pub(super) fn names(&mut self, saltenv: &str) -> Result<&[String]> {
        if !self.names.contains_key(saltenv) {
            self.names.insert(saltenv.to_owned(), self.renderer.list_sls(saltenv)?);
        }
        Ok(&self.names[saltenv])
    }

    /// The state files that a glob matches. If there are none, it is taken for a name.
    pub(super) fn expand(&mut self, saltenv: &str, pattern: &str) -> Result<Vec<String>> {
        let glob = Glob::new(pattern);
        let names = if glob.is_literal() { &[] } else { self.names(saltenv)? };
        let found: Vec<_> = names.iter().filter(|name| glob.matches(name)).cloned().collect();
        Ok(if found.is_empty() { vec![pattern.to_owned()] } else { found })
    }
}
