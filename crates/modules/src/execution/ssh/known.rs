//! The keys by which other hosts are known.
//!
//! `ssh-keygen` does the matching and the hashing, on a private copy of the file.

use std::fs;
use std::path::{Path, PathBuf};

use nix::unistd::User;
use saltire_value::{Map, Value, map};

use super::key::{Fingerprints, decode, key_type};
use super::key_file::{KeyFile, owned_by};
use crate::accounts::find_user;
use crate::error::fail;
use crate::files::{Mode, Permissions, private_folder};
use crate::function::Parameters;
use crate::system::{self, TOOL_LIMIT};
use crate::{Error, Result};

const SSH_PORT: i64 = 22;

#[derive(Clone)]
pub(crate) struct HostKey {
    hostname: String,
    enc: String,
    pub(crate) key: String,
    /// `None` for a key that was given, and not read.
    pub(crate) fingerprint: Option<String>,
    /// That of a key that was given. For one that was read, it is part of `hostname`.
    port: Option<i64>,
}

impl HostKey {
    /// A line that names an authority, or revokes a key, is none.
    fn parse(line: &str, hash: Fingerprints) -> Option<Self> {
        let [hostname, enc, key, ..] = system::words(line)[..] else { return None };
        let fingerprint = hash.of(key).filter(|_| !hostname.starts_with(['#', '@']))?;
        let [hostname, enc, key] = [hostname, enc, key].map(str::to_owned);
        Some(Self { hostname, enc, key, fingerprint: Some(fingerprint), port: None })
    }

    /// `enc` is as `ssh-keyscan` takes it.
    fn is_of_type(&self, enc: Option<&str>) -> bool {
        let names_it = |name: &str| {
            key_type(name).is_ok_and(|full| full == self.enc)
                || self.enc.starts_with(&format!("{name}-"))
        };
        enc.is_none_or(|enc| enc.split(',').any(names_it))
    }

    fn is_for_many(&self) -> bool {
        self.hostname.contains(['*', '?'])
    }

    fn describe(&self) -> Map {
        let Self { hostname, enc, key, fingerprint, port } = self;
        match (fingerprint, port) {
            (Some(it), _) => {
                map! { "hostname" => hostname, "key" => key, "enc" => enc, "fingerprint" => it }
            }
            (None, Some(port)) => {
                map! { "hostname" => hostname, "enc" => enc, "key" => key, "port" => *port }
            }
            (None, None) => map! { "hostname" => hostname, "enc" => enc, "key" => key },
        }
    }
}

/// A list, or `None` if there are no keys.
pub(crate) fn describe(keys: &[HostKey]) -> Value {
    if keys.is_empty() { Value::Null } else { keys.iter().map(HostKey::describe).collect() }
}

/// A host, as a file of known hosts names it.
#[derive(Clone, Copy)]
pub(crate) struct Host<'a> {
    name: &'a str,
    /// `None` for the usual one.
    port: Option<i64>,
}

impl<'a> Host<'a> {
    pub(crate) fn new(name: &'a str, port: Option<i64>) -> Result<Self> {
        if name.is_empty() {
            return fail("hostname argument required");
        } else if name.starts_with(['-', '#', '@']) || name.contains(char::is_whitespace) {
            return fail(format!("'{name}' is not a valid host name"));
        }
        Ok(Self { name, port: port.filter(|port| ![0, SSH_PORT].contains(port)) })
    }

    /// A name may be a list of aliases.
    fn aliases(self) -> Vec<String> {
        let with_port = |name: &str| match self.port {
            Some(port) => format!("[{name}]:{port}"),
            None => name.to_owned(),
        };
        self.name.split(',').map(with_port).collect()
    }

    /// Asks the host for its keys, and gives them in the order of their types.
    pub(super) fn scan(self, enc: Option<&str>, scan: &Scan) -> Result<Vec<HostKey>> {
        let [timeout, port] = [scan.timeout, self.port.unwrap_or(SSH_PORT)].map(|n| n.to_string());
        let mut words = vec!["-T", &timeout, "-p", &port];
        words.extend(enc.into_iter().flat_map(|enc| ["-t", enc]));
        words.extend(scan.hash_known_hosts.then_some("-H"));
        words.push(self.name);
        let output = system::run("ssh-keyscan", &words, TOOL_LIMIT)?;
        let parse = |line| HostKey::parse(line, scan.fingerprint_hash_type);
        let mut keys: Vec<_> = output.stdout.lines().filter_map(parse).collect();
        if keys.is_empty() {
            tracing::error!("ssh-keyscan got no key from {}: {}", self.name, output.stderr.trim());
        }
        keys.sort_by(|one, other| one.enc.cmp(&other.enc));
        Ok(keys)
    }
}

#[derive(Parameters)]
pub(crate) struct Scan {
    #[default(true)]
    hash_known_hosts: bool,
    #[default(5)]
    timeout: i64,
    fingerprint_hash_type: Fingerprints,
}

/// The arguments of `ssh.set_known_host` that follow the host's name.
#[derive(Parameters)]
pub(crate) struct Wanted {
    pub(crate) fingerprint: Option<String>,
    pub(crate) key: Option<String>,
    pub(crate) port: Option<i64>,
    pub(crate) enc: Option<String>,
    pub(crate) config: Option<String>,
    scan: Scan,
}

fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().map(str::trim).filter(|text| !text.is_empty())
}

impl Wanted {
    /// The key that is given, once the arguments have been found to agree.
    fn own_key(&self, host: Host) -> Result<Option<HostKey>> {
        if host.port.is_some() && self.scan.hash_known_hosts {
            return fail(
                "argument port can not be used in conjunction with argument hash_known_hosts",
            );
        }
        let Some(key) = given(&self.key) else { return Ok(None) };
        let actual = self.scan.fingerprint_hash_type.of(key);
        if given(&self.fingerprint).is_some_and(|claimed| Some(claimed) != actual.as_deref()) {
            return fail("Specify either \"key\" or \"fingerprint\", not both.");
        }
        let Some(enc) = given(&self.enc) else {
            return fail("Required argument \"enc\" if using \"key\" argument.");
        };
        if decode(key).is_none() {
            return fail(format!("The key for {} is not base64", host.name));
        }
        let [hostname, enc, key] = [host.name, key_type(enc)?, key].map(str::to_owned);
        Ok(Some(HostKey { hostname, enc, key, fingerprint: None, port: host.port }))
    }

    fn vouches_for(&self, key: &HostKey) -> bool {
        given(&self.fingerprint).is_none_or(|it| key.fingerprint.as_deref() == Some(it))
    }
}

pub(crate) enum Outcome {
    Exists(Vec<HostKey>),
    /// In a dry run, `new` may be empty.
    Changed {
        old: Vec<HostKey>,
        new: Vec<HostKey>,
    },
}

pub(crate) struct KnownHosts {
    user: Option<User>,
    file: KeyFile,
}

/// The file that is meant, which is relative to the user's home.
pub(crate) fn file_name<'a>(user: Option<&str>, config: Option<&'a str>) -> &'a str {
    let usual = if user.is_some() { ".ssh/known_hosts" } else { "/etc/ssh/ssh_known_hosts" };
    config.filter(|config| !config.is_empty()).unwrap_or(usual)
}

impl KnownHosts {
    pub(crate) fn of(user: Option<&str>, config: Option<&str>) -> Result<Self> {
        let name = user.filter(|user| !user.is_empty());
        let config = Path::new(file_name(name, config));
        let user = name.map(find_user).transpose()?.flatten();
        let path = match (&user, name) {
            (Some(user), _) => Path::new("/").join(&user.dir).join(config),
            (None, Some(name)) => return fail(format!("User {name} does not exist")),
            (None, None) if config.is_absolute() => PathBuf::from(config),
            (None, None) => return fail("Cannot determine absolute path to file."),
        };
        Ok(Self { user, file: KeyFile::open(path)? })
    }

    /// What `ssh-keygen` makes of `content`, and what it says.
    fn keygen(&self, words: &[&str], content: &[u8]) -> Result<(Vec<u8>, String)> {
        let scratch = private_folder()?;
        let copy = scratch.path().join("known_hosts");
        fs::write(&copy, content).map_err(Error::on(&copy))?;
        let name = copy.to_string_lossy();
        let output = system::run("ssh-keygen", &[words, &["-f", &name]].concat(), TOOL_LIMIT)?;
        let said = [output.stdout, output.stderr].concat();
        let said = said.trim_end().replace(&*name, &self.file.path.to_string_lossy());
        let found_nothing = words.contains(&"-F") && output.retcode == 1;
        if output.retcode != 0 && !found_nothing {
            return fail(format!("'ssh-keygen' failed: {said}"));
        }
        Ok((fs::read(&copy).map_err(Error::on(&copy))?, said))
    }

    /// The host's keys, each with the number of its line.
    fn find(&self, host: Host, hash: Fingerprints) -> Result<Vec<(usize, HostKey)>> {
        let alias = host.aliases().into_iter().next().unwrap_or_default();
        let (_, said) = self.keygen(&["-F", &alias], &self.file.content)?;
        let numbered = |(heading, line): (&str, &str)| {
            let (_, place) = heading.strip_prefix("# Host ")?.rsplit_once("found: line ")?;
            Some((place.split_whitespace().next()?.parse().ok()?, HostKey::parse(line, hash)?))
        };
        Ok(said.lines().zip(said.lines().skip(1)).filter_map(numbered).collect())
    }

    pub(crate) fn keys(&self, host: Host, hash: Fingerprints) -> Result<Vec<HostKey>> {
        Ok(self.find(host, hash)?.into_iter().map(|(_, key)| key).collect())
    }

    /// Makes the file know the host as `wanted` says, unless `is_dry`.
    pub(crate) fn set(&self, host: Host, wanted: &Wanted, is_dry: bool) -> Result<Outcome> {
        let (own, enc) = (wanted.own_key(host)?, given(&wanted.enc));
        let found = self.find(host, wanted.scan.fingerprint_hash_type)?;
        let old: Vec<_> = found.iter().map(|(_, key)| key.clone()).collect();
        let stored: Vec<_> = old.iter().filter(|key| key.is_of_type(enc)).cloned().collect();
        let is_pinned = own.is_some() || given(&wanted.fingerprint).is_some();
        let is_known = match &own {
            Some(own) => stored.iter().any(|stored| stored.key == own.key),
            None => is_pinned && old.iter().any(|old| wanted.vouches_for(old)),
        };
        if is_known {
            return Ok(Outcome::Exists(stored));
        } else if is_dry && (is_pinned || stored.is_empty()) {
            // There is a change whatever the host says, and it may not be up yet.
            return Ok(Outcome::Changed { old, new: Vec::new() });
        }

        let offered =
            own.clone().map_or_else(|| host.scan(enc, &wanted.scan), |own| Ok(vec![own]))?;
        let is_in = |keys: &[HostKey], key: &HostKey| keys.iter().any(|it| it.key == key.key);
        let trusted = offered.iter().filter(|key| own.is_some() || wanted.vouches_for(key));
        let new: Vec<_> = trusted.cloned().collect();
        // A line that other hosts rely on stays. So does a key that the host still has.
        let stale = found.iter().filter(|(_, key)| key.is_of_type(enc) && !key.is_for_many());
        let stale: Vec<_> =
            stale.filter(|(_, key)| is_in(&new, key) || !is_in(&offered, key)).collect();
        if offered.is_empty() {
            return fail("Unable to receive remote host keys");
        } else if new.is_empty() {
            return fail(
                "Remote host public keys found but none of their fingerprints match the one you \
                 have provided",
            );
        } else if new.iter().all(|key| is_in(&stored, key))
            && stale.iter().all(|(_, key)| is_in(&new, key))
        {
            return Ok(Outcome::Exists(stored));
        }
        if !is_dry {
            let stale: Vec<_> = stale.iter().map(|(number, _)| *number).collect();
            self.write(host, &stale, &new, own.is_some() && wanted.scan.hash_known_hosts)?;
        }
        Ok(Outcome::Changed { old, new })
    }

    fn write(&self, host: Host, stale: &[usize], new: &[HostKey], hashed: bool) -> Result<()> {
        let lines = self.file.content.split_inclusive(|byte| *byte == b'\n').zip(1..);
        let kept = lines.filter(|(_, number)| !stale.contains(number));
        let mut content: Vec<_> = kept.flat_map(|(line, _)| line).copied().collect();
        if content.last().is_some_and(|last| *last != b'\n') {
            content.push(b'\n');
        }
        for HostKey { hostname, enc, key, fingerprint, .. } in new {
            let names = fingerprint.as_ref().map_or(host.aliases().join(","), |_| hostname.clone());
            content.extend(format!("{names} {enc} {key}\n").into_bytes());
        }
        self.save(&if hashed { self.keygen(&["-H"], &content)?.0 } else { content })
    }

    fn save(&self, content: &[u8]) -> Result<()> {
        let owner = owned_by(self.user.as_ref());
        // The file of the whole host is of no use unless every user can read it.
        let usual = Mode(if self.user.is_some() { 0o600 } else { 0o644 });
        let old = self.file.permissions().unwrap_or_default();
        let permissions = Permissions {
            user: owner.user.or(old.user),
            group: owner.group.or(old.group),
            mode: old.mode.or(Some(usual)),
        };
        self.file.save(content, &permissions)
    }

    /// Has `ssh-keygen` change the file, and gives its words.
    fn rewrite(&self, words: &[&str]) -> Result<String> {
        if !self.file.exists() {
            return fail(format!("Known hosts file {} does not exist", self.file.path.display()));
        }
        let (content, said) = self.keygen(words, &self.file.content)?;
        if content != self.file.content {
            self.file.keep_old()?;
            self.save(&content)?;
        }
        Ok(said)
    }

    pub(crate) fn remove(&self, host: Host) -> Result<String> {
        self.rewrite(&["-R", &host.aliases().into_iter().next().unwrap_or_default()])
    }

    pub(super) fn hash(&self) -> Result<String> {
        self.rewrite(&["-H"])
    }
}
