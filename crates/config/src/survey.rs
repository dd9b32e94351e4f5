//! Reading a configuration for all that it says, where a daemon would stop at its first refusal.

use std::path::Path;

use saltire_value::{Map, Value, python};

use crate::settings::Settings;
use crate::{Error, MasterConfig, MinionConfig, Place, Role, files, unsupported};

pub struct Survey<C> {
    /// What is left without the keys that are refused.
    pub config: C,
    /// Each key that the files set.
    pub keys: Vec<Key>,
}

pub struct Key {
    pub name: String,
    pub value: Value,
    pub place: Place,
    pub standing: Standing,
}

/// What a daemon makes of a key, with its own words for that.
pub enum Standing {
    Honoured,
    /// It has no effect, and nothing that Salt does is lost by that.
    Idle(String),
    /// Salt acts on it, and the daemon only warns.
    Ignored(String),
    /// The daemon does not start.
    Refused(String),
}

/// Unlike [`MinionConfig::load`], it works out no id, and so writes no file.
pub fn minion(config_dir: &Path, mut overrides: Map) -> Result<Survey<MinionConfig>, Error> {
    overrides.insert("id", "survey");
    survey(Role::Minion, config_dir, &overrides, MinionConfig::from_settings)
}

pub fn master(config_dir: &Path, overrides: Map) -> Result<Survey<MasterConfig>, Error> {
    survey(Role::Master, config_dir, &overrides, MasterConfig::from_settings)
}

fn survey<C>(
    role: Role,
    config_dir: &Path,
    overrides: &Map,
    build: fn(&Settings) -> Result<C, Error>,
) -> Result<Survey<C>, Error> {
    let mut written = files::read(role, config_dir)?;
    let mut keys = keys_of(role, &written);
    loop {
        let settings = Settings::complete(role, written.clone(), overrides.clone());
        let error = match settings.and_then(|it| Ok((build(&it)?, it.warnings))) {
            Ok((config, warnings)) => {
                for warning in warnings {
                    let Some((key, words)) = named_in(&warning.message, &mut keys) else {
                        continue;
                    };
                    let is_lost = !warning.harmless
                        && !role.honours(&key.name)
                        && unsupported::is_option(role, &key.name);
                    key.standing = if is_lost { Standing::Ignored } else { Standing::Idle }(words);
                }
                return Ok(Survey { config, keys });
            }
            Err(error) => error,
        };
        match named_in(&error.cause, &mut keys) {
            Some((key, words)) if written.values.remove(&key.name).is_some() => {
                key.standing = Standing::Refused(words);
            }
            _ => return Err(error),
        }
    }
}

fn keys_of(role: Role, written: &Settings) -> Vec<Key> {
    let key = |(name, value): (&Value, &Value)| {
        let name = python::str(name);
        let standing = if unsupported::is_option(role, &name) {
            Standing::Honoured
        } else {
            Standing::Idle("not an option, but data that functions can read".into())
        };
        let place = written.places.get(&name)?.clone();
        Some(Key { name, value: value.clone(), place, standing })
    };
    written.values.iter().filter_map(key).collect()
}

/// The key that a message starts with, and the rest of the message.
fn named_in<'a>(message: &str, keys: &'a mut [Key]) -> Option<(&'a mut Key, String)> {
    let (name, words) = message.split_once(": ")?;
    Some((keys.iter_mut().find(|key| key.name == name)?, words.to_owned()))
}
