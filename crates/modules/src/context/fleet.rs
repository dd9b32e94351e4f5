//! What a minion can have its master do for it.

use std::io::Read;
use std::time::Duration;

use saltire_target::Target;
use saltire_value::{Map, Value};

use crate::Result;

/// The other minions, and the master's runners.
pub trait Peers {
    /// For each minion that answers in time, its result under `ret`. `None` if no minion matched.
    fn publish(&self, job: Publication) -> Result<Option<Map>>;

    fn run(&self, runner: String, words: Vec<Value>) -> Result<Value>;
}

pub struct Publication {
    pub target: Target,
    pub function: String,
    /// The arguments, as on a command line.
    pub words: Vec<Value>,
    pub returner: String,
    pub timeout: Duration,
    /// The master to ask, if not just any.
    pub master: Option<String>,
}

/// Where pushed files go.
pub trait Uploads {
    /// `path` has the names of the copy's folders, and then its own. `size` is what is expected.
    fn upload(&self, path: Vec<String>, size: u64, content: &mut dyn Read) -> Result<()>;
}
