//! What a child that compiles pillars does.

use std::io;
use std::rc::Rc;
use std::sync::Arc;

use saltire_config::{MasterConfig, MinionConfig};
use saltire_modules::function::Registry;
use saltire_modules::{Context, Error, PillarQuery};
use saltire_protocol::MinionId;
use saltire_value::Map;
use serde::{Deserialize, Serialize};

use crate::child::Pipes;

#[derive(Serialize, Deserialize)]
pub(super) struct Task {
    pub minion: MinionId,
    pub grains: Map,
    pub saltenv: Option<String>,
    pub pillarenv: Option<String>,
    pub on_demand: Map,
}

pub(super) type Reply = Result<Map, String>;

pub fn serve(config: &MasterConfig, pipes: Pipes) -> io::Result<()> {
    let functions = Arc::new(crate::orchestration::functions());
    pipes.serve(|Task { minion, grains, saltenv, pillarenv, on_demand }| -> Reply {
        // With its overrides, a minion could choose which data an external pillar gives it.
        let query = PillarQuery { saltenv, pillarenv, on_demand, overrides: Map::new() };
        context_for(&config.raw, minion.as_str(), grains, &functions)
            .and_then(|context| context.compile_pillar(&query, Arc::default()))
            .map_err(|error| error.to_string())
    })
}

/// What a pillar's templates run in: this host, with the master's `settings` and a minion's id and grains.
pub fn context_for(
    settings: &Map,
    id: &str,
    grains: Map,
    functions: &Arc<Registry<Context>>,
) -> saltire_modules::Result<Rc<Context>> {
    let config = MinionConfig::on_master(settings.clone(), id);
    let config = config.map_err(Error::during("The options for pillar templates"))?;
    Ok(saltire_minion::standalone(config, Arc::clone(functions), grains))
}
