//! Salt's messages and cryptography: no sockets, no clock, no disk.

mod id;
pub mod job;
pub mod local;

pub use id::{BadId, Jid, MinionId};
