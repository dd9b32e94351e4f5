//! Jobs and their results, under the field names of Salt's publishes and returns.

use jiff::Timestamp;
use saltire_target::Target;
use saltire_value::{Map, Value};
use serde::{Deserialize, Serialize};

use crate::{Jid, MinionId};

/// What to run. Keyword arguments are a map inside `arg`, marked `__kwarg__: true`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Command {
    Single {
        fun: String,
        #[serde(default)]
        arg: Vec<Value>,
    },
    /// Several functions, each with its own arguments. The result is a map by function.
    Compound { fun: Vec<String>, arg: Vec<Vec<Value>> },
}

impl Command {
    pub fn single(fun: impl Into<String>, arg: Vec<Value>) -> Self {
        Self::Single { fun: fun.into(), arg }
    }

    /// Each function, with its arguments.
    pub fn calls(&self) -> Vec<(&str, &[Value])> {
        match self {
            Self::Single { fun, arg } => vec![(fun, arg)],
            Self::Compound { fun, arg } => {
                let arguments = |index| arg.get(index).map_or(&[][..], Vec::as_slice);
                fun.iter()
                    .enumerate()
                    .map(|(index, fun)| (fun.as_str(), arguments(index)))
                    .collect()
            }
        }
    }

    pub fn fun(&self) -> Value {
        match self {
            Self::Single { fun, .. } => fun.into(),
            Self::Compound { fun, .. } => fun.clone().into(),
        }
    }

    pub fn arg(&self) -> Value {
        match self {
            Self::Single { arg, .. } => arg.clone().into(),
            Self::Compound { arg, .. } => arg.clone().into(),
        }
    }
}

/// A job as it is stored and sent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Job {
    #[serde(flatten)]
    pub command: Command,
    #[serde(flatten)]
    pub target: Target,
    pub jid: Jid,
    #[serde(default)]
    pub user: String,
    /// Salt's optional fields: `ret`, `metadata`, `master_id` and the like.
    #[serde(flatten)]
    pub options: Map,
}

/// One minion's result for one job.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Return {
    #[serde(rename = "return", default)]
    pub value: Value,
    /// An integer; for a compound command, a map of them by function.
    #[serde(default)]
    pub retcode: Value,
    /// A boolean; for a compound command, a map of them by function.
    #[serde(default)]
    pub success: Value,
    /// The outputter that the function asks for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub out: Option<String>,
}

impl Return {
    /// A job that failed for a reason outside its function.
    pub fn failure(reason: impl Into<String>) -> Self {
        Self { value: reason.into().into(), retcode: 1.into(), success: false.into(), out: None }
    }

    /// The return code; for a compound command, the first that is not zero.
    pub fn code(&self) -> i64 {
        match &self.retcode {
            Value::Map(codes) => codes.values().filter_map(Value::as_int).find(|code| *code != 0),
            code => code.as_int(),
        }
        .unwrap_or(0)
    }
}

/// Why a minion's result is not here, and whether the job can still run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// The target lists this id, but no key is accepted for it.
    NoSuchMinion,
    /// The job was broadcast, which leaves no evidence: it may have run, or not.
    NoResponse { last_seen: Option<Timestamp> },
}

impl std::fmt::Display for Verdict {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Minion did not return. ")?;
        match self {
            Self::NoSuchMinion => f.write_str(
                "[Unknown minion]\nNo key is accepted for this id, so the job will not run.",
            ),
            Self::NoResponse { last_seen: Some(time) } => {
                write!(
                    f,
                    "[No response]\nThe job may have run. The minion was last heard at {time:.0}."
                )
            }
            Self::NoResponse { last_seen: None } => f.write_str(
                "[Not connected]\nThe minion has not been heard since the master started.",
            ),
        }
    }
}

/// How a job ended for one minion, as far as the one who waits for it is concerned.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    pub minion: MinionId,
    pub result: Result<Return, Verdict>,
}
