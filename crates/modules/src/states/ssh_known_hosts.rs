//! The keys by which other hosts are known.

use saltire_value::map;

use super::{Report, State};
use crate::accounts::find_user;
use crate::error::fail;
use crate::execution::ssh::Fingerprints;
use crate::execution::ssh::known::{Host, KnownHosts, Outcome, Wanted, describe, file_name};
use crate::function::Function;
use crate::{Result, function, functions};

pub fn functions() -> Vec<Function<State>> {
    functions![present, absent]
}

/// The user, if one is named, and the file as a comment names it.
fn place<'a>(
    user: &'a Option<String>,
    config: &'a Option<String>,
) -> Result<(Option<&'a str>, &'a str)> {
    let user = user.as_deref().filter(|user| !user.is_empty());
    let config = file_name(user, config.as_deref());
    if user.is_none() && !config.starts_with('/') {
        return fail("If not specifying a \"user\", specify an absolute \"config\".");
    }
    Ok((user, config))
}

/// Makes sure that a user knows the host `name`; without `user`, that every user does.
///
/// `key` and `enc` give its key. Otherwise the host is asked: with `fingerprint`, only a key that
/// has it is stored, and without, whatever the host offers is. A fingerprint is pairs of hex digits
/// with colons between them, by `fingerprint_hash_type`. A `port` needs `hash_known_hosts: False`.
///
///     git.example.com:
///       ssh_known_hosts.present:
///         - user: deploy
///         - enc: ssh-ed25519
///         - key: AAAAC3NzaC1lZDI1NTE5AAAA...
#[function]
fn present(state: &State, name: String, user: Option<String>, wanted: Wanted) -> Result<Report> {
    let (user, config) = place(&user, &wanted.config)?;
    let host = Host::new(&name, wanted.port)?;
    let outcome = KnownHosts::of(user, Some(config))?.set(host, &wanted, state.test)?;
    let (old, new) = match outcome {
        Outcome::Exists(_) if state.test => {
            return Ok(Report::success(format!("Host {name} is already in {config}")));
        }
        Outcome::Exists(_) => {
            return Ok(Report::success(format!("{name} already exists in {config}")));
        }
        Outcome::Changed { old, .. } if state.test => {
            let change = if old.is_empty() { "added to" } else { "updated in" };
            return Ok(Report::pending(format!("Key for {name} is set to be {change} {config}")));
        }
        Outcome::Changed { old, new } => (old, new),
    };
    let key = new.first().map_or("", |first| &first.key);
    let comment = match (&wanted.key, &wanted.fingerprint, &wanted.enc) {
        (Some(_), ..) => format!("{name}'s key saved to {config} (key: {key})"),
        (_, Some(it), _) => format!("{name}'s key saved to {config} (fingerprint: {it})"),
        (_, _, Some(enc)) => format!("{name}'s {enc} key saved to {config} (key: {key})"),
        _ => format!("{name}'s key(s) saved to {config}"),
    };
    let changes = map! { "old" => describe(&old), "new" => describe(&new) };
    Ok(Report::success(comment).with_changes(changes))
}

/// Makes sure that a user does not know the host `name`.
#[function]
fn absent(
    state: &State,
    name: String,
    user: Option<String>,
    config: Option<String>,
) -> Result<Report> {
    let (user, config) = place(&user, &config)?;
    let already = Report::success("Host is already absent");
    if user.map(find_user).transpose()?.is_some_and(|found| found.is_none()) {
        return Ok(already);
    }
    let (host, file) = (Host::new(&name, None)?, KnownHosts::of(user, Some(config))?);
    let old = file.keys(host, Fingerprints::default())?;
    Ok(if old.is_empty() {
        already
    } else if state.test {
        Report::pending(format!("Key for {name} is set to be removed from {config}"))
    } else {
        let changes = map! { "old" => describe(&old), "new" => () };
        Report::success(file.remove(host)?).with_changes(changes)
    })
}
