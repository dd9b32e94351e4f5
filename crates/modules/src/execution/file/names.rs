//! Paths as text. Nothing here looks at the disk.

use crate::files::paths;
use crate::function::{Args, Function};
use crate::{Context, Error, Result, function, functions};

pub(super) fn functions() -> Vec<Function<Context>> {
    functions![basename, dirname, join, normpath, pardir]
}

/// Returns what follows the last slash of a path.
#[function(quick)]
fn basename(path: String) -> String {
    paths::split(&path).1.to_owned()
}

/// Returns what comes before the last slash of a path.
#[function(quick)]
fn dirname(path: String) -> String {
    paths::split(&path).0.to_owned()
}

/// Joins the parts of a path with slashes. An absolute part discards those before it.
#[function(quick)]
fn join(args: Args) -> Result<String> {
    if args.0.is_empty() {
        return Err(Error::Signature("join() missing 1 required positional argument: 'a'".into()));
    }
    let mut path = std::path::PathBuf::new();
    for part in &args.0 {
        path.push(part.as_str().ok_or_else(|| {
            Error::Signature(format!("join() takes text, not {}", part.type_name()))
        })?);
    }
    Ok(path.to_string_lossy().into_owned())
}

/// Returns a path without `.`, `..` and repeated slashes.
#[function(quick)]
fn normpath(path: String) -> String {
    paths::tidy(&path)
}

/// Returns `..`, the name of a parent folder.
#[function(quick)]
fn pardir() -> &'static str {
    ".."
}
