//! Salt's keys and ciphers. No type that holds a secret can be printed.

mod algorithm;
mod rsa;
mod shared_key;

#[cfg(test)]
pub(crate) use self::rsa::tests::KEYS as TEST_KEYS;
pub use self::rsa::{PrivateKey, PublicKey, fingerprint, normalise_pem};
pub use algorithm::{Algorithms, Encryption, Signing};
use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256};
pub use shared_key::SharedKey;

/// A password or a token.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
#[serde(transparent)]
pub struct Secret(String);

impl Secret {
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    pub fn expose(&self) -> &str {
        &self.0
    }
}

/// The lowercase hex digits of SHA-256, with which Salt names many things.
pub fn sha256_hex(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// 128 random bits, as hex digits.
pub fn random_hex() -> String {
    hex::encode(rand::random::<[u8; 16]>())
}

/// Compares two secrets without showing, by its speed, where they differ.
pub fn same_secret(one: &[u8], other: &[u8]) -> bool {
    mac(&[0; 32]).chain_update(one).finalize() == mac(&[0; 32]).chain_update(other).finalize()
}

fn mac(key: &[u8; 32]) -> Hmac<Sha256> {
    // HMAC pads a short key with zeros to its block size anyway, and this form cannot fail.
    let mut block = [0; 64];
    block[..32].copy_from_slice(key);
    Hmac::new(&block.into())
}

/// A key for one purpose, from which neither `parent` nor any sibling can be worked out.
pub(crate) fn derive(parent: &[u8; 32], purpose: &[&[u8]]) -> [u8; 32] {
    let mut mac = mac(parent);
    for part in purpose {
        mac.update(&(part.len() as u64).to_be_bytes());
        mac.update(part);
    }
    mac.finalize().into_bytes().into()
}
