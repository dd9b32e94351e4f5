//! The keys that sign apt's repositories.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use saltire_value::{Map, Value};

use super::armor::{armored, binary};
use super::gpg::{Gpg, parse_listing};
use super::ppa::Ppa;
use crate::error::warn_unused;
use crate::execution::pkg::Sources;
use crate::execution::pkg::apt::Apt;
use crate::execution::pkg::provider::items;
use crate::execution::pkg::repositories::{files_in, read_file, remove_file, write_file};
use crate::files::redact;
use crate::function::Kwargs;
use crate::system::{Local, Machine};
use crate::{Context, Error, Result};

const FOLDER: &str = "/etc/apt/keyrings";
const SHORTEST_ID: usize = 8;

/// Where a key comes from.
#[derive(Clone)]
pub(crate) enum Key {
    Url(String),
    Text(String),
    Served { server: String, ids: Vec<String> },
}

impl Key {
    pub(super) fn read(given: &mut Kwargs) -> Result<Option<Self>> {
        // YAML reads an id such as `0x1234ABCD` as a number.
        if let Some(Value::Int(id)) = given.0.get("keyid") {
            given.0.insert("keyid", format!("{id:08X}"));
        }
        let (ids, server) = (items(given, "keyid"), given.take("keyserver")?);
        let served = match (server, ids.is_empty()) {
            (Some(server), false) => Some(Self::Served { server, ids }),
            (None, false) => {
                let message = "both keyserver and keyid options required.";
                return Err(Error::Invocation(message.to_owned()));
            }
            (server, true) => {
                Kwargs(Map::new()).with("keyserver", server).warn_unused();
                None
            }
        };
        let url = given.take::<Option<String>>("key_url")?.map(|url| Self::Url(url.trim().into()));
        let text = given.take::<Option<String>>("key_text")?.map(Self::Text);
        // Of several, Salt uses the first.
        let all = [("keyid", served), ("key_url", url), ("key_text", text)];
        let mut keys = all.into_iter().filter_map(|(argument, key)| Some((argument, key?)));
        let first = keys.next();
        keys.for_each(|(argument, _)| warn_unused(argument));
        Ok(first.map(|(_, key)| key))
    }
}

/// `apt-key`'s keyring, which vouches for every source, or else a folder of files that sources name.
pub(crate) struct Keyring<'a> {
    apt: Apt<'a>,
    folder: Option<PathBuf>,
}

impl<'a> Keyring<'a> {
    pub(crate) fn new(context: &'a Context, aptkey: bool, folder: Option<&str>) -> Result<Self> {
        let is_global = aptkey && Local.has_program("apt-key");
        let folder = (!is_global).then(|| folder.unwrap_or(FOLDER).into());
        Ok(Self { apt: Apt::plain(context)?, folder })
    }

    pub(super) fn is_global(&self) -> bool {
        self.folder.is_none()
    }

    pub(crate) fn list(&self) -> Result<Map> {
        let Some(folder) = &self.folder else {
            let list = "adv --batch --list-public-keys --with-colons --fixed-list-mode";
            return Ok(parse_listing(&self.apt.tool("apt-key")?.args(list.split(' ')).read()?));
        };
        let (gpg, mut keys) = (Gpg::new(self.apt.context)?, Map::new());
        for file in files_in(folder, &[""]) {
            keys.extend(gpg.show(&file)?);
        }
        Ok(keys)
    }

    pub(crate) fn has(&self, id: &str) -> Result<bool> {
        Ok(has_key(&self.list()?, &plain_id(id)?))
    }

    /// `file` matters only for a folder, and may be a path outside it.
    pub(crate) fn add(&self, key: &Key, file: Option<&str>, sources: &Sources) -> Result<()> {
        let gpg = Gpg::new(self.apt.context)?;
        let dest = self.folder.as_ref().map(|folder| destination(folder, key, file)).transpose()?;
        let content = match key {
            Key::Text(text) => text.clone().into_bytes(),
            Key::Url(url) => read_file(Path::new(&sources.cache(url)?.ok_or_else(|| {
                Error::Execution(format!("Error: file not found: {}", redact(url)))
            })?))?,
            Key::Served { server, ids } => {
                let (known, mut content) = match &dest {
                    Some(dest) => (gpg.show(&dest.to_string_lossy())?, read_file(dest)?),
                    None => (self.list()?, Vec::new()),
                };
                let mut ids = ids.iter().map(|id| plain_id(id)).collect::<Result<Vec<_>>>()?;
                ids.retain(|id| !has_key(&known, id));
                if ids.is_empty() {
                    return Ok(());
                }
                content = if known.is_empty() { Vec::new() } else { binary(&content)? };
                content.extend(gpg.receive(server, &ids)?);
                content
            }
        };
        match dest {
            Some(dest) => store(&dest, &content),
            None => {
                let file = gpg.home.path().join("key.gpg");
                store(&file, &content)?;
                self.apt.tool("apt-key")?.args(["add", &file.to_string_lossy()]).read().map(drop)
            }
        }
    }

    /// Says whether there may have been such a key.
    pub(crate) fn remove(&self, id: &str) -> Result<bool> {
        let id = plain_id(id)?;
        let Some(folder) = &self.folder else {
            return self.apt.tool("apt-key")?.args(["del", &id]).read().map(|_| true);
        };
        let gpg = Gpg::new(self.apt.context)?;
        for file in files_in(folder, &[""]) {
            if has_key(&gpg.show(&file)?, &id) {
                return remove_file(Path::new(&file)).map(|()| true);
            }
        }
        Ok(false)
    }

    /// The short id of the key that signs a PPA.
    pub(crate) fn id_of_ppa(&self, name: &str) -> Result<String> {
        let ppa = Ppa::parse(self.apt.context, name, None)?;
        let ppa =
            ppa.ok_or_else(|| Error::Invocation("keyid_ppa requires that a PPA be passed".into()))?;
        let fingerprint = plain_id(&ppa.fingerprint()?)?;
        Ok(fingerprint[fingerprint.len() - SHORTEST_ID..].to_owned())
    }
}

/// An id or a fingerprint, as bare upper-case digits.
fn plain_id(id: &str) -> Result<String> {
    let digits = id.trim_start_matches("0x").replace(' ', "").to_uppercase();
    if digits.len() < SHORTEST_ID || !digits.chars().all(|c| c.is_ascii_hexdigit()) {
        return Err(Error::Invocation(format!("'{id}' is not a key's id or fingerprint")));
    }
    Ok(digits)
}

fn has_key(keys: &Map, id: &str) -> bool {
    let is_it = |key: &Value| {
        key.get("fingerprint").and_then(Value::as_str).is_some_and(|it| it.ends_with(id))
    };
    keys.values().any(|key| is_it(key) || key.get("subkey").is_some_and(is_it))
}

fn destination(folder: &Path, key: &Key, file: Option<&str>) -> Result<PathBuf> {
    let own_name = match key {
        Key::Url(url) => {
            url.split('?').next().and_then(|path| Path::new(path).file_name()?.to_str())
        }
        _ => None,
    };
    let unnamed = "The key needs a file: give the source 'signed-by', or the function 'keyfile'";
    Ok(folder.join(file.or(own_name).ok_or_else(|| Error::Invocation(unnamed.to_owned()))?))
}

/// apt tells by a file's name whether it is text.
fn store(dest: &Path, content: &[u8]) -> Result<()> {
    let packets = binary(content)?;
    let content = match (dest.extension().is_some_and(|it| it == "asc"), packets == content) {
        (true, false) => content.to_vec(),
        (true, true) => armored(&packets).into_bytes(),
        (false, _) => packets,
    };
    if let Some(folder) = dest.parent() {
        let made = DirBuilder::new().recursive(true).mode(0o755).create(folder);
        made.map_err(Error::on(folder))?;
    }
    write_file(dest, Some(0o644), &content)
}
