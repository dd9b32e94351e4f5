//! The master: keys, dispatch, job store, event bus, file server and runners.

pub mod keys;
pub mod runners;
pub mod store;
