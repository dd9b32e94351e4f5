//! The `salt://` namespace.

mod client;
pub(crate) mod diff;
mod digest;
mod gzip;
mod replace;
mod roots;

use std::io::Write;
use std::path::{Component, Path, PathBuf};

use saltire_value::Map;

pub(crate) use self::client::{Client, Source, hash_file};
pub(crate) use self::digest::hash_of;
pub use self::gzip::{gunzip, gzip};
pub(crate) use self::replace::replace;
pub(crate) use self::roots::ANY_ENVIRONMENT;
pub use self::roots::{Chunk, Found, Roots};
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

    /// The same, with gzip at `level` on the way, unless that is 0. A local server has no need.
    fn fetch_compressed(
        &self,
        saltenv: &str,
        path: &str,
        _level: u32,
        out: &mut dyn Write,
    ) -> Result<bool> {
        self.fetch(saltenv, path, out)
    }
}

/// Takes `.` and `..` out of an absolute path, without asking the file system.
fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            normal.pop();
        } else {
            normal.push(component);
        }
    }
    normal
}
