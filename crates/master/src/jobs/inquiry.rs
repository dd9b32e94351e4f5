//! Salt's way to learn whether classic minions are still at work: a `saltutil.find_job` of their own.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use saltire_protocol::MinionId;
use saltire_protocol::job::{Command, Job};
use saltire_target::Target;
use tokio::time::Instant;

use super::{Following, Submission, Update};
use crate::daemon::Master;

pub struct Inquiry {
    asked: Vec<MinionId>,
    answers: Option<Following>,
    pub ends: Instant,
}

impl Inquiry {
    pub async fn start(
        master: &Arc<Master>,
        job: &Job,
        asked: Vec<MinionId>,
        time: Duration,
    ) -> Option<Self> {
        if asked.is_empty() {
            return None;
        }
        let find_job = Command::single("saltutil.find_job", vec![(&job.jid).into()]);
        let question = Submission::new(find_job, Target::list(&asked), job.user.clone(), time);
        let answers =
            super::publish(master, question).await.ok().and_then(|(_, following)| following);
        Some(Self { asked, answers, ends: Instant::now() + time })
    }

    pub fn not_at_work(mut self) -> Vec<MinionId> {
        let mut at_work = BTreeSet::new();
        while let Some(update) =
            self.answers.as_mut().and_then(|answers| answers.updates.try_recv().ok())
        {
            if let Update::Result(minion, found) = update
                && found.value.as_map().is_some_and(|details| !details.is_empty())
            {
                at_work.insert(minion);
            }
        }
        self.asked.retain(|minion| !at_work.contains(minion));
        self.asked
    }
}
