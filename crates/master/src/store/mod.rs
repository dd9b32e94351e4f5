//! Jobs, where each stands on each minion, and their results.

mod restore;
mod sqlite;

use jiff::Timestamp;
use saltire_config::MasterConfig;
use saltire_protocol::delivery::{Change, OpenJob, Saved, State, Ticket};
use saltire_protocol::job::{Job, Return};
use saltire_protocol::{Jid, MinionId};
pub(crate) use sqlite::Sqlite;

#[derive(Debug, thiserror::Error)]
#[error("the job store failed: {0}")]
pub struct Error(String);

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug)]
pub struct StoredJob {
    pub job: Job,
    /// `None` for a job that this master did not publish, such as one from `salt-call`.
    pub terms: Option<OpenJob>,
    /// Until when it is offered to absent minions. `None` once it no longer is.
    pub held_until: Option<Timestamp>,
}

/// One job on one minion.
#[derive(Clone, Debug)]
pub struct Delivery {
    pub minion: MinionId,
    pub state: State,
    pub result: Option<Return>,
}

/// What anyone may ask of the store, whether or not the master is running.
pub trait JobReader {
    fn job(&self, jid: &Jid) -> Result<Option<StoredJob>>;

    /// Every job, in the order of their ids.
    fn jobs(&self) -> Result<Vec<Job>>;

    /// Each minion that was a target or has answered, in the order of their ids.
    fn deliveries(&self, jid: &Jid) -> Result<Vec<Delivery>>;
}

/// What the master alone does.
pub(crate) trait JobStore: JobReader + Send {
    /// The last ticket that was issued.
    fn latest(&self) -> Result<Ticket>;

    /// Whether the store has been put back from a copy, and has not been written since.
    fn is_restored(&self) -> bool;

    fn saved(&self) -> Result<Saved>;

    fn jid_of(&self, token: &str) -> Result<Option<Jid>>;

    /// Makes all of `changes` durable, or none. For each, it says whether it was news.
    fn commit(&mut self, changes: &[Change], latest: Ticket, now: Timestamp) -> Result<Vec<bool>>;

    /// Drops the jobs from before `cutoff` on which nothing is open.
    fn expire(&mut self, cutoff: Timestamp) -> Result<()>;

    /// For a master that is stopping.
    fn close(&mut self) -> Result<()>;
}

/// Opens the store beside the master. Where there is none yet, it reads as empty.
pub fn reader(config: &MasterConfig) -> Result<Box<dyn JobReader>> {
    Ok(Box::new(Sqlite::open_to_read(&config.cachedir)?))
}
