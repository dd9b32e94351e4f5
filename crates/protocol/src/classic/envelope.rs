//! Requests as the master reads them, and its replies.

use saltire_value::{Map, Value, map, msgpack};
use serde::Deserialize;

use super::{TOKEN_TEXT, VERSION};
use crate::crypto::{Algorithms, PrivateKey, PublicKey, SharedKey, Signing};
use crate::{Error, MinionId};

/// The unsealed reply that makes a minion sign in again.
pub const BAD_LOAD: &str = "bad load";

/// A request that needs no session.
pub fn clear_request(load: Map) -> Vec<u8> {
    msgpack::to_wire(&map! { "enc" => "clear", "load" => load, "version" => VERSION }.into())
}

pub enum Envelope<'a> {
    Clear { version: u32, load: Map },
    Sealed(Sealed<'a>),
}

#[derive(Deserialize)]
pub struct Sealed<'a> {
    #[serde(default)]
    pub version: u32,
    /// Whose session key opens the load. Version 2 has none, and uses the broadcast key.
    pub id: Option<MinionId>,
    enc_algo: Option<&'a str>,
    sig_algo: Option<&'a str>,
    #[serde(with = "serde_bytes")]
    load: &'a [u8],
}

impl<'a> Envelope<'a> {
    /// Anyone can send a clear request, and unpacked it takes many times its size.
    pub const MAX_CLEAR: usize = 16 << 20;

    pub fn parse(frame: &'a [u8]) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Head<'a> {
            enc: &'a str,
            #[serde(default)]
            version: u32,
        }

        let Head { enc, version } = msgpack::deserialize(frame)?;
        match enc {
            "aes" => Ok(Self::Sealed(msgpack::deserialize(frame)?)),
            "clear" if frame.len() > Self::MAX_CLEAR => {
                Err(Error::malformed(format!("a clear request is over {} bytes", Self::MAX_CLEAR)))
            }
            "clear" => {
                match msgpack::from_wire(frame)?.into_map().and_then(|mut it| it.remove("load")) {
                    Some(Value::Map(load)) => Ok(Self::Clear { version, load }),
                    _ => Err(Error::malformed("the load is not a map")),
                }
            }
            other => Err(Error::malformed(format!("unknown encoding {other:?}"))),
        }
    }

    pub fn version(&self) -> u32 {
        match self {
            Self::Clear { version, .. } | Self::Sealed(Sealed { version, .. }) => *version,
        }
    }
}

impl Sealed<'_> {
    pub fn open(&self, key: SharedKey) -> Result<Opened, Error> {
        let algorithms = Algorithms {
            encryption: self.enc_algo.map(str::parse).transpose()?.unwrap_or_default(),
            signing: self.sig_algo.map(str::parse).transpose()?.unwrap_or_default(),
        };
        let load = key.open("", self.load)?.into_map();
        let mut load = load.ok_or_else(|| Error::malformed("the load is not a map"))?;
        let nonce = load.remove("nonce").as_ref().and_then(Value::as_str).unwrap_or("").to_owned();
        let (token, signature) = (load.remove("tok"), load.remove("sig"));
        Ok(Opened { load, key, nonce, algorithms, token, signature })
    }
}

/// A request whose seal held, and what is needed to answer it.
pub struct Opened {
    pub load: Map,
    key: SharedKey,
    nonce: String,
    algorithms: Algorithms,
    token: Option<Value>,
    signature: Option<Value>,
}

impl Opened {
    pub fn token(&self) -> Option<&[u8]> {
        self.token.as_ref()?.as_bytes()
    }

    pub fn verify_token(&self, minion: &PublicKey) -> Result<(), Error> {
        minion.verify_x931(TOKEN_TEXT, self.token().unwrap_or_default())
    }

    /// Checks what `minion_sign_messages` adds. `None` if the request is not signed.
    pub fn verify_signature(&self, minion: &PublicKey) -> Option<bool> {
        let signature = self.signature.as_ref()?.as_bytes().unwrap_or_default();
        let signed = msgpack::pack(&self.load.clone().into());
        Some(Signing::ALL.into_iter().any(|it| minion.verify(it, &signed, signature).is_ok()))
    }

    pub fn reply(&self, value: &Value) -> Vec<u8> {
        msgpack::to_wire(&Value::Bytes(self.key.seal(&self.nonce, value)))
    }

    /// A pillar is sealed for one minion's RSA key, and signed.
    pub fn reply_with_pillar(
        &self,
        pillar: Value,
        master: &PrivateKey,
        minion: &PublicKey,
    ) -> Result<Vec<u8>, Error> {
        let key = SharedKey::generate();
        let wrapped =
            Value::Bytes(minion.encrypt(self.algorithms.encryption, key.to_text().as_bytes())?);
        let data = map! { "key" => wrapped.clone(), "pillar" => pillar, "nonce" => &self.nonce };
        let data = msgpack::to_wire(&data.into());
        let signature = master.sign(self.algorithms.signing, &data)?;
        let signed = map! { "data" => Value::Bytes(data), "sig" => Value::Bytes(signature) };
        let sealed = Value::Bytes(key.seal("", &signed.into()));
        Ok(msgpack::to_wire(&map! { "key" => wrapped, "pillar" => sealed }.into()))
    }
}

/// The bytes under `name`, which the wire may have turned into text.
pub(super) fn bytes_in<'a>(message: &'a Value, name: &str) -> Result<&'a [u8], Error> {
    let bytes = message.get(name).and_then(Value::as_bytes);
    bytes.ok_or_else(|| Error::malformed(format!("`{name}` is missing")))
}
