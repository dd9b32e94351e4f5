//! Copying a tree's custom modules to the master.

use saltire_minion::extensions::{Filters, Syncer};
use saltire_modules::files::FileServer;
use saltire_modules::function::{Function, Items, Parameters};
use saltire_modules::{Result, function, functions};
use saltire_value::Map;

use super::Context;

#[derive(Parameters)]
struct Options {
    #[default("base")]
    saltenv: Items,
    filters: Filters,
}

impl Options {
    fn with<T>(&self, context: &Context, work: impl FnOnce(&Syncer) -> Result<T>) -> Result<T> {
        let (config, base) = (&context.config, ["base".to_owned()]);
        let saltenvs = if self.saltenv.0.is_empty() { &base[..] } else { &self.saltenv.0 };
        let changed = work(&Syncer {
            config,
            files: &FileServer::new(config),
            saltenvs,
            filters: &self.filters,
        });
        context.python.reload();
        changed
    }
}

macro_rules! kinds {
    ($($function:ident $kind:tt)*) => {
        const KINDS: &[&str] = &[$($kind),*];

        pub fn functions() -> Vec<Function<Context>> {
            functions![sync_all, $($function),*]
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
    sync_clouds "clouds" sync_modules "modules" sync_states "states" sync_grains "grains"
    sync_renderers "renderers" sync_returners "returners" sync_output "output"
    sync_proxymodules "proxy" sync_runners "runners" sync_wheel "wheel" sync_engines "engines"
    sync_thorium "thorium" sync_queues "queues" sync_pillar "pillar" sync_utils "utils"
    sync_sdb "sdb" sync_cache "cache" sync_fileserver "fileserver" sync_tops "tops"
    sync_eauth_tokens "tokens" sync_serializers "serializers" sync_executors "executors"
    sync_wrapper "wrapper" sync_roster "roster"
}

/// Copies `_modules`, `_runners` and the like into `extension_modules`, and lists what changed.
#[function]
fn sync_all(context: &Context, options: Options) -> Result<Map> {
    options.with(context, |syncer| syncer.sync_each(KINDS.iter().copied()))
}

/// The kinds of module that a master takes from a tree.
pub fn synced_kinds() -> impl Iterator<Item = &'static str> {
    KINDS.iter().copied()
}
