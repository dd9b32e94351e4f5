//! The `source_hash` argument: a hash, or a file that lists hashes.

use std::fs;
use std::io;
use std::path::Path;

use saltire_config::HashType;

use super::url::{Origin, Url, redact};
use super::{Client, Download, FileHash, hash_file};
use crate::{Error, Result};

/// Each kind of hash, with its length in hex.
const KINDS: [(HashType, usize); 6] = [
    (HashType::Md5, 32),
    (HashType::Sha1, 40),
    (HashType::Sha224, 56),
    (HashType::Sha256, 64),
    (HashType::Sha384, 96),
    (HashType::Sha512, 128),
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Checksum {
    pub(crate) kind: HashType,
    /// In lower case.
    pub(crate) hex: String,
}

/// The names under which a file of hashes may list a file, the most telling first.
#[derive(Clone, Copy)]
pub(crate) struct Names<'a> {
    pub(crate) source_hash_name: Option<&'a str>,
    pub(crate) dest: &'a str,
    pub(crate) source: &'a str,
}

impl Checksum {
    pub(crate) fn of(kind: HashType, path: &Path) -> io::Result<Self> {
        hash_file(kind, path).map(|hash| Self { kind, hex: hash.hsum })
    }

    pub(crate) fn is_of(&self, path: &Path) -> bool {
        path.is_file() && Self::of(self.kind, path).is_ok_and(|actual| actual == *self)
    }

    /// Reads `<type>=<hex>`, or hex alone.
    pub(crate) fn parse(text: &str) -> Result<Self> {
        let Some((kind, hex)) = text.split_once('=') else {
            return Self::from_hex(text).ok_or_else(|| malformed(text));
        };
        let (kind, hex) = (kind.trim(), hex.trim());
        let Some((kind, _)) = KINDS.into_iter().find(|(known, _)| known.as_str() == kind) else {
            let known = KINDS.iter().rev().map(|(kind, _)| kind.as_str()).collect::<Vec<_>>();
            return Err(Error::Execution(format!(
                "Invalid hash type '{kind}'. Supported hash types are: {}. Either remove the hash \
                 type and simply use '{hex}' as the source_hash, or change the hash type to a \
                 supported type.",
                known.join(", ")
            )));
        };
        match Self::kind_of_length(hex.len()).ok_or_else(|| malformed(text))? {
            fitting if fitting == kind => Ok(Self { kind, hex: hex.to_ascii_lowercase() }),
            fitting => Err(Error::Execution(format!(
                "Invalid length ({}) for hash type '{kind}'. Either remove the hash type and \
                 simply use '{hex}' as the source_hash, or change the hash type to '{fitting}'",
                hex.len()
            ))),
        }
    }

    pub(crate) fn from_hex(hex: &str) -> Option<Self> {
        let kind = Self::kind_of_length(hex.len()).filter(|_| is_hex(hex))?;
        Some(Self { kind, hex: hex.to_ascii_lowercase() })
    }

    /// The kind of hash that has so many hex digits.
    pub(crate) fn kind_of_length(length: usize) -> Option<HashType> {
        KINDS.into_iter().find(|(_, known)| *known == length).map(|(kind, _)| kind)
    }

    /// Each kind with its length, for a message.
    pub(crate) fn kinds() -> String {
        KINDS.map(|(kind, length)| format!("{kind} ({length})")).join(", ")
    }

    /// The hash on the line that names the file, or else the first one.
    fn find(listing: &str, names: Names) -> Option<Self> {
        let hashes: Vec<_> = listing
            .split(['\n', '\r'])
            .filter_map(|line| {
                let mut words = line.split(|letter: char| !letter.is_ascii_alphanumeric());
                let hex = words.find(|word| (32..=128).contains(&word.len()) && is_hex(word))?;
                Some((line.trim(), Self::from_hex(hex)?))
            })
            .collect();
        let (dest, source) = (Url::parse(names.dest), Url::parse(names.source));
        let given = names.source_hash_name.unwrap_or_default();
        let searches = [
            (given, given, ""),
            (names.dest, dest.file_name(), "\\/*"),
            (names.source, source.file_name(), "\\/*"),
        ];
        let mut searches = searches.into_iter().filter(|(whole, ..)| !whole.is_empty());
        let named = searches.find_map(|(whole, last, separators)| {
            hashes.iter().find(|(line, _)| match line.strip_suffix(last) {
                Some(before) => {
                    before.ends_with(|c: char| c.is_whitespace() || separators.contains(c))
                }
                None => line.strip_prefix(whole).is_some_and(|rest| rest.starts_with([' ', '\t'])),
            })
        });
        named.or(hashes.first()).map(|(_, checksum)| checksum.clone())
    }
}

impl TryFrom<FileHash> for Checksum {
    type Error = Error;

    fn try_from(FileHash { hash_type, hsum }: FileHash) -> Result<Self> {
        let kind = hash_type.parse().map_err(Error::during("The file server's hash_type"))?;
        Ok(Self { kind, hex: hsum })
    }
}

impl From<Checksum> for FileHash {
    fn from(Checksum { kind, hex }: Checksum) -> Self {
        Self { hash_type: kind.to_string(), hsum: hex }
    }
}

impl Client<'_> {
    /// The hash that a `source_hash` argument stands for.
    pub(crate) fn checksum(
        &self,
        source_hash: &str,
        names: Names,
        verify_ssl: bool,
    ) -> Result<Checksum> {
        if Origin::of(source_hash) == Origin::Local(source_hash) && !source_hash.starts_with('/') {
            return Checksum::parse(source_hash);
        }
        let cached =
            self.cache_with(source_hash, &Download { verify_ssl, ..Download::default() })?;
        let path = cached.ok_or_else(|| {
            Error::Execution(format!("Source hash file {} not found", redact(source_hash)))
        })?;
        let listing = fs::read(&path).map_err(Error::on(&path))?;
        Checksum::find(&String::from_utf8_lossy(&listing), names)
            .ok_or_else(|| malformed(source_hash))
    }
}

/// Fails unless `path`, which is called `shown`, has the hash that it should.
pub(crate) fn verify(path: &Path, expected: &Checksum, shown: &str) -> Result<()> {
    let Checksum { kind, hex } = expected;
    let actual = Checksum::of(*kind, path).map_err(Error::on(path))?;
    if actual == *expected {
        return Ok(());
    }
    Err(Error::Execution(format!(
        "Specified {kind} checksum for {} ({hex}) does not match actual checksum ({})",
        redact(shown),
        actual.hex
    )))
}

fn is_hex(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn malformed(source_hash: &str) -> Error {
    Error::Execution(format!(
        "Source hash {} format is invalid. The supported formats are: 1) a hash, 2) an expression \
         in the format <hash_type>=<hash>, or 3) either a path to a local file containing hashes, \
         or a URI of a remote hash file. Supported protocols for remote hash files are: salt, \
         file, http, https, ftp, swift, s3. The hash may also not be of a valid length, the \
         following are supported hash types and lengths: {}.",
        redact(source_hash),
        Checksum::kinds()
    ))
}
