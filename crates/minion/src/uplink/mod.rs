//! The one handle through which a minion's process talks to its master, in either dialect.

mod classic;
mod error;
mod native;
pub mod routes;
mod sign_in;

use std::sync::Arc;
use std::time::Duration;

pub use classic::Classic;
pub use error::LinkError;
pub use native::Native;
use routes::Routes;
use saltire_config::MinionConfig;
use saltire_protocol::crypto::SharedKey;
use saltire_protocol::native::Hello;
use saltire_protocol::request::Request;
use saltire_transport::{Backoff, Route};
use saltire_value::{Map, Value};
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;

use crate::identity::Identity;

#[derive(Clone)]
pub enum Session {
    Classic(Arc<Classic>),
    Native(Arc<Native>),
}

impl Session {
    /// What spares a job's process from finding a route and signing in all over again.
    pub fn heirloom(&self) -> Heirloom {
        match self {
            Self::Classic(classic) => Heirloom {
                route: classic.route,
                request_key: Some(classic.keys.request_key.to_text()),
            },
            Self::Native(native) => Heirloom { route: native.route, request_key: None },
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
    request_key: Option<String>,
}

/// How a process presents itself. It is asked at each connection, as its grains may have changed.
pub trait Introduction: Send + Sync {
    fn hello(&self) -> Hello;
    fn grains(&self) -> Result<Arc<Map>, LinkError>;
}

pub struct Uplink {
    config: Arc<MinionConfig>,
    identity: Identity,
    introduction: Box<dyn Introduction>,
    routes: Routes,
    session: Mutex<Option<Session>>,
}

impl Uplink {
    pub fn new(
        config: Arc<MinionConfig>,
        introduction: impl Introduction + 'static,
        heirloom: Option<&Heirloom>,
    ) -> Result<Self, LinkError> {
        let identity = Identity::load(Arc::clone(&config))?;
        let inherited = heirloom.and_then(|Heirloom { route, request_key }| {
            let key = SharedKey::from_text(request_key.as_ref()?.as_bytes()).ok()?;
            let master = identity.trust().ok()?.pinned?;
            // A job does not subscribe, so the broadcast key and the publish port go unused.
            let keys = saltire_protocol::classic::Session::new(
                &identity.credentials,
                master,
                key.clone(),
                key,
                0,
            );
            Some(Session::Classic(Arc::new(Classic::new(
                Arc::clone(&config),
                *route,
                keys.ok()?,
                None,
            ))))
        });
        Ok(Self {
            routes: Routes::new(Arc::clone(&config), heirloom.map(|heirloom| heirloom.route)),
            introduction: Box::new(introduction),
            session: Mutex::new(inherited),
            identity,
            config,
        })
    }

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

    /// As [`Self::session`], but a master that cannot be reached gets `auth_tries` attempts.
    pub async fn persist(&self) -> Result<Session, LinkError> {
        let mut backoff = Backoff::new(Duration::from_millis(250), Duration::from_secs(2));
        for _ in 1..self.config.auth_tries {
            match self.session().await {
                Err(error @ (LinkError::Unreachable(_) | LinkError::Lost { .. })) => {
                    tracing::info!("Trying again: {error}");
                    tokio::time::sleep(backoff.delay()).await;
                }
                settled => return settled,
            }
        }
        self.session().await
    }

    /// Stops using a session that has failed, unless another task has replaced it already.
    pub async fn discard(&self, failed: &Session, why: &LinkError) {
        self.routes.learn(why);
        self.session.lock().await.take_if(|present| present.is(failed));
    }

    /// A request is sent again only if the master cannot have acted on it, or if that does no harm.
    pub async fn request(&self, request: Request) -> Result<Value, LinkError> {
        let mut tries_left = self.config.request_channel_tries.max(2);
        loop {
            let session = self.persist().await?;
            let result = match &session {
                Session::Classic(classic) => {
                    classic.request(&self.identity.credentials, &request).await
                }
                Session::Native(native) => native.request(request.clone()).await,
            };
            let may_repeat = match &result {
                Err(LinkError::SessionExpired | LinkError::Unreachable(_)) => true,
                Err(LinkError::Lost { .. }) => request.is_repeatable(),
                _ => return result,
            };
            if let Err(error) = &result {
                self.discard(&session, error).await;
            }
            tries_left -= 1;
            if !may_repeat || tries_left == 0 {
                return result;
            }
        }
    }
}
