//! Sources on the web, and their copies in the cache.

use std::cell::RefCell;
use std::collections::HashSet;
use std::fs::{self, DirBuilder};
use std::io::Write;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use saltire_config::HashType;

use super::url::{Url, redact};
use super::{Checksum, Client, Http, hash_of, normalize, replace};
use crate::{Error, Result};

/// The longest name that a file system takes.
const MAX_NAME: usize = 255;

/// How to fetch a source from the web.
#[derive(Clone, Copy)]
pub(crate) struct Download<'a> {
    /// A cached copy with this hash will do. What is fetched is not checked against it.
    pub(crate) expected: Option<&'a Checksum>,
    pub(crate) verify_ssl: bool,
    pub(crate) use_etag: bool,
}

impl Default for Download<'_> {
    fn default() -> Self {
        Self { expected: None, verify_ssl: true, use_etag: false }
    }
}

/// The URLs that this job has fetched already, each with its place in the cache.
#[derive(Default)]
struct Fetched(RefCell<HashSet<(String, PathBuf)>>);

impl Client<'_> {
    /// Streams a file on the web into `out`, past the cache.
    pub(crate) fn read_from_web(&self, url: &str, out: &mut dyn Write) -> Result<()> {
        self.http(url, true).get(None)?.map_or(Ok(()), |answer| answer.copy_to(out))
    }

    pub(super) fn http<'s>(&'s self, url: &'s str, verify_ssl: bool) -> Http<'s> {
        Http { config: &self.context.config, url, verify_ssl }
    }

    pub(super) fn cache_from_web(&self, url: &str, download: &Download) -> Result<PathBuf> {
        let dest = self.web_cache_path(url)?;
        let (fetched, entry) = (self.context.memo::<Fetched>(), (url.to_owned(), dest.clone()));
        let is_current = match download.expected {
            Some(expected) => expected.is_of(&dest),
            None => fetched.0.borrow().contains(&entry) && dest.is_file(),
        };
        if is_current {
            return Ok(dest);
        }
        let tag_file = dest.with_added_extension("etag");
        let may_keep = download.use_etag && download.expected.is_none() && dest.is_file();
        let known = may_keep.then(|| fs::read_to_string(&tag_file).ok()).flatten();
        let http = self.http(url, download.verify_ssl);
        if let Some(answer) = http.get(known.as_deref().map(str::trim))? {
            let (folder, etag) = (dest.parent().unwrap_or(&dest), answer.etag());
            let made = DirBuilder::new().recursive(true).mode(0o700).create(folder);
            made.map_err(Error::on(folder))?;
            replace(&dest, None, |file| answer.copy_to(file))?;
            if download.use_etag {
                let noted = fs::write(&tag_file, etag.unwrap_or_default());
                noted.map_err(Error::on(&tag_file))?;
            }
        }
        if download.verify_ssl {
            fetched.0.borrow_mut().insert(entry);
        }
        Ok(dest)
    }

    /// Where Salt keeps it: `<cachedir>/extrn_files/<saltenv>/<host><port>/<path>-<query>`.
    pub(super) fn web_cache_path(&self, url: &str) -> Result<PathBuf> {
        let Url { host, path, query, .. } = Url::parse(url);
        let mut name = [Some(path), query].into_iter().flatten().collect::<Vec<_>>().join("-");
        if name.len() > MAX_NAME {
            let hash = hash_of(HashType::Sha256, name.as_bytes());
            name = hash.map_err(Error::during("Cannot hash a URL"))?.hsum;
        } else if name.is_empty() || name.ends_with('/') {
            name.push_str("/index.html");
        }
        let rel = format!("{}/{}/{name}", self.saltenv, host.replace(':', ""));
        if rel.split('/').any(|part| part == "..") {
            return Err(Error::Invocation(format!(
                "'{}' would lie outside the cache",
                redact(url)
            )));
        }
        let root = self.context.config.cachedir.join("extrn_files");
        Ok(normalize(&root.join(rel.trim_start_matches('/'))))
    }
}
