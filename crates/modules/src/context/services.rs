//! What lies outside this crate, as the crates above it provide it.

use std::rc::Rc;
use std::sync::Arc;

use saltire_value::Map;

use super::{Context, Peers, Uploads};
use crate::Result;
use crate::files::Files;
use crate::function::Registry;
use crate::mine::Mine;
use crate::states::{STATES, State};

/// Where events go.
pub trait Events {
    /// Fires an event on the master's bus. What it says stands under `data` in `load`.
    fn send_to_master(&self, tag: &str, load: Map) -> Result<()>;

    /// Whether this is the master's own host, which has its bus though its files are local.
    fn is_on_master(&self) -> bool {
        false
    }

    /// Fires an event on this minion's own bus. Says whether there is one: it needs the daemon.
    fn fire_locally(&self, _tag: &str, _data: Map) -> Result<bool> {
        Ok(false)
    }
}

/// The minion that a function runs for.
pub trait Host {
    /// The pillar that the daemon holds, if this process has been given it.
    fn pillar(&self) -> Option<Arc<Map>>;

    /// Has the master, if there is one, compile a pillar for this context's grains.
    fn fresh_pillar(&self, context: &Context, query: &PillarQuery) -> Result<Option<Arc<Map>>>;

    /// Tells the daemon, if one is running, and the master, that the grains have changed.
    fn grains_changed(&self, grains: &Arc<Map>) -> Result<()>;
}

/// What a state run needs from the process that it runs in. The defaults suit one that is alone.
pub trait Supervisor {
    /// The master's options for state runs, which win over the minion's.
    fn master_options(&self) -> Result<Option<Map>> {
        Ok(None)
    }

    /// The state files, by environment, that the master's `master_tops` give a minion with these options.
    fn external_top(&self, _options: Map) -> Result<Map> {
        Ok(Map::new())
    }

    /// The state functions that there are.
    fn states(&self) -> &'static Registry<State> {
        &STATES
    }

    /// Makes services like these for another thread.
    fn sibling(&self) -> Option<Box<dyn FnOnce() -> Services + Send>> {
        None
    }
}

/// A [`Supervisor`] with no master and no other threads.
pub struct Unsupervised;

impl Supervisor for Unsupervised {}

/// All that lies outside this crate: a master, or local stand-ins when there is none.
#[derive(Clone)]
pub struct Services {
    pub files: Rc<dyn Files>,
    pub events: Rc<dyn Events>,
    pub host: Rc<dyn Host>,
    pub supervisor: Rc<dyn Supervisor>,
    /// These three are a master's, and `None` without one.
    pub mine: Option<Rc<dyn Mine>>,
    pub peers: Option<Rc<dyn Peers>>,
    pub uploads: Option<Rc<dyn Uploads>>,
}

/// Which pillar to compile.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PillarQuery {
    pub saltenv: Option<String>,
    pub pillarenv: Option<String>,
    /// Merged over the result.
    pub overrides: Map,
    /// External pillars to read after the configured ones, if `on_demand_ext_pillar` allows them.
    pub on_demand: Map,
}
