//! How the master is.

use saltire_minion::service::{Daemon, Metrics, Vitals};

use crate::daemon::Master;
use crate::{audit, presence};

impl Daemon for Master {
    async fn vitals(&self) -> Vitals {
        let books = self.jobs.books().await;
        let native = self.links.all().len();
        let classic = presence::present(self).len().saturating_sub(native);

        let mut metrics = Metrics::default();
        let links = [("native", native), ("classic", classic)];
        metrics.add_by("links", "Minions that are connected.", "dialect", links);
        metrics.add("syndic_links", "Saltire syndics that are linked.", self.syndics.all().len());
        metrics.add("jobs_published_total", "Jobs that have been sent.", books.published);
        let open: usize = books.open.values().sum();
        metrics.add_by(
            "jobs",
            "Jobs that have not ended, one for each minion.",
            "state",
            books.open,
        );
        metrics.add_by(
            "jobs_ended_total",
            "Jobs that have ended, one for each minion.",
            "state",
            books.ended,
        );
        metrics.add_histogram(
            "job_seconds",
            "The time from a job's id to a stored result.",
            &books.latency,
        );
        metrics.add(
            "key_rotations_total",
            "Times that the keys were replaced.",
            self.broadcast.rotations(),
        );
        metrics.add("refusals_total", "What the audit record has as refused.", audit::refusals());
        let queues = [
            ("jobs", self.jobs.backlog()),
            ("sign_ins", self.sign_in_workers.backlog()),
            ("sealed_pillars", self.pillar_workers.backlog()),
            ("events", self.bus.backlog()),
        ];
        metrics.add_by("queue_depth", "What waits for its turn.", "queue", queues);

        let status = if books.is_failing {
            "The job store cannot be written".into()
        } else {
            format!("Minions: {native} native, {classic} classic; results awaited: {open}")
        };
        Vitals { status, is_ready: !books.is_failing, metrics }
    }
}
