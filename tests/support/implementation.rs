use std::fmt;
use std::path::{Path, PathBuf};

use super::{skip, venv};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Implementation {
    Saltire,
    /// A release of real Salt, such as `3007.16`.
    Salt(&'static str),
}

impl Implementation {
    pub const REFERENCE: Self = Self::Salt("3008.4");

    /// Where one of its commands is, such as `salt-call`.
    pub fn path(self, command: &str) -> PathBuf {
        match self {
            Self::Saltire => Path::new(env!("CARGO_BIN_EXE_salt")).with_file_name(command),
            Self::Salt(version) => venv::ensure(version).unwrap().join("bin").join(command),
        }
    }
}

impl fmt::Display for Implementation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Saltire => f.write_str("Saltire"),
            Self::Salt(version) => write!(f, "Salt {version}"),
        }
    }
}

/// Installs these if need be. If one cannot be had, the test is [`skip`]ped and must return.
#[must_use]
#[track_caller]
pub fn available(implementations: &[Implementation]) -> bool {
    for implementation in implementations {
        if let Implementation::Salt(version) = implementation
            && let Err(reason) = venv::ensure(version)
        {
            skip(&format!("{implementation} could not be installed: {reason}"));
            return false;
        }
    }
    true
}
