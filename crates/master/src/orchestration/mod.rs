//! The master's host as a minion of its own: what orchestration, `salt.cmd` and pillar files run in.

mod caller;
mod job;
mod minion_steps;
mod runner_steps;
mod saltutil;
mod waiting;

use std::rc::Rc;
use std::sync::{Arc, LazyLock};

use saltire_client::EventBus;
use saltire_config::MinionConfig;
use saltire_modules::function::Registry;
use saltire_modules::states::State;
use saltire_modules::{Context, Error, Events, Result, Services, Supervisor};
use saltire_protocol::Jid;
use saltire_value::{Map, Value};

pub(crate) use self::caller::Caller;
pub(crate) use self::job::Job;
use crate::runners::{self, failed, without_private_keys};

/// The execution functions of the master's host.
pub fn functions() -> Registry<Context> {
    saltire_minion::functions().with("saltutil", saltutil::functions())
}

/// The state functions of the master's host.
pub fn states() -> Registry<State> {
    let steps = [minion_steps::functions(), runner_steps::functions(), waiting::functions()];
    saltire_modules::states::builtin().with("salt", steps.concat())
}

/// A context with the master's options, id and files, for a runner that may be an `orchestration`.
pub(crate) fn host(runner: &runners::Context, orchestration: Option<&Jid>) -> Result<Rc<Context>> {
    let config = MinionConfig::of_master(runner.config.raw.clone(), &runner.config.resolve_id());
    let config = Arc::new(config.map_err(Error::during("The master's options"))?);
    let surroundings =
        Surroundings { config: Arc::clone(&config), bus: EventBus::new(&runner.config) };
    let job = Caller::job_details(runner, orchestration);
    Ok(Context::new(config, Arc::new(functions()), surroundings.services(), job, None))
}

#[derive(Clone)]
struct Surroundings {
    config: Arc<MinionConfig>,
    bus: EventBus,
}

impl Surroundings {
    fn services(self) -> Services {
        let (local, this) = (saltire_minion::local_services(&self.config), Rc::new(self));
        Services { events: Rc::clone(&this) as _, supervisor: this, ..local }
    }
}

impl Supervisor for Surroundings {
    fn states(&self) -> &'static Registry<State> {
        static STATES: LazyLock<Registry<State>> = LazyLock::new(states);
        &STATES
    }

    fn sibling(&self) -> Option<Box<dyn FnOnce() -> Services + Send>> {
        let this = self.clone();
        Some(Box::new(move || this.services()))
    }
}

impl Events for Surroundings {
    fn send_to_master(&self, tag: &str, mut load: Map) -> Result<()> {
        let data = load.remove("data").and_then(Value::into_map).unwrap_or_default();
        self.bus.fire(tag, without_private_keys(data)).map_err(failed)
    }

    fn is_on_master(&self) -> bool {
        true
    }
}

/// Whether a state run had results, and none of them, at any depth, is a failure.
pub(crate) fn has_succeeded(results: &Value) -> bool {
    let is_good = |result: &Value| match result.get("result") {
        Some(outcome) => *outcome != false.into(),
        None => result.as_map().is_none() || has_succeeded(result),
    };
    results.as_map().is_some_and(|results| !results.is_empty() && results.values().all(is_good))
}
