//! SSH keys: users' authorized keys, known hosts, and the key pairs on this host.

pub(crate) mod authorized;
mod key;
mod key_file;
pub(crate) mod known;

use std::fs;
use std::path::Path;

use saltire_value::{Map, Value, map, python};

use self::authorized::{Authorized, Status, USUAL_FILE, checked, keys_from};
pub(crate) use self::key::{Fingerprints, Key, first_word};
use self::key_file::KeyFile;
use self::known::{Host, KnownHosts, Outcome, Scan, Wanted, describe};
use crate::accounts::{Accounts, find_user};
use crate::error::{fail, warn_unused};
use crate::files::Client;
use crate::function::{Function, Items, Parameters, any_number};
use crate::{Context, Error, Result, function, functions};

pub fn functions() -> Vec<Function<Context>> {
    functions![
        auth_keys,
        check_key,
        check_key_file,
        set_auth_key,
        set_auth_key_from_file,
        rm_auth_key,
        rm_auth_key_from_file,
        get_known_host_entries,
        recv_known_host_entries,
        check_known_host,
        set_known_host,
        rm_known_host,
        hash_known_hosts,
        host_keys,
        user_keys,
        key_is_encrypted,
    ]
}

/// The users that are named, or else all of them.
fn users(context: &Context, given: Option<&Value>) -> Result<Vec<String>> {
    let mut names: Vec<_> = any_number(given).iter().map(python::str).collect();
    if names.is_empty() {
        names.extend(Accounts::host(context).users()?.into_iter().map(|user| user.name));
        names.sort();
    }
    Ok(names)
}

/// Returns a user's authorized keys. For a list of users, or for all, returns them by user.
///
/// Here and in the functions below, `config` is relative to the user's home, and may hold `%u`
/// for the user's name and `%h` for the home.
#[function]
fn auth_keys(
    context: &Context,
    user: Option<Value>,
    #[default(USUAL_FILE)] config: String,
    fingerprint_hash_type: Fingerprints,
) -> Result<Map> {
    let entry = |key: Key| (key.key.clone(), key.describe(fingerprint_hash_type));
    let keys = |file: Authorized| file.keys().into_iter().map(entry).collect::<Map>();
    if let Some(one) = user.as_ref().filter(|user| user.is_truthy() && user.as_list().is_none()) {
        return Authorized::of(&python::str(one), &config).map(keys);
    }
    let mut all = Map::new();
    for name in users(context, user.as_ref())? {
        // One user's file must not hide the others', so its fault stands in place of its keys.
        match Authorized::of(&name, &config) {
            Ok(file) if !file.exists() => {}
            Ok(file) => drop(all.insert(name, keys(file))),
            Err(error) => {
                context.set_retcode(1);
                all.insert(name, error.to_string());
            }
        }
    }
    Ok(all)
}

/// Where a user's keys are. The other two arguments cannot affect the outcome.
#[derive(Parameters)]
struct Place {
    #[default(USUAL_FILE)]
    config: String,
    cache_keys: Option<Value>,
    _fingerprint_hash_type: Fingerprints,
}

impl Place {
    fn open(&self, user: &str) -> Result<Authorized> {
        if self.cache_keys.as_ref().is_some_and(Value::is_truthy) {
            warn_unused("cache_keys");
        }
        Authorized::of(user, &self.config)
    }
}

#[derive(Parameters)]
struct FromFile {
    source: String,
    #[default(USUAL_FILE)]
    config: String,
    saltenv: Option<String>,
    _fingerprint_hash_type: Fingerprints,
}

impl FromFile {
    fn find(&self, context: &Context) -> Result<Option<Vec<Key>>> {
        keys_from(&Client::new(context, self.saltenv.clone()), &self.source)
    }

    fn keys(&self, context: &Context) -> Result<Vec<Key>> {
        self.find(context)?
            .map_or_else(|| fail("Failed to pull key file from salt file server"), Ok)
    }
}

/// Returns `exists`, `add` or `update`: what a user's file needs to hold this line.
#[function]
fn check_key(
    user: String,
    key: String,
    enc: String,
    comment: Value,
    options: Items,
    place: Place,
) -> Result<&'static str> {
    let key = Key { options: options.0.join(","), enc, key, comment: python::str(&comment) };
    let key = checked(key)?.map_or_else(|| fail("Invalid public key"), Ok)?;
    Ok(place.open(&user)?.set(&key).word())
}

/// The same, for each key in the file `source`.
#[function]
fn check_key_file(context: &Context, user: String, from: FromFile) -> Result<Map> {
    let keys = from.find(context)?.unwrap_or_default();
    let mut file = Authorized::of(&user, &from.config)?;
    Ok(keys.iter().map(|key| (&key.key, file.set(key).word())).collect())
}

fn set_all(mut file: Authorized, keys: Vec<Key>) -> Result<&'static str> {
    let mut most = Status::Exists;
    for key in keys {
        let Some(key) = checked(key)? else { return Ok("Invalid public key") };
        most = most.max(file.set(&key));
    }
    Ok(match (file.save()?, most) {
        (false, _) => "fail",
        (true, Status::Exists) => "no change",
        (true, Status::Add) => "new",
        (true, Status::Update) => "replace",
    })
}

/// Authorizes a key for a user. Returns `new`, `replace` or `no change`; or `fail` if the user or
/// the home is missing, and `invalid` or `Invalid public key` if the key is none.
#[function]
fn set_auth_key(
    user: String,
    key: String,
    #[default("ssh-rsa")] enc: String,
    #[default("")] comment: Value,
    options: Items,
    place: Place,
) -> Result<&'static str> {
    if key.split_whitespace().count() > 1 {
        return Ok("invalid");
    }
    let key = Key { options: options.0.join(","), enc, key, comment: python::str(&comment) };
    set_all(place.open(&user)?, vec![key])
}

/// The same, for each key in the file `source`. `options` replace those that the keys have there.
#[function]
fn set_auth_key_from_file(
    context: &Context,
    user: String,
    from: FromFile,
    options: Items,
) -> Result<&'static str> {
    let mut keys = from.keys(context)?;
    if !options.0.is_empty() {
        keys.iter_mut().for_each(|key| key.options = options.0.join(","));
    }
    set_all(Authorized::of(&user, &from.config)?, keys)
}

fn remove_all(mut file: Authorized, keys: &[&str]) -> Result<&'static str> {
    let removed = keys.iter().filter(|key| file.remove(key)).count();
    file.save().map(|_| if removed > 0 { "Key removed" } else { "Key not present" })
}

/// Takes a key from a user's authorized ones. Returns `Key removed` or `Key not present`.
#[function]
fn rm_auth_key(
    user: String,
    key: String,
    #[default(USUAL_FILE)] config: String,
    _fingerprint_hash_type: Fingerprints,
) -> Result<&'static str> {
    remove_all(Authorized::of(&user, &config)?, &[&key])
}

/// The same, for each key in the file `source`.
#[function]
fn rm_auth_key_from_file(context: &Context, user: String, from: FromFile) -> Result<&'static str> {
    let keys = from.keys(context)?;
    let keys: Vec<_> = keys.iter().map(|key| key.key.as_str()).collect();
    remove_all(Authorized::of(&user, &from.config)?, &keys)
}

/// The functions for known hosts return their failures, and fail the job.
fn or_status(context: &Context, work: impl FnOnce() -> Result<Value>) -> Result<Value> {
    match work() {
        Err(Error::Execution(cause)) => {
            context.set_retcode(1);
            Ok(map! { "status" => "error", "error" => cause }.into())
        }
        outcome => outcome,
    }
}

/// Returns the keys by which a user knows a host, or `None`.
///
/// Here and in the functions below, `config` is relative to the user's home, and is
/// `.ssh/known_hosts` by default. Without a user, it is `/etc/ssh/ssh_known_hosts`.
#[function]
fn get_known_host_entries(
    context: &Context,
    user: Value,
    hostname: String,
    config: Option<String>,
    port: Option<i64>,
    fingerprint_hash_type: Fingerprints,
) -> Result<Value> {
    let user = user.is_truthy().then(|| python::str(&user));
    or_status(context, || {
        let file = KnownHosts::of(user.as_deref(), config.as_deref())?;
        Ok(describe(&file.keys(Host::new(&hostname, port)?, fingerprint_hash_type)?))
    })
}

/// Asks a host for its keys, or for that of the type `enc`. Returns `None` if it gives none.
#[function]
fn recv_known_host_entries(
    hostname: String,
    enc: Option<String>,
    port: Option<i64>,
    scan: Scan,
) -> Result<Value> {
    Ok(describe(&Host::new(&hostname, port)?.scan(enc.as_deref(), &scan)?))
}

#[derive(Parameters)]
struct Claim {
    key: Option<String>,
    fingerprint: Option<String>,
    config: Option<String>,
    port: Option<i64>,
    fingerprint_hash_type: Fingerprints,
}

/// Returns `exists`, `add` or `update`: what the file needs to know a host by this key or
/// fingerprint. The host is not asked.
#[function]
fn check_known_host(
    context: &Context,
    user: Option<String>,
    hostname: Option<String>,
    claim: Claim,
) -> Result<Value> {
    or_status(context, || {
        let host = Host::new(hostname.as_deref().unwrap_or_default(), claim.port)?;
        let file = KnownHosts::of(user.as_deref(), claim.config.as_deref())?;
        let keys = file.keys(host, claim.fingerprint_hash_type)?;
        let is_known = keys.iter().any(|known| match &claim.key {
            Some(key) => *key == known.key,
            None => claim.fingerprint.is_none() || claim.fingerprint == known.fingerprint,
        });
        let status = match (is_known, keys.is_empty()) {
            (true, _) => Status::Exists,
            (false, true) => Status::Add,
            (false, false) => Status::Update,
        };
        Ok(status.word().into())
    })
}

/// Stores a host's key, as the state `ssh_known_hosts.present` does.
#[function]
fn set_known_host(
    context: &Context,
    user: Option<String>,
    hostname: Option<String>,
    wanted: Wanted,
) -> Result<Value> {
    or_status(context, || {
        let host = Host::new(hostname.as_deref().unwrap_or_default(), wanted.port)?;
        let file = KnownHosts::of(user.as_deref(), wanted.config.as_deref())?;
        Ok(Value::Map(match file.set(host, &wanted, false)? {
            Outcome::Exists(keys) => {
                let keys: Value = keys.into_iter().map(|key| key.key).collect();
                map! { "status" => "exists", "keys" => keys }
            }
            Outcome::Changed { old, new } => {
                map! { "status" => "updated", "old" => describe(&old), "new" => describe(&new) }
            }
        }))
    })
}

/// Forgets all of a host's keys.
#[function]
fn rm_known_host(
    context: &Context,
    user: Option<String>,
    hostname: Option<String>,
    config: Option<String>,
    port: Option<i64>,
) -> Result<Value> {
    or_status(context, || {
        let host = Host::new(hostname.as_deref().unwrap_or_default(), port)?;
        let said = KnownHosts::of(user.as_deref(), config.as_deref())?.remove(host)?;
        Ok(map! { "status" => "removed", "comment" => said }.into())
    })
}

/// Replaces the names in a file of known hosts with hashes.
#[function]
fn hash_known_hosts(
    context: &Context,
    user: Option<String>,
    config: Option<String>,
) -> Result<Value> {
    or_status(context, || {
        let said = KnownHosts::of(user.as_deref(), config.as_deref())?.hash()?;
        Ok(map! { "status" => "updated", "comment" => said }.into())
    })
}

fn text_of(path: &Path) -> Result<Option<String>> {
    let file = KeyFile::open(path.to_owned())?;
    Ok(file.exists().then(|| String::from_utf8_lossy(&file.content).trim().to_owned()))
}

/// Returns this host's own keys by type, the private ones too unless `private=False`.
#[function]
fn host_keys(
    keydir: Option<String>,
    #[default(true)] private: bool,
    #[default(true)] certs: bool,
) -> Result<Map> {
    let folder = Path::new(keydir.as_deref().filter(|it| !it.is_empty()).unwrap_or("/etc/ssh"));
    let mut keys = Map::new();
    for entry in fs::read_dir(folder).map_err(Error::on(folder))?.flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        let parts = name.strip_prefix("ssh_host_").and_then(|rest| rest.rsplit_once("_key"));
        if let Some((kind, end)) = parts
            && [("", private), (".pub", true), ("-cert.pub", certs)].contains(&(end, true))
        {
            keys.insert(
                format!("{kind}{end}"),
                text_of(&entry.path()).ok().flatten().unwrap_or_default(),
            );
        }
    }
    keys.sort_by_cached_key(|name, _| python::str(name));
    Ok(keys)
}

/// Returns the key pairs in users' `.ssh` folders. `pubfile` and `prvfile` name a file to read in
/// place of the usual ones, or are `False` for none.
#[function]
fn user_keys(
    context: &Context,
    user: Option<Value>,
    pubfile: Option<Value>,
    prvfile: Option<Value>,
) -> Result<Map> {
    let names = |given: Option<Value>, end: &str| match given {
        Some(Value::Bool(false)) => Vec::new(),
        Some(name) if name.is_truthy() => vec![python::str(&name)],
        _ => ["rsa", "dsa", "ecdsa", "ed25519"].map(|kind| format!("id_{kind}{end}")).into(),
    };
    let files = [names(pubfile, ".pub"), names(prvfile, "")].concat();
    let mut all = Map::new();
    for name in users(context, user.as_ref())? {
        let Some(user) = find_user(&name)? else { continue };
        let read = |file: &String| {
            let text = text_of(&user.dir.join(".ssh").join(file));
            let text = text.inspect_err(|error| tracing::warn!("{error}")).ok()??;
            let last = file.rsplit('/').next().filter(|_| file.starts_with('/'));
            Some((last.unwrap_or(file).to_owned(), text))
        };
        let keys: Map = files.iter().filter_map(read).collect();
        all.extend((!keys.is_empty()).then(|| (name.into(), keys.into())));
    }
    Ok(all)
}

/// Whether the private key in the file `key` needs a passphrase.
#[function]
fn key_is_encrypted(key: String) -> Result<bool> {
    let Some(text) = text_of(Path::new(&key))? else {
        return fail(format!("{key} does not exist"));
    };
    if !text.contains("PRIVATE KEY") {
        return fail(format!("{key} is not a private key"));
    }
    // OpenSSH's own format names its cipher first, within the base64.
    let body: String = text.lines().filter(|line| !line.starts_with('-')).collect();
    let has_cipher = key::decode(&body).is_some_and(|bytes| {
        bytes
            .strip_prefix(b"openssh-key-v1\0")
            .is_some_and(|rest| !rest.starts_with(b"\0\0\0\x04none"))
    });
    Ok(has_cipher || text.contains("ENCRYPTED"))
}
