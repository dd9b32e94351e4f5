//! The file server over `gitfs_remotes`: which ref of which remote an environment stands for.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Once};

use saltire_config::CommonConfig;
use saltire_config::git::FileRemote;

use super::roots::Request;
use super::{Found, Listing};
use crate::git::{self, Mirror, Refs, Subtree, Use, View};
use crate::{Error, Result};

#[derive(Clone)]
pub(super) struct Gitfs {
    sources: Vec<(Arc<FileRemote>, View)>,
    /// Set where no master keeps the copies fresh, so that the first reader fetches.
    fetch: Option<Arc<Once>>,
}

impl Gitfs {
    pub fn new(config: &CommonConfig, fetches: bool) -> Self {
        let source = |options: &FileRemote| {
            (Arc::new(options.clone()), View::new(Mirror::new(config, Use::Files, &options.remote)))
        };
        let fetch = fetches.then(|| Arc::new(Once::new()));
        Self { sources: config.git.files.iter().map(source).collect(), fetch }
    }

    pub fn pinned(&self) -> Self {
        let sources =
            self.sources.iter().map(|(options, view)| (Arc::clone(options), view.pinned()));
        Self { sources: sources.collect(), fetch: self.fetch.clone() }
    }

    pub fn environments(&self) -> Result<Vec<String>> {
        let mut all = BTreeSet::new();
        for Source { options, refs, .. } in self.sources()? {
            all.extend(names(options, &refs).filter(|it| options.exposes(it)).map(str::to_owned));
        }
        Ok(all.into_iter().collect())
    }

    /// The file in the first remote that has it.
    pub fn find(&self, saltenv: &str, path: &str) -> Result<Option<Found>> {
        let Some(Request { saltenv, rel, .. }) = Request::parse(saltenv, path) else {
            return Ok(None);
        };
        for subtree in self.subtrees(saltenv)? {
            if let Some(path) = subtree.file(&rel)? {
                let metadata = path.metadata().map_err(Error::on(&path))?;
                return Ok(Some(Found { path, rel, metadata }));
            }
        }
        Ok(None)
    }

    /// In no order.
    pub fn list(&self, listing: Listing, saltenv: &str, prefix: &str) -> Result<Vec<String>> {
        let mut paths = Vec::new();
        for subtree in self.subtrees(saltenv)? {
            match listing {
                Listing::Files => paths.extend(subtree.files()),
                Listing::Dirs => paths.extend(subtree.folders()),
                Listing::EmptyDirs => {}
            }
        }
        paths.retain(|path| path.starts_with(prefix.trim_matches('/')));
        Ok(paths)
    }

    pub fn symlinks(&self, saltenv: &str, prefix: &str) -> Result<BTreeMap<String, String>> {
        let mut links = BTreeMap::new();
        for subtree in self.subtrees(saltenv)?.iter().rev() {
            links.extend(subtree.links().map(|(path, target)| (path, target.to_owned())));
        }
        links.retain(|path, _| path.starts_with(prefix.trim_matches('/')));
        Ok(links)
    }

    fn sources(&self) -> Result<Vec<Source<'_>>> {
        if let Some(once) = &self.fetch {
            once.call_once(|| {
                git::refresh(self.sources.iter().map(|(_, view)| view.mirror.clone()).collect());
            });
        }
        let sources = self.sources.iter();
        sources
            .map(|(options, view)| Ok(Source { options, mirror: &view.mirror, refs: view.refs()? }))
            .collect()
    }

    fn subtrees(&self, saltenv: &str) -> Result<Vec<Subtree>> {
        let mut sources = self.sources()?;
        sources.retain(|source| source.options.exposes(saltenv));
        let exists = Refs::may_be_commit(saltenv)
            || sources.iter().any(|it| names(it.options, &it.refs).any(|name| name == saltenv));
        sources.retain(|source| exists || source.options.remote.fallback.is_some());
        sources.iter().filter_map(|source| source.subtree(saltenv).transpose()).collect()
    }
}

struct Source<'a> {
    options: &'a FileRemote,
    mirror: &'a Mirror,
    refs: Arc<Refs>,
}

impl Source<'_> {
    fn subtree(&self, saltenv: &str) -> Result<Option<Subtree>> {
        let FileRemote { remote, saltenvs, maps_refs, .. } = self.options;
        let own = saltenvs.get(saltenv);
        let name = match (&remote.all_saltenvs, own.and_then(|own| own.reference.as_ref())) {
            (Some(name), _) => name.as_str(),
            _ if saltenv == "base" => &remote.base,
            (_, Some(name)) => name,
            _ if *maps_refs => saltenv,
            _ => return Ok(None),
        };
        self.mirror.subtree(&self.refs, name, own.map_or(&remote.mount, |own| &own.mount))
    }
}

/// The environments that a remote brings, before its whitelist and blacklist. Some may repeat.
fn names<'a>(options: &'a FileRemote, refs: &'a Refs) -> impl Iterator<Item = &'a str> {
    let FileRemote { remote, saltenvs, maps_refs, .. } = options;
    let mapped =
        || saltenvs.iter().filter_map(|(name, it)| Some((&**name, it.reference.as_ref()?)));
    let unmapped =
        refs.names(&remote.ref_types).filter(move |name| mapped().all(|(_, it)| it != name));
    let own = unmapped.filter_map(move |name| {
        if name == remote.base { Some("base") } else { maps_refs.then_some(name) }
    });
    own.chain(mapped().map(|(name, _)| name))
        .chain(Refs::may_be_commit(&remote.base).then_some("base"))
}
