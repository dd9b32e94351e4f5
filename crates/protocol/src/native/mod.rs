//! The dialect that two Saltire ends speak. `docs/protocol.md` specifies it.

mod channel;
mod handshake;
mod message;

use std::time::Duration;

pub use channel::{ChannelKey, Incoming, MAX_FRAME, Outgoing};
pub use handshake::{
    Initiator, LINK_COMMAND, LinkKeys, LinkRequest, LinkSecret, SUBSCRIPTION_PREFIX,
};
pub use message::{Daemon, Hello, ToMaster, ToMinion};

pub const VERSION: u32 = 1;

/// An end that has had nothing to say for this long sends a heartbeat.
pub const HEARTBEAT: Duration = Duration::from_secs(4);

/// A connection that has been silent for this long is closed before anything more is read from it.
pub const SILENCE: Duration = Duration::from_secs(14);
