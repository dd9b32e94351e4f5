//! Keeping a daemon linked to its masters, for ever: to all at once, or to one at a time.

mod classic;
mod native;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use saltire_config::{MasterType, MinionConfig};
use saltire_protocol::classic::{Listener, Refusal};
use saltire_protocol::delivery::Order;
use saltire_transport::Backoff;
use tokio::task::JoinSet;

use crate::uplink::{LinkError, Masters, Session, Uplink};

const FAILBACK_INTERVAL: Duration = Duration::from_secs(10);

/// What a daemon does with its links. An error ends the link, and another is made.
pub trait Attendant: Send + Sync + 'static {
    /// Comes before any order is taken.
    fn prepare(
        &self,
        uplink: &Arc<Uplink>,
        session: &Session,
    ) -> impl Future<Output = Result<(), LinkError>> + Send;

    /// The link is up. No order comes before this has returned.
    fn linked(&self, uplink: &Arc<Uplink>, session: &Session);

    /// Runs beside the orders, and is dropped if the link ends.
    fn attend(
        &self,
        uplink: &Arc<Uplink>,
        session: &Session,
    ) -> impl Future<Output = Result<(), LinkError>> + Send;

    /// A Salt master's broadcast comes as an order to run it, whomever it is for.
    fn obey(&self, uplink: &Uplink, session: &Session, order: Order);

    /// A link, or an attempt at one, has ended.
    fn parted(&self, uplink: &Uplink, why: &LinkError);
}

/// Returns only when every master has refused this daemon for good.
pub async fn keep_linked<A: Attendant>(masters: &Arc<Masters>, attendant: &Arc<A>) -> LinkError {
    let Some(first) = masters.all().first() else { return std::future::pending().await };
    if first.config.master_type == MasterType::Failover {
        return one_at_a_time(masters, first, &**attendant).await;
    }
    let mut links = JoinSet::new();
    for uplink in masters.all() {
        let (uplink, attendant) = (Arc::clone(uplink), Arc::clone(attendant));
        links.spawn(async move { (stay_with(&uplink, &*attendant).await, uplink) });
    }
    loop {
        match links.join_next().await {
            Some(Ok((error, _))) if links.is_empty() => return error,
            Some(Ok((error, uplink))) => tracing::error!("Giving up on {}: {error}", uplink.name),
            _ => return LinkError::Local("a link has failed; see the log".into()),
        }
    }
}

async fn stay_with(uplink: &Arc<Uplink>, attendant: &impl Attendant) -> LinkError {
    let (mut retry, mut listener) = (Retry::new(&uplink.config), Listener::default());
    loop {
        let link = Link::new(uplink, attendant);
        let error = link.run(&mut listener, std::future::pending()).await;
        if let Err(error) = retry.after(error, link.was_up(), &uplink.name).await {
            return error;
        }
    }
}

async fn one_at_a_time(
    masters: &Masters,
    first: &Arc<Uplink>,
    attendant: &impl Attendant,
) -> LinkError {
    let mut retry = Retry::new(&first.config);
    let mut listeners: Vec<_> = masters.all().iter().map(|_| Listener::default()).collect();
    let mut is_failing_back = false;
    loop {
        let chosen = if is_failing_back {
            Ok(Arc::clone(first))
        } else {
            masters.first_session().await.map(|(uplink, _)| uplink)
        };
        let (error, was_up, name) = match &chosen {
            Ok(uplink) => {
                for loser in masters.all().iter().filter(|it| it.number != uplink.number) {
                    loser.hang_up().await;
                }
                let link = Link::new(uplink, attendant);
                let error = link.run(&mut listeners[uplink.number], is_back(first, uplink)).await;
                uplink.note_failure();
                (error, link.was_up(), uplink.name.as_str())
            }
            Err(error) => {
                attendant.parted(first, error);
                (error.clone(), false, "any master")
            }
        };
        is_failing_back = error == LinkError::FailingBack;
        if is_failing_back {
            tracing::info!("Going back to the master {}", first.name);
        } else if masters.all().len() > 1 && error.is_final(&first.config) {
            // Another master may yet let it in.
            retry.wait(error, was_up, name).await;
        } else if let Err(error) = retry.after(error, was_up, name).await {
            return error;
        }
    }
}

/// Returns when the link to `present` should give way to one to `first`.
async fn is_back(first: &Uplink, present: &Uplink) -> LinkError {
    let config = &first.config;
    if !config.master_failback || first.number == present.number {
        return std::future::pending().await;
    }
    let interval = config.master_failback_interval.or(config.master_alive_interval);
    loop {
        tokio::time::sleep(interval.unwrap_or(FAILBACK_INTERVAL)).await;
        if first.ready().await.is_ok() {
            return LinkError::FailingBack;
        }
    }
}

/// One link, from dialling to its end.
struct Link<'a, A> {
    uplink: &'a Arc<Uplink>,
    attendant: &'a A,
    is_up: AtomicBool,
}

impl<'a, A: Attendant> Link<'a, A> {
    fn new(uplink: &'a Arc<Uplink>, attendant: &'a A) -> Self {
        Self { uplink, attendant, is_up: false.into() }
    }

    async fn run(
        &self,
        listener: &mut Listener,
        leave: impl Future<Output = LinkError>,
    ) -> LinkError {
        let session = self.uplink.session().await;
        let serve = async {
            match session.as_ref().map_err(Clone::clone)? {
                Session::Native(native) => native::serve(self, native).await,
                Session::Classic(classic) => classic::serve(self, classic, listener).await,
            }
        };
        let error = tokio::select! {
            Err(error) = serve => error,
            error = leave => error,
        };
        self.attendant.parted(self.uplink, &error);
        if let Ok(session) = &session {
            self.uplink.discard(session, &error).await;
        }
        error
    }

    fn up(&self, session: &Session) {
        self.is_up.store(true, Ordering::Relaxed);
        self.attendant.linked(self.uplink, session);
    }

    fn was_up(&self) -> bool {
        self.is_up.load(Ordering::Relaxed)
    }
}

/// How long to wait between links.
struct Retry<'a> {
    config: &'a MinionConfig,
    outage: Backoff,
    acceptance: Backoff,
    last_logged: Option<LinkError>,
}

impl<'a> Retry<'a> {
    fn new(config: &'a MinionConfig) -> Self {
        let longest_wait = config.acceptance_wait_time_max.unwrap_or(config.acceptance_wait_time);
        Self {
            config,
            outage: Backoff::new(config.recon_default, config.recon_max),
            acceptance: Backoff::new(config.acceptance_wait_time, longest_wait),
            last_logged: None,
        }
    }

    /// Gives back an error that trying again cannot cure.
    async fn after(
        &mut self,
        error: LinkError,
        was_up: bool,
        master: &str,
    ) -> Result<(), LinkError> {
        if error.is_final(self.config) {
            return Err(error);
        }
        self.wait(error, was_up, master).await;
        Ok(())
    }

    async fn wait(&mut self, error: LinkError, was_up: bool, master: &str) {
        if was_up {
            *self = Self::new(self.config);
        }
        let wait = match &error {
            LinkError::Duplicate { .. }
            | LinkError::Refused(_)
            | LinkError::SignIn(_)
            | LinkError::WrongFinger(_) => self.acceptance.delay(),
            _ => self.outage.delay(),
        };
        // An outage of hours is one line in the log, and not thousands.
        if self.last_logged.as_ref() != Some(&error) {
            tracing::error!("Not connected to {master}, and trying again: {error}");
        }
        self.last_logged = Some(error);
        tokio::time::sleep(wait).await;
    }
}

impl LinkError {
    fn is_final(&self, config: &MinionConfig) -> bool {
        match self {
            Self::WrongFinger(_) => true,
            Self::Refused(Refusal::Rejected) => !config.rejected_retry,
            _ => false,
        }
    }
}
