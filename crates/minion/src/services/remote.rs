use std::cell::OnceCell;
use std::net::ToSocketAddrs;
use std::sync::{Arc, Mutex};

use saltire_config::{MasterType, MinionConfig};
use saltire_protocol::native::Hello;
use saltire_protocol::request::Request;
use saltire_transport::lock;
use saltire_value::{Map, Value};
use tokio::runtime::{Builder, Runtime};
use tokio::task::JoinSet;

use super::testimony::Testimony;
use crate::uplink::{Introduction, Legacy, LinkError, Masters, Uplink};

/// [`Masters`] for synchronous code. Most jobs ask a master nothing, so it costs nothing until used.
pub struct Remote {
    introduction: Visitor,
    legacy: Option<Legacy>,
    testimony: Arc<Mutex<Testimony>>,
    started: OnceCell<Result<(Arc<Masters>, Runtime), LinkError>>,
}

/// Requests that must all go to one master, as each builds on the one before.
pub(super) struct Conversation<'a> {
    remote: &'a Remote,
    master: Option<Arc<Uplink>>,
}

/// A request that is under way. Dropping it ends that.
pub(super) struct Awaited<'a> {
    runtime: &'a Runtime,
    task: JoinSet<Result<(Arc<Uplink>, Value), LinkError>>,
}

/// Whoever connects without making a link.
#[derive(Clone)]
pub struct Visitor {
    config: Arc<MinionConfig>,
    is_job: bool,
}

impl Visitor {
    pub fn call(config: Arc<MinionConfig>) -> Self {
        Self { config, is_job: false }
    }

    pub fn job(config: Arc<MinionConfig>) -> Self {
        Self { config, is_job: true }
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
        Self::new(Visitor::call(config), None, Arc::default())
    }

    pub fn for_job(config: Arc<MinionConfig>, legacy: Legacy) -> Self {
        Self::new(Visitor::job(config), Some(legacy), Arc::default())
    }

    /// One like this, with connections of its own.
    pub fn another(&self) -> Self {
        Self::new(self.introduction.clone(), self.legacy.clone(), Arc::clone(&self.testimony))
    }

    fn new(
        introduction: Visitor,
        legacy: Option<Legacy>,
        testimony: Arc<Mutex<Testimony>>,
    ) -> Self {
        Self { introduction, legacy, testimony, started: OnceCell::new() }
    }

    pub fn connect(&self) -> Result<(), LinkError> {
        let (masters, runtime) = self.started()?;
        runtime.block_on(masters.connect())
    }

    /// Asks one master: the one that was asked last, for as long as it is up.
    pub fn request(&self, request: Request) -> Result<Value, LinkError> {
        let (masters, runtime) = self.started()?;
        let is_compared = masters.all().len() > 1 && Testimony::covers(&request);
        let question = is_compared.then(|| request.clone());
        let (master, answer) = runtime.block_on(masters.request(request))?;
        question.map_or(Ok(()), |question| self.believe(&master, &question, &answer))?;
        Ok(answer)
    }

    /// The same, but it does not wait. The answer must be [believed](Self::believe) before it is used.
    pub(super) fn send(&self, request: Request) -> Result<Awaited<'_>, LinkError> {
        let (masters, runtime) = self.started()?;
        let (masters, mut task) = (Arc::clone(masters), JoinSet::new());
        task.spawn_on(async move { masters.request(request).await }, runtime.handle());
        Ok(Awaited { runtime, task })
    }

    /// Fails unless `master` agrees with all that this process has had from the others.
    pub(super) fn believe(
        &self,
        master: &Uplink,
        question: &Request,
        answer: &Value,
    ) -> Result<(), LinkError> {
        let (masters, runtime) = self.started()?;
        if masters.all().len() == 1 {
            return Ok(());
        }
        let ask = |earlier: &Request| runtime.block_on(master.request(earlier));
        lock(&self.testimony).hear(&master.name, question.clone(), answer, ask)
    }

    /// Tells every master that is up. A job of a minion that has one master at a time tells that one.
    pub fn tell_all(&self, request: Request) -> Result<Value, LinkError> {
        let Visitor { config, is_job } = &self.introduction;
        if *is_job && config.master_type == MasterType::Failover {
            return self.request(request);
        }
        let (masters, runtime) = self.started()?;
        runtime.block_on(masters.tell_all(request))
    }

    pub(super) fn config(&self) -> &MinionConfig {
        &self.introduction.config
    }

    /// With whichever master answers first.
    pub(super) fn converse(&self) -> Conversation<'_> {
        Conversation { remote: self, master: None }
    }

    /// With the master that has this name in the `master` option, or this address.
    pub(super) fn converse_with(&self, wanted: &str) -> Result<Conversation<'_>, LinkError> {
        let all = self.started()?.0.all();
        let is_named = |it: &&Arc<Uplink>| {
            let host = it.name.rsplit_once(':').map(|(host, _)| host.trim_matches(['[', ']']));
            it.name == wanted || host == Some(wanted)
        };
        let is_there = |it: &&Arc<Uplink>| {
            let mut addresses = it.name.to_socket_addrs().into_iter().flatten();
            wanted
                .parse()
                .is_ok_and(|wanted: std::net::IpAddr| addresses.any(|it| it.ip() == wanted))
        };
        let Some(master) = all.iter().find(is_named).or_else(|| all.iter().find(is_there)) else {
            let names = all.iter().map(|it| it.name.as_str()).collect::<Vec<_>>().join(", ");
            return Err(LinkError::Local(format!("'{wanted}' is none of the masters: {names}")));
        };
        Ok(Conversation { remote: self, master: Some(Arc::clone(master)) })
    }

    fn started(&self) -> Result<&(Arc<Masters>, Runtime), LinkError> {
        let start = || {
            let introduction = Arc::new(self.introduction.clone());
            let masters =
                Masters::new(&self.introduction.config, introduction, self.legacy.as_ref())?;
            // A thread of its own keeps the heartbeats going while the function works.
            let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
            Ok((Arc::new(masters), runtime))
        };
        self.started.get_or_init(start).as_ref().map_err(Clone::clone)
    }
}

impl Awaited<'_> {
    /// The answer, and whose it is.
    pub fn wait(mut self) -> Result<(Arc<Uplink>, Value), LinkError> {
        let ended = self.runtime.block_on(self.task.join_next()).and_then(Result::ok);
        ended.unwrap_or_else(|| Err(LinkError::Local("a request has failed; see the log".into())))
    }
}

impl Conversation<'_> {
    pub fn ask(&mut self, request: Request) -> Result<Value, LinkError> {
        let (masters, runtime) = self.remote.started()?;
        if let Some(master) = &self.master {
            return runtime.block_on(master.request(&request));
        }
        let (master, answer) = runtime.block_on(masters.request(request))?;
        self.master = Some(master);
        Ok(answer)
    }
}
