use std::io;

use saltire_protocol::classic::{Refusal, SignInError};
use saltire_transport::Route;

/// Why the master could not be reached, or did not do as asked.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum LinkError {
    #[error("cannot reach the master: {0}")]
    Unreachable(String),
    #[error("lost the master at {route}: {cause}")]
    Lost { route: Route, cause: String, silent: bool },
    #[error(
        "small replies arrive from the master at {0}, but large ones do not, even in smaller \
         segments. The likely cause is a wrong MTU on the path, or a firewall that drops the ICMP \
         messages that report it"
    )]
    LargePacketsLost(String),
    #[error(transparent)]
    Refused(Refusal),
    #[error("{0}")]
    WrongFinger(String),
    #[error("cannot sign in: {0}")]
    SignIn(String),
    #[error("the first master is back")]
    FailingBack,
    /// The master did not act on the request.
    #[error("the master no longer knows this minion's session")]
    SessionExpired,
    #[error(
        "another running minion, at {address}, has this id; give each host an id and a key of its own"
    )]
    Duplicate { address: String, same_journal: bool },
    #[error("the master answered: {0}")]
    Master(String),
    #[error(
        "{subject} differs between the masters {first} and {second}, so what was begun with the \
         one cannot go on with the other. Bring their files into step, and run it again"
    )]
    MastersDiffer { subject: String, first: String, second: String },
    /// A fault on this host.
    #[error("{0}")]
    Local(String),
}

impl LinkError {
    /// For `map_err`.
    pub(crate) fn on<E: Into<saltire_transport::Error>>(route: Route) -> impl Fn(E) -> Self {
        move |error| {
            let error = error.into();
            let silent = matches!(error, saltire_transport::Error::Silent(_));
            Self::Lost { route, cause: error.to_string(), silent }
        }
    }

    /// Whether the master could not be reached, or was lost, as against having answered.
    pub fn is_outage(&self) -> bool {
        matches!(self, Self::Unreachable(_) | Self::Lost { .. })
    }

    /// Salt's exit code for a command that ends with this error.
    pub fn exit_code(&self) -> u8 {
        match self {
            Self::Refused(Refusal::Pending) => 2,
            Self::WrongFinger(_) => 42,
            Self::Refused(Refusal::Rejected) => 77,
            _ => 1,
        }
    }
}

impl From<SignInError> for LinkError {
    fn from(error: SignInError) -> Self {
        match error {
            SignInError::Refused(refusal) => Self::Refused(refusal),
            SignInError::WrongFinger { .. } => Self::WrongFinger(error.to_string()),
            _ => Self::SignIn(error.to_string()),
        }
    }
}

impl From<io::Error> for LinkError {
    fn from(error: io::Error) -> Self {
        Self::Local(error.to_string())
    }
}

impl From<LinkError> for saltire_modules::Error {
    fn from(error: LinkError) -> Self {
        Self::Execution(error.to_string())
    }
}
