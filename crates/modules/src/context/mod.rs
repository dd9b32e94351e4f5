//! What an execution function runs in.

mod run;

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use saltire_config::MinionConfig;
use saltire_value::{Map, Value, python};

use crate::files::Files;
use crate::function::{Arguments, Kwargs, Registry};
use crate::{Error, Result, grains};

const MAX_CALL_DEPTH: usize = 64;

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
    frame: Cell<Frame>,
}

/// How the running function came to be called.
#[derive(Clone, Copy, Default)]
struct Frame {
    depth: usize,
    direct: bool,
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
        let (retcode, frame) = Default::default();
        Self { config, functions, services, job, grains: grains.into(), retcode, frame }
    }

    pub fn grains(&self) -> Result<Arc<Map>> {
        let known = self.grains.borrow().clone();
        known.map_or_else(|| self.collect_grains(), Ok)
    }

    /// Collects the grains afresh, and has the daemon and the master take them up.
    pub fn refresh_grains(&self) -> Result<()> {
        self.services.host.grains_changed(&self.collect_grains()?)
    }

    pub(crate) fn collect_grains(&self) -> Result<Arc<Map>> {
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

    /// Calls a function by its name, on behalf of another.
    pub fn call(&self, name: &str, arguments: Arguments) -> Result<Value> {
        self.call_as(false, name, arguments)
    }

    /// Calls a function as if our own caller had.
    pub(crate) fn delegate(&self, name: &str, arguments: Arguments) -> Result<Value> {
        self.call_as(self.is_called_directly(), name, arguments)
    }

    fn call_as(&self, direct: bool, name: &str, arguments: Arguments) -> Result<Value> {
        let function = self.functions.get(name)?;
        let outer = self.frame.get();
        if outer.depth >= MAX_CALL_DEPTH {
            let message = format!("RecursionError: calls nest over {MAX_CALL_DEPTH} deep");
            return Err(Error::Exception(message));
        }
        self.frame.set(Frame { depth: outer.depth + 1, direct });
        let result = function.call(self, arguments);
        self.frame.set(outer);
        result
    }

    /// Whether the job itself named the running function, which then trusts its arguments more.
    pub(crate) fn is_called_directly(&self) -> bool {
        self.frame.get().direct
    }

    /// Adds the job's details, as Salt does for a job's own function if it takes any keyword.
    pub(crate) fn with_job_keywords(&self, Kwargs(mut keywords): Kwargs) -> Map {
        if self.is_called_directly() {
            for (name, value) in &self.job {
                keywords.insert(format!("__pub_{}", python::str(name)), value.clone());
            }
        }
        keywords
    }
}
