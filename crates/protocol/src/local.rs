//! What commands on the master's host say to it, over its Unix socket.
//!
//! A connection carries one [`Request`] and its [`Reply`] frames. A frame is a 4-byte big-endian
//! length, and then msgpack.

use std::time::Duration;

use saltire_target::Target;
use saltire_value::Map;
use serde::{Deserialize, Serialize};

use crate::job::{Answer, Command};
use crate::{Jid, MinionId};

/// The socket's name in `sock_dir`.
pub const SOCKET: &str = "saltire_master.ipc";

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    /// Answered by `Published`, and then, if it asks to wait, by `Answer`s and `Done`.
    Publish(Publish),
    /// Answered by `Matched`.
    Match(Target),
    /// Key files have changed. `Done` comes when the change is in force.
    KeysChanged { rotate: bool },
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
    /// Whether the caller stays for the answers.
    pub wait: bool,
}

/// The minions that a target stands for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Matched {
    /// In the order of their ids.
    pub minions: Vec<MinionId>,
    /// Ids that the target lists, but that have no accepted key.
    pub missing: Vec<MinionId>,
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
    /// Exactly one comes for each matched or missing minion.
    Answer(Answer),
    Done,
    Refused(String),
}
