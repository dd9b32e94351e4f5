//! Talking to masters, in either dialect. An [`Uplink`] leads to one, and [`Masters`] to all.

mod classic;
mod error;
mod masters;
mod native;
pub mod routes;
mod sign_in;

use std::sync::Arc;
use std::time::Instant;

pub use classic::Classic;
pub use error::LinkError;
pub use masters::{Legacy, Masters, ask_each, ask_first};
pub use native::Native;
use routes::{HEAD_START, Routes};
use saltire_config::MinionConfig;
use saltire_protocol::crypto::{PublicKey, SharedKey};
use saltire_protocol::delivery::Dialect;
use saltire_protocol::native::Hello;
use saltire_protocol::request::Request;
use saltire_transport::{Route, lock};
use saltire_value::{Map, Value};
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;

use crate::identity::Identity;
pub use crate::identity::Role;

#[derive(Clone)]
pub enum Session {
    Classic(Arc<Classic>),
    Native(Arc<Native>),
}

impl Session {
    /// What spares a job's process from finding a route and signing in all over again.
    pub fn heirloom(&self) -> Heirloom {
        let classic_keys = match self {
            Self::Classic(it) => Some((it.keys.master.pem().into(), it.keys.request_key.to_text())),
            Self::Native(_) => None,
        };
        Heirloom { route: self.route(), classic_keys }
    }

    pub fn route(&self) -> Route {
        match self {
            Self::Classic(classic) => classic.route,
            Self::Native(native) => native.route,
        }
    }

    fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Classic(one), Self::Classic(other)) => Arc::ptr_eq(one, other),
            (Self::Native(one), Self::Native(other)) => Arc::ptr_eq(one, other),
            _ => false,
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Heirloom {
    route: Route,
    /// A Salt master's public key, and the key for requests to it.
    classic_keys: Option<(String, String)>,
}

impl Heirloom {
    fn session(&self, config: &Arc<MinionConfig>, identity: &Identity) -> Option<Session> {
        let (master, key) = self.classic_keys.as_ref()?;
        let master = PublicKey::from_pem(master).ok()?;
        let key = SharedKey::from_text(key.as_bytes()).ok()?;
        // A job does not subscribe, so the broadcast key and the publish port go unused.
        let credentials = &identity.credentials;
        let keys =
            saltire_protocol::classic::Session::new(credentials, master, key.clone(), key, 0);
        let classic = Classic::new(Arc::clone(config), self.route, keys.ok()?, None);
        Some(Session::Classic(Arc::new(classic)))
    }
}

/// How a process presents itself. It is asked at each connection, as its grains may have changed.
pub trait Introduction: Send + Sync {
    fn hello(&self) -> Hello;

    fn grains(&self) -> Result<Arc<Map>, LinkError>;

    fn role(&self) -> Role {
        Role::Minion
    }

    /// The dialect to ask for.
    fn dialect(&self) -> Dialect {
        Dialect::Native
    }
}

/// The way to one master.
pub struct Uplink {
    /// Its place in the `master` option.
    pub number: usize,
    /// `host:port`, as configured.
    pub name: String,
    pub config: Arc<MinionConfig>,
    identity: Arc<Identity>,
    introduction: Arc<dyn Introduction>,
    routes: Routes,
    session: Mutex<Option<Session>>,
    /// When it last failed or was too slow, unless it has answered since.
    failed: std::sync::Mutex<Option<Instant>>,
}

impl Uplink {
    /// The present session, or else one attempt at a new one.
    pub async fn session(&self) -> Result<Session, LinkError> {
        let mut present = self.session.lock().await;
        if let Some(Session::Native(native)) = &*present
            && let Some(failure) = native.failure()
        {
            self.routes.learn(&failure);
            *present = None;
        }
        match &*present {
            Some(session) => Ok(session.clone()),
            None => {
                let session = self.connect().await.inspect_err(|error| self.routes.learn(error))?;
                Ok(present.insert(session).clone())
            }
        }
    }

    /// Stops using a session that has failed, unless another task has replaced it already.
    pub async fn discard(&self, failed: &Session, why: &LinkError) {
        self.routes.learn(why);
        self.session.lock().await.take_if(|present| present.is(failed));
    }

    /// Lets go of the session. It ends when the requests that use it have.
    pub async fn hang_up(&self) {
        self.session.lock().await.take();
    }

    /// Asks this master alone. It is asked again only if it cannot have acted, or if that does no harm.
    pub async fn request(&self, request: &Request) -> Result<Value, LinkError> {
        let mut tries_left = self.config.request_channel_tries.max(2);
        loop {
            let session = self.session().await?;
            let result = match &session {
                Session::Classic(classic) => {
                    classic.request(&self.identity.credentials, request).await
                }
                Session::Native(native) => native.request(request.clone()).await,
            };
            let (error, may_repeat) = match result {
                Err(error @ (LinkError::SessionExpired | LinkError::Unreachable(_))) => {
                    (error, true)
                }
                Err(error @ LinkError::Lost { .. }) => (error, request.is_repeatable()),
                answer => return answer,
            };
            self.discard(&session, &error).await;
            tries_left -= 1;
            if !may_repeat || tries_left == 0 {
                return Err(error);
            }
        }
    }

    pub fn role(&self) -> Role {
        self.introduction.role()
    }

    /// Others are asked before this master, until it answers again.
    pub fn note_failure(&self) {
        *lock(&self.failed) = Some(Instant::now());
    }

    /// Returns when the master seems to be down. A slow answer is no sign of that while it still
    /// greets new connections.
    pub async fn stops_greeting(&self) {
        let mut pause = HEAD_START / 4;
        loop {
            tokio::time::sleep(pause).await;
            if !self.routes.is_greeted().await {
                return;
            }
            pause = (pause * 2).min(HEAD_START * 2);
        }
    }

    pub async fn greets_again(&self) {
        while !self.routes.is_greeted().await {
            tokio::time::sleep(HEAD_START).await;
        }
    }

    /// A session whose master has just been seen to be there.
    pub(crate) async fn ready(&self) -> Result<Session, LinkError> {
        let session = self.session().await?;
        if let Session::Classic(classic) = &session
            && let Err(error) = classic.connect().await
        {
            self.discard(&session, &error).await;
            return Err(error);
        }
        Ok(session)
    }
}
