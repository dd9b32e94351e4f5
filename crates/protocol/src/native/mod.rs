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

/// An end is never silent for longer than this.
pub const HEARTBEAT: Duration = Duration::from_secs(5);

/// A connection that has been silent for this long is closed before anything more is read from it.
pub const SILENCE: Duration = Duration::from_secs(14);
