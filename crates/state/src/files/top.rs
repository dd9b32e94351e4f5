//! Top files: which state files apply to which minions.

use indexmap::{IndexMap, IndexSet};
use saltire_config::TopMerging;
use saltire_render::{Error, Renderer, Result, Source};
use saltire_value::{Map, Value, python};

use super::Matches;
use super::listing::Listing;
use crate::Errors;

/// Every environment's top files, merged: what stands under each target, by environment.
pub struct Top<'a> {
    renderer: &'a Renderer,
    listing: Listing<'a>,
    sections: IndexMap<String, Map>,
}

impl<'a> Top<'a> {
    pub fn load(renderer: &'a Renderer) -> Result<Self> {
        let mut top = Self { renderer, listing: Listing::new(renderer), sections: IndexMap::new() };
        let config = &renderer.config;
        let environments = match config.saltenv.as_ref().or(config.state_top_saltenv.as_ref()) {
            Some(only) => vec![only.clone()],
            None => top.listing.environments()?.to_vec(),
        };
        let mut files = IndexMap::new();
        for saltenv in environments {
            files.insert(saltenv.clone(), top.read(&saltenv)?);
        }
        top.merge(&files)?;
        Ok(top)
    }

    /// An environment's top file and those that it includes, if they say anything.
    fn read(&mut self, saltenv: &str) -> Result<Vec<Map>> {
        let renderer = self.renderer;
        let render = |path: &str, file| {
            let source = Source { saltenv, path, file: &file };
            match renderer.render_data(&source, "", &Map::new())?.data {
                Value::Map(sections) => Ok(sections),
                empty if !empty.is_truthy() => Ok(Map::new()),
                _ => Err(Error(format!("salt://{path} does not render to a dictionary"))),
            }
        };
        let path = &renderer.config.state_top;
        let path = path.strip_prefix("salt://").unwrap_or(path).trim_start_matches('/');
        let Some(file) = renderer.tree.read(saltenv, path).map_err(Error)? else {
            return Ok(Vec::new());
        };
        let mut files = vec![render(path, file)?];
        let mut included = IndexSet::new();
        let include = files[0].remove("include").unwrap_or_default();
        for pattern in include.as_list().unwrap_or_default() {
            included.extend(self.listing.expand(saltenv, &python::str(pattern))?);
        }
        for name in included {
            match renderer.find_sls(saltenv, &name)? {
                Some(sls) => files.push(render(&sls.path, sls.file)?),
                None => tracing::warn!("salt://{path} includes '{name}', which does not exist"),
            }
        }
        files.retain(|sections| !sections.is_empty());
        Ok(files)
    }

    fn merge(&mut self, files: &IndexMap<String, Vec<Map>>) -> Result<()> {
        let config = &self.renderer.config;
        let of = |saltenv: &str| files.get(saltenv).map_or(&[][..], Vec::as_slice);
        match config.top_file_merging_strategy {
            TopMerging::Merge => {
                of("base").iter().try_for_each(|file| self.take(file, None, false))?;
                for saltenv in files.keys().filter(|saltenv| *saltenv != "base") {
                    for file in of(saltenv) {
                        if !self.sections.contains_key(saltenv) {
                            self.take(file, Some(saltenv), false)?;
                        }
                    }
                }
            }
            TopMerging::Same => {
                for (saltenv, own) in files {
                    let files = if own.is_empty() { of(&config.default_top) } else { own };
                    files.iter().try_for_each(|file| self.take(file, Some(saltenv), false))?;
                }
            }
            TopMerging::MergeAll => {
                files.values().flatten().try_for_each(|file| self.take(file, None, true))?;
            }
        }
        Ok(())
    }

    /// Adds a file's sections, or `only` one. A known target is replaced, unless `combine` is set.
    fn take(&mut self, file: &Map, only: Option<&str>, combine: bool) -> Result<()> {
        for (saltenv, targets) in file {
            let saltenv = python::str(saltenv);
            if saltenv == "include" || only.is_some_and(|only| only != saltenv) {
                continue;
            }
            let targets = targets.as_map().ok_or_else(|| {
                Error(format!(
                    "The section '{saltenv}' holds no targets, but a {}",
                    targets.type_name()
                ))
            })?;
            for (target, entries) in targets {
                let section = self.sections.entry(saltenv.clone()).or_default();
                let earlier = section.get(target).and_then(Value::as_list).filter(|_| combine);
                let entries = match earlier.zip(entries.as_list()) {
                    Some((earlier, later)) => combined(earlier, later),
                    None => entries.clone(),
                };
                section.insert(target.clone(), entries);
            }
        }
        Ok(())
    }

    pub fn faults(&self) -> Errors {
        let mut faults = Errors::new();
        for (saltenv, targets) in &self.sections {
            for (target, entries) in targets {
                let Some(entries) = entries.as_list() else {
                    faults.push(format!(
                        "Malformed topfile: state declarations for matcher {} in saltenv '{saltenv}' \
                         are not formed as a list (got {})",
                        python::repr(target),
                        entries.type_name()
                    ));
                    continue;
                };
                faults.extend(entries.iter().filter_map(|entry| match entry {
                    Value::Map(map) => map.values().find(|value| !value.is_truthy()).map(|value| {
                        let (entry, value) = (python::str(entry), python::str(value));
                        format!("Improperly formatted top file matcher in saltenv {entry}: {value} file")
                    }),
                    Value::Str(name) if !name.is_empty() => None,
                    Value::Str(_) => Some(format!("Environment {saltenv} contains an empty sls index")),
                    other => Some(format!(
                        "The top file's target {} lists {}, which is no name. It may need to be quoted.",
                        python::repr(target),
                        python::repr(other)
                    )),
                }));
            }
        }
        faults
    }

    /// The state files for this minion.
    pub fn matches(&mut self) -> Result<Matches> {
        let mut matches = Matches::new();
        let only = self.renderer.config.saltenv.clone();
        for (saltenv, targets) in &self.sections.clone() {
            if only.as_ref().is_none_or(|only| only == saltenv) {
                self.add_matches(saltenv, targets, &mut matches)?;
            }
        }
        Ok(matches)
    }

    fn add_matches(&mut self, saltenv: &str, targets: &Map, matches: &mut Matches) -> Result<()> {
        for (target, entries) in targets {
            let entries = entries.one_or_many();
            if !self.renderer.is_targeted(target, entries)? {
                continue;
            }
            matches.entry(saltenv.to_owned()).or_default();
            for entry in entries {
                if let Some(nested) = entry.get("subfilter").and_then(Value::as_map) {
                    self.add_matches(saltenv, nested, matches)?;
                } else if let Some(name) = entry.as_str() {
                    matches[saltenv].push(name.to_owned());
                } else if let Some((other, name)) = entry.as_map().and_then(|map| map.last()) {
                    let other = python::str(other);
                    if !matches!(&*other, "match" | "order")
                        && self.listing.has_environment(&other)?
                    {
                        matches.entry(other).or_default().push(python::str(name));
                    }
                }
            }
        }
        Ok(())
    }

    /// Every state file that is served, by environment.
    pub fn available(&mut self) -> Result<Matches> {
        let mut environments = IndexSet::from(["base".to_owned()]);
        environments.extend(self.listing.environments()?.iter().cloned());
        let names = |saltenv: String| Ok((saltenv.clone(), self.listing.names(&saltenv)?.to_vec()));
        environments.into_iter().map(names).collect()
    }
}

/// The later kind of match, then the names of both.
fn combined(earlier: &[Value], later: &[Value]) -> Value {
    let is_name = |entry: &&Value| entry.as_str().is_some();
    let kind = earlier.iter().chain(later).rfind(|entry| entry.as_map().is_some());
    let added = later.iter().filter(is_name).filter(|name| !earlier.contains(name));
    kind.into_iter().chain(earlier.iter().filter(is_name)).chain(added).cloned().collect()
}
