//! The commands: flags, progress and exit codes.

pub mod call;
mod children;
pub mod cp;
pub mod daemons;
pub mod flags;
pub mod key;
pub mod logging;
mod pid_file;
mod progress;
#[cfg(test)]
mod reference;
pub mod run;
pub mod salt;
mod user;
