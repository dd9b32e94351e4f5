//! Digests, signatures and base64.

use std::io::{self, Read};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hmac::{Hmac, KeyInit, Mac};
use saltire_jinja::{Args, Result, Session, Value, fail};
use saltire_value::{Value as Data, python};
use sha2::Digest;
use uuid::{Uuid, uuid};

use super::{Filters, bytes, decoded, failure, plain};

pub(super) const FILTERS: Filters = &[
    plain!("base64_encode", |value| STANDARD.encode(bytes(&value)?)),
    plain!("base64_decode", |value| &Data::text_or_bytes(
        python::from_base64(bytes(&value)?.iter().copied())
            .map_err(|_| failure("Incorrect padding"))?
    )),
    plain!("md5", |value| digest("md5", bytes(&value)?)?),
    plain!("sha1", |value| digest("sha1", bytes(&value)?)?),
    plain!("sha256", |value| digest("sha256", bytes(&value)?)?),
    plain!("sha512", |value| digest("sha512", bytes(&value)?)?),
    plain!("uuid", |value| Uuid::new_v5(&NAMESPACE, decoded(&value)?.as_bytes()).to_string()),
    ("hmac", verify),
    ("hmac_compute", sign),
];

const NAMESPACE: Uuid = uuid!("91633ebf-1c86-5e33-935a-28061f4b480e");

/// In hexadecimal.
pub(super) fn digest(name: &str, content: impl Read) -> Result<String> {
    fn with<D: Digest>(mut content: impl Read) -> io::Result<String> {
        let (mut digest, mut buffer) = (D::new(), [0; 8192]);
        loop {
            match content.read(&mut buffer)? {
                0 => return Ok(hex::encode(digest.finalize())),
                length => digest.update(&buffer[..length]),
            }
        }
    }
    let digest = match name {
        "md5" => with::<md5::Md5>(content),
        "sha1" => with::<sha1::Sha1>(content),
        "sha224" => with::<sha2::Sha224>(content),
        "sha256" => with::<sha2::Sha256>(content),
        "sha384" => with::<sha2::Sha384>(content),
        "sha512" => with::<sha2::Sha512>(content),
        _ => fail!("Invalid hash type: {name}"),
    };
    digest.map_err(failure)
}

fn signature(message: &Value, secret: &Value) -> Result<Vec<u8>> {
    let mac = Hmac::<sha2::Sha256>::new_from_slice(bytes(secret)?).map_err(failure)?;
    Ok(mac.chain_update(bytes(message)?).finalize().into_bytes().to_vec())
}

fn sign(_: &Session, value: Value, args: Args) -> Result<Value> {
    let ([secret], []) = args.bind("hmac_compute", ["shared_secret"], [])?;
    Ok(hex::encode(signature(&value, &secret)?).into())
}

fn verify(_: &Session, value: Value, args: Args) -> Result<Value> {
    let ([secret, challenge], []) = args.bind("hmac", ["shared_secret", "challenge_hmac"], [])?;
    Ok((STANDARD.encode(signature(&value, &secret)?).as_bytes() == bytes(&challenge)?).into())
}
