//! Classic minions that have signed in since the master started.
//!
//! Sessions are not stored. A restart changes the broadcast key, so everyone signs in again anyway.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use saltire_protocol::MinionId;
use saltire_protocol::classic::{Opened, VERSION};
use saltire_protocol::crypto::{PublicKey, SharedKey};
use saltire_transport::lock;

struct Session {
    key: SharedKey,
    made: Instant,
    public: Arc<PublicKey>,
    /// Whether it has ever signed in with version 2, which lets others speak in its name.
    is_old: bool,
    /// The token never changes, so it needs checking only once.
    good_token: Option<Vec<u8>>,
    heard: (Timestamp, IpAddr),
}

impl Session {
    fn is_fresh(&self, lifetime: Option<Duration>) -> bool {
        lifetime.is_none_or(|lifetime| self.made.elapsed() < lifetime)
    }
}

#[derive(Default)]
pub struct Sessions(Mutex<HashMap<MinionId, Session>>);

impl Sessions {
    /// The key for a minion that signs in. All of a minion's processes get the same one.
    pub fn open(
        &self,
        minion: &MinionId,
        public: &Arc<PublicKey>,
        version: u32,
        from: IpAddr,
        lifetime: Option<Duration>,
    ) -> SharedKey {
        let mut sessions = lock(&self.0);
        let kept = sessions.remove(minion).filter(|session| session.public == *public);
        // Anyone can ask in a minion's name, so asking never weakens a session that has been used.
        let is_old = kept.as_ref().filter(|it| it.good_token.is_some()).is_none_or(|it| it.is_old)
            && version < VERSION;
        let (key, made, good_token) = match kept {
            Some(kept) if kept.is_fresh(lifetime) => (kept.key, kept.made, kept.good_token),
            _ => (SharedKey::generate(), Instant::now(), None),
        };
        let heard = (Timestamp::now(), from);
        let session = Session {
            key: key.clone(),
            made,
            public: Arc::clone(public),
            is_old,
            good_token,
            heard,
        };
        sessions.insert(minion.clone(), session);
        key
    }

    pub fn key(&self, minion: &MinionId, lifetime: Option<Duration>) -> Option<SharedKey> {
        lock(&self.0)
            .get(minion)
            .filter(|session| session.is_fresh(lifetime))
            .map(|session| session.key.clone())
    }

    /// Checks that an opened request is from the holder of `public`, as far as its version allows.
    pub fn admit(
        &self,
        minion: &MinionId,
        public: &PublicKey,
        version: u32,
        request: &Opened,
        from: IpAddr,
    ) -> Result<(), String> {
        let mut sessions = lock(&self.0);
        let session = sessions.get_mut(minion).filter(|session| *session.public == *public);
        let session =
            session.ok_or_else(|| format!("{minion} has not signed in with its accepted key"))?;
        if version < VERSION && !session.is_old {
            return Err(format!(
                "{minion} speaks version {VERSION}, and this request is of version {version}"
            ));
        }
        let is_checked = match request.token() {
            None => version < VERSION,
            token => token == session.good_token.as_deref(),
        };
        if !is_checked {
            request
                .verify_token(public)
                .map_err(|_| format!("its token is not that of {minion}"))?;
            session.good_token = request.token().map(<[u8]>::to_vec);
        }
        session.heard = (Timestamp::now(), from);
        Ok(())
    }

    /// When, and from where.
    pub fn last_heard(&self, minion: &MinionId) -> Option<(Timestamp, IpAddr)> {
        lock(&self.0).get(minion).map(|session| session.heard)
    }

    pub fn addresses(&self) -> Vec<(MinionId, IpAddr)> {
        lock(&self.0).iter().map(|(minion, session)| (minion.clone(), session.heard.1)).collect()
    }

    pub fn end_where(&self, is_gone: impl Fn(&MinionId) -> bool) {
        lock(&self.0).retain(|minion, _| !is_gone(minion));
    }
}
