use saltire_value::pattern::RegexError;
use saltire_value::traverse::PatternError;

/// Why a target cannot be matched.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("this kind of target cannot be a {0}")]
    WrongType(&'static str),
    #[error(transparent)]
    Regex(#[from] RegexError),
    #[error("bad target '{word}': {cause}")]
    Data { word: String, cause: PatternError },
    #[error("bad target '{word}': {cause}")]
    Word { word: String, cause: &'static str },
    #[error("the compound target is empty")]
    Empty,
    #[error("the compound target is too long or nests too deeply")]
    TooLarge,
    #[error("there is no nodegroup '{0}'")]
    UnknownNodegroup(String),
    #[error("the nodegroup '{0}' contains itself")]
    CyclicNodegroup(String),
    #[error("the nodegroup '{0}' is neither text nor a list")]
    BadNodegroup(String),
}

impl Error {
    pub(crate) fn word(word: &str, cause: &'static str) -> Self {
        Self::Word { word: word.to_owned(), cause }
    }
}
