//! What the master keeps about minions: their grains, their pillars and the mine.

mod banks;

use std::io;
use std::sync::Arc;

use saltire_config::MasterConfig;
use saltire_modules::function::{Function, Kwargs};
use saltire_modules::mine::Change;
use saltire_modules::{Result, function, functions, target};
use saltire_protocol::MinionId;
use saltire_target::Matcher;
use saltire_value::{Map, Value};

use super::Context;
use super::context::failed;
use crate::keys::{KeyState, KeyStore};
use crate::minion_data::{Bank, Known, forget_minion};
use crate::pillar::Cache;

pub fn functions() -> Vec<Function<Context>> {
    functions![
        grains,
        pillar,
        mine,
        clear_grains,
        clear_pillar,
        clear_mine,
        clear_mine_func,
        clear_all,
        banks::list,
        banks::fetch,
        banks::store,
        banks::flush,
    ]
}

/// What is on disk, for which no master need be running.
pub(super) struct Cached<'a> {
    config: &'a MasterConfig,
    grains: Bank,
    pillars: Bank,
}

impl<'a> Cached<'a> {
    pub fn new(config: &'a MasterConfig) -> Self {
        Self { config, grains: Bank::of_grains(config), pillars: Bank::of_pillars(config) }
    }

    pub fn known(&self) -> Known<'_> {
        Known { grains: &self.grains, pillars: &self.pillars }
    }

    pub fn matching(&self, tgt: Value, tgt_type: &str) -> Result<Vec<MinionId>> {
        let matcher =
            Matcher::new(&target(tgt, tgt_type)?, &self.config.nodegroups).map_err(failed)?;
        Ok(self.known().select(&matcher, accepted(self.config)?))
    }
}

fn accepted(config: &MasterConfig) -> Result<Vec<MinionId>> {
    KeyStore::new(&config.pki_dir).list(KeyState::Accepted).map_err(failed)
}

/// The cached grains of the minions that match `tgt`.
#[function]
fn grains(
    context: &Context,
    tgt: Value,
    #[default("glob")] tgt_type: String,
    kwargs: Kwargs,
) -> Result<Map> {
    kwargs.warn_unused();
    show(context, Bank::of_grains, Some(tgt), &tgt_type)
}

/// The cached pillars of the minions that match `tgt`, or of all. Nothing is masked.
#[function]
fn pillar(
    context: &Context,
    tgt: Option<Value>,
    #[default("glob")] tgt_type: String,
    kwargs: Kwargs,
) -> Result<Map> {
    kwargs.warn_unused();
    show(context, Bank::of_pillars, tgt, &tgt_type)
}

/// All that the minions which match `tgt`, or all minions, have in the mine, with who may read it.
#[function]
fn mine(
    context: &Context,
    tgt: Option<Value>,
    #[default("glob")] tgt_type: String,
    kwargs: Kwargs,
) -> Result<Map> {
    kwargs.warn_unused();
    show(context, Bank::of_mines, tgt, &tgt_type)
}

fn show(
    context: &Context,
    bank: fn(&MasterConfig) -> Bank,
    tgt: Option<Value>,
    tgt_type: &str,
) -> Result<Map> {
    let (config, bank) = (&context.config, bank(&context.config));
    let ids =
        tgt.map_or_else(|| accepted(config), |tgt| Cached::new(config).matching(tgt, tgt_type))?;
    Ok(ids
        .iter()
        .map(|id| (id, bank.get(id).map(Arc::unwrap_or_clone).unwrap_or_default()))
        .collect())
}

/// Forgets the grains of the minions that match `tgt`. Those that are linked give them again at once.
#[function]
fn clear_grains(
    context: &Context,
    tgt: Option<Value>,
    #[default("glob")] tgt_type: String,
) -> Result<bool> {
    clear_targeted_data(context, tgt, &tgt_type, |config, id| Bank::of_grains(config).delete(id))
}

/// Forgets the pillars of the minions that match `tgt`. Those that are linked fetch new ones at once.
#[function]
fn clear_pillar(
    context: &Context,
    tgt: Option<Value>,
    #[default("glob")] tgt_type: String,
) -> Result<bool> {
    clear_targeted_data(context, tgt, &tgt_type, |config, id| {
        Cache::new(config).clear(id).and_then(|()| Bank::of_pillars(config).delete(id))
    })
}

/// Does as `cache.clear_grains`, `cache.clear_pillar` and `cache.clear_mine`.
#[function]
fn clear_all(
    context: &Context,
    tgt: Option<Value>,
    #[default("glob")] tgt_type: String,
) -> Result<bool> {
    clear_targeted_data(context, tgt, &tgt_type, forget_minion)
}

fn clear_targeted_data(
    context: &Context,
    tgt: Option<Value>,
    tgt_type: &str,
    clear: fn(&MasterConfig, &MinionId) -> io::Result<()>,
) -> Result<bool> {
    let Some(tgt) = tgt else { return Ok(false) };
    let ids = Cached::new(&context.config).matching(tgt, tgt_type)?;
    let cleared = ids.iter().try_for_each(|id| clear(&context.config, id));
    context.client().cache_changed(ids).map_err(failed)?;
    cleared.map(|()| true).map_err(failed)
}

/// Takes all that the minions which match `tgt` have there out of the mine.
#[function]
fn clear_mine(
    context: &Context,
    tgt: Option<Value>,
    #[default("glob")] tgt_type: String,
) -> Result<bool> {
    change_mines(context, tgt, &tgt_type, || Change::Replace(Map::new()))
}

/// Takes their entry `clear_mine_func_flag` out of it.
///
///     salt-run cache.clear_mine_func 'web*' clear_mine_func_flag=addresses
#[function]
fn clear_mine_func(
    context: &Context,
    tgt: Option<Value>,
    #[default("glob")] tgt_type: String,
    clear_mine_func_flag: Option<String>,
) -> Result<bool> {
    let Some(name) = clear_mine_func_flag else { return Ok(false) };
    change_mines(context, tgt, &tgt_type, || Change::Delete(name.as_str().into()))
}

fn change_mines(
    context: &Context,
    tgt: Option<Value>,
    tgt_type: &str,
    change: impl Fn() -> Change,
) -> Result<bool> {
    let Some(tgt) = tgt else { return Ok(false) };
    let ids = Cached::new(&context.config).matching(tgt, tgt_type)?;
    ids.iter()
        .try_for_each(|id| crate::mine::write(&context.config, id, change()))
        .map_err(failed)?;
    Ok(true)
}
