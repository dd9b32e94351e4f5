//! The functions for the keys with which users may log in.

use saltire_value::{Map, Value, python};

use super::authorized::{Authorized, Status, USUAL_FILE, checked, keys_from};
use super::key::{Fingerprints, Key};
use super::users;
use crate::error::{fail, warn_unused};
use crate::files::Client;
use crate::function::{Function, Items, Parameters};
use crate::{Context, Result, function, functions};

pub(super) fn functions() -> Vec<Function<Context>> {
    functions![
        auth_keys,
        check_key,
        check_key_file,
        set_auth_key,
        set_auth_key_from_file,
        rm_auth_key,
        rm_auth_key_from_file,
    ]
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
