use std::io;
use std::time::Duration;

/// Why a connection has ended.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the other end closed the connection")]
    Closed,
    #[error("nothing arrived for {} s", .0.as_secs())]
    Silent(Duration),
    #[error("the other end has left more than {0} bytes unread")]
    Stalled(usize),
    #[error("a message of {size} bytes is over the limit of {limit}")]
    TooLarge { size: u64, limit: usize },
    #[error("the other end does not speak ZeroMQ as Salt does: {0}")]
    Zmtp(String),
    #[error(transparent)]
    Protocol(#[from] saltire_protocol::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
}
