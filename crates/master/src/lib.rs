//! The master: keys, dispatch, job store, event bus, file server and runners.

mod authenticated;
mod bus;
mod classic;
mod commands;
mod daemon;
mod identity;
mod jobs;
pub mod keys;
mod maintenance;
mod minion_data;
mod native;
mod pillar;
mod ports;
mod presence;
mod requests;
pub mod runners;
pub mod store;
mod targeting;
mod workers;

pub use daemon::run;
pub use minion_data::forget_minion;
pub use pillar::PillarProcess;
pub use pillar::functions as pillar_functions;
