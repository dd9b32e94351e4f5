use std::fmt::Display;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a function gave no result. Salt words each kind in its own way, so they are kept apart.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("'{0}' is not available.")]
    Unknown(String),
    /// The arguments do not fit the declaration: Python's `TypeError`.
    #[error("{0}")]
    Signature(String),
    /// The caller asked for something that makes no sense: Salt's `SaltInvocationError`.
    #[error("{0}")]
    Invocation(String),
    /// The work failed: Salt's `CommandExecutionError`.
    #[error("{0}")]
    Execution(String),
}

impl Error {
    /// For `map_err`: a failure with what was being done in front of its cause.
    pub fn during<E: Display>(doing: impl Display) -> impl FnOnce(E) -> Self {
        move |cause| Self::Execution(format!("{doing}: {cause}"))
    }
}
