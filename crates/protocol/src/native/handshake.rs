//! From a stored secret to the keys of one link, with no RSA: Noise `NNpsk0`.

use saltire_value::{Map, Value, from_value, map, msgpack};
use serde::Deserialize;
use serde_bytes::ByteBuf;
use snow::{Builder, HandshakeState};

use super::{ChannelKey, VERSION};
use crate::classic::clear_request;
use crate::crypto::{PrivateKey, PublicKey, derive};
use crate::{Error, MinionId};

/// The first message is a clear command, so that a Salt master answers it, and is found out.
pub const LINK_COMMAND: &str = "_saltire_link";

/// Starts the topic with which a daemon claims its connection to the publish port.
pub const SUBSCRIPTION_PREFIX: &[u8] = b"saltire/";

const PATTERN: &str = "Noise_NNpsk0_25519_AESGCM_SHA256";
const MAX_MESSAGE: usize = 128;

/// What a master and one minion share.
#[derive(Clone)]
pub struct LinkSecret([u8; 32]);

impl LinkSecret {
    /// The master works it out each time, so it holds for just as long as that key stays accepted.
    pub fn of(master: &PrivateKey, minion: &MinionId, key: &PublicKey) -> Self {
        Self(master.derive(&[
            b"saltire link secret",
            minion.as_str().as_bytes(),
            key.pem().as_bytes(),
        ]))
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        bytes.try_into().map(Self).map_err(|_| Error::malformed("a link secret is not 32 bytes"))
    }

    pub fn expose(&self) -> &[u8] {
        &self.0
    }

    fn handshake(&self, minion: &MinionId, initiator: bool) -> Result<HandshakeState, snow::Error> {
        let prologue = format!("saltire {VERSION} {minion}");
        let builder =
            Builder::new(PATTERN.parse()?).prologue(prologue.as_bytes())?.psk(0, &self.0)?;
        if initiator { builder.build_initiator() } else { builder.build_responder() }
    }
}

/// One key for each direction of the request connection, and one for the subscription.
pub struct LinkKeys {
    pub to_master: ChannelKey,
    pub to_minion: ChannelKey,
    pub orders: ChannelKey,
    pub topic: Vec<u8>,
}

impl LinkKeys {
    fn new(mut finished: HandshakeState) -> Self {
        let (up, down) = finished.dangerously_get_raw_split();
        let token = hex::encode(derive(&up, &[b"topic"]));
        Self {
            to_master: ChannelKey(derive(&up, &[b"requests"])),
            to_minion: ChannelKey(derive(&down, &[b"replies"])),
            orders: ChannelKey(derive(&down, &[b"orders"])),
            topic: [SUBSCRIPTION_PREFIX, token.as_bytes()].concat(),
        }
    }
}

fn write(state: &mut HandshakeState) -> Result<Value, Error> {
    let mut message = vec![0; MAX_MESSAGE];
    let length = state.write_message(&[], &mut message).map_err(Error::malformed)?;
    message.truncate(length);
    Ok(Value::Bytes(message))
}

fn read(state: &mut HandshakeState, message: &[u8]) -> Result<(), Error> {
    state.read_message(message, &mut [0; MAX_MESSAGE]).map(drop).map_err(|_| Error::WrongKey)
}

/// The minion's side.
pub struct Initiator(HandshakeState);

impl Initiator {
    pub fn start(minion: &MinionId, secret: &LinkSecret) -> Result<(Self, Vec<u8>), Error> {
        let mut state = secret.handshake(minion, true).map_err(Error::malformed)?;
        let noise = write(&mut state)?;
        let load =
            map! { "cmd" => LINK_COMMAND, "id" => minion, "saltire" => VERSION, "noise" => noise };
        Ok((Self(state), clear_request(load)))
    }

    /// [`Error::WrongKey`] means that this master does not know the secret: sign in with RSA.
    pub fn finish(mut self, reply: &[u8]) -> Result<LinkKeys, Error> {
        let reply: Value = msgpack::deserialize(reply)?;
        read(&mut self.0, reply.get("noise").and_then(Value::as_bytes).unwrap_or_default())?;
        Ok(LinkKeys::new(self.0))
    }
}

/// The master's side. The request may be a replay: only a sealed frame proves that a minion is there.
#[derive(Deserialize)]
pub struct LinkRequest {
    pub id: MinionId,
    noise: ByteBuf,
}

impl LinkRequest {
    pub fn parse(load: Map) -> Result<Self, Error> {
        Ok(from_value(load)?)
    }

    /// The link's keys, and the reply to send.
    pub fn answer(&self, secret: &LinkSecret) -> Result<(LinkKeys, Vec<u8>), Error> {
        let mut state = secret.handshake(&self.id, false).map_err(Error::malformed)?;
        read(&mut state, &self.noise)?;
        let reply = msgpack::to_wire(&map! { "noise" => write(&mut state)? }.into());
        Ok((LinkKeys::new(state), reply))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::classic::Envelope;
    use crate::crypto::TEST_KEYS;

    fn request(frame: &[u8]) -> LinkRequest {
        let Ok(Envelope::Clear { load, .. }) = Envelope::parse(frame) else { panic!() };
        LinkRequest::parse(load).unwrap()
    }

    #[test]
    fn a_secret_serves_one_id_with_one_key_under_one_master() {
        let [master, minion, other] = &*TEST_KEYS;
        let (m1, m2) = ("m1".parse().unwrap(), "m2".parse().unwrap());
        let secret = LinkSecret::of(master, &m1, minion.public());
        let (initiator, frame) = Initiator::start(&m1, &secret).unwrap();
        for wrong in [
            LinkSecret::of(master, &m2, minion.public()),
            LinkSecret::of(master, &m1, other.public()),
            LinkSecret::of(other, &m1, minion.public()),
        ] {
            assert!(matches!(request(&frame).answer(&wrong), Err(Error::WrongKey)));
        }
        let (keys, reply) = request(&frame).answer(&secret).unwrap();
        assert_eq!(initiator.finish(&reply).unwrap().orders.0, keys.orders.0);

        let (replayed, _) = request(&frame).answer(&secret).unwrap();
        assert_ne!(replayed.to_master.0, keys.to_master.0);
    }

    #[test]
    fn a_salt_masters_answer_asks_for_a_sign_in() {
        let (initiator, _) =
            Initiator::start(&"m1".parse().unwrap(), &LinkSecret([0; 32])).unwrap();
        assert!(matches!(initiator.finish(b"\x80"), Err(Error::WrongKey)));
    }
}
