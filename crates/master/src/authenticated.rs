//! Proof of who sent a request. Handlers take this type, and only this file can make one.

use std::net::IpAddr;
use std::sync::Arc;

use jiff::Timestamp;
use saltire_protocol::MinionId;
use saltire_protocol::classic::{Opened, Sealed, VERSION};
use saltire_protocol::crypto::PublicKey;
use saltire_protocol::native::{Hello, LinkKeys, LinkRequest, LinkSecret, ToMaster};
use saltire_transport::Error;
use saltire_transport::sealed::Receiver;
use saltire_value::Value;

use crate::audit;
use crate::daemon::Master;

#[derive(Clone)]
pub struct Authenticated {
    id: MinionId,
    key: Arc<PublicKey>,
    pub address: IpAddr,
}

/// A minion whose handshake was sound, but may have been a replay.
pub struct Claimant(Authenticated);

impl Authenticated {
    pub fn id(&self) -> &MinionId {
        &self.id
    }

    pub fn key(&self) -> &PublicKey {
        &self.key
    }

    pub fn is_still_accepted(&self, master: &Master) -> bool {
        master.accepted.holds(&self.id, &self.key)
    }

    /// Opens a classic request. One of version 2 may name no minion, and then has only the fleet's key.
    pub fn by_seal(
        master: &Master,
        sealed: &Sealed<'_>,
        from: IpAddr,
    ) -> Result<(Opened, Option<Self>), String> {
        let has_own_key = sealed.version >= VERSION;
        let key = match &sealed.id {
            _ if !has_own_key => master.broadcast.epoch().key.clone(),
            Some(id) => {
                master.sessions.key(id, master.config.publish_session).ok_or("it has no session")?
            }
            None => return Err("it gave no id".into()),
        };
        let opened = sealed.open(key).map_err(|error| error.to_string())?;
        let id: MinionId = match opened.load.get_str("id") {
            Some(id) => id.parse().map_err(|_| "its id is not valid")?,
            None if has_own_key => return Err("its load has no id".into()),
            None => return Ok((opened, None)),
        };
        if has_own_key && sealed.id.as_ref() != Some(&id) {
            let (sender, why) =
                (sealed.id.as_ref().map_or("", MinionId::as_str), "it used its own key");
            audit::refusal(sender, format_args!("speak for {id}"), why, from);
            return Err(format!("it claimed to be {id} under another id's key"));
        }
        let key = master.accepted.get(&id).ok_or_else(|| format!("no key is accepted for {id}"))?;
        master.sessions.admit(&id, &key, sealed.version, &opened, from)?;

        let sent = opened.load.get("ts").and_then(Value::as_int).unwrap_or(0);
        let age = Timestamp::now().as_second().saturating_sub(sent);
        if has_own_key
            && master.config.request_server_ttl.is_some_and(|ttl| age as f64 > ttl.as_secs_f64())
        {
            tracing::warn!(
                "A request from {id} is {age} s old, past `request_server_ttl`; check both clocks"
            );
            return Err("its request is too old".into());
        }
        Ok((opened, Some(Self { id, key, address: from })))
    }
}

impl Claimant {
    /// Answers the first message of a native handshake, if it was made with the secret of an accepted key.
    pub fn by_secret(
        master: &Master,
        request: &LinkRequest,
        address: IpAddr,
    ) -> Option<(Self, LinkKeys, Vec<u8>)> {
        let (id, key) = (request.id.clone(), master.accepted.get(&request.id)?);
        let (keys, reply) =
            request.answer(&LinkSecret::of(&master.identity.key, &id, &key)).ok()?;
        Some((Self(Authenticated { id, key, address }), keys, reply))
    }

    /// The first sealed frame is what proves that the minion is there.
    pub async fn hello(
        self,
        receiver: &mut Receiver<ToMaster>,
    ) -> Result<(Authenticated, Hello), Error> {
        match receiver.receive().await? {
            ToMaster::Hello(hello) => Ok((self.0, hello)),
            _ => {
                Err(saltire_protocol::Error::Malformed("a link did not start with a hello".into())
                    .into())
            }
        }
    }
}
