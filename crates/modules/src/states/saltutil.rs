//! Syncing custom modules from a state.

use saltire_value::{Map, Value};

use super::{Report, State};
use crate::function::{Arguments, Function, Kwargs};
use crate::{function, functions};

macro_rules! kinds {
    ($($function:ident)*) => {
        pub(super) fn functions() -> Vec<Function<State>> {
            functions![$($function),*]
        }

        $(
            /// Calls the execution function of this name, and reports the modules that changed.
            #[function]
            fn $function(state: &State, _name: String, kwargs: Kwargs) -> Report {
                sync(state, stringify!($function), kwargs.0)
            }
        )*
    };
}

kinds! {
    sync_all sync_beacons sync_clouds sync_engines sync_executors sync_grains sync_log_handlers
    sync_matchers sync_modules sync_output sync_outputters sync_pillar sync_proxymodules
    sync_renderers sync_resources sync_returners sync_sdb sync_serializers sync_states sync_thorium
    sync_tops sync_utils sync_wrapper
}

fn sync(state: &State, function: &str, keyword: Map) -> Report {
    let (name, kind) = (format!("saltutil.{function}"), function.trim_start_matches("sync_"));
    if state.test {
        return Report::pending(format!("{name} would have been run"));
    }
    let (mut changes, comment) = match state.call(&name, Arguments { positional: vec![], keyword })
    {
        Ok(Value::Map(by_kind)) => (by_kind, "Sync performed".to_owned()),
        Ok(modules) => (Map::from_iter([(kind, modules)]), format!("Updated {kind}.")),
        Err(error) => return Report::failure(format!("Failed to run {function}: {error}")),
    };
    changes.retain(|_, modules| modules.is_truthy());
    if changes.is_empty() {
        return Report::success("No updates to sync");
    }
    Report::success(comment).with_changes(changes)
}
