//! Pillars, as the master would compile them or has them cached.

use std::rc::Rc;
use std::sync::Arc;

use saltire_config::PillarCacheBackend;
use saltire_modules::function::{Function, Kwargs};
use saltire_modules::{PillarQuery, Result, function, functions};
use saltire_protocol::MinionId;
use saltire_value::pattern::Glob;
use saltire_value::{Map, Value};

use super::Context;
use super::context::failed;
use crate::keys::{KeyState, KeyStore};
use crate::minion_data::Bank;
use crate::pillar::{Cache, context_for};

pub fn functions() -> Vec<Function<Context>> {
    functions![show_top, show_pillar, clear_pillar_cache, show_pillar_cache]
}

/// The pillar's top files as one, rendered with the cached grains of `minion`, or else their errors.
#[function]
fn show_top(
    context: &Context,
    minion: Option<String>,
    #[default("base")] saltenv: String,
) -> Result<Value> {
    let query = PillarQuery { saltenv: Some(saltenv), ..PillarQuery::default() };
    let top = as_minion(context, &minion.unwrap_or_default(), Map::new())?.pillar_top(&query)?;
    Ok(if top.errors.is_empty() { top.to_map().into() } else { top.errors.into() })
}

/// Compiles the pillar of `minion`, with its cached grains. Nothing is masked.
///
/// `saltenv` and `pillarenv` name environments. Any other keyword sets a grain.
///
///     salt-run pillar.show_pillar web1 role=db
#[function]
fn show_pillar(
    context: &Context,
    #[default("*")] minion: String,
    mut kwargs: Kwargs,
) -> Result<Map> {
    let query = query(&mut kwargs)?;
    as_minion(context, &minion, kwargs.0)?.compile_pillar(&query, Arc::default())
}

/// Empties `pillar_cache` for the minions that match the glob `minion`, in every environment.
#[function]
fn clear_pillar_cache(
    context: &Context,
    #[default("*")] minion: String,
    mut kwargs: Kwargs,
) -> Result<bool> {
    query(&mut kwargs)?;
    kwargs.warn_unused();
    let cache = Cache::new(&context.config);
    matching(context, &minion)?.iter().try_for_each(|id| cache.clear(id)).map_err(failed)?;
    Ok(context.config.pillar_cache || context.config.minion_data_cache)
}

/// What `pillar_cache` has for the minions that match the glob `minion`, in `pillarenv`.
///
/// With that option off, it shows the pillars that targets are matched against.
#[function]
fn show_pillar_cache(
    context: &Context,
    #[default("*")] minion: String,
    mut kwargs: Kwargs,
) -> Result<Value> {
    let (config, query) = (&context.config, query(&mut kwargs)?);
    kwargs.warn_unused();
    if !config.pillar_cache && !config.minion_data_cache {
        return Ok(false.into());
    }
    if config.pillar_cache && config.pillar_cache_backend == PillarCacheBackend::Memory {
        return Err(failed(
            "With `pillar_cache_backend: memory`, only the master can read the cache",
        ));
    }
    let (cache, held) = (Cache::new(config), Bank::of_pillars(config));
    let cached = |id: &MinionId| match (config.pillar_cache, &query.pillarenv) {
        (true, _) => cache.get(id, &query),
        (false, None) => held.get(id).map(Arc::unwrap_or_clone),
        (false, Some(_)) => None,
    };
    let ids = matching(context, &minion)?;
    let pillars = ids.iter().filter_map(|id| Some((id, cached(id).filter(|it| !it.is_empty())?)));
    Ok(pillars.collect::<Map>().into())
}

fn query(kwargs: &mut Kwargs) -> Result<PillarQuery> {
    let saltenv = kwargs.take::<Option<String>>("saltenv")?.or(Some("base".into()));
    Ok(PillarQuery { saltenv, pillarenv: kwargs.take("pillarenv")?, ..PillarQuery::default() })
}

fn as_minion(
    context: &Context,
    id: &str,
    more_grains: Map,
) -> Result<Rc<saltire_modules::Context>> {
    let cached = id.parse().ok().and_then(|id| Bank::of_grains(&context.config).get(&id));
    let mut grains = cached.map(Arc::unwrap_or_clone).unwrap_or_default();
    grains.extend(more_grains);
    context_for(&context.config.raw, id, grains, &Arc::new(crate::orchestration::functions()))
}

fn matching(context: &Context, glob: &str) -> Result<Vec<MinionId>> {
    let mut ids =
        KeyStore::new(&context.config.pki_dir).list(KeyState::Accepted).map_err(failed)?;
    let glob = Glob::new(glob);
    ids.retain(|id| glob.matches(id.as_str()));
    Ok(ids)
}
