//! The one handle through which a minion's process reaches all its masters.

use std::convert::Infallible;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rand::seq::SliceRandom;
use saltire_config::{MasterType, MinionConfig};
use saltire_protocol::request::Request;
use saltire_transport::{Backoff, lock};
use saltire_value::Value;
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::sleep;

use super::routes::{HEAD_START, Routes};
use super::{Heirloom, Introduction, LinkError, Session, Uplink};
use crate::identity::Identity;

/// For this long after a master has failed, what is for all masters does not wait for it.
const SKIP_TIME: Duration = Duration::from_secs(10);

/// What the daemon tells a job's process about the masters, by their numbers.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Legacy {
    /// The one to ask first.
    pub own: Option<usize>,
    pub linked: Vec<(usize, Heirloom)>,
}

pub struct Masters {
    config: Arc<MinionConfig>,
    /// In the order of preference, which may be a random one.
    uplinks: Vec<Arc<Uplink>>,
    /// The number of the one that answered last. A run stays with it.
    favourite: AtomicUsize,
}

impl Masters {
    pub fn new(
        config: &Arc<MinionConfig>,
        introduction: Arc<dyn Introduction>,
        legacy: Option<&Legacy>,
    ) -> Result<Self, LinkError> {
        let mut uplinks = Vec::new();
        let mut identity = None;
        for (number, (host, port)) in config.masters().enumerate() {
            let identity = match &identity {
                Some(loaded) => loaded,
                None => identity
                    .insert(Arc::new(Identity::load(Arc::clone(config), introduction.role())?)),
            };
            let mut linked = legacy.iter().flat_map(|legacy| &legacy.linked);
            let heirloom = linked.find(|(it, _)| *it == number).map(|(_, heirloom)| heirloom);
            uplinks.push(Arc::new(Uplink {
                number,
                name: if host.contains(':') {
                    format!("[{host}]:{port}")
                } else {
                    format!("{host}:{port}")
                },
                routes: Routes::new(Arc::clone(config), host, port, heirloom.map(|it| it.route)),
                session: heirloom.and_then(|it| it.session(config, identity)).into(),
                failed: Mutex::new((legacy.is_some() && heirloom.is_none()).then(Instant::now)),
                config: Arc::clone(config),
                identity: Arc::clone(identity),
                introduction: Arc::clone(&introduction),
            }));
        }
        if config.random_master || config.master_shuffle {
            let keeps_first = config.master_failback && config.master_type == MasterType::Failover;
            uplinks
                .get_mut(usize::from(keeps_first)..)
                .unwrap_or_default()
                .shuffle(&mut rand::rng());
        }
        let favourite = legacy.and_then(|legacy| legacy.own).unwrap_or(usize::MAX).into();
        Ok(Self { config: Arc::clone(config), uplinks, favourite })
    }

    /// In the order of preference.
    pub fn all(&self) -> &[Arc<Uplink>] {
        &self.uplinks
    }

    pub fn get(&self, number: usize) -> Option<&Arc<Uplink>> {
        self.uplinks.iter().find(|uplink| uplink.number == number)
    }

    /// The first master to let this process in, after one attempt at each.
    pub async fn first_session(&self) -> Result<(Arc<Uplink>, Session), LinkError> {
        let (uplink, (session, _)) = race(&self.in_order(), None).await.map_err(Failure::error)?;
        Ok((uplink, session))
    }

    /// Makes sure that some master lets this process in, with up to `auth_tries` attempts at each.
    pub async fn connect(&self) -> Result<(), LinkError> {
        self.persist(None).await.map(drop)
    }

    /// The first answer, and whose it is.
    pub async fn request(&self, request: Request) -> Result<(Arc<Uplink>, Value), LinkError> {
        self.persist(Some(Arc::new(request))).await
    }

    /// Tells each master that is up, as with an event, and gives one's answer.
    pub async fn tell_all(&self, request: Request) -> Result<Value, LinkError> {
        let is_up = |it: &&Arc<Uplink>| lock(&it.failed).is_none_or(|at| at.elapsed() > SKIP_TIME);
        let up: Vec<_> = self.uplinks.iter().filter(is_up).cloned().collect();
        if up.len() > 1 {
            match ask_each(&up, request.clone()).await {
                Err(LinkError::Unreachable(_)) => {}
                settled => return settled,
            }
        }
        self.request(request).await.map(|(_, answer)| answer)
    }

    async fn persist(
        &self,
        request: Option<Arc<Request>>,
    ) -> Result<(Arc<Uplink>, Value), LinkError> {
        let mut backoff = Backoff::new(Duration::from_millis(250), Duration::from_secs(2));
        let mut tries_left = self.config.auth_tries;
        loop {
            tries_left = tries_left.saturating_sub(1);
            match race(&self.in_order(), request.clone()).await {
                Ok((uplink, (_, answer))) => {
                    self.favourite.store(uplink.number, Ordering::Relaxed);
                    return Ok((uplink, answer));
                }
                Err(Failure::NoneReached(error)) if error.is_outage() && tries_left > 0 => {
                    tracing::info!("Trying again: {error}");
                    sleep(backoff.delay()).await;
                }
                Err(failure) => return Err(failure.error()),
            }
        }
    }

    /// The favourite, the others, and last those that have failed, the latest last.
    fn in_order(&self) -> Vec<Arc<Uplink>> {
        let favourite = self.favourite.load(Ordering::Relaxed);
        let mut order = self.uplinks.clone();
        order.sort_by_cached_key(|it| (*lock(&it.failed), it.number != favourite));
        order
    }
}

/// Asks one of `uplinks`: the first that is there. Each gets one attempt.
pub async fn ask_first(uplinks: &[Arc<Uplink>], request: Request) -> Result<Value, LinkError> {
    let answered = race(uplinks, Some(Arc::new(request))).await;
    answered.map(|(_, (_, answer))| answer).map_err(Failure::error)
}

/// Asks all of `uplinks` at once. Once one has answered, those that seem to be down are not waited for.
pub async fn ask_each(uplinks: &[Arc<Uplink>], request: Request) -> Result<Value, LinkError> {
    let mut field = Field::new(Some(Arc::new(request)), uplinks.len());
    uplinks.iter().for_each(|uplink| field.start(uplink, Arc::default()));
    let mut awaited: Vec<_> = uplinks.iter().map(|uplink| uplink.number).collect();
    let (mut answer, mut errors) = (None, Vec::new());
    while (answer.is_none() || !awaited.is_empty())
        && let Some((uplink, outcome)) = field.next().await
    {
        awaited.retain(|number| *number != uplink.number);
        match outcome {
            Some(Ok((_, value))) => _ = answer.get_or_insert(value),
            Some(Err(failure)) => errors.push(failure.error()),
            None => {}
        }
    }
    answer.ok_or_else(|| most_telling(errors))
}

enum Failure {
    /// No master has acted on the request.
    NoneReached(LinkError),
    /// A master may have acted on it, so it is not asked again. Another may be.
    Unconfirmed(LinkError),
    /// A master has refused it, or may have done what no other must.
    Final(LinkError),
}

impl Failure {
    fn error(self) -> LinkError {
        let (Self::NoneReached(error) | Self::Unconfirmed(error) | Self::Final(error)) = self;
        error
    }
}

type Outcome = Result<(Session, Value), Failure>;

/// Tries each master in turn, and the next as well whenever one seems to be down.
/// Without a request, it is won by connecting.
async fn race(
    uplinks: &[Arc<Uplink>],
    request: Option<Arc<Request>>,
) -> Result<(Arc<Uplink>, (Session, Value)), Failure> {
    let mut field = Field::new(request, uplinks.len());
    let (mut waiting, is_sent, mut errors) = (uplinks.iter(), Arc::default(), Vec::new());
    let mut unconfirmed = None;
    loop {
        if let Some(uplink) = waiting.next() {
            field.start(uplink, Arc::clone(&is_sent));
        }
        match field.next().await {
            None => {
                return Err(
                    unconfirmed.unwrap_or_else(|| Failure::NoneReached(most_telling(errors)))
                );
            }
            Some((uplink, Some(Ok(won)))) => return Ok((uplink, won)),
            Some((_, Some(Err(Failure::NoneReached(error))))) => errors.push(error),
            Some((_, Some(Err(failure @ Failure::Unconfirmed(_))))) => unconfirmed = Some(failure),
            Some((_, Some(Err(failure)))) => return Err(failure),
            Some((uplink, None)) => tracing::info!("The master {} does not respond", uplink.name),
        }
    }
}

/// A master's refusal says more than the silence of the others.
fn most_telling(mut errors: Vec<LinkError>) -> LinkError {
    let causes = errors.iter().map(|error| match error {
        LinkError::Unreachable(cause) => Some(cause.as_str()),
        _ => None,
    });
    match causes.collect::<Option<Vec<_>>>() {
        Some(causes) if causes.is_empty() => LinkError::Unreachable("none is linked".into()),
        Some(causes) => LinkError::Unreachable(causes.join("; ")),
        None => {
            errors.sort_by_key(|it| (it.is_outage(), matches!(it, LinkError::Unreachable(_))));
            errors.swap_remove(0)
        }
    }
}

/// The attempts at one request. Dropping it ends them.
struct Field {
    request: Option<Arc<Request>>,
    /// With one master, there is nothing to gain from doubting it.
    has_rivals: bool,
    attempts: JoinSet<(Arc<Uplink>, Outcome)>,
    doubts: (mpsc::UnboundedSender<Arc<Uplink>>, mpsc::UnboundedReceiver<Arc<Uplink>>),
}

impl Field {
    fn new(request: Option<Arc<Request>>, masters: usize) -> Self {
        let (attempts, doubts) = (JoinSet::new(), mpsc::unbounded_channel());
        Self { request, has_rivals: masters > 1, attempts, doubts }
    }

    /// Of the attempts that share `is_sent`, only one sends a request that must not be made twice.
    fn start(&mut self, uplink: &Arc<Uplink>, is_sent: Arc<AtomicBool>) {
        let attempt = Attempt {
            uplink: Arc::clone(uplink),
            doubts: self.has_rivals.then(|| self.doubts.0.clone()),
            is_sent,
        };
        let request = self.request.clone();
        self.attempts.spawn(async move {
            let outcome = attempt.run(request.as_deref()).await;
            match &outcome {
                Ok(_) | Err(Failure::Final(LinkError::Master(_))) => {
                    *lock(&attempt.uplink.failed) = None
                }
                Err(_) => attempt.uplink.note_failure(),
            }
            (attempt.uplink, outcome)
        });
    }

    /// The next attempt to end, or with no outcome, one that goes on although its master seems down.
    async fn next(&mut self) -> Option<(Arc<Uplink>, Option<Outcome>)> {
        tokio::select! {
            biased;
            ended = self.attempts.join_next() => match ended? {
                Ok((uplink, outcome)) => Some((uplink, Some(outcome))),
                Err(error) => std::panic::resume_unwind(error.into_panic()),
            },
            doubted = self.doubts.1.recv() => Some((doubted?, None)),
        }
    }
}

struct Attempt {
    uplink: Arc<Uplink>,
    doubts: Option<mpsc::UnboundedSender<Arc<Uplink>>>,
    is_sent: Arc<AtomicBool>,
}

impl Attempt {
    async fn run(&self, request: Option<&Request>) -> Outcome {
        let session = tokio::select! {
            biased;
            ready = self.uplink.ready() => ready.map_err(Failure::NoneReached)?,
            never = self.doubt_after(sleep(HEAD_START)) => match never {},
        };
        let Some(request) = request else { return Ok((session, Value::Null)) };
        let is_once_only = !request.is_repeatable() && !request.only_informs();
        if is_once_only && self.is_sent.swap(true, Ordering::Relaxed) {
            return Err(Failure::NoneReached(LinkError::Unreachable("it came second".into())));
        }
        let answer = tokio::select! {
            biased;
            answer = self.uplink.request(request) => answer,
            never = self.doubt_after(self.uplink.stops_greeting()) => match never {},
        };
        answer.map(|answer| (session, answer)).map_err(|error| match error {
            LinkError::Master(_) | LinkError::Local(_) => Failure::Final(error),
            LinkError::Lost { .. } if is_once_only => Failure::Final(error),
            LinkError::Lost { .. } if !request.is_repeatable() => Failure::Unconfirmed(error),
            _ => {
                self.is_sent.store(false, Ordering::Relaxed);
                Failure::NoneReached(error)
            }
        })
    }

    async fn doubt_after(&self, sign: impl Future<Output = ()>) -> Infallible {
        if let Some(doubts) = &self.doubts {
            sign.await;
            self.uplink.note_failure();
            doubts.send(Arc::clone(&self.uplink)).ok();
        }
        std::future::pending().await
    }
}
