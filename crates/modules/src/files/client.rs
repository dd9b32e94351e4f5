//! Fetching `salt://` files, to the minion's cache or to a place of the caller's choice.

use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use saltire_config::HashType;
use saltire_value::Map;

use super::digest::Hashing;
use super::roots::leads_down;
use super::{FileHash, Listing, Mode, hash_file, normalize, replace};
use crate::{Context, Error, Result};

/// A file that is edited while it is fetched arrives torn, and is fetched again.
const ATTEMPTS: usize = 3;

/// A file on the file server.
pub(crate) struct Source<'a> {
    pub(crate) saltenv: &'a str,
    /// As the server reads it: a `|` in front keeps a `?` from starting a query.
    pub(crate) path: String,
}

impl Source<'_> {
    pub(super) fn rel(&self) -> &str {
        match self.path.strip_prefix('|') {
            Some(literal) => literal,
            None => self.path.split('?').next().unwrap_or_default(),
        }
    }
}

pub(crate) struct Client<'a> {
    pub(super) context: &'a Context,
    /// For URLs that name none.
    pub(crate) saltenv: String,
    /// How hard the server is asked to compress; 0 is not at all.
    pub(crate) gzip: u32,
}

impl<'a> Client<'a> {
    pub(crate) fn new(context: &'a Context, saltenv: Option<String>) -> Self {
        let mut choices = [saltenv, context.config.saltenv.clone()].into_iter().flatten();
        let saltenv = choices.find(|name| !name.is_empty()).unwrap_or_else(|| "base".to_owned());
        Self { context, saltenv, gzip: 0 }
    }

    /// `None` if `url` is not a `salt://` one.
    pub(crate) fn locate<'s>(&'s self, url: &'s str) -> Option<Source<'s>> {
        let resource = url.strip_prefix("salt://")?;
        let (path, saltenv) = match resource.split_once("?env=") {
            // The keyword was withdrawn long ago, and Salt drops it.
            Some((path, _)) => (path, ""),
            None => resource.split_once("?saltenv=").unwrap_or((resource, "")),
        };
        let saltenv = if saltenv.is_empty() { &self.saltenv } else { saltenv };
        Some(Source { saltenv, path: path.trim_start_matches('/').to_owned() })
    }

    /// The file that a listing named.
    pub(crate) fn listed(&self, name: &str) -> Source<'_> {
        let path = if name.contains(['?', '|']) { format!("|./{name}") } else { name.to_owned() };
        Source { saltenv: &self.saltenv, path }
    }

    /// What lies under `folder`, by names that are safe to put under a local one.
    pub(crate) fn list_under(&self, listing: Listing, folder: &str) -> Result<Vec<String>> {
        let mut names = self.context.services.files.list(listing, &self.saltenv, folder)?;
        names.retain(|name| name.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/')));
        match names.iter().find(|name| !leads_down(name)) {
            Some(name) => {
                Err(Error::Execution(format!("The file server listed an unsafe path: {name:?}")))
            }
            None => Ok(names),
        }
    }

    pub(crate) fn has_folder(&self, folder: &str) -> Result<bool> {
        let folders = self.context.services.files.list(Listing::Dirs, &self.saltenv, folder)?;
        Ok(folders.iter().any(|listed| listed == folder))
    }

    /// The links under `folder`, and where they point.
    pub(crate) fn symlinks(&self, folder: &str) -> Result<Map> {
        self.context.services.files.symlinks(&self.saltenv, &format!("{folder}/"))
    }

    pub(crate) fn hash(&self, source: &Source) -> Result<Option<FileHash>> {
        self.context.services.files.hash(source.saltenv, &source.path)
    }

    /// The permission bits that a file has on the server.
    pub(crate) fn mode(&self, source: &Source) -> Result<Option<Mode>> {
        Ok(self.context.services.files.mode(source.saltenv, &source.path)?.map(Mode::of))
    }

    pub(crate) fn cache_source(&self, source: &Source) -> Result<Option<PathBuf>> {
        self.hash(source)?.map_or(Ok(None), |hash| self.cache_hashed(source, hash))
    }

    /// The same, for a file whose hash the server has just given.
    pub(crate) fn cache_hashed(&self, source: &Source, hash: FileHash) -> Result<Option<PathBuf>> {
        let dest = self.cache_path(source)?;
        let is_held = |kind| hash_file(kind, &dest).is_ok_and(|held| held.hsum == hash.hsum);
        if hash.hash_type.parse().is_ok_and(is_held) {
            return Ok(Some(dest));
        }
        self.make_cache_folder(dest.parent().unwrap_or(&dest))?;
        if dest.is_dir() {
            fs::remove_dir_all(&dest).map_err(Error::on(&dest))?;
        }
        Ok(self.download(source, hash, &dest)?.then_some(dest))
    }

    /// Where Salt keeps a file: `<cachedir>/files/<saltenv>/<path>`.
    pub(crate) fn cache_path(&self, source: &Source) -> Result<PathBuf> {
        let rel = format!("{}/{}", source.saltenv, source.rel());
        let parts: Vec<_> = rel.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
        if parts.contains(&"..") {
            return Err(Error::Invocation(format!("'{rel}' would lie outside the cache")));
        }
        Ok(self.cache_root().join(parts.join("/")))
    }

    fn cache_root(&self) -> PathBuf {
        normalize(&self.context.config.cachedir.join("files"))
    }

    /// A cached file stands in the way if the server has since put a folder in its place.
    pub(crate) fn make_cache_folder(&self, folder: &Path) -> Result<()> {
        let root = self.cache_root();
        let make = || {
            let mut within = folder.ancestors().take_while(|path| path.starts_with(&root));
            within.find(|path| path.is_file()).map(fs::remove_file).transpose()?;
            DirBuilder::new().recursive(true).mode(0o700).create(folder)
        };
        make().map_err(Error::on(folder))
    }

    /// Brings `dest` up to date. `false` if the server turns out to have the file no longer.
    pub(crate) fn download(
        &self,
        source: &Source,
        mut expected: FileHash,
        dest: &Path,
    ) -> Result<bool> {
        let Source { saltenv, path } = source;
        let mut attempts = 1..=ATTEMPTS;
        loop {
            let hash_type: HashType =
                expected.hash_type.parse().map_err(Error::during("The file server's hash_type"))?;
            if dest.is_file()
                && hash_file(hash_type, dest).is_ok_and(|held| held.hsum == expected.hsum)
            {
                return Ok(true);
            }
            let mut is_torn = false;
            let result = replace(dest, None, |file| {
                let mut hashing = Hashing::new(hash_type, file);
                let found = self.context.services.files.fetch_compressed(
                    saltenv,
                    path,
                    self.gzip,
                    &mut hashing,
                )?;
                is_torn = !found || hashing.finish().hsum != expected.hsum;
                if is_torn {
                    return Err(Error::Execution(format!(
                        "salt://{path} does not match its hash, so {} is left as it was",
                        dest.display()
                    )));
                }
                Ok(())
            });
            if !is_torn || attempts.next() == Some(ATTEMPTS) {
                return result.map(|()| true);
            }
            self.context.services.files.forget();
            let Some(latest) = self.hash(source)? else { return Ok(false) };
            expected = latest;
        }
    }
}
