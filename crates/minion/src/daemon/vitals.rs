//! How the minion is.

use saltire_transport::stray_replies;
use tokio::sync::oneshot;

use super::Minion;
use crate::jobs::{Notice, Workload};
use crate::service::{Daemon, Metrics, Vitals};

impl Daemon for Minion {
    async fn vitals(&self) -> Vitals {
        let (reply, workload) = oneshot::channel();
        self.tell(Notice::Examine(reply));
        // Without its foreman, the daemon is about to end.
        let Workload { native_links, classic_links, running, queued, undelivered } =
            workload.await.unwrap_or_default();

        let mut metrics = Metrics::default();
        let links = [("native", native_links), ("classic", classic_links)];
        metrics.add_by("links", "Masters that are linked.", "dialect", links);
        let jobs = [("running", running), ("queued", queued)];
        metrics.add_by("jobs", "Jobs that have not ended.", "state", jobs);
        metrics.add("journal_backlog", "Results that no master has acknowledged.", undelivered);
        metrics.add("stray_replies_total", "Replies that no request waited for.", stray_replies());

        let linked: Vec<_> = self.linked_masters().iter().map(|it| it.name.clone()).collect();
        let masters = if linked.is_empty() { "no master".into() } else { linked.join(", ") };
        Vitals {
            status: format!(
                "Linked to {masters}; jobs running: {running}; results waiting: {undelivered}"
            ),
            is_ready: !linked.is_empty() || self.masters.all().is_empty(),
            metrics,
        }
    }
}
