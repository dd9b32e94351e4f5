//! The ways by which the foreman's reports reach a master.

use std::sync::{Arc, Mutex};

use saltire_protocol::delivery::{Order, Report, Ticket};
use saltire_protocol::native::ToMaster;
use saltire_protocol::request::Request;
use saltire_transport::lock;
use saltire_transport::sealed::{COMFORTABLE_BACKLOG, Sender};
use tokio::runtime::Handle;
use tokio::task::JoinSet;

use super::Minion;
use crate::jobs::{Notice, Outlet};
use crate::uplink::Uplink;

/// In the classic dialect, each result under way has a connection to itself.
const RESULTS_AT_ONCE: usize = 8;

pub struct NativeOutlet(pub Sender<ToMaster>);

impl Outlet for NativeOutlet {
    fn is_native(&self) -> bool {
        true
    }

    fn has_room(&self) -> bool {
        self.0.backlog() <= COMFORTABLE_BACKLOG
    }

    fn is_idle(&self) -> bool {
        self.0.backlog() == 0
    }

    fn send(&self, ticket: Ticket, report: Report) {
        self.0.send(&ToMaster::Report { ticket, report });
    }
}

/// Sends results as Salt's `_return`, which any master takes. Dropping it ends those under way.
pub struct RequestOutlet {
    minion: Arc<Minion>,
    uplink: Arc<Uplink>,
    runtime: Handle,
    under_way: Mutex<JoinSet<()>>,
}

impl RequestOutlet {
    pub fn new(minion: &Arc<Minion>, uplink: &Arc<Uplink>) -> Self {
        let (minion, uplink) = (Arc::clone(minion), Arc::clone(uplink));
        Self { minion, uplink, runtime: Handle::current(), under_way: Mutex::default() }
    }

    fn count(&self) -> usize {
        let mut under_way = lock(&self.under_way);
        while under_way.try_join_next().is_some() {}
        under_way.len()
    }
}

impl Outlet for RequestOutlet {
    fn is_native(&self) -> bool {
        false
    }

    fn has_room(&self) -> bool {
        self.count() < RESULTS_AT_ONCE
    }

    fn is_idle(&self) -> bool {
        self.count() == 0
    }

    fn send(&self, ticket: Ticket, report: Report) {
        let (Report::Returned(result) | Report::Answered(result)) = report else { return };
        let (minion, uplink) = (Arc::clone(&self.minion), Arc::clone(&self.uplink));
        let delivery = async move {
            let jid = result.jid.clone();
            let delivered = uplink.request(&Request::Return(result)).await;
            let is_linked = minion.linked.borrow().contains(&uplink.number);
            match delivered {
                Ok(_) => minion.tell(Notice::Order(uplink.number, Order::Acknowledge { ticket })),
                Err(error) if is_linked => {
                    tracing::warn!("The result of job {jid} has not been delivered yet: {error}")
                }
                Err(error) => tracing::debug!("The result of job {jid} is still owed: {error}"),
            }
        };
        lock(&self.under_way).spawn_on(delivery, &self.runtime);
    }
}
