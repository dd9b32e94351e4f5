//! Compiling a minion's pillar: the top files say which files it gets, and their data is merged.
//!
//! The [`Renderer`] that is given reads the pillar's own tree, and its options name the environments.

mod files;
mod top;

use saltire_config::{CommonConfig, PillarMerging};
use saltire_value::merge::{self, Lists};
use saltire_value::{Map, Value};

pub use self::top::Top;
use crate::Renderer;

/// The key under which a pillar lists why it is incomplete.
pub const ERRORS: &str = "_errors";

/// What the files that did render hold, with the failures of the rest under [`ERRORS`].
pub fn compile(renderer: &Renderer, mut top: Top) -> Map {
    let (mut pillar, mut errors) = (Map::new(), Vec::new());
    for (saltenv, names) in top.matches(renderer) {
        let mut environment = files::Environment::new(renderer, &saltenv, &top, &mut errors);
        environment.merge_into(&mut pillar, &names);
    }
    errors.append(&mut top.errors);
    if !errors.is_empty() {
        pillar.insert(ERRORS, errors.into_iter().map(Value::from).collect::<Value>());
    }
    pillar
}

/// Takes out what stands under [`ERRORS`], so that no merge can replace it.
pub fn take_errors(pillar: &mut Map) -> Vec<Value> {
    match pillar.remove(ERRORS) {
        Some(Value::List(errors)) => errors,
        other => other.into_iter().filter(Value::is_truthy).collect(),
    }
}

/// Merges `later` over `pillar`, as `pillar_source_merging_strategy` says.
pub fn merge(config: &CommonConfig, pillar: &mut Map, later: Map) {
    match config.pillar_source_merging_strategy {
        // Only what the yamlex renderer has marked is aggregated.
        PillarMerging::Overwrite | PillarMerging::Aggregate => pillar.extend(later),
        PillarMerging::Smart | PillarMerging::Recurse if config.pillar_merge_lists => {
            merge::update(pillar, later, Lists::Merge);
        }
        _ => merge::update(pillar, later, Lists::Replace),
    }
}

/// `overrides` win, and their keys and list items come first.
pub fn with_overrides(config: &CommonConfig, pillar: Map, overrides: &Map) -> Map {
    if overrides.is_empty() {
        return pillar;
    }
    let mut result = overrides.clone();
    merge(config, &mut result, pillar);
    merge(config, &mut result, overrides.clone());
    result
}

/// The environments whose top files are read.
pub fn top_environments(config: &CommonConfig, saltenv: Option<&str>) -> Vec<String> {
    let mut all = vec!["base".to_owned()];
    all.extend(config.pillar_roots.keys().filter(|name| *name != "base").cloned());
    let alone = config.pillar_source_merging_strategy == PillarMerging::None;
    if let Some(only) = pillarenv(config).or(alone.then_some(saltenv.unwrap_or("base"))) {
        all.retain(|name| name == only);
    }
    all
}

fn pillarenv(config: &CommonConfig) -> Option<&str> {
    config.pillarenv.as_deref().filter(|name| !name.is_empty())
}

/// The path of each environment's top file.
pub fn top_path(config: &CommonConfig) -> &str {
    let top = &config.state_top;
    top.strip_prefix("salt://").or(top.strip_prefix('/')).unwrap_or(top)
}
