//! Asking what the state tree holds.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use saltire_value::{Value, python};

use crate::files::{Listing, normalize};
use crate::{Context, Error, Result, function};

/// Each environment's files, or its folders, as first listed.
#[derive(Default)]
struct Listings(RefCell<HashMap<(String, bool), HashSet<String>>>);

fn is_listed(context: &Context, listing: Listing, path: &str, saltenv: &str) -> Result<bool> {
    let (known, key) =
        (context.memo::<Listings>(), (saltenv.into(), matches!(listing, Listing::Files)));
    if let Some(paths) = known.0.borrow().get(&key) {
        return Ok(paths.contains(path));
    }
    let paths = HashSet::from_iter(context.services.files.list(listing, saltenv, "")?);
    Ok(known.0.borrow_mut().entry(key).or_insert(paths).contains(path))
}

/// Whether the state tree has a file at `path`.
#[function]
pub(super) fn file_exists(
    context: &Context,
    path: String,
    #[default("base")] saltenv: String,
) -> Result<bool> {
    is_listed(context, Listing::Files, &path, &saltenv)
}

/// Whether the state tree has a folder at `path`.
#[function]
pub(super) fn dir_exists(
    context: &Context,
    path: String,
    #[default("base")] saltenv: String,
) -> Result<bool> {
    is_listed(context, Listing::Dirs, &path, &saltenv)
}

/// Whether the state tree has a file or a folder at `path`.
#[function]
pub(super) fn path_exists(
    context: &Context,
    path: String,
    #[default("base")] saltenv: String,
) -> Result<bool> {
    Ok(is_listed(context, Listing::Files, &path, &saltenv)?
        || is_listed(context, Listing::Dirs, &path, &saltenv)?)
}

/// The path of the first of `filenames` in the tree's folder `startpath`, or in the nearest above it.
///
///     salt '*' slsutil.findup nginx/config/sites map.jinja
#[function]
pub(super) fn findup(
    context: &Context,
    startpath: Option<String>,
    filenames: Value,
    #[default("base")] saltenv: String,
) -> Result<String> {
    let exists = |path: &str| path_exists(context, path.to_owned(), saltenv.clone());
    let start = normalize(startpath.unwrap_or_default().as_ref());
    if !start.as_os_str().is_empty() && !exists(&start.to_string_lossy())? {
        let message = format!("Starting path not found in the state tree: {}", start.display());
        return Err(Error::Invocation(message));
    }
    let names = match filenames {
        Value::Str(name) => vec![name],
        Value::List(names) => names.iter().map(python::str).collect(),
        _ => {
            let message = "Filenames argument must be a string or list of strings";
            return Err(Error::Invocation(message.to_owned()));
        }
    };
    for path in start.ancestors().flat_map(|folder| names.iter().map(|name| folder.join(name))) {
        let path = normalize(&path).to_string_lossy().into_owned();
        if exists(&path)? {
            return Ok(path);
        }
    }
    Err(Error::Execution("File pattern(s) not found in path ancestry".to_owned()))
}
