//! Serving peers that speak Salt's own protocol.

mod broadcast;
mod clear;
mod client_files;
mod sessions;
mod sign_in;

use std::net::SocketAddr;
use std::sync::Arc;

pub use broadcast::Broadcast;
pub use client_files::ClientFiles;
use saltire_protocol::classic::{BAD_LOAD, Envelope, Opened, Sealed};
use saltire_protocol::native::LINK_COMMAND;
use saltire_value::{Map, Value, from_value, msgpack};
pub use sessions::Sessions;

use crate::authenticated::Authenticated;
use crate::daemon::Master;
use crate::requests::{self, Failure};

/// The reply to send. `None` means that the peer should not take the request as done.
pub async fn answer(
    master: &Arc<Master>,
    envelope: Envelope<'_>,
    peer: SocketAddr,
    is_local: bool,
) -> Option<Vec<u8>> {
    let (version, load) = match envelope {
        Envelope::Sealed(sealed) => return answer_sealed(master, &sealed, peer).await,
        Envelope::Clear { version, load } => (version, load),
    };
    let reply = match load.get_str("cmd").unwrap_or_default() {
        "_auth" => return sign_in::answer(master, load, version, peer).await,
        // The secret was not known, and the minion will sign in.
        LINK_COMMAND => Map::new().into(),
        _ => clear::answer(master, load, peer, is_local).await,
    };
    Some(msgpack::to_wire(&reply))
}

async fn answer_sealed(
    master: &Arc<Master>,
    sealed: &Sealed<'_>,
    peer: SocketAddr,
) -> Option<Vec<u8>> {
    let (mut opened, minion) = match Authenticated::by_seal(master, sealed, peer.ip()) {
        Ok(proven) => proven,
        Err(why) => {
            tracing::info!("Told {peer} to sign in again: {why}");
            return Some(msgpack::to_wire(&BAD_LOAD.into()));
        }
    };
    let command = opened.load.get_str("cmd").unwrap_or_default().to_owned();
    if command == "_return"
        && minion.as_ref().is_some_and(|it| !is_signed_well_enough(master, &opened, it))
    {
        return Some(opened.reply(&false.into()));
    }
    let request = from_value(std::mem::take(&mut opened.load))
        .map_err(|error| Failure::Bad(error.to_string()));
    let result = match (request, &minion) {
        (Ok(request), Some(minion)) => {
            requests::answer(master, &master.current().files, minion, request).await
        }
        (Ok(request), None) => {
            requests::answer_about_files(master, &master.current().files, request).await
        }
        (Err(failure), _) => Err(failure),
    };
    let who = minion.as_ref().map_or_else(|| peer.to_string(), |minion| minion.id().to_string());
    match (result, minion) {
        (Ok(pillar), Some(minion)) if command == "_pillar" => {
            let identity = Arc::clone(&master.identity);
            let sealing = move || opened.reply_with_pillar(pillar, &identity.key, minion.key());
            let reply = master.pillar_workers.run(sealing).await?;
            reply
                .inspect_err(|error| tracing::error!("Cannot seal the pillar of {who}: {error}"))
                .ok()
        }
        (Ok(value), _) => Some(opened.reply(&value)),
        (Err(failure), _) => {
            if !matches!(failure, Failure::Refused { .. }) {
                tracing::warn!("{command:?} from {who} failed: {failure}");
            }
            // The wire has no errors, and these are what Salt sends in their place.
            match failure {
                Failure::Unsupported => Some(opened.reply(&Map::new().into())),
                Failure::Bad(_) => Some(opened.reply(&Value::from(""))),
                Failure::Refused { classic, .. } => Some(opened.reply(&classic)),
                Failure::NotStored(_) => None,
            }
        }
    }
}

fn is_signed_well_enough(master: &Master, opened: &Opened, minion: &Authenticated) -> bool {
    let (problem, is_dropped) = match opened.verify_signature(minion.key()) {
        Some(true) => return true,
        None if !master.config.require_minion_sign_messages => return true,
        None => ("is not signed, as `require_minion_sign_messages` asks", true),
        Some(false) => ("has a bad signature", master.config.drop_messages_signature_fail),
    };
    let fate = if is_dropped { "dropped" } else { "kept" };
    tracing::error!("A result from {} {problem}, and is {fate}", minion.id());
    !is_dropped
}
