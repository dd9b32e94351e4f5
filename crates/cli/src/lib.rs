//! The commands: flags, progress and exit codes.

pub mod flags;
