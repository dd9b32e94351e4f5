//! References such as `sdb://profile/key`, and the small databases behind them.

mod cache;
mod sqlite;
mod yaml;

use std::fs::File;
use std::path::Path;

use saltire_value::{Map, Value, python};

use crate::settings::Settings;
use crate::{Error, Role, disk, environment, paths};

pub const SCHEME: &str = "sdb://";

/// The cause of a failure, without any value.
pub type Result<T> = std::result::Result<T, String>;

/// The name of the profile, and the key.
pub fn split(reference: &str) -> Option<(&str, &str)> {
    reference.strip_prefix(SCHEME)?.split_once('/').filter(|(_, key)| !key.is_empty())
}

/// The settings of one database.
pub struct Profile<'a> {
    driver: &'a Value,
    settings: &'a Map,
    cachedir: &'a Path,
}

enum Driver {
    Env,
    Yaml,
    Sqlite,
    Cache,
}

impl<'a> Profile<'a> {
    /// `None` unless the setting is a map that names a driver.
    pub fn new(setting: &'a Value, cachedir: &'a Path) -> Option<Self> {
        Some(Self { driver: setting.get("driver")?, settings: setting.as_map()?, cachedir })
    }

    fn driver(&self) -> Result<Driver> {
        match &*python::str(self.driver) {
            "env" => Ok(Driver::Env),
            "yaml" => Ok(Driver::Yaml),
            "sqlite3" => Ok(Driver::Sqlite),
            "cache" => Ok(Driver::Cache),
            other => Err(format!(
                "Saltire does not support the sdb driver '{other}', only env, yaml, sqlite3 and cache"
            )),
        }
    }

    fn text(&self, name: &str) -> Result<Option<&'a str>> {
        let text = |value: &'a Value| value.as_str().ok_or(format!("'{name}' must be text"));
        self.settings.get(name).map(text).transpose()
    }

    fn required(&self, name: &str) -> Result<&'a str> {
        self.text(name)?.ok_or_else(|| format!("the profile has no '{name}'"))
    }

    fn cannot<T>(&self, action: &str) -> Result<T> {
        Err(format!("the sdb driver '{}' cannot {action} a key", python::str(self.driver)))
    }

    fn find(&self, key: &str) -> Result<Option<Value>> {
        match self.driver()? {
            Driver::Env => {
                Ok(environment::get(key).map(|it| Value::text_or_bytes(it.into_encoded_bytes())))
            }
            Driver::Yaml => yaml::get(self, key),
            Driver::Sqlite => sqlite::get(self, key),
            Driver::Cache => cache::get(&cache::file(self, key)?),
        }
    }

    /// What is missing is `None`, though the cache says `{}`.
    pub fn get(&self, key: &str) -> Result<Value> {
        let is_cache = matches!(self.driver()?, Driver::Cache);
        Ok(self.find(key)?.unwrap_or_else(|| is_cache.then(Map::new).into()))
    }

    /// Each driver answers in its own way, as in Salt.
    pub fn set(&self, key: &str, value: &Value) -> Result<Value> {
        match self.driver()? {
            Driver::Env => {
                let text = value.as_str().filter(|text| environment::can_hold(key, text));
                let text =
                    text.ok_or("a variable's value must be text, and its name have no '='")?;
                if environment::get(key).is_none() {
                    environment::set(key, Some(text));
                }
                self.get(key)
            }
            Driver::Yaml => self.cannot("set"),
            Driver::Sqlite => sqlite::set(self, key, value).map(|()| true.into()),
            Driver::Cache => cache::set(&cache::file(self, key)?, value).map(|()| value.clone()),
        }
    }

    pub fn delete(&self, key: &str) -> Result<()> {
        match self.driver()? {
            Driver::Cache => disk::remove(&cache::file(self, key)?).map(drop).map_err(cause),
            _ => self.cannot("delete"),
        }
    }

    /// Of several processes that find the key missing at once, one stores its value, and all get that.
    pub fn get_or_set(&self, key: &str, fresh: Value) -> Result<Value> {
        let file = match self.driver()? {
            Driver::Sqlite => Some(Path::new(".").join(self.required("database")?)),
            Driver::Cache => Some(cache::file(self, key)?),
            Driver::Env | Driver::Yaml => None,
        };
        let _turn = file.as_deref().and_then(Path::parent).map(lock).transpose()?;
        match self.find(key)?.filter(|held| !held.is_null()) {
            Some(held) => Ok(held),
            None => self.set(key, &fresh).map(|_| fresh),
        }
    }
}

fn lock(folder: &Path) -> Result<File> {
    disk::make_folder(folder, 0o700).map_err(cause)?;
    let lock = File::open(folder).and_then(|lock| lock.lock().map(|()| lock));
    lock.map_err(disk::at(folder)).map_err(cause)
}

fn cause(error: impl ToString) -> String {
    error.to_string()
}

/// Puts its value in the place of each reference that the operator wrote, at any depth.
///
/// An option cannot do without its value. Any other key is data for `config.get`, which tries again.
pub(crate) fn resolve(
    role: Role,
    written: &mut Settings,
    defaults: &Map,
) -> std::result::Result<(), Error> {
    let keys = written.values.iter().filter(|(_, value)| holds_reference(value));
    let keys: Vec<_> = keys.map(|(key, _)| key.clone()).collect();
    let path =
        |key| Path::new(written.values.get_str(key).or(defaults.get_str(key)).unwrap_or("/"));
    let cachedir = paths::under_root(path("root_dir"), path("cachedir"));
    for key in keys {
        let (mut value, name) = (written.values[&key].clone(), python::str(&key));
        let mut resolver = Resolver {
            options: &written.values,
            cachedir: &cachedir,
            faults: Vec::new(),
            empty: Vec::new(),
        };
        resolver.replace_within(&mut value);
        let Resolver { faults, empty, .. } = resolver;
        let remarks = match faults.first() {
            Some(fault) if role.honours(&name) => return Err(written.error(&name, fault)),
            None if role.honours(&name) => empty,
            _ => faults,
        };
        let place = written.place(&name);
        let warn = |remark| place.clone().warning(format!("{name}: {remark}"));
        written.warnings.extend(remarks.into_iter().map(warn));
        written.values.insert(key, value);
    }
    Ok(())
}

fn holds_reference(value: &Value) -> bool {
    match value {
        Value::Str(text) => text.starts_with(SCHEME),
        Value::List(items) => items.iter().any(holds_reference),
        Value::Map(map) => map.values().any(holds_reference),
        _ => false,
    }
}

struct Resolver<'a> {
    options: &'a Map,
    cachedir: &'a Path,
    /// About references that stay as they were written.
    faults: Vec<String>,
    /// About those that gave `None`.
    empty: Vec<String>,
}

impl Resolver<'_> {
    fn replace_within(&mut self, value: &mut Value) {
        match value {
            Value::List(items) => items.iter_mut().for_each(|item| self.replace_within(item)),
            Value::Map(map) => map.values_mut().for_each(|item| self.replace_within(item)),
            Value::Str(reference) if reference.starts_with(SCHEME) => match self.fetch(reference) {
                Ok(found) => {
                    self.empty.extend(found.is_null().then(|| format!("{reference} has no value")));
                    *value = found;
                }
                Err(cause) => self.faults.push(format!("cannot resolve {reference}: {cause}")),
            },
            _ => {}
        }
    }

    fn fetch(&self, reference: &str) -> Result<Value> {
        let (name, key) = split(reference).ok_or("expected sdb://<profile>/<key>")?;
        let profile = self.options.get(name).and_then(|it| Profile::new(it, self.cachedir));
        profile.ok_or_else(|| format!("there is no profile '{name}' with a driver"))?.get(key)
    }
}
