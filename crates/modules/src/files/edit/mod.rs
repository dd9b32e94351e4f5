//! Edits within a file, which the `file` states and execution functions share.
//!
//! Each reads a [`Document`], works out the new lines, and saves them unless the run is a dry one.

pub(crate) mod block;
pub(crate) mod comment;
mod document;
pub(crate) mod line;
pub(crate) mod substitution;

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;

use rustix::fs::OFlags;
use saltire_value::{Value, python};

pub(crate) use self::document::{Document, Reading, split_lines};
use crate::files::tree::Pinned;
use crate::{Error, Result};

/// What an edit returns: its diff, or only whether there is one.
fn shown(diff: String, show_changes: bool) -> Value {
    if show_changes { diff.into() } else { (!diff.is_empty()).into() }
}

/// What a `backup` argument adds to the file's name, if it asks for a copy.
fn backup_suffix(backup: &Value) -> Option<String> {
    backup.is_truthy().then(|| python::str(backup))
}

/// Python's `str.lstrip(characters)`.
pub(crate) fn strip_start<'a>(line: &'a str, characters: Option<&str>) -> &'a str {
    match characters {
        Some(characters) => line.trim_start_matches(|first| characters.contains(first)),
        None => line.trim_start_matches(python::is_space),
    }
}

/// Adds whole lines to a file, having ended its last one.
///
/// This writes in place, since another program may have the file open to do the same.
pub(crate) fn append_lines(path: &Path, lines: &str) -> Result<()> {
    let append = || -> io::Result<()> {
        let mut file =
            File::from(Pinned::target(path)?.entry().open(OFlags::RDWR | OFlags::APPEND)?);
        let (length, mut last) = (file.metadata()?.len(), [b'\n']);
        if length > 0 {
            file.read_at(&mut last, length - 1)?;
        }
        let text = [if last == [b'\n'] { "" } else { "\n" }, lines].concat();
        // On a full disk, half a line would otherwise stay.
        file.write_all(text.as_bytes()).inspect_err(|_| drop(file.set_len(length)))
    };
    append().map_err(Error::on(path))
}
