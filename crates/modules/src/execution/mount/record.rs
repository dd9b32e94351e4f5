//! The options that each mount was last given, since the kernel does not show them all. The file is
//! the one that Salt keeps.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use saltire_value::{Map, Value, map, yaml};

use crate::files::replace;
use crate::{Context, Error, Result};

fn path(context: &Context) -> PathBuf {
    context.config.cachedir.join("mounts")
}

/// It is only a cache, so one that cannot be read is empty.
fn all(context: &Context) -> Map {
    let cache = fs::read_to_string(path(context)).ok().and_then(|text| yaml::load(&text).ok());
    cache.and_then(|cache| cache.get("mounts")?.as_map().cloned()).unwrap_or_default()
}

pub(crate) fn read(context: &Context, point: &str) -> Option<Value> {
    all(context).remove(point)
}

/// `None` forgets the mount.
pub(crate) fn write(context: &Context, point: &str, entry: Option<Value>) -> Result<()> {
    static ONE_WRITER: Mutex<()> = Mutex::new(());
    let _turn = ONE_WRITER.lock().unwrap_or_else(PoisonError::into_inner);
    let mut mounts = all(context);
    if mounts.remove(point) == entry {
        return Ok(());
    }
    mounts.extend(entry.map(|entry| (point.into(), entry)));
    let (path, text) = (path(context), yaml::dump(&map! { "mounts" => mounts }.into()));
    let folder = &context.config.cachedir;
    fs::create_dir_all(folder).map_err(Error::on(folder))?;
    // Options may hold a password.
    replace(&path, Some(0o600), |file| file.write_all(text.as_bytes()).map_err(Error::on(&path)))
}
