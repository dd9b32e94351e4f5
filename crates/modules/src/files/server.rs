//! What is served under `salt://`: the backends of `fileserver_backend`, of which the first wins.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::sync::Arc;

use saltire_config::{Backend, CommonConfig, MinionConfig};
use saltire_value::{Map, python};

use super::gitfs::Gitfs;
use super::{FileHash, Files, Found, Listing, Roots};
use crate::Result;

/// Serves any number of threads.
#[derive(Clone)]
pub struct FileServer {
    backends: Vec<Backend>,
    roots: Arc<Roots>,
    gitfs: Gitfs,
}

impl FileServer {
    /// A master's, which keeps its copies of git remotes fresh by other means.
    pub fn new(config: &CommonConfig) -> Self {
        Self::with(config, false)
    }

    /// For one job that reads this host's files. On a minion, it fetches when it is first used.
    pub fn for_job(config: &MinionConfig) -> Self {
        Self::with(config, !config.is_on_master()).pinned()
    }

    fn with(config: &CommonConfig, fetches: bool) -> Self {
        let (backends, roots) = (config.fileserver_backend.clone(), Arc::new(Roots::new(config)));
        Self { backends, roots, gitfs: Gitfs::new(config, fetches) }
    }

    /// The same, but it goes on serving the commits that it first serves.
    #[must_use]
    pub fn pinned(&self) -> Self {
        let (backends, roots) = (self.backends.clone(), Arc::clone(&self.roots));
        Self { backends, roots, gitfs: self.gitfs.pinned() }
    }

    /// The same, with only these backends.
    #[must_use]
    pub fn limited_to(self, backends: Vec<Backend>) -> Self {
        Self { backends, ..self }
    }

    pub fn find(&self, saltenv: &str, path: &str) -> Result<Option<(Backend, Found)>> {
        for backend in &self.backends {
            let found = match backend {
                Backend::Roots => self.roots.find(saltenv, path),
                Backend::Gitfs => self.gitfs.find(saltenv, path)?,
            };
            if let Some(found) = found {
                return Ok(Some((*backend, found)));
            }
        }
        Ok(None)
    }

    pub fn hash_of(&self, found: &Found) -> Result<FileHash> {
        self.roots.hash_of(found)
    }

    /// The sorted union of what each backend gives.
    fn gather(&self, each: impl Fn(Backend) -> Result<Vec<String>>) -> Result<Vec<String>> {
        let mut all = BTreeSet::new();
        for backend in &self.backends {
            all.extend(each(*backend)?);
        }
        Ok(all.into_iter().collect())
    }
}

impl Files for FileServer {
    fn environments(&self) -> Result<Vec<String>> {
        self.gather(|backend| match backend {
            Backend::Roots => self.roots.environments(),
            Backend::Gitfs => self.gitfs.environments(),
        })
    }

    fn list(&self, listing: Listing, saltenv: &str, prefix: &str) -> Result<Vec<String>> {
        self.gather(|backend| match backend {
            Backend::Roots => self.roots.list(listing, saltenv, prefix),
            Backend::Gitfs => self.gitfs.list(listing, saltenv, prefix),
        })
    }

    fn symlinks(&self, saltenv: &str, prefix: &str) -> Result<Map> {
        let mut links = BTreeMap::new();
        for backend in self.backends.iter().rev() {
            match backend {
                Backend::Roots => {
                    let own = self.roots.symlinks(saltenv, prefix)?;
                    links.extend(own.iter().map(|(path, to)| (python::str(path), python::str(to))));
                }
                Backend::Gitfs => links.extend(self.gitfs.symlinks(saltenv, prefix)?),
            }
        }
        Ok(links.into_iter().collect())
    }

    fn hash(&self, saltenv: &str, path: &str) -> Result<Option<FileHash>> {
        self.find(saltenv, path)?.map(|(_, found)| self.hash_of(&found)).transpose()
    }

    fn mode(&self, saltenv: &str, path: &str) -> Result<Option<u32>> {
        Ok(self.find(saltenv, path)?.map(|(_, found)| found.metadata.mode()))
    }

    fn fetch(&self, saltenv: &str, path: &str, out: &mut dyn Write) -> Result<bool> {
        let Some((_, found)) = self.find(saltenv, path)? else { return Ok(false) };
        found.copy_to(out).map(|()| true)
    }
}
