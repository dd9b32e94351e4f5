use saltire_value::{ShapeError, msgpack};

/// Why a peer's message was not accepted.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("malformed message: {0}")]
    Malformed(String),
    /// Most often the key has been replaced, and signing in again cures it.
    #[error("the message was not sealed with the expected key")]
    WrongKey,
    #[error("the signature is not valid")]
    BadSignature,
    #[error("the reply is not to this request")]
    WrongNonce,
    #[error("unusable RSA key: {0}")]
    BadKey(String),
    #[error("unknown algorithm {0:?}")]
    UnknownAlgorithm(String),
}

impl Error {
    pub(crate) fn malformed(what: impl ToString) -> Self {
        Self::Malformed(what.to_string())
    }
}

impl From<msgpack::Error> for Error {
    fn from(error: msgpack::Error) -> Self {
        Self::malformed(error)
    }
}

impl From<ShapeError> for Error {
    fn from(error: ShapeError) -> Self {
        Self::malformed(error)
    }
}
