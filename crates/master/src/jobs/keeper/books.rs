//! What the keeper counts, for the metrics.

use std::collections::BTreeMap;

use jiff::Timestamp;
use saltire_minion::service::Histogram;
use saltire_protocol::delivery::{Change, State};

use super::Keeper;

/// States go by their names.
#[derive(Clone, Default)]
pub struct Books {
    pub published: u64,
    pub open: BTreeMap<&'static str, usize>,
    pub ended: BTreeMap<&'static str, usize>,
    pub latency: Histogram,
    pub is_failing: bool,
}

impl Books {
    pub(super) fn enter(&mut self, change: &Change) {
        let end = match change {
            Change::State(_, _, state) if !state.is_open() && *state != State::Broadcast => *state,
            Change::Result(_, result) => {
                let age = result.jid.time().map(|start| Timestamp::now().duration_since(start));
                age.and_then(|age| age.try_into().ok()).inspect(|age| self.latency.observe(*age));
                State::Returned
            }
            _ => return,
        };
        *self.ended.entry(end.name()).or_default() += 1;
    }
}

impl Keeper {
    pub(super) fn books(&self) -> Books {
        let mut open = BTreeMap::from([("waiting", 0), ("sent", 0), ("running", 0)]);
        self.dispatcher.open_states().for_each(|state| *open.entry(state.name()).or_default() += 1);
        Books { open, is_failing: self.is_failing, ..self.books.clone() }
    }
}
