//! The driver `yaml`: the profile's `files`, merged. A key is a path, with colons.

use std::path::Path;

use saltire_value::merge::{self, Lists};
use saltire_value::traverse::{self, DEFAULT_DELIMITER};
use saltire_value::{Map, Value, python, yaml};

use super::{Profile, Result, cause};
use crate::disk;

pub(super) fn get(profile: &Profile, key: &str) -> Result<Option<Value>> {
    let settings = profile.settings;
    if settings.get("gpg").is_some_and(Value::is_truthy) {
        return Err("Saltire does not support 'gpg' in an sdb profile".into());
    }
    let merging = |name| settings.get("merge")?.get(name);
    let lists = if merging("merge_lists").is_some_and(Value::is_truthy) {
        Lists::Merge
    } else {
        Lists::Replace
    };
    let (overwrites, lists) = match merging("strategy").map(python::str).as_deref() {
        None | Some("smart" | "recurse") => (false, lists),
        Some("none") => (false, Lists::Replace),
        Some("overwrite") => (true, lists),
        Some(other) => {
            return Err(format!("Saltire does not support the merge strategy '{other}'"));
        }
    };
    let files = settings.get("files").and_then(Value::as_list).ok_or("'files' must be a list")?;
    let mut all = Map::new();
    for file in files.iter().map(python::str) {
        let data = load(&file)?;
        if overwrites {
            all.extend(data);
        } else {
            merge::update(&mut all, data, lists);
        }
    }
    Ok(traverse::get(&all, key, DEFAULT_DELIMITER).cloned())
}

fn load(file: &str) -> Result<Map> {
    let Some(text) = disk::read_text(Path::new(file)).map_err(cause)? else {
        tracing::error!("The sdb file '{file}' does not exist");
        return Ok(Map::new());
    };
    match yaml::load_foreign(&text).map_err(|it| format!("{file}:{}: {}", it.line, it.cause))? {
        Value::Map(data) => Ok(data),
        Value::Null => Ok(Map::new()),
        other => {
            Err(format!("{file}: expected lines of 'key: value', not a {}", other.type_name()))
        }
    }
}
