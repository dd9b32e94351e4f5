//! The master: keys, dispatch, job store, event bus, file server and runners.

mod authenticated;
mod bus;
mod classic;
mod commands;
mod daemon;
mod grains;
mod identity;
mod jobs;
pub mod keys;
mod maintenance;
mod native;
mod ports;
mod presence;
mod requests;
pub mod runners;
pub mod store;
mod targeting;
mod workers;

pub use daemon::run;
pub use grains::GrainCache;
