//! Password hashes, as `crypt(3)` writes them.

use base64::Engine;
use base64::alphabet::CRYPT;
use base64::engine::GeneralPurpose;
use base64::engine::general_purpose::NO_PAD;
use sha_crypt::{Params, sha256_crypt, sha512_crypt};

use crate::{Error, Result};

/// The hash of a user who was never given a password.
pub const UNSET: &str = "!";

const MAX_SALT: usize = 16;

/// The C library refuses longer ones, and the work grows with the square of the length.
const MAX_PASSWORD: usize = 511;

#[derive(Clone, Copy)]
pub enum Algorithm {
    Sha256 = 5,
    Sha512 = 6,
}

impl Algorithm {
    pub fn named(name: &str) -> Result<Self> {
        match name {
            "sha256" => Ok(Self::Sha256),
            "sha512" => Ok(Self::Sha512),
            _ => Err(Error::Invocation(format!(
                "Cannot hash using '{name}' hash algorithm. Saltire supports sha512 and sha256."
            ))),
        }
    }
}

/// Refuses what would break a line of `/etc/shadow`, without showing it.
pub fn check(hash: &str) -> Result<()> {
    if hash.contains([':', '\n', '\r', '\0']) {
        let cause = "A password hash cannot contain a colon, a line break or a null character";
        return Err(Error::Invocation(cause.to_owned()));
    }
    Ok(())
}

/// `salt` may begin with `rounds=N$`. Without one, it is random.
pub fn hash(password: &str, salt: Option<&str>, algorithm: Algorithm) -> Result<String> {
    if password.len() > MAX_PASSWORD {
        return Err(Error::Invocation(format!("A password has at most {MAX_PASSWORD} bytes")));
    }
    let random = GeneralPurpose::new(&CRYPT, NO_PAD).encode(rand::random::<[u8; 12]>());
    let setting = salt.unwrap_or(&random);
    let invalid = || Error::Invocation(format!("'{setting}' is not a valid salt"));
    let (rounds, params, salt) = match setting.strip_prefix("rounds=") {
        Some(rest) => {
            let (count, salt) = rest.split_once('$').ok_or_else(invalid)?;
            let params = count.parse().ok().and_then(|count| Params::new(count).ok());
            (format!("rounds={count}$"), params.ok_or_else(invalid)?, salt)
        }
        None => (String::new(), Params::RECOMMENDED, setting),
    };
    let salt: String = salt.chars().take_while(|it| *it != '$').take(MAX_SALT).collect();
    if !salt.chars().all(|it| it.is_ascii_graphic() && !"!*:;\\".contains(it)) {
        return Err(invalid());
    }
    let (password, bytes) = (password.as_bytes(), salt.as_bytes());
    let digest = match algorithm {
        Algorithm::Sha256 => encode(&sha256_crypt(password, bytes, params), algorithm),
        Algorithm::Sha512 => encode(&sha512_crypt(password, bytes, params), algorithm),
    };
    Ok(format!("${}${rounds}{salt}${digest}", algorithm as u8))
}

/// Hashes with the salt of `current` if it can, so that an unchanged password gives `current`.
pub fn hash_like(password: &str, current: &str) -> Result<String> {
    match current.split('$').collect::<Vec<_>>()[..] {
        [_, "5", salt, _] => hash(password, Some(salt), Algorithm::Sha256),
        [_, "6", salt, _] => hash(password, Some(salt), Algorithm::Sha512),
        _ => hash(password, None, Algorithm::Sha512),
    }
}

/// The format takes a byte from each third of the digest in turn, and writes the low bits first.
/// The crate does this only for salts of its own making.
fn encode(digest: &[u8], algorithm: Algorithm) -> String {
    let third = digest.len() / 3;
    let mut bytes = Vec::<u8>::new();
    for index in 0..third {
        let mut group = [0, 1, 2].map(|part| digest[index + part * third]);
        match algorithm {
            Algorithm::Sha256 => group.rotate_right(index % 3),
            Algorithm::Sha512 => group.rotate_left(index % 3),
        }
        bytes.extend(group.iter().rev());
    }
    bytes.extend(&digest[3 * third..]);
    let letters = bytes.chunks(3).flat_map(|group| {
        let bits = group.iter().rev().fold(0, |bits, byte| bits << 8 | usize::from(*byte));
        (0..=group.len()).map(move |place| CRYPT.as_str().as_bytes()[bits >> (6 * place) & 63])
    });
    letters.map(char::from).collect()
}
