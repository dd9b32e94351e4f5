//! Ctrl-C ends the command, not its job, so the operator is told how to find that again.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{process, thread};

use nix::sys::signal::{self, SigSet, Signal};
use saltire_protocol::Jid;

use crate::flags::{Failure, warn};

/// What a shell reports for a command that Ctrl-C ended.
const INTERRUPTED: i32 = 130;

/// The jobs that this command has sent.
#[derive(Clone, Default)]
pub struct Sent(Arc<Mutex<Vec<Jid>>>);

impl Sent {
    /// Call this before starting any thread, or that thread could be the one to take the signal.
    pub fn report_on_interrupt() -> Result<Self, Failure> {
        let interrupt = SigSet::from(Signal::SIGINT);
        interrupt.thread_block()?;
        let sent = Self::default();
        let watched = sent.clone();
        thread::Builder::new().spawn(move || {
            if interrupt.wait().is_ok() {
                warn("\nExiting gracefully on Ctrl-c");
                watched.report();
                // Only a death by the signal itself makes a calling script stop too.
                interrupt.thread_unblock().and_then(|()| signal::raise(Signal::SIGINT)).ok();
                process::exit(INTERRUPTED);
            }
        })?;
        Ok(sent)
    }

    pub fn add(&self, jid: &Jid) {
        self.jids().push(jid.clone());
    }

    pub fn is_empty(&self) -> bool {
        self.jids().is_empty()
    }

    fn jids(&self) -> MutexGuard<'_, Vec<Jid>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Says on stderr where the results that were not waited for will be.
    pub fn report(&self) {
        let jids = self.jids();
        let Some(last) = jids.last() else { return };
        let lookups: String =
            jids.iter().map(|jid| format!("\nsalt-run jobs.lookup_jid {jid}")).collect();
        warn(format_args!(
            "This job's jid is: {last}\n\
             Minions that have the job carry on with it. To see their results later, run:\n{lookups}"
        ));
    }
}
