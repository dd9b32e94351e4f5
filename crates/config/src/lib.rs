//! Salt's configuration files, read into typed options.

use std::path::PathBuf;

pub struct MasterConfig {
    pub sock_dir: PathBuf,
}

pub struct MinionConfig {
    pub id: String,
    pub cachedir: PathBuf,
}
