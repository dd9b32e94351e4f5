//! Jobs and their results, under the field names of Salt's publishes and returns.

use saltire_target::Target;
use saltire_value::{MAX_DEPTH, Map, ShapeError, Value, from_value, map, msgpack, to_value};
use serde::{Deserialize, Serialize};

pub use crate::delivery::Verdict;
use crate::{Jid, MAX_MESSAGE, MinionId};

/// What to run. Keyword arguments are a map inside `arg`, marked `__kwarg__: true`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, try_from = "LooseCommand")]
pub enum Command {
    Single {
        fun: String,
        arg: Vec<Value>,
    },
    /// Several functions, each with its own arguments. The result is a map by function.
    Compound {
        fun: Vec<String>,
        arg: Vec<Vec<Value>>,
    },
}

#[derive(Deserialize)]
struct LooseCommand {
    fun: Value,
    #[serde(default)]
    arg: Vec<Value>,
}

impl TryFrom<LooseCommand> for Command {
    type Error = ShapeError;

    fn try_from(LooseCommand { fun, arg }: LooseCommand) -> Result<Self, ShapeError> {
        Ok(match fun {
            Value::Str(fun) => Self::Single { fun, arg },
            several => Self::Compound { fun: from_value(several)?, arg: from_value(arg)? },
        })
    }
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

    pub fn names(&self) -> Vec<&str> {
        self.calls().into_iter().map(|(name, _)| name).collect()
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

impl Job {
    /// The option by which a command asks for events about a state run's progress. Each has the
    /// option's value under the same key, and a line to show under `progress`.
    pub const PROGRESS: &str = "saltire_progress";

    /// This job with nothing that could be large.
    pub fn outline(&self) -> Self {
        let fun = self.command.names().into_iter().map(str::to_owned).collect();
        Self {
            command: Command::Compound { fun, arg: Vec::new() },
            target: Target::list([] as [Value; 0]),
            jid: self.jid.clone(),
            user: self.user.clone(),
            options: Map::new(),
        }
    }

    /// This job under Salt's field names.
    pub fn to_map(&self) -> Map {
        let mut map = map! {
            "fun" => self.command.fun(),
            "arg" => self.command.arg(),
            "tgt" => self.target.expression.clone(),
            "jid" => &self.jid,
            "ret" => "",
            "tgt_type" => to_value(&self.target.kind).unwrap_or_default(),
            "user" => &self.user,
        };
        if let Some(delimiter) = &self.target.delimiter {
            map.insert("delimiter", delimiter);
        }
        map.extend(self.options.clone());
        // Salt's minion would pass it to the function as an argument.
        map.remove(Self::PROGRESS);
        map
    }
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

/// A result, with what Salt sends along to say whose it is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct JobReturn {
    /// [`JobReturn::NEW_JID`] for a call that no master published.
    pub jid: Jid,
    #[serde(flatten)]
    pub result: Return,
    /// `fun`, `fun_args`, `user`, `metadata` and the like.
    #[serde(flatten)]
    pub details: Map,
}

impl JobReturn {
    /// Asks the master to make up a jid.
    pub const NEW_JID: &str = "req";
    /// Asks the master to announce the result and not to store it.
    pub const UNSTORED_JID: &str = "nocache";
    /// Among the details of a result that is the master's own, and so not for the masters above.
    pub const OWN: &str = "saltire_masters_own";

    pub fn new(job: &Job, result: Return) -> Self {
        let mut details = map! { "fun" => job.command.fun(), "fun_args" => job.command.arg(), "user" => &job.user };
        for echoed in ["metadata", "master_id", "schedule"] {
            if let Some(value) = job.options.get(echoed) {
                details.insert(echoed, value.clone());
            }
        }
        Self { jid: job.jid.clone(), result, details }
    }

    /// This, or else a failure that says why the result cannot be sent.
    #[must_use]
    pub fn within_limits(mut self) -> Self {
        let Return { value, retcode, success, out } = &self.result;
        let details = self.details.keys().chain(self.details.values());
        let parts = [value, retcode, success].into_iter().chain(details);
        if let Err(why) =
            check_extent(&(value, retcode, success, out, &self.details), Shape::around(parts))
        {
            self.result =
                Return::failure(format!("The job ran, but its result cannot be sent: {why}."));
            self.details.retain(|name, value| {
                name.as_str() == Some("fun") && value.as_str().is_some_and(|it| it.len() < 256)
            });
        }
        self
    }
}

/// How a job ended for one minion, as far as the one who waits for it is concerned.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    pub minion: MinionId,
    pub result: Result<Return, Verdict>,
}

/// Checks that a job or a result will still be within the limits inside any message that wraps it.
/// One that was not would be sent, refused and sent again for ever.
pub fn check_sendable(value: &Value) -> Result<(), String> {
    check_extent(value, Shape::of(value))
}

fn check_extent(content: &impl Serialize, Shape { depth, values }: Shape) -> Result<(), String> {
    const DEEPEST: usize = MAX_DEPTH - 10;
    const LARGEST: usize = MAX_MESSAGE - (1 << 20);
    const MOST: usize = msgpack::MAX_VALUES / 2;

    match msgpack::length(content).map_err(|error| error.to_string())? {
        size if size > LARGEST => {
            Err(format!("it is {size} bytes long, and the limit is {LARGEST}"))
        }
        _ if values > MOST => Err(format!("it holds {values} values, and the limit is {MOST}")),
        _ if depth > DEEPEST => Err(format!("it nests more than {DEEPEST} levels deep")),
        _ => Ok(()),
    }
}

struct Shape {
    depth: usize,
    values: usize,
}

impl Shape {
    fn of(value: &Value) -> Self {
        match value {
            Value::List(items) => Self::around(items.iter()),
            Value::Map(map) => Self::around(map.keys().chain(map.values())),
            _ => Self { depth: 0, values: 1 },
        }
    }

    fn around<'a>(parts: impl Iterator<Item = &'a Value>) -> Self {
        parts.map(Self::of).fold(Self { depth: 1, values: 1 }, |whole, part| Self {
            depth: whole.depth.max(part.depth + 1),
            values: whole.values + part.values,
        })
    }
}

#[cfg(test)]
mod tests {
    use saltire_value::list;

    use super::*;

    #[test]
    fn a_publish_keeps_its_optional_fields_and_nothing_twice() {
        let load = map! {
            "fun" => list!["test.ping", "test.echo"],
            "arg" => list![list![], list!["hi"]],
            "tgt" => "os|Debian",
            "jid" => "20240102030405000060",
            "ret" => "",
            "tgt_type" => "grain",
            "user" => "root",
            "delimiter" => "|",
            "metadata" => map! { 1 => 2 },
        };
        let job: Job = from_value(load.clone()).unwrap();
        assert_eq!(
            job.command.calls(),
            [("test.ping", &[][..]), ("test.echo", &["hi".into()][..])]
        );
        assert_eq!(job.options, map! { "ret" => "", "metadata" => map! { 1 => 2 } });
        assert_eq!(job.to_map(), load);
        assert_eq!(to_value(&job).unwrap(), load.into());
    }

    #[test]
    fn a_result_with_any_part_past_a_limit_becomes_a_failure() {
        let deep = (0..195).fold(Value::Null, |inner, _| list![inner]);
        for part in ["return", "retcode", "success", "metadata"] {
            let returned: JobReturn =
                from_value(map! { "jid" => "1", part => deep.clone() }).unwrap();
            let kept = returned.within_limits();
            assert!(kept.result.value.as_str().unwrap().contains("nests more than"), "{part}");
            assert_eq!(check_sendable(&to_value(&kept).unwrap()), Ok(()));
        }
    }

    #[test]
    fn a_value_too_deep_to_be_wrapped_is_not_sendable() {
        let nested = |depth| (0..depth).fold(Value::Null, |inner, _| list![inner]);
        assert_eq!(check_sendable(&nested(190)), Ok(()));
        assert_eq!(check_sendable(&nested(191)).unwrap_err(), "it nests more than 190 levels deep");
    }
}
