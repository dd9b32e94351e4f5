//! Sources of every kind: on the file server, on the web, or on this host.

use std::fs;
use std::path::{Path, PathBuf};

use saltire_value::{Map, Value, python};

use super::url::{Origin, redact};
use super::{Checksum, Client, Download, Names, verify};
use crate::function::Parameters;
use crate::{Error, Result};

/// A state's arguments that say how far to trust its source.
#[derive(Clone, Debug, Parameters)]
pub(crate) struct Verification {
    #[default("")]
    pub(crate) source_hash: Option<String>,
    pub(crate) source_hash_name: Option<String>,
    #[default(false)]
    pub(crate) skip_verify: bool,
    #[default(true)]
    pub(crate) verify_ssl: bool,
    #[default(false)]
    pub(crate) use_etag: bool,
}

impl Verification {
    /// For a state that takes `source_hash` and nothing else.
    pub(crate) fn by_hash(source_hash: Option<String>) -> Self {
        Self {
            source_hash,
            source_hash_name: None,
            skip_verify: false,
            verify_ssl: true,
            use_etag: false,
        }
    }

    pub(crate) fn download<'a>(&self, expected: Option<&'a Checksum>) -> Download<'a> {
        Download { expected, verify_ssl: self.verify_ssl, use_etag: self.use_etag }
    }
}

impl Client<'_> {
    /// The local path of `url`, or `None` if the file server has no such file.
    pub(crate) fn cache(&self, url: &str) -> Result<Option<PathBuf>> {
        self.cache_with(url, &Download::default())
    }

    pub(crate) fn cache_with(&self, url: &str, download: &Download) -> Result<Option<PathBuf>> {
        match Origin::of(url) {
            Origin::Server => self.locate(url).map_or(Ok(None), |file| self.cache_source(&file)),
            Origin::Web => self.cache_from_web(url, download).map(Some),
            Origin::Local(path) if path.starts_with('/') => {
                Ok(Some(path.trim_end_matches('/').into()))
            }
            Origin::Local(path) => Err(Error::Execution(format!("Path '{path}' is not absolute"))),
            Origin::Unsupported(scheme) => Err(unsupported_scheme(scheme)),
        }
    }

    /// The hash that `url` must have, as the source of `dest`. Only one on the web needs any.
    pub(crate) fn expected(
        &self,
        url: &str,
        dest: &str,
        trust: &Verification,
    ) -> Result<Option<Checksum>> {
        match trust.source_hash.as_deref().filter(|hash| !hash.is_empty()) {
            _ if trust.skip_verify => Ok(None),
            Some(hash) => {
                let source_hash_name = trust.source_hash_name.as_deref();
                let names = Names { source_hash_name, dest, source: url };
                self.checksum(hash, names, trust.verify_ssl).map(Some)
            }
            None if Origin::of(url) != Origin::Web || trust.use_etag => Ok(None),
            None => Err(Error::Execution(format!(
                "Unable to verify upstream hash of source file {}, please set source_hash or set \
                 skip_verify to True",
                redact(url)
            ))),
        }
    }

    /// The local path of `url`, the source of `dest`, once it has matched its `source_hash`.
    pub(crate) fn cache_verified(
        &self,
        url: &str,
        dest: &str,
        trust: &Verification,
    ) -> Result<PathBuf> {
        let expected = self.expected(url, dest, trust)?;
        let cached = self.cache_with(url, &trust.download(expected.as_ref()))?;
        let path = cached.filter(|path| path.exists()).ok_or_else(|| self.not_found(url))?;
        expected.map_or(Ok(()), |expected| verify(&path, &expected, url)).map(|()| path)
    }

    pub(crate) fn not_found(&self, url: &str) -> Error {
        Error::Execution(match Origin::of(url) {
            Origin::Local(path) => format!("Local file source {path} does not exist"),
            _ => format!("Source file {} not found in saltenv '{}'", redact(url), self.saltenv),
        })
    }

    /// The first of a `source` argument's sources that exists, with its own hash if it has one.
    /// A lone source is not looked for.
    pub(crate) fn choose(&self, sources: &Value) -> Result<(String, Option<String>)> {
        let Some(sources) = sources.as_list() else { return Ok((python::str(sources), None)) };
        for source in sources {
            let (url, hash) = match source.as_map() {
                Some(entry) if entry.len() != 1 => continue,
                Some(entry) => entry.iter().next().unwrap_or((source, &Value::Null)),
                None => (source, &Value::Null),
            };
            if let Some(url) = url.as_str()
                && self.exists(url)?
            {
                return Ok((url.to_owned(), hash.is_truthy().then(|| python::str(hash))));
            }
        }
        Err(Error::Execution("none of the specified sources were found".to_owned()))
    }

    fn exists(&self, url: &str) -> Result<bool> {
        match (Origin::of(url), self.locate(url)) {
            (_, Some(file)) if self.hash(&file)?.is_some() => Ok(true),
            (_, Some(folder)) => {
                Client::new(self.context, Some(folder.saltenv.to_owned())).has_folder(&folder.path)
            }
            (Origin::Web, _) => Ok(self.http(url, true).exists()),
            (Origin::Local(path), _) => Ok(path.starts_with('/') && Path::new(path).exists()),
            (Origin::Unsupported(scheme), _) => Err(unsupported_scheme(scheme)),
            (Origin::Server, None) => Ok(false),
        }
    }

    /// The content of a source, as a template if `engine` names a language.
    pub(crate) fn read(
        &self,
        url: &str,
        trust: &Verification,
        engine: Option<&str>,
        variables: &Map,
    ) -> Result<Vec<u8>> {
        let local = self.cache_verified(url, "", trust)?;
        match engine {
            Some(engine) => self.render(url, &local, engine, variables),
            None => fs::read(&local).map_err(Error::on(&local)),
        }
    }

    /// Where `url` is in the cache, if it is.
    pub(crate) fn cached(&self, url: &str) -> Option<PathBuf> {
        let path = match Origin::of(url) {
            Origin::Web => self.web_cache_path(url),
            _ => self.cache_path(&self.locate(url).unwrap_or_else(|| self.listed(url))),
        };
        path.ok().filter(|path| path.exists())
    }
}

/// Fails for a source of a kind that Saltire cannot fetch.
pub fn check_source(url: &str) -> Result<()> {
    match Origin::of(url) {
        Origin::Unsupported(scheme) => Err(unsupported_scheme(scheme)),
        _ => Ok(()),
    }
}

fn unsupported_scheme(scheme: &str) -> Error {
    Error::Invocation(format!("Saltire does not support {scheme}:// sources"))
}
