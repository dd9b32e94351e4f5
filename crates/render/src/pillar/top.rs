//! The pillar's top files.

use indexmap::{IndexMap, IndexSet};
use saltire_value::{Map, Value, python};

use super::{pillarenv, top_environments, top_path};
use crate::{Error, Renderer, Result, Sls, Source};

/// The top files of all environments, as one.
#[derive(Default)]
pub struct Top {
    environments: IndexMap<String, IndexMap<Value, Entry>>,
    /// By environment, the names that need not exist.
    optional: IndexSet<(String, String)>,
    pub errors: Vec<String>,
}

/// What stands under one target.
#[derive(Default)]
struct Entry {
    /// The items that say what kind of target it is.
    kinds: Vec<Value>,
    names: IndexSet<String>,
    order: i64,
    ignore_missing: bool,
}

impl Top {
    pub fn read(renderer: &Renderer) -> Self {
        let mut top = Self::default();
        let files = top.render_files(renderer);
        if let Err(cause) = files.into_iter().try_for_each(|file| top.add(file)) {
            tracing::error!("The pillar's top file is malformed: {cause}");
            top.environments.clear();
            top.errors.push("Error encountered while rendering pillar top file.".to_owned());
        }
        for targets in top.environments.values_mut() {
            targets.sort_by(|_, left, _, right| left.order.cmp(&right.order));
        }
        top
    }

    /// Each environment's targets, with what stands under them.
    pub fn to_map(&self) -> Map {
        let show = |(target, entry): (&Value, &Entry)| {
            let names = entry.names.iter().map(Value::from);
            (target.clone(), entry.kinds.iter().cloned().chain(names).collect::<Value>())
        };
        let environments = self.environments.iter();
        environments
            .map(|(name, targets)| (name, targets.iter().map(show).collect::<Map>()))
            .collect()
    }

    /// The names and globs that the minion gets, by environment, in the order of merging.
    pub(super) fn matches(&mut self, renderer: &Renderer) -> IndexMap<String, IndexSet<String>> {
        let config = &renderer.config;
        let mut matches = IndexMap::<_, IndexSet<_>>::new();
        for (saltenv, targets) in &self.environments {
            if pillarenv(config).is_some_and(|only| only != saltenv) {
                continue;
            }
            for (target, entry) in targets {
                match renderer.is_targeted(target, &entry.kinds) {
                    Ok(true) => {
                        matches.entry(saltenv.clone()).or_default().extend(entry.names.clone());
                    }
                    Ok(false) => {}
                    Err(Error(cause)) => self.errors.push(cause),
                }
            }
        }
        let rank = |name: &String| {
            config.env_order.iter().position(|listed| listed == name).unwrap_or(usize::MAX)
        };
        matches.sort_by(|left, _, right, _| rank(left).cmp(&rank(right)));
        matches
    }

    pub(super) fn is_optional(&self, saltenv: &str, name: &str) -> bool {
        self.optional.contains(&(saltenv.to_owned(), name.to_owned()))
    }

    /// Each environment's top file, followed by those that it includes.
    fn render_files(&mut self, renderer: &Renderer) -> Vec<Value> {
        let (config, mut files) = (&renderer.config, Vec::new());
        let path = top_path(config);
        for saltenv in top_environments(config, config.saltenv.as_deref()) {
            let file = renderer.tree.read(&saltenv, path).map_err(Error);
            let file = file.map(|file| file.map(|file| Sls { path: path.to_owned(), file }));
            let primary = match render(renderer, &saltenv, file) {
                Ok(primary) => primary,
                Err(cause) => {
                    self.fail(renderer, "Primary Top file", &cause);
                    break;
                }
            };
            let included = primary.get("include").and_then(Value::as_list).unwrap_or_default();
            let included: IndexSet<_> = included.iter().map(python::str).collect();
            files.push(primary);
            for name in included {
                match render(renderer, &saltenv, renderer.find_sls(&saltenv, &name)) {
                    Ok(file) => files.push(file),
                    Err(cause) => self.fail(renderer, &format!("Top file {name}"), &cause),
                }
            }
        }
        files
    }

    /// The cause quotes the file or one that it imports, which may hold other minions' secrets.
    fn fail(&mut self, renderer: &Renderer, what: &str, Error(cause): &Error) {
        let heading = format!("Rendering {what} failed, render error:\n");
        tracing::error!("Pillar: {heading}{cause}");
        let is_safe = renderer.config.pillar_safe_render_error;
        self.errors
            .push(heading + if is_safe { "Please see master log for details." } else { cause });
    }

    /// A target that an earlier file has keeps its place, and takes this file's entry.
    fn add(&mut self, file: Value) -> Result<(), String> {
        for (saltenv, targets) in dict(file, "the file")? {
            let saltenv = python::str(&saltenv);
            if saltenv == "include" {
                continue;
            }
            for (target, items) in dict(targets, &format!("the environment '{saltenv}'"))? {
                let malformed = || format!("{} is not followed by a list", python::repr(&target));
                let entry = Entry::new(items).ok_or_else(malformed)?;
                let optional = entry.names.iter().filter(|_| entry.ignore_missing);
                self.optional.extend(optional.map(|name| (saltenv.clone(), name.clone())));
                self.environments.entry(saltenv.clone()).or_default().insert(target, entry);
            }
        }
        Ok(())
    }
}

impl Entry {
    fn new(items: Value) -> Option<Self> {
        let items = match items {
            Value::List(items) => items,
            Value::Map(items) => items.keys().cloned().collect(),
            _ => return None,
        };
        let mut entry = Self::default();
        for item in items {
            entry.names.extend(item.as_str().map(str::to_owned));
            entry.ignore_missing |= item.get("ignore_missing").is_some_and(Value::is_truthy);
            if let Some(order) = item.get("order") {
                let number = order.as_number().map(|number| number as i64);
                let parsed = || order.as_str()?.trim().parse().ok();
                entry.order =
                    number.or(order.as_bool().map(i64::from)).or_else(parsed).unwrap_or(0);
            }
            if item.get("match").is_some() {
                entry.kinds.push(item);
            }
        }
        Some(entry)
    }
}

/// A file that is missing or empty has no environments.
fn render(renderer: &Renderer, saltenv: &str, found: Result<Option<Sls>>) -> Result<Value> {
    let Some(Sls { path, file }) = found? else { return Ok(Map::new().into()) };
    let data =
        renderer.render_data(&Source { saltenv, path: &path, file: &file }, "", &Map::new())?.data;
    Ok(if data.is_truthy() { data } else { Map::new().into() })
}

fn dict(value: Value, what: &str) -> Result<Map, String> {
    match value {
        Value::List(items) if items.is_empty() => Ok(Map::new()),
        value => value.into_map().ok_or_else(|| format!("{what} is not a dictionary")),
    }
}
