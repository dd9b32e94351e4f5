//! Keeping the master's copies of git remotes fresh, each at its own interval.

use std::sync::Arc;

use saltire_config::MasterConfig;
use saltire_modules::git::{self, Mirror, PARALLEL_FETCHES, Use};
use tokio::sync::Semaphore;
use tokio::task::{JoinSet, spawn_blocking};

pub fn start(config: &MasterConfig, tasks: &mut JoinSet<()>) {
    let turns = Arc::new(Semaphore::new(PARALLEL_FETCHES));
    for purpose in [Use::Files, Use::Pillar] {
        if let Err(error) = purpose.prune(config) {
            tracing::warn!("Cannot remove the copy of a former git remote: {error}");
        }
        for mirror in git::distinct(purpose.mirrors(config)) {
            tasks.spawn(keep_fresh(mirror, Arc::clone(&turns)));
        }
    }
}

async fn keep_fresh(mirror: Mirror, turns: Arc<Semaphore>) {
    loop {
        let (turn, copy) = (turns.acquire().await, mirror.clone());
        match spawn_blocking(move || copy.update()).await {
            Ok(Ok(true)) => tracing::info!("Fetched changes from {}", mirror.url()),
            Ok(Ok(false)) => {}
            Ok(Err(error)) => tracing::error!("{error}"),
            Err(error) => tracing::error!("Fetching {} failed: {error}", mirror.url()),
        }
        drop(turn);
        tokio::time::sleep(mirror.remote.update_interval).await;
    }
}
