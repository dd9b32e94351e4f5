//! Running a function outside the daemon, as `salt-call` does.

use std::rc::Rc;
use std::sync::Arc;

use saltire_config::{FileClient, MinionConfig};
use saltire_modules::function::Registry;
use saltire_modules::{Context, JobDetails, Outcome, Services, returners};
use saltire_protocol::job::JobReturn;
use saltire_protocol::request::Request;
use saltire_value::{Map, map};

use crate::jobs::{Listing, result_of};
use crate::services::{self, Remote};
use crate::uplink::LinkError;

/// This host's files, and no master.
pub fn local_services(config: &Arc<MinionConfig>) -> Services {
    services::new(config, None, None)
}

/// A context that has only this host's files, and is no job.
pub fn standalone(
    config: MinionConfig,
    functions: Arc<Registry<Context>>,
    grains: Map,
) -> Rc<Context> {
    let config = Arc::new(config);
    let services = local_services(&config);
    Context::new(config, functions, services, JobDetails::new(), Some(Arc::new(grains)))
}

pub struct Caller {
    /// Run the function with [`Context::try_run`].
    pub context: Rc<Context>,
    remote: Option<Rc<Remote>>,
    _listing: Option<Listing>,
}

impl Caller {
    /// Signs in, unless `file_client` is local. `details` has the call's `jid`, `fun`, `pid` and `tgt`.
    /// Without `grains`, they are collected when a function first asks for them.
    pub fn new(
        config: MinionConfig,
        details: JobDetails,
        grains: Option<Map>,
    ) -> Result<Self, LinkError> {
        let config = Arc::new(config);
        let has_master = config.file_client == FileClient::Remote;
        let remote = has_master.then(|| Rc::new(Remote::for_call(Arc::clone(&config))));
        remote.as_deref().map(Remote::connect).transpose()?;

        let services = services::new(&config, remote.as_ref(), None);
        let _listing = Listing::add(&config, &details);
        let context = Context::new(
            config,
            Arc::new(crate::functions()),
            services,
            details,
            grains.map(Arc::new),
        );
        Ok(Self { context, remote, _listing })
    }

    /// Gives a result to the returners of the option `return`. `details` is as for [`Self::report`].
    pub fn give_to_returners(&self, outcome: Outcome, details: Map) {
        let names = returners::names([self.context.config.r#return.clone().into()]);
        let Outcome { value, retcode, success, outputter } = outcome;
        let jid = self.context.job.get("jid").cloned();
        let mut result = map! { "jid" => jid, "return" => value, "retcode" => retcode };
        result.extend(outputter.map(|name| ("out".into(), name.into())));
        result.extend(details);
        result.insert("success", success);
        returners::give(&self.context, &names, result);
    }

    /// Has the master, if there is one, store a result. `details` has `fun`, `fun_args` and any `metadata`.
    pub fn report(&self, outcome: Outcome, details: Map) -> Result<(), LinkError> {
        let Some(remote) = &self.remote else { return Ok(()) };
        let jid = JobReturn::NEW_JID.parse().map_err(std::io::Error::other)?;
        let result = JobReturn { jid, result: result_of(outcome), details }.within_limits();
        remote.request(Request::Return(result)).map(drop)
    }
}
