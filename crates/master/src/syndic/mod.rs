//! The `salt-syndic` daemon: it carries jobs from the masters above to the one on this host, and
//! results and events back. It stores nothing itself; what is owed waits in that master's job store.

mod events;
mod jobs;
mod local;

use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use saltire_config::{MasterConfig, MinionConfig, SyndicConfig, disk};
use saltire_minion::link::{Attendant, keep_linked};
use saltire_minion::service::{self, Metrics, Reloader, Signals, Vitals};
use saltire_minion::uplink::{Introduction, Masters, Role, Session, Uplink};
use saltire_minion::{LinkError, fire_start_events};
use saltire_protocol::delivery::relay::{Relay, Terms};
use saltire_protocol::delivery::{JournalId, Order};
use saltire_protocol::native::{Daemon, Hello};
use saltire_transport::lock;
use saltire_value::Map;
use tokio::sync::{mpsc, watch};
use tokio::task::JoinSet;

use self::events::Events;
use self::local::Local;

/// How long after the master on this host has gone it is looked for again.
const RETRY: Duration = Duration::from_millis(250);

/// Runs the daemon until it is told to stop, or the masters above refuse it for good.
pub fn run(
    SyndicConfig { local, upward }: SyndicConfig,
    reloader: &Reloader,
) -> Result<(), LinkError> {
    let _sole_syndic = disk::claim(&local.sock_dir, "saltire_syndic.lock")?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let end = runtime.block_on(async {
        let (signals, local, mut parts) = (Signals::catch()?, Arc::new(local), JoinSet::new());
        let status = Arc::new(Status::default());
        service::announce(Arc::clone(&status), &mut parts);
        tokio::select! {
            Err(error) = serve(Arc::clone(&local), Arc::new(upward), &status) => Err(error),
            // Of what can be reloaded, a syndic has only its log.
            () = signals.until_told_to_stop(|| reloader.reload(&local, |_| Ok(()))) => Ok(()),
        }
    });
    runtime.shutdown_background();
    end
}

/// The links last only as long as the master on this host does, so those above see that it is away.
async fn serve(
    config: Arc<MasterConfig>,
    upward: Arc<MinionConfig>,
    status: &Status,
) -> Result<Infallible, LinkError> {
    let (events, greeted) = (Arc::new(Events::new(&config, &upward.id)), Arc::default());
    let mut last_logged = None;
    loop {
        let card = Arc::new(Card {
            config: Arc::clone(&upward),
            instance: rand::random(),
            store: Mutex::new(JournalId(0)),
        });
        let syndic = Arc::new(Syndic {
            masters: Arc::new(Masters::new(&upward, Arc::clone(&card) as _, None)?),
            local: Local::new(&config),
            timeout: config.timeout,
            events: Arc::clone(&events),
            greeted: Arc::clone(&greeted),
            linked: watch::Sender::default(),
            orders: Mutex::default(),
        });
        let cause = match syndic.local.attach(syndic.masters.all()).await {
            Err(cause) => cause,
            Ok((store, bus)) => {
                (*lock(&card.store), last_logged) = (store, None);
                *lock(&status.0) = Arc::downgrade(&syndic);
                tokio::select! {
                    error = keep_linked(&syndic.masters, &syndic) => return Err(error),
                    cause = events.read(bus, &syndic) => cause,
                }
            }
        };
        if last_logged.as_ref() != Some(&cause) {
            tracing::error!("Waiting for the Saltire master on this host: {cause}");
        }
        last_logged = Some(cause);
        drop(syndic);
        tokio::time::sleep(RETRY).await;
    }
}

/// The syndic, while it has a master beneath it.
#[derive(Default)]
struct Status(Mutex<Weak<Syndic>>);

impl service::Daemon for Status {
    async fn vitals(&self) -> Vitals {
        let links = lock(&self.0).upgrade().map(|syndic| syndic.linked.borrow().len());
        let status = links.map(|count| format!("Masters above that are linked: {count}"));
        Vitals {
            status: status.unwrap_or_else(|| "Waiting for the master on this host".into()),
            is_ready: links.is_some_and(|count| count > 0),
            metrics: Metrics::default(),
        }
    }
}

struct Card {
    config: Arc<MinionConfig>,
    instance: u64,
    store: Mutex<JournalId>,
}

impl Introduction for Card {
    fn hello(&self) -> Hello {
        Hello::Syndic(Daemon {
            instance: self.instance,
            journal: *lock(&self.store),
            grains: Map::new(),
        })
    }

    fn grains(&self) -> Result<Arc<Map>, LinkError> {
        let grains = saltire_modules::grains::collect(&self.config);
        grains.map(Arc::new).map_err(|error| LinkError::Local(error.to_string()))
    }

    fn role(&self) -> Role {
        Role::Syndic
    }
}

/// The masters above go by their numbers.
struct Syndic {
    masters: Arc<Masters>,
    local: Local,
    /// How long a Salt master's job is offered, as that master does not say.
    timeout: Duration,
    events: Arc<Events>,
    /// Those that have had the start events.
    greeted: Arc<Mutex<BTreeSet<usize>>>,
    linked: watch::Sender<BTreeSet<usize>>,
    /// A master has only so many jobs open, which bounds these queues.
    orders: Mutex<BTreeMap<usize, Orders>>,
}

type Orders = (mpsc::UnboundedSender<Relay>, Option<mpsc::UnboundedReceiver<Relay>>);

impl Syndic {
    /// The linked master that gets what is for none in particular.
    fn preferred(&self) -> Option<usize> {
        let linked = self.linked.borrow();
        self.masters.all().iter().map(|it| it.number).find(|number| linked.contains(number))
    }
}

impl Attendant for Syndic {
    async fn prepare(&self, _: &Arc<Uplink>, _: &Session) -> Result<(), LinkError> {
        Ok(())
    }

    fn linked(&self, uplink: &Arc<Uplink>, session: &Session) {
        let (sender, receiver) = mpsc::unbounded_channel();
        lock(&self.orders).insert(uplink.number, (sender, Some(receiver)));
        self.linked.send_modify(|linked| _ = linked.insert(uplink.number));
        tracing::info!("Syndic is ready to receive requests, over a link to {}", session.route());
    }

    async fn attend(&self, uplink: &Arc<Uplink>, session: &Session) -> Result<(), LinkError> {
        let orders = lock(&self.orders).get_mut(&uplink.number).and_then(|(_, it)| it.take());
        let orders = orders.ok_or(LinkError::SessionExpired)?;
        let events = async {
            if !lock(&self.greeted).contains(&uplink.number) {
                fire_start_events(uplink, Map::new()).await?;
                lock(&self.greeted).insert(uplink.number);
            }
            self.events.send_up(uplink, self).await
        };
        let (down, up) = (self.pass_down(uplink, session, orders), self.pass_up(uplink, session));
        tokio::try_join!(down, up, events).map(drop)
    }

    fn obey(&self, uplink: &Uplink, _: &Session, order: Order) {
        let relay = match order {
            Order::Relay(relay) => relay,
            Order::Run { ticket, job } => {
                Relay { ticket, job, terms: Terms::Offered { within: self.timeout, holds: false } }
            }
            Order::Withdraw { .. } | Order::Acknowledge { .. } => return,
        };
        self.events.note_job(&relay.job.jid, uplink.number);
        if let Some((orders, _)) = lock(&self.orders).get(&uplink.number) {
            orders.send(relay).ok();
        }
    }

    fn parted(&self, uplink: &Uplink, _: &LinkError) {
        self.linked.send_if_modified(|linked| linked.remove(&uplink.number));
    }
}
