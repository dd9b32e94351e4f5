//! What a state run gets from the minion's process.

use std::rc::Rc;
use std::sync::Arc;

use saltire_config::MinionConfig;
use saltire_modules::{Result, Services, Supervisor};
use saltire_protocol::request::Request;
use saltire_value::Map;

use super::Remote;

pub struct ThisProcess {
    pub config: Arc<MinionConfig>,
    pub remote: Option<Rc<Remote>>,
}

impl ThisProcess {
    fn ask(&self, request: Request) -> Result<Option<Map>> {
        let Some(remote) = &self.remote else { return Ok(None) };
        Ok(remote.request(request)?.into_map())
    }
}

impl Supervisor for ThisProcess {
    fn master_options(&self) -> Result<Option<Map>> {
        self.ask(Request::MasterOpts {})
    }

    fn external_top(&self, opts: Map) -> Result<Map> {
        Ok(self.ask(Request::MasterTops { opts })?.unwrap_or_default())
    }

    fn sibling(&self) -> Option<Box<dyn FnOnce() -> Services + Send>> {
        let (config, remote) =
            (Arc::clone(&self.config), self.remote.as_deref().map(Remote::another));
        Some(Box::new(move || super::new(&config, remote.map(Rc::new).as_ref(), None)))
    }
}
