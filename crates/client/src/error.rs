use std::io;
use std::path::PathBuf;

use saltire_protocol::Jid;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("The master is not running: nothing listens on {}. No job was sent.", .0.display())]
    NotRunning(PathBuf),
    #[error(
        "A Salt master is running, with its sockets in {}. It needs Salt's own command; this one \
         is Saltire's. No job was sent.",
        .0.display()
    )]
    SaltMaster(PathBuf),
    #[error(
        "Authentication error: this user may not use {}. Run this as root or as the master's user.",
        .0.display()
    )]
    NotAllowed(PathBuf),
    #[error("The master is not running: there is no event bus at {}.", .0.display())]
    NoBus(PathBuf),
    #[error("The master refused: {0}")]
    Refused(String),
    #[error("The master is not responding: it said nothing for {0} s.")]
    Silent(u64),
    #[error("The connection to the master was lost: {0}")]
    Lost(#[from] io::Error),
    #[error("The master's reply makes no sense; is it another version? {0}")]
    Garbled(String),
    /// [`Self::Silent`] or [`Self::Lost`], with a job at stake.
    #[error("{cause}\n{fate}")]
    CutOff { cause: Box<Self>, fate: Fate },
}

/// What is known of a job whose master has stopped answering.
#[derive(Debug, thiserror::Error)]
pub enum Fate {
    #[error("The job was not sent, and will not run.")]
    NotSent,
    #[error(
        "The job may have been stored, and then it may still run. Check `salt-run jobs.list_jobs` \
         once the master is back, before sending it again."
    )]
    Unconfirmed,
    #[error(
        "The job is stored, and may have run or may still run. Check `salt-run jobs.list_job {0}` \
         before sending it again."
    )]
    Stored(Jid),
    #[error("The job may not have been withdrawn. It is safe to cancel it again.")]
    PerhapsCancelled,
}

impl Error {
    /// Adds the job's fate to a loss of the master. It replaces that of a preliminary job.
    pub(crate) fn leaving(self, fate: Fate) -> Self {
        match self {
            Self::Silent(_) | Self::Lost(_) => Self::CutOff { cause: Box::new(self), fate },
            Self::CutOff { cause, .. } => Self::CutOff { cause, fate },
            other => other,
        }
    }
}
