//! What an execution function runs in.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use saltire_config::MinionConfig;
use saltire_value::{Map, Value};

use crate::files::Files;
use crate::function::{Arguments, Registry};
use crate::{Result, grains};

/// Where events go.
pub trait Events {
    /// Fires an event on the master's bus.
    fn send_to_master(&self, tag: &str, data: Map) -> Result<()>;
}

/// The minion that a function runs for.
pub trait Host {
    fn pillar(&self) -> Result<Arc<Map>>;

    /// Tells the daemon, if one is running, and the master, that the grains have changed.
    fn grains_changed(&self, grains: &Arc<Map>) -> Result<()>;
}

/// All that lies outside this crate: a master, or local stand-ins when there is none.
pub struct Services {
    pub files: Box<dyn Files>,
    pub events: Box<dyn Events>,
    pub host: Box<dyn Host>,
}

/// The job that a call belongs to, under Salt's names: `jid`, `fun`, `arg`, `tgt`, `user` and so on.
pub type JobDetails = Map;

/// A call's result, as the master is told it.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    pub value: Value,
    pub retcode: i32,
    pub success: bool,
    pub outputter: Option<&'static str>,
}

/// One job's view of its minion.
pub struct Context {
    pub config: Arc<MinionConfig>,
    pub functions: Arc<Registry<Context>>,
    pub services: Services,
    pub job: JobDetails,
    grains: RefCell<Option<Arc<Map>>>,
    retcode: Cell<i32>,
}

impl Context {
    /// Without `grains`, they are collected when a function first asks for them.
    pub fn new(
        config: Arc<MinionConfig>,
        functions: Arc<Registry<Context>>,
        services: Services,
        job: JobDetails,
        grains: Option<Arc<Map>>,
    ) -> Self {
        Self { config, functions, services, job, grains: grains.into(), retcode: 0.into() }
    }

    pub fn grains(&self) -> Result<Arc<Map>> {
        let known = self.grains.borrow().clone();
        known.map_or_else(|| self.collect_grains(), Ok)
    }

    /// Collects the grains afresh, and has the daemon and the master take them up.
    pub fn refresh_grains(&self) -> Result<()> {
        self.services.host.grains_changed(&self.collect_grains()?)
    }

    fn collect_grains(&self) -> Result<Arc<Map>> {
        let grains = Arc::new(grains::collect(&self.config)?);
        self.grains.replace(Some(Arc::clone(&grains)));
        Ok(grains)
    }

    pub fn pillar(&self) -> Result<Arc<Map>> {
        self.services.host.pillar()
    }

    /// Sets the job's return code, as a function that ran a failing command does.
    pub fn set_retcode(&self, retcode: i32) {
        self.retcode.set(retcode);
    }

    /// Calls a function by its name.
    pub fn call(&self, name: &str, arguments: Arguments) -> Result<Value> {
        self.functions.get(name)?.call(self, arguments)
    }

    /// Runs one function of a published job. `arg` is as it came over the wire.
    pub fn run(&self, name: &str, arg: Vec<Value>) -> Outcome {
        self.retcode.set(0);
        let arguments = Arguments { positional: arg, keyword: Map::new() };
        let (value, retcode) = match self.call(name, arguments) {
            Ok(value) => (value, self.retcode.get()),
            Err(error) => (error.to_string().into(), 1),
        };
        let outputter = self.functions.get(name).ok().and_then(|function| function.outputter);
        Outcome { value, retcode, success: retcode == 0, outputter }
    }
}
