//! What a minion asks of its master, in either dialect, under Salt's names.

use saltire_target::Target;
use saltire_value::{Map, Value};
use serde::{Deserialize, Serialize};

use crate::Jid;
use crate::job::JobReturn;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "cmd")]
pub enum Request {
    #[serde(rename = "_return")]
    Return(JobReturn),
    /// Results from beneath a syndic. Each load has a `jid`, and under `return` a map by minion.
    #[serde(rename = "_syndic_return")]
    SyndicReturn { load: Vec<Map> },
    #[serde(rename = "_minion_event")]
    Event(MinionEvent),
    /// Also how the master learns the minion's grains.
    #[serde(rename = "_pillar")]
    Pillar(PillarRequest),
    #[serde(rename = "_serve_file")]
    ServeFile {
        #[serde(flatten)]
        file: FileName,
        loc: u64,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        gzip: Option<u32>,
    },
    #[serde(rename = "_file_hash")]
    FileHash(FileName),
    #[serde(rename = "_file_hash_and_stat")]
    FileHashAndStat(FileName),
    #[serde(rename = "_file_find")]
    FileFind(FileName),
    #[serde(rename = "_file_list")]
    FileList(Prefix),
    #[serde(rename = "_dir_list")]
    DirList(Prefix),
    #[serde(rename = "_file_list_emptydirs")]
    EmptyDirList(Prefix),
    #[serde(rename = "_symlink_list")]
    SymlinkList(Prefix),
    #[serde(rename = "_file_envs")]
    FileEnvs {},
    /// Requests that [ask about files](Self::asks_about_files). The answer is a list, which may end
    /// early: the first is always answered, and the others for as long as that is quick.
    #[serde(rename = "saltire_several")]
    Several { requests: Vec<Request> },
    #[serde(rename = "_master_opts")]
    MasterOpts {},
    #[serde(rename = "_master_tops")]
    MasterTops {
        #[serde(default)]
        opts: Map,
    },
    #[serde(rename = "_mine_get")]
    MineGet {
        #[serde(flatten)]
        target: Target,
        fun: Value,
    },
    #[serde(rename = "_mine")]
    MineStore {
        data: Map,
        /// Whether `data` replaces all that the minion has there.
        #[serde(default)]
        clear: Value,
    },
    #[serde(rename = "_mine_delete")]
    MineDelete { fun: Value },
    #[serde(rename = "_mine_flush")]
    MineFlush {},
    #[serde(rename = "_file_recv")]
    FileRecv(FilePiece),
    /// Answered with the job's `jid` and its `minions`.
    #[serde(rename = "minion_pub")]
    PeerStart(PeerJob),
    /// Answered with the results so far.
    #[serde(rename = "pub_ret")]
    PeerResults { jid: Jid },
    /// Both of those in one. Salt's master knows it, though its minion no longer asks it.
    #[serde(rename = "minion_publish")]
    PeerPublish(PeerJob),
    #[serde(rename = "minion_runner")]
    PeerRun(PeerCall),
    #[serde(rename = "_register_resources")]
    RegisterResources {},
    #[serde(rename = "revoke_auth")]
    RevokeAuth {},
    #[serde(other)]
    Unknown,
}

impl Request {
    /// In a Saltire master's answer to [`Self::ServeFile`]: the length of the whole file.
    pub const FILE_SIZE: &str = "saltire_size";

    /// Whether it only asks what the file server has, and not for a file's content.
    pub fn asks_about_files(&self) -> bool {
        matches!(
            self,
            Self::FileHash(_)
                | Self::FileFind(_)
                | Self::FileList(_)
                | Self::DirList(_)
                | Self::EmptyDirList(_)
                | Self::SymlinkList(_)
                | Self::FileEnvs {}
        )
    }

    /// Whether it tells of something that has happened, which a second master may hear as well.
    pub fn only_informs(&self) -> bool {
        matches!(self, Self::Return(_) | Self::SyndicReturn { .. } | Self::Event(_))
    }

    /// Whether asking twice does no more than asking once.
    pub fn is_repeatable(&self) -> bool {
        !matches!(
            self,
            Self::Return(_)
                | Self::SyndicReturn { .. } | Self::Event(_)
                // Salt's master appends each piece, wherever it says that it belongs.
                | Self::FileRecv(_)
                | Self::PeerStart(_)
                | Self::PeerPublish(_)
                | Self::PeerRun(_)
        )
    }

    /// Whether the master waits on other work for its answer, and so may take long.
    pub fn is_slow(&self) -> bool {
        matches!(
            self,
            Self::Pillar(_) | Self::PeerStart(_) | Self::PeerPublish(_) | Self::PeerRun(_)
        )
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FileName {
    pub path: String,
    pub saltenv: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Prefix {
    pub saltenv: String,
    #[serde(default)]
    pub prefix: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PillarRequest {
    pub grains: Map,
    /// `saltenv`, `pillarenv`, `pillar_override` and the like.
    #[serde(flatten)]
    pub options: Map,
}

impl PillarRequest {
    /// An option of our own: whether a daemon will hold this pillar, or one call will use it.
    pub const FOR_DAEMON: &str = "for_daemon";
}

/// One event under `tag`, or a batch under `events`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct MinionEvent {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tag: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub events: Option<Vec<Map>>,
    #[serde(default)]
    pub pretag: Option<String>,
    /// `data`, and whatever else the minion sent. Listeners get all of it.
    #[serde(flatten)]
    pub rest: Map,
}

/// Part of a file that a minion pushes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FilePiece {
    /// The names of its folders, and then its own.
    pub path: Vec<String>,
    /// The whole file's, when the push began.
    pub size: u64,
    pub loc: u64,
    /// Bytes, which Salt's wire turns into text if they happen to be UTF-8.
    pub data: Value,
    /// A Salt minion does not say.
    #[serde(rename = "saltire_push", default)]
    pub push: Option<Push>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Push {
    /// Tells this push from others of the same file.
    pub number: u32,
    pub ends_here: bool,
}

/// A function or a runner that a minion asks for.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PeerCall {
    pub fun: String,
    /// Words, as on a command line.
    pub arg: Vec<Value>,
    #[serde(default)]
    pub no_parse: Vec<String>,
    /// Whether the minion waits for as long as the work takes. A Salt minion asks again instead.
    #[serde(rename = "saltire_waits", default)]
    pub waits: bool,
}

/// A job that a minion asks to have published.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PeerJob {
    #[serde(flatten)]
    pub call: PeerCall,
    #[serde(flatten)]
    pub target: Target,
    /// The returner.
    #[serde(default)]
    pub ret: Value,
    /// In seconds.
    #[serde(rename = "tmo", default)]
    pub timeout: Option<f64>,
    /// `full`, for more than the bare results.
    #[serde(default)]
    pub form: Option<String>,
}

impl PeerJob {
    /// In the answer to a minion that `waits`: each result, as for [`Request::PeerResults`].
    pub const RESULTS: &str = "saltire_results";
    /// Beside them: why each of the other minions has given none.
    pub const VERDICTS: &str = "saltire_verdicts";
}
