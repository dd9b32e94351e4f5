//! Runners: functions that run on the master's host, in the process that calls them.

pub(crate) mod arguments;
mod cache;
mod context;
mod fileserver;
mod git_pillar;
mod jobs;
pub(crate) mod manage;
mod mine;
mod orchestrate;
mod pillar;
mod reactor;
mod salt;
mod saltutil;
mod sdb;
mod site;
mod small;
pub(crate) mod state;
mod versions;

pub use context::{Console, Context, Outcome};
pub(crate) use context::{Finished, Kind, failed, fire, without_private_keys};
use saltire_modules::function::Registry;
pub use saltutil::synced_kinds;

pub fn builtin() -> Registry<Context> {
    Registry::default()
        .with("config", small::config())
        .with("error", small::errors())
        .with("event", small::event())
        .with("fileserver", fileserver::functions())
        .with("cache", cache::functions())
        .with("git_pillar", git_pillar::functions())
        .with("jobs", jobs::functions())
        .with("manage", manage::functions())
        .with("manage", versions::functions())
        .with("mine", mine::functions())
        .with("pillar", pillar::functions())
        .with("reactor", reactor::functions())
        .with("salt", salt::functions())
        .with("saltutil", saltutil::functions())
        .with("sdb", sdb::functions())
        .with("state", orchestrate::functions())
        .with("state", state::functions())
        .with("test", small::test())
}
