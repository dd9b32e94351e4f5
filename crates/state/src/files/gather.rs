//! Rendering state files, and all that they include, into one body of high data.

use std::collections::HashSet;
use std::rc::Rc;

use saltire_render::{Error, File, Renderer, Source};
use saltire_value::{Map, Value, python};

use super::Matches;
use super::listing::Listing;
use crate::Errors;
use crate::high::{High, Written};
use crate::origin::{Origin, StateFile, describe_includes, suggestion};

const FIRST_ORDER: i64 = 10_000;
const MAX_INCLUDE_DEPTH: usize = 200;

/// The environment that stands for all those that the top file matched.
const ANY_ENVIRONMENT: &str = "_xenv";

pub fn gather(renderer: &Renderer, matches: &Matches) -> Result<High, Errors> {
    let mut gatherer = Gatherer::new(renderer, matches);
    let mut high = High::default();
    for (saltenv, patterns) in matches {
        for pattern in patterns {
            if let Err(Error(error)) = gatherer.add_matching(saltenv, pattern, &mut high) {
                gatherer.errors.push(error);
            }
        }
    }
    gatherer.finish(high)
}

/// The same for one file that is no part of a tree.
pub fn gather_text(
    renderer: &Renderer,
    saltenv: &str,
    name: &str,
    file: &File,
) -> Result<High, Errors> {
    let matches = Matches::new();
    let mut gatherer = Gatherer::new(renderer, &matches);
    let high = gatherer.read(name, &Source { saltenv, path: name, file }, name.to_owned());
    gatherer.finish(high)
}

struct Gatherer<'a> {
    renderer: &'a Renderer,
    matches: &'a Matches,
    listing: Listing<'a>,
    /// By environment and name.
    seen: HashSet<(String, String)>,
    /// The files whose includes are being read, innermost first.
    including: Vec<String>,
    next_order: i64,
    errors: Errors,
}

impl<'a> Gatherer<'a> {
    fn new(renderer: &'a Renderer, matches: &'a Matches) -> Self {
        Self {
            renderer,
            matches,
            listing: Listing::new(renderer),
            seen: HashSet::new(),
            including: Vec::new(),
            next_order: FIRST_ORDER,
            errors: Errors::new(),
        }
    }

    fn finish(self, mut high: High) -> Result<High, Errors> {
        high.drop_repeated_extensions();
        if self.errors.is_empty() { Ok(high) } else { Err(self.errors) }
    }

    fn add_matching(&mut self, saltenv: &str, pattern: &str, high: &mut High) -> Result<(), Error> {
        if !self.listing.has_environment(saltenv)? {
            self.errors
                .push(format!("No matching salt environment for environment '{saltenv}' found"));
        }
        for sls in self.listing.expand(saltenv, pattern)? {
            let Some(found) = self.load(saltenv, &sls)? else {
                let hint = suggestion(&sls, self.listing.names(saltenv)?);
                return Err(Error(format!(
                    "No matching sls found for '{sls}' in env '{saltenv}'{hint}"
                )));
            };
            high.absorb(found, &mut self.errors);
        }
        Ok(())
    }

    /// `None` if there is no such file. One that has been read already gives nothing more.
    fn load(&mut self, saltenv: &str, sls: &str) -> Result<Option<High>, Error> {
        let key = (saltenv.to_owned(), sls.to_owned());
        if self.seen.contains(&key) {
            return Ok(Some(High::default()));
        }
        let Some(found) = self.renderer.find_sls(saltenv, sls)? else { return Ok(None) };
        self.seen.insert(key);
        let query = if saltenv == "base" { String::new() } else { format!("?saltenv={saltenv}") };
        let source = Source { saltenv, path: &found.path, file: &found.file };
        Ok(Some(self.read(sls, &source, format!("salt://{}{query}", found.path))))
    }

    fn read(&mut self, sls: &str, source: &Source, url: String) -> High {
        let saltenv = source.saltenv;
        let document = match self.renderer.render_data(source, sls, &Map::new()) {
            Ok(document) => document,
            Err(error) => {
                let chain = describe_includes(&self.including);
                self.errors.push(format!("Rendering SLS '{saltenv}:{sls}' failed: {error}{chain}"));
                return High::default();
            }
        };
        let file = Rc::new(StateFile {
            url: url.clone(),
            source: String::from_utf8_lossy(&source.file.content).into_owned(),
            rendered: document.text,
            included_from: self.including.clone(),
        });
        let written = Written::new(sls, saltenv, file, &document.lines);
        let mut data = match document.data {
            Value::Map(data) => data,
            empty if !empty.is_truthy() => return High::default(),
            _ => {
                let place = written.origin(&Value::Null).describe("");
                self.errors.push(format!("SLS {sls} does not render to a dictionary{place}"));
                return High::default();
            }
        };
        let include = data.remove("include");
        let mut high = High::read(data, &written, &mut self.errors);

        self.including.insert(0, url);
        let origin = written.origin(&"include".into());
        match include {
            None => {}
            Some(Value::List(entries)) => {
                let includer = Includer { sls, source, origin: &origin };
                for entry in &entries {
                    if let Err(Error(error)) = self.include(&includer, entry, &mut high) {
                        self.errors.push(error);
                    }
                }
            }
            Some(_) => self.errors.push(format!(
                "Include Declaration in SLS {sls} is not formed as a list{}",
                origin.describe("")
            )),
        }
        self.including.remove(0);

        if self.renderer.config.state_auto_order {
            high.number(&mut self.next_order);
        }
        high
    }

    fn include(
        &mut self,
        includer: &Includer,
        entry: &Value,
        high: &mut High,
    ) -> Result<(), Error> {
        let (sls, own_saltenv) = (includer.sls, includer.source.saltenv);
        let (saltenv, written) = match entry.as_map().and_then(|map| map.last()) {
            Some((saltenv, name)) => (python::str(saltenv), python::str(name)),
            None => (own_saltenv.to_owned(), python::str(entry)),
        };
        let within = format!("'{written}' within SLS '{own_saltenv}:{sls}'");
        let fault = |message: String, hint: &str| {
            Error(message + &includer.origin.describe(&written) + hint)
        };
        if self.including.len() > MAX_INCLUDE_DEPTH {
            return Err(Error(format!("Includes nest over {MAX_INCLUDE_DEPTH} deep at {within}")));
        }
        if !self.listing.has_environment(&saltenv)? && saltenv != ANY_ENVIRONMENT {
            return Err(fault(
                format!("Nonexistent saltenv '{saltenv}' found in include of {within}"),
                "",
            ));
        }
        let pattern = includer.resolve(&written).ok_or_else(|| {
            fault(
                format!("Attempted relative include of {within} goes beyond top level package "),
                "",
            )
        })?;
        let saltenv = match &*saltenv {
            ANY_ENVIRONMENT => self
                .environment_with(&pattern, own_saltenv)
                .map_err(|Error(error)| fault(error, ""))?,
            _ => saltenv,
        };
        for name in self.listing.expand(&saltenv, &pattern)? {
            let Some(mut included) = self.load(&saltenv, &name)? else {
                let message = if self.matches.contains_key(&saltenv) {
                    format!(
                        "Specified SLS {name} in saltenv {saltenv} is not available on the salt \
                         master or through a configured fileserver"
                    )
                } else {
                    unknown_include(&saltenv, &name, &saltenv)
                };
                return Err(fault(message, &suggestion(&name, self.listing.names(&saltenv)?)));
            };
            included.mark_included_from(sls);
            high.absorb(included, &mut self.errors);
        }
        Ok(())
    }

    /// The one matched environment that has such a file, or else the includer's own if that has.
    fn environment_with(&mut self, pattern: &str, own: &str) -> Result<String, Error> {
        let mut holders = Vec::new();
        for saltenv in self.matches.keys() {
            let wanted = self.listing.expand(saltenv, pattern)?;
            if self.listing.names(saltenv)?.iter().any(|name| wanted.contains(name)) {
                holders.push(saltenv.as_str());
            }
        }
        match holders[..] {
            [only] => Ok(only.to_owned()),
            _ if holders.contains(&own) => Ok(own.to_owned()),
            [] => {
                let searched: Vec<_> = self.matches.keys().map(String::as_str).collect();
                Err(Error(unknown_include(ANY_ENVIRONMENT, pattern, &searched.join(", "))))
            }
            _ => Err(Error(format!(
                "Ambiguous include: Specified SLS {ANY_ENVIRONMENT}: {pattern} is available on the \
                 salt master in multiple available saltenvs: {}",
                holders.join(", ")
            ))),
        }
    }
}

fn unknown_include(saltenv: &str, sls: &str, searched: &str) -> String {
    format!(
        "Unknown include: Specified SLS {saltenv}: {sls} is not available on the salt master in \
         saltenv(s): {searched} "
    )
}

struct Includer<'a> {
    sls: &'a str,
    source: &'a Source<'a>,
    origin: &'a Origin,
}

impl Includer<'_> {
    /// Each leading dot goes up a level. `None` if there are not so many.
    fn resolve(&self, written: &str) -> Option<String> {
        let name = written.trim_start_matches('.');
        let levels = written.len() - name.len();
        if levels == 0 {
            return Some(name.to_owned());
        }
        let mut parts: Vec<_> = self.sls.split('.').collect();
        if self.source.path.ends_with("/init.sls") {
            parts.push("init");
        }
        parts.truncate(parts.len().checked_sub(levels)?);
        parts.push(name);
        Some(parts.join("."))
    }
}
