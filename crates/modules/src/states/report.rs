use saltire_value::{Map, Value, map};

use crate::{Error, Result};

/// What a state did, or in a dry run would do.
#[derive(Clone, Debug, PartialEq)]
pub struct Report {
    /// `None` if a dry run found something to do.
    pub result: Option<bool>,
    pub comment: String,
    pub changes: Map,
    /// More entries, such as `warnings`, or a `name` other than the declared one.
    pub extra: Map,
}

impl Report {
    pub fn new(result: Option<bool>, comment: impl Into<String>) -> Self {
        Self { result, comment: comment.into(), changes: Map::new(), extra: Map::new() }
    }

    pub fn success(comment: impl Into<String>) -> Self {
        Self::new(Some(true), comment)
    }

    pub fn failure(comment: impl Into<String>) -> Self {
        Self::new(Some(false), comment)
    }

    pub fn pending(comment: impl Into<String>) -> Self {
        Self::new(None, comment)
    }

    /// Turns a failure into the report of one.
    pub(crate) fn settle(outcome: Result<Self>) -> Result<Self> {
        match outcome {
            Err(Error::Execution(cause) | Error::Invocation(cause)) => Ok(Self::failure(cause)),
            other => other,
        }
    }

    #[must_use]
    pub fn with_changes(self, changes: Map) -> Self {
        Self { changes, ..self }
    }

    #[must_use]
    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.extra.insert(key, value);
        self
    }
}

impl From<Report> for Value {
    fn from(Report { result, comment, changes, extra }: Report) -> Self {
        let mut all = map! { "changes" => changes, "result" => result, "comment" => comment };
        all.extend(extra);
        all.into()
    }
}
