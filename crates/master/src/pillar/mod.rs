//! Minions' pillars. Templates run in other processes, so that none can stall or end the master.

mod cache;
mod process;

use std::sync::Arc;

use saltire_config::MasterConfig;
use saltire_modules::PillarQuery;
use saltire_modules::pillar::{ERRORS, with_overrides};
use saltire_protocol::MinionId;
use saltire_protocol::request::PillarRequest;
use saltire_value::{Map, Value, list, map, python};
use tokio::task::spawn_blocking;

pub use self::cache::Cache;
use self::process::{Reply, Task};
pub use self::process::{context_for, serve};
use crate::child::{Limits, Pool, Role};
use crate::minion_data::Bank;

pub struct Pillars {
    config: Arc<MasterConfig>,
    /// The pillar that each minion's daemon holds. Targets are matched against it.
    pub held: Bank,
    cache: Cache,
    pool: Pool<MinionId>,
}

/// What the asker will do with a pillar.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    /// A daemon will hold it.
    Hold,
    /// One call will use it.
    Once,
    /// A Salt minion does not say, except by asking for a refresh.
    Unknown,
}

/// A minion's request, none of whose text may be trusted.
struct Order {
    minion: MinionId,
    query: PillarQuery,
    purpose: Purpose,
    clean_cache: bool,
}

impl Order {
    fn new(minion: MinionId, mut options: Map) -> Result<Self, String> {
        let on_demand = match options.remove("ext").filter(Value::is_truthy) {
            Some(ext) => ext.into_map().ok_or("an on-demand pillar must be a dictionary")?,
            None => Map::new(),
        };
        let clean_cache = options.get("clean_cache").is_some_and(Value::is_truthy);
        let purpose = match options.get(PillarRequest::FOR_DAEMON).and_then(Value::as_bool) {
            _ if !on_demand.is_empty() => Purpose::Once,
            Some(true) => Purpose::Hold,
            Some(false) => Purpose::Once,
            None if clean_cache => Purpose::Hold,
            None => Purpose::Unknown,
        };
        let name = |key| options.get(key).filter(|name| !name.is_null()).map(python::str);
        let (saltenv, pillarenv) = (name("saltenv"), name("pillarenv"));
        let overrides = options.remove("pillar_override").and_then(Value::into_map);
        let overrides = overrides.unwrap_or_default();
        let query = PillarQuery { saltenv, pillarenv, overrides, on_demand };
        Ok(Self { minion, query, purpose, clean_cache })
    }
}

impl Pillars {
    pub fn new(config: &Arc<MasterConfig>) -> Arc<Self> {
        let processors = std::thread::available_parallelism().map_or(1, usize::from);
        let limits = Limits {
            // Templates wait for commands as well as for the processor.
            processes: (2 * processors).clamp(8, 32),
            per_owner: 2,
            time: config.pillar_timeout,
            time_option: "pillar_timeout",
        };
        Arc::new(Self {
            held: Bank::of_pillars(config),
            cache: Cache::new(config),
            pool: Pool::new(Role::Pillars, Arc::clone(config), limits),
            config: Arc::clone(config),
        })
    }

    /// `minion` must be proven, and the `id` among the request's grains must be its own.
    pub async fn answer(
        self: &Arc<Self>,
        minion: &MinionId,
        PillarRequest { grains, options }: PillarRequest,
    ) -> Result<Map, String> {
        let order = Arc::new(Order::new(minion.clone(), options)?);
        let (pillar, is_new) = match self.on_disk(&order, Self::look_up).await? {
            Some(pillar) => (pillar, false),
            None => (self.compile(&order, grains).await, true),
        };
        self.on_disk(&order, move |this, order| {
            if is_new && order.query.on_demand.is_empty() && !pillar.contains_key(ERRORS) {
                this.cache.store(&order.minion, &order.query, &pillar);
            }
            with_overrides(&this.config, this.settle(order, pillar), &order.query.overrides)
        })
        .await
    }

    pub fn reconfigure(&self, config: Arc<MasterConfig>) {
        self.pool.reconfigure(config);
    }

    /// Lets go of processes and pillars that are no longer needed.
    pub fn tidy(&self) {
        self.pool.tidy();
        self.cache.tidy();
    }

    async fn on_disk<T: Send + 'static>(
        self: &Arc<Self>,
        order: &Arc<Order>,
        work: impl FnOnce(&Self, &Order) -> T + Send + 'static,
    ) -> Result<T, String> {
        let (this, order) = (Arc::clone(self), Arc::clone(order));
        spawn_blocking(move || work(&this, &order)).await.map_err(|error| error.to_string())
    }

    /// The pillar, if it takes no process to tell.
    fn look_up(&self, Order { minion, query, clean_cache, .. }: &Order) -> Option<Map> {
        let is_wanted = self.config.pillar_cache && !clean_cache && query.on_demand.is_empty();
        if self.config.pillar_cache
            && *clean_cache
            && let Err(error) = self.cache.clear(minion)
        {
            tracing::warn!("Cannot clear the cached pillar of {minion}: {error}");
        }
        let cached = is_wanted.then(|| self.cache.get(minion, query)).flatten();
        cached.or_else(|| query.finds_nothing(&self.pool.config()).then(Map::new))
    }

    async fn compile(&self, Order { minion, query, .. }: &Order, grains: Map) -> Map {
        let (saltenv, pillarenv) = (query.saltenv.clone(), query.pillarenv.clone());
        let on_demand = query.on_demand.clone();
        let task = Task { minion: minion.clone(), grains, saltenv, pillarenv, on_demand };
        self.pool.ask::<Reply>(minion.clone(), &task).await.flatten().unwrap_or_else(|cause| {
            tracing::error!("The pillar of {minion} was not compiled: {cause}");
            map! { ERRORS => list![format!("The master did not compile the pillar: {cause}")] }
        })
    }

    /// Records what a daemon will hold. A pillar that failed replaces none, so that a slip in one
    /// file cannot lift a blackout or change what a target reaches.
    fn settle(&self, Order { minion, purpose, .. }: &Order, pillar: Map) -> Map {
        if *purpose == Purpose::Once {
            return pillar;
        }
        let held = || self.held.get(minion).filter(|held| !held.is_empty());
        match pillar.get(ERRORS).and_then(|errors| Some((errors, held()?))) {
            Some((errors, held)) if *purpose == Purpose::Hold => {
                let mut held = Arc::unwrap_or_clone(held);
                held.insert(ERRORS, errors.clone());
                return held;
            }
            Some(_) => {}
            None => self.held.set(minion, &pillar),
        }
        pillar
    }
}
