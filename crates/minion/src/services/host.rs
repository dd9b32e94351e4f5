//! This host's pillar, and how it is asked for.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use saltire_config::MinionConfig;
use saltire_modules::{Context, Error, Host, PillarQuery, Result, grains};
use saltire_protocol::request::{PillarRequest, Request};
use saltire_value::{Map, Value, map};

use super::Remote;
use crate::daemon::control::{self, Ask};
use crate::uplink::LinkError;

/// Why a pillar is asked for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Occasion {
    /// One call will use it.
    Call,
    /// The daemon will hold it, so the master matches targets against it.
    Link,
    /// The same, and a master that caches pillars compiles it afresh.
    Refresh,
}

pub fn pillar_request(query: &PillarQuery, grains: &Map, occasion: Occasion) -> Request {
    let mut options = map! {
        PillarRequest::FOR_DAEMON => occasion != Occasion::Call,
        "clean_cache" => occasion == Occasion::Refresh,
        "saltenv" => query.saltenv.clone(),
        "pillarenv" => query.pillarenv.clone(),
        "pillar_override" => query.overrides.clone(),
        "extra_minion_data" => Map::new(),
        "ver" => "2",
    };
    if !query.on_demand.is_empty() {
        options.insert("ext", query.on_demand.clone());
    }
    Request::Pillar(PillarRequest { grains: grains.clone(), options })
}

pub fn pillar_from(reply: Value) -> Result<Arc<Map>, LinkError> {
    let pillar =
        reply.into_map().ok_or_else(|| LinkError::Master("no pillar; see its log".into()))?;
    Ok(Arc::new(pillar))
}

pub(super) struct ThisHost {
    pub config: Arc<MinionConfig>,
    pub remote: Option<Rc<Remote>>,
    pub pillar: RefCell<Option<Arc<Map>>>,
}

impl Host for ThisHost {
    fn pillar(&self) -> Option<Arc<Map>> {
        self.pillar.borrow().clone()
    }

    fn fresh_pillar(&self, context: &Context, query: &PillarQuery) -> Result<Option<Arc<Map>>> {
        let Some(remote) = &self.remote else { return Ok(None) };
        let mut grains = context.grains()?;
        // The master keeps these grains for targeting, so `--skip-grains` must not empty them.
        if grains.is_empty() {
            grains = Arc::new(grains::collect(&self.config)?);
        }
        Ok(Some(pillar_from(remote.request(pillar_request(query, &grains, Occasion::Call))?)?))
    }

    fn grains_changed(&self, grains: &Arc<Map>) -> Result<()> {
        let daemons = control::ask(&self.config, &Ask::Refresh).map_err(Error::Execution)?;
        let pillar = match (daemons.and_then(Value::into_map), &self.remote) {
            (Some(pillar), Some(_)) => Some(Arc::new(pillar)),
            (None, Some(remote)) => {
                let query = PillarQuery::configured(&self.config);
                let request = pillar_request(&query, grains, Occasion::Refresh);
                Some(pillar_from(remote.tell_all(request)?)?)
            }
            (_, None) => None,
        };
        self.pillar.replace(pillar);
        Ok(())
    }
}
