//! What an execution function runs in.

mod fleet;
mod pillar;
mod progress;
mod python;
mod rendering;
mod run;
mod services;

use std::any::Any;
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::{Rc, Weak};
use std::sync::Arc;

use saltire_config::{FileClient, MinionConfig};
use saltire_render::Renderer;
use saltire_value::{Map, Value};

pub use self::fleet::{Peers, Publication, Uploads};
pub use self::progress::Progress;
pub use self::services::{Events, Host, PillarQuery, Services, Supervisor, Unsupervised};
use crate::function::{Arguments, Callable, Kwargs, Registry};
use crate::python::Python;
use crate::states::State;
use crate::{Error, Result, grains};

const MAX_CALL_DEPTH: usize = 64;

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
    this: Weak<Self>,
    grains: RefCell<Option<Arc<Map>>>,
    /// Stands in for the minion's own, as in a state run.
    pillar: RefCell<Option<Arc<Map>>>,
    renderer: RefCell<Option<Rc<Renderer>>>,
    python: OnceCell<Rc<Python>>,
    memos: RefCell<Vec<Rc<dyn Any>>>,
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
    ) -> Rc<Self> {
        Rc::new_cyclic(|this| Self {
            config,
            functions,
            services,
            job,
            this: this.clone(),
            grains: grains.into(),
            pillar: RefCell::default(),
            renderer: RefCell::default(),
            python: OnceCell::new(),
            memos: RefCell::default(),
            retcode: Cell::default(),
            frame: Cell::default(),
        })
    }

    /// A fresh context for part of this job, such as a state run, with options of its own.
    pub fn derive(&self, config: Arc<MinionConfig>) -> Rc<Self> {
        let (functions, services) = (Arc::clone(&self.functions), self.services.clone());
        let grains = self.grains.borrow().clone();
        let derived = Self::new(config, functions, services, self.job.clone(), grains);
        derived.pillar.replace(self.pillar.borrow().clone());
        derived.frame.set(Frame { direct: false, ..self.frame.get() });
        derived
    }

    /// This context's one value of a type, which functions share as Salt's share `__context__`.
    pub fn memo<T: Default + 'static>(&self) -> Rc<T> {
        let known = self.memos.borrow().iter().find_map(|memo| Rc::clone(memo).downcast().ok());
        known.unwrap_or_else(|| {
            let memo = Rc::new(T::default());
            self.memos.borrow_mut().push(Rc::clone(&memo) as _);
            memo
        })
    }

    pub fn grains(&self) -> Result<Arc<Map>> {
        let known = self.grains.borrow().clone();
        known.map_or_else(|| self.collect_grains(), Ok)
    }

    /// Collects the grains afresh, and has the daemon and the master take them up.
    pub fn refresh_grains(&self) -> Result<()> {
        self.forget_pillar();
        self.services.host.grains_changed(&self.collect_grains()?)
    }

    pub(crate) fn collect_grains(&self) -> Result<Arc<Map>> {
        let grains = Arc::new(grains::collect(&self.config)?);
        self.set_grains(Arc::clone(&grains));
        Ok(grains)
    }

    pub(crate) fn set_grains(&self, grains: Arc<Map>) {
        self.grains.replace(Some(grains));
        self.renderer.take();
    }

    /// How deeply calls are nested. A context on another thread takes over its parent's count.
    pub(crate) fn depth(&self) -> usize {
        self.frame.get().depth
    }

    pub(crate) fn set_depth(&self, depth: usize) {
        self.frame.set(Frame { depth, direct: false });
    }

    pub(crate) fn states(&self) -> &'static Registry<State> {
        self.services.supervisor.states()
    }

    /// Whether there is a master to send events to.
    pub(crate) fn reaches_bus(&self) -> bool {
        self.config.file_client != FileClient::Local || self.services.events.is_on_master()
    }

    pub fn retcode(&self) -> i32 {
        self.retcode.get()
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
        self.nest(direct, &self.function(name)?, arguments)
    }

    fn nest(&self, direct: bool, function: &Callable<Self>, arguments: Arguments) -> Result<Value> {
        let outer = self.frame.get();
        if outer.depth >= MAX_CALL_DEPTH {
            let message = format!("RecursionError: calls nest over {MAX_CALL_DEPTH} deep");
            return Err(Error::Exception(message));
        }
        self.frame.set(Frame { depth: outer.depth + 1, direct });
        let result = self.invoke(function, arguments);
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
                keywords
                    .insert(format!("__pub_{}", saltire_value::python::str(name)), value.clone());
            }
        }
        keywords
    }
}
