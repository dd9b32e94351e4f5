//! Answering `_auth`, for minions of both dialects.

use std::error::Error;
use std::fmt::Display;
use std::net::SocketAddr;
use std::sync::Arc;

use saltire_protocol::MinionId;
use saltire_protocol::classic::{Offer, Refusal, SignInRequest};
use saltire_protocol::crypto::PublicKey;
use saltire_protocol::native::LinkSecret;
use saltire_value::{Map, map};

use crate::daemon::Master;
use crate::keys::Decision;
use crate::{audit, presence};

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

pub async fn answer(
    master: &Arc<Master>,
    load: Map,
    version: u32,
    peer: SocketAddr,
) -> Option<Vec<u8>> {
    let request = match SignInRequest::parse(load) {
        Ok(request) => request,
        Err(complaint) => return Some(complaint),
    };
    let work = {
        let master = Arc::clone(master);
        move || reply(&master, &request, version, peer)
    };
    let finished = async {
        let Some((reply, now_classic)) = master.sign_in_workers.run(work).await.transpose()? else {
            return Ok(None);
        };
        // The reply has the broadcast key, and the job store must know who can hear broadcasts.
        if let Some(minion) = now_classic {
            master.jobs.signed_in_classic(minion).await?;
        }
        Result::Ok(Some(reply))
    };
    finished
        .await
        .inspect_err(|error| tracing::error!("Cannot answer the sign-in from {peer}: {error}"))
        .ok()?
}

/// The reply, and the minion's id if that lets it in as a classic one.
fn reply(
    master: &Master,
    request: &SignInRequest,
    version: u32,
    peer: SocketAddr,
) -> Result<(Vec<u8>, Option<MinionId>)> {
    let (own_key, endorsement) = (&master.identity.key, master.identity.endorsement.as_ref());
    let (id, key) = match judge(master, request, peer)? {
        Ok(admitted) => admitted,
        Err(refusal) => return Ok((request.refuse(own_key, refusal)?, None)),
    };
    let accept =
        |offer| request.accept(own_key, endorsement, master.config.publish_port, &key, offer);
    if request.offers_native() {
        return Ok((accept(Offer::Native(LinkSecret::of(own_key, &id, &key)))?, None));
    }
    let epoch = master.broadcast.epoch();
    let request_key =
        master.sessions.open(&id, &key, version, peer.ip(), master.config.publish_session);
    let offer = Offer::Classic {
        broadcast_key: &epoch.key,
        broadcast_key_proof: &epoch.proof,
        request_key: &request_key,
    };
    Ok((accept(offer)?, Some(id)))
}

fn judge(
    master: &Master,
    request: &SignInRequest,
    peer: SocketAddr,
) -> Result<std::result::Result<(MinionId, Arc<PublicKey>), Refusal>> {
    let presented =
        || Result::Ok((request.id.parse::<MinionId>()?, PublicKey::from_pem(&request.pem)?));
    let refuse =
        |why: &dyn Display| audit::refusal(format_args!("{:?}", request.id), "sign in", why, peer);
    let Ok((id, key)) = presented().inspect_err(|error| refuse(error)) else {
        return Ok(Err(Refusal::Rejected));
    };
    if master.config.require_native_dialect && !request.offers_native() {
        refuse(&"it speaks only Salt's protocol, and `require_native_dialect` is on");
        return Ok(Err(Refusal::Rejected));
    }
    let is_full = presence::is_full_without(master, &id);
    let decide =
        || master.admissions.decide(&id, &key, request.autosign_grains.as_ref(), peer.ip());
    let (act, refusal) = match (!is_full).then(decide).transpose()?.flatten() {
        None => ("full", Some(Refusal::Full)),
        Some(Decision::Accepted) => ("accept", None),
        Some(Decision::Pending) => ("pend", Some(Refusal::Pending)),
        Some(Decision::Rejected) => ("reject", Some(Refusal::Rejected)),
        Some(Decision::Denied) => ("denied", Some(Refusal::Rejected)),
    };
    if act == "denied" {
        master.links.explain_absence(
            &id,
            format!("a host at {} has its id with another key, and was denied", peer.ip()),
        );
    }
    match act {
        "denied" => refuse(&format_args!("another key is on file for {id}")),
        "reject" => refuse(&"its key is rejected"),
        "full" if is_full => refuse(&"`max_minions` has been reached"),
        "full" => refuse(&"`max_pending_keys` has been reached"),
        _ => tracing::info!("Sign-in of {id} from {peer}: {act}"),
    }
    if master.config.auth_events {
        let result = matches!(refusal, None | Some(Refusal::Pending));
        master.bus.fire(
            "salt/auth",
            || map! { "result" => result, "act" => act, "id" => &id, "pub" => key.pem() },
        );
    }
    Ok(refusal.map_or_else(|| Ok((id, Arc::new(key))), Err))
}
