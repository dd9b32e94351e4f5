//! The minion: its links to its masters, and its jobs.

mod beacons;
mod bus;
mod call;
mod daemon;
mod doctor;
pub mod engines;
pub mod extensions;
mod identity;
mod jobs;
pub mod key_pair;
pub mod link;
mod saltutil;
pub mod schedule;
pub mod service;
mod services;
mod sync;
pub mod uplink;

pub use beacons::beacon_kinds;
pub use call::{Caller, local_services, standalone};
pub use daemon::run;
pub use doctor::{Finding, examine};
pub use jobs::{JobProcess, Listing, result_of, running_jobs, signal_tree};
use saltire_modules::Context;
use saltire_modules::function::Registry;
pub use services::fire_start_events;
pub use sync::synced_kinds;
pub use uplink::LinkError;

/// Every execution function that a minion has.
pub fn functions() -> Registry<Context> {
    saltire_modules::builtin()
        .with("beacons", beacons::functions())
        .with("saltutil", saltutil::functions())
        .with("saltutil", sync::functions())
        .with("schedule", schedule::functions::functions())
        .with("state", bus::functions())
}
