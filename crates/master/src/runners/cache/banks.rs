//! Any data in Salt's `localfs` cache. A bank is a folder, and a key is a msgpack file in it.

use std::fs;
use std::path::{Component, Path, PathBuf};

use saltire_config::disk;
use saltire_modules::{Error, Result, function};
use saltire_value::{Map, Value, msgpack};

use super::accepted;
use crate::runners::Context;
use crate::runners::context::failed;

/// Where the master keeps what is no cache, such as its job store.
const RESERVED: &str = "saltire";

/// The keys and the banks in `bank`.
///
///     salt-run cache.list grains
#[function]
pub(super) fn list(
    context: &Context,
    bank: String,
    cachedir: Option<String>,
) -> Result<Vec<String>> {
    let names = disk::names(&Place::new(context, &bank, cachedir)?.folder).map_err(failed)?;
    let finished = names.iter().filter(|name| !name.starts_with(disk::UNFINISHED_PREFIX));
    let mut keys: Vec<_> =
        finished.map(|it| it.strip_suffix(".p").unwrap_or(it).to_owned()).collect();
    keys.sort();
    Ok(keys)
}

/// What `bank` has under `key`, or else an empty dict.
#[function]
pub(super) fn fetch(
    context: &Context,
    bank: String,
    key: String,
    cachedir: Option<String>,
) -> Result<Value> {
    let read = |path: &Path| {
        let packed = disk::read(path).map_err(failed)?;
        packed.map(|it| msgpack::from_wire(&it).map_err(Error::during(path.display()))).transpose()
    };
    let place = Place::new(context, &bank, cachedir)?;
    let found = match read(&place.file(&key)?)? {
        // A dict that is stored under a key serves as a bank too.
        None => read(&place.folder.with_added_extension("p"))?.and_then(|it| it.get(&key).cloned()),
        found => found,
    };
    Ok(found.unwrap_or_else(|| Map::new().into()))
}

/// Keeps `data` under `key` in `bank`.
#[function]
pub(super) fn store(
    context: &Context,
    bank: String,
    key: String,
    data: Value,
    cachedir: Option<String>,
) -> Result<Value> {
    let place = Place::new(context, &bank, cachedir)?;
    let file = place.file(&key)?;
    disk::make_folder(file.parent().unwrap_or(&place.folder), 0o700).map_err(failed)?;
    disk::write(&file, &msgpack::to_wire(&data), 0o600).map_err(failed)?;
    place.announce(context, Some(&key)).map(|()| Value::Null)
}

/// Removes `key` from `bank`, or without one, the whole bank. Says whether it was there.
#[function]
pub(super) fn flush(
    context: &Context,
    bank: String,
    key: Option<String>,
    cachedir: Option<String>,
) -> Result<bool> {
    let place = Place::new(context, &bank, cachedir)?;
    let removed = match &key {
        Some(key) => disk::remove(&place.file(key)?),
        None if inside(&bank)?.file_name().is_none() => {
            return Err(Error::Invocation("Name a bank: the whole cache cannot be flushed".into()));
        }
        None => disk::if_present(fs::remove_dir_all(&place.folder))
            .map(|removed| removed.is_some())
            .map_err(disk::at(&place.folder)),
    };
    place.announce(context, key.as_deref())?;
    removed.map_err(failed)
}

struct Place {
    folder: PathBuf,
}

impl Place {
    fn new(context: &Context, bank: &str, cachedir: Option<String>) -> Result<Self> {
        if cachedir.is_some() && context.is_granted {
            return Err(Error::Invocation(
                "Only root and the master's user may name a `cachedir`".into(),
            ));
        }
        let root = cachedir.map_or_else(|| context.config.cachedir.clone(), PathBuf::from);
        let folder: PathBuf = root.join(inside(bank)?).components().collect();
        if folder.starts_with(context.config.cachedir.join(RESERVED)) {
            return Err(Error::Invocation(format!(
                "'{RESERVED}' is the job store, and not a bank"
            )));
        }
        Ok(Self { folder })
    }

    fn file(&self, key: &str) -> Result<PathBuf> {
        Ok(self.folder.join(inside(&format!("{key}.p"))?))
    }

    /// Tells a running master of a change to what it matches targets against.
    fn announce(&self, context: &Context, key: Option<&str>) -> Result<()> {
        if !["grains", "pillar"].iter().any(|it| self.folder == context.config.cachedir.join(it)) {
            return Ok(());
        }
        let mut minions = accepted(&context.config)?;
        minions.retain(|id| key.is_none_or(|key| id.as_str() == key));
        context.client().cache_changed(minions).map_err(failed)
    }
}

fn inside(name: &str) -> Result<&Path> {
    let path = Path::new(name);
    if !path.components().all(|it| matches!(it, Component::Normal(_) | Component::CurDir)) {
        return Err(Error::Invocation(format!("'{name}' would lie outside the cache")));
    }
    Ok(path)
}
