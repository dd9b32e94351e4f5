//! The keys with which users may log in.

use saltire_value::{Map, Value, map, python};

use super::{Report, State};
use crate::error::fail;
use crate::execution::ssh::authorized::{Authorized, Status, USUAL_FILE, checked, keys_from};
use crate::execution::ssh::{Fingerprints, Key, first_word};
use crate::files::redact;
use crate::function::{Function, Items, Kwargs, Parameters, any_number};
use crate::{Result, function, functions};

pub fn functions() -> Vec<Function<State>> {
    functions![present, absent, manage]
}

#[derive(Parameters)]
struct Wanted {
    user: String,
    #[default("ssh-rsa")]
    enc: String,
    #[default("")]
    comment: Value,
    #[default("")]
    source: Option<String>,
    options: Items,
    #[default(USUAL_FILE)]
    config: String,
    _fingerprint_hash_type: Fingerprints,
}

impl Wanted {
    fn source(&self) -> Option<&str> {
        self.source.as_deref().filter(|source| !source.is_empty())
    }

    /// `text` is a whole line, or a key with perhaps a comment. The arguments supply what it lacks.
    fn key(&self, text: &str) -> Key {
        let mut key = Key::parse(text).unwrap_or_else(|| {
            let (key, comment) = first_word(text);
            let [enc, key, comment] = [&self.enc, key, comment].map(str::to_owned);
            Key { options: String::new(), enc, key, comment }
        });
        if key.options.is_empty() {
            key.options = self.options.0.join(",");
        }
        if key.comment.is_empty() {
            key.comment = python::str(&self.comment);
        }
        key
    }

    /// The keys that a state means, and what its report calls them.
    fn keys(&self, state: &State, name: &str, verb: &str) -> Result<(Vec<Key>, String)> {
        let Some(source) = self.source() else {
            let key = self.key(name);
            return Ok((vec![key.clone()], key.key));
        };
        let Some(mut keys) = keys_from(&state.client(), source)? else {
            let source = redact(source);
            return fail(format!("Failed to {verb} the ssh key. Source file {source} is missing"));
        };
        if !self.options.0.is_empty() {
            keys.iter_mut().for_each(|key| key.options = self.options.0.join(","));
        }
        Ok((keys, name.to_owned()))
    }

    fn report(&self, name: &str, status: Status, is_dry: bool) -> Report {
        let user = &self.user;
        let (done, change) = match status {
            Status::Exists => {
                return Report::success(format!(
                    "The authorized host key {name} is already present for user {user}"
                ));
            }
            Status::Add => ("added", "New"),
            Status::Update => ("updated", "Updated"),
        };
        if is_dry {
            return Report::pending(format!("Key {name} for user {user} is set to be {done}"));
        }
        Report::success(format!("The authorized host key {name} for user {user} was {done}"))
            .with_changes(map! { name => change })
    }
}

fn sound(key: Key) -> Result<Key> {
    let complaint = "Invalid public ssh key, most likely has spaces or invalid syntax";
    checked(key)?.map_or_else(|| fail(complaint), Ok)
}

fn save(state: &State, file: Authorized) -> Result<()> {
    if state.test || file.save()? {
        return Ok(());
    }
    fail(
        "Failed to add the ssh key. Is the home directory available, and/or does the key file \
         exist?",
    )
}

/// A dry run's report on the keys of a source, with a line for each that would change.
fn foresee(lines: String, source: &str, otherwise: &str) -> Report {
    if lines.is_empty() {
        let source = redact(source);
        return Report::success(format!("All host keys in file {source} are already {otherwise}"));
    }
    Report::pending(lines)
}

/// Makes sure that a user can log in with a key. `name` is the key, or its whole line; with
/// `source`, it is all the keys in that file. `config` is relative to the user's home, and may hold
/// `%u` for the user's name and `%h` for the home.
///
///     deploy key:
///       ssh_auth.present:
///         - user: deploy
///         - source: salt://keys/deploy.pub
///         - options: [no-pty]
#[function]
fn present(state: &State, name: String, wanted: Wanted, kwargs: Kwargs) -> Result<Report> {
    kwargs.warn_unused();
    let (keys, name) = wanted.keys(state, &name, "add")?;
    let mut file = Authorized::of(&wanted.user, &wanted.config)?;
    let (mut most, mut lines) = (Status::Exists, String::new());
    for key in keys {
        let key = sound(key)?;
        let status = file.set(&key);
        most = most.max(status);
        if status != Status::Exists {
            lines += &format!("Set to {}: {}\n", status.word(), key.key);
        }
    }
    save(state, file)?;
    Ok(match wanted.source().filter(|_| state.test) {
        Some(source) => foresee(lines, source, "present"),
        None => wanted.report(&name, most, state.test),
    })
}

/// Makes sure that a user cannot log in with a key, or with any of those in `source`.
#[function]
fn absent(state: &State, name: String, wanted: Wanted) -> Result<Report> {
    let (mut keys, name) = wanted.keys(state, &name, "remove")?;
    let mut file = Authorized::of(&wanted.user, &wanted.config)?;
    keys.retain(|key| file.remove(&key.key));
    save(state, file)?;
    Ok(match (state.test, wanted.source(), keys.is_empty()) {
        (true, Some(source), _) => {
            let lines = keys.iter().map(|key| format!("Set to remove: {}\n", key.key));
            foresee(lines.collect(), source, "absent")
        }
        (true, None, true) => Report::success("Key is already absent"),
        (true, None, false) => {
            Report::pending(format!("Key {name} for user {} is set for removal", wanted.user))
        }
        (false, _, true) => Report::success("Key not present"),
        (false, _, false) => {
            Report::success("Key removed").with_changes(map! { name => "Removed" })
        }
    })
}

/// Makes `ssh_keys` the only keys with which a user can log in. If one of them is not valid,
/// nothing changes. `source` is refused.
#[function(refuses = "source")]
fn manage(
    state: &State,
    _name: Value,
    ssh_keys: Value,
    wanted: Wanted,
    kwargs: Kwargs,
) -> Result<Report> {
    kwargs.warn_unused();
    if ssh_keys.as_list().is_none() {
        // A pillar key that is missing must not lock the user out.
        return fail(format!("'ssh_keys' must be a list, not {}", ssh_keys.type_name()));
    }
    let keys = any_number(Some(&ssh_keys)).iter().map(|key| sound(wanted.key(&python::str(key))));
    let keys = keys.collect::<Result<Vec<_>>>()?;
    let mut file = Authorized::of(&wanted.user, &wanted.config)?;
    let (mut changes, mut comments, mut is_pending) = (Map::new(), Vec::new(), false);
    for Key { key, .. } in file.keys() {
        if keys.iter().any(|wanted| wanted.key == key) {
            continue;
        }
        file.remove(&key);
        if state.test {
            is_pending = true;
            comments.push(format!("{key} Key set for removal"));
        } else {
            changes.insert(key, "Key removed");
        }
    }
    for key in &keys {
        let report = wanted.report(&key.key, file.set(key), state.test);
        is_pending |= report.result.is_none();
        comments.extend(report.changes.is_empty().then_some(report.comment));
        changes.extend(report.changes);
    }
    save(state, file)?;
    let report = Report::new((!is_pending).then_some(true), comments.join("\n"));
    Ok(report.with_changes(changes).with("name", ""))
}
