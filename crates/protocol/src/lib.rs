//! Messages, cryptography and delivery rules: no sockets, no clock, no disk.

pub mod classic;
pub mod crypto;
pub mod delivery;
mod error;
pub mod event;
mod id;
pub mod job;
pub mod local;
pub mod native;
pub mod request;

pub use error::Error;
pub use id::{BadId, Jid, MinionId};

/// The largest message that either dialect carries, and so the largest job or result.
pub const MAX_MESSAGE: usize = 128 << 20;
