//! The commands: flags, progress and exit codes.
