//! `salt-key`, as functions.

use std::path::Path;

use saltire_config::disk;
use saltire_minion::key_pair;
use saltire_modules::function::{Function, Items};
use saltire_modules::{Error, Result, function, functions};
use saltire_protocol::MinionId;
use saltire_protocol::crypto::{PrivateKey, fingerprint};
use saltire_value::{Map, Value, from_value, map, python};

use crate::keys::{Change, KeyState, Selection, Signing, listing};
use crate::runners::{Context, failed};

pub fn functions() -> Vec<Function<Context>> {
    functions![
        list,
        list_all,
        glob_match,
        key_str,
        master_key_str,
        finger,
        finger_master,
        accept,
        accept_dict,
        reject,
        reject_dict,
        delete,
        delete_dict,
        r#gen,
        gen_accept,
        gen_keys,
        gen_signature,
    ]
}

/// An absent `match` is refused, and not taken for one that matches nothing.
fn globs(Items(globs): &Items) -> Result<String> {
    if globs.is_empty() {
        return Err(Error::Invocation("'match' must be a glob, or a list of them".into()));
    }
    Ok(globs.join(","))
}

/// Lists the keys in the state `match`: `accepted`, `unaccepted` (or `pre`), `rejected`, `denied` or `all`.
#[function]
fn list(context: &Context, r#match: String) -> Result<Map> {
    match KeyState::named(&r#match) {
        Some(states @ [_]) => Ok(listing(&context.keys().list(states).map_err(failed)?)),
        Some(_) => list_all(context),
        None => Err(Error::Invocation(format!("'{}' is not a state of keys", r#match))),
    }
}

/// Lists all keys by state, with the master's own under `local`.
#[function]
fn list_all(context: &Context) -> Result<Map> {
    let mut all = listing(&context.keys().list(&KeyState::ALL).map_err(failed)?);
    all.insert("local", context.keys().own_keys("*").map_err(failed)?);
    Ok(all)
}

/// Lists, by state, the ids that match the globs `match`.
#[function(alias = "name_match")]
fn glob_match(context: &Context, r#match: Items) -> Result<Map> {
    Ok(listing(&context.keys().select(&KeyState::ALL, &globs(&r#match)?).map_err(failed)?))
}

/// The public keys of the ids that match the globs `match`, by state.
#[function(alias = "print")]
fn key_str(context: &Context, r#match: Items) -> Result<Map> {
    context.keys().texts(&globs(&r#match)?).map_err(failed)
}

/// The master's public key.
#[function]
fn master_key_str(context: &Context) -> Result<Map> {
    let id = context.config.resolve_id();
    let name = format!("{}.pub", id.strip_suffix("_master").unwrap_or(&id));
    Ok(map! { "local" => map! { name => masters_key(context)? } })
}

fn masters_key(context: &Context) -> Result<String> {
    let path = context.config.pki_dir.join("master.pub");
    let pem = disk::read_text(&path).map_err(failed)?;
    pem.ok_or_else(|| failed(format!("{} does not exist", path.display())))
}

/// The fingerprints of the keys that match the globs `match`, by state.
#[function]
fn finger(context: &Context, r#match: Items, hash_type: Option<String>) -> Result<Map> {
    let hash_type = hash_type.as_deref().unwrap_or(context.config.hash_type.as_str());
    context.keys().fingerprints(&globs(&r#match)?, hash_type).map_err(failed)
}

/// The fingerprint of the master's key, for a minion's `master_finger`.
#[function]
fn finger_master(context: &Context, hash_type: Option<String>) -> Result<Map> {
    let hash_type = hash_type.as_deref().unwrap_or(context.config.hash_type.as_str());
    let finger = fingerprint(&masters_key(context)?, hash_type).map_err(failed)?;
    Ok(map! { "local" => map! { "master.pub" => finger } })
}

/// Accepts the unaccepted keys that match the globs `match`, and lists where each match then stands.
#[function]
fn accept(
    context: &Context,
    r#match: Items,
    #[default(false)] include_rejected: bool,
    #[default(false)] include_denied: bool,
) -> Result<Map> {
    change_matching(context, Change::Accept, r#match, include_rejected, include_denied)
}

/// `key.accept` for exact ids, in a dict such as `key.list_all` gives.
#[function]
fn accept_dict(
    context: &Context,
    r#match: Map,
    #[default(false)] include_rejected: bool,
    #[default(false)] include_denied: bool,
) -> Result<Map> {
    change_listed(context, Change::Accept, r#match, include_rejected, include_denied)
}

/// Rejects the unaccepted keys that match the globs `match`, and lists where each match then stands.
#[function]
fn reject(
    context: &Context,
    r#match: Items,
    #[default(false)] include_accepted: bool,
    #[default(false)] include_denied: bool,
) -> Result<Map> {
    change_matching(context, Change::Reject, r#match, include_accepted, include_denied)
}

/// `key.reject` for exact ids, in a dict such as `key.list_all` gives.
#[function]
fn reject_dict(
    context: &Context,
    r#match: Map,
    #[default(false)] include_accepted: bool,
    #[default(false)] include_denied: bool,
) -> Result<Map> {
    change_listed(context, Change::Reject, r#match, include_accepted, include_denied)
}

/// Deletes the keys that match the globs `match`. Their minions are cut off when it returns.
#[function]
fn delete(context: &Context, r#match: Items) -> Result<Map> {
    change_matching(context, Change::Delete, r#match, true, true)
}

/// `key.delete` for exact ids, in a dict such as `key.list_all` gives.
#[function]
fn delete_dict(context: &Context, r#match: Map) -> Result<Map> {
    change_listed(context, Change::Delete, r#match, true, true)
}

fn change_matching(
    context: &Context,
    change: Change,
    wanted: Items,
    settled: bool,
    denied: bool,
) -> Result<Map> {
    let states = change.eligible_states(settled, denied);
    change_keys(
        context,
        change,
        &context.keys().select(&states, &globs(&wanted)?).map_err(failed)?,
    )?;
    glob_match(context, wanted)
}

fn change_listed(
    context: &Context,
    change: Change,
    mut lists: Map,
    settled: bool,
    denied: bool,
) -> Result<Map> {
    lists.remove("local");
    let (admin, eligible) = (context.keys(), change.eligible_states(settled, denied));
    let (mut selection, mut named) = (Selection::new(), Vec::new());
    for (folder, ids) in lists {
        let folder = python::str(&folder);
        let state = KeyState::ALL.into_iter().find(|state| state.folder() == folder);
        let state = state.ok_or_else(|| failed(format!("'{folder}' is not a folder of keys")))?;
        let ids: Vec<MinionId> = from_value(ids).map_err(Error::during(&folder))?;
        for id in &ids {
            let found = match (change, state) {
                (Change::Delete, KeyState::Denied) => {
                    Some(state).filter(|_| admin.store.path(state, id).exists())
                }
                // A key that has moved since it was listed must still go.
                (Change::Delete, _) => admin.state_of(id),
                _ => Some(state).filter(|state| eligible.contains(state)),
            };
            selection.extend(found.map(|state| (state, vec![id.clone()])));
        }
        named.extend(ids);
    }
    change_keys(context, change, &selection)?;
    Ok(listing(&admin.select_ids(&named).map_err(failed)?))
}

pub(crate) fn change_keys(context: &Context, change: Change, selection: &Selection) -> Result<()> {
    let faults = context.keys().change(change, selection).faults;
    if faults.is_empty() { Ok(()) } else { Err(failed(faults.join("\n"))) }
}

fn bits(keysize: i64) -> Result<usize> {
    let bits = usize::try_from(keysize).ok().filter(|bits| (2048..=32768).contains(bits));
    bits.ok_or_else(|| Error::Invocation("'keysize' must be from 2048 to 32768".into()))
}

/// Makes a key pair, and returns it as `priv` and `pub`. Nothing is stored, whatever `id_` is.
#[function]
fn r#gen(_id_: Option<Value>, #[default(2048)] keysize: i64) -> Result<Map> {
    let key = PrivateKey::generate(bits(keysize)?).map_err(failed)?;
    let public = format!("{}\n", key.public().pem());
    Ok(map! { "priv" => key.to_pem().map_err(failed)?, "pub" => public })
}

/// `key.gen`, with the public key accepted for `id_`. If that id has a key, it takes `force` to replace it.
///
/// Without `force`, such a call returns an empty dict.
#[function]
fn gen_accept(
    context: &Context,
    id_: String,
    #[default(2048)] keysize: i64,
    #[default(false)] force: bool,
) -> Result<Map> {
    let (admin, id) = (context.keys(), id_.parse::<MinionId>().map_err(failed)?);
    let pair = r#gen(None, keysize)?;
    if admin.state_of(&id).is_some() && !force {
        return Ok(Map::new());
    }
    admin.install(&id, pair.get_str("pub").unwrap_or_default()).map_err(failed)?;
    Ok(pair)
}

/// Makes a key pair as `<keyname>.pem` and `.pub` in `keydir`, unless it is there, and returns its fingerprint.
#[function(refuses = "user")]
fn gen_keys(
    context: &Context,
    keydir: Option<String>,
    keyname: Option<String>,
    keysize: Option<i64>,
    _user: Option<String>,
) -> Result<String> {
    let config = &context.config;
    let folder = keydir.as_deref().map_or(&*config.pki_dir, Path::new);
    let bits = keysize.map_or(Ok(config.keysize), bits)?;
    let key = key_pair::load_or_generate(folder, keyname.as_deref().unwrap_or("minion"), bits);
    fingerprint(key.map_err(failed)?.public().pem(), config.hash_type.as_str()).map_err(failed)
}

/// Signs the public key `pub` with the key `priv`, as `salt-key --gen-signature` does.
#[function]
fn gen_signature(
    context: &Context,
    r#priv: Option<String>,
    r#pub: Option<String>,
    signature_path: Option<String>,
    #[default(false)] auto_create: bool,
    keysize: Option<i64>,
) -> Result<bool> {
    let bits = keysize.map_or(Ok(context.config.keysize), bits)?;
    let signing = Signing {
        private: r#priv.as_deref().map(Path::new),
        public: r#pub.as_deref().map(Path::new),
        folder: signature_path.as_deref().map(Path::new),
        new_key_size: auto_create.then_some(bits),
    };
    context.keys().sign(&signing).map(|()| true).map_err(failed)
}
