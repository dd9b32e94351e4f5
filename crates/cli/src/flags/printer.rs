use std::fmt::Display;
use std::io::{self, Write};

use super::Failure;

pub(super) fn write_stdout(text: &str) -> Result<(), Failure> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        // The reader has seen enough, as `head` does. The work goes on, and sets the exit code.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.map_err(|error| Failure::new(format!("Cannot write to stdout: {error}"))),
    }
}

/// Writes a line on stderr. Unlike `eprintln!`, it does not panic if that is closed.
pub fn warn(message: impl Display) {
    io::stderr().write_all(format!("{message}\n").as_bytes()).ok();
}
