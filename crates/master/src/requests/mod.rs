//! What minions ask of the master, whichever dialect they ask in.

mod events;
mod files;
mod mine;
mod peer_run;
mod peers;
mod syndics;
mod uploads;

use std::sync::Arc;

pub use events::attribute;
use saltire_modules::files::FileServer;
use saltire_modules::mine::Change;
use saltire_protocol::request::{PillarRequest, Request};
use saltire_value::{Map, Value, map};
use tokio::sync::Semaphore;
use tokio::task::spawn_blocking;

use crate::authenticated::Authenticated;
use crate::daemon::Master;
use crate::keys::KeyState;
use crate::{audit, forget_minion, maintenance};

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("this master does not support that request")]
    Unsupported,
    #[error("{0}")]
    Bad(String),
    /// The minion must keep what it sent, and send it again.
    #[error("{0}")]
    NotStored(String),
    /// The master's log has it. A classic minion cannot be told why, and gets `classic`.
    #[error("{why}")]
    Refused { why: String, classic: Value },
}

impl Failure {
    fn bad(error: impl ToString) -> Self {
        Self::Bad(error.to_string())
    }

    fn refuse(minion: &Authenticated, what: &str, why: String, classic: impl Into<Value>) -> Self {
        audit::refusal(minion.id(), what, &why, minion.address);
        Self::Refused { why, classic: classic.into() }
    }
}

/// `files` is the master's file server, or a pinned copy of it.
pub async fn answer(
    master: &Arc<Master>,
    files: &Arc<FileServer>,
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
        Request::SyndicReturn { load } => {
            syndics::take_results(master, minion, load).await.map(Value::from)
        }
        Request::Event(event) => {
            syndics::take_note(master, minion, &event).await?;
            events::fire(master, minion, event).map(Value::from)
        }
        Request::Pillar(request) => pillar(master, minion, request).await.map(Value::from),
        Request::RevokeAuth {} => revoke(master, minion).await.map(Value::from),
        Request::MineGet { target, fun } => mine::read(master, minion, target, fun).await,
        Request::MineStore { data, clear } if clear.is_truthy() => {
            mine::write(master, minion, Change::Replace(data)).await
        }
        Request::MineStore { data, .. } => mine::write(master, minion, Change::Add(data)).await,
        Request::MineDelete { fun } => mine::write(master, minion, Change::Delete(fun)).await,
        Request::MineFlush {} => mine::write(master, minion, Change::Replace(Map::new())).await,
        Request::FileRecv(piece) => uploads::take(master, minion, piece).await,
        Request::PeerStart(job) => peers::start(master, minion, job).await,
        Request::PeerResults { jid } => peers::results(master, minion, jid).await,
        Request::PeerPublish(job) => peers::publish(master, minion, job).await,
        Request::PeerRun(call) => peer_run::run(master, minion, call).await,
        // There are no external sources of top data, and no resources.
        Request::MasterTops { .. } | Request::RegisterResources {} => Ok(Map::new().into()),
        other => answer_about_files(master, files, other).await,
    }
}

/// The requests whose answers are the same for every member of the fleet.
pub async fn answer_about_files(
    master: &Arc<Master>,
    files: &Arc<FileServer>,
    request: Request,
) -> Result<Value, Failure> {
    let files = Arc::clone(files);
    on_disk(master, move |master| files::answer(master, &files, request)).await
}

async fn on_disk<T: Send + 'static>(
    master: &Arc<Master>,
    work: impl FnOnce(&Master) -> Result<T, Failure> + Send + 'static,
) -> Result<T, Failure> {
    // Work waits here, where it is dropped with its connection, and leaves threads for the rest.
    static TURNS: Semaphore = Semaphore::const_new(16);
    let (turn, master) = (TURNS.acquire().await, Arc::clone(master));
    let work = move || {
        let _turn = turn;
        work(&master)
    };
    spawn_blocking(work).await.map_err(Failure::bad)?
}

async fn pillar(
    master: &Arc<Master>,
    minion: &Authenticated,
    mut request: PillarRequest,
) -> Result<Map, Failure> {
    request.grains = store_grains(master, minion, request.grains).await?;
    let pillar = master.pillars.answer(minion.id(), request).await.map_err(Failure::Bad)?;
    // Compiling takes long enough for a key to be deleted meanwhile.
    if !minion.is_still_accepted(master) {
        return Err(Failure::bad("its key is no longer accepted"));
    }
    announce_refresh(master, minion);
    Ok(pillar)
}

pub async fn take_grains(master: &Arc<Master>, minion: &Authenticated, grains: Map) {
    store_grains(master, minion, grains).await.ok();
    announce_refresh(master, minion);
}

/// Returns the grains as they were stored.
async fn store_grains(
    master: &Arc<Master>,
    minion: &Authenticated,
    mut grains: Map,
) -> Result<Map, Failure> {
    let (master, id) = (Arc::clone(master), minion.id().clone());
    // The one grain that a minion may not choose.
    grains.insert("id", &id);
    let store = move || {
        master.grains.set(&id, &grains);
        grains
    };
    spawn_blocking(store).await.map_err(Failure::bad)
}

fn announce_refresh(master: &Master, minion: &Authenticated) {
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
        let why = "`allow_minion_key_revoke` is off".into();
        return Err(Failure::refuse(minion, "have its key deleted", why, ""));
    }
    master.accepted.store.delete(KeyState::Accepted, id).map_err(Failure::bad)?;
    audit::deed(id, "had its own key deleted", minion.address);
    if !master.config.preserve_minion_cache {
        forget_minion(&master.config, id).map_err(Failure::bad)?;
    }
    master.bus.fire("salt/key", || map! { "result" => true, "act" => "delete", "id" => id });
    maintenance::keys_changed(master, master.config.rotate_aes_key).await.map_err(Failure::bad)?;
    Ok(true)
}
