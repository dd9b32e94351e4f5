//! Requests as a minion seals them, and the replies that it opens.

use jiff::Timestamp;
use saltire_value::{Value, map, msgpack, to_value};

use super::envelope::bytes_in;
use super::{TOKEN_TEXT, VERSION};
use crate::crypto::{Algorithms, PrivateKey, PublicKey, SharedKey, random_hex};
use crate::request::Request;
use crate::{Error, MinionId};

/// Who a minion is, and how it proves it.
pub struct Credentials {
    pub id: MinionId,
    pub key: PrivateKey,
    pub algorithms: Algorithms,
    pub sign_returns: bool,
}

/// What a classic sign-in yields.
pub struct Session {
    pub master: PublicKey,
    pub broadcast_key: SharedKey,
    pub request_key: SharedKey,
    pub publish_port: u16,
    token: Vec<u8>,
}

/// The reply that one request waits for.
pub struct Expected {
    nonce: String,
    is_pillar: bool,
}

impl Session {
    pub fn new(
        credentials: &Credentials,
        master: PublicKey,
        broadcast_key: SharedKey,
        request_key: SharedKey,
        publish_port: u16,
    ) -> Result<Self, Error> {
        let token = credentials.key.sign_x931(TOKEN_TEXT)?;
        Ok(Self { master, broadcast_key, request_key, publish_port, token })
    }

    pub fn seal(
        &self,
        credentials: &Credentials,
        request: &Request,
        now: Timestamp,
    ) -> Result<(Vec<u8>, Expected), Error> {
        let Credentials { id, key, algorithms, sign_returns } = credentials;
        let mut load = to_value(request)?.into_map().unwrap_or_default();
        load.extend(map! { "id" => id, "ts" => now.as_second() });
        if *sign_returns && matches!(request, Request::Return(_)) {
            // The master checks the load as it reads it, when bytes may have become text.
            let as_read = msgpack::from_wire(&msgpack::to_wire(&load.clone().into()))?;
            load.insert(
                "sig",
                Value::Bytes(key.sign(algorithms.signing, &msgpack::pack(&as_read))?),
            );
        }
        let nonce = random_hex();
        load.extend(map! { "nonce" => &nonce, "tok" => Value::Bytes(self.token.clone()) });
        let envelope = map! {
            "enc" => "aes",
            "load" => Value::Bytes(self.request_key.seal("", &load.into())),
            "version" => VERSION,
            "id" => id,
            "enc_algo" => algorithms.encryption.name(),
            "sig_algo" => algorithms.signing.name(),
        };
        let is_pillar = matches!(request, Request::Pillar(_));
        Ok((msgpack::to_wire(&envelope.into()), Expected { nonce, is_pillar }))
    }

    /// [`Error::WrongKey`] means that the master did not act, because it no longer knows this session.
    pub fn open(
        &self,
        credentials: &Credentials,
        expected: &Expected,
        frame: &[u8],
    ) -> Result<Value, Error> {
        match msgpack::deserialize(frame)? {
            reply @ Value::Map(_) if expected.is_pillar => {
                self.open_pillar(credentials, &expected.nonce, &reply)
            }
            Value::Str(text) if !text.starts_with(super::BAD_LOAD) => {
                Err(Error::malformed(format!("the master said {text:?}")))
            }
            reply => self.request_key.open(&expected.nonce, reply.as_bytes().unwrap_or_default()),
        }
    }

    fn open_pillar(
        &self,
        credentials: &Credentials,
        nonce: &str,
        reply: &Value,
    ) -> Result<Value, Error> {
        let Credentials { key, algorithms, .. } = credentials;
        let wrapped = bytes_in(reply, "key")?;
        let pillar_key = SharedKey::from_text(&key.decrypt(algorithms.encryption, wrapped)?)?;
        let signed = pillar_key.open("", bytes_in(reply, "pillar")?)?;
        let data = bytes_in(&signed, "data")?;
        self.master.verify(algorithms.signing, data, bytes_in(&signed, "sig")?)?;
        let data = msgpack::from_wire(data)?;
        if bytes_in(&data, "key")? != wrapped || bytes_in(&data, "nonce")? != nonce.as_bytes() {
            return Err(Error::WrongNonce);
        }
        Ok(data.into_map().and_then(|mut data| data.remove("pillar")).unwrap_or_default())
    }
}
