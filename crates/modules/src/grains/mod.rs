//! Facts about the host.

use saltire_config::MinionConfig;
use saltire_value::{Map, map};

use crate::Result;

pub fn collect(config: &MinionConfig) -> Result<Map> {
    Ok(map! { "id" => &config.id })
}
