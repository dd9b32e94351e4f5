//! Publishes: one frame for all minions, each of which decides whether it is meant.

use saltire_value::{Map, Value, from_value, map, msgpack};
use sha1::{Digest, Sha1};

use super::envelope::bytes_in;
use crate::crypto::{PrivateKey, PublicKey, SharedKey, Signing};
use crate::job::Job;
use crate::{Error, MinionId};

/// With `zmq_filtering`, the topic that every minion subscribes to.
pub const BROADCAST_TOPIC: &[u8] = b"broadcast";
/// With `order_masters`, a publish that has its minions' topics also goes out under this one.
pub const SYNDIC_TOPIC: &[u8] = b"syndic";

/// With `zmq_filtering`, the topic of one minion.
pub fn topic_of(minion: &MinionId) -> Vec<u8> {
    hex::encode(Sha1::digest(minion.as_str())).into_bytes()
}

/// The master's end, for the life of one broadcast key.
pub struct Broadcaster {
    key: SharedKey,
    serial: u64,
    signer: Option<(PrivateKey, Signing)>,
}

impl Broadcaster {
    pub fn new(key: SharedKey, signer: Option<(PrivateKey, Signing)>) -> Self {
        Self { key, serial: 0, signer }
    }

    /// Frames must be sent in the order of their sealing: a minion drops one that comes late.
    pub fn seal(&mut self, job: &Job) -> Result<Vec<u8>, Error> {
        self.serial += 1;
        let mut load = job.to_map();
        load.insert("serial", self.serial);
        self.frame(load)
    }

    /// A publish for nobody. A minion with an older key cannot open it, and so signs in again.
    /// It has no serial, so it can be sent at any time, and many times.
    pub fn nudge(&self) -> Result<Vec<u8>, Error> {
        let none = || Value::List(Vec::new());
        self.frame(map! {
            "fun" => "test.ping", "arg" => none(), "tgt" => none(), "jid" => "0", "ret" => "",
            "tgt_type" => "list",
        })
    }

    fn frame(&self, load: Map) -> Result<Vec<u8>, Error> {
        let sealed = self.key.seal("", &load.into());
        let mut frame = map! { "enc" => "aes" };
        if let Some((key, algorithm)) = &self.signer {
            frame.insert("sig", Value::Bytes(key.sign(*algorithm, &sealed)?));
            frame.insert("sig_algo", algorithm.name());
        }
        frame.insert("load", Value::Bytes(sealed));
        Ok(msgpack::to_wire(&frame.into()))
    }
}

/// The minion's end. It outlives connections, so that a publish cannot be replayed on a new one.
#[derive(Default)]
pub struct Listener {
    latest: Option<(SharedKey, i64)>,
}

impl Listener {
    /// `None` for a publish that has been seen. Only `signer` may have sent it, if one is given.
    pub fn open(
        &mut self,
        frame: &[u8],
        key: &SharedKey,
        signer: Option<&PublicKey>,
    ) -> Result<Option<Job>, Error> {
        let frame: Value = msgpack::deserialize(frame)?;
        let sealed = bytes_in(&frame, "load")?;
        if let Some(signer) = signer {
            let algorithm = frame.get("sig_algo").and_then(Value::as_str);
            let algorithm = algorithm.map(str::parse).transpose()?.unwrap_or_default();
            signer.verify(algorithm, sealed, bytes_in(&frame, "sig")?)?;
        }
        let mut load = key.open("", sealed)?.into_map().unwrap_or_default();
        if let Some(serial) = load.remove("serial").as_ref().and_then(Value::as_int) {
            if self.latest.as_ref().is_some_and(|(known, last)| known == key && serial <= *last) {
                return Ok(None);
            }
            self.latest = Some((key.clone(), serial));
        }
        Ok(Some(from_value(load)?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::crypto::TEST_KEYS;

    fn job() -> Job {
        from_value(map! { "fun" => "test.ping", "tgt" => "*", "jid" => "1", "ret" => "" }).unwrap()
    }

    #[test]
    fn a_replayed_publish_is_dropped_but_a_new_key_counts_afresh() {
        let mut listener = Listener::default();
        for key in [SharedKey::generate(), SharedKey::generate()] {
            let frame = Broadcaster::new(key.clone(), None).seal(&job()).unwrap();
            assert_eq!(listener.open(&frame, &key, None).unwrap(), Some(job()));
            assert_eq!(listener.open(&frame, &key, None).unwrap(), None);
        }
    }

    #[test]
    fn another_minion_cannot_forge_a_signed_publish() {
        let [master, minion, _] = &*TEST_KEYS;
        let key = SharedKey::generate();
        let open = |signer: Option<&PrivateKey>| {
            let signer = signer.map(|signer| (signer.clone(), Signing::Pkcs1v15Sha224));
            let frame = Broadcaster::new(key.clone(), signer).seal(&job()).unwrap();
            Listener::default().open(&frame, &key, Some(master.public()))
        };
        assert!(open(Some(master)).is_ok());
        assert!(open(Some(minion)).is_err());
        assert!(open(None).is_err());
    }
}
