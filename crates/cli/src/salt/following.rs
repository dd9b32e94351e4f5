//! Showing how many minions have answered, and which state one of the others has come to.

use std::sync::LazyLock;
use std::{process, thread};

use jiff::Timestamp;
use saltire_client::{Error, EventBus};
use saltire_protocol::job::Job;
use saltire_protocol::local::Publish;

use super::Salt;
use crate::progress::{self, Caption, Line};

/// Tells this command's events from those of others. A batch has several jids.
static TOKEN: LazyLock<String> =
    LazyLock::new(|| format!("{}-{}", process::id(), Timestamp::now().as_microsecond()));

impl Salt {
    pub(super) fn ask_for_progress(&self, job: &mut Publish) {
        if !self.flags.r#async && job.command.names().into_iter().any(progress::suits) {
            job.options.insert(Job::PROGRESS, &*TOKEN);
        }
    }

    /// Draws nothing unless the job runs states, or `--progress` was given.
    pub(super) fn progress_line(&self, runs_states: bool, minions: usize) -> Line {
        if runs_states {
            let line = Line::new(minions, "{pos}/{len} minions, {elapsed}  {wide_msg}");
            let (bus, caption) = (EventBus::new(&self.config), line.caption());
            _ = thread::Builder::new().spawn(move || listen(&bus, &caption));
            line
        } else if self.flags.progress {
            Line::new(minions, "{wide_bar} {pos}/{len} minions, {elapsed}")
        } else {
            Line::hidden()
        }
    }
}

pub(super) fn has_asked(job: &Publish) -> bool {
    job.options.contains_key(Job::PROGRESS)
}

/// If the bus cannot be read, the line only counts the answers.
fn listen(bus: &EventBus, caption: &Caption) -> Result<(), Error> {
    let mut listener = bus.listen()?;
    loop {
        let event = listener.receive()?.data;
        let data =
            event.get("data").filter(|data| data.get(Job::PROGRESS) == Some(&(&*TOKEN).into()));
        let progress = data.and_then(|data| data.get("progress")?.as_str());
        if let Some((minion, progress)) = event.get_str("id").zip(progress)
            && !caption.set(&format!("{minion}: {progress}"))
        {
            return Ok(());
        }
    }
}
