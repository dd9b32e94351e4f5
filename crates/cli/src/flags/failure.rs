use std::fmt::Display;
use std::process::ExitCode;

use super::warn;

/// Salt's exit code for a command line that makes no sense.
const USAGE: u8 = 64;

/// Why a command stops early. `?` turns any error into one, with exit code 1.
#[derive(Debug)]
pub enum Failure {
    Error {
        message: String,
        code: u8,
    },
    Usage(String),
    /// Not a fault: the command line asked only for this text, such as the help.
    Answered(String),
}

impl Failure {
    pub fn new(message: impl Display) -> Self {
        Self::with_code(1, message)
    }

    pub fn with_code(code: u8, message: impl Display) -> Self {
        Self::Error { message: message.to_string(), code }
    }

    pub fn usage(message: impl Display) -> Self {
        Self::Usage(message.to_string())
    }

    /// Refuses the first of Salt's flags that was given, each listed with whether it was.
    pub fn refuse_unsupported(flags: &[(&str, bool)]) -> Result<(), Self> {
        match flags.iter().find(|(_, given)| *given) {
            Some((flag, _)) => Err(Self::usage(format!("Saltire does not support {flag}"))),
            None => Ok(()),
        }
    }

    pub(super) fn report(self, command: impl FnOnce() -> clap::Command) -> ExitCode {
        match self {
            Self::Error { message, code } => {
                warn(message);
                code.into()
            }
            Self::Usage(message) => {
                let mut command = command();
                let usage = command.render_usage();
                warn(format_args!("{usage}\n\n{}: error: {message}", command.get_name()));
                USAGE.into()
            }
            Self::Answered(text) => match super::printer::write_stdout(&text) {
                Ok(()) => ExitCode::SUCCESS,
                Err(failure) => failure.report(command),
            },
        }
    }
}

impl<E: std::error::Error> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::new(error)
    }
}
