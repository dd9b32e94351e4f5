//! Runners: functions that run on the master's host, in the process that calls them.

mod context;
mod jobs;
mod manage;
mod pillar;
mod state;

pub use context::{Console, Context, Outcome};
use saltire_modules::function::Registry;

pub fn builtin() -> Registry<Context> {
    Registry::default()
        .with("jobs", jobs::functions())
        .with("manage", manage::functions())
        .with("pillar", pillar::functions())
        .with("state", state::functions())
}
