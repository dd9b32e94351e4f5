//! The hashes that `hash_type` can name.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use saltire_config::HashType;
use sha2::digest::DynDigest;

use super::FileHash;

pub fn hash_of(hash_type: HashType, mut content: impl Read) -> io::Result<FileHash> {
    let mut hashing = Hashing::new(hash_type, io::sink());
    io::copy(&mut content, &mut hashing)?;
    Ok(hashing.finish())
}

pub(crate) fn hash_file(hash_type: HashType, path: &Path) -> io::Result<FileHash> {
    hash_of(hash_type, File::open(path)?)
}

/// Hashes whatever is written on its way to `out`.
pub(crate) struct Hashing<W> {
    hash_type: HashType,
    digest: Box<dyn DynDigest>,
    out: W,
}

impl<W> Hashing<W> {
    pub(crate) fn new(hash_type: HashType, out: W) -> Self {
        let digest: Box<dyn DynDigest> = match hash_type {
            HashType::Md5 => Box::new(md5::Md5::default()),
            HashType::Sha1 => Box::new(sha1::Sha1::default()),
            HashType::Sha224 => Box::new(sha2::Sha224::default()),
            HashType::Sha256 => Box::new(sha2::Sha256::default()),
            HashType::Sha384 => Box::new(sha2::Sha384::default()),
            HashType::Sha512 => Box::new(sha2::Sha512::default()),
        };
        Self { hash_type, digest, out }
    }

    pub(crate) fn finish(self) -> FileHash {
        FileHash {
            hash_type: self.hash_type.to_string(),
            hsum: hex::encode(self.digest.finalize()),
        }
    }
}

impl<W: Write> Write for Hashing<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.out.write(bytes)?;
        self.digest.update(&bytes[..written]);
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_name_gives_its_own_hash() {
        for (name, start) in [
            ("md5", "90015098"),
            ("sha1", "a9993e36"),
            ("sha224", "23097d22"),
            ("sha256", "ba7816bf"),
            ("sha384", "cb00753f"),
            ("sha512", "ddaf35a1"),
        ] {
            let hash = hash_of(name.parse().unwrap(), &b"abc"[..]).unwrap();
            assert!(hash.hash_type == name && hash.hsum.starts_with(start), "{hash:?}");
        }
    }
}
