//! The `salt://` namespace.

use std::io::Write;

use saltire_value::Map;

use crate::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Listing {
    Files,
    Dirs,
    EmptyDirs,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileHash {
    pub hash_type: String,
    pub hsum: String,
}

/// A file server: the master's, or the local `file_roots`.
pub trait Files {
    fn environments(&self) -> Result<Vec<String>>;

    /// Sorted relative paths that start with `prefix`.
    fn list(&self, listing: Listing, saltenv: &str, prefix: &str) -> Result<Vec<String>>;

    /// Each link that starts with `prefix`, and where it points.
    fn symlinks(&self, saltenv: &str, prefix: &str) -> Result<Map>;

    /// `None` if there is no such file.
    fn hash(&self, saltenv: &str, path: &str) -> Result<Option<FileHash>>;

    /// Streams a file into `out`, and says whether there was one.
    fn fetch(&self, saltenv: &str, path: &str, out: &mut dyn Write) -> Result<bool>;
}
