use aes::Aes192;
use aes::cipher::block_padding::Pkcs7;
use aes::cipher::{BlockModeDecrypt, BlockModeEncrypt, KeyIvInit};
use base64::prelude::{BASE64_STANDARD, Engine};
use hmac::Mac;
use saltire_value::{Value, msgpack};

use super::mac;
use crate::Error;

/// Starts every plaintext. The name is history: no pickle is involved.
const MARKER: &[u8] = b"pickle::";

/// A symmetric key of the classic dialect: AES-192-CBC, and then HMAC-SHA256.
#[derive(Clone, PartialEq, Eq)]
pub struct SharedKey {
    cipher: [u8; 24],
    mac: [u8; 32],
}

impl SharedKey {
    pub fn generate() -> Self {
        Self { cipher: rand::random(), mac: rand::random() }
    }

    pub fn from_text(text: &[u8]) -> Result<Self, Error> {
        let decode = || {
            let bytes = BASE64_STANDARD.decode(text.trim_ascii()).ok()?;
            let (cipher, mac) = bytes.split_first_chunk()?;
            Some(Self { cipher: *cipher, mac: mac.try_into().ok()? })
        };
        decode().ok_or_else(|| Error::malformed("a key is not 56 bytes in base64"))
    }

    /// The form in which Salt encrypts, hashes and sends a key.
    pub fn to_text(&self) -> String {
        BASE64_STANDARD.encode([&self.cipher[..], &self.mac].concat())
    }

    /// `nonce` ties a reply to its request. It is empty in everything else.
    pub fn seal(&self, nonce: &str, value: &Value) -> Vec<u8> {
        let iv: [u8; 16] = rand::random();
        let plaintext = [MARKER, nonce.as_bytes(), &msgpack::to_wire(value)].concat();
        let cipher = cbc::Encryptor::<Aes192>::new(&self.cipher.into(), &iv.into());
        let ciphertext = cipher.encrypt_padded_vec::<Pkcs7>(&plaintext);
        let tag = mac(&self.mac).chain_update(iv).chain_update(&ciphertext).finalize();
        [&iv[..], &ciphertext, &tag.into_bytes()].concat()
    }

    pub fn open(&self, nonce: &str, sealed: &[u8]) -> Result<Value, Error> {
        let (signed, tag) = sealed.split_last_chunk::<32>().ok_or(Error::WrongKey)?;
        mac(&self.mac).chain_update(signed).verify_slice(tag).map_err(|_| Error::WrongKey)?;
        let (iv, ciphertext) = signed.split_first_chunk::<16>().ok_or(Error::WrongKey)?;
        let plaintext = cbc::Decryptor::<Aes192>::new(&self.cipher.into(), iv.into())
            .decrypt_padded_vec::<Pkcs7>(ciphertext)
            .map_err(|_| Error::malformed("bad padding"))?;
        let marked = plaintext.strip_prefix(MARKER).ok_or_else(|| Error::malformed("no marker"))?;
        let packed = marked.strip_prefix(nonce.as_bytes()).ok_or(Error::WrongNonce)?;
        Ok(msgpack::from_wire(packed)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sealed_value_opens_only_whole_with_its_key_and_nonce() {
        let key = SharedKey::generate();
        let sealed = key.seal("abc", &"hello".into());
        let same_key = SharedKey::from_text(key.to_text().as_bytes()).unwrap();
        assert_eq!(same_key.open("abc", &sealed).unwrap(), "hello".into());
        assert!(matches!(key.open("abd", &sealed), Err(Error::WrongNonce)));
        assert!(matches!(SharedKey::generate().open("abc", &sealed), Err(Error::WrongKey)));
        for at in 0..sealed.len() {
            let mut damaged = sealed.clone();
            damaged[at] ^= 1;
            assert!(matches!(key.open("abc", &damaged), Err(Error::WrongKey)));
            assert!(matches!(key.open("abc", &sealed[..at]), Err(Error::WrongKey)));
        }
    }
}
