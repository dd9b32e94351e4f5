//! Minions' use of the mine.

use std::sync::Arc;

use saltire_modules::mine::Change;
use saltire_target::{Matcher, Target};
use saltire_value::{Map, Value};

use super::{Failure, on_disk};
use crate::access::check_for_guessing;
use crate::authenticated::Authenticated;
use crate::current::Current;
use crate::daemon::Master;
use crate::mine::{self, Reader};

pub async fn read(
    master: &Arc<Master>,
    minion: &Authenticated,
    target: Target,
    names: Value,
) -> Result<Value, Failure> {
    let id = minion.id().clone();
    check_for_guessing(&target)
        .map_err(|why| Failure::refuse(minion, "read the mine", why, Map::new()))?;
    on_disk(master, move |master| {
        let Current { config, access, .. } = &*master.current();
        let (accepted, known) = (&master.accepted, master.known());
        let matcher = Matcher::new(&target, &config.nodegroups).map_err(Failure::bad)?;
        let owners = known.select(&matcher, accepted.list().map_err(Failure::bad)?);
        let reader = Reader { id: id.as_str(), config, access, known };
        reader.read(&owners, &names).map(Value::from).map_err(Failure::Bad)
    })
    .await
}

pub async fn write(
    master: &Arc<Master>,
    minion: &Authenticated,
    change: Change,
) -> Result<Value, Failure> {
    let (id, minion) = (minion.id().clone(), minion.clone());
    on_disk(master, move |Master { config, .. }| {
        let written = if config.minion_data_cache || config.enforce_mine_cache {
            mine::write(config, &id, change)
        } else {
            Err("both `minion_data_cache` and `enforce_mine_cache` are off".into())
        };
        written
            .map(|()| true.into())
            .map_err(|why| Failure::refuse(&minion, "write to the mine", why, ""))
    })
    .await
}
