//! What travels inside sealed frames. On the subscription it is [`crate::delivery::Order`].

use saltire_value::{Map, Value};
use serde::{Deserialize, Serialize};

use crate::delivery::relay::News;
use crate::delivery::{JournalId, Report, Ticket};
use crate::request::Request;

/// A minion's first message.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Hello {
    /// Only a daemon subscribes, is given jobs, or replaces a link.
    Daemon(Daemon),
    /// A link beside that of the minion with the same id. Its journal is a job store, and it has no grains.
    Syndic(Daemon),
    Job,
    Call,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Daemon {
    /// Random, and new each time that the daemon starts.
    pub instance: u64,
    pub journal: JournalId,
    pub grains: Map,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToMaster {
    Hello(Hello),
    Request {
        id: u64,
        request: Request,
    },
    Report {
        ticket: Ticket,
        report: Report,
    },
    /// From a syndic. It gets a reply, as a request does, once it is on disk.
    News {
        id: u64,
        news: Vec<News>,
    },
    /// Answers [`ToMinion::Probe`].
    Alive,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToMinion {
    /// Answers `Hello`. A daemon now subscribes.
    Welcome {
        publish_port: u16,
        clock: jiff::Timestamp,
        /// The master does not know which pillar this daemon holds, so it must fetch one.
        #[serde(default)]
        wants_pillar: bool,
    },
    /// The subscription has arrived, and the daemon is present.
    Linked,
    /// Answers the `Hello` of a daemon whose id another live daemon has.
    Duplicate {
        address: String,
        same_journal: bool,
    },
    /// Answers the `Hello` of a daemon that `max_minions` has no room for.
    Full,
    /// Answers the `Hello` of a syndic that the master's options do not allow.
    NoSyndic,
    /// Asks for a sign of life now, because another daemon claims this id.
    Probe,
    /// Asks the minion to change the key of its own direction too.
    Rotate,
    Reply {
        id: u64,
        result: Result<Value, String>,
    },
}
