//! Public keys, as OpenSSH writes them.

use std::fmt;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use saltire_config::HashType;
use saltire_value::{Map, Value, map};

use crate::files::hash_of;
use crate::function::FromArgument;
use crate::{Error, Result};

const CERTIFICATE: &str = "-cert-v01";

/// One line of an `authorized_keys` file.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Key {
    /// With commas between them.
    pub(crate) options: String,
    pub(crate) enc: String,
    pub(crate) key: String,
    pub(crate) comment: String,
}

impl Key {
    /// `None` unless a key's type is on the line, outside quotes and with a word after it.
    pub(crate) fn parse(line: &str) -> Option<Self> {
        let line = line.trim();
        let (mut is_quoted, mut previous) = (false, ' ');
        let (start, _) = line.char_indices().find(|(index, character)| {
            let starts_word = !is_quoted && previous.is_whitespace();
            is_quoted ^= *character == '"' && previous != '\\';
            previous = *character;
            let families = ["ssh-", "ecdsa-", "sk-ssh-", "sk-ecdsa-", "rsa-sha2-"];
            starts_word && families.iter().any(|family| line[*index..].starts_with(family))
        })?;
        let (enc, rest) = first_word(&line[start..]);
        let (key, comment) = first_word(rest);
        (!key.is_empty() && !line.starts_with('#')).then(|| Self {
            options: line[..start].trim_end().to_owned(),
            enc: enc.to_owned(),
            key: key.to_owned(),
            comment: comment.to_owned(),
        })
    }

    /// The keys in a file. Of two lines with one key, the later counts.
    pub(super) fn all_in(content: &[u8]) -> Vec<Self> {
        let text = String::from_utf8_lossy(content);
        let keys = text.lines().filter_map(Self::parse).filter(|key| decode(&key.key).is_some());
        let by_key: indexmap::IndexMap<_, _> = keys.map(|key| (key.key.clone(), key)).collect();
        by_key.into_values().collect()
    }

    /// Whether the two make the same line, but for spaces in the comment.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        (self.options.trim(), &self.enc) == (other.options.trim(), &other.enc)
            && self.comment.split_whitespace().eq(other.comment.split_whitespace())
    }

    pub(super) fn describe(&self, hash: Fingerprints) -> Map {
        map! {
            "enc" => &self.enc,
            "comment" => self.comment.split_whitespace().collect::<Vec<_>>().join(" "),
            "options" => self.options.split_terminator(',').collect::<Value>(),
            "fingerprint" => hash.of(&self.key),
        }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let gap = if self.options.is_empty() { "" } else { " " };
        write!(out, "{}{gap}{} {} {}", self.options, self.enc, self.key, self.comment)
    }
}

pub(crate) fn first_word(text: &str) -> (&str, &str) {
    let (word, rest) = text.trim().split_once(char::is_whitespace).unwrap_or((text.trim(), ""));
    (word, rest.trim_start())
}

pub(super) fn decode(key: &str) -> Option<Vec<u8>> {
    STANDARD.decode(key).ok().filter(|bytes| !bytes.is_empty())
}

/// The full name of a type of key, for which `enc` may be short.
pub(super) fn key_type(enc: &str) -> Result<&str> {
    const PLAIN: &str = "ssh-rsa ssh-dss ssh-ed25519 rsa-sha2-256 rsa-sha2-512 \
        ecdsa-sha2-nistp256 ecdsa-sha2-nistp384 ecdsa-sha2-nistp521";
    let is_plain = |name: &str| PLAIN.split_whitespace().any(|plain| plain == name);
    let is_extension = |name: &str| {
        let certified = name.strip_suffix(CERTIFICATE);
        certified.is_some_and(is_plain)
            || ["sk-ssh-ed25519", "sk-ecdsa-sha2-nistp256"].contains(&certified.unwrap_or(name))
    };
    match enc {
        "r" | "rsa" => Ok("ssh-rsa"),
        "d" | "dsa" | "dss" => Ok("ssh-dss"),
        "e" | "ecdsa" => Ok("ecdsa-sha2-nistp256"),
        "ed25519" => Ok("ssh-ed25519"),
        _ if is_plain(enc) || enc.strip_suffix("@openssh.com").is_some_and(is_extension) => Ok(enc),
        _ => Err(Error::Execution(format!("Incorrect encryption key type '{enc}'."))),
    }
}

/// The argument `fingerprint_hash_type`.
#[derive(Clone, Copy)]
pub(crate) struct Fingerprints(HashType);

impl Default for Fingerprints {
    fn default() -> Self {
        Self(HashType::Sha256)
    }
}

impl FromArgument for Fingerprints {
    const OPTIONAL: bool = true;

    fn from_argument(value: Value) -> Result<Self, &'static str> {
        if !value.is_truthy() {
            return Ok(Self::default());
        }
        let kind = value.as_str().and_then(|name| name.to_lowercase().parse().ok());
        kind.map(Self).ok_or("md5, sha1, sha224, sha256, sha384 or sha512")
    }
}

impl Fingerprints {
    /// Pairs of hex digits with colons between them, if `key` is one.
    pub(super) fn of(self, key: &str) -> Option<String> {
        let hex = hash_of(self.0, &decode(key)?[..]).ok()?.hsum;
        let pairs: Vec<_> = hex.as_bytes().chunks(2).map(String::from_utf8_lossy).collect();
        Some(pairs.join(":"))
    }
}
