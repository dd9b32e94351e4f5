//! What a reload replaces.

use std::io;
use std::sync::Arc;

use saltire_config::MasterConfig;
use saltire_modules::files::FileServer;
use saltire_transport::lock;
use saltire_value::Map;

use crate::access::Access;
use crate::commands;
use crate::daemon::Master;
use crate::reactor::Reactor;

pub struct Current {
    pub config: Arc<MasterConfig>,
    pub access: Access,
    pub files: Arc<FileServer>,
}

impl Current {
    pub fn new(config: Arc<MasterConfig>) -> io::Result<Arc<Self>> {
        let access = Access::new(&config).map_err(io::Error::other)?;
        Ok(Arc::new(Self { files: Arc::new(FileServer::new(&config)), access, config }))
    }
}

/// Fails for whatever in the options would stop a master from starting.
pub fn check_config(config: MasterConfig) -> io::Result<()> {
    let config = Arc::new(config);
    Reactor::new(&config)?;
    Current::new(config).map(drop)
}

impl Master {
    /// Work that is under way keeps to the one that it began with.
    pub fn current(&self) -> Arc<Current> {
        Arc::clone(&lock(&self.current))
    }

    pub fn reload(&self, settings: Map) -> io::Result<()> {
        let config = Arc::new(MasterConfig::from_raw(settings).map_err(io::Error::other)?);
        let fresh = Current::new(Arc::clone(&config))?;
        // The last step that can fail.
        self.reactor.reconfigure(&config)?;
        self.pillars.reconfigure(config);
        *lock(&self.current) = fresh;
        if let Err(error) = commands::set_permissions(self) {
            tracing::error!("The socket for commands keeps its permissions: {error}");
        }
        Ok(())
    }
}
