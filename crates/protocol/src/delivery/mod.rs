//! The life of a job: at most once on each minion, and no result lost. `docs/delivery.md` explains it.
//!
//! The master's half is the [`Dispatcher`], and the minion's is the [`Ledger`]. Both are told the
//! time and what happened, and say what to do, so the simulation runs the very code that ships.

mod courier;
mod dispatcher;
mod ledger;
pub mod relay;
mod roll;
#[cfg(test)]
mod simulation;
#[cfg(test)]
mod tests;
mod verdict;

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

pub use courier::Courier;
pub use dispatcher::{Audience, Change, Dispatcher, OpenJob, Saved, Step};
pub use ledger::{Entry, Journal, Ledger, Reaction};
pub use roll::{Gaps, Leg, Path, Roll, Standing};
use serde::{Deserialize, Serialize};
pub use verdict::{Absence, Verdict};

use crate::job::{Job, JobReturn};
use crate::{Jid, crypto};

/// Names one job for good. Unlike a jid, which a client may choose, an origin's serials only rise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Ticket {
    /// The microsecond of the job's publishing, or just after that of the job before it.
    pub serial: i64,
    /// The job store that issued it: a random number.
    pub origin: u64,
}

impl Ticket {
    /// Stands for every Salt master, and every client that chooses a jid. Their jobs come in no order.
    pub const CLASSIC_ORIGIN: u64 = 0;
    /// Stands for the minion itself, which starts scheduled jobs.
    pub const OWN_ORIGIN: u64 = 1;

    /// The ticket of a job that has only its jid to be known by, whichever way it comes.
    pub fn classic(jid: &Jid) -> Self {
        let time = jid.time().filter(|time| Jid::at(*time) == *jid);
        let hash = || i64::from_str_radix(&crypto::sha256_hex(jid.as_str())[..15], 16).unwrap_or(0);
        Self {
            serial: time.map_or_else(hash, |time| time.as_microsecond()),
            origin: Self::CLASSIC_ORIGIN,
        }
    }

    pub fn is_classic(self) -> bool {
        self.origin == Self::CLASSIC_ORIGIN
    }

    pub fn is_own(self) -> bool {
        self.origin == Self::OWN_ORIGIN
    }

    /// Whether a job store issued it, so that its origin's serials only rise.
    pub fn is_in_series(self) -> bool {
        !self.is_classic() && !self.is_own()
    }
}

impl fmt::Display for Ticket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}_{:x}", self.serial, self.origin)
    }
}

impl FromStr for Ticket {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (serial, origin) = text.split_once('_').unwrap_or((text, ""));
        Ok(Self { serial: serial.parse()?, origin: u64::from_str_radix(origin, 16)? })
    }
}

/// Names one minion's journal. Only the journal that a job was sent to can say what became of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct JournalId(pub u64);

/// How a minion last spoke to this master.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Dialect {
    Classic,
    Native,
}

/// Why a job is no longer offered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Closure {
    Expired,
    Cancelled,
}

/// Where one job stands on one minion.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// It has never been sent over a link.
    Waiting,
    /// It may have been sent, and only to this journal.
    Sent(JournalId),
    Running(JournalId),
    Returned,
    /// Its process or its host died.
    Interrupted,
    /// It has not run, and never will.
    Withheld(Closure),
    /// It went out in Salt's way, which leaves no evidence.
    Broadcast,
    /// It may have run, and the evidence is gone.
    Unknown,
}

impl State {
    /// Whether the master still has something to find out. A late result is taken in any state.
    pub fn is_open(self) -> bool {
        matches!(self, Self::Waiting | Self::Sent(_) | Self::Running(_))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Waiting => "waiting",
            Self::Sent(_) => "sent",
            Self::Running(_) => "running",
            Self::Returned => "returned",
            Self::Interrupted => "interrupted",
            Self::Withheld(Closure::Expired) => "expired",
            Self::Withheld(Closure::Cancelled) => "cancelled",
            Self::Broadcast => "broadcast",
            Self::Unknown => "unknown",
        }
    }
}

/// From master to minion. Any of these may be sent again at any time.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    /// Start this job, unless the journal knows it.
    Run { ticket: Ticket, job: Arc<Job> },
    /// Say what became of this job. If it has not started, promise that it never will.
    /// `job` is only its outline.
    Withdraw { ticket: Ticket, job: Arc<Job> },
    /// The job's end is on the master's disk, so stop sending it.
    Acknowledge { ticket: Ticket },
    /// What a syndic gets in place of the others.
    Relay(relay::Relay),
}

/// From minion to master, about one ticket.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Report {
    Accepted,
    Returned(JobReturn),
    /// The result of a job that was not journalled. Nothing waits for it to be acknowledged.
    Answered(JobReturn),
    Interrupted,
    /// The journal has durably recorded that this job never starts.
    Refused,
    /// The journal cannot say whether the job ran.
    Forgotten,
    /// The journal cannot be written, so nothing was done. The master will ask again.
    CannotJournal(String),
}
