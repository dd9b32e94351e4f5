//! A link to a Saltire master. Its two connections share one fate.

use std::convert::Infallible;
use std::sync::Arc;

use saltire_protocol::delivery::Order;
use saltire_transport::sealed::Receiver;
use saltire_transport::zmtp::{self, SocketType};

use super::{Attendant, Link};
use crate::uplink::{LinkError, Native, Session, routes};

pub(super) async fn serve(
    link: &Link<'_, impl Attendant>,
    native: &Arc<Native>,
) -> Result<Infallible, LinkError> {
    let (Link { uplink, attendant, .. }, session) = (link, Session::Native(Arc::clone(native)));
    attendant.prepare(uplink, &session).await?;
    let subscription = native.take_subscription().ok_or(LinkError::SessionExpired)?;
    let route = native.route.to_port(uplink.config.publish_port.unwrap_or(subscription.port));
    let opened = routes::open(&uplink.config, route, SocketType::Sub).await;
    let mut connection =
        opened.map_err(|error| LinkError::Unreachable(format!("{route}: {error}")))?;
    connection
        .writer
        .write(&zmtp::subscription(&subscription.topic))
        .await
        .map_err(LinkError::on(route))?;
    let mut orders = Receiver::<Order>::new(connection.reader, subscription.key);

    // Orders wait until the attendant has the way back.
    native.linked().await?;
    link.up(&session);
    let take_orders = async {
        loop {
            match orders.receive().await {
                Ok(order) => attendant.obey(uplink, &session, order),
                Err(error) => return LinkError::on(route)(error),
            }
        }
    };
    tokio::select! {
        biased;
        error = native.ended() => Err(error),
        error = take_orders => Err(error),
        Err(error) = attendant.attend(uplink, &session) => Err(error),
    }
}
