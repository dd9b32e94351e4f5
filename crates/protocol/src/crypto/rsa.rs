use rsa::pkcs1::{DecodeRsaPrivateKey, DecodeRsaPublicKey, EncodeRsaPrivateKey};
use rsa::pkcs8::{DecodePrivateKey, DecodePublicKey, EncodePublicKey, LineEnding};
use rsa::traits::{PrivateKeyParts, PublicKeyParts};
use rsa::{BoxedUint, hazmat};
use sha1::Sha1;
use sha2::{Digest, Sha224, Sha256, Sha384, Sha512};

use super::{Encryption, Signing};
use crate::Error;

fn bad_key(cause: impl ToString) -> Error {
    Error::BadKey(cause.to_string())
}

/// A PEM as it travels and is compared: LF line ends, and no space around it.
pub fn normalise_pem(pem: &str) -> String {
    pem.trim_start_matches('\u{feff}').trim().lines().collect::<Vec<_>>().join("\n")
}

/// The fingerprint that minions compare with `master_finger`: a hash of the PEM's base64 lines.
pub fn fingerprint(pem: &str, hash_type: &str) -> Result<String, Error> {
    let lines: Vec<_> = pem.lines().filter(|line| !line.trim().is_empty()).collect();
    let inner = lines.get(1..lines.len().saturating_sub(1)).unwrap_or_default();
    let body: String = inner.iter().flat_map(|line| [line, "\n"]).collect();
    let digest = match hash_type {
        "md5" => md5::Md5::digest(body).to_vec(),
        "sha1" => Sha1::digest(body).to_vec(),
        "sha224" => Sha224::digest(body).to_vec(),
        "sha256" => Sha256::digest(body).to_vec(),
        "sha384" => Sha384::digest(body).to_vec(),
        "sha512" => Sha512::digest(body).to_vec(),
        other => return Err(Error::UnknownAlgorithm(other.to_owned())),
    };
    Ok(digest.iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().join(":"))
}

#[derive(Clone, Debug)]
pub struct PublicKey {
    key: rsa::PublicKey,
    pem: String,
}

impl PartialEq for PublicKey {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl PublicKey {
    pub fn from_pem(pem: &str) -> Result<Self, Error> {
        let pem = normalise_pem(pem);
        let key = rsa::PublicKey::from_public_key_pem(&pem)
            .or_else(|error| rsa::PublicKey::from_pkcs1_pem(&pem).map_err(|_| bad_key(error)))?;
        Ok(Self { key, pem })
    }

    /// The normalised PEM, which has no final newline.
    pub fn pem(&self) -> &str {
        &self.pem
    }

    pub fn encrypt(&self, algorithm: Encryption, secret: &[u8]) -> Result<Vec<u8>, Error> {
        match algorithm {
            Encryption::OaepSha1 => self.key.oaep_encrypt::<Sha1>(secret),
            Encryption::OaepSha224 => self.key.oaep_encrypt::<Sha224>(secret),
        }
        .map_err(bad_key)
    }

    pub fn verify(
        &self,
        algorithm: Signing,
        message: &[u8],
        signature: &[u8],
    ) -> Result<(), Error> {
        match algorithm {
            Signing::Pkcs1v15Sha1 => self.key.pkcs1v15_verify::<Sha1>(message, signature),
            Signing::Pkcs1v15Sha224 => self.key.pkcs1v15_verify::<Sha224>(message, signature),
        }
        .map_err(|_| Error::BadSignature)
    }

    pub fn verify_x931(&self, message: &[u8], signature: &[u8]) -> Result<(), Error> {
        let block = self.x931_block(message)?;
        let signature = BoxedUint::from_be_slice(signature, self.key.n_bits_precision())
            .map_err(|_| Error::BadSignature)?;
        let opened = hazmat::rsa_encrypt(&self.key, &signature).map_err(bad_key)?;
        if opened == block || self.negate(&opened) == block {
            Ok(())
        } else {
            Err(Error::BadSignature)
        }
    }

    /// `6B BB..BB BA message CC`, as long as the modulus. Salt leaves out the hash and its id.
    fn x931_block(&self, message: &[u8]) -> Result<BoxedUint, Error> {
        let padding = self.key.size().checked_sub(message.len() + 3);
        let padding = vec![0xbb; padding.ok_or_else(|| bad_key("it is too short"))?];
        let block = [&[0x6b], &padding[..], &[0xba], message, &[0xcc]].concat();
        BoxedUint::from_be_slice(&block, self.key.n_bits_precision()).map_err(bad_key)
    }

    fn negate(&self, number: &BoxedUint) -> BoxedUint {
        self.key.n().wrapping_sub(number)
    }
}

#[derive(Clone)]
pub struct PrivateKey {
    key: rsa::PrivateKey,
    public: PublicKey,
}

impl PrivateKey {
    pub fn generate(bits: usize) -> Result<Self, Error> {
        Self::new(rsa::PrivateKey::new(&mut rand::rng(), bits).map_err(bad_key)?)
    }

    pub fn from_pem(pem: &str) -> Result<Self, Error> {
        if pem.contains("ENCRYPTED") {
            return Err(bad_key("it has a passphrase, which is not supported"));
        }
        let pem = normalise_pem(pem);
        let key = rsa::PrivateKey::from_pkcs1_pem(&pem)
            .or_else(|error| rsa::PrivateKey::from_pkcs8_pem(&pem).map_err(|_| bad_key(error)))?;
        Self::new(key)
    }

    fn new(key: rsa::PrivateKey) -> Result<Self, Error> {
        let pem = key.as_public_key().to_public_key_pem(LineEnding::LF).map_err(bad_key)?;
        let public = PublicKey { key: key.to_public_key(), pem: normalise_pem(&pem) };
        Ok(Self { key, public })
    }

    pub fn to_pem(&self) -> Result<String, Error> {
        Ok(self.key.to_pkcs1_pem(LineEnding::LF).map_err(bad_key)?.to_string())
    }

    pub fn public(&self) -> &PublicKey {
        &self.public
    }

    pub fn decrypt(&self, algorithm: Encryption, sealed: &[u8]) -> Result<Vec<u8>, Error> {
        match algorithm {
            Encryption::OaepSha1 => self.key.oaep_decrypt::<Sha1>(sealed),
            Encryption::OaepSha224 => self.key.oaep_decrypt::<Sha224>(sealed),
        }
        .map_err(|_| Error::WrongKey)
    }

    pub fn sign(&self, algorithm: Signing, message: &[u8]) -> Result<Vec<u8>, Error> {
        match algorithm {
            Signing::Pkcs1v15Sha1 => self.key.pkcs1v15_sign::<Sha1>(message),
            Signing::Pkcs1v15Sha224 => self.key.pkcs1v15_sign::<Sha224>(message),
        }
        .map_err(bad_key)
    }

    pub fn sign_x931(&self, message: &[u8]) -> Result<Vec<u8>, Error> {
        let block = self.public.x931_block(message)?;
        let signature = hazmat::rsa_decrypt_and_check(&self.key, Some(&mut rand::rng()), &block)
            .map_err(bad_key)?;
        let bytes = self.public.negate(&signature).min(signature).to_be_bytes();
        Ok(bytes[bytes.len().saturating_sub(self.key.size())..].to_vec())
    }

    /// A secret that only the holder of this key can work out, the same each time.
    pub(crate) fn derive(&self, purpose: &[&[u8]]) -> [u8; 32] {
        super::derive(&Sha256::digest(self.key.d().to_be_bytes()).into(), purpose)
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use std::sync::LazyLock;

    use super::*;

    /// Generating a key is slow, so every test shares these.
    pub static KEYS: LazyLock<[PrivateKey; 3]> =
        LazyLock::new(|| std::array::from_fn(|_| PrivateKey::generate(2048).unwrap()));

    #[test]
    fn an_x931_signature_holds_for_one_message_and_one_key() {
        let [key, other, _] = &*KEYS;
        // Enough messages to meet both of a signature's two forms.
        for message in 0..16 {
            let signature = key.sign_x931(&[message]).unwrap();
            assert!(key.public().verify_x931(&[message], &signature).is_ok());
            assert!(key.public().verify_x931(&[message + 1], &signature).is_err());
            assert!(other.public().verify_x931(&[message], &signature).is_err());
        }
        for garbage in [&[][..], &[0xff; 256], &[0xff; 900]] {
            assert!(key.public().verify_x931(b"salt", garbage).is_err());
        }
    }

    #[test]
    fn keys_saved_on_windows_are_the_same_keys() {
        let key = &KEYS[0];
        let resave = |pem: &str| format!("\u{feff}{}\r\n\r\n", pem.replace('\n', "\r\n"));
        let reread = PrivateKey::from_pem(&resave(&key.to_pem().unwrap())).unwrap();
        assert_eq!(reread.public(), key.public());
        assert_eq!(reread.derive(&[b"x"]), key.derive(&[b"x"]));
        assert_eq!(
            PublicKey::from_pem(&resave(key.public().pem())).unwrap().pem(),
            key.public().pem()
        );
    }

    #[test]
    fn a_fingerprint_covers_the_lines_between_the_armour() {
        let of_one_line = "60:b7:25:f1:0c:9c:85:c7:0d:97:88:0d:fe:81:91:b3";
        assert_eq!(fingerprint("-BEGIN-\r\na\r\n\r\n-END-", "md5").unwrap(), of_one_line);
    }
}
