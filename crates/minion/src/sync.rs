//! The `saltutil` functions for custom modules and for the cache.

use saltire_config::FileClient;
use saltire_modules::function::{Function, Items, Kwargs, Parameters};
use saltire_modules::{Context, Error, Result, function, functions};
use saltire_value::Map;

use crate::beacons::{self, Edition};
use crate::extensions::{self, Filters, Syncer};

/// In the order of Salt's report.
const KINDS: &str = "tops clouds beacons modules states sdb grains renderers returners output \
    utils log_handlers executors proxy engines thorium serializers matchers resources pillar wrapper";
/// Those that `sync_all` takes only on a minion without a master.
const MASTERS_KINDS: [&str; 3] = ["tops", "pillar", "wrapper"];
/// The folders of `cachedir` that hold only copies of what can be fetched again.
const COPIES: [&str; 3] = ["files", "extrn_files", "extmods"];

/// The kinds of module that a minion takes from a tree.
pub fn synced_kinds() -> impl Iterator<Item = &'static str> {
    KINDS.split_whitespace()
}

#[derive(Parameters)]
struct Options {
    saltenv: Items,
    #[default(true)]
    refresh: bool,
    filters: Filters,
}

impl Options {
    fn with<T>(&self, context: &Context, work: impl FnOnce(&Syncer) -> Result<T>) -> Result<T> {
        let saltenvs = match &self.saltenv.0[..] {
            [] => &saltire_modules::top_environments(context)?,
            given => given,
        };
        let (config, files) = (&context.config, &*context.services.files);
        let beacons = Edition::of(config);
        let changed = work(&Syncer { config, files, saltenvs, filters: &self.filters });
        context.python().reload();
        if Edition::of(config) != beacons {
            beacons::after_sync(config).map_err(Error::during("The beacons were not restarted"))?;
        }
        changed
    }

    /// For the kinds that grains and pillar come from. That refresh never uses a cached pillar.
    fn with_refresh<T>(
        &self,
        context: &Context,
        work: impl FnOnce(&Syncer) -> Result<T>,
    ) -> Result<T> {
        let changed = self.with(context, work)?;
        if self.refresh {
            context.refresh_grains()?;
        }
        Ok(changed)
    }
}

macro_rules! kinds {
    ($($function:ident $kind:tt)*) => {
        pub fn functions() -> Vec<Function<Context>> {
            functions![
                sync_all, sync_grains, sync_pillar, refresh_modules, clear_cache, $($function),*
            ]
        }

        $(
            /// `saltutil.sync_all` for one kind of module.
            #[function]
            fn $function(context: &Context, options: Options) -> Result<Vec<String>> {
                options.with(context, |syncer| syncer.sync($kind))
            }
        )*
    };
}

kinds! {
    sync_tops "tops" sync_clouds "clouds" sync_beacons "beacons" sync_modules "modules"
    sync_states "states" sync_sdb "sdb" sync_renderers "renderers" sync_returners "returners"
    sync_output "output" sync_outputters "output" sync_utils "utils"
    sync_log_handlers "log_handlers" sync_executors "executors" sync_proxymodules "proxy"
    sync_engines "engines" sync_thorium "thorium" sync_serializers "serializers"
    sync_matchers "matchers" sync_resources "resources" sync_wrapper "wrapper"
}

/// Copies `_modules`, `_states` and the like into `extension_modules`, and lists what changed.
///
/// They come from `saltenv`, or else from the environments in which the top file matches this
/// minion. With `refresh`, grains and pillar are fetched afresh.
#[function]
fn sync_all(
    context: &Context,
    options: Options,
    #[default(false)] _clean_pillar_cache: bool,
) -> Result<Map> {
    let is_alone = context.config.file_client == FileClient::Local;
    let kinds = KINDS.split_whitespace().filter(|kind| is_alone || !MASTERS_KINDS.contains(kind));
    options.with_refresh(context, |syncer| syncer.sync_each(kinds))
}

/// `saltutil.sync_all` for `_grains` alone.
#[function]
fn sync_grains(
    context: &Context,
    options: Options,
    #[default(false)] _clean_pillar_cache: bool,
) -> Result<Vec<String>> {
    options.with_refresh(context, |syncer| syncer.sync("grains"))
}

/// `saltutil.sync_all` for `_pillar` alone, on a minion without a master.
#[function]
fn sync_pillar(
    context: &Context,
    options: Options,
    #[default(false)] _clean_pillar_cache: bool,
) -> Result<Vec<String>> {
    if context.config.file_client != FileClient::Local {
        let message = "Pillar modules can only be synced to masterless minions";
        return Err(Error::Execution(message.into()));
    }
    options.with_refresh(context, |syncer| syncer.sync("pillar"))
}

/// Has this job load Python modules afresh, as each new job does.
#[function(quick)]
fn refresh_modules(context: &Context, mut kwargs: Kwargs) -> bool {
    context.python().reload();
    kwargs.0.remove("async");
    kwargs.warn_unused();
    true
}

/// Removes the cached copies of files and of custom modules. Jobs and backups are kept.
#[function]
fn clear_cache(context: &Context) -> Result<bool> {
    let clear = |name: &&str| extensions::prune(&context.config.cachedir.join(name), &|_| false);
    COPIES
        .iter()
        .try_for_each(clear)
        .map(|()| true)
        .map_err(Error::during("Cannot clear the cache"))
}
