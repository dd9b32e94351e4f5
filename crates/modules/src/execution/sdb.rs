//! Values that are kept outside the configuration, and named as `sdb://profile/key`.

use saltire_config::sdb::{Profile, SCHEME, split};
use saltire_value::Value;

use super::random;
use crate::function::Function;
use crate::{Context, Error, Result, function, functions};

pub fn functions() -> Vec<Function<Context>> {
    functions![get, set, delete, get_or_set_hash]
}

/// The value that `sdb://profile/key` names. Anything else is returned as it is, or with `strict` fails.
///
/// A profile is a dict in the options or the pillar. Its `driver` is `env`, `yaml`, `sqlite3` or `cache`.
///
///     salt '*' sdb.get sdb://secrets/db:password
#[function]
pub(super) fn get(context: &Context, uri: Value, #[default(false)] strict: bool) -> Result<Value> {
    match visit(context, &uri, |profile, key| profile.get(key))? {
        Ok(value) => Ok(value),
        Err(fault) if strict => Err(Error::Invocation(fault)),
        Err(_) => Ok(uri),
    }
}

/// Stores a value under `sdb://profile/key`. Returns `False` if that names no profile.
#[function]
fn set(context: &Context, uri: Value, value: Value) -> Result<Value> {
    Ok(visit(context, &uri, |profile, key| profile.set(key, &value))?.unwrap_or(false.into()))
}

/// Removes `sdb://profile/key`, which only the driver `cache` can. Returns `False` if that names no profile.
#[function]
fn delete(context: &Context, uri: Value) -> Result<bool> {
    Ok(visit(context, &uri, |profile, key| profile.delete(key))?.is_ok())
}

/// The value of `sdb://profile/key`. If it has none, it is first given `length` random `chars`.
#[function]
fn get_or_set_hash(
    context: &Context,
    uri: Value,
    #[default(8)] length: i64,
    #[default("abcdefghijklmnopqrstuvwxyz0123456789!@#$%^&*(-_=+)")] chars: String,
) -> Result<Value> {
    if !uri.as_str().is_some_and(|uri| uri.starts_with(SCHEME)) {
        return Ok(false.into());
    }
    let fresh = random::secret(length, &chars)?.into();
    // Salt would return the reference itself, which then serves as the password.
    visit(context, &uri, |profile, key| profile.get_or_set(key, fresh))?.map_err(Error::Invocation)
}

/// The inner error says why `uri` names no database.
fn visit<T>(
    context: &Context,
    uri: &Value,
    action: impl FnOnce(Profile, &str) -> Result<T, String>,
) -> Result<Result<T, String>> {
    let Some(uri) = uri.as_str().filter(|uri| uri.starts_with(SCHEME)) else {
        return Ok(Err(format!("SDB uri must start with \"{SCHEME}\"")));
    };
    let Some((name, key)) = split(uri) else {
        let fault = "SDB uri must have a profile name as a first part of the uri before the /";
        return Ok(Err(fault.into()));
    };
    let setting = match context.config.raw.get(name).filter(|setting| setting.is_truthy()) {
        Some(setting) => setting.clone(),
        None => context.pillar()?.get(name).cloned().unwrap_or_default(),
    };
    match Profile::new(&setting, &context.config.cachedir) {
        Some(profile) => action(profile, key).map(Ok).map_err(Error::during(uri)),
        None => Ok(Err(format!("SDB profile \"{name}\" wasnt found in the minion configuration"))),
    }
}
