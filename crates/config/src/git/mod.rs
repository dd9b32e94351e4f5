//! The remotes of `gitfs_remotes` and of the external pillar `git`, with their options settled.

mod address;

use std::path::PathBuf;
use std::time::Duration;

use indexmap::IndexMap;
use saltire_value::pattern::{Glob, Regex, python_regex};
use saltire_value::{Map, Value, python};

pub use self::address::{Address, Secret};
use crate::reader::{IfPositive, MapOrPairs, Period, Reader, Words};
use crate::settings::Settings;
use crate::{Backend, Error, RefType};

const SHARED_OPTIONS: &str = "all_saltenvs base depth fallback insecure_auth \
    mountpoint name passphrase password privkey proxy pubkey ref_types refspecs root ssl_verify \
    update_interval user";
const GITFS_OPTIONS: &str = "disable_saltenv_mapping saltenv saltenv_blacklist saltenv_whitelist";
const PILLAR_OPTIONS: &str = "env";

/// What `gitfs` and `git_pillar` both know of a repository.
#[derive(Clone, Debug)]
pub struct Remote {
    pub address: Address,
    pub name: Option<String>,
    pub refspecs: Vec<String>,
    pub depth: Option<u32>,
    pub update_interval: Duration,
    pub ref_types: Vec<RefType>,
    /// The ref of the environment `base`.
    pub base: String,
    /// The ref of every environment.
    pub all_saltenvs: Option<String>,
    /// What stands in for a ref that does not exist.
    pub fallback: Option<String>,
    pub mount: Mount,
}

/// Which folder of a repository is served, and as what. Neither has a slash at either end.
#[derive(Clone, Debug, Default)]
pub struct Mount {
    pub root: String,
    pub mountpoint: String,
}

#[derive(Clone, Debug)]
pub struct FileRemote {
    pub remote: Remote,
    /// The environments that `saltenv` and `gitfs_saltenv` name.
    pub saltenvs: IndexMap<String, Saltenv>,
    /// Whether branches and tags are environments under their own names.
    pub maps_refs: bool,
    whitelist: Vec<NamePattern>,
    blacklist: Vec<NamePattern>,
}

#[derive(Clone, Debug)]
pub struct Saltenv {
    pub reference: Option<String>,
    pub mount: Mount,
}

#[derive(Clone, Debug)]
pub struct PillarRemote {
    pub remote: Remote,
    /// A branch, a tag or `__env__`.
    pub branch: String,
    pub env: Option<String>,
}

/// A glob, or a regular expression for the whole name.
#[derive(Clone, Debug)]
struct NamePattern(Glob, Option<Regex>);

/// All the remotes that are in use.
#[derive(Clone, Debug, Default)]
pub struct Remotes {
    pub files: Vec<FileRemote>,
    /// For each `git` in `ext_pillar`, what is written under it, and the remotes that it names.
    pub pillars: Vec<(Value, Vec<PillarRemote>)>,
}

impl Remotes {
    pub(crate) fn read(settings: &Settings) -> Result<Self, Error> {
        let mut remotes = Self::default();
        if settings.read::<Vec<Backend>>("fileserver_backend")?.contains(&Backend::Gitfs) {
            let items = settings.read::<Vec<Value>>("gitfs_remotes")?;
            let read = |item| FileRemote::read(&Item::new(settings, Kind::Files, item)?);
            remotes.files = items.iter().map(read).collect::<Result<_, _>>()?;
        }
        if settings.read::<Vec<String>>("exclude_ext_pillar")?.iter().any(|name| name == "git") {
            return Ok(remotes);
        }
        for written in
            settings.read::<Vec<Map>>("ext_pillar")?.iter().filter_map(|it| it.get("git"))
        {
            let items = written.one_or_many();
            let read = |item| PillarRemote::read(&Item::new(settings, Kind::Pillar, item)?);
            let group = items.iter().map(read).collect::<Result<_, _>>()?;
            remotes.pillars.push((written.clone(), group));
        }
        Ok(remotes)
    }
}

impl FileRemote {
    fn read(item: &Item) -> Result<Self, Error> {
        let (mut remote, mut saltenvs) = (Remote::read(item)?, IndexMap::new());
        let (global, own) =
            (item.global::<MapOrPairs>("saltenv")?, item.own::<MapOrPairs>("saltenv")?);
        let written = global.iter().map(|it| (it, false));
        for ((name, options), is_own) in written.chain(own.iter().flatten().map(|it| (it, true))) {
            let name = python::str(name);
            let usual = Saltenv { reference: None, mount: remote.mount.clone() };
            let saltenv = saltenvs.entry(name.clone()).or_insert(usual);
            saltenv.set(options).map_err(|cause| item.error(format!("saltenv {name}: {cause}")))?;
            if let Some(reference) = saltenv.reference.as_ref().filter(|_| is_own && name == "base")
            {
                remote.base.clone_from(reference);
            }
        }
        let patterns = |name| {
            let pattern =
                |it: &String| NamePattern(Glob::new(it), python_regex(&format!(r"\A{it}\Z")).ok());
            item.get::<Words>(name).map(|words| words.iter().map(pattern).collect())
        };
        Ok(Self {
            remote,
            saltenvs,
            maps_refs: !item.get::<bool>("disable_saltenv_mapping")?,
            whitelist: patterns("saltenv_whitelist")?,
            blacklist: patterns("saltenv_blacklist")?,
        })
    }

    pub fn exposes(&self, saltenv: &str) -> bool {
        // A pattern that gives up on a name has not cleared it.
        let lists = |patterns: &[NamePattern], if_unsure| {
            patterns.iter().any(|NamePattern(glob, regex)| {
                glob.matches(saltenv)
                    || regex.iter().any(|it| it.search(saltenv).unwrap_or(if_unsure))
            })
        };
        !lists(&self.blacklist, true)
            && (self.whitelist.is_empty() || lists(&self.whitelist, false))
    }
}

impl Saltenv {
    fn set(&mut self, options: &Value) -> Result<(), String> {
        for (key, value) in &MapOrPairs::read(options)? {
            let value = Option::<String>::read(value)?;
            match python::str(key).as_str() {
                "ref" => self.reference = value,
                "root" => self.mount.root = folder(value),
                "mountpoint" => self.mount.mountpoint = folder(value),
                other => return Err(format!("'{other}' is none of ref, root and mountpoint")),
            }
        }
        Ok(())
    }
}

impl PillarRemote {
    fn read(item: &Item) -> Result<Self, Error> {
        let branch = item.branch.clone().map_or_else(|| item.global::<String>("branch"), Ok)?;
        for name in ["base", "all_saltenvs"] {
            if branch != "__env__" && item.options.contains_key(name) {
                return Err(item.error(format!("{name} needs the branch __env__")));
            }
        }
        Ok(Self { remote: Remote::read(item)?, branch, env: item.get::<Option<String>>("env")? })
    }
}

impl Remote {
    pub fn is_called(&self, url_or_name: &str) -> bool {
        self.address.url == url_or_name || self.name.as_deref() == Some(url_or_name)
    }

    fn read(item: &Item) -> Result<Self, Error> {
        let text = |name| item.get::<Option<String>>(name);
        let secret = |name| item.get::<Option<Secret>>(name);
        let mut address = item.address.clone();
        address.verifies_tls = item.get::<bool>("ssl_verify")?;
        address.proxy = secret("proxy")?;
        address.key = item.get::<Option<PathBuf>>("privkey")?;
        address.passphrase = secret("passphrase")?;
        let is_insecure = item.get::<bool>("insecure_auth")?;
        let login = address.log_in(secret("user")?, secret("password")?, is_insecure);
        login.map_err(|cause| item.error(cause))?;
        Ok(Self {
            address,
            name: item.own::<String>("name")?,
            refspecs: item.get::<Words>("refspecs")?,
            depth: item.get::<IfPositive<u32>>("depth")?,
            update_interval: item.get::<Period>("update_interval")?,
            ref_types: item.get::<RefTypes>("ref_types")?,
            base: item.get::<String>("base")?,
            all_saltenvs: item.own::<String>("all_saltenvs")?,
            fallback: text("fallback")?,
            mount: Mount { root: folder(text("root")?), mountpoint: folder(text("mountpoint")?) },
        })
    }
}

fn folder(written: Option<String>) -> String {
    let written = written.unwrap_or_default();
    let parts = written.trim_start_matches("salt://").split('/');
    parts.filter(|part| !matches!(*part, "" | ".")).collect::<Vec<_>>().join("/")
}

pub(crate) struct RefTypes;

impl Reader for RefTypes {
    type Output = Vec<RefType>;

    fn kind() -> String {
        Vec::<RefType>::kind()
    }

    fn read(value: &Value) -> Result<Self::Output, String> {
        Words::read(value)?.iter().map(|word| word.parse()).collect()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Files,
    Pillar,
}

/// One remote as it is written: a URL, with or without options under it.
struct Item<'a> {
    settings: &'a Settings,
    kind: Kind,
    /// What a pillar's remote has in front of its URL.
    branch: Option<String>,
    address: Address,
    options: Map,
}

impl Kind {
    fn list(self) -> &'static str {
        match self {
            Self::Files => "gitfs_remotes",
            Self::Pillar => "ext_pillar",
        }
    }
}

impl<'a> Item<'a> {
    fn new(settings: &'a Settings, kind: Kind, written: &Value) -> Result<Self, Error> {
        let (id, options) =
            match written.as_map().filter(|map| map.len() == 1).and_then(|it| it.first()) {
                Some((id, options)) => (id, options),
                None => (written, &Value::Null),
            };
        let malformed = "a git remote must be a URL, with a list of options under it or none";
        let id = id.as_str().ok_or_else(|| settings.error(kind.list(), malformed))?.trim();
        let (branch, url) = match id.split_once(char::is_whitespace) {
            Some((branch, url)) if kind == Kind::Pillar => (Some(branch.to_owned()), url.trim()),
            _ => (None, id),
        };
        let address = Address::new(url).map_err(|cause| settings.error(kind.list(), cause))?;
        let mut item = Self { settings, kind, branch, address, options: Map::new() };
        item.options = MapOrPairs::read(options).map_err(|_| item.error(malformed))?;

        let more = if kind == Kind::Files { GITFS_OPTIONS } else { PILLAR_OPTIONS };
        let is_known = |name: &String| {
            [SHARED_OPTIONS, more].iter().flat_map(|it| it.split(' ')).any(|it| it == name)
        };
        match item.options.keys().map(python::str).find(|name| !is_known(name)) {
            Some(name) => Err(item.error(format!("there is no option '{name}'"))),
            None => Ok(item),
        }
    }

    /// The remote's own option, or else the one for all remotes.
    fn get<R: Reader>(&self, name: &str) -> Result<R::Output, Error> {
        self.own::<R>(name)?.map_or_else(|| self.global::<R>(name), Ok)
    }

    fn own<R: Reader>(&self, name: &str) -> Result<Option<R::Output>, Error> {
        let value = self.options.get(name).map(R::read).transpose();
        value.map_err(|cause| self.error(format!("{name}: {cause}")))
    }

    fn global<R: Reader>(&self, name: &str) -> Result<R::Output, Error> {
        let prefix = if self.kind == Kind::Files { "gitfs" } else { "git_pillar" };
        self.settings.read::<R>(&format!("{prefix}_{name}"))
    }

    fn error(&self, cause: impl std::fmt::Display) -> Error {
        self.settings.error(self.kind.list(), format_args!("{}: {cause}", self.address.url))
    }
}
