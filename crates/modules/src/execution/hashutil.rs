//! Digests, signatures and base64.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use hmac::{EagerHash, Hmac, KeyInit, Mac};
use saltire_config::HashType;
use saltire_value::{Value, python};

use crate::error::fail;
use crate::files::{hash_of, replace};
use crate::function::{FromArgument, Function};
use crate::{Context, Error, Result, function, functions};

pub fn functions() -> Vec<Function<Context>> {
    functions![
        digest,
        digest_file,
        md5_digest,
        sha256_digest,
        sha512_digest,
        base64_b64encode,
        base64_b64decode,
        base64_encodestring,
        base64_encodefile,
        base64_decodefile,
        hmac_signature,
        hmac_compute,
        github_signature,
    ]
}

/// Text or bytes. A number is refused, since `007` has become `7` by the time that it gets here.
pub(super) struct Content(pub(super) Vec<u8>);

impl FromArgument for Content {
    fn from_argument(value: Value) -> Result<Self, &'static str> {
        value.as_bytes().map(|bytes| Self(bytes.to_vec())).ok_or("text or bytes")
    }
}

pub(super) fn hex_digest(hash_type: HashType, content: impl Read) -> Result<String> {
    hash_of(hash_type, content).map(|hash| hash.hsum).map_err(Error::during("Cannot hash"))
}

fn checksum_named(name: &str) -> Result<HashType> {
    name.parse().or_else(|_| fail(format!("Hash func '{name}' is not supported.")))
}

/// The digest of a text, in hex. `checksum` is `md5`, `sha1`, `sha224`, `sha256`, `sha384` or `sha512`.
#[function(quick)]
fn digest(instr: Content, #[default("md5")] checksum: String) -> Result<String> {
    hex_digest(checksum_named(&checksum)?, &*instr.0)
}

/// The digest of a file, as `hashutil.digest` gives it.
#[function]
fn digest_file(infile: String, #[default("md5")] checksum: String) -> Result<String> {
    let path = Path::new(&infile);
    if !path.is_file() {
        return fail(format!("File path '{infile}' not found."));
    }
    hex_digest(checksum_named(&checksum)?, File::open(path).map_err(Error::on(path))?)
}

/// The MD5 digest of a text, in hex.
#[function(quick)]
fn md5_digest(instr: Content) -> Result<String> {
    hex_digest(HashType::Md5, &*instr.0)
}

/// The SHA-256 digest of a text, in hex.
#[function(quick)]
fn sha256_digest(instr: Content) -> Result<String> {
    hex_digest(HashType::Sha256, &*instr.0)
}

/// The SHA-512 digest of a text, in hex.
#[function(quick)]
fn sha512_digest(instr: Content) -> Result<String> {
    hex_digest(HashType::Sha512, &*instr.0)
}

/// A text in base64, on one line.
#[function(quick)]
pub(super) fn base64_b64encode(instr: Content) -> String {
    BASE64_STANDARD.encode(instr.0)
}

/// What base64 stands for: text if it is UTF-8, and bytes otherwise.
#[function(quick, alias = "base64_decodestring")]
fn base64_b64decode(instr: Content) -> Result<Value> {
    decoded(&instr).map(Value::text_or_bytes)
}

fn decoded(encoded: &Content) -> Result<Vec<u8>> {
    python::from_base64(encoded.0.iter().copied()).or_else(|_| fail("Incorrect padding"))
}

/// A text in base64, in lines of 76 characters that each end with a line break.
#[function(quick)]
fn base64_encodestring(instr: Content) -> String {
    python::base64_lines(&instr.0).collect()
}

/// A file in base64, as `hashutil.base64_encodestring` gives it.
#[function]
fn base64_encodefile(fname: String) -> Result<String> {
    Ok(base64_encodestring(Content(fs::read(&fname).map_err(Error::on(fname.as_ref()))?)))
}

/// Writes what base64 stands for to the file `outfile`, which bad input leaves as it was.
#[function]
fn base64_decodefile(instr: Content, outfile: String) -> Result<bool> {
    let (content, path) = (decoded(&instr)?, Path::new(&outfile));
    replace(path, None, |file| file.write_all(&content).map_err(Error::on(path))).map(|()| true)
}

/// Whether `challenge_hmac` is the HMAC-SHA256 of `string`, in base64.
#[function(quick)]
fn hmac_signature(
    string: Content,
    shared_secret: Content,
    challenge_hmac: Content,
) -> Result<bool> {
    let signature = sign(HashType::Sha256, &shared_secret, &string)?;
    Ok(are_equal(BASE64_STANDARD.encode(signature).as_bytes(), &challenge_hmac.0))
}

/// The HMAC-SHA256 of `string`, in hex.
#[function(quick)]
fn hmac_compute(string: Content, shared_secret: Content) -> Result<String> {
    sign(HashType::Sha256, &shared_secret, &string).map(hex::encode)
}

/// Whether `challenge_hmac`, such as `sha256=<hex>`, is GitHub's signature of the payload `string`.
#[function(quick)]
fn github_signature(
    string: Content,
    shared_secret: Content,
    challenge_hmac: String,
) -> Result<bool> {
    let malformed = || Error::Invocation("'challenge_hmac' must be as in sha256=<hex>".into());
    let (name, challenge) = challenge_hmac.split_once('=').ok_or_else(malformed)?;
    let signature = sign(checksum_named(name)?, &shared_secret, &string)?;
    Ok(are_equal(hex::encode(signature).as_bytes(), challenge.as_bytes()))
}

fn sign(hash_type: HashType, key: &Content, message: &Content) -> Result<Vec<u8>> {
    fn with<D: EagerHash>(key: &[u8], message: &[u8]) -> Result<Vec<u8>> {
        let mac = Hmac::<D>::new_from_slice(key).map_err(Error::during("shared_secret"))?;
        Ok(mac.chain_update(message).finalize().into_bytes().to_vec())
    }
    let sign = match hash_type {
        HashType::Md5 => with::<md5::Md5>,
        HashType::Sha1 => with::<sha1::Sha1>,
        HashType::Sha224 => with::<sha2::Sha224>,
        HashType::Sha256 => with::<sha2::Sha256>,
        HashType::Sha384 => with::<sha2::Sha384>,
        HashType::Sha512 => with::<sha2::Sha512>,
    };
    sign(&key.0, &message.0)
}

/// Takes as long wherever they differ, so that a signature cannot be guessed byte by byte.
fn are_equal(left: &[u8], right: &[u8]) -> bool {
    let difference =
        left.iter().zip(right).fold(0, |all, (a, b)| std::hint::black_box(all | (a ^ b)));
    left.len() == right.len() && difference == 0
}
