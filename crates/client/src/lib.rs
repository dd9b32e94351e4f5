//! Talking to the local master: publishing, following jobs, reading events.

mod client;
mod connection;
mod error;

pub use client::{Client, Published};
pub use error::Error;
