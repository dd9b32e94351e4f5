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

/// Anyone can sign in under a minion's name, so only a request can rule a version out.
#[derive(PartialEq)]
enum Speaks {
    Either {
        asked_for_old: bool,
    },
    /// Nobody may now speak for it in version 2, which has no key of its own.
    Current,
}

struct Session {
    key: SharedKey,
    made: Instant,
    public: Arc<PublicKey>,
    speaks: Speaks,
    /// The token never changes, so it needs checking only once.
    good_token: Option<Vec<u8>>,
    heard: (Timestamp, IpAddr),
    /// Where its last request came from. A sign-in shows only a public key, and proves nothing.
    proven_at: Option<IpAddr>,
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
        let fresh = || Session {
            key: SharedKey::generate(),
            made: Instant::now(),
            public: Arc::clone(public),
            speaks: Speaks::Either { asked_for_old: false },
            good_token: None,
            heard: (Timestamp::now(), from),
            proven_at: None,
        };
        // Only version 3 has a key that expires.
        let mut session =
            kept.filter(|kept| version < VERSION || kept.is_fresh(lifetime)).unwrap_or_else(fresh);
        if let Speaks::Either { asked_for_old } = &mut session.speaks {
            *asked_for_old |= version < VERSION;
        }
        session.heard = (Timestamp::now(), from);
        sessions.entry(minion.clone()).or_insert(session).key.clone()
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
        if version < VERSION && session.speaks != (Speaks::Either { asked_for_old: true }) {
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
        if version >= VERSION {
            session.speaks = Speaks::Current;
        }
        (session.heard, session.proven_at) = ((Timestamp::now(), from), Some(from));
        Ok(())
    }

    /// When, and from where.
    pub fn last_heard(&self, minion: &MinionId) -> Option<(Timestamp, IpAddr)> {
        lock(&self.0).get(minion).map(|session| session.heard)
    }

    pub fn has_one_at(&self, address: IpAddr) -> bool {
        lock(&self.0).values().any(|it| it.heard.1 == address || it.proven_at == Some(address))
    }

    pub fn has_proven(&self, address: IpAddr) -> bool {
        lock(&self.0).values().any(|session| session.proven_at == Some(address))
    }

    pub fn addresses(&self) -> Vec<(MinionId, IpAddr)> {
        lock(&self.0).iter().map(|(minion, session)| (minion.clone(), session.heard.1)).collect()
    }

    pub fn end_where(&self, is_gone: impl Fn(&MinionId) -> bool) {
        lock(&self.0).retain(|minion, _| !is_gone(minion));
    }
}
