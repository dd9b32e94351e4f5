//! The commands: flags, progress and exit codes.

pub mod flags;
pub mod logging;
