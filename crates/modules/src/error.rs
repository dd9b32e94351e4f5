use std::any::Any;
use std::fmt::Display;
use std::io;
use std::path::Path;

use saltire_value::pattern::RegexError;
use saltire_value::python;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a function gave no result. Salt words each kind in its own way, so they are kept apart.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("'{0}' is not available.")]
    Unknown(String),
    /// The Python module that should have the function did not load.
    #[error("{0}")]
    Unavailable(String),
    /// The arguments do not fit the declaration: Python's `TypeError`.
    #[error("{0}")]
    Signature(String),
    /// The caller asked for something that makes no sense: Salt's `SaltInvocationError`.
    #[error("{0}")]
    Invocation(String),
    /// The work failed: Salt's `CommandExecutionError`.
    #[error("{0}")]
    Execution(String),
    /// What Salt lets escape as a traceback. This is its last line.
    #[error("{0}")]
    Exception(String),
}

impl Error {
    /// For `map_err`: a failure with what was being done in front of its cause.
    pub fn during<E: Display>(doing: impl Display) -> impl FnOnce(E) -> Self {
        move |cause| Self::Execution(format!("{doing}: {cause}"))
    }

    /// For `map_err`: a failure on `path`, as Python words it.
    pub(crate) fn on(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Execution(os_error(&cause, path))
    }

    /// What `catch_unwind` caught.
    pub(crate) fn panicked(panic: &(dyn Any + Send)) -> Self {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or_else(|| panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Self::Exception(format!("Saltire panicked, which is a bug: {text}"))
    }

    /// The message, without the name of the class in front of an exception's.
    pub(crate) fn without_class(&self) -> String {
        match self {
            Self::Exception(line) => {
                line.split_once(": ").map_or(&**line, |(_, text)| text).to_owned()
            }
            other => other.to_string(),
        }
    }

    /// Refuses an argument that Salt would act on.
    pub fn unsupported(argument: &str) -> Self {
        Self::Invocation(format!("Saltire does not support the argument '{argument}'"))
    }
}

impl From<RegexError> for Error {
    fn from(error: RegexError) -> Self {
        Self::Execution(error.to_string())
    }
}

pub(crate) fn fail<T>(cause: impl Into<String>) -> Result<T> {
    Err(Error::Execution(cause.into()))
}

/// Warns of an argument that Salt accepts and then does nothing with.
pub(crate) fn warn_unused(argument: &str) {
    tracing::warn!("The argument '{argument}' has no effect here, and has none in Salt");
}

/// A failure on `path`, as Python words it.
pub(crate) fn os_error(error: &io::Error, path: impl AsRef<Path>) -> String {
    let path = python::repr(&path.as_ref().to_string_lossy().as_ref().into());
    format!("{}: {path}", with_errno(error))
}

/// A failure that names no file, as Python words it.
pub(crate) fn with_errno(error: &io::Error) -> String {
    let text = error.to_string();
    match (error.raw_os_error(), text.split_once(" (os error")) {
        (Some(code), Some((cause, _))) => format!("[Errno {code}] {cause}"),
        _ => text,
    }
}
