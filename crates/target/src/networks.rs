//! Addresses and networks, written as Python's `ipaddress` reads them.

use std::net::{IpAddr, Ipv4Addr};

use ipnet::{IpNet, ipv4_mask_to_prefix};

/// An IPv6 address may name its zone, as in `fe80::1%eth0`.
pub fn address(text: &str) -> Option<IpAddr> {
    match text.split_once('%') {
        Some((address, zone)) if !zone.is_empty() => address.parse().ok().map(IpAddr::V6),
        _ => text.parse().ok(),
    }
}

/// An address, then perhaps a slash and a prefix length, a netmask or a host mask.
pub fn with_mask(text: &str) -> Option<IpNet> {
    let Some((ip, mask)) = text.split_once('/') else { return address(text).map(IpNet::from) };
    let ip = address(ip)?;
    let prefix = match mask.parse::<Ipv4Addr>() {
        Ok(mask) if ip.is_ipv4() => {
            ipv4_mask_to_prefix(mask).or_else(|_| ipv4_mask_to_prefix(!mask)).ok()?
        }
        _ if mask.starts_with('+') => return None,
        _ => mask.parse().ok()?,
    };
    IpNet::new(ip, prefix).ok()
}

/// A network with no host bits set.
pub fn exact(text: &str) -> Option<IpNet> {
    with_mask(text).filter(|network| *network == network.trunc())
}
