//! The `state` module: applying state files, and showing what they come to.

mod apply;
mod disable;
mod machine;
mod modules;
mod queue;
mod request;
mod session;
mod show;

pub use self::queue::state_runs_folder;
pub use self::session::top_environments;
use crate::function::Function;
use crate::{Context, functions};

pub fn functions() -> Vec<Function<Context>> {
    [apply::functions(), show::functions(), disable::functions(), functions![queue::running]]
        .concat()
}
