//! What a minion asks of its master, in either dialect, under Salt's names.

use saltire_value::Map;
use serde::{Deserialize, Serialize};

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
        query: Map,
    },
    #[serde(rename = "_register_resources")]
    RegisterResources {},
    #[serde(rename = "revoke_auth")]
    RevokeAuth {},
    #[serde(other)]
    Unknown,
}

impl Request {
    /// Whether it tells of something that has happened, which a second master may hear as well.
    pub fn only_informs(&self) -> bool {
        matches!(self, Self::Return(_) | Self::SyndicReturn { .. } | Self::Event(_))
    }

    /// Whether asking twice does no more than asking once.
    pub fn is_repeatable(&self) -> bool {
        !matches!(self, Self::Return(_) | Self::SyndicReturn { .. } | Self::Event(_))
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
