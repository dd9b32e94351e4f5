//! Requests to a Salt master.
//!
//! A classic reply does not say which request it answers, so a request has a connection to itself,
//! and a connection whose request failed is never used again. No reply can then go astray.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use saltire_config::MinionConfig;
use saltire_protocol::classic::{Credentials, Session};
use saltire_protocol::request::Request;
use saltire_transport::zmtp::{Connection, SocketType};
use saltire_transport::{Error, Route, lock};
use saltire_value::{Value, list};

use super::LinkError;
use super::routes::{self, Health};

/// Nobody answers an idle connection's PINGs, so it is not kept for as long as the master waits.
const IDLE_TIME: Duration = Duration::from_secs(8);

/// After this long without a byte, the path is checked while the wait goes on.
const STALL: Duration = Duration::from_secs(5);

pub struct Classic {
    pub route: Route,
    pub keys: Session,
    config: Arc<MinionConfig>,
    idle: Mutex<Option<(Connection, Instant)>>,
}

impl Classic {
    pub fn new(
        config: Arc<MinionConfig>,
        route: Route,
        keys: Session,
        spare: Option<Connection>,
    ) -> Self {
        Self { route, keys, config, idle: Mutex::new(spare.map(|it| (it, Instant::now()))) }
    }

    pub async fn request(
        &self,
        credentials: &Credentials,
        request: &Request,
    ) -> Result<Value, LinkError> {
        // A Salt master takes one request at a time.
        if let Request::Several { requests } = request
            && let Some(first) = requests.first()
        {
            return Ok(list![self.ask(credentials, first).await?]);
        }
        self.ask(credentials, request).await
    }

    async fn ask(&self, credentials: &Credentials, request: &Request) -> Result<Value, LinkError> {
        let sealed = self.keys.seal(credentials, request, Timestamp::now());
        let (frame, expected) = sealed.map_err(|error| LinkError::Local(error.to_string()))?;
        let mut connection = self.connection().await?;
        let reply =
            self.exchange(&mut connection, &frame).await.map_err(LinkError::on(self.route))?;
        *lock(&self.idle) = Some((connection, Instant::now()));
        self.keys.open(credentials, &expected, &reply).map_err(|error| match error {
            saltire_protocol::Error::WrongKey => LinkError::SessionExpired,
            other => LinkError::Master(other.to_string()),
        })
    }

    /// Has a connection ready for the next request, which shows that the master is there.
    pub async fn connect(&self) -> Result<(), LinkError> {
        let connection = self.connection().await?;
        *lock(&self.idle) = Some((connection, Instant::now()));
        Ok(())
    }

    async fn connection(&self) -> Result<Connection, LinkError> {
        let idle = lock(&self.idle).take();
        if let Some((connection, since)) = idle
            && since.elapsed() < IDLE_TIME
            && !connection.reader.is_closed()
        {
            return Ok(connection);
        }
        let opened = routes::open(&self.config, self.route, SocketType::Dealer).await;
        opened.map_err(|error| LinkError::Unreachable(format!("{}: {error}", self.route)))
    }

    async fn exchange(&self, connection: &mut Connection, frame: &[u8]) -> Result<Vec<u8>, Error> {
        let patience = self.config.request_channel_timeout;
        connection.writer.patience = patience;
        connection.reader.silence = Some(STALL.min(patience));
        match connection.request(frame).await {
            Err(stall @ Error::Silent(waited)) if waited < patience => {
                connection.reader.silence = Some(patience);
                tokio::select! {
                    biased;
                    frames = connection.receive() => Ok(frames?.pop().unwrap_or_default().into()),
                    Health::DropsLargePackets = routes::health(&self.config, self.route) => Err(stall),
                }
            }
            reply => Ok(reply?.into()),
        }
    }
}
