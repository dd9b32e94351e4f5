//! What a runner or a wheel function runs in.

use std::cell::{Cell, OnceCell};
use std::io;
use std::rc::Rc;

use jiff::Timestamp;
use saltire_client::{Client, EventBus};
use saltire_config::MasterConfig;
use saltire_modules::function::Arguments;
use saltire_modules::python::Python;
use saltire_modules::{Error, Result};
use saltire_protocol::Jid;
use saltire_protocol::event::Event;
use saltire_protocol::job::{Answer, Command, JobReturn, Return};
use saltire_target::{Target, TargetKind};
use saltire_value::{Map, Value, map};

use crate::errand::{Log, new_jid};
use crate::keys::KeyAdmin;
use crate::orchestration::has_succeeded;

/// Where a runner speaks while it runs.
pub trait Console {
    fn line(&self, text: &str) -> io::Result<()>;

    fn show(&self, data: &Value, outputter: Option<&str>);
}

pub struct Context {
    pub config: MasterConfig,
    pub jid: Jid,
    /// Who asks.
    pub user: String,
    pub console: Box<dyn Console>,
    /// Whether the caller has only been granted this runner.
    pub(crate) is_granted: bool,
    /// How many runners this one is inside.
    pub(crate) depth: i64,
    /// For a function that has failed, and yet has a result to show.
    pub(crate) retcode: Cell<i64>,
    /// Runs the site's own code.
    pub(crate) python: Python,
    /// The master's host as a minion, once that code has called on it.
    pub(super) host: OnceCell<Rc<saltire_modules::Context>>,
}

/// A function's result, and the outputter that it asks for.
pub struct Outcome {
    pub value: Value,
    pub outputter: Option<String>,
    pub retcode: i64,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Runner,
    Wheel,
}

impl Kind {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Runner => "runner",
            Self::Wheel => "wheel",
        }
    }

    fn tag(self, jid: &Jid, suffix: &str) -> String {
        match self {
            Self::Runner => format!("salt/run/{jid}/{suffix}"),
            Self::Wheel => format!("salt/wheel/{jid}/{suffix}"),
        }
    }
}

/// A call that has ended.
pub(crate) struct Finished {
    /// The data of its `ret` event: `fun`, `jid`, `user`, `fun_args`, `return` and `success`.
    pub record: Map,
    pub result: Result<Value>,
    pub retcode: i64,
}

impl Context {
    pub fn new(config: MasterConfig, jid: Jid, user: String, console: Box<dyn Console>) -> Self {
        let (python, (retcode, host)) = (Python::new(&config), Default::default());
        Self { config, jid, user, console, is_granted: false, depth: 0, retcode, python, host }
    }

    /// For what the master does of its own accord.
    pub(crate) fn unwatched(config: MasterConfig) -> Self {
        let user = config.user.clone();
        Self::new(config, new_jid(), user, Box::new(Log))
    }

    /// Runs one runner, between its `new` and `ret` events, and has the master store its result.
    pub fn run(&self, name: &str, arguments: Arguments) -> Result<Outcome> {
        self.execute(Kind::Runner, name, arguments).outcome()
    }

    /// Runs one wheel function, between its `new` and `ret` events.
    pub fn run_wheel(&self, name: &str, arguments: Arguments) -> Result<Outcome> {
        self.execute(Kind::Wheel, name, arguments).outcome()
    }

    pub(crate) fn execute(&self, kind: Kind, name: &str, arguments: Arguments) -> Finished {
        let mut fun_args = arguments.positional.clone();
        if !arguments.keyword.is_empty() {
            fun_args.push(arguments.keyword.clone().into());
        }
        let call = map! {
            "fun" => format!("{}.{name}", kind.name()),
            "jid" => &self.jid,
            "user" => &self.user,
            "fun_args" => fun_args,
        };
        let mut record = Event::new("", call, Timestamp::now()).data;
        let mut has_master = false;
        let result = self.find(kind, name).and_then(|function| {
            has_master = fire(&self.config, &kind.tag(&self.jid, "new"), record.clone());
            self.invoke(&function, arguments)
        });
        let retcode = match (&result, self.retcode.take()) {
            (Err(_), _) => 1,
            (Ok(value), 0) => value.get("retcode").and_then(Value::as_int).unwrap_or(0),
            (Ok(_), retcode) => retcode,
        };
        record.extend(match &result {
            Ok(value) => map! { "return" => value.clone(), "success" => retcode == 0 },
            Err(error) => {
                map! { "return" => error.to_string(), "success" => false, "retcode" => retcode }
            }
        });
        // The results of `jobs` are those of other jobs, and each listing would hold the last.
        let is_kept = kind == Kind::Runner && !name.starts_with("jobs.");
        if is_kept && has_master && self.config.runner_returns {
            self.store(&record, retcode);
        }
        fire(&self.config, &kind.tag(&self.jid, "ret"), record.clone());
        Finished { record, result, retcode }
    }

    fn store(&self, record: &Map, retcode: i64) {
        let (value, success) = (record.clone().into(), (retcode == 0).into());
        let result = Return { value, retcode: retcode.into(), success, out: None };
        let details = map! { "fun" => record.get("fun").cloned(), "user" => &self.user };
        let returned = JobReturn { jid: self.jid.clone(), result, details }.within_limits();
        match self.client().store(returned) {
            Ok(()) | Err(saltire_client::Error::SaltMaster(_)) => {}
            Err(error) => tracing::warn!("The result of {} was not stored. {error}", self.jid),
        }
    }

    pub(crate) fn keys(&self) -> KeyAdmin<'_> {
        KeyAdmin::new(&self.config, &self.user, format!("job {}", self.jid))
    }

    pub(crate) fn client(&self) -> Client {
        Client::new(&self.config)
    }

    /// Fails the runner unless `results`, of states by host, are all good.
    pub(super) fn judge_states(&self, results: &Map) {
        self.retcode.set((!results.values().all(has_succeeded)).into());
    }

    /// Runs a job on every minion.
    pub(super) fn ask_all(&self, command: Command) -> Result<Vec<Answer>> {
        let job = saltire_client::request(
            command,
            Target::new(TargetKind::Glob, "*"),
            self.config.timeout,
        );
        self.client().gather(job).map_err(failed)
    }

    /// Tells the console and the bus how far the runner has got, if that is `wanted`.
    pub(super) fn progress(&self, wanted: bool, message: impl Into<String>) {
        if wanted {
            self.announce("progress", map! { "message" => message.into() });
        }
    }

    /// Fires one of this run's own events, and shows it.
    pub(super) fn announce(&self, suffix: &str, data: Map) {
        fire(&self.config, &Kind::Runner.tag(&self.jid, suffix), data.clone());
        let event = Event::new(suffix, data, Timestamp::now()).data;
        self.console.show(&map! { "suffix" => suffix, "event" => event }.into(), None);
    }

    pub(super) fn fire_progress(&self, data: Map) {
        fire(&self.config, &Kind::Runner.tag(&self.jid, "progress"), data);
    }
}

/// Fires an event about a call, and says whether a master took it. Many runners work without one.
pub(crate) fn fire(config: &MasterConfig, tag: &str, data: Map) -> bool {
    match EventBus::new(config).fire(tag, without_private_keys(data)) {
        Ok(()) => return true,
        Err(saltire_client::Error::NoBus(_)) => {}
        Err(error) => tracing::warn!("The event {tag} was not fired. {error}"),
    }
    false
}

/// What `key.gen` returns travels on in the results of all that called it.
pub(crate) fn without_private_keys(data: Map) -> Map {
    let hide = |value: Value| match value.as_str() {
        Some(text) if text.contains("PRIVATE KEY-----") => value.masked(),
        _ => value,
    };
    data.into_iter().map(|(key, value)| (key, value.map_scalars(&hide))).collect()
}

impl Finished {
    /// Undoes [`with_outputter`].
    fn outcome(self) -> Result<Outcome> {
        let value = self.result?;
        let outputter = value.get("outputter").and_then(Value::as_str).map(str::to_owned);
        let value = match value {
            Value::Map(mut map)
                if outputter.is_some() && map.len() == 2 && map.contains_key("data") =>
            {
                map.remove("data").unwrap_or_default()
            }
            value => value,
        };
        Ok(Outcome { value, outputter, retcode: self.retcode })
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
pub(crate) fn failed(cause: impl ToString) -> Error {
    Error::Execution(cause.to_string())
}
