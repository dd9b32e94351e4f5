//! The part of a minion's schedule that is not in its pillar, and Salt's file for it.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::os::unix::fs::{MetadataExt, chown};
use std::path::{Path, PathBuf};

use saltire_config::{MinionConfig, disk};
use saltire_value::{Map, Value, map, yaml};
use serde::{Deserialize, Serialize};

use super::Status;

/// What the `schedule` functions ask of the daemon.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    /// The answer is a [`View`].
    View,
    Edit {
        edit: Edit,
        persist: bool,
    },
    Run(String),
}

#[derive(Default, Serialize, Deserialize)]
pub struct View {
    pub own: Map,
    pub pillar: Map,
    /// `None` if no daemon is running.
    pub statuses: Option<BTreeMap<String, Status>>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Edit {
    /// Adds or replaces entries, and keys that apply to all of them.
    Put(Map),
    Delete(String),
    /// Sets keys of an entry. A list is added to the one that is there.
    Amend(String, Map),
}

impl Edit {
    pub fn apply(self, schedule: &mut Map) -> Result<(), String> {
        match self {
            Self::Put(entries) => schedule.extend(entries),
            Self::Delete(name) => _ = schedule.remove(&name),
            Self::Amend(name, keys) => {
                let entry = schedule.get_mut(name.as_str()).and_then(Value::as_map_mut);
                let entry = entry.ok_or_else(|| format!("Job {name} does not exist."))?;
                for (key, value) in keys {
                    match (entry.entry(key).or_default(), value) {
                        (Value::List(items), Value::List(more)) => items.extend(more),
                        (held, value) => *held = value,
                    }
                }
            }
        }
        Ok(())
    }
}

/// The `schedule`, the `whens` or the `beacons` of a pillar, or of the grains.
pub fn section(data: &Map, key: &str) -> Map {
    match data.get(key) {
        Some(Value::Map(section)) => section.clone(),
        Some(other) if other.is_truthy() => {
            tracing::error!("`{key}` is ignored: it must be a dict, not {}", other.type_name());
            Map::new()
        }
        _ => Map::new(),
    }
}

/// The names that `when` may use for times.
pub fn whens(pillar: &Map, grains: &Map) -> Map {
    section(grains, "whens").into_iter().chain(section(pillar, "whens")).collect()
}

/// `minion.d`, unless `default_include` names another.
pub fn folder(config: &MinionConfig) -> PathBuf {
    let included = config.default_include.first().and_then(|it| Path::new(it).parent());
    config.config_dir.join(included.unwrap_or(Path::new("minion.d")))
}

pub fn file(config: &MinionConfig) -> PathBuf {
    folder(config).join("_schedule.conf")
}

/// The `schedule` of one config file, if there is such a file.
pub fn read(path: &Path) -> io::Result<Option<Map>> {
    let Some(text) = disk::read_text(path)? else { return Ok(None) };
    let document = yaml::load(&text).map_err(|it| disk::at(path)(io::Error::other(it)))?;
    Ok(Some(section(&document.into_map().unwrap_or_default(), "schedule")))
}

pub fn save(config: &MinionConfig, schedule: &Map) -> io::Result<()> {
    let (folder, path) = (folder(config), file(config));
    disk::make_folder(&folder, 0o755)?;
    let old = fs::metadata(&path).ok();
    // Arguments may be secret.
    let mode = old.as_ref().map_or(0o600, |old| old.mode() & 0o777);
    let format = yaml::Format { layout: yaml::Layout::FlowLeaves, ..Default::default() };
    let text = yaml::dump_with(&map! { "schedule" => schedule.clone() }.into(), &format);
    disk::write(&path, text.as_bytes(), mode)?;
    // Root may be writing for a daemon that is not root. Anybody else cannot, and need not.
    if let Some(owner) = old.or_else(|| fs::metadata(&folder).ok()) {
        chown(&path, Some(owner.uid()), Some(owner.gid())).ok();
    }
    Ok(())
}
