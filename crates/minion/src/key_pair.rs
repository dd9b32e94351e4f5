//! An RSA key pair on disk, as `<name>.pem` and `<name>.pub`. The master keeps its own the same way.

use std::io;
use std::path::Path;

use saltire_config::disk;
use saltire_protocol::crypto::{PrivateKey, PublicKey};

pub fn load(folder: &Path, name: &str) -> io::Result<Option<PrivateKey>> {
    read(&folder.join(format!("{name}.pem")), PrivateKey::from_pem)
}

pub fn load_public(path: &Path) -> io::Result<Option<PublicKey>> {
    read(path, PublicKey::from_pem)
}

/// Fails with `AlreadyExists` rather than replace a private key.
pub fn generate(folder: &Path, name: &str, bits: usize) -> io::Result<PrivateKey> {
    let key = PrivateKey::generate(bits).map_err(io::Error::other)?;
    disk::make_folder(folder, 0o700)?;
    let pem = key.to_pem().map_err(io::Error::other)?;
    disk::write_new(&folder.join(format!("{name}.pem")), pem.as_bytes(), 0o400)?;
    save_public(&folder.join(format!("{name}.pub")), key.public())?;
    Ok(key)
}

pub fn load_or_generate(folder: &Path, name: &str, bits: usize) -> io::Result<PrivateKey> {
    let Some(key) = load(folder, name)? else {
        return match generate(folder, name, bits) {
            // Another process was quicker, and both must use the same key.
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                load(folder, name)?.ok_or(error)
            }
            generated => generated,
        };
    };
    let public = folder.join(format!("{name}.pub"));
    if !public.exists() {
        save_public(&public, key.public())?;
    }
    Ok(key)
}

pub fn save_public(path: &Path, key: &PublicKey) -> io::Result<()> {
    disk::write(path, format!("{}\n", key.pem()).as_bytes(), 0o644)
}

fn read<Key>(
    path: &Path,
    parse: fn(&str) -> Result<Key, saltire_protocol::Error>,
) -> io::Result<Option<Key>> {
    let key = disk::read_text(path)?.map(|pem| parse(&pem)).transpose();
    key.map_err(|error| disk::at(path)(io::Error::other(error)))
}
