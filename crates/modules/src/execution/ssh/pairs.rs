//! The functions that read the key pairs of this host and of its users.

use std::fs;
use std::path::Path;

use saltire_value::{Map, Value, python};

use super::key_file::KeyFile;
use super::{key, users};
use crate::accounts::find_user;
use crate::error::fail;
use crate::function::Function;
use crate::{Context, Error, Result, function, functions};

pub(super) fn functions() -> Vec<Function<Context>> {
    functions![host_keys, user_keys, key_is_encrypted]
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
