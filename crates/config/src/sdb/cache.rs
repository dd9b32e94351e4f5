//! The driver `cache`: a file of msgpack for each key, in the profile's `bank` under `cachedir`.

use std::path::{Component, Path, PathBuf};

use saltire_value::{Value, msgpack};

use super::{Profile, Result, cause};
use crate::disk;

/// A key may end with `?bank=other`.
pub(super) fn file(profile: &Profile, key: &str) -> Result<PathBuf> {
    let (key, bank) = match key.split_once('?') {
        Some((key, query)) => {
            let bank = query.strip_prefix("bank=").filter(|bank| !bank.contains('&'));
            (key, bank.ok_or("only 'bank=' can follow the '?' in a key")?)
        }
        None => (key, profile.required("bank")?),
    };
    let within = Path::new(bank).join(format!("{key}.p"));
    if !within.components().all(|step| matches!(step, Component::Normal(_))) {
        return Err("a bank and a key must stay inside the cache".into());
    }
    Ok(profile.text("cachedir")?.map_or(profile.cachedir, Path::new).join(within))
}

pub(super) fn get(file: &Path) -> Result<Option<Value>> {
    let unpack = |packed: Vec<u8>| msgpack::from_wire(&packed);
    let value = disk::read(file).map_err(cause)?.map(unpack).transpose();
    value.map_err(|error| format!("{}: {error}", file.display()))
}

pub(super) fn set(file: &Path, value: &Value) -> Result<()> {
    file.parent().map_or(Ok(()), |bank| disk::make_folder(bank, 0o700)).map_err(cause)?;
    disk::write(file, &msgpack::to_wire(value), 0o600).map_err(cause)
}
