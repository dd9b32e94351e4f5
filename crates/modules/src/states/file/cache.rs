//! `file.cached` and `file.not_cached`.

use std::fs;
use std::path::Path;

use saltire_value::map;

use super::arguments::{REFUSED, finish};
use crate::error::fail;
use crate::files::{Checksum, Origin, Verification, expand_user, paths, redact};
use crate::function::Kwargs;
use crate::states::{Report, State};
use crate::{Error, Result, function};

/// Fetches the URL `name` to the minion's cache. One on the web needs `source_hash`, `use_etag` or
/// `skip_verify`, as in `file.managed`.
#[function(refuses = REFUSED)]
fn cached(state: &State, name: String, trust: Verification, kwargs: Kwargs) -> Result<Report> {
    finish(kwargs);
    let (client, shown) = (state.client(), redact(&name));
    let has_hash = trust.source_hash.as_ref().is_some_and(|hash| !hash.is_empty());
    if Origin::of(&name) == Origin::Web && !(has_hash || trust.skip_verify || trust.use_etag) {
        return fail(format!(
            "Unable to verify upstream hash of source file {shown}, please set source_hash or set \
             skip_verify or use_etag to True"
        ));
    }
    let (expected, held) = (client.expected(&name, "", &trust)?, client.cached(&name));
    if state.test {
        return Ok(Report::pending(match (&held, &expected) {
            (None, _) => format!("File will be cached: {shown}"),
            (Some(_), None) => format!("No hash found. File will be cached: {shown}"),
            (Some(copy), Some(hash)) if hash.is_of(copy) => format!("File already cached: {shown}"),
            (Some(_), Some(_)) => format!("Hashes don't match.\nFile will be cached: {shown}"),
        }));
    }
    if let Origin::Local(path) = Origin::of(&name) {
        return check_local(&paths::real(expand_user(path)), expected);
    }
    let kind = expected.as_ref().map_or(state.config.hash_type, |expected| expected.kind);
    let hash = |path: &Path| Checksum::of(kind, path).map(|hash| hash.hex).map_err(Error::on(path));
    let old = held.as_deref().map(hash).transpose()?;
    let Some(copy) = client.cache_with(&name, &trust.download(expected.as_ref()))? else {
        return fail(format!("Failed to cache {shown}, check minion log for more information"));
    };
    let (new, copy) = (hash(&copy)?, copy.display());
    let mut report = match expected.map(|expected| expected.hex) {
        None => Report::success(format!("File is cached to {copy}")),
        Some(hex) if hex == new => {
            Report::success(format!("File is already cached to {copy} with hash {new}"))
        }
        Some(hex) => Report::failure(format!(
            "File is cached to {copy}, but the hash ({new}) does not match the specified hash ({hex})"
        )),
    };
    if old.as_ref() != Some(&new) {
        report.changes.insert("hash", map! { "old" => old, "new" => new });
    }
    Ok(report)
}

fn check_local(path: &Path, expected: Option<Checksum>) -> Result<Report> {
    let present = format!("File {} is present on the minion", path.display());
    if !path.exists() {
        return fail(format!("File {} is not present on the minion", path.display()));
    }
    let Some(Checksum { kind, hex }) = expected else { return Ok(Report::success(present)) };
    match Checksum::of(kind, path).map_err(Error::on(path))?.hex {
        actual if actual == hex => Ok(Report::success(format!("{present} and has hash {hex}"))),
        actual => fail(format!(
            "{present}, but the hash ({actual}) does not match the specified hash ({hex})"
        )),
    }
}

/// Removes the copy of the URL `name` from the minion's cache.
#[function]
fn not_cached(state: &State, name: String) -> Result<Report> {
    if let Origin::Local(path) = Origin::of(&name) {
        let path = paths::real(expand_user(path));
        return Ok(Report::success(format!(
            "File {} is a local path, no action taken",
            path.display()
        )));
    }
    let Some(copy) = state.client().cached(&name) else {
        return Ok(Report::success(format!("{} is not cached", redact(&name))));
    };
    let report = if state.test {
        Report::pending(format!("{} would be deleted", copy.display()))
    } else {
        fs::remove_file(&copy)
            .map_err(Error::during(format!("Failed to delete {}", copy.display())))?;
        Report::success(format!("{} was deleted", copy.display()))
    };
    Ok(report.with_changes(map! { "deleted" => true }))
}
