//! Getting the archive, and knowing whether it is the one that was unpacked last.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use saltire_config::HashType;
use saltire_value::{Value, map};

use super::Request;
use crate::error::fail;
use crate::files::{self, Checksum, Client, Download, Names, Origin, expand_user, hash_of, redact};
use crate::states::Report;
use crate::{Error, Result};

pub(super) struct Source<'a> {
    request: &'a Request<'a>,
    client: Client<'a>,
    /// For a local archive, its real path.
    pub(super) url: String,
    pub(super) shown: String,
    is_local: bool,
    source_hash: Option<String>,
    expected: Option<Checksum>,
}

pub(super) enum Fetched {
    At(PathBuf),
    /// The state has its result without the archive.
    Settled(Report),
}

impl<'a> Source<'a> {
    pub(super) fn choose(request: &'a Request, sources: &Value) -> Result<Self> {
        let client = request.state.client();
        let (mut url, own_hash) = client.choose(sources)?;
        if !sources.is_truthy() {
            return fail(format!("Invalid source \"{url}\""));
        }
        let local = match Origin::of(&url) {
            Origin::Local(path) => {
                let path = expand_user(path);
                Some(fs::canonicalize(&path).unwrap_or_else(|_| path.into()))
            }
            _ => None,
        };
        if let Some(path) = &local {
            url = path.to_string_lossy().into_owned();
            if !path.is_file() {
                return fail(format!("Source file '{url}' does not exist"));
            }
        }
        let source_hash =
            own_hash.or(request.fetching.source_hash.clone()).filter(|it| !it.is_empty());
        Ok(Self {
            request,
            client,
            shown: redact(&url),
            url,
            is_local: local.is_some(),
            source_hash,
            expected: None,
        })
    }

    pub(super) fn fetch(&mut self) -> Result<Fetched> {
        let (Request { fetching, state, .. }, shown) = (self.request, &self.shown);
        if let Some(hash) = self.source_hash.as_ref().filter(|_| !fetching.skip_verify) {
            let names = Names {
                source_hash_name: fetching.source_hash_name.as_deref(),
                dest: "",
                source: &self.url,
            };
            self.expected = Some(self.client.checksum(hash, names, true)?);
        }
        let held = if self.is_local {
            Some(PathBuf::from(&self.url))
        } else {
            self.client.cached(&self.url)
        };
        if fetching.skip_files_list_verify
            && self.expected.is_some()
            && self.remembered(held.as_deref()) == self.expected
        {
            let comment = format!(
                "Archive {shown} existing source sum is the same as the expected one and \
                 skip_files_list_verify argument was set to True. Extraction is not needed"
            );
            return Ok(Fetched::Settled(Report::new((!state.test).then_some(true), comment)));
        }
        match held {
            Some(path) if self.is_local => Ok(Fetched::At(path)),
            _ if state.test => Ok(Fetched::Settled(Report::pending(format!(
                "Archive {shown} would be cached (if necessary) and checked to discover if extraction is needed"
            )))),
            held => self.download(held.as_deref()),
        }
    }

    /// A failure is reported under the source's name, as Salt's `file.cached` reports it.
    fn download(&self, held: Option<&Path>) -> Result<Fetched> {
        let (fetching, shown) = (&self.request.fetching, &self.shown);
        let refuse = |report: Report| Ok(Fetched::Settled(report.with("name", shown)));
        let is_trusted = self.expected.is_some() || fetching.skip_verify || fetching.use_etag;
        if Origin::of(&self.url) == Origin::Web && !is_trusted {
            return refuse(Report::failure(format!(
                "Unable to verify upstream hash of source file {shown}, please set source_hash or \
                 set skip_verify or use_etag to True"
            )));
        }
        let before = self
            .expected
            .as_ref()
            .zip(held)
            .and_then(|(it, path)| Checksum::of(it.kind, path).ok());
        if let Some(path) = held.filter(|_| before.is_some() && before == self.expected) {
            return Ok(Fetched::At(path.to_owned()));
        }
        let download = Download {
            expected: self.expected.as_ref(),
            use_etag: fetching.use_etag,
            verify_ssl: true,
        };
        let path = match self.client.cache_with(&self.url, &download) {
            Ok(Some(path)) => path,
            Ok(None) => {
                return refuse(Report::failure(format!(
                    "Failed to cache {shown}, check minion log for more information"
                )));
            }
            Err(error) => return refuse(Report::failure(error.to_string())),
        };
        let Some(expected) = &self.expected else { return Ok(Fetched::At(path)) };
        let actual = Checksum::of(expected.kind, &path).map_err(Error::on(&path))?;
        if actual == *expected {
            return Ok(Fetched::At(path));
        }
        let mut report = Report::failure(format!(
            "File is cached to {}, but the hash ({}) does not match the specified hash ({})",
            path.display(),
            actual.hex,
            expected.hex
        ));
        if before.as_ref() != Some(&actual) {
            report
                .changes
                .insert("hash", map! { "old" => before.map(|it| it.hex), "new" => actual.hex });
        }
        refuse(report)
    }

    /// A local archive is only checked when it is about to be used.
    pub(super) fn verify_local(&self, path: &Path) -> Result<()> {
        match self.expected.as_ref().filter(|expected| self.is_local && !expected.is_of(path)) {
            Some(expected) => fail(format!(
                "{} does not match the desired source_hash {}",
                self.shown, expected.hex
            )),
            None => Ok(()),
        }
    }

    fn is_tracked(&self) -> bool {
        self.request.fetching.source_hash_update && self.expected.is_some()
    }

    pub(super) fn has_changed(&self, path: &Path) -> bool {
        self.is_tracked() && self.remembered(Some(path)).is_some_and(|last| !last.is_of(path))
    }

    /// Notes the archive's hash. Salt does so before it unpacks, even in a dry run, and once for all
    /// destinations, so that it may never unpack an update.
    pub(super) fn remember(&self, path: &Path) -> Result<()> {
        let is_due = self.is_tracked() && !self.request.state.test;
        let Some(expected) = self.expected.as_ref().filter(|_| is_due) else { return Ok(()) };
        let Checksum { kind, hex } = Checksum::of(expected.kind, path).map_err(Error::on(path))?;
        let note = self.note()?;
        fs::create_dir_all(self.notes()).map_err(Error::on(&note))?;
        files::replace(&note, None, |file| writeln!(file, "{kind}:{hex}").map_err(Error::on(&note)))
    }

    /// Without a note of our own, the one that Salt left on the archive at `path` will do.
    fn remembered(&self, path: Option<&Path>) -> Option<Checksum> {
        let salts = path.map(|path| match path.strip_prefix(&self.request.state.config.cachedir) {
            Ok(cached) => self.notes().join(cached).with_added_extension("hash"),
            Err(_) => self.notes().join(format!("local{}", path.display())),
        });
        let text = self
            .note()
            .ok()
            .into_iter()
            .chain(salts)
            .find_map(|note| fs::read_to_string(note).ok())?;
        Checksum::from_hex(text.lines().next()?.split_once(':')?.1)
    }

    fn notes(&self) -> PathBuf {
        self.request.state.config.cachedir.join("archive_hash")
    }

    fn note(&self) -> Result<PathBuf> {
        let key =
            [&self.client.saltenv, &self.shown, &self.request.dest].map(String::as_str).join("\0");
        let hash = hash_of(HashType::Sha256, key.as_bytes())
            .map_err(Error::during("Cannot hash a name"))?;
        Ok(self.notes().join(hash.hsum))
    }

    pub(super) fn discard(&self, path: &Path) -> Result<()> {
        if self.is_local || self.request.keywords.keep_source {
            return Ok(());
        }
        files::tree::remove_path(path)
    }
}
