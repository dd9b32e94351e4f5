//! What all commands share: their common flags, how a command line is read, printing and failing.
//!
//! A command is a `clap::Parser` that flattens the groups it needs, and a function for [`run`].
//! Name its fields as Salt names the options (`config_dir`, `output`), since a Saltfile does.
//! The flags of a flattened struct called `Unsupported` are refused, each by its name.

mod eauth;
mod failure;
mod groups;
mod parse;
mod printer;
mod saltfile;
mod states;

use std::process::ExitCode;

pub use eauth::{EauthFlags, is_privileged};
pub use failure::Failure;
pub use groups::{ArgumentFlags, CommonFlags, LogFlags, OutputFlags};
pub use printer::{Printer, warn};

/// Reads the command line into `Flags`, runs `command`, and reports its failure if it has one.
pub fn run<Flags: clap::Parser>(
    command: impl FnOnce(Flags) -> Result<ExitCode, Failure>,
) -> ExitCode {
    let outcome = parse::parse(std::env::args_os().collect()).and_then(command);
    outcome.unwrap_or_else(|failure| failure.report(Flags::command))
}
