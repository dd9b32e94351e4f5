//! apt's sources.

mod armor;
mod definition;
mod gpg;
mod keys;
mod list;
mod ppa;
mod source;

use std::path::Path;

use indexmap::{IndexMap, IndexSet};
use saltire_value::{Map, map};

use self::definition::Definition;
pub(crate) use self::keys::{Key, Keyring};
use self::list::{Entry, FOLDER, SourceList};
use self::ppa::Ppa;
use self::source::{SIGNED_BY, Source, set};
use super::Apt;
use crate::execution::pkg::Sources;
use crate::execution::pkg::repositories::{Applied, Repositories, Revision};
use crate::function::Kwargs;
use crate::{Context, Error, Result};

pub(crate) struct AptRepositories<'a> {
    apt: Apt<'a>,
    saltenv: String,
    ppa_auth: Option<String>,
    /// Whether to fetch the indexes after a change.
    refresh: bool,
}

impl<'a> AptRepositories<'a> {
    pub(crate) fn new(context: &'a Context, given: &mut Kwargs) -> Result<Self> {
        let refresh = given.flag("refresh", true);
        Ok(Self {
            apt: Apt::plain(context)?,
            saltenv: given.take::<Option<String>>("saltenv")?.unwrap_or_else(|| "base".to_owned()),
            ppa_auth: given.take("ppa_auth")?,
            refresh: given.flag("refresh_db", refresh),
        })
    }

    fn ppa(&self, repo: &str) -> Result<Option<Ppa<'a>>> {
        Ppa::parse(self.apt.context, repo, self.ppa_auth.clone())
    }

    /// The line that `repo` stands for, if it is one.
    fn line(&self, repo: &str, list: &SourceList) -> Result<Option<Source>> {
        Ok(self.ppa(repo)?.map_or_else(|| Source::from_line(repo), |ppa| ppa.line(list)))
    }

    fn finish(&self, list: &SourceList) -> Result<()> {
        list.save()?;
        if self.refresh { self.apt.update().map(drop) } else { Ok(()) }
    }

    /// Takes `repo` out of the list, and returns the files that had it.
    fn remove(&self, repo: &str, list: &mut SourceList) -> Result<IndexSet<String>> {
        let mut files = IndexSet::new();
        let Some(mut line) = self.line(repo, list)? else { return Ok(files) };
        if self.ppa(repo)?.is_some() {
            line.types.push("deb-src".to_owned());
        }
        list.entries.retain_mut(|entry| {
            let Some(rest) = entry.source.as_ref().and_then(|it| without(it, &line)) else {
                return true;
            };
            files.insert(entry.file.clone());
            let stays = !rest.suites.is_empty();
            entry.set(rest);
            stays
        });
        Ok(files)
    }
}

/// What remains of a source without `line`, if it has any of that.
fn without(source: &Source, line: &Source) -> Option<Source> {
    let (ours, theirs, mut rest) = (set(&source.comps), set(&line.comps), source.clone());
    if !source.covers(line) || !source.has_architectures_of(line) {
        return None;
    } else if ours.is_subset(&theirs) && ours.is_empty() == theirs.is_empty() {
        rest.suites.retain(|suite| !line.suites.contains(suite));
    } else {
        rest.comps.retain(|comp| !line.comps.contains(comp));
    }
    (rest != *source).then_some(rest)
}

impl Repositories for AptRepositories<'_> {
    fn list(&self) -> Result<Map> {
        let mut all = IndexMap::<_, Vec<_>>::new();
        for (source, description) in
            SourceList::load(None)?.entries.iter().flat_map(Entry::descriptions)
        {
            all.entry(source.uris.concat()).or_default().push(description);
        }
        Ok(all.into_iter().collect())
    }

    fn get(&self, repo: &str) -> Result<Map> {
        let list = SourceList::load(None)?;
        let describe = |line: Source| Some(list.entries[list.find(&line)?].describe(&line));
        Ok(self.line(repo, &list)?.and_then(describe).unwrap_or_default())
    }

    fn has(&self, repo: &str) -> Result<bool> {
        let list = SourceList::load(None)?;
        let Some(line) = self.line(repo, &list)? else { return Ok(false) };
        let mut sources = list.entries.iter().filter_map(|entry| entry.source.as_ref());
        Ok(sources.any(|source| source.answers_to(&line) && source.has_architectures_of(&line)))
    }

    fn plan(&self, repo: &str, mut settings: Kwargs) -> Result<Box<dyn Revision + '_>> {
        let ppa = self.ppa(repo)?;
        let file = settings.0.get_str("file").map(str::to_owned);
        let file = file.or_else(|| ppa.as_ref().map(Ppa::file));
        let mut list = SourceList::load(file.as_deref())?;
        let named = self.line(repo, &list)?.ok_or_else(|| {
            Error::Invocation(format!(
                "Name {repo} is not valid. This must be the complete repo entry as seen in the \
                 sources file"
            ))
        })?;
        let mut definition = Definition::read(named, &mut settings)?;
        let found = definition.find(&list);
        if ppa.is_some() && found.is_none() {
            definition.file = file;
        }
        let context = self.apt.context;
        let keyring = Keyring::new(context, settings.flag("aptkey", true), None)?;
        let sources = Sources::new(context, &self.saltenv, &mut settings);
        settings.warn_unused();

        let current = found.map(|place| list.entries[place].describe(&definition.wanted));
        let is_needed = !definition.is_met(&list);
        let place = definition.impose(&mut list);
        let wanted = list.entries[place].describe(&definition.wanted);
        let repo = repo.to_owned();
        Ok(Box::new(Edit {
            host: self,
            repo,
            ppa,
            definition,
            keyring,
            sources,
            current,
            wanted,
            is_needed,
        }))
    }

    fn delete(&self, repo: &str) -> Result<String> {
        let mut list = SourceList::load(None)?;
        let files = self.remove(repo, &mut list)?;
        if files.is_empty() {
            return Err(Error::Execution(format!(
                "Repo {repo} doesn't exist in the sources.list(s)"
            )));
        }
        self.finish(&list)?;
        let outcome = |file: &String| {
            if list.has_sources_in(file) || !Path::new(file).starts_with(FOLDER) {
                format!("Repo '{repo}' has been removed from {file}.\n")
            } else {
                format!("File {file} containing repo '{repo}' has been removed.")
            }
        };
        Ok(files.iter().map(outcome).collect())
    }
}

struct Edit<'a> {
    host: &'a AptRepositories<'a>,
    repo: String,
    ppa: Option<Ppa<'a>>,
    definition: Definition,
    keyring: Keyring<'a>,
    sources: Sources<'a>,
    current: Option<Map>,
    wanted: Map,
    is_needed: bool,
}

impl Edit<'_> {
    /// Sees to the key first, so that a source is never left without it.
    fn write(&self) -> Result<SourceList> {
        let Self { definition, keyring, .. } = self;
        if self.current.is_none() && !keyring.is_global() && !definition.is_vouched_for() {
            let message = "missing 'signedby' or 'trusted' option when apt-key is missing";
            return Err(Error::Invocation(message.to_owned()));
        }
        let key = match (&definition.key, &self.ppa) {
            (None, Some(ppa)) if self.current.is_none() => Some(ppa.key()?),
            (key, _) => key.clone(),
        };
        if let Some(key) = key {
            let file =
                Some(definition.wanted.option(SIGNED_BY)).filter(|file| file.starts_with('/'));
            keyring.add(&key, file, &self.sources)?;
        }
        let mut list = SourceList::load(definition.file.as_deref())?;
        if definition.consolidate {
            list.consolidate();
        }
        definition.impose(&mut list);
        Ok(list)
    }
}

impl Revision for Edit<'_> {
    fn is_needed(&self) -> bool {
        self.is_needed
    }

    fn current(&self) -> Map {
        self.current.clone().unwrap_or_default()
    }

    fn wanted(&self) -> Map {
        let mut wanted = self.wanted.clone();
        wanted.retain(|key, _| !matches!(key.as_str(), Some("file" | "enabled")));
        wanted
    }

    fn apply(&self) -> Result<Applied> {
        let is_new = self.current.is_none();
        let settings = match self.ppa.as_ref().filter(|ppa| is_new && ppa.can_add_itself()) {
            Some(ppa) => {
                ppa.add(&self.host.apt)?;
                self.host.finish(&SourceList::load(None)?)?;
                self.host.get(&self.repo)?
            }
            None => {
                let list = self.write()?;
                self.host.finish(&list)?;
                let found = self.definition.find(&list).map(|place| &list.entries[place]);
                found.map(|entry| entry.describe(&self.definition.wanted)).unwrap_or_default()
            }
        };
        Ok(Applied { answer: map! { &self.repo => settings.clone() }, settings })
    }
}
