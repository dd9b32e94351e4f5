//! A master's machine: its store, keys and clock, which outlast its process.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::connections::Connections;
use super::context::{Context, MICROSECONDS_PER_TICK, Tick};
use super::keeper::{Keeper, Task, Turn};
use super::layout::Layout;
use super::store::Store;
use super::syndic::Syndic;
use crate::MinionId;

/// In ticks. No clock is ever put back to before 1970.
const START: i64 = 1_000_000_000;

pub struct Master {
    pub store: Store,
    pub accepted: BTreeSet<MinionId>,
    pub syndic: Option<Syndic>,
    /// How many ticks its clock is ahead.
    pub skew: i64,
    /// Until then the keeper takes nothing, though links come and go.
    pub busy_until: Tick,
    process: Option<(Keeper, Connections)>,
    starts_at: Tick,
}

impl Master {
    pub fn new(layout: &Layout, number: usize, cx: &mut Context) -> Self {
        let (name, above) = layout.masters[number];
        let name: MinionId = name.parse().unwrap();
        let syndic = (!above.is_empty()).then(|| Syndic::new(name.clone(), number, above));
        // Its own syndic is let in under its name.
        let accepted = layout.members_of(number).chain([name.clone()]).collect();
        let store = Store::new(name, number, syndic.is_some(), cx.fresh());
        Self { store, accepted, syndic, skew: 0, busy_until: 0, process: None, starts_at: 0 }
    }

    pub fn tick(&mut self, cx: &mut Context) {
        if let Some(syndic) = &mut self.syndic {
            syndic.tick(cx);
        }
        // Each has its own part of a tick, so that no two issue one jid.
        let within_tick = (self.store.number * 20_000 + cx.dice.below(10_000)) as i64;
        let clock = (START + i64::from(cx.now) + self.skew) * MICROSECONDS_PER_TICK + within_tick;
        let (store, clock) = (&mut self.store, Timestamp::from_microsecond(clock).unwrap());
        let accepted = &self.accepted;
        let outcome = match &mut self.process {
            None if cx.now < self.starts_at => Ok(()),
            None => {
                cx.note(&store.name, format_args!("starts"));
                let mut connections = Connections::new(store.number, cx);
                Keeper::new(&mut Turn { store, connections: &mut connections, accepted, clock, cx })
                    .map(|keeper| self.process = Some((keeper, connections)))
            }
            Some((keeper, connections)) => {
                connections.serve(accepted, cx);
                if cx.now < self.busy_until {
                    return;
                }
                keeper.serve(&mut Turn { store, connections, accepted, clock, cx })
            }
        };
        if outcome.is_err() {
            self.crash(cx);
        }
    }

    /// Says whether it was running.
    pub fn crash(&mut self, cx: &mut Context) -> bool {
        cx.note(&self.store.name, format_args!("is down"));
        cx.network.stop_listening(self.store.number);
        self.starts_at = cx.after(1..=10);
        self.process.take().is_some()
    }

    /// Keeps it down for long enough that others stand in.
    pub fn stay_down(&mut self, cx: &mut Context) {
        self.starts_at = cx.after(15..=60);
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

    /// Whether the keeper has heard of all that has happened, has passed it on, and can store more.
    pub fn is_idle(&self, cx: &Context) -> bool {
        self.process.as_ref().is_some_and(|(_, Connections { inbox, changed, installed, .. })| {
            cx.now >= self.store.full_until
                && !self.store.has_news()
                && self.syndic.as_ref().is_none_or(|it| it.is_linked(cx))
                && inbox.is_empty()
                && changed.is_empty()
                && installed.values().all(|peer| cx.network.is_whole(peer.link))
        })
    }
}
