//! Noticing that a master has gone silent over a result, long before its link would show it.

use std::convert::Infallible;

use saltire_config::MasterType;
use saltire_protocol::native::SILENCE;
use tokio::time::timeout;

use super::Minion;
use crate::jobs::Notice;
use crate::uplink::{LinkError, Session, Uplink};

/// Runs for as long as the link does. An error ends the link.
pub async fn keep(
    minion: &Minion,
    uplink: &Uplink,
    session: &Session,
) -> Result<Infallible, LinkError> {
    if minion.masters.all().len() == 1 {
        return std::future::pending().await;
    }
    loop {
        until_awaited(minion, uplink, true).await;
        tokio::select! {
            () = until_awaited(minion, uplink, false) => continue,
            () = uplink.stops_greeting() => {}
        }
        tracing::warn!("The master {} has not taken a result, and seems down", uplink.name);
        uplink.note_failure();
        minion.tell(Notice::Doubted(uplink.number, true));
        let gone =
            || LinkError::Unreachable(format!("{} takes no new connection", session.route()));
        match session {
            // The next master cannot take the result for as long as this link lasts.
            _ if minion.config.master_type == MasterType::Failover => return Err(gone()),
            Session::Native(_) => uplink.greets_again().await,
            // Its heartbeats go to the publish port alone, which may outlive the other.
            Session::Classic(_) => {
                timeout(SILENCE, uplink.greets_again()).await.map_err(|_| gone())?
            }
        }
        minion.tell(Notice::Doubted(uplink.number, false));
    }
}

async fn until_awaited(minion: &Minion, uplink: &Uplink, is_awaited: bool) {
    let mut awaited = minion.awaited.subscribe();
    awaited.wait_for(|masters| masters.contains(&uplink.number) == is_awaited).await.ok();
}
