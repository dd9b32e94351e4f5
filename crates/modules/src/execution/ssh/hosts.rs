//! The functions for known hosts.

use saltire_value::{Value, map, python};

use super::authorized::Status;
use super::key::Fingerprints;
use super::known::{Host, KnownHosts, Outcome, Scan, Wanted, describe};
use crate::function::{Function, Parameters};
use crate::{Context, Error, Result, function, functions};

pub(super) fn functions() -> Vec<Function<Context>> {
    functions![
        get_known_host_entries,
        recv_known_host_entries,
        check_known_host,
        set_known_host,
        rm_known_host,
        hash_known_hosts,
    ]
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
