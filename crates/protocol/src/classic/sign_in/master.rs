use base64::prelude::{BASE64_STANDARD, Engine};
use saltire_value::{Map, Value, from_value, map, msgpack};
use serde::Deserialize;

use super::{NATIVE_FIELD, Refusal, SECRET_FIELD};
use crate::Error;
use crate::crypto::{Algorithms, PrivateKey, PublicKey, SharedKey, Signing, sha256_hex};
use crate::native::{self, LinkSecret};

/// What `master_sign_pubkey` adds: another key's word for the master's own.
pub struct Endorsement(Vec<(Signing, String)>);

impl Endorsement {
    pub fn by(signer: &PrivateKey, master: &PublicKey) -> Result<Self, Error> {
        let sign = |algorithm| Ok((algorithm, Self::signature(signer, master, algorithm)?));
        Signing::ALL.into_iter().map(sign).collect::<Result<_, _>>().map(Self)
    }

    /// From a signature that was made beforehand, so that the signing key can be kept elsewhere.
    pub fn stored(signature: &str) -> Self {
        Self(Signing::ALL.map(|algorithm| (algorithm, signature.to_owned())).into())
    }

    /// The text of a `master_pubkey_signature` file.
    pub fn signature(
        signer: &PrivateKey,
        master: &PublicKey,
        algorithm: Signing,
    ) -> Result<String, Error> {
        Ok(BASE64_STANDARD.encode(signer.sign(algorithm, master.pem().as_bytes())?) + "\n")
    }
}

/// The keys that an accepted minion is given.
pub enum Offer<'a> {
    Classic {
        broadcast_key: &'a SharedKey,
        broadcast_key_proof: &'a [u8],
        request_key: &'a SharedKey,
    },
    Native(LinkSecret),
}

impl Offer<'_> {
    /// The master's signature of a broadcast key, which is the same for every minion.
    pub fn prove(master: &PrivateKey, broadcast_key: &SharedKey) -> Result<Vec<u8>, Error> {
        master.sign_x931(sha256_hex(broadcast_key.to_text()).as_bytes())
    }
}

/// A sign-in as the master reads it. Anyone can send one, and nothing in it is proven.
#[derive(Deserialize)]
pub struct SignInRequest {
    pub id: String,
    #[serde(rename = "pub")]
    pub pem: String,
    #[serde(default)]
    pub autosign_grains: Option<Map>,
    nonce: String,
    token: Option<serde_bytes::ByteBuf>,
    enc_algo: Option<String>,
    sig_algo: Option<String>,
    #[serde(rename = "saltire")]
    native_version: Option<u32>,
    #[serde(skip)]
    algorithms: Algorithms,
}

impl SignInRequest {
    /// The error is the reply to send.
    pub fn parse(load: Map) -> Result<Self, Vec<u8>> {
        let unsigned = |ret: &str| {
            msgpack::to_wire(&map! { "enc" => "clear", "load" => map! { "ret" => ret } }.into())
        };
        let mut request: Self = from_value(load).map_err(|_| unsigned(crate::classic::BAD_LOAD))?;
        if let Some(name) = &request.enc_algo {
            request.algorithms.encryption = name.parse().map_err(|_| unsigned("bad enc algo"))?;
        }
        if let Some(name) = &request.sig_algo {
            request.algorithms.signing = name.parse().map_err(|_| unsigned("bad sig algo"))?;
        }
        Ok(request)
    }

    pub fn offers_native(&self) -> bool {
        self.native_version.is_some_and(|newest| newest >= native::VERSION)
    }

    pub fn refuse(&self, master: &PrivateKey, refusal: Refusal) -> Result<Vec<u8>, Error> {
        let ret = match refusal {
            Refusal::Pending => Value::Bool(true),
            Refusal::Rejected => Value::Bool(false),
            Refusal::Full => "full".into(),
        };
        self.signed(master, map! { "ret" => ret })
    }

    pub fn accept(
        &self,
        master: &PrivateKey,
        endorsement: Option<&Endorsement>,
        publish_port: u16,
        minion: &PublicKey,
        offer: Offer<'_>,
    ) -> Result<Vec<u8>, Error> {
        let wrap =
            |secret: &[u8]| minion.encrypt(self.algorithms.encryption, secret).map(Value::Bytes);
        let mut reply = map! { "enc" => "pub", "pub_key" => master.public().pem(), "publish_port" => publish_port };
        let mut signatures = endorsement.iter().flat_map(|endorsement| &endorsement.0);
        if let Some((_, signature)) = signatures.find(|(it, _)| *it == self.algorithms.signing) {
            reply.insert("pub_sig", signature);
        }
        match offer {
            Offer::Native(secret) => {
                reply.insert(SECRET_FIELD, wrap(secret.expose())?);
            }
            Offer::Classic { broadcast_key, broadcast_key_proof, request_key } => {
                reply.insert("aes", wrap(broadcast_key.to_text().as_bytes())?);
                reply.insert("session", wrap(request_key.to_text().as_bytes())?);
                reply.insert("sig", Value::Bytes(broadcast_key_proof.to_vec()));
                if let Some(token) = self.open_token(master) {
                    reply.insert("token", wrap(&token)?);
                }
            }
        }
        self.signed(master, reply)
    }

    /// A token for another master's key is left out, and the minion then sees which key it met.
    /// Only a key string is sent back, or this would decrypt anything for anyone.
    fn open_token(&self, master: &PrivateKey) -> Option<Vec<u8>> {
        let token = master.decrypt(self.algorithms.encryption, self.token.as_ref()?).ok()?;
        SharedKey::from_text(&token).is_ok().then_some(token)
    }

    fn signed(&self, master: &PrivateKey, mut reply: Map) -> Result<Vec<u8>, Error> {
        reply.extend(map! { "nonce" => &self.nonce, NATIVE_FIELD => native::VERSION });
        let load = msgpack::to_wire(&reply.into());
        let signature = Value::Bytes(master.sign(self.algorithms.signing, &load)?);
        let frame = map! { "enc" => "clear", "load" => Value::Bytes(load), "sig" => signature };
        Ok(msgpack::to_wire(&frame.into()))
    }
}
