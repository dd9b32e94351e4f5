//! `salt-syndic` has no file of its own. It reads the master's and the minion's.

use std::path::Path;

use saltire_value::Map;

use crate::{Error, MasterConfig, MasterType, MinionConfig, Place, SyndicFailover};

pub struct SyndicConfig {
    /// The master on this host, with the syndic's account, log and pid file in place of its own.
    pub local: MasterConfig,
    /// The syndic as the masters above it see it: a minion, with the id and key of this host's.
    pub upward: MinionConfig,
}

impl SyndicConfig {
    /// `overrides`, from flags, are for the master's file.
    pub fn load(config_dir: &Path, overrides: Map) -> Result<Self, Error> {
        let mut local = MasterConfig::load(config_dir, overrides)?;
        if local.syndic_master.is_empty() {
            let cause = "syndic_master: a syndic needs the name of the master above it";
            return Err(Place::File(local.conf_file.clone()).error(cause));
        }
        local.common.pidfile = local.syndic_pidfile.clone();
        local.common.log_file = local.syndic_log_file.clone();
        local.common.user = local.syndic_user.clone().unwrap_or_else(|| local.user.clone());

        let mut upward = MinionConfig::load(config_dir, Map::new())?;
        upward.master = local.syndic_master.clone();
        upward.master_port = local.syndic_master_port.unwrap_or(upward.master_port);
        upward.master_finger = upward.syndic_finger.clone().or(local.syndic_finger.clone());
        upward.random_master = local.syndic_failover == SyndicFailover::Random;
        // The rest describes the minion's own masters.
        (upward.master_type, upward.publish_port) = (MasterType::Str, None);
        (upward.master_shuffle, upward.master_failback) = (false, false);
        Ok(Self { local, upward })
    }
}
