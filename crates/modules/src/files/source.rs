//! Sources of every kind: on the file server, on the web, or on this host.

use std::cell::RefCell;
use std::collections::HashSet;
use std::fs::{self, DirBuilder};
use std::io::Write;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use saltire_config::HashType;
use saltire_render::{File, Source as Template};
use saltire_value::{Map, Value, python};

use super::http::Http;
use super::url::{Origin, Url, redact};
use super::{Checksum, Client, Names, diff, hash_of, normalize, replace};
use crate::function::Parameters;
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

/// The URLs that this job has fetched already, each with its place in the cache.
#[derive(Default)]
struct Fetched(RefCell<HashSet<(String, PathBuf)>>);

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

    /// The content of `local`, a copy of `url`, as a template. A binary file is none, and stays as it is.
    pub(crate) fn render(
        &self,
        url: &str,
        local: &Path,
        engine: &str,
        variables: &Map,
    ) -> Result<Vec<u8>> {
        let content = fs::read(local).map_err(Error::on(local))?;
        if let Err(cause) = str::from_utf8(&content) {
            return if diff::is_binary(&content[..content.len().min(2048)]) {
                Ok(content)
            } else {
                Err(Error::Execution(format!("The template {} is not UTF-8: {cause}", redact(url))))
            };
        }
        let path = self.locate(url).map_or_else(|| redact(url), |source| source.rel().to_owned());
        let file = File { local: local.to_owned(), content };
        self.render_file(&path, &file, engine, variables).map(String::into_bytes)
    }

    /// Renders text that is in no file. `name` stands for it in errors.
    pub(crate) fn render_str(
        &self,
        name: &str,
        text: String,
        engine: &str,
        variables: &Map,
    ) -> Result<String> {
        let file = File { local: PathBuf::new(), content: text.into_bytes() };
        self.render_file(name, &file, engine, variables)
    }

    fn render_file(
        &self,
        path: &str,
        file: &File,
        engine: &str,
        variables: &Map,
    ) -> Result<String> {
        let template = Template { saltenv: &self.saltenv, path, file };
        let rendered = self.context.renderer()?.render_text(engine, &template, variables);
        rendered.map_err(|error| Error::Execution(error.to_string()))
    }

    /// Streams a file on the web into `out`, past the cache.
    pub(crate) fn read_from_web(&self, url: &str, out: &mut dyn Write) -> Result<()> {
        self.http(url, true).get(None)?.map_or(Ok(()), |answer| answer.copy_to(out))
    }

    /// Where `url` is in the cache, if it is.
    pub(crate) fn cached(&self, url: &str) -> Option<PathBuf> {
        let path = match Origin::of(url) {
            Origin::Web => self.web_cache_path(url),
            _ => self.cache_path(&self.locate(url).unwrap_or_else(|| self.listed(url))),
        };
        path.ok().filter(|path| path.exists())
    }

    fn http<'s>(&'s self, url: &'s str, verify_ssl: bool) -> Http<'s> {
        Http { config: &self.context.config, url, verify_ssl }
    }

    fn cache_from_web(&self, url: &str, download: &Download) -> Result<PathBuf> {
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
    fn web_cache_path(&self, url: &str) -> Result<PathBuf> {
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

/// Fails unless `path`, which is called `shown`, has the hash that it should.
pub(crate) fn verify(path: &Path, expected: &Checksum, shown: &str) -> Result<()> {
    let Checksum { kind, hex } = expected;
    let actual = Checksum::of(*kind, path).map_err(Error::on(path))?;
    if actual == *expected {
        return Ok(());
    }
    Err(Error::Execution(format!(
        "Specified {kind} checksum for {} ({hex}) does not match actual checksum ({})",
        redact(shown),
        actual.hex
    )))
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
