//! Listing what lies under one root.

use std::fs;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

pub(super) struct Entry {
    pub(super) path: PathBuf,
    pub(super) rel: String,
    /// A folder, or a link to one. All else, a broken link included, is listed as a file.
    pub(super) is_dir: bool,
    pub(super) is_link: bool,
}

/// Every entry whose relative path starts with `prefix`, in no particular order.
pub(super) fn walk(root: &Path, prefix: &str, follow_links: bool) -> io::Result<Vec<Entry>> {
    let mut entries = Vec::new();
    let mut pending = vec![(root.to_owned(), String::new(), Vec::new())];
    while let Some((folder, folder_rel, mut ancestors)) = pending.pop() {
        let opened = fs::metadata(&folder).and_then(|own| Ok((own, fs::read_dir(&folder)?)));
        let (metadata, children) = match opened {
            Ok(opened) => opened,
            Err(error) if is_out_of_reach(&error) => continue,
            // A listing with a hole in it would have minions clean away files that still exist.
            Err(error) => return Err(error),
        };
        let id = (metadata.dev(), metadata.ino());
        if ancestors.contains(&id) {
            continue;
        }
        ancestors.push(id);
        for child in children {
            let child = child?;
            let (path, kind) = (child.path(), child.file_type()?);
            let Ok(name) = child.file_name().into_string() else {
                tracing::warn!("{} is not served, as its name is not UTF-8", path.display());
                continue;
            };
            let rel = format!("{folder_rel}{name}");
            let is_link = kind.is_symlink();
            let is_dir = kind.is_dir() || (is_link && path.is_dir());
            if is_dir && (follow_links || !is_link) {
                let inside = format!("{rel}/");
                if inside.starts_with(prefix) || prefix.starts_with(&inside) {
                    pending.push((path.clone(), inside, ancestors.clone()));
                }
            }
            if rel.starts_with(prefix) {
                entries.push(Entry { path, rel, is_dir, is_link });
            }
        }
    }
    Ok(entries)
}

fn is_out_of_reach(error: &io::Error) -> bool {
    use io::ErrorKind::{InvalidFilename, InvalidInput, NotADirectory, NotFound, PermissionDenied};
    matches!(
        error.kind(),
        NotFound | NotADirectory | PermissionDenied | InvalidFilename | InvalidInput
    )
}
