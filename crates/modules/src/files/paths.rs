//! Paths as text, by the rules of Python's `os.path`.

use std::fs;
use std::path::{Component, Path, PathBuf};

use super::replace::MAX_LINKS;
use crate::{Error, Result};

/// The folder and the last name. A path that ends in a slash has an empty last name.
pub(crate) fn split(path: &str) -> (&str, &str) {
    let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
    let trimmed = folder.trim_end_matches('/');
    (if trimmed.is_empty() { folder } else { trimmed }, name)
}

/// Without `.`, `..` and repeated slashes, other than exactly two at the start.
pub(crate) fn tidy(path: &str) -> String {
    let root = match path.as_bytes() {
        [b'/', b'/', b'/', ..] => "/",
        [b'/', b'/', ..] => "//",
        [b'/', ..] => "/",
        _ => "",
    };
    let mut names = Vec::new();
    for name in path.split('/').filter(|name| !matches!(*name, "" | ".")) {
        let undoes = name == ".." && names.pop_if(|last| *last != "..").is_some();
        if !undoes && (name != ".." || root.is_empty()) {
            names.push(name);
        }
    }
    if root.is_empty() && names.is_empty() {
        ".".into()
    } else {
        root.to_owned() + &names.join("/")
    }
}

/// Whether a link that holds `held` says the same as `wanted`.
pub(crate) fn is_same_target(held: &Path, wanted: &str) -> bool {
    held.to_str().is_some_and(|held| tidy(held) == tidy(wanted))
}

/// The absolute path with every link followed, as far as it exists.
pub(crate) fn real(path: impl AsRef<Path>) -> PathBuf {
    let path = path.as_ref();
    let start = if path.is_absolute() { None } else { std::env::current_dir().ok() };
    let (mut resolved, mut links) = (start.unwrap_or_default(), 0);
    resolve(path, &mut resolved, &mut links);
    resolved
}

fn resolve(path: &Path, resolved: &mut PathBuf, links: &mut usize) {
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(resolved.pop()),
            name => match fs::read_link(resolved.join(name)) {
                Ok(target) if *links < MAX_LINKS => {
                    *links += 1;
                    resolve(&target, resolved, links);
                }
                _ => resolved.push(name),
            },
        }
    }
}

/// The existing paths that a pattern matches, in the disk's order.
pub(crate) fn glob(pattern: &str) -> Result<Vec<PathBuf>> {
    if !pattern.contains(['*', '?', '[']) {
        return Ok(Vec::from_iter(fs::symlink_metadata(pattern).ok().map(|_| pattern.into())));
    }
    let found = saltire_config::glob(Path::new(""), Path::new(pattern));
    let found = found.map_err(|error| Error::Execution(error.to_string()))?;
    Ok(match pattern.ends_with('/') {
        true => found.iter().filter(|path| path.is_dir()).map(|path| path.join("")).collect(),
        false => found,
    })
}

/// Puts the environment's values in place of `$NAME` and `${NAME}`, where it has any.
pub(crate) fn expand_variables(path: &str) -> String {
    let mut pieces = path.split('$');
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |done, piece| {
        let braced = piece.strip_prefix('{').and_then(|rest| rest.split_once('}'));
        let end = piece.find(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
        let (name, rest) = braced.unwrap_or(piece.split_at(end.unwrap_or(piece.len())));
        match saltire_config::environment::get(name).and_then(|value| value.into_string().ok()) {
            Some(value) => format!("{done}{value}{rest}"),
            None => format!("{done}${piece}"),
        }
    })
}
