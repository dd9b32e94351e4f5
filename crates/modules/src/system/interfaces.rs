//! The host's network interfaces and their addresses.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::net::IpAddr;
use std::ops::ControlFlow;

use nix::libc;
use rustix::net::AddressFamily;

use super::netlink::{self, Row};
use crate::{Error, Result};

const ARPHRD_IP6GRE: u16 = 823;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    V4,
    V6,
}

impl Family {
    pub fn of(ip: IpAddr) -> Self {
        if ip.is_ipv4() { Self::V4 } else { Self::V6 }
    }

    pub(super) fn raw(self) -> AddressFamily {
        match self {
            Self::V4 => AddressFamily::INET,
            Self::V6 => AddressFamily::INET6,
        }
    }
}

pub struct Interface {
    pub name: String,
    pub up: bool,
    /// What follows the `@` in `ip link`.
    pub parent: Option<String>,
    pub hwaddr: Option<String>,
    /// IPv4 first, then IPv6, then the secondary IPv4 addresses, which is how Salt lists them.
    pub addresses: Vec<Address>,
}

pub struct Address {
    pub ip: IpAddr,
    /// `None` for one end of a point-to-point link, where the prefix is the peer's.
    pub prefix: Option<u8>,
    pub broadcast: Option<IpAddr>,
    pub label: Option<String>,
    pub scope: u8,
    pub secondary: bool,
}

impl Interface {
    pub fn addresses(&self, family: Family) -> impl Iterator<Item = &Address> {
        self.addresses.iter().filter(move |address| Family::of(address.ip) == family)
    }
}

/// The distinct addresses of some interfaces, in numeric order.
pub fn sorted_ips(interfaces: &[Interface], family: Family) -> BTreeSet<IpAddr> {
    let addresses = interfaces.iter().flat_map(|interface| interface.addresses(family));
    addresses.map(|address| address.ip).collect()
}

pub fn all() -> Result<Vec<Interface>> {
    read().map_err(Error::during("Unable to list the network interfaces"))
}

fn read() -> io::Result<Vec<Interface>> {
    let mut interfaces = BTreeMap::new();
    let mut local_parents = Vec::new();
    netlink::dump(libc::RTM_GETLINK, AddressFamily::UNSPEC, |row: Row<16>| {
        let [_, _, _, _, index @ .., _, _, _, _, _, _, _, _] = row.header;
        let index = u32::from_ne_bytes(index);
        if row.attribute(libc::IFLA_LINK_NETNSID).is_none() {
            local_parents.extend(row.number(libc::IFLA_LINK).map(|parent| (index, parent)));
        }
        interfaces.insert(index, interface(&row));
        ControlFlow::Continue(())
    })?;
    for (index, parent) in local_parents {
        if let Some(parent) = interfaces.get(&parent).map(|parent| parent.name.clone()) {
            interfaces.entry(index).and_modify(|child| child.parent = Some(parent));
        }
    }
    netlink::dump(libc::RTM_GETADDR, AddressFamily::UNSPEC, |row: Row<8>| {
        let [_, _, _, _, index @ ..] = row.header;
        if let Some(interface) = interfaces.get_mut(&u32::from_ne_bytes(index)) {
            interface.addresses.extend(address(&row));
        }
        ControlFlow::Continue(())
    })?;
    for interface in interfaces.values_mut() {
        interface.addresses.sort_by_key(|address| (address.secondary, address.ip.is_ipv6()));
    }
    Ok(interfaces.into_values().filter(|interface| salt_sees(&interface.name)).collect())
}

/// Salt overlooks an interface with any other punctuation in its name.
fn salt_sees(name: &str) -> bool {
    name.chars().all(|letter| letter.is_alphanumeric() || "_.-".contains(letter))
}

fn interface(row: &Row<16>) -> Interface {
    let [_, _, kind0, kind1, _, _, _, _, flags @ .., _, _, _, _] = row.header;
    let is_tunnel = matches!(
        u16::from_ne_bytes([kind0, kind1]),
        libc::ARPHRD_TUNNEL
            | libc::ARPHRD_TUNNEL6
            | libc::ARPHRD_SIT
            | libc::ARPHRD_IPGRE
            | ARPHRD_IP6GRE
    );
    let hwaddr = match row.ip(libc::IFLA_ADDRESS) {
        Some(endpoint) if is_tunnel => Some(endpoint.to_string()),
        _ => row.attribute(libc::IFLA_ADDRESS).map(|bytes| {
            bytes.iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().join(":")
        }),
    };
    Interface {
        name: row.text(libc::IFLA_IFNAME).unwrap_or_default(),
        up: i32::from_ne_bytes(flags) & libc::IFF_UP != 0,
        parent: row.number(libc::IFLA_LINK).map(|index| match index {
            0 => "NONE".to_owned(),
            _ => format!("if{index}"),
        }),
        hwaddr,
        addresses: Vec::new(),
    }
}

fn address(row: &Row<8>) -> Option<Address> {
    let [_, prefix, flags, scope, ..] = row.header;
    let far_end = row.ip(libc::IFA_ADDRESS);
    let ip = row.ip(libc::IFA_LOCAL).or(far_end)?;
    Some(Address {
        ip,
        prefix: far_end.is_none_or(|far_end| far_end == ip).then_some(prefix),
        broadcast: row.ip(libc::IFA_BROADCAST),
        label: row.text(libc::IFA_LABEL),
        scope,
        // In IPv6 the same bit means "temporary".
        secondary: ip.is_ipv4() && u32::from(flags) & libc::IFA_F_SECONDARY != 0,
    })
}
