//! Changing the `grains` file.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use saltire_value::merge::equal_in_python;
use saltire_value::traverse::{self, DEFAULT_DELIMITER};
use saltire_value::{MAX_DEPTH, Map, Value, map, python, yaml};

use crate::execution::lookup::salt_exception;
use crate::files::replace;
use crate::function::one_or_many;
use crate::grains::statics;
use crate::{Context, Error, Result, function};

/// Sets the grain `key` in the `grains` file. With `destructive=True`, `None` removes it.
///
///     salt 'web*' grains.setval roles '[web, cache]'
#[function(outputter = "nested")]
pub(super) fn setval(
    context: &Context,
    key: Value,
    val: Value,
    #[default(false)] destructive: bool,
    #[default(true)] refresh_pillar: bool,
) -> Result<Map> {
    setvals(context, map! { key => val }.into(), destructive, refresh_pillar)
}

/// Does `grains.setval` for each entry of the dict `grains`.
#[function]
pub(super) fn setvals(
    context: &Context,
    grains: Value,
    #[default(false)] destructive: bool,
    #[default(true)] refresh_pillar: bool,
) -> Result<Map> {
    let grains =
        grains.into_map().ok_or_else(|| salt_exception("setvals grains must be a dictionary."))?;
    if !refresh_pillar {
        tracing::warn!("refresh_pillar=False is not supported: changed grains get a fresh pillar");
    }
    Edit::begin(context)?.commit(grains, destructive)
}

/// Adds `val`, or its items, to the list at the path `key`. `convert` makes a list of what is not.
#[function]
pub(super) fn append(
    context: &Context,
    key: String,
    val: Value,
    #[default(false)] convert: bool,
    #[default(DEFAULT_DELIMITER)] delimiter: String,
) -> Result<Value> {
    let edit = Edit::begin(context)?;
    let path = GrainPath::new(edit.grains()?, &key, &delimiter)?;
    let mut items = match path.get(&key).cloned() {
        Some(Value::List(items)) => items,
        Some(Value::Null) if convert => Vec::new(),
        Some(other) if convert => vec![other],
        Some(_) => return Ok(not_a_list(context, &key)),
        None => Vec::new(),
    };
    if items.iter().any(|item| equal_in_python(item, &val)) {
        return Ok(format!("The val {} was already in the list {key}", python::str(&val)).into());
    }
    items.extend_from_slice(one_or_many(&val));
    Ok(edit.commit(path.with_list(items)?, false)?.into())
}

/// Takes `val` out of the list at the path `key`.
#[function]
pub(super) fn remove(
    context: &Context,
    key: String,
    val: Value,
    #[default(DEFAULT_DELIMITER)] delimiter: String,
) -> Result<Value> {
    let edit = Edit::begin(context)?;
    let path = GrainPath::new(edit.grains()?, &key, &delimiter)?;
    let mut items = match path.get(&key) {
        Some(Value::List(items)) => items.clone(),
        Some(_) => return Ok(not_a_list(context, &key)),
        None => Vec::new(),
    };
    let Some(place) = items.iter().position(|item| equal_in_python(item, &val)) else {
        return Ok(format!("The val {} was not in the list {key}", python::str(&val)).into());
    };
    items.remove(place);
    Ok(edit.commit(path.with_list(items)?, false)?.into())
}

fn not_a_list(context: &Context, key: &str) -> Value {
    context.set_retcode(1);
    format!("The key {key} is not a valid list").into()
}

/// Sets the grain at the path `key`. Replacing a dict or a list, or by one, needs `force=True`.
///
///     salt '*' grains.set app:port 8080
#[function]
pub(super) fn set(
    context: &Context,
    key: String,
    #[default("")] val: Value,
    #[default(false)] force: bool,
    #[default(false)] destructive: bool,
    #[default(DEFAULT_DELIMITER)] delimiter: String,
) -> Result<Map> {
    let report = |comment: &str, changes: Map, result: bool| map! { "comment" => comment, "changes" => changes, "result" => result };
    let edit = Edit::begin(context)?;
    let path = GrainPath::new(edit.grains()?, &key, &delimiter)?;
    let deletes = destructive && val.is_null();
    if !deletes && path.get(&key).is_some_and(|old| equal_in_python(old, &val)) {
        return Ok(report("Grain is already set", Map::new(), true));
    }
    Ok(match path.with_value(val, force, deletes) {
        Ok(changes) => report("", edit.commit(changes, destructive)?, true),
        Err(conflict) => {
            report(&format!("{conflict}. Use 'force=True' to overwrite."), Map::new(), false)
        }
    })
}

/// Sets the grain at the path `key` to `None`, or with `destructive=True` removes it.
#[function]
pub(super) fn delval(
    context: &Context,
    key: String,
    #[default(false)] destructive: bool,
    #[default(false)] force: bool,
) -> Result<Map> {
    set(context, key, Value::Null, force, destructive, DEFAULT_DELIMITER.to_owned())
}

/// Removes the grain at the path `key`. A dict or a list needs `force=True`.
#[function]
pub(super) fn delkey(context: &Context, key: String, #[default(false)] force: bool) -> Result<Map> {
    delval(context, key, true, force)
}

/// The sole right to change the `grains` file, from reading it to announcing the result.
struct Edit<'a> {
    context: &'a Context,
    file: PathBuf,
    _lock: File,
}

impl<'a> Edit<'a> {
    fn begin(context: &'a Context) -> Result<Self> {
        let file = statics::file(&context.config);
        // The file itself is about to be replaced, so the lock is on its folder.
        let folder = file.parent().unwrap_or(&file);
        let lock = File::open(folder).and_then(|lock| lock.lock().map(|()| lock));
        let lock = lock.map_err(Error::on(folder))?;
        Ok(Self { context, file, _lock: lock })
    }

    /// As they are now: another job may have changed them since this one began.
    fn grains(&self) -> Result<Arc<Map>> {
        self.context.collect_grains()
    }

    fn commit(self, changes: Map, destructive: bool) -> Result<Map> {
        let mut stored = statics::read_file(&self.file)?;
        for (name, value) in &changes {
            if destructive && value.is_null() {
                stored.shift_remove(name);
            } else {
                stored.insert(name.clone(), value.clone());
            }
        }
        let text = yaml::dump(&stored.into());
        // The minion could not start again with a file that it cannot read.
        yaml::load(&text).map_err(Error::during("These grains cannot be stored"))?;
        replace(&self.file, None, |file| {
            file.write_all(text.as_bytes()).map_err(Error::on(&self.file))
        })?;
        self.context.refresh_grains()?;
        Ok(changes)
    }
}

/// A path into the grains. Changing what is there gives the whole grain that holds it, by name.
struct GrainPath<'a> {
    grains: Arc<Map>,
    key: &'a str,
    delimiter: &'a str,
}

impl<'a> GrainPath<'a> {
    fn new(grains: Arc<Map>, key: &'a str, delimiter: &'a str) -> Result<Self> {
        if delimiter.is_empty() || key.matches(delimiter).count() >= MAX_DEPTH {
            return Err(Error::Invocation(format!(
                "'delimiter' must split 'key' into at most {MAX_DEPTH} parts"
            )));
        }
        Ok(Self { grains, key, delimiter })
    }

    fn get(&self, key: &str) -> Option<&Value> {
        traverse::get(&self.grains, key, self.delimiter)
    }

    /// Works outwards from the path's end. `put` is given each parent's path, the parent, the step
    /// from it, and what is to be there; it returns the new parent.
    fn rebuild<E>(
        &self,
        mut value: Value,
        mut put: impl FnMut(&str, Value, &str, Value) -> Result<Value, E>,
    ) -> Result<Map, E> {
        let mut key = self.key;
        while let Some((above, step)) = key.rsplit_once(self.delimiter) {
            value = put(above, self.get(above).cloned().unwrap_or(Map::new().into()), step, value)?;
            key = above;
        }
        Ok(map! { key => value })
    }

    fn with_list(&self, items: Vec<Value>) -> Result<Map> {
        self.rebuild(items.into(), |above, mut parent, step, value| {
            match &mut parent {
                Value::Map(map) => drop(map.insert(step, value)),
                parent => {
                    let no_room = || Error::Execution(format!("The key {above} is not a dict"));
                    *list_slot(parent, step).ok_or_else(no_room)? = value;
                }
            }
            Ok(parent)
        })
    }

    /// The error describes what only `force` may overwrite.
    fn with_value(&self, value: Value, force: bool, deletes: bool) -> Result<Map, String> {
        let key = self.key;
        let is_complex = |value: &Value| matches!(value, Value::List(_) | Value::Map(_));
        match self.get(key).filter(|old| !force && !old.is_null()) {
            Some(old) if is_complex(old) => {
                return Err(format!("The key '{key}' exists but is a dict or a list"));
            }
            Some(_) if is_complex(&value) => {
                return Err(format!(
                    "The key '{key}' exists and the given value is a dict or a list"
                ));
            }
            _ => {}
        }
        self.rebuild(value, |above, mut parent, step, value| {
            if is_complex(&value)
                && let Some(slot) = list_slot(&mut parent, step).filter(|slot| is_complex(slot))
                && step.parse::<i64>().is_ok()
            {
                *slot = value;
                return Ok(parent);
            }
            match &mut parent {
                Value::Map(map) if deletes && value.is_null() => drop(map.remove(step)),
                Value::Map(map) => drop(map.insert(step, value)),
                Value::List(items) => set_in_list(items, step, &value),
                scalar if force || scalar.as_str() == Some(step) => {
                    *scalar = map! { step => value }.into()
                }
                _ => {
                    return Err(format!(
                        "The key '{above}' value is '{}', which is different from the provided \
                         key '{step}'",
                        python::str(&parent)
                    ));
                }
            }
            Ok(parent)
        })
    }
}

/// What `step` names in a list: a position, or a key of a dict in it.
fn list_slot<'v>(list: &'v mut Value, step: &str) -> Option<&'v mut Value> {
    let Value::List(items) = list else { return None };
    match step.parse::<isize>() {
        Ok(back @ ..0) => items.iter_mut().nth_back(back.unsigned_abs() - 1),
        Ok(place) => items.get_mut(place.unsigned_abs()),
        Err(_) => items.iter_mut().find_map(|item| item.as_map_mut()?.get_mut(step)),
    }
}

/// Salt reads a list as a dict, whose entries are one-entry dicts and bare names.
fn set_in_list(items: &mut Vec<Value>, name: &str, value: &Value) {
    let is_entry = |item: &Value| item.as_str() == Some(name) || item.get(name).is_some();
    if !items.iter().any(is_entry) {
        items.push(name.into());
    }
    for item in items.iter_mut().filter(|item| is_entry(item)) {
        let mut entry = std::mem::take(item).into_map().unwrap_or_default();
        entry.insert(name, value.clone());
        *item = entry.into();
    }
}

#[cfg(test)]
mod tests {
    use std::thread;

    use saltire_value::list;

    use super::*;
    use crate::testing::Minion;

    #[test]
    fn concurrent_jobs_lose_no_change() {
        let minion = Minion::new("");
        thread::scope(|scope| {
            for number in 0..6 {
                let (outside, config) = (&minion.outside, Arc::clone(&minion.context.config));
                scope.spawn(move || {
                    let outcome =
                        outside.job(config).run("grains.append", vec!["a:b".into(), number.into()]);
                    assert!(outcome.success, "{outcome:?}");
                });
            }
        });
        let stored = yaml::load(&minion.read("grains")).unwrap().into_map().unwrap();
        assert_eq!(traverse::get(&stored, "a:b", ":").unwrap().as_list().unwrap().len(), 6);
        let announced = minion.outside.grains.lock().unwrap().clone().unwrap();
        assert_eq!(announced["a"], stored["a"]);
    }

    #[test]
    fn a_change_that_cannot_be_made_fails_and_leaves_the_file() {
        let minion = Minion::new("");
        for (content, name, arg) in [
            ("a: [", "grains.setval", list!["b", 1]),
            ("[precious]", "grains.setval", list!["b", 1]),
            ("a: text", "grains.append", list!["a", 1]),
            ("a: text", "grains.remove", list!["a", 1]),
            ("a: text", "grains.append", list!["a:b", 1]),
            ("a: text", "grains.set", list!["b:".repeat(MAX_DEPTH - 1), list![list![1]]]),
        ] {
            minion.write("grains", content);
            minion.failure(name, arg);
            assert_eq!(minion.read("grains"), content);
        }
    }

    #[test]
    fn a_path_through_a_list_changes_only_its_end() {
        let minion = Minion::new("");
        minion.write("grains", "disks: [{size: 1}]");
        minion.value("grains.set", list!["disks:0:size", 2]);
        assert_eq!(minion.read("grains"), "disks:\n- size: 2\n");
    }
}
