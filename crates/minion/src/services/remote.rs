use std::cell::OnceCell;
use std::sync::Arc;

use saltire_config::MinionConfig;
use saltire_protocol::native::Hello;
use saltire_protocol::request::Request;
use saltire_value::{Map, Value};
use tokio::runtime::{Builder, Runtime};

use crate::uplink::{Heirloom, Introduction, LinkError, Session, Uplink};

/// An [`Uplink`] for synchronous code. Most jobs ask the master nothing, so it costs nothing until used.
pub struct Remote {
    introduction: Visitor,
    heirloom: Option<Heirloom>,
    started: OnceCell<Result<(Uplink, Runtime), LinkError>>,
}

/// Any process but the daemon.
#[derive(Clone)]
pub struct Visitor {
    config: Arc<MinionConfig>,
    is_job: bool,
}

impl Visitor {
    pub fn call(config: Arc<MinionConfig>) -> Self {
        Self { config, is_job: false }
    }
}

impl Introduction for Visitor {
    fn hello(&self) -> Hello {
        if self.is_job { Hello::Job } else { Hello::Call }
    }

    fn grains(&self) -> Result<Arc<Map>, LinkError> {
        let grains = saltire_modules::grains::collect(&self.config);
        grains.map(Arc::new).map_err(|error| LinkError::Local(error.to_string()))
    }
}

impl Remote {
    pub fn for_call(config: Arc<MinionConfig>) -> Self {
        Self { introduction: Visitor::call(config), heirloom: None, started: OnceCell::new() }
    }

    pub fn for_job(config: Arc<MinionConfig>, heirloom: Option<Heirloom>) -> Self {
        Self { introduction: Visitor { config, is_job: true }, heirloom, started: OnceCell::new() }
    }

    /// One like this, with a connection of its own.
    pub fn another(&self) -> Self {
        let (introduction, heirloom) = (self.introduction.clone(), self.heirloom.clone());
        Self { introduction, heirloom, started: OnceCell::new() }
    }

    pub fn connect(&self) -> Result<Session, LinkError> {
        let (uplink, runtime) = self.started()?;
        runtime.block_on(uplink.persist())
    }

    pub fn request(&self, request: Request) -> Result<Value, LinkError> {
        let (uplink, runtime) = self.started()?;
        runtime.block_on(uplink.request(request))
    }

    fn started(&self) -> Result<&(Uplink, Runtime), LinkError> {
        let start = || {
            let config = Arc::clone(&self.introduction.config);
            let uplink = Uplink::new(config, self.introduction.clone(), self.heirloom.as_ref())?;
            // A thread of its own keeps the heartbeats going while the function works.
            Ok((uplink, Builder::new_multi_thread().worker_threads(1).enable_all().build()?))
        };
        self.started.get_or_init(start).as_ref().map_err(Clone::clone)
    }
}
