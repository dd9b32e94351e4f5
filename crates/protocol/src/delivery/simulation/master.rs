//! A master's machine: its store, keys and clock, which outlast its process.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::connections::Connections;
use super::context::{Context, MICROSECONDS_PER_TICK, Tick};
use super::keeper::{Keeper, Task, Turn};
use super::store::Store;
use crate::MinionId;

pub struct Master {
    pub store: Store,
    pub accepted: BTreeSet<MinionId>,
    /// How many ticks its clock is ahead.
    pub skew: i64,
    /// Until then the keeper takes nothing, though links come and go.
    pub busy_until: Tick,
    process: Option<(Keeper, Connections)>,
    starts_at: Tick,
}

impl Master {
    pub fn new(accepted: BTreeSet<MinionId>, cx: &mut Context) -> Self {
        let store = Store::new(cx.fresh());
        Self { store, accepted, skew: 0, busy_until: 0, process: None, starts_at: 0 }
    }

    pub fn tick(&mut self, cx: &mut Context) {
        let within_tick = cx.dice.below(MICROSECONDS_PER_TICK as usize) as i64;
        let clock = (i64::from(cx.now) + self.skew) * MICROSECONDS_PER_TICK + within_tick;
        let (store, clock) = (&mut self.store, Timestamp::from_microsecond(clock).unwrap());
        let outcome = match &mut self.process {
            None if cx.now < self.starts_at => Ok(()),
            None => {
                cx.note("master", format_args!("starts"));
                let mut connections = Connections::new(cx);
                Keeper::new(
                    &self.accepted,
                    &mut Turn { store, connections: &mut connections, clock, cx },
                )
                .map(|keeper| self.process = Some((keeper, connections)))
            }
            Some((keeper, connections)) => {
                connections.serve(&self.accepted, cx);
                if cx.now < self.busy_until {
                    return;
                }
                keeper.serve(&mut Turn { store, connections, clock, cx })
            }
        };
        if outcome.is_err() {
            self.crash(cx);
        }
    }

    /// Says whether it was running.
    pub fn crash(&mut self, cx: &mut Context) -> bool {
        cx.note("master", format_args!("is down"));
        cx.network.stop_listening();
        self.starts_at = cx.after(1..=10);
        self.process.take().is_some()
    }

    /// Says whether it is there to be asked.
    pub fn ask(&mut self, task: Task) -> bool {
        self.process.as_mut().map(|(_, connections)| connections.inbox.push_back(task)).is_some()
    }

    /// Says whether the key was there.
    pub fn revoke(&mut self, minion: &MinionId, cx: &mut Context) -> bool {
        let was_accepted = self.accepted.remove(minion);
        if let Some((_, connections)) = self.process.as_mut().filter(|_| was_accepted) {
            connections.serve(&self.accepted, cx);
            // Not when the key's file is just removed, or `rotate_aes_key` is off.
            if cx.dice.percent(50) {
                connections.broadcast_key = cx.fresh();
            }
            connections.inbox.push_back(Task::Revoked(minion.clone()));
        }
        was_accepted
    }

    /// Whether the keeper has heard of all that has happened, and can store more.
    pub fn is_idle(&self, cx: &Context) -> bool {
        self.process.as_ref().is_some_and(|(_, Connections { inbox, changed, installed, .. })| {
            cx.now >= self.store.full_until
                && inbox.is_empty()
                && changed.is_empty()
                && installed.values().all(|peer| cx.network.is_whole(peer.link))
        })
    }
}
