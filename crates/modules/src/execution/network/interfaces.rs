//! The host's own interfaces, addresses and subnets.

use std::collections::BTreeSet;
use std::net::IpAddr;

use ipnet::IpNet;
use saltire_value::pattern::Glob;
use saltire_value::{Map, Value, map, python};

use super::arithmetic::{private, subnet};
use crate::function::{Function, one_or_many};
use crate::system::interfaces::{Address, Family, Interface, all, sorted_ips};
use crate::{Context, Result, function, functions};

/// The prefix length that Salt gives one end of a point-to-point link, even in IPv6.
const PEER_PREFIX: u8 = 32;

pub fn functions() -> Vec<Function<Context>> {
    functions![
        hw_addr,
        in_subnet,
        interface,
        interface_ip,
        interfaces,
        ip_addrs,
        ip_addrs6,
        ip_networks,
        ip_networks6,
        subnets,
        subnets6
    ]
}

/// Describes each network interface: its state, its hardware address and its IP addresses.
#[function(quick)]
fn interfaces() -> Result<Map> {
    Ok(all()?.iter().map(|interface| (&interface.name, describe(interface))).collect())
}

fn describe(interface: &Interface) -> Map {
    let mut entry = map! { "up" => interface.up };
    for (key, text) in [("parent", &interface.parent), ("hwaddr", &interface.hwaddr)] {
        if let Some(text) = text {
            entry.insert(key, text);
        }
    }
    let groups = [
        ("inet", Family::V4, false),
        ("secondary", Family::V4, true),
        ("inet6", Family::V6, false),
    ];
    for (key, family, secondary) in groups {
        let addresses =
            interface.addresses(family).filter(|address| address.secondary == secondary);
        let addresses: Value = addresses.map(describe_address).collect();
        if addresses.is_truthy() {
            entry.insert(key, addresses);
        }
    }
    entry
}

fn describe_address(address: &Address) -> Map {
    let mut entry = if address.secondary {
        map! { "type" => "inet" }
    } else {
        Map::new()
    };
    entry.insert("address", address.ip.to_string());
    entry.extend(if address.ip.is_ipv4() {
        let network = network(address).filter(|network| network.prefix_len() > 0);
        map! {
            "netmask" => network.map(|network| network.netmask().to_string()).unwrap_or_default(),
            "broadcast" => address.broadcast.map(|ip| ip.to_string()),
            "label" => address.label.as_ref(),
        }
    } else {
        map! {
            "prefixlen" => address.prefix.map_or(u32::from(PEER_PREFIX).into(), |bits| Value::from(bits.to_string())),
            "scope" => scope_name(address.scope),
        }
    });
    entry
}

fn scope_name(scope: u8) -> String {
    match scope {
        0 => "global".to_owned(),
        200 => "site".to_owned(),
        253 => "link".to_owned(),
        254 => "host".to_owned(),
        _ => scope.to_string(),
    }
}

fn network(address: &Address) -> Option<IpNet> {
    IpNet::new(address.ip, address.prefix.unwrap_or(PEER_PREFIX)).ok().map(|net| net.trunc())
}

/// One fact about one interface. Salt answers an unknown name with a sentence, not with an error.
fn about(name: &str, fact: impl FnOnce(Map) -> Option<Value>) -> Result<Value> {
    let interfaces = all()?;
    if let Some(interface) = interfaces.iter().find(|interface| interface.name == name) {
        return Ok(fact(describe(interface)).unwrap_or_else(|| "".into()));
    }
    let names: Vec<_> = interfaces.into_iter().map(|interface| interface.name).collect();
    let names = names.join(r#"", ""#);
    let complaint = format!(r#"Interface "{name}" not in available interfaces: "{names}""#);
    tracing::error!("{complaint}");
    Ok(complaint.into())
}

/// Returns the hardware address of an interface.
#[function(quick, alias = "hwaddr")]
fn hw_addr(iface: String) -> Result<Value> {
    about(&iface, |mut interface| interface.remove("hwaddr"))
}

/// Describes the IPv4 addresses of an interface.
#[function(quick)]
fn interface(iface: String) -> Result<Value> {
    about(&iface, |mut interface| interface.remove("inet"))
}

/// Returns the first IPv4 address of an interface.
#[function(quick)]
fn interface_ip(iface: String) -> Result<Value> {
    about(&iface, |interface| interface.get("inet")?.as_list()?.first()?.get("address").cloned())
}

/// The interfaces that match a list of globs, or a text of them with commas between.
fn matching(patterns: Option<Value>) -> Result<Vec<Interface>> {
    let mut interfaces = all()?;
    let globs: Vec<_> = match patterns {
        None => return Ok(interfaces),
        Some(Value::List(items)) => {
            items.iter().map(|item| Glob::new(&python::str(item))).collect()
        }
        Some(text) => python::str(&text).split(',').map(str::trim).map(Glob::new).collect(),
    };
    interfaces.retain(|interface| globs.iter().any(|glob| glob.matches(&interface.name)));
    Ok(interfaces)
}

fn ips(
    family: Family,
    interface: Option<Value>,
    loopback: bool,
    cidr: Option<Value>,
) -> Result<BTreeSet<IpAddr>> {
    let mut ips = sorted_ips(&matching(interface)?, family);
    ips.retain(|ip| loopback || !ip.is_loopback());
    if let Some(subnet) = cidr.filter(Value::is_truthy).map(|cidr| subnet(&cidr)) {
        ips.retain(|ip| subnet.is_some_and(|subnet| subnet.contains(ip)));
    }
    Ok(ips)
}

fn texts(items: impl IntoIterator<Item = impl ToString>) -> Value {
    items.into_iter().map(|item| item.to_string()).collect()
}

/// Lists the host's IPv4 addresses.
///
/// `interface` is one or more globs of interface names. `cidr` keeps the addresses in that subnet.
/// Without it, `type` may keep only the `public` or the `private` ones.
#[function(quick, alias = "ipaddrs")]
fn ip_addrs(
    interface: Option<Value>,
    #[default(false)] include_loopback: bool,
    cidr: Option<Value>,
    r#type: Option<String>,
) -> Result<Value> {
    let by_subnet = cidr.as_ref().is_some_and(Value::is_truthy);
    let mut ips = ips(Family::V4, interface, include_loopback, cidr)?;
    match r#type.as_deref() {
        None => {}
        Some(kind @ ("public" | "private")) if !by_subnet => {
            ips.retain(|ip| private(*ip) == (kind == "private"));
        }
        Some(kind) => tracing::warn!(
            "network.ip_addrs ignores type '{kind}': it takes 'public' or 'private', without 'cidr'"
        ),
    }
    Ok(texts(ips))
}

/// Lists the host's IPv6 addresses.
///
/// `interface` is one or more globs of interface names. `cidr` keeps the addresses in that subnet.
#[function(quick, alias = "ipaddrs6")]
fn ip_addrs6(
    interface: Option<Value>,
    #[default(false)] include_loopback: bool,
    cidr: Option<Value>,
) -> Result<Value> {
    ips(Family::V6, interface, include_loopback, cidr).map(texts)
}

/// Says whether the host has an address, other than a loopback one, in the subnet `cidr`.
#[function(quick)]
fn in_subnet(cidr: Value) -> Result<bool> {
    let Some(subnet) = subnet(&cidr) else { return Ok(false) };
    Ok(ips(Family::of(subnet.addr()), None, false, None)?.iter().any(|ip| subnet.contains(ip)))
}

fn networks(interfaces: &[Interface], family: Family, loopback: bool) -> BTreeSet<IpNet> {
    let addresses = interfaces.iter().flat_map(|interface| interface.addresses(family));
    addresses.filter(|address| loopback || !address.ip.is_loopback()).filter_map(network).collect()
}

/// Lists the IPv4 subnets that the host is in. `interfaces` is a name, or a list of names.
#[function(quick)]
fn subnets(interfaces: Option<Value>) -> Result<Value> {
    let mut chosen = all()?;
    if let Some(names) = &interfaces {
        let names = one_or_many(names);
        chosen.retain(|interface| names.contains(&Value::from(&interface.name)));
    }
    Ok(texts(networks(&chosen, Family::V4, false)))
}

/// Lists the IPv6 subnets that the host is in.
#[function(quick)]
fn subnets6() -> Result<Value> {
    Ok(texts(networks(&all()?, Family::V6, false)))
}

/// Lists the IPv4 networks of the interfaces that match the globs in `interface`.
///
/// With `verbose`, gives the address, the netmask and the size of each.
#[function(quick)]
fn ip_networks(
    interface: Option<Value>,
    #[default(false)] include_loopback: bool,
    #[default(false)] verbose: bool,
) -> Result<Value> {
    Ok(report(networks(&matching(interface)?, Family::V4, include_loopback), verbose))
}

/// Lists the IPv6 networks of the interfaces that match the globs in `interface`.
///
/// With `verbose`, gives the address, the netmask and the size of each.
#[function(quick)]
fn ip_networks6(
    interface: Option<Value>,
    #[default(false)] include_loopback: bool,
    #[default(false)] verbose: bool,
) -> Result<Value> {
    Ok(report(networks(&matching(interface)?, Family::V6, include_loopback), verbose))
}

fn report(networks: BTreeSet<IpNet>, verbose: bool) -> Value {
    if !verbose {
        return texts(networks);
    }
    let details = |network: IpNet| {
        let host_bits = network.max_prefix_len() - network.prefix_len();
        let details = map! {
            "address" => network.network().to_string(),
            "netmask" => network.netmask().to_string(),
            "num_addresses" => 2_i128.saturating_pow(host_bits.into()),
            "prefixlen" => u32::from(network.prefix_len()),
        };
        (network.to_string(), details)
    };
    networks.into_iter().map(details).collect::<Map>().into()
}
