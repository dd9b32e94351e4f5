//! From a bare connection to a session: by the stored secret if there is one, and else by RSA.

use std::sync::Arc;

use saltire_protocol::classic::{Admission, Grant, SignIn, Trust};
use saltire_protocol::native::{Initiator, LinkKeys, LinkSecret};
use saltire_transport::Route;
use saltire_transport::zmtp::Connection;
use saltire_value::Map;

use super::{Classic, LinkError, Native, Session, Uplink};

impl Uplink {
    pub(super) async fn connect(&self) -> Result<Session, LinkError> {
        let trust = self.identity.trust()?;
        let (route, mut connection) = self.routes.dial().await?;
        connection.reader.silence = Some(self.config.auth_timeout);

        let believed = trust.pinned.as_ref().filter(|pinned| trust.check_finger(pinned).is_ok());
        let stored = believed.filter(|_| !trust.always_verify_endorsement);
        let mut keys = match stored.and_then(|master| self.identity.link_secret(&self.name, master))
        {
            Some(secret) => self.resume(route, &mut connection, &secret).await?,
            None => None,
        };
        if keys.is_none() {
            let Admission { master, grant } = self.sign_in(route, &mut connection, &trust).await?;
            if self.config.require_native_dialect && matches!(grant, Grant::Classic(_)) {
                let cause =
                    "the master speaks only Salt's protocol, and `require_native_dialect` is on";
                return Err(LinkError::SignIn(cause.into()));
            }
            self.identity.pin(&master).map_err(|error| LinkError::SignIn(error.to_string()))?;
            let secret = match grant {
                Grant::Native(secret) => secret,
                Grant::Classic(keys) => {
                    self.identity.forget_link_secret(&self.name)?;
                    let classic =
                        Classic::new(Arc::clone(&self.config), route, *keys, Some(connection));
                    return Ok(Session::Classic(Arc::new(classic)));
                }
            };
            if let Err(error) = self.identity.store_link_secret(&self.name, &master, &secret) {
                tracing::warn!("The next connection will need RSA again: {error}");
            }
            keys = self.resume(route, &mut connection, &secret).await?;
        }
        let keys = keys.ok_or_else(|| {
            LinkError::SignIn("the master refused the secret that it gave".into())
        })?;
        Ok(Session::Native(Arc::new(
            Native::open(route, connection, keys, self.introduction.hello()).await?,
        )))
    }

    /// `None` if the master does not know the secret.
    async fn resume(
        &self,
        route: Route,
        connection: &mut Connection,
        secret: &LinkSecret,
    ) -> Result<Option<LinkKeys>, LinkError> {
        let (initiator, request) = Initiator::start(&self.identity.credentials.id, secret)
            .map_err(LinkError::on(route))?;
        let reply = connection.request(&request).await.map_err(LinkError::on(route))?;
        Ok(initiator.finish(&reply).ok())
    }

    async fn sign_in(
        &self,
        route: Route,
        connection: &mut Connection,
        trust: &Trust,
    ) -> Result<Admission, LinkError> {
        let credentials = &self.identity.credentials;
        let (attempt, request) = SignIn::start(
            credentials,
            self.introduction.dialect(),
            self.autosign_grains()?.as_ref(),
        );
        let reply = connection.request(&request).await.map_err(LinkError::on(route))?;
        Ok(attempt.finish(credentials, trust, &reply)?)
    }

    fn autosign_grains(&self) -> Result<Option<Map>, LinkError> {
        let names = &self.config.autosign_grains;
        let grains = (!names.is_empty()).then(|| self.introduction.grains()).transpose()?;
        Ok(grains.map(|grains| {
            names.iter().map(|name| (name, grains.get(name.as_str()).cloned())).collect()
        }))
    }
}
