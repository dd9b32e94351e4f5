//! Events, for this host's bus and for the masters'.

use std::rc::Rc;
use std::sync::Arc;

use saltire_config::MinionConfig;
use saltire_modules::{Error, Events, Result};
use saltire_protocol::request::{MinionEvent, Request};
use saltire_value::{Map, map};

use super::Remote;
use crate::uplink::{LinkError, Role, Uplink};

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

pub(super) struct Buses {
    pub config: Arc<MinionConfig>,
    pub remote: Option<Rc<Remote>>,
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
