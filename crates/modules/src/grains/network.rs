//! Names, addresses and gateways.

use std::collections::BTreeSet;
use std::net::IpAddr;
use std::time::Duration;

use saltire_value::{Map, Value, map};

use crate::Result;
use crate::system::interfaces::{self, Family, Interface, sorted_ips};
use crate::system::resolver::{self, Lookup, PATIENCE, Resolved};
use crate::system::{hostname, routes};

/// For asking again about a name that has just been looked up.
const SECOND_PATIENCE: Duration = Duration::from_secs(1);

const REVERSE_LOOKUP_THREADS: usize = 8;

pub struct Survey {
    pub fqdns: Value,
    /// The host's names, and its hardware addresses.
    pub names: Map,
    pub addresses: Map,
}

pub fn survey(with_fqdns: bool) -> Survey {
    let interfaces = or_warn(interfaces::all());
    let [ipv4, ipv6] = [Family::V4, Family::V6].map(|family| sorted_ips(&interfaces, family));
    let reverse = ipv4.iter().chain(&ipv6).filter(|ip| with_fqdns && !ip.is_loopback());
    let reverse = start_reverse_lookups(&reverse.copied().collect::<Vec<_>>());

    let localhost = hostname();
    let own = Lookup::start(&localhost, PATIENCE, |name| resolver::resolve(name, None, None));
    let own = own.finish().unwrap_or_default();
    let fqdn = own.canonical_name.as_ref().unwrap_or(&localhost);
    let (host, domain) = fqdn.split_once('.').unwrap_or((fqdn, ""));
    let [fqdn_ip4, fqdn_ip6] = own_addresses(&own, [(Family::V4, &ipv4), (Family::V6, &ipv6)]);
    let fqdns: BTreeSet<_> = reverse.into_iter().filter_map(Lookup::finish).flatten().collect();

    let hwaddrs = interfaces.iter().filter_map(|each| Some((&each.name, each.hwaddr.as_ref()?)));
    let names = map! {
        "localhost" => &localhost,
        "fqdn" => fqdn,
        "host" => host,
        "domain" => domain,
        "hwaddr_interfaces" => hwaddrs.collect::<Map>(),
    };
    let addresses = map! {
        "ip4_interfaces" => by_interface(&interfaces, IpAddr::is_ipv4),
        "ip6_interfaces" => by_interface(&interfaces, IpAddr::is_ipv6),
        "ipv4" => texts(ipv4),
        "ipv6" => texts(ipv6),
        "fqdn_ip4" => texts(fqdn_ip4),
        "fqdn_ip6" => texts(fqdn_ip6),
        "ip_interfaces" => by_interface(&interfaces, |_| true),
    };
    Survey { fqdns: Value::from_iter(fqdns), names, addresses }
}

/// A sandbox that forbids netlink should not stop the minion.
fn or_warn<T: Default>(result: Result<T>) -> T {
    result.inspect_err(|error| tracing::warn!("{error}")).unwrap_or_default()
}

fn texts(ips: impl IntoIterator<Item = IpAddr>) -> Value {
    ips.into_iter().map(|ip| ip.to_string()).collect()
}

fn by_interface(interfaces: &[Interface], wanted: fn(&IpAddr) -> bool) -> Map {
    let ips = |each: &Interface| texts(each.addresses.iter().map(|at| at.ip).filter(wanted));
    interfaces.iter().map(|each| (&each.name, ips(each))).collect()
}

/// What the host's full name resolves to, in each family that the host has an address of.
fn own_addresses(
    own: &Resolved,
    families: [(Family, &BTreeSet<IpAddr>); 2],
) -> [BTreeSet<IpAddr>; 2] {
    let lookups = families.map(|(family, local)| {
        let fqdn = own.canonical_name.as_ref().filter(|_| !local.is_empty())?;
        let ask = move |name: &str| resolver::resolve(name, None, Some(family));
        Some((family, Lookup::start(fqdn, SECOND_PATIENCE, ask)))
    });
    lookups.map(|lookup| {
        let Some((family, lookup)) = lookup else { return BTreeSet::new() };
        let addresses = lookup.finish().map_or_else(|| own.addresses.clone(), |new| new.addresses);
        addresses.iter().map(|at| at.ip()).filter(|ip| Family::of(*ip) == family).collect()
    })
}

fn start_reverse_lookups(ips: &[IpAddr]) -> Vec<Lookup<Vec<String>>> {
    let start = |ips: &[IpAddr]| {
        let subject = ips.iter().map(IpAddr::to_string).collect::<Vec<_>>().join(", ");
        let names = Vec::from(ips).into_iter().filter_map(resolver::name_of);
        Lookup::start(&subject, PATIENCE, |_| names.map(|name| resolver::qualify(&name)).collect())
    };
    ips.chunks(ips.len().div_ceil(REVERSE_LOOKUP_THREADS).max(1)).map(start).collect()
}

/// Each is the gateway's address, or else whether there is a default route at all.
pub fn gateways() -> Map {
    let [v4, v6] =
        [Family::V4, Family::V6].map(|family| match or_warn(routes::default_route(family)) {
            Some(route) => route.gateway.map_or(Value::Bool(true), |ip| ip.to_string().into()),
            None => false.into(),
        });
    map! { "ip_gw" => v4.is_truthy() || v6.is_truthy(), "ip4_gw" => v4, "ip6_gw" => v6 }
}
