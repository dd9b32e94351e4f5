//! What can be wrong with a configuration, and where.

use std::fmt;
use std::path::PathBuf;

/// Where a setting came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    File(PathBuf),
    Line(PathBuf, usize),
    CommandLine,
    /// A default, or something worked out from the host.
    Elsewhere,
}

/// A reason not to start.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{place}: {cause}")]
pub struct Error {
    pub place: Place,
    pub cause: String,
}

/// Something that the operator should know, but that does not prevent starting.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    pub place: Place,
    pub message: String,
    /// The setting has no effect, but nothing is lost by that.
    pub harmless: bool,
}

impl Place {
    pub(crate) fn error(self, cause: impl fmt::Display) -> Error {
        Error { place: self, cause: cause.to_string() }
    }

    pub(crate) fn warning(self, message: String) -> Warning {
        Warning { place: self, message, harmless: false }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(f),
            Self::Line(path, line) => write!(f, "{}:{line}", path.display()),
            Self::CommandLine => f.write_str("command line"),
            Self::Elsewhere => f.write_str("configuration"),
        }
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.place, self.message)
    }
}
