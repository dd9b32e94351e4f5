//! What a runner runs in.

use std::io;

use jiff::Timestamp;
use saltire_client::{Client, EventBus};
use saltire_config::MasterConfig;
use saltire_modules::function::{Arguments, Registry};
use saltire_modules::{Error, Result};
use saltire_protocol::Jid;
use saltire_protocol::event::Event;
use saltire_protocol::job::{Answer, Command};
use saltire_target::{Target, TargetKind};
use saltire_value::{Map, Value, map};

/// Where a runner speaks while it runs.
pub trait Console {
    fn line(&self, text: &str) -> io::Result<()>;

    fn progress(&self, event: Map);
}

pub struct Context {
    pub config: MasterConfig,
    pub jid: Jid,
    /// Who asks.
    pub user: String,
    pub console: Box<dyn Console>,
}

/// A runner's result, and the outputter that it asks for.
pub struct Outcome {
    pub value: Value,
    pub outputter: Option<String>,
}

impl Context {
    /// Runs one runner, between its `new` and `ret` events.
    pub fn run(
        &self,
        runners: &Registry<Self>,
        name: &str,
        arguments: Arguments,
    ) -> Result<Outcome> {
        let mut fun_args = arguments.positional.clone();
        if !arguments.keyword.is_empty() {
            fun_args.push(arguments.keyword.clone().into());
        }
        let mut data = map! {
            "fun" => format!("runner.{name}"),
            "jid" => &self.jid,
            "user" => &self.user,
            "fun_args" => fun_args,
        };
        let result = runners.get(name).and_then(|runner| {
            self.fire("new", data.clone());
            runner.call(self, arguments)
        });
        data.extend(match &result {
            Ok(value) => map! { "return" => value.clone(), "success" => true },
            Err(error) => {
                map! { "return" => error.to_string(), "success" => false, "retcode" => 1 }
            }
        });
        self.fire("ret", data);
        result.map(Outcome::of)
    }

    pub(super) fn client(&self) -> Client {
        Client::new(&self.config)
    }

    /// Runs a function on every minion.
    pub(super) fn ask_all(&self, function: &str) -> Result<Vec<Answer>> {
        let (command, all) =
            (Command::single(function, Vec::new()), Target::new(TargetKind::Glob, "*"));
        let job = saltire_client::request(command, all, self.config.timeout);
        self.client().gather(job).map_err(failed)
    }

    /// Tells the console and the bus how far the runner has got, if that is `wanted`.
    pub(super) fn progress(&self, wanted: bool, message: impl Into<String>) {
        if wanted {
            let data = map! { "message" => message.into() };
            self.fire("progress", data.clone());
            self.console.progress(Event::new("progress", data, Timestamp::now()).data);
        }
    }

    fn fire(&self, suffix: &str, data: Map) {
        let tag = format!("salt/run/{}/{suffix}", self.jid);
        match EventBus::new(&self.config).fire(&tag, data) {
            // Many runners work without a master.
            Ok(()) | Err(saltire_client::Error::NoBus(_)) => {}
            Err(error) => tracing::warn!("The event {tag} was not fired. {error}"),
        }
    }
}

impl Outcome {
    /// Undoes [`with_outputter`].
    fn of(value: Value) -> Self {
        match (value.get("outputter").and_then(Value::as_str).map(str::to_owned), value) {
            (outputter @ Some(_), Value::Map(mut map))
                if map.len() == 2 && map.contains_key("data") =>
            {
                Self { value: map.remove("data").unwrap_or_default(), outputter }
            }
            (_, value) => Self { value, outputter: None },
        }
    }
}

/// Salt's way for a runner to ask for an outputter.
pub(super) fn with_outputter(data: impl Into<Value>, outputter: Option<String>) -> Value {
    match outputter {
        Some(outputter) => map! { "outputter" => outputter, "data" => data.into() }.into(),
        None => data.into(),
    }
}

/// For `map_err`, with an error that says all that there is to say.
pub(super) fn failed(cause: impl ToString) -> Error {
    Error::Execution(cause.to_string())
}
