//! What a Salt syndic tells its master. It has no link, and is known by what it sends.

use saltire_protocol::job::JobReturn;
use saltire_protocol::request::MinionEvent;
use saltire_protocol::{Jid, MinionId};
use saltire_value::{Map, Value, from_value};

use super::Failure;
use crate::authenticated::Authenticated;
use crate::daemon::Master;
use crate::jobs::FromBeneath;

pub async fn take_results(
    master: &Master,
    syndic: &Authenticated,
    loads: Vec<Map>,
) -> Result<(), Failure> {
    if !master.may_be_syndic(syndic.id()) {
        return Err(Failure::bad("it may not be a syndic; see `order_masters` and `syndics`"));
    }
    let mut results = Vec::new();
    for mut load in loads {
        let by_minion = load.remove("return").and_then(Value::into_map).unwrap_or_default();
        for (minion, item) in by_minion {
            // One bad result does not hold back the others.
            match read_result(&load, minion, item) {
                Ok(result) => results.push(result),
                Err(cause) => {
                    tracing::warn!("Dropped a result from the syndic {}: {cause}", syndic.id())
                }
            }
        }
    }
    let results = FromBeneath::Results(syndic.id().clone(), results);
    master.jobs.take_from_syndic(results).await.map_err(Failure::NotStored)
}

fn read_result(load: &Map, minion: Value, item: Value) -> Result<(MinionId, JobReturn), String> {
    let mut fields = item.into_map().ok_or("it is not a map")?;
    for shared in ["jid", "fun", "master_id", "out"] {
        fields.extend(load.get(shared).map(|value| (shared.into(), value.clone())));
    }
    let minion = from_value(minion).map_err(|error| error.to_string())?;
    Ok((minion, from_value(fields).map_err(|error| error.to_string())?))
}

/// Learns from its events that an id is a syndic's, and to whom it has passed a job on.
pub async fn take_note(
    master: &Master,
    sender: &Authenticated,
    event: &MinionEvent,
) -> Result<(), Failure> {
    let id = sender.id();
    if !master.may_be_syndic(id) || master.syndics.get(id).is_some() {
        return Ok(());
    }
    let mut words = Vec::new();
    if event.tag == Some(format!("salt/syndic/{id}/start")) {
        words.push(FromBeneath::Started(id.clone()));
    }
    if event.pretag == Some(format!("syndic/{id}")) {
        let named = event.events.iter().flatten().filter_map(named_in);
        words.extend(named.map(|(jid, minions)| FromBeneath::Named(id.clone(), jid, minions)));
    }
    for word in words {
        master.jobs.take_from_syndic(word).await.map_err(Failure::NotStored)?;
    }
    Ok(())
}

/// Reads a `salt/job/<jid>/new`, which may have the prefixes of syndics further down.
fn named_in(event: &Map) -> Option<(Jid, Vec<MinionId>)> {
    let (_, jid) = event.get_str("tag")?.strip_suffix("/new")?.rsplit_once("salt/job/")?;
    Some((jid.parse().ok()?, from_value(event.get("data")?.get("minions")?.clone()).ok()?))
}
