//! What functions see of the world outside: a master, or this host's stand-ins for one.

mod files;
mod mine;
mod peers;
mod read_ahead;
mod remote;
mod supervisor;
mod testimony;
mod uploads;

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

pub use remote::{Remote, Visitor};
use saltire_config::{FileClient, MinionConfig};
use saltire_modules::files::FileServer;
use saltire_modules::{Context, Error, Events, Host, PillarQuery, Result, Services, grains};
use saltire_protocol::request::{MinionEvent, PillarRequest, Request};
use saltire_value::{Map, Value, map};

use crate::daemon::control::{self, Ask};
use crate::uplink::{LinkError, Role, Uplink};

/// Services over `remote`, or over local files if there is none. A missing `pillar` is fetched on demand.
pub fn new(
    config: &Arc<MinionConfig>,
    remote: Option<&Rc<Remote>>,
    pillar: Option<Arc<Map>>,
) -> Services {
    let remote = remote.filter(|_| config.file_client == FileClient::Remote);
    Services {
        files: match remote {
            Some(remote) => Rc::new(files::RemoteFiles::new(remote)),
            None => Rc::new(FileServer::for_job(config)),
        },
        supervisor: Rc::new(supervisor::ThisProcess {
            config: Arc::clone(config),
            remote: remote.cloned(),
        }),
        events: Rc::new(Buses { config: Arc::clone(config), remote: remote.cloned() }),
        mine: remote.map(|it| Rc::clone(it) as _),
        peers: remote.map(|it| Rc::clone(it) as _),
        uploads: remote.map(|it| Rc::clone(it) as _),
        host: Rc::new(ThisHost {
            config: Arc::clone(config),
            remote: remote.cloned(),
            pillar: pillar.into(),
        }),
    }
}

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

pub fn event_request(tag: &str, rest: Map) -> Request {
    Request::Event(MinionEvent { tag: Some(tag.to_owned()), rest, ..MinionEvent::default() })
}

/// Says that a daemon has started. `extra` goes beside the events' `data`.
pub async fn fire_start_events(uplink: &Uplink, extra: Map) -> Result<(), LinkError> {
    let (title, role) = match uplink.role() {
        Role::Minion => ("Minion", "minion"),
        Role::Syndic => ("Syndic", "syndic"),
    };
    let id = &uplink.config.id;
    let now = saltire_config::host::now().strftime("%a %b %e %T %Y").to_string();
    let mut load = map! { "data" => format!("{title} {id} started at {now}") };
    load.extend(extra);
    let legacy = uplink.config.enable_legacy_startup_events.then(|| format!("{role}_start"));
    for tag in legacy.into_iter().chain([format!("salt/{role}/{id}/start")]) {
        uplink.request(&event_request(&tag, load.clone())).await?;
    }
    Ok(())
}

struct Buses {
    config: Arc<MinionConfig>,
    remote: Option<Rc<Remote>>,
}

impl Events for Buses {
    fn fire_locally(&self, tag: &str, data: Map) -> Result<bool> {
        crate::bus::fire(&self.config, tag, data)
    }

    fn send_to_master(&self, tag: &str, load: Map) -> Result<()> {
        let remote = self
            .remote
            .as_ref()
            .ok_or_else(|| Error::Execution("this minion runs without a master".into()))?;
        remote.tell_all(event_request(tag, load))?;
        Ok(())
    }
}

struct ThisHost {
    config: Arc<MinionConfig>,
    remote: Option<Rc<Remote>>,
    pillar: RefCell<Option<Arc<Map>>>,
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
