//! Who calls on the master, from inside a runner or a pillar file.

use saltire_client::Client;
use saltire_config::MasterConfig;
use saltire_modules::function::Arguments;
use saltire_modules::{Context, Error, JobDetails, Result};
use saltire_protocol::Jid;
use saltire_target::Target;
use saltire_value::{Map, Value, map};

use crate::errand::{Log, new_jid};
use crate::runners::{self, Finished, Kind, failed, fire};

/// An orchestration may run itself.
const MAX_DEPTH: i64 = 8;

pub(crate) struct Caller {
    pub config: MasterConfig,
    user: String,
    orchestration: Option<Jid>,
    depth: i64,
    /// If so, a master that is not running now is restarting.
    had_master: bool,
}

impl Caller {
    pub fn of_runner(runner: &runners::Context) -> Self {
        let (config, user) = (runner.config.clone(), runner.user.clone());
        Self { config, user, orchestration: None, depth: runner.depth, had_master: false }
    }

    /// What [`Self::of`] reads. A job's details reach every context and thread of a state run.
    pub(super) fn job_details(
        runner: &runners::Context,
        orchestration: Option<&Jid>,
    ) -> JobDetails {
        map! {
            "fun" => "runner",
            "jid" => orchestration.unwrap_or(&runner.jid),
            "user" => &runner.user,
            "orchestration_jid" => orchestration,
            "runner_depth" => runner.depth,
            "had_master" => orchestration.is_some() && reach(&runner.client()).is_ok(),
        }
    }

    pub(super) fn of(context: &Context) -> Result<Self> {
        // `salt-run --timeout` is not in the files.
        let timeout = context.config.raw.get("timeout").map(|it| ("timeout", it.clone()));
        let config = MasterConfig::load(&context.config.config_dir, timeout.into_iter().collect());
        let (config, job) = (config.map_err(Error::during("The master's options"))?, &context.job);
        Ok(Self {
            user: job.get_str("user").unwrap_or(&config.user).to_owned(),
            orchestration: job.get_str("orchestration_jid").and_then(|jid| jid.parse().ok()),
            depth: job.get("runner_depth").and_then(Value::as_int).unwrap_or(0),
            had_master: job.get("had_master").is_some_and(Value::is_truthy),
            config,
        })
    }

    pub(super) fn within(self, orchestration: Option<Jid>) -> Self {
        Self { orchestration: orchestration.or(self.orchestration), ..self }
    }

    pub(super) fn client(&self) -> Client {
        let client = Client::new(&self.config);
        if self.had_master { client.patient() } else { client }
    }

    pub(super) fn await_master(&self) -> Result<()> {
        reach(&self.client())
    }

    /// Tells the bus what an orchestration's step is about to do.
    pub(super) fn announce(&self, step: Map) {
        if let Some(jid) = &self.orchestration {
            fire(&self.config, &format!("salt/run/{jid}/args"), step);
        }
    }

    /// Calls a runner or a wheel function, under a jid of its own.
    pub(super) fn call(
        &self,
        kind: Kind,
        name: &str,
        mut arguments: Arguments,
        saltenv: &str,
    ) -> Result<Finished> {
        if self.depth >= MAX_DEPTH {
            return Err(Error::Execution(format!("Runners nest over {MAX_DEPTH} deep")));
        }
        let (config, user) = (self.config.clone(), self.user.clone());
        let mut context = runners::Context::new(config, new_jid(), user, Box::new(Log));
        context.depth = self.depth + 1;
        let parameters = context.find(kind, name)?.parameters();
        let inherited =
            map! { "saltenv" => saltenv, "orchestration_jid" => self.orchestration.as_ref() };
        for parameter in parameters.iter().skip(arguments.positional.len()) {
            if let Some(value) = inherited.get(parameter.name) {
                arguments.keyword.entry(parameter.name.into()).or_insert(value.clone());
            }
        }

        let (positional, keyword) = (arguments.positional.clone(), arguments.keyword.clone());
        let mut step = map! { "type" => kind.name(), "name" => name };
        step.extend(match kind {
            Kind::Runner => map! { "args" => positional, "kwargs" => keyword },
            Kind::Wheel => map! { "args" => keyword },
        });
        self.announce(step);
        Ok(context.execute(kind, name, arguments))
    }
}

fn reach(client: &Client) -> Result<()> {
    client.presence(&Target::list([] as [Value; 0])).map(drop).map_err(failed)
}
