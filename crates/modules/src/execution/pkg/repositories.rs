//! The repositories that packages come from, and the keys that sign them.

use std::fs;
use std::io::Write;
use std::path::Path;

use saltire_value::{Map, Value};

use super::apt::{AptRepositories, Key, Keyring};
use super::yum::YumRepositories;
use super::{Family, Sources};
use crate::function::{Kwargs, Parameters};
use crate::{Context, Error, Result, files, function};

/// The configuration of a package manager's repositories.
pub(crate) trait Repositories {
    fn list(&self) -> Result<Map>;

    /// Empty if there is none.
    fn get(&self, repo: &str) -> Result<Map>;

    /// Whether `delete` has anything to do.
    fn has(&self, repo: &str) -> Result<bool>;

    /// Works out how to give a repository these settings, and changes nothing yet.
    fn plan(&self, repo: &str, settings: Kwargs) -> Result<Box<dyn Revision + '_>>;

    /// Says what it did.
    fn delete(&self, repo: &str) -> Result<String>;
}

/// A change to one repository.
pub(crate) trait Revision {
    fn is_needed(&self) -> bool;

    /// The settings as they are, which are none for a new repository.
    fn current(&self) -> Map;

    /// Those that are to be compared with `current`.
    fn wanted(&self) -> Map;

    fn apply(&self) -> Result<Applied>;
}

pub(crate) struct Applied {
    pub(crate) settings: Map,
    /// What `pkg.mod_repo` returns.
    pub(super) answer: Map,
}

/// The host's repositories. It takes from `given` the options that say where to find them.
pub(crate) fn repositories<'a>(
    context: &'a Context,
    given: &mut Kwargs,
) -> Result<Box<dyn Repositories + 'a>> {
    Ok(match Family::of(context)? {
        Family::Debian => Box::new(AptRepositories::new(context, given)?),
        Family::RedHat => Box::new(YumRepositories::new(given)?),
    })
}

/// Empty if there is no such file.
pub(super) fn read_file(path: &Path) -> Result<Vec<u8>> {
    match fs::read(path) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(Vec::new()),
        read => read.map_err(Error::on(path)),
    }
}

pub(super) fn read_text(path: &Path) -> Result<String> {
    Ok(String::from_utf8_lossy(&read_file(path)?).into_owned())
}

pub(super) fn write_file(path: &Path, mode: Option<u32>, content: &[u8]) -> Result<()> {
    files::replace(path, mode, |file| file.write_all(content).map_err(Error::on(path)))
}

pub(super) fn remove_file(path: &Path) -> Result<()> {
    fs::remove_file(path).map_err(Error::on(path))
}

/// The paths of the files in a folder that end in one of these ways, in order.
pub(super) fn files_in(folder: &Path, endings: &[&str]) -> Vec<String> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let paths = paths.filter(|path| path.is_file()).filter_map(|it| Some(it.to_str()?.to_owned()));
    let mut paths: Vec<_> =
        paths.filter(|it| endings.iter().any(|end| it.ends_with(end))).collect();
    paths.sort();
    paths
}

/// Every repository: for apt by its URI, and for dnf and yum by its id.
#[function]
fn list_repos(context: &Context, basedir: Option<Value>, kwargs: Kwargs) -> Result<Map> {
    let mut kwargs = kwargs.with("basedir", basedir);
    let repositories = repositories(context, &mut kwargs)?;
    kwargs.warn_unused();
    repositories.list()
}

/// One repository's settings. `repo` is a line of `sources.list` for apt, and else an id.
#[function]
fn get_repo(context: &Context, repo: String, mut kwargs: Kwargs) -> Result<Map> {
    let repositories = repositories(context, &mut kwargs)?;
    kwargs.warn_unused();
    repositories.get(&repo)
}

/// Adds a repository or changes its settings, which are those of the state `pkgrepo.managed`.
///
///     salt '*' pkg.mod_repo epel enabled=False
#[function]
fn mod_repo(context: &Context, repo: String, mut kwargs: Kwargs) -> Result<Map> {
    Ok(repositories(context, &mut kwargs)?.plan(&repo, kwargs)?.apply()?.answer)
}

/// Removes a repository, and its file if that has no other.
#[function]
fn del_repo(context: &Context, repo: String, mut kwargs: Kwargs) -> Result<String> {
    let repositories = repositories(context, &mut kwargs)?;
    kwargs.warn_unused();
    repositories.delete(&repo)
}

#[derive(Parameters)]
struct Store {
    #[default(true)]
    aptkey: bool,
    keydir: Option<String>,
}

impl Store {
    fn open<'a>(self, context: &'a Context, function: &str) -> Result<Keyring<'a>> {
        Family::Debian.require(context, function)?;
        Keyring::new(context, self.aptkey, self.keydir.as_deref())
    }
}

/// The keys that apt trusts, by their ids.
///
/// With `aptkey=False`, or on a host without `apt-key`, they are those in the folder `keydir`, which
/// by default is `/etc/apt/keyrings`.
#[function]
fn get_repo_keys(context: &Context, store: Store) -> Result<Map> {
    store.open(context, "pkg.get_repo_keys")?.list()
}

#[derive(Parameters)]
struct Origin {
    path: Option<String>,
    text: Option<String>,
    keyserver: Option<String>,
    keyid: Option<String>,
    #[default("base")]
    saltenv: String,
}

/// Adds a key for apt: from the URL `path`, from `text`, or by `keyid` from a `keyserver`.
///
/// Without `apt-key`, or with `aptkey=False`, it goes in the file `keyfile` in `keydir`.
#[function]
fn add_repo_key(
    context: &Context,
    origin: Origin,
    store: Store,
    keyfile: Option<String>,
) -> Result<bool> {
    let keyring = store.open(context, "pkg.add_repo_key")?;
    let Origin { path, text, keyserver, keyid, saltenv } = origin;
    if let Some(id) = &keyid
        && keyring.has(id)?
    {
        return Ok(true);
    }
    let invalid = |message| Err(Error::Invocation(message));
    let key = match (path, text, keyserver, keyid) {
        (Some(url), ..) => Key::Url(url),
        (_, Some(text), ..) => Key::Text(text),
        (.., Some(server), Some(id)) => Key::Served { server, ids: vec![id] },
        (.., Some(server), None) => {
            return invalid(format!("No keyid or keyid too short for keyserver: {server}"));
        }
        (.., Some(id)) => return invalid(format!("No keyserver specified for keyid: {id}")),
        _ => return invalid("One of path, text and keyserver must be given".to_owned()),
    };
    let sources = Sources::new(context, &saltenv, &mut Kwargs(Map::new()));
    keyring.add(&key, keyfile.as_deref(), &sources).map(|()| true)
}

/// Removes the key `keyid` from apt, or with `keyid_ppa=True` the key of the PPA `name`.
///
/// It returns the key's id. Without `apt-key`, or with `aptkey=False`, it removes the file in
/// `keydir` that has the key, and returns `False` if there is none.
#[function]
fn del_repo_key(
    context: &Context,
    name: Option<String>,
    store: Store,
    mut kwargs: Kwargs,
) -> Result<Value> {
    let keyring = store.open(context, "pkg.del_repo_key")?;
    let id = match (kwargs.flag("keyid_ppa", false), kwargs.take::<Option<String>>("keyid")?) {
        (true, _) => keyring.id_of_ppa(name.as_deref().unwrap_or_default())?,
        (false, Some(id)) => id,
        (false, None) => {
            let message = "keyid or keyid_ppa and PPA name must be passed";
            return Err(Error::Invocation(message.to_owned()));
        }
    };
    kwargs.warn_unused();
    Ok(if keyring.remove(&id)? { id.into() } else { false.into() })
}
