//! The ways in which a key is accepted or rejected with nobody looking.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::{fs, io};

use saltire_config::{MasterConfig, disk};
use saltire_protocol::MinionId;
use saltire_value::pattern::{Glob, python_regex};
use saltire_value::{Map, python};

pub fn rejects(config: &MasterConfig, id: &MinionId) -> io::Result<bool> {
    is_listed(config, config.autoreject_file.as_deref(), id)
}

pub fn accepts(config: &MasterConfig, id: &MinionId, grains: Option<&Map>) -> io::Result<bool> {
    Ok(config.auto_accept
        || is_listed(config, config.autosign_file.as_deref(), id)?
        || takes_stub(config, id)?
        || has_listed_grain(config, grains)?)
}

/// A line is an id, a glob, or a regular expression for the whole id.
fn is_listed(config: &MasterConfig, file: Option<&Path>, id: &MinionId) -> io::Result<bool> {
    let Some(file) = file else { return Ok(false) };
    let id = id.as_str();
    let as_regex = |line| {
        python_regex(&format!(r"(?:{line})\Z")).and_then(|it| it.matches_start(id)).unwrap_or(false)
    };
    Ok(lines(config, file)?
        .iter()
        .any(|line| line == id || Glob::new(line).matches(id) || as_regex(line)))
}

/// An empty file named after the id admits it once, for `autosign_timeout`.
fn takes_stub(config: &MasterConfig, id: &MinionId) -> io::Result<bool> {
    let stub = config.pki_dir.join("minions_autosign").join(id.as_str());
    let Some(metadata) = disk::if_present(fs::metadata(&stub))? else { return Ok(false) };
    let age = metadata.modified()?.elapsed().unwrap_or_default();
    Ok(disk::remove(&stub)?
        && (config.autosign_timeout.is_zero() || age <= config.autosign_timeout))
}

fn has_listed_grain(config: &MasterConfig, grains: Option<&Map>) -> io::Result<bool> {
    let (Some(folder), Some(grains)) = (&config.autosign_grains_dir, grains) else {
        return Ok(false);
    };
    // The names come from the folder. A minion's would let it choose which file is read.
    for name in disk::names(folder)? {
        if let Some(value) = grains.get(name.as_str())
            && lines(config, &folder.join(&name))?.contains(&python::str(value))
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The lines that say something. A file that others could have written has none.
fn lines(config: &MasterConfig, file: &Path) -> io::Result<Vec<String>> {
    let Some(metadata) = disk::if_present(fs::metadata(file)).map_err(disk::at(file))? else {
        return Ok(Vec::new());
    };
    let others_write = if config.permissive_pki_access { 0o002 } else { 0o022 };
    if metadata.mode() & others_write != 0 {
        tracing::warn!("Ignoring {}, as others can write to it", file.display());
        return Ok(Vec::new());
    }
    let text = disk::read_text(file)?.unwrap_or_default();
    let lines =
        text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    Ok(lines.map(str::to_owned).collect())
}
