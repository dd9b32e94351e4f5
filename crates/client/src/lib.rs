//! Talking to the local master: publishing, following jobs, reading events.

mod batch;
mod client;
mod connection;
mod error;
mod events;
mod survey;
mod tail;

pub use batch::{BadBatchSize, Batch, BatchSize, Batching, Step};
pub use client::{Client, Published};
pub use error::{Error, Fate};
pub use events::{EventBus, Listener};
pub use survey::{RollCall, request, sudo_user};
pub use tail::Tail;
