//! Events on their way to the masters. They go in order, at most once, and wait while none is linked.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use saltire_protocol::request::{MinionEvent, Request};
use saltire_transport::lock;
use saltire_value::msgpack;
use tokio::sync::Notify;

use crate::daemon::Minion;
use crate::uplink::LinkError;

/// The most events of beacons that go in one request.
pub const BATCH: usize = 256;
const MOST_EVENTS: usize = 20_000;
const MOST_BYTES: usize = 8 << 20;
const RETRY: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Courier {
    queue: Mutex<Queue>,
    posted: Notify,
}

/// One request. It waits packed, which is much the smaller form.
struct Parcel {
    packed: Vec<u8>,
    events: usize,
}

#[derive(Default)]
struct Queue {
    parcels: VecDeque<Parcel>,
    events: usize,
    bytes: usize,
    /// Since the last delivery.
    dropped: usize,
}

impl Queue {
    /// The oldest make room, since the newest say how things are now.
    fn push(&mut self, parcel: Parcel) {
        while (self.events + parcel.events > MOST_EVENTS
            || self.bytes + parcel.packed.len() > MOST_BYTES)
            && let Some(oldest) = self.pop()
        {
            if self.dropped == 0 {
                tracing::warn!(
                    "Too many events wait for a master, so the oldest are being dropped"
                );
            }
            self.dropped += oldest.events;
        }
        self.events += parcel.events;
        self.bytes += parcel.packed.len();
        self.parcels.push_back(parcel);
    }

    fn pop(&mut self) -> Option<Parcel> {
        let parcel = self.parcels.pop_front()?;
        self.events -= parcel.events;
        self.bytes -= parcel.packed.len();
        Some(parcel)
    }
}

impl Courier {
    pub fn post(&self, event: MinionEvent) {
        let events = event.events.as_ref().map_or(1, Vec::len);
        match msgpack::serialize(&event) {
            Ok(packed) => lock(&self.queue).push(Parcel { packed, events }),
            Err(error) => tracing::warn!("{events} event(s) cannot be sent: {error}"),
        }
        self.posted.notify_one();
    }

    async fn next(&self) -> Parcel {
        loop {
            let parcel = lock(&self.queue).pop();
            match parcel {
                Some(parcel) => return parcel,
                None => self.posted.notified().await,
            }
        }
    }
}

/// Dropped as the daemon ends, it says what is left undelivered.
struct Round<'a> {
    courier: &'a Courier,
    in_hand: usize,
}

impl Drop for Round<'_> {
    fn drop(&mut self) {
        let queue = lock(&self.courier.queue);
        let lost = self.in_hand + queue.events + queue.dropped;
        if lost > 0 {
            tracing::warn!("The minion is stopping with {lost} event(s) that no master has taken");
        }
    }
}

pub async fn deliver(minion: Arc<Minion>) {
    let mut round = Round { courier: &minion.bus.courier, in_hand: 0 };
    loop {
        let Parcel { packed, events } = round.courier.next().await;
        round.in_hand = events;
        if let Err(error) = send(&minion, &packed).await {
            tracing::warn!("{events} event(s) may not have been fired on the master: {error}");
        }
        round.in_hand = 0;
        let dropped = std::mem::take(&mut lock(&round.courier.queue).dropped);
        if dropped > 0 {
            tracing::warn!("{dropped} event(s) were dropped while they waited for a master");
        }
    }
}

/// It tries again only if no master can have acted: a reaction to an event must not run twice.
async fn send(minion: &Minion, packed: &[u8]) -> Result<(), LinkError> {
    let event: MinionEvent = msgpack::deserialize(packed).map_err(std::io::Error::other)?;
    loop {
        _ = minion.linked.subscribe().wait_for(|linked| !linked.is_empty()).await;
        match minion.tell_masters(Request::Event(event.clone())).await {
            Err(LinkError::Unreachable(_) | LinkError::SessionExpired) => {}
            outcome => return outcome.map(drop),
        }
        tokio::time::sleep(RETRY).await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_queue_drops_its_oldest_and_counts_them() {
        for (events, bytes) in [(MOST_EVENTS / 2, 1), (1, MOST_BYTES / 2)] {
            let mut queue = Queue::default();
            (0..5).for_each(|mark| queue.push(Parcel { packed: vec![mark; bytes], events }));
            let marks: Vec<_> = queue.parcels.iter().map(|parcel| parcel.packed[0]).collect();
            assert_eq!((marks, queue.dropped), (vec![3, 4], 3 * events));
        }
    }
}
