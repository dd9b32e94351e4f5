//! Which accepted minions a target stands for.

use std::sync::Arc;

use saltire_protocol::MinionId;
use saltire_protocol::local::Matched;
use saltire_target::{Matcher, Target};

use crate::daemon::Master;
use crate::minion_data::Known;

pub struct Resolved {
    /// The target as minions are told it, with no nodegroup left in it.
    pub target: Target,
    pub matched: Matched,
    /// Whether it rests on cached data, so that a classic minion may judge otherwise.
    pub is_estimate: bool,
}

pub async fn resolve(master: &Arc<Master>, target: Target) -> Result<Resolved, String> {
    let master = Arc::clone(master);
    let resolving = tokio::task::spawn_blocking(move || resolve_from_disk(&master, &target));
    resolving.await.map_err(|error| error.to_string())?
}

fn resolve_from_disk(master: &Master, target: &Target) -> Result<Resolved, String> {
    let nodegroups = &master.current().config.nodegroups;
    let matcher = Matcher::new(target, nodegroups).map_err(|error| error.to_string())?;
    let ids = |names: Vec<&str>| {
        let mut ids: Vec<MinionId> =
            names.into_iter().filter_map(|name| name.parse().ok()).collect();
        ids.sort();
        ids
    };
    let mut minions = match matcher.exact_ids() {
        Some(names) => ids(names).into_iter().filter(|id| master.accepted.contains(id)).collect(),
        None => master.accepted.list().map_err(|error| error.to_string())?,
    };
    minions.retain(|id| {
        // Only a minion that matches for itself can be asked on the off chance.
        let may_match = || !master.grains.is_complete() && master.sessions.last_heard(id).is_some();
        master.known().matches(&matcher, id).unwrap_or_else(may_match)
    });
    let missing =
        ids(matcher.listed_ids()).into_iter().filter(|id| !master.accepted.contains(id)).collect();
    Ok(Resolved {
        target: target.expand_nodegroups(nodegroups).map_err(|error| error.to_string())?,
        matched: Matched { minions, missing },
        is_estimate: matcher.needs_data(),
    })
}

impl Master {
    pub fn known(&self) -> Known<'_> {
        Known { grains: &self.grains, pillars: &self.pillars.held }
    }
}
