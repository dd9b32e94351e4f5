use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("The master is not running: nothing listens on {}. No job was sent.", .0.display())]
    NotRunning(PathBuf),
    #[error(
        "Authentication error: this user may not use {}. Run this as root or as the master's user.",
        .0.display()
    )]
    NotAllowed(PathBuf),
    #[error("The master is not running: there is no event bus at {}.", .0.display())]
    NoBus(PathBuf),
    #[error("The master refused: {0}")]
    Refused(String),
    #[error("The master is not responding: it said nothing for {0} s.")]
    Silent(u64),
    #[error("The connection to the master was lost: {0}")]
    Lost(#[from] io::Error),
    #[error("The master's reply makes no sense; is it another version? {0}")]
    Garbled(String),
}
