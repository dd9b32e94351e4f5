//! Files: the `salt://` namespace and other sources, and writing, owning and comparing local ones.

mod account;
mod backup;
mod checksum;
mod client;
pub(crate) mod diff;
mod digest;
pub(crate) mod edit;
pub(crate) mod encoding;
mod flags;
mod gitfs;
mod gzip;
mod http;
pub(crate) mod paths;
mod permissions;
mod replace;
mod roots;
mod selection;
pub(crate) mod serializers;
mod server;
mod source;
mod template;
mod times;
pub(crate) mod tree;
mod url;
mod web;

use std::io::Write;
use std::path::{Component, Path, PathBuf};

use saltire_value::Map;

pub(crate) use self::account::{Account, expand_user};
pub(crate) use self::backup::back_up;
pub(crate) use self::checksum::{Checksum, Names, verify};
pub(crate) use self::client::{Client, Source};
pub use self::diff::unified_lines;
pub(crate) use self::digest::hash_file;
pub use self::digest::hash_of;
pub(crate) use self::flags::Flags;
pub use self::gzip::{gunzip, gzip};
pub(crate) use self::http::Http;
pub(crate) use self::permissions::{Entry, Mode, Permissions, kind, make_folders, private_folder};
pub(crate) use self::replace::{MAX_LINKS, install, put_in_place, replace};
pub use self::roots::{ANY_ENVIRONMENT, Chunk, Found, Roots, leads_down};
pub(crate) use self::selection::Selection;
pub use self::serializers::check_serializer;
pub use self::server::FileServer;
pub(crate) use self::source::Verification;
pub use self::source::check_source;
pub(crate) use self::times::Times;
pub(crate) use self::url::Origin;
pub use self::url::redact;
pub(crate) use self::web::Download;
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

/// A file server: the master's, or this host's own.
pub trait Files {
    fn environments(&self) -> Result<Vec<String>>;

    /// Sorted relative paths that start with `prefix`.
    fn list(&self, listing: Listing, saltenv: &str, prefix: &str) -> Result<Vec<String>>;

    /// Each link that starts with `prefix`, and where it points.
    fn symlinks(&self, saltenv: &str, prefix: &str) -> Result<Map>;

    /// `None` if there is no such file.
    fn hash(&self, saltenv: &str, path: &str) -> Result<Option<FileHash>>;

    /// A file's `st_mode`, if there is such a file and the server knows.
    fn mode(&self, saltenv: &str, path: &str) -> Result<Option<u32>>;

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

    /// Says that the files may have changed just now. A server far away is asked ahead of need.
    fn forget(&self) {}
}

/// Takes `.` and `..` out of an absolute path, without asking the file system.
pub(crate) fn normalize(path: &Path) -> PathBuf {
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
