//! Telling the `salt` command that asked for it how far a job's states have come.

use std::sync::mpsc::{Receiver, channel};
use std::thread;
use std::time::Duration;

use saltire_modules::{Context, Progress};
use saltire_protocol::job::Job;
use saltire_value::map;

use crate::services::{Remote, event_request};

/// A run that is over sooner sends nothing.
const INTERVAL: Duration = Duration::from_millis(500);

/// Reports from a thread and a connection of their own, so that no state waits for the master.
pub fn report(context: &Context, job: &Job, remote: &Remote) {
    let Some(token) = job.options.get(Job::PROGRESS).cloned() else { return };
    let tag = format!("salt/job/{}/progress/{}", job.jid, context.config.id);
    let (remote, (sender, receiver)) = (remote.another(), channel());
    let send = move |progress: Progress| {
        let data = map! { Job::PROGRESS => token.clone(), "progress" => progress.to_string() };
        if let Err(error) = remote.request(event_request(&tag, map! { "data" => data })) {
            tracing::debug!("The master was not told of the job's progress: {error}");
        }
    };
    if thread::Builder::new().spawn(move || send_latest(&receiver, send)).is_ok() {
        context.follow_progress(move |progress| _ = sender.send(progress));
    }
}

fn send_latest(receiver: &Receiver<Progress>, send: impl Fn(Progress)) {
    while let Ok(first) = receiver.recv() {
        thread::sleep(INTERVAL);
        send(receiver.try_iter().last().unwrap_or(first));
    }
}
