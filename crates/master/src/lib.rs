//! The master: keys, dispatch, job store, event bus, file server and runners.

mod access;
mod audit;
mod authenticated;
mod bus;
mod child;
mod classic;
mod commands;
mod daemon;
mod errand;
mod fetching;
mod identity;
mod jobs;
pub mod keys;
mod lobby;
mod maintenance;
mod mine;
mod minion_data;
mod native;
pub mod orchestration;
mod pillar;
mod ports;
mod presence;
mod reactor;
mod requests;
mod returners;
pub mod runners;
mod schedule;
pub mod store;
pub mod syndic;
mod targeting;
pub mod wheel;
mod workers;

pub use child::ChildProcess;
pub use daemon::{run, run_engine};
pub use minion_data::forget_minion;
