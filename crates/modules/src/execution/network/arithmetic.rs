//! Sums on addresses and networks that the caller gives.

use std::net::IpAddr;

use ipnet::IpNet;
use saltire_target::networks;
use saltire_value::{Map, Value, map, python};

use crate::function::{Function, one_or_many};
use crate::{Context, Error, Result, function, functions};

/// What Python calls private: every block that is not for the public Internet, bar 100.64.0.0/10.
const PRIVATE: [&str; 20] = [
    "0.0.0.0/8",
    "10.0.0.0/8",
    "127.0.0.0/8",
    "169.254.0.0/16",
    "172.16.0.0/12",
    "192.0.0.0/29",
    "192.0.0.170/31",
    "192.0.2.0/24",
    "192.168.0.0/16",
    "198.18.0.0/15",
    "198.51.100.0/24",
    "203.0.113.0/24",
    "240.0.0.0/4",
    "::/128",
    "::1/128",
    "100::/64",
    "2001::/23",
    "2001:db8::/32",
    "fc00::/7",
    "fe80::/10",
];

pub fn functions() -> Vec<Function<Context>> {
    functions![calc_net, convert_cidr, ip_in_subnet, is_loopback, is_private]
}

fn address(value: &Value) -> Result<IpAddr> {
    let ip = match *value {
        Value::Int(bits) => match u32::try_from(bits) {
            Ok(bits) => Some(IpAddr::V4(bits.into())),
            Err(_) => u128::try_from(bits).ok().map(|bits| IpAddr::V6(bits.into())),
        },
        _ => value.as_str().and_then(networks::address),
    };
    ip.ok_or_else(|| Error::Invocation(format!("{} is not an IP address", python::repr(value))))
}

fn network(text: &str) -> Result<IpNet> {
    let network = networks::with_mask(text).map(|network| network.trunc());
    network.ok_or_else(|| Error::Invocation(format!("'{text}' is not an IP network")))
}

/// A subnet to test addresses against. To Salt, one that is malformed holds no address.
pub fn subnet(cidr: &Value) -> Option<IpNet> {
    let subnet = cidr.as_str().and_then(networks::exact);
    if subnet.is_none() {
        tracing::error!("Invalid CIDR '{}'", python::str(cidr));
    }
    subnet
}

pub fn private(ip: IpAddr) -> bool {
    let mut blocks = PRIVATE.into_iter().filter_map(networks::exact);
    blocks.any(|block| block.contains(&ip.to_canonical()))
}

/// Returns the network that an address is in, as a CIDR.
///
/// `netmask` is a mask or a prefix length. It may also follow the address, after a slash.
#[function(quick)]
fn calc_net(ip_addr: String, netmask: Option<String>) -> Result<String> {
    let text = netmask.map_or_else(|| ip_addr.clone(), |mask| format!("{ip_addr}/{mask}"));
    Ok(network(&text)?.to_string())
}

/// Returns the network address, the netmask and the broadcast address of a CIDR.
#[function(quick)]
fn convert_cidr(cidr: String) -> Result<Map> {
    let network = network(&cidr)?;
    Ok(map! {
        "network" => network.network().to_string(),
        "netmask" => network.netmask().to_string(),
        "broadcast" => network.broadcast().to_string(),
    })
}

/// Says whether an address, or any of a list of addresses, is in the subnet `cidr`.
#[function(quick)]
fn ip_in_subnet(ip_addr: Value, cidr: Value) -> Result<bool> {
    let Some(subnet) = subnet(&cidr) else { return Ok(false) };
    for candidate in one_or_many(&ip_addr) {
        if subnet.contains(&address(candidate)?) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Says whether an address is a loopback address.
#[function(quick)]
fn is_loopback(ip_addr: Value) -> Result<bool> {
    Ok(address(&ip_addr)?.is_loopback())
}

/// Says whether an address is set aside for private, local or documentary use.
#[function(quick)]
fn is_private(ip_addr: Value) -> Result<bool> {
    address(&ip_addr).map(private)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_come_in_three_notations() {
        for mask in ["28", "255.255.255.240", "0.0.0.15"] {
            assert_eq!(
                calc_net("172.17.0.21".into(), Some(mask.into())).unwrap(),
                "172.17.0.16/28"
            );
        }
    }

    #[test]
    fn malformed_networks_are_named() {
        for text in
            ["10.0.0.1/33", "10.0.0.1/255.0.255.0", "10.0.0.1/+8", "010.0.0.1", "::1/0.0.0.0"]
        {
            let error = calc_net(text.into(), None).unwrap_err();
            assert_eq!(error.to_string(), format!("'{text}' is not an IP network"));
        }
    }

    #[test]
    fn every_private_block_is_well_formed() {
        assert!(PRIVATE.into_iter().all(|block| networks::exact(block).is_some()));
    }
}
