//! Serving Saltire minions, over links.

mod connection;
mod links;

use std::net::IpAddr;

pub use connection::serve;
pub use links::{Link, Links, Role};
use saltire_protocol::native::{LinkKeys, LinkRequest};
use saltire_value::Map;

use crate::authenticated::Claimant;
use crate::daemon::Master;

/// The keys of a new link and the reply to send, if `load` starts a sound handshake.
pub fn resume(master: &Master, load: Map, from: IpAddr) -> Option<(Claimant, LinkKeys, Vec<u8>)> {
    Claimant::by_secret(master, &LinkRequest::parse(load).ok()?, from)
}
