//! Reading one declaration of a reactor file as something to do.

use std::time::Duration;

use saltire_config::MasterConfig;
use saltire_modules::function::{Arguments, Parameter, ParameterKind};
use saltire_protocol::Jid;
use saltire_protocol::job::Command;
use saltire_state::{Chunk, suggestion};
use saltire_target::Target;
use saltire_value::{Map, Value, args, from_value, python};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::errand::{Kind, Sent};
use crate::{runners, wheel};

/// Keys that are the declaration's own. A runner gets one only if it has a parameter of that name.
const OWN: [&str; 4] = ["name", "key", "order", "require"];
/// What Salt passes on with a job, and Saltire has nothing for. The `salt` command refuses them too.
const UNSUPPORTED: &str =
    "module_executors executor_opts start_event eauth token username password";

#[derive(Serialize, Deserialize)]
pub(super) struct Reaction {
    pub id: String,
    /// Its file and line, to put after a message.
    pub place: String,
    pub warnings: Vec<String>,
    pub action: Result<Action, String>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Action {
    Publish(Publication),
    Run(Call),
}

/// An errand that is yet to get its jid.
#[derive(Serialize, Deserialize)]
pub(super) struct Call {
    pub kind: Kind,
    pub fun: String,
    #[serde(with = "Sent")]
    pub arguments: Arguments,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Publication {
    pub command: Command,
    pub target: Target,
    pub options: Map,
    pub jid: Option<Jid>,
    pub timeout: Option<Duration>,
}

pub(super) struct Reader(runners::Context);

impl Reader {
    pub fn new(config: &MasterConfig) -> Self {
        Self(runners::Context::unwatched(config.clone()))
    }

    fn parameters(&self, kind: runners::Kind, fun: &str) -> Result<Vec<Parameter>, String> {
        // A runner may have been synced since the last event.
        self.0.python.reload();
        self.0.find(kind, fun).map(|runner| runner.parameters()).map_err(|error| {
            let is_runner = kind == runners::Kind::Runner;
            let known = if is_runner { runners::builtin() } else { wheel::builtin() };
            error.to_string() + &suggestion(fun, known.iter().map(|it| it.0))
        })
    }

    pub fn read(&self, chunk: Chunk, place: String) -> Reaction {
        let (id, kind, fun) = (chunk.id(), chunk.module().to_owned(), chunk.function().to_owned());
        let mut keys = Keys(chunk.0);
        let is_internal = |key: &str| key.starts_with("__") || matches!(key, "state" | "fun");
        keys.0.retain(|key, _| !key.as_str().is_some_and(is_internal));
        let run = |kind, arguments| Action::Run(Call { kind, fun: fun.clone(), arguments });
        let action = match &*kind {
            "local" | "cmd" => publication(&fun, &mut keys).map(Action::Publish),
            "runner" => self
                .parameters(runners::Kind::Runner, &fun)
                .and_then(|it| runner_arguments(it, &mut keys))
                .map(|it| run(Kind::Runner, it)),
            "wheel" => self
                .parameters(runners::Kind::Wheel, &fun)
                .and_then(|it| runner_arguments(it, &mut keys))
                .map(|it| run(Kind::Wheel, it)),
            "caller" => keys.caller_arguments().map(|it| run(Kind::Caller, it)),
            _ => Err(format!("'{kind}' is none of local, runner, wheel and caller")),
        };
        let unused = keys.take_given().into_iter().filter(|_| action.is_ok());
        let warn = |(key, _)| format!("`{}` is ignored, as it is by Salt", python::str(&key));
        Reaction { id, place, warnings: unused.map(warn).collect(), action }
    }
}

fn publication(fun: &str, keys: &mut Keys) -> Result<Publication, String> {
    for key in UNSUPPORTED.split_whitespace() {
        if keys.0.remove(key).is_some_and(|value| value.is_truthy()) {
            return Err(format!("Saltire does not support `{key}`"));
        }
    }
    let target = Target {
        expression: keys.take("tgt")?.ok_or("it has no `tgt`")?,
        kind: keys.take("tgt_type")?.unwrap_or_default(),
        delimiter: keys.take("delimiter")?,
    };
    let seconds = keys.take::<Value>("timeout")?.map(|it| python::str(&it));
    let timeout = seconds.map(|seconds| {
        let timeout = seconds.parse().ok().and_then(|it| Duration::try_from_secs_f64(it).ok());
        let timeout = timeout.filter(|timeout| !timeout.is_zero());
        timeout.ok_or(format!("`timeout` must be a number of seconds above 0, not {seconds}"))
    });
    let jid = keys.take("jid")?.filter(Value::is_truthy).map(|jid| python::str(&jid).parse());
    let passed = ["metadata", "master_id", "ret", "ret_config", "ret_kwargs"].into_iter();
    let options = passed.filter_map(|key| Some((key, keys.0.remove(key)?))).collect();
    let Arguments { positional, keyword: keywords } = keys.arguments()?;
    Ok(Publication {
        command: Command::single(fun, args::Arguments { positional, keywords }.into_wire()),
        target,
        options,
        jid: jid.transpose().map_err(|error| format!("`jid` is bad: {error}"))?,
        timeout: timeout.transpose()?,
    })
}

/// In the old style, a runner's arguments may also stand by name among the declaration's keys.
fn runner_arguments(parameters: Vec<Parameter>, keys: &mut Keys) -> Result<Arguments, String> {
    if keys.has("args") || keys.has("arg") && keys.has("kwarg") {
        return keys.arguments();
    }
    let Arguments { positional, keyword: given } = keys.arguments()?;
    let named = parameters.into_iter().filter(|it| it.kind == ParameterKind::Named);
    let unfilled = named.skip(positional.len()).map(|parameter| parameter.name);
    let mut keyword: Map = unfilled.filter_map(|name| Some((name, keys.0.remove(name)?))).collect();
    keyword.extend(keys.take_given());
    keyword.extend(given);
    Ok(Arguments { positional, keyword })
}

/// The keys of a declaration that nothing has taken yet.
struct Keys(Map);

impl Keys {
    fn has(&self, key: &str) -> bool {
        self.0.contains_key(key)
    }

    fn take<T: DeserializeOwned>(&mut self, key: &str) -> Result<Option<T>, String> {
        let value = self.0.remove(key).filter(|value| !value.is_null());
        value.map(from_value).transpose().map_err(|error| format!("`{key}` is bad: {error}"))
    }

    /// All that are not the declaration's own.
    fn take_given(&mut self) -> Map {
        self.0.retain(|key, _| !key.as_str().is_some_and(|key| OWN.contains(&key)));
        std::mem::take(&mut self.0)
    }

    /// Those under `args`, in the new style, or else under `arg` and `kwarg`.
    fn arguments(&mut self) -> Result<Arguments, String> {
        let Some(args) = self.0.remove("args") else {
            let (positional, keyword) = (self.take("arg")?, self.take("kwarg")?);
            return Ok(Arguments {
                positional: positional.unwrap_or_default(),
                keyword: keyword.unwrap_or_default(),
            });
        };
        let keyword = match args {
            Value::Map(keyword) => Some(keyword),
            Value::List(items) if !items.is_empty() => items.into_iter().map(named).collect(),
            _ => None,
        };
        let keyword = keyword.ok_or("`args` must be a dict, or a list of `- name: value`")?;
        Ok(Arguments { positional: Vec::new(), keyword })
    }

    /// A caller's `args` may also be a plain list.
    fn caller_arguments(&mut self) -> Result<Arguments, String> {
        let is_pair = |item: &Value| item.as_map().is_some_and(|item| item.len() == 1);
        match self.0.get("args").and_then(Value::as_list) {
            Some(items) if !items.iter().all(is_pair) => {
                let positional = self.take("args")?.unwrap_or_default();
                Ok(Arguments { positional, keyword: Map::new() })
            }
            _ => self.arguments(),
        }
    }
}

/// An item of `args`. As in Salt, a bare word is a name whose value is null.
fn named(item: Value) -> Option<(Value, Value)> {
    match item {
        Value::Map(pair) if pair.len() == 1 => pair.into_iter().next(),
        name @ Value::Str(_) => Some((name, Value::Null)),
        _ => None,
    }
}
