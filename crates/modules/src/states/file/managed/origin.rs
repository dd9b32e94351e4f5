//! From a `source` to the content that it stands for, fetching no more than is needed.

use std::borrow::Cow;
use std::fs;
use std::path::Path;

use saltire_value::{Map, Value, map};

use super::Wanted;
use super::content::Content;
use crate::error::{fail, warn_unused};
use crate::files::{Checksum, Client, Mode, Origin, Verification, redact, verify};
use crate::{Error, Result};

/// The one of a state's sources that is used.
pub(super) struct Chosen<'a> {
    wanted: &'a Wanted<'a>,
    client: Client<'a>,
    url: String,
    trust: Verification,
}

pub(super) enum Fetched {
    /// The file is known by its hash to have that content already.
    InPlace,
    /// With the hash that it has yet to be checked against.
    Content(Content<'static>, Option<Checksum>),
}

impl<'a> Chosen<'a> {
    pub(super) fn new(
        wanted: &'a Wanted<'a>,
        sources: &Value,
        trust: &Verification,
    ) -> Result<Self> {
        let client = wanted.state.client();
        let (url, own_hash) = client.choose(sources)?;
        let source_hash = own_hash.or(trust.source_hash.clone()).filter(|hash| !hash.is_empty());
        Ok(Self { wanted, client, url, trust: Verification { source_hash, ..trust.clone() } })
    }

    /// Whether `path` has the `source_hash` of a source on the web, which need not be fetched then.
    pub(super) fn vouches_for(&self, path: &Path) -> bool {
        let can = Origin::of(&self.url) == Origin::Web && self.wanted.options.engine().is_none();
        can && path.is_file()
            && self.expected().is_ok_and(|hash| hash.is_some_and(|hash| hash.is_of(path)))
    }

    fn expected(&self) -> Result<Option<Checksum>> {
        let expected = self.client.expected(&self.url, self.wanted.name, &self.trust);
        if self.trust.source_hash.is_some() {
            expected.map_err(Error::during("Unable to manage file"))
        } else {
            expected
        }
    }

    /// `current` is the file that is there now, if its content counts.
    pub(super) fn fetch(&self, current: Option<&Path>) -> Result<Fetched> {
        let Self { client, url, trust, wanted } = self;
        let engine = wanted.options.engine();
        let is_in_place =
            |hash: &Checksum| engine.is_none() && current.is_some_and(|it| hash.is_of(it));
        let (local, expected) = if let Some(source) = client.locate(url) {
            trust.source_hash.iter().for_each(|_| warn_unused("source_hash"));
            let hash = client.hash(&source)?.ok_or_else(|| client.not_found(url))?;
            if is_in_place(&hash.clone().try_into()?) {
                return Ok(Fetched::InPlace);
            }
            (client.cache_hashed(&source, hash)?, None)
        } else if Origin::of(url) == Origin::Web {
            let expected = self.expected()?;
            let local = match client.cached(url).filter(|_| trust.skip_verify) {
                None => client
                    .cache_with(url, &trust.download(expected.as_ref()))
                    .map_err(Error::during(format!("Failed to cache {}", redact(url))))?,
                held => held,
            };
            (local, expected)
        } else {
            if matches!(Origin::of(url), Origin::Local(path) if !Path::new(path).exists()) {
                return Err(client.not_found(url));
            }
            let expected = self.expected()?;
            if expected.as_ref().is_some_and(is_in_place) {
                return Ok(Fetched::InPlace);
            }
            (client.cache(url)?, expected)
        };
        let local = local.ok_or_else(|| client.not_found(url))?;
        let Some(engine) = engine else {
            return Ok(Fetched::Content(Content::File(local), expected));
        };
        if local == Path::new(wanted.name) {
            return fail("Source file cannot be the same as destination");
        }
        // A template can run commands, so even a dry run checks it first.
        expected.map_or(Ok(()), |expected| verify(&local, &expected, url))?;
        let rendered = client.render(url, &local, engine, &self.variables()?)?;
        Ok(Fetched::Content(Content::Bytes(Cow::Owned(rendered)), None))
    }

    /// Fails unless `local` has the hash that was given for it.
    pub(super) fn verify(&self, local: &Path, expected: &Checksum, is_new: bool) -> Result<()> {
        if is_new {
            return verify(local, expected, self.wanted.name);
        }
        verify(local, expected, &self.url).or_else(|mismatch| {
            fail(format!(
                "{mismatch}. If the 'source_hash' value refers to a remote file with multiple \
                 possible matches, then it may be necessary to set 'source_hash_name'."
            ))
        })
    }

    /// The source's own mode. One on the web has none.
    pub(super) fn mode(&self) -> Result<Option<Mode>> {
        match (Origin::of(&self.url), self.client.locate(&self.url)) {
            (_, Some(source)) => self.client.mode(&source),
            (Origin::Local(path), _) => {
                Ok(rustix::fs::stat(path).ok().map(|it| Mode::of(it.st_mode)))
            }
            _ => {
                warn_unused("mode: keep");
                Ok(None)
            }
        }
    }

    /// Removes the source's copy from the cache.
    pub(super) fn forget(&self) {
        let is_cached = matches!(Origin::of(&self.url), Origin::Server | Origin::Web);
        if let Some(copy) = self.client.cached(&self.url).filter(|_| is_cached)
            && let Err(error) = fs::remove_file(&copy)
        {
            tracing::warn!("Cannot remove {}: {error}", copy.display());
        }
    }

    fn variables(&self) -> Result<Map> {
        let Wanted { name, permissions, attrs, leftovers, options, .. } = self.wanted;
        let mut variables = map! {
            "name" => *name,
            "source" => self.url.as_str(),
            "user" => (),
            "group" => (),
            "mode" => (),
            "attrs" => attrs.clone(),
        };
        variables.extend(permissions.to_changes());
        variables.extend(Map::clone(leftovers));
        variables.extend(options.variables_for(self.wanted.state, name)?);
        Ok(variables)
    }
}
