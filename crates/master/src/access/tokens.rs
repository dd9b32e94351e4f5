//! Tokens, each of which stands for a password until it expires.
//!
//! Each has a file, named by its hash, so that a copy of the folder lets nobody in.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;
use saltire_config::{MasterConfig, disk};
use saltire_protocol::crypto::{Secret, random_hex, sha256_hex};
use saltire_value::msgpack;
use serde::{Deserialize, Serialize};

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Token {
    format: u32,
    pub backend: String,
    pub name: String,
    pub start: Timestamp,
    pub expiry: Timestamp,
}

pub(super) fn make(
    config: &MasterConfig,
    backend: &str,
    name: &str,
    life: Duration,
) -> io::Result<(Secret, Token)> {
    let (secret, start) = (Secret::new(random_hex() + &random_hex()), Timestamp::now());
    let expiry = start.checked_add(life).unwrap_or(Timestamp::MAX);
    let token = Token { format: FORMAT, backend: backend.into(), name: name.into(), start, expiry };
    disk::make_folder(&folder(config), 0o700)?;
    let packed = msgpack::serialize(&token).map_err(io::Error::other)?;
    disk::write(&folder(config).join(sha256_hex(secret.expose())), &packed, 0o600)?;
    Ok((secret, token))
}

/// `None` unless it is in force.
pub fn look_up(config: &MasterConfig, secret: &Secret) -> Option<Token> {
    read(config, &sha256_hex(secret.expose())).filter(|token| Timestamp::now() < token.expiry)
}

pub fn remove_expired(config: &MasterConfig) -> io::Result<()> {
    let has_expired =
        |name: &String| read(config, name).is_some_and(|it| it.expiry < Timestamp::now());
    let mut expired = disk::names(&folder(config))?.into_iter().filter(has_expired);
    expired.try_for_each(|name| disk::remove(&folder(config).join(name)).map(drop))
}

fn read(config: &MasterConfig, name: &str) -> Option<Token> {
    let packed = disk::read(&folder(config).join(name)).ok()??;
    msgpack::deserialize(&packed).ok().filter(|token: &Token| token.format == FORMAT)
}

fn folder(config: &MasterConfig) -> PathBuf {
    config.cachedir.join("saltire/tokens")
}
