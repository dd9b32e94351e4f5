//! Targets that name an address or a network.

use std::net::IpAddr;

use ipnet::IpNet;
use saltire_value::{Map, Value};

use crate::{Error, networks};

pub(crate) fn parse(text: &str) -> Result<IpNet, Error> {
    match networks::with_mask(text) {
        Some(network) if network == network.trunc() => Ok(network),
        Some(_) => Err(Error::word(text, "the network's address has host bits set")),
        None => Err(Error::word(text, "expected an IP address or a network")),
    }
}

/// Whether an address in the `ipv4` or `ipv6` grain lies in `network`.
pub(crate) fn holds_host(network: &IpNet, grains: &Map) -> bool {
    let grain = if network.addr().is_ipv4() { "ipv4" } else { "ipv6" };
    let addresses = grains.get(grain).map(Value::one_or_many).unwrap_or_default();
    let without_zone = addresses.iter().filter_map(|address| address.as_str()?.split('%').next());
    without_zone.filter_map(|text| text.parse::<IpAddr>().ok()).any(|ip| network.contains(&ip))
}
