//! The connections that have proved nothing. When they are too many, the greediest address loses one.

use std::collections::{BTreeMap, HashMap};
use std::net::IpAddr;
use std::sync::{Arc, Mutex};

use rustix::process::{Resource, getrlimit};
use saltire_transport::lock;
use tokio::sync::oneshot;

/// Room for a large fleet that connects all at once.
const LARGEST: u64 = 16_384;

pub struct Lobby {
    pub capacity: usize,
    seats: Mutex<Seats>,
}

#[derive(Default)]
struct Seats {
    /// The oldest first.
    by_address: HashMap<IpAddr, BTreeMap<u64, oneshot::Sender<()>>>,
    taken: usize,
    given: u64,
}

/// A connection's place, until it is dropped or given up.
pub struct Seat {
    lobby: Arc<Lobby>,
    address: IpAddr,
    number: u64,
}

impl Lobby {
    /// Half of the descriptors stay free for minions, jobs and commands.
    pub fn for_this_process() -> Arc<Self> {
        Self::with_capacity(
            (getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX) / 2).min(LARGEST) as usize,
        )
    }

    fn with_capacity(capacity: usize) -> Arc<Self> {
        Arc::new(Self { capacity, seats: Mutex::default() })
    }

    /// The receiver gets `Ok` if the seat is taken away.
    pub fn enter(self: &Arc<Self>, address: IpAddr) -> (Seat, oneshot::Receiver<()>) {
        let (mut seats, (notice, evicted)) = (lock(&self.seats), oneshot::channel());
        if seats.taken >= self.capacity {
            let greediest = seats.by_address.iter().max_by_key(|(_, taken)| taken.len());
            let oldest =
                greediest.and_then(|(address, taken)| Some((*address, *taken.keys().next()?)));
            oldest.and_then(|(address, number)| seats.free(address, number)?.send(()).ok());
        }
        (seats.taken, seats.given) = (seats.taken + 1, seats.given + 1);
        let number = seats.given;
        seats.by_address.entry(address).or_default().insert(number, notice);
        (Seat { lobby: Arc::clone(self), address, number }, evicted)
    }
}

impl Seats {
    fn free(&mut self, address: IpAddr, number: u64) -> Option<oneshot::Sender<()>> {
        let taken = self.by_address.get_mut(&address)?;
        let notice = taken.remove(&number)?;
        if taken.is_empty() {
            self.by_address.remove(&address);
        }
        self.taken -= 1;
        Some(notice)
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        lock(&self.lobby.seats).free(self.address, self.number);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_address_with_the_most_seats_loses_its_oldest() {
        let (lobby, [modest, greedy]) =
            (Lobby::with_capacity(3), [1, 2].map(|it| IpAddr::from([10, 0, 0, it])));
        let mut seated = [modest, greedy, greedy, greedy].map(|address| lobby.enter(address));
        assert_eq!(
            seated.each_mut().map(|(_, evicted)| evicted.try_recv().is_ok()),
            [false, true, false, false]
        );
        drop(seated);
        assert!(lock(&lobby.seats).by_address.is_empty());
    }
}
