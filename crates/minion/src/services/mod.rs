//! What functions see of the world outside: a master, or this host's stand-ins for one.

mod events;
mod files;
mod host;
mod mine;
mod peers;
mod read_ahead;
mod remote;
mod supervisor;
mod testimony;
mod uploads;

use std::rc::Rc;
use std::sync::Arc;

use saltire_config::{FileClient, MinionConfig};
use saltire_modules::Services;
use saltire_modules::files::FileServer;
use saltire_value::Map;

use self::events::Buses;
pub use self::events::{event_request, fire_start_events};
use self::host::ThisHost;
pub use self::host::{Occasion, pillar_from, pillar_request};
pub use self::remote::{Remote, Visitor};

/// Services over `remote`, or over local files if there is none. A missing `pillar` is fetched on demand.
pub fn new(
    config: &Arc<MinionConfig>,
    remote: Option<&Rc<Remote>>,
    pillar: Option<Arc<Map>>,
) -> Services {
    let remote = remote.filter(|_| config.file_client == FileClient::Remote);
    Services {
        files: match remote {
            Some(remote) => Rc::new(files::RemoteFiles::new(remote)),
            None => Rc::new(FileServer::for_job(config)),
        },
        supervisor: Rc::new(supervisor::ThisProcess {
            config: Arc::clone(config),
            remote: remote.cloned(),
        }),
        events: Rc::new(Buses { config: Arc::clone(config), remote: remote.cloned() }),
        mine: remote.map(|it| Rc::clone(it) as _),
        peers: remote.map(|it| Rc::clone(it) as _),
        uploads: remote.map(|it| Rc::clone(it) as _),
        host: Rc::new(ThisHost {
            config: Arc::clone(config),
            remote: remote.cloned(),
            pillar: pillar.into(),
        }),
    }
}
