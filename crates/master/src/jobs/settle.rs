//! Waiting to hear where a job that has been withdrawn stands.

use std::sync::Arc;
use std::time::Duration;

use saltire_protocol::MinionId;
use saltire_protocol::delivery::{Leg, Roll, Standing, State};
use tokio::time::{Instant, timeout_at};

use super::Following;
use super::follow::LONGEST;
use crate::daemon::Master;

/// Each minion's state, once those that can be reached have said.
pub async fn settle(
    master: &Arc<Master>,
    following: Following,
    timeout: Duration,
) -> Vec<(MinionId, State)> {
    let Following { mut roll, mut updates, .. } = following;
    let deadline = Instant::now() + timeout.min(LONGEST);
    while is_being_asked(master, &roll)
        && let Ok(Some(update)) = timeout_at(deadline, updates.recv()).await
    {
        update.enter_in(&mut roll);
    }
    roll.states().into_iter().collect()
}

fn is_being_asked(master: &Master, roll: &Roll) -> bool {
    let is_sent = |state: &State| matches!(state, State::Sent(_));
    let is_asked = |it: &Standing| is_sent(&it.state) && it.absence.is_none();
    let is_asked_beneath = |Leg { state, gaps, minions }: &Leg| {
        is_sent(state)
            || minions.values().chain(gaps.iter().flat_map(|it| it.values())).any(is_asked)
    };
    roll.direct.iter().any(|(minion, state)| is_sent(state) && master.links.get(minion).is_some())
        || roll
            .legs
            .iter()
            .any(|(syndic, leg)| master.syndics.get(syndic).is_some() && is_asked_beneath(leg))
}
