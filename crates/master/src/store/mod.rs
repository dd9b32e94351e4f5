//! Jobs, where each stands on each minion, and their results.

mod restore;
mod sqlite;

use std::collections::BTreeMap;
use std::path::Path;

use jiff::Timestamp;
use saltire_config::MasterConfig;
use saltire_protocol::delivery::relay::{Receipt, Wanted};
use saltire_protocol::delivery::{Change, Leg, OpenJob, Roll, Saved, State, Ticket};
use saltire_protocol::job::{Job, JobReturn, Return};
use saltire_protocol::{Jid, MinionId};
pub(crate) use sqlite::Sqlite;

#[derive(Debug, thiserror::Error)]
#[error("the job store failed: {0}")]
pub struct Error(String);

impl Error {
    pub(crate) fn inconsistent(jid: &Jid) -> Self {
        Self(format!("what it has of job {jid} does not fit together"))
    }
}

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

/// What a master above has yet to hear of.
pub(crate) enum Topic {
    Minion(Jid, MinionId),
    Result(MinionId, JobReturn),
    Job(Jid),
}

/// What anyone may ask of the store, whether or not the master is running.
pub trait JobReader {
    fn job(&self, jid: &Jid) -> Result<Option<StoredJob>>;

    /// Every job, in the order of their ids.
    fn jobs(&self) -> Result<Vec<Job>>;

    /// Each of this master's own targets, and each minion that has answered, in the order of their ids.
    fn own_deliveries(&self, jid: &Jid) -> Result<Vec<Delivery>>;

    /// Writes the whole store, as it is at one moment, to a file that is empty.
    fn copy_to(&self, path: &Path) -> Result<()>;

    fn legs(&self, jid: &Jid) -> Result<BTreeMap<MinionId, Leg>>;

    /// As `own_deliveries`, with the minions beneath syndics, and the syndics that have not named theirs.
    fn deliveries(&self, jid: &Jid) -> Result<Vec<Delivery>> {
        let (roll, mut results) = roll_call(self.own_deliveries(jid)?, self.legs(jid)?);
        let delivery =
            |(minion, state)| Delivery { result: results.remove(&minion), minion, state };
        Ok(roll.states().into_iter().map(delivery).collect())
    }
}

/// What the master alone does.
pub(crate) trait JobStore: JobReader + Send {
    /// The last ticket that was issued.
    fn latest(&self) -> Result<Ticket>;

    /// Whether the store has been put back from a copy, and has not been written since.
    fn is_restored(&self) -> bool;

    fn saved(&self) -> Result<Saved>;

    fn saved_legs(&self) -> Result<Saved>;

    /// A job's roll, with no minion in it but this one.
    fn roll_of(&self, jid: &Jid, minion: Option<&MinionId>) -> Result<Roll>;

    /// The oldest news, as much as suits one message.
    fn news(&self, wanted: &Wanted) -> Result<Vec<(Receipt, Topic)>>;

    fn jid_of(&self, token: &str) -> Result<Option<Jid>>;

    /// Makes all of `changes` durable, or none. For each, it says whether it was news.
    fn commit(&mut self, changes: &[Change], latest: Ticket, now: Timestamp) -> Result<Vec<bool>>;

    /// Drops the jobs from before `cutoff` on which nothing is open, or owed to the master above.
    /// It works only for a moment, and says whether more may be left.
    fn expire(&mut self, cutoff: Timestamp) -> Result<bool>;

    /// For a master that is stopping.
    fn close(&mut self) -> Result<()>;
}

/// Where a job stands, and its results.
pub(crate) fn roll_call(
    own: Vec<Delivery>,
    legs: BTreeMap<MinionId, Leg>,
) -> (Roll, BTreeMap<MinionId, Return>) {
    let direct = own.iter().map(|it| (it.minion.clone(), it.state)).collect();
    let results = own.into_iter().filter_map(|it| Some((it.minion, it.result?)));
    (Roll { direct, legs }, results.collect())
}

/// Opens the store beside the master. Where there is none yet, it reads as empty.
pub fn reader(config: &MasterConfig) -> Result<Box<dyn JobReader>> {
    Ok(Box::new(Sqlite::open_to_read(&config.cachedir)?))
}
