pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a file did not render: the cause, then its place and the source around it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub String);
