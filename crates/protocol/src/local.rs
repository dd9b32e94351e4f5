//! What commands on the master's host say to it, over its Unix socket.
//!
//! A connection carries one [`Call`] and its [`Reply`] frames. A frame is a 4-byte big-endian
//! length, and then msgpack.

use std::net::IpAddr;
use std::time::Duration;

use jiff::Timestamp;
use saltire_target::Target;
use saltire_value::{Map, Value, msgpack};
use serde::{Deserialize, Serialize};

use crate::crypto::Secret;
use crate::delivery::relay::{Account, News, Receipt, Relay, Wanted};
use crate::delivery::{Absence, JournalId, State};
use crate::job::{Answer, Command, JobReturn};
use crate::{Jid, MinionId};

/// The socket's name in `sock_dir`.
pub const SOCKET: &str = "saltire_master.ipc";

/// The master says something at least this often, so that a frozen one can be told from a slow job.
pub const KEEPALIVE: Duration = Duration::from_secs(2);

pub fn frame(message: &impl Serialize) -> Result<Vec<u8>, msgpack::Error> {
    let body = msgpack::serialize(message)?;
    Ok([&u32::try_from(body.len()).unwrap_or(u32::MAX).to_be_bytes()[..], &body].concat())
}

#[derive(Serialize, Deserialize)]
pub struct Call<R = Request> {
    /// Without it, the caller is whoever owns its process.
    pub proof: Option<Proof>,
    pub request: R,
}

/// What shows that a caller is one of the users of `external_auth`.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Proof {
    Password { backend: String, username: String, password: Secret },
    Token(Secret),
}

/// Functions that run on the master's own host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Family {
    Runner,
    Wheel,
}

/// A runner or a wheel function, for a caller that may not run it in its own process.
#[derive(Debug, Serialize, Deserialize)]
pub struct Run {
    pub family: Family,
    pub fun: String,
    pub positional: Vec<Value>,
    pub keywords: Map,
    /// Whether the caller stays for the result.
    pub wait: bool,
}

/// What has come of a [`Run`].
#[derive(Debug, Serialize, Deserialize)]
pub struct Ran {
    pub value: Value,
    pub outputter: Option<String>,
    /// Not 0 if it reports a failure, as an orchestration with a failed step does.
    pub retcode: i64,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    /// Answered by `Published`, and then, if it asks to wait, by `Answer`s and `Done`.
    /// Sent again with the same `token`, it gets the same job.
    Publish {
        publish: Publish,
        token: String,
    },
    /// Answered by `Answer`s, those that have been given before included, and `Done`.
    Follow {
        jid: Jid,
        timeout: Duration,
    },
    /// Answered by `States`, once the linked minions have said where they stand.
    Cancel {
        jid: Jid,
        timeout: Duration,
    },
    Syndic(SyndicRequest),
    /// Answered by `Presence`.
    Presence(Target),
    /// Answered by `Matched`.
    Match(Target),
    /// Key files have changed. `Done` comes when the change is in force.
    KeysChanged {
        rotate: bool,
    },
    /// A runner's result, to keep as a job of the master's own. `Done` comes when it is on disk.
    Store(JobReturn),
    /// Answered by `Value`.
    Reactor(ReactorRequest),
    /// These minions' cached grains or pillars have changed. `Done` comes when that is in force.
    CacheChanged(Vec<MinionId>),
    /// Answered by `Started`, and then, if it asks to wait, by `Ran`.
    Run(Run),
    /// Answered by `Value`: a token that stands for the call's password.
    MakeToken,
}

/// What the `reactor` runners ask. A `tag` is a glob.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ReactorRequest {
    List,
    Add { tag: String, files: Vec<String> },
    Delete { tag: String },
    IsLeader,
    SetLeader(bool),
}

/// What `salt-syndic` asks of the master beneath it. The masters above go by its names for them.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SyndicRequest {
    /// Answered by `Store`.
    Attach { upstreams: Vec<String> },
    /// Answered by `Account`, or by `Done` if that will come with the news.
    Relay { upstream: String, relay: Relay },
    /// Answered by `News`, as soon as there is any.
    Fetch(Vec<Wanted>),
    /// Answered by `Done`.
    Delivered(Vec<Receipt>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Publish {
    pub command: Command,
    pub target: Target,
    /// Who asks, as `sudo_<name>`. Otherwise the owner of the calling process is recorded.
    pub sudo_user: Option<String>,
    /// Salt's optional fields: `ret`, `ret_config`, `ret_kwargs`, `metadata` and the like.
    pub options: Map,
    /// How long a minion has to answer before it is asked whether it is still at work.
    pub timeout: Duration,
    /// How long the job is held for minions that are away, if not just for `timeout`.
    pub deliver_within: Option<Duration>,
    /// Whether the caller stays for the answers.
    pub wait: bool,
}

/// The minions that a target stands for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Matched {
    /// In the order of their ids.
    pub minions: Vec<MinionId>,
    /// Ids that the target lists, but that have no accepted key. For a job that goes to syndics too,
    /// this is empty, and there may be answers for more than `minions`.
    pub missing: Vec<MinionId>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Presence {
    pub minion: MinionId,
    pub contact: Contact,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Contact {
    Linked {
        address: IpAddr,
        since: Timestamp,
    },
    /// It has no link that would show whether it is still there.
    Classic {
        address: IpAddr,
        last_heard: Timestamp,
    },
    Away(Absence),
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reply {
    /// There is no `jid` if nothing matched, and so nothing was sent.
    Published {
        jid: Option<Jid>,
        matched: Matched,
    },
    Matched(Matched),
    Presence {
        minions: Vec<Presence>,
        missing: Vec<MinionId>,
    },
    States(Vec<(MinionId, State)>),
    Store(JournalId),
    Account(Account),
    News(Vec<(Receipt, News)>),
    Value(Value),
    Started(Jid),
    Ran(Result<Ran, String>),
    /// The master is at work, and has nothing to say yet.
    Waiting,
    /// Exactly one comes for each minion.
    Answer(Answer),
    Done,
    Refused(String),
}
