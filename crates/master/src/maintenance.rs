//! What the master does unasked: noticing changed keys, rotating, expiring, announcing who is there.

use std::collections::BTreeSet;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use saltire_config::disk;
use saltire_protocol::MinionId;
use saltire_protocol::job::Command;
use saltire_target::{Target, TargetKind};
use saltire_value::{Map, Value, map};
use tokio::task::block_in_place;
use tokio::time::{Instant, MissedTickBehavior};

use crate::access::tokens;
use crate::classic::ClientFiles;
use crate::daemon::Master;
use crate::jobs::{self, Submission};
use crate::presence;

const TICK: Duration = Duration::from_secs(1);
/// How long a change to the cache waits for minions to give their data again.
const RELINK_TIME: Duration = Duration::from_secs(30);

pub async fn run(master: Arc<Master>) {
    let config = &master.config;
    let mut ticks = tokio::time::interval(TICK);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let (mut last_rotation, mut last_round) = (Instant::now(), Instant::now());
    let mut last_stamp = master.accepted.folder_stamp();
    let (mut present, mut absences) = (BTreeSet::new(), master.links.absences());
    loop {
        ticks.tick().await;
        let is_round = last_round.elapsed() >= config.loop_interval;
        // Salt's own tools ask for a rotation by leaving this file.
        let is_asked = disk::remove(&config.cachedir.join(".dfn")).unwrap_or(false);
        let rotate = is_asked
            || config.publish_session.is_some_and(|period| last_rotation.elapsed() >= period);
        let stamp = master.accepted.folder_stamp();
        if rotate || is_round || stamp != last_stamp {
            report(keys_changed(&master, rotate).await);
            last_stamp = stamp;
        }
        if rotate {
            last_rotation = Instant::now();
        }
        let now_absent = master.links.absences();
        if now_absent != absences {
            absences = now_absent;
            report(block_in_place(|| presence::write_down(config, &absences)));
        }
        if config.presence_events {
            announce_presence(&master, &mut present, is_round);
        }
        if is_round {
            last_round = Instant::now();
            block_in_place(|| master.pillars.tidy());
            block_in_place(|| master.reactor.tidy());
            report(block_in_place(|| tokens::remove_expired(config)));
            if let Some(age) = config.keep_jobs_seconds {
                master.jobs.expire(age).await;
                report(block_in_place(|| ClientFiles::expire_loads(config, age)));
            }
        }
    }
}

fn report(outcome: io::Result<()>) {
    if let Err(error) = outcome {
        tracing::error!("Maintenance failed: {error}");
    }
}

/// When this returns, no key that has gone can do anything, or be sent anything.
pub async fn keys_changed(master: &Arc<Master>, rotate: bool) -> io::Result<()> {
    let unlinked = block_in_place(|| {
        let is_gone = master.accepted.departed()?;
        master.sessions.end_where(&is_gone);
        master.grains.unload_where(&is_gone);
        master.pillars.held.unload_where(&is_gone);
        master.links.forget_where(&is_gone);
        master.syndics.forget_where(&is_gone);
        let void =
            master.all_links().into_iter().filter(|link| !link.minion.is_still_accepted(master));
        let closed = void.inspect(|link| link.close("its key is no longer accepted"));
        io::Result::Ok(closed.map(|link| link.minion.id().clone()).collect())
    })?;
    if rotate {
        rotate_keys(master).await;
    }
    master.jobs.revoke(unlinked).await.map_err(io::Error::other)
}

/// Takes up a change to these minions' cached grains or pillars. A linked minion gives only what
/// has changed, so one whose data has gone is made to link again, and give it all.
pub async fn cache_changed(master: &Master, minions: Vec<MinionId>) {
    let (minions, banks) = (BTreeSet::from_iter(minions), [&master.grains, &master.pillars.held]);
    banks.iter().for_each(|bank| bank.unload_where(|id| minions.contains(id)));
    let mut closed: Vec<_> = minions.iter().filter_map(|id| master.links.get(id)).collect();
    block_in_place(|| closed.retain(|link| !banks.iter().all(|bank| bank.has(link.minion.id()))));
    closed.iter().for_each(|link| link.close("its cached data was cleared"));

    let start = Instant::now();
    while !closed.is_empty() && start.elapsed() < RELINK_TIME {
        tokio::time::sleep(TICK / 20).await;
        closed
            .retain(|old| master.links.get(old.minion.id()).is_none_or(|it| Arc::ptr_eq(&it, old)));
    }
}

async fn rotate_keys(master: &Arc<Master>) {
    master.broadcast.rotate().await;
    master.all_links().iter().for_each(|link| link.rotate());
    tracing::info!("Rotated the keys");
    master.bus.fire("key", || map! { "rotate_aes_key" => true });
    if master.config.ping_on_rotate {
        let ping = Submission::new(
            Command::single("test.ping", Vec::new()),
            Target::new(TargetKind::Glob, "*"),
            master.config.user.clone(),
            master.config.timeout,
        );
        report(jobs::publish(master, ping).await.map(drop).map_err(io::Error::other));
    }
}

fn announce_presence(master: &Master, before: &mut BTreeSet<MinionId>, is_round: bool) {
    let now = presence::present(master);
    if now != *before {
        master.bus.fire("salt/presence/change", || {
            let absences =
                before.difference(&now).filter_map(|id| Some((id, presence::absence(master, id)?)));
            let causes = absences.map(|(id, it)| {
                (id, map! { "since" => format!("{:.0}", it.since), "cause" => it.cause })
            });
            map! {
                "new" => now.difference(before).collect::<Value>(),
                "lost" => before.difference(&now).collect::<Value>(),
                "causes" => causes.collect::<Map>(),
            }
        });
    }
    if is_round {
        master
            .bus
            .fire("salt/presence/present", || map! { "present" => now.iter().collect::<Value>() });
    }
    *before = now;
}
