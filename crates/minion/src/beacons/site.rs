//! A site's own beacons, from `_beacons`. Each has a Python to itself, which lasts as long as it does.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::SystemTime;

use saltire_config::{MinionConfig, disk};
use saltire_modules::Context;
use saltire_modules::function::Arguments;
use saltire_modules::python::{Function, Python};
use saltire_value::{Map, Value, map, python};

use super::{Beacon, ENABLED, KINDS, Result};

const KIND: &str = "beacons";
/// The settings that are the daemon's business, and that a beacon is not given.
const WITHHELD: [&str; 3] = [ENABLED, "interval", "disable_during_state_run"];

pub struct SiteBeacon {
    kind: String,
    python: Python,
    look: Rc<Function>,
    settings: Value,
    is_open: bool,
}

/// The kinds of beacon that the site has.
pub fn kinds(context: &Context) -> Vec<String> {
    let functions = context.python().list(context, KIND);
    functions.iter().filter_map(|it| Some(it.name.strip_suffix(".beacon")?.to_owned())).collect()
}

impl SiteBeacon {
    /// `None` if the site has no beacon of this kind.
    pub fn find(context: &Context, kind: &str) -> Result<Option<Self>> {
        // A built-in beacon must not need Python, so only a file of its name stands in for it.
        let is_file = |name: &Path| name.file_stem().is_some_and(|stem| stem == kind);
        let is_there = |folder: PathBuf| {
            disk::names(&folder).unwrap_or_default().iter().any(|name| is_file(name.as_ref()))
        };
        let is_built_in = KINDS.iter().any(|(known, _)| *known == kind);
        if is_built_in && !folders(&context.config).any(is_there) {
            return Ok(None);
        }
        let python = Python::new(&context.config);
        let look = python.find(context, KIND, &format!("{kind}.beacon"));
        let (kind, settings) = (kind.to_owned(), Value::Null);
        let look = look.map_err(|error| error.to_string())?;
        Ok(look.map(|look| Self { kind, python, look, settings, is_open: false }))
    }

    /// Has the beacon's `validate`, if there is one, judge these settings.
    pub fn configure(mut self, context: &Context, name: &str, list: &[Value]) -> Result<Self> {
        if let Some(verdict) = self.call_if_defined(context, "validate", list.to_vec().into())? {
            match verdict.as_list() {
                Some([is_valid, _]) if is_valid.is_truthy() => {}
                Some([_, comment]) => return Err(python::str(comment)),
                _ => {
                    let verdict = python::repr(&verdict);
                    return Err(format!("`validate` must return a pair, not {verdict}."));
                }
            }
        }
        let given = list.iter().filter_map(Value::as_map).cloned().map(|mut item| {
            item.retain(|key, _| !key.as_str().is_some_and(|key| WITHHELD.contains(&key)));
            item
        });
        let given = given.filter(|item| !item.is_empty());
        self.settings = given.chain([map! { "_beacon_name" => name }]).collect();
        Ok(self)
    }

    fn call_if_defined(&self, context: &Context, name: &str, list: Value) -> Result<Option<Value>> {
        let function = self.python.find(context, KIND, &format!("{}.{name}", self.kind));
        let function = function.map_err(|error| error.to_string())?;
        function.map(|function| self.call(context, &function, list)).transpose()
    }

    fn call(&self, context: &Context, function: &Function, list: Value) -> Result<Value> {
        let arguments = Arguments { positional: vec![list], keyword: Map::new() };
        self.python.call(context, function, arguments.into()).map_err(|error| error.to_string())
    }
}

impl Beacon for SiteBeacon {
    fn look(&mut self, context: &Context, found: &mut Vec<Map>) -> Result<()> {
        self.is_open = true;
        let misfit = |it: &Value| format!("it must return a list of dicts, not {}", it.type_name());
        let events = match self.call(context, &self.look, self.settings.clone())? {
            Value::List(events) => events,
            nothing if !nothing.is_truthy() => Vec::new(),
            other => return Err(misfit(&other)),
        };
        for event in events {
            match event {
                Value::Map(data) => found.push(data),
                other => return Err(misfit(&other)),
            }
        }
        Ok(())
    }

    fn rest(&mut self, context: &Context) -> Result<()> {
        if std::mem::take(&mut self.is_open) {
            self.call_if_defined(context, "close", self.settings.clone())?;
        }
        Ok(())
    }
}

fn folders(config: &MinionConfig) -> impl Iterator<Item = PathBuf> {
    config.beacons_dirs.iter().cloned().chain([config.synced_modules().join(KIND)])
}

/// The site's beacons and what they may call on, as they are on disk at one time.
#[derive(Default, PartialEq)]
pub struct Edition(Vec<(PathBuf, Option<SystemTime>)>);

impl Edition {
    pub fn of(config: &MinionConfig) -> Self {
        let mut edition = Self::default();
        folders(config).for_each(|folder| edition.add(&folder));
        if !edition.0.is_empty() {
            let synced = config.synced_modules();
            ["modules", "utils"].into_iter().for_each(|kind| edition.add(&synced.join(kind)));
        }
        edition.0.sort();
        edition
    }

    fn add(&mut self, folder: &Path) {
        let names = disk::names(folder).unwrap_or_default();
        for path in names.iter().filter(|it| *it != "__pycache__").map(|name| folder.join(name)) {
            if path.is_dir() && !path.is_symlink() {
                self.add(&path);
            } else {
                let modified = path.metadata().and_then(|it| it.modified()).ok();
                self.0.push((path, modified));
            }
        }
    }
}
