//! Keeping this minion's entries in the mine up to date.

use std::collections::BTreeSet;
use std::future::pending;
use std::sync::Arc;
use std::time::Duration;

use saltire_config::FileClient;
use saltire_modules::mine::definitions;
use saltire_protocol::job::Command;
use saltire_value::map;
use tokio::sync::{oneshot, watch};
use tokio::time::{sleep, timeout};

use super::Minion;

/// The name that Salt schedules the update under.
const NAME: &str = "__mine_interval";
/// An update that takes longer than this, and than `mine_interval`, is no longer waited for.
const PATIENCE: Duration = Duration::from_secs(600);

type Linked = watch::Receiver<BTreeSet<usize>>;

pub(super) async fn keep_fresh(minion: Arc<Minion>) {
    let config = &minion.config;
    if !config.mine_enabled {
        return pending().await;
    }
    let is_local = config.file_client == FileClient::Local;
    let interval = config.mine_interval.unwrap_or(Duration::MAX);
    let (mut linked, mut straggler) = (minion.linked.subscribe(), None);
    loop {
        linked.wait_for(|linked| is_local || !linked.is_empty()).await.map(drop).ok();
        let due = sleep(interval);
        if let Some(mut end) = start(&minion).await
            && timeout(PATIENCE.max(config.mine_interval.unwrap_or_default()), &mut end)
                .await
                .is_err()
        {
            tracing::warn!("An update of the mine has not ended; see `saltutil.running`");
            // As in Salt, no more than two are under way.
            if let Some(mut earlier) = straggler.take() {
                let is_earlier_over =
                    tokio::select! { _ = &mut earlier => true, _ = &mut end => false };
                end = if is_earlier_over { end } else { earlier };
            }
            straggler = Some(end);
        }
        // A master that came or went meanwhile may have missed it.
        if !is_local && linked.has_changed().unwrap_or(false) {
            continue;
        }
        tokio::select! {
            () = due => {}
            () = new_link(&mut linked), if !is_local && minion.masters.all().len() > 1 => {}
        }
    }
}

async fn new_link(linked: &mut Linked) {
    let mut before = linked.borrow().clone();
    while linked.changed().await.is_ok() {
        let now = linked.borrow().clone();
        // Anything but a plain loss: a link may have gone and come back unseen.
        if now.len() >= before.len() || !now.is_subset(&before) {
            return;
        }
        before = now;
    }
}

/// Gives the end of the update, if there is anything to put in the mine.
async fn start(minion: &Minion) -> Option<oneshot::Receiver<()>> {
    let config = &minion.config;
    let wanted = definitions(config, &minion.facts.pillar_for(None));
    let wanted = wanted.inspect_err(|error| tracing::error!("The mine is not updated: {error}"));
    wanted.ok().filter(|wanted| !wanted.is_empty())?;

    let update = Command::single("mine.update", Vec::new());
    let (serial, job) = minion.own_job(update, map! { "schedule" => NAME });
    let started = minion.start_own(serial, job, config.mine_return_job).await;
    started.inspect_err(|cause| tracing::error!("The mine is not updated: {cause}")).ok()
}
