//! Pillar files, and what they include.

use std::cell::OnceCell;
use std::collections::HashMap;

use indexmap::IndexSet;
use saltire_value::pattern::Glob;
use saltire_value::{Map, Value, map, python};

use super::{Top, merge};
use crate::{Error, Renderer, Sls, Source};

const MAX_INCLUDE_DEPTH: usize = 50;

/// One environment's part of a compilation.
pub(super) struct Environment<'a> {
    renderer: &'a Renderer,
    saltenv: &'a str,
    top: &'a Top,
    errors: &'a mut Vec<String>,
    available: OnceCell<Vec<String>>,
    /// Each rendered file's own data. A file that is included again gives only this.
    rendered: HashMap<String, Map>,
    /// The files that are being rendered, outermost first.
    chain: Vec<String>,
}

/// An item of `include`.
struct Include {
    name: String,
    /// The path under which the data goes.
    key: Option<String>,
    defaults: Option<Map>,
}

impl<'a> Environment<'a> {
    pub(super) fn new(
        renderer: &'a Renderer,
        saltenv: &'a str,
        top: &'a Top,
        errors: &'a mut Vec<String>,
    ) -> Self {
        let (available, rendered, chain) = Default::default();
        Self { renderer, saltenv, top, errors, available, rendered, chain }
    }

    pub(super) fn merge_into(&mut self, pillar: &mut Map, patterns: &IndexSet<String>) {
        let (config, saltenv) = (&self.renderer.config, self.saltenv);
        for pattern in patterns {
            if saltenv != "base" && !config.pillar_roots.contains_key(saltenv) {
                self.fail(format!(
                    "No matching pillar environment for environment '{saltenv}' found"
                ));
                continue;
            }
            let names =
                if Glob::new(pattern).is_literal() { Vec::new() } else { self.matching(pattern) };
            for name in or_just(names, pattern) {
                merge(config, pillar, self.compile(&name, &Map::new()));
            }
        }
    }

    fn matching(&self, pattern: &str) -> Vec<String> {
        let available = self.available.get_or_init(|| {
            let listing = self.renderer.list_sls(self.saltenv);
            listing.inspect_err(|error| tracing::error!("Pillar: {error}")).unwrap_or_default()
        });
        let glob = Glob::new(pattern);
        available.iter().filter(|name| glob.matches(name)).cloned().collect()
    }

    /// A file's data, with that of its includes.
    fn compile(&mut self, name: &str, variables: &Map) -> Map {
        let Some(sls) = self.find(name) else { return Map::new() };
        let mut own = self.render(name, &sls, variables);
        let items = own.get("include").and_then(Value::as_list);
        let includes = items.and_then(|items| items.iter().map(Include::new).collect());
        if includes.is_some() {
            own.remove("include");
        } else if own.contains_key("include") {
            self.fail(format!("Include Declaration in SLS '{name}' is not formed as a list"));
        }
        self.rendered.insert(name.to_owned(), own.clone());
        let Some(includes) = includes else { return own };
        if self.chain.len() >= MAX_INCLUDE_DEPTH {
            self.fail(format!("Includes nest over {MAX_INCLUDE_DEPTH} deep in SLS '{name}'"));
            return own;
        }

        let is_package = sls.path.ends_with("/init.sls");
        let package = if is_package { Some(name) } else { name.rsplit_once('.').map(|it| it.0) };
        self.chain.push(name.to_owned());
        let mut layers = self.included(includes, package, variables.clone());
        self.chain.pop();

        let config = &self.renderer.config;
        layers.insert(if config.pillar_includes_override_sls { 0 } else { layers.len() }, own);
        layers.into_iter().fold(Map::new(), |mut data, layer| {
            merge(config, &mut data, layer);
            data
        })
    }

    /// As in Salt, `defaults` reach the includes of an include, and the plain names after it.
    fn included(
        &mut self,
        includes: Vec<Include>,
        package: Option<&str>,
        mut variables: Map,
    ) -> Vec<Map> {
        let mut layers = Vec::new();
        for Include { name, key, defaults } in includes {
            variables = defaults.unwrap_or(variables);
            for name in self.resolve(&name, package) {
                let known = self.rendered.get(&name).cloned();
                let data = known.unwrap_or_else(|| self.compile(&name, &variables));
                if !data.is_empty() {
                    let path = key.iter().flat_map(|key| key.rsplit(':'));
                    layers.push(path.fold(data, |data, step| map! { step => data }));
                }
            }
        }
        layers
    }

    /// Salt tries a name from the root of the tree first, even one that starts with a dot.
    fn resolve(&self, name: &str, package: Option<&str>) -> Vec<String> {
        let full = match (name.strip_prefix('.'), package) {
            (Some(relative), Some(package)) => format!("{package}.{relative}"),
            (relative, _) => relative.unwrap_or(name).to_owned(),
        };
        let mut names = self.matching(&name.trim_start_matches('.').replace('/', "."));
        names.extend(self.matching(&full));
        or_just(names, &full)
    }

    fn find(&mut self, name: &str) -> Option<Sls> {
        let saltenv = self.saltenv;
        let roots = self.renderer.config.pillar_roots.get(saltenv);
        match self.renderer.find_sls(saltenv, name) {
            Ok(Some(sls)) => return Some(sls),
            Ok(None) if self.top.is_optional(saltenv, name) || roots.is_none_or(Vec::is_empty) => {}
            Ok(None) => self.fail(format!(
                "Specified SLS '{name}' in environment '{saltenv}' is not available on the salt master"
            )),
            Err(cause) => self.fail_to_render(name, &cause),
        }
        None
    }

    fn render(&mut self, name: &str, sls: &Sls, variables: &Map) -> Map {
        let source = Source { saltenv: self.saltenv, path: &sls.path, file: &sls.file };
        match self.renderer.render_data(&source, name, variables).map(|document| document.data) {
            Ok(Value::Map(data)) => return data,
            Ok(other) if !other.is_truthy() => {}
            Ok(_) => self.fail(format!("SLS '{name}' does not render to a dictionary")),
            Err(cause) => self.fail_to_render(name, &cause),
        }
        Map::new()
    }

    /// The cause quotes the file, which may hold other minions' secrets.
    fn fail_to_render(&mut self, name: &str, cause: &Error) {
        let message = format!("Rendering SLS '{name}' failed, render error:\n{cause}");
        self.log(&message);
        self.errors.push(if self.renderer.config.pillar_safe_render_error {
            format!("Rendering SLS '{name}' failed. Please see master log for details.")
        } else {
            message
        });
    }

    fn fail(&mut self, message: String) {
        self.log(&message);
        self.errors.push(message);
    }

    fn log(&self, message: &str) {
        let chain = self.chain.iter().rev().map(|name| format!("\nincluded from '{name}'"));
        let id = &self.renderer.config.id;
        tracing::error!("Pillar of {id}: {message}{}", chain.collect::<String>());
    }
}

impl Include {
    /// A name, or a name with its `key` and `defaults` under it.
    fn new(item: &Value) -> Option<Self> {
        let Some(item) = item.as_map() else {
            return Some(Self { name: item.as_str()?.to_owned(), key: None, defaults: None });
        };
        let (name, options) = item.first()?;
        let options = options.as_map()?;
        let defaults = options.get("defaults").filter(|defaults| !defaults.is_null());
        Some(Self {
            name: name.as_str()?.to_owned(),
            key: options.get("key").filter(|key| key.is_truthy()).map(python::str),
            defaults: Some(defaults.map_or(Some(Map::new()), |given| given.as_map().cloned())?),
        })
    }
}

/// A pattern that matches nothing is taken as a name, and so is reported as missing.
fn or_just(names: Vec<String>, pattern: &str) -> Vec<String> {
    if names.is_empty() { vec![pattern.to_owned()] } else { names }
}
