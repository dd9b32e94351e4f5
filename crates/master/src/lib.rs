//! The master: keys, dispatch, job store, event bus, file server and runners.
