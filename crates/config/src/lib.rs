//! Salt's configuration files, read into typed options.
//!
//! Each option is declared once, in the table of [`CommonConfig`], [`MasterConfig`] or
//! [`MinionConfig`]. The struct, its parser and the reference page all derive from that line.

mod address;
mod choices;
mod common;
pub mod disk;
mod engines;
pub mod environment;
mod files;
pub mod git;
pub mod host;
mod identity;
mod master;
mod minion;
mod paths;
mod problem;
mod reader;
#[cfg(test)]
mod reference;
mod reload;
pub mod sdb;
mod settings;
pub mod survey;
mod syndic;
mod table;
#[cfg(test)]
mod tests;
mod text;
mod unsupported;

pub use address::MasterAddress;
pub use choices::{
    Backend, EncryptionAlgorithm, EventBusFraming, FileClient, HashType, LogLevel, MasterType,
    PillarCacheBackend, PillarMerging, RefType, SigningAlgorithm, StartupStates, SyndicFailover,
    TopMerging,
};
pub use common::{CommonConfig, FileRoots};
pub use engines::Engine;
pub use files::default_config_dir;
pub use identity::RemoveDomain;
pub use master::MasterConfig;
pub use minion::MinionConfig;
pub use paths::glob;
pub use problem::{Error, Place, Warning};
pub use syndic::SyndicConfig;
pub use text::{TextError, decode_text};

/// Which daemon's configuration is being read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Role {
    Master,
    Minion,
}

impl Role {
    fn name(self) -> &'static str {
        match self {
            Self::Master => "master",
            Self::Minion => "minion",
        }
    }

    fn other(self) -> Self {
        match self {
            Self::Master => Self::Minion,
            Self::Minion => Self::Master,
        }
    }

    /// Every option that this role honours.
    fn options(self) -> impl Iterator<Item = &'static table::Declaration> {
        CommonConfig::OPTIONS.iter().chain(match self {
            Self::Master => MasterConfig::OPTIONS,
            Self::Minion => MinionConfig::OPTIONS,
        })
    }

    fn honours(self, key: &str) -> bool {
        self.options().any(|option| option.key == key)
    }
}
