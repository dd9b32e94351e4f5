//! The daemon under a Saltire master. The link's two connections share one fate.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use saltire_protocol::delivery::{Order, Report, Ticket};
use saltire_protocol::native::ToMaster;
use saltire_transport::sealed::{COMFORTABLE_BACKLOG, Receiver, Sender};
use saltire_transport::zmtp::{self, SocketType};

use super::Minion;
use crate::jobs::{Notice, Outlet};
use crate::uplink::{Heirloom, LinkError, Native, Session, Uplink, routes};

pub async fn serve(
    minion: &Minion,
    uplink: &Uplink,
    native: &Arc<Native>,
) -> Result<Infallible, LinkError> {
    // The master got the grains with the hello, and a pillar does not go stale with a connection.
    if native.wants_pillar || !minion.is_in_step.load(Ordering::Relaxed) {
        minion.try_for_pillar(uplink).await?;
    }
    let subscription = native.take_subscription().ok_or(LinkError::SessionExpired)?;
    let route = native.route.to_port(minion.config.publish_port.unwrap_or(subscription.port));
    let opened = routes::open(&minion.config, route, SocketType::Sub).await;
    let mut connection =
        opened.map_err(|error| LinkError::Unreachable(format!("{route}: {error}")))?;
    connection
        .writer
        .write(&zmtp::subscription(&subscription.topic))
        .await
        .map_err(LinkError::on(route))?;
    let mut orders = Receiver::<Order>::new(connection.reader, subscription.key);

    // Orders wait until the foreman has the way back.
    native.linked().await?;
    let heirloom = Session::Native(Arc::clone(native)).heirloom();
    minion.link_is_up(NativeOutlet { sender: native.sender.clone(), heirloom });
    let relay = async {
        loop {
            match orders.receive().await {
                Ok(order) => minion.tell(Notice::Order(order)),
                Err(error) => return LinkError::on(route)(error),
            }
        }
    };
    let description = format!("native link to {}", native.route);
    tokio::select! {
        biased;
        error = native.ended() => Err(error),
        error = relay => Err(error),
        Err(error) = minion.announce(uplink, &description) => Err(error),
    }
}

struct NativeOutlet {
    sender: Sender<ToMaster>,
    heirloom: Heirloom,
}

impl Outlet for NativeOutlet {
    fn is_native(&self) -> bool {
        true
    }

    fn has_room(&self) -> bool {
        self.sender.backlog() <= COMFORTABLE_BACKLOG
    }

    fn is_idle(&self) -> bool {
        self.sender.backlog() == 0
    }

    fn send(&self, ticket: Ticket, report: Report) {
        self.sender.send(&ToMaster::Report { ticket, report });
    }

    fn heirloom(&self) -> Heirloom {
        self.heirloom.clone()
    }
}
