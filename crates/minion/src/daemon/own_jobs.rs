//! The jobs that the daemon gives itself.

use std::sync::Arc;

use jiff::Timestamp;
use saltire_config::{FileClient, StartupStates};
use saltire_protocol::Jid;
use saltire_protocol::job::{Command, Job};
use saltire_target::Target;
use saltire_value::{Map, map};
use tokio::sync::oneshot;

use super::Minion;
use crate::jobs::{JobEnd, Notice, OwnJob};
use crate::schedule::unique_time;

impl Minion {
    /// A job for this minion, with a fresh serial.
    pub fn own_job(&self, command: Command, options: Map) -> (i64, Job) {
        let time = unique_time(Timestamp::now());
        let (target, user) = (Target::list([&self.config.id]), self.config.user.clone());
        (time.as_microsecond(), Job { command, target, jid: Jid::at(time), user, options })
    }

    /// Returns once the job is in the journal. A serial that is there already does not start again.
    pub async fn start_own(
        &self,
        serial: i64,
        job: Job,
        is_reported: bool,
    ) -> Result<JobEnd, String> {
        let (journalled, outcome) = oneshot::channel();
        self.tell(Notice::Own(OwnJob { serial, job, is_reported, journalled }));
        outcome.await.map_err(|_| "the daemon is stopping")?
    }

    /// Whether a job would have its pillar and its files.
    pub(super) fn can_work(&self) -> bool {
        self.config.file_client == FileClient::Local || !self.linked.borrow().is_empty()
    }
}

pub(super) async fn apply_startup_states(minion: Arc<Minion>) {
    let config = &minion.config;
    if let Some(states) = config.startup_states {
        let mut linked = minion.linked.subscribe();
        while !minion.can_work() && linked.changed().await.is_ok() {}
        let (function, mut arguments) = match states {
            StartupStates::Highstate => ("state.highstate", Vec::new()),
            StartupStates::Sls => ("state.sls", vec![config.sls_list.clone().into()]),
            StartupStates::Top => ("state.top", vec![config.top_file.clone().into()]),
        };
        // A schedule starts at the same moment, and the last daemon's jobs may still be running.
        arguments.push(map! { "__kwarg__" => true, "queue" => true }.into());
        let command = Command::single(function, arguments);
        let (serial, job) = minion.own_job(command, Map::new());
        if let Err(cause) = minion.start_own(serial, job, true).await {
            tracing::error!("`startup_states` were not applied: {cause}");
        }
    }
    std::future::pending().await
}
