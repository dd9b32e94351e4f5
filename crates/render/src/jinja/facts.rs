//! The variables `grains`, `pillar` and `opts`.

use std::path::Path;

use saltire_config::{FileClient, MinionConfig};
use saltire_jinja::{Dict, Session, Value};
use saltire_value::{Map, map, python};

/// One copy of what is known of the minion. A template sees what earlier ones changed in it.
pub(super) struct Facts {
    pub grains: Dict,
    pub pillar: Dict,
    pub opts: Dict,
    /// Whether the pillar was compiled here. If so, Salt keeps its dicts ordered and hands them out.
    pub is_masterless: bool,
}

impl Facts {
    pub fn new(config: &MinionConfig, grains: &Map, pillar: &Map) -> Self {
        let is_masterless = config.file_client == FileClient::Local;
        let convert = if is_masterless { Value::ordered } else { |data: &_| Value::from(data) };
        let own = Dict::default();
        for (key, value) in pillar {
            // Only a list or a dict is refused as a key, and no template could ask for it.
            own.insert(key.into(), convert(value)).ok();
        }
        let (grains, opts) = (Dict::from(grains), Dict::from(&config.raw));
        for (name, value) in &implied_options(config) {
            opts.insert_str(python::str(name).into(), value.into());
        }
        opts.insert_str("grains".into(), Value::Dict(grains.clone()));
        opts.insert_str("pillar".into(), Value::Dict(own.clone()));
        Self { grains, pillar: own, opts, is_masterless }
    }

    pub fn define_in(&self, session: &Session) {
        let Self { grains, pillar, opts, .. } = self;
        for (name, dict) in [("grains", grains), ("pillar", pillar), ("opts", opts)] {
            session.set_global(name, Value::Dict(dict.clone()));
        }
    }
}

/// Options that templates read, and that Salt always has.
pub fn implied_options(config: &MinionConfig) -> Map {
    let program = std::env::args_os().next().unwrap_or_default();
    let program = Path::new(&program).file_name().unwrap_or_default().to_string_lossy();
    let implied = map! {
        "__cli" => &*program,
        "__role" => "minion",
        "extension_modules" => &*config.synced_modules().to_string_lossy(),
        "master_type" => "str",
        "transport" => "zeromq",
    };
    implied.into_iter().filter(|(name, _)| !config.raw.contains_key(name)).collect()
}
