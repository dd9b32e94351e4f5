//! What minions ask of the master, whichever dialect they ask in.

mod events;
mod files;

use std::sync::Arc;

pub use events::attribute;
use saltire_protocol::request::{PillarRequest, Request};
use saltire_value::{Map, Value, map};
use tokio::sync::Semaphore;
use tokio::task::spawn_blocking;

use crate::authenticated::Authenticated;
use crate::daemon::Master;
use crate::keys::KeyState;
use crate::maintenance;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("this master does not support that request")]
    Unsupported,
    #[error("{0}")]
    Bad(String),
    /// The minion must keep what it sent, and send it again.
    #[error("{0}")]
    NotStored(String),
}

impl Failure {
    fn bad(error: impl ToString) -> Self {
        Self::Bad(error.to_string())
    }
}

pub async fn answer(
    master: &Arc<Master>,
    minion: &Authenticated,
    request: Request,
) -> Result<Value, Failure> {
    match request {
        Request::Return(result) => master
            .jobs
            .returned(minion.id().clone(), result)
            .await
            .map(Value::from)
            .map_err(Failure::NotStored),
        Request::Event(event) => events::fire(master, minion, event).map(Value::from),
        Request::Pillar(PillarRequest { grains, .. }) => {
            take_grains(master, minion, grains).await;
            Ok(Map::new().into())
        }
        Request::RevokeAuth {} => revoke(master, minion).await.map(Value::from),
        // There are no external sources of top data, and no resources.
        Request::MasterTops { .. } | Request::RegisterResources {} => Ok(Map::new().into()),
        other => answer_about_files(master, other).await,
    }
}

/// The requests whose answers are the same for every member of the fleet.
pub async fn answer_about_files(master: &Arc<Master>, request: Request) -> Result<Value, Failure> {
    // Work waits here, where it is dropped with its connection, and leaves threads for the rest.
    static TURNS: Semaphore = Semaphore::const_new(16);
    let (turn, master) = (TURNS.acquire().await, Arc::clone(master));
    let work = move || {
        let _turn = turn;
        files::answer(&master, request)
    };
    spawn_blocking(work).await.map_err(Failure::bad)?
}

pub async fn take_grains(master: &Arc<Master>, minion: &Authenticated, grains: Map) {
    let (shared, id) = (Arc::clone(master), minion.id().clone());
    spawn_blocking(move || shared.grains.set(&id, grains)).await.ok();
    if master.config.minion_data_cache && master.config.minion_data_cache_events {
        let id = minion.id();
        master.bus.fire(
            format_args!("minion/refresh/{id}"),
            || map! { "Minion data cache refresh" => id },
        );
    }
}

async fn revoke(master: &Arc<Master>, minion: &Authenticated) -> Result<bool, Failure> {
    let id = minion.id();
    if !master.config.allow_minion_key_revoke {
        return Err(Failure::bad("`allow_minion_key_revoke` is off"));
    }
    master.accepted.store.delete(KeyState::Accepted, id).map_err(Failure::bad)?;
    if !master.config.preserve_minion_cache {
        master.grains.delete(id).map_err(Failure::bad)?;
    }
    master.bus.fire("salt/key", || map! { "result" => true, "act" => "delete", "id" => id });
    maintenance::keys_changed(master, master.config.rotate_aes_key).await.map_err(Failure::bad)?;
    Ok(true)
}
