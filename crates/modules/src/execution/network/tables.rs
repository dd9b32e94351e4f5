//! The kernel's tables of routes, neighbours and connections.

use std::net::{IpAddr, Ipv6Addr};

use saltire_target::networks;
use saltire_value::{Map, Value};

use crate::function::Function;
use crate::system::{self, Local, Machine, words};
use crate::{Context, Error, Result, function, functions};

const REJECT: u32 = 0x200;
const CACHED: u32 = 0x100_0000;
const IPV4_FLAGS: &[(u32, char)] =
    &[(1, 'U'), (2, 'G'), (4, 'H'), (8, 'R'), (0x10, 'D'), (0x20, 'M')];
const IPV6_FLAGS: &[(u32, char)] = &[
    (1, 'U'),
    (REJECT, '!'),
    (2, 'G'),
    (4, 'H'),
    (0x1_0000, 'D'),
    (0x4_0000, 'A'),
    (0x2_0000, 'a'),
    (0x40_0000, 'e'),
    (0x20, 'm'),
    (0x20_0000, 'n'),
    (0x200_0000, 'f'),
];

const NEIGHBOUR_COMPLETE: u32 = 2;
const NEIGHBOUR_PUBLISHED: u32 = 8;
const TCP_ESTABLISHED: &str = "01";

pub fn functions() -> Vec<Function<Context>> {
    functions![active_tcp, arp, default_route, routes]
}

fn table(name: &str) -> String {
    Local.read(&format!("/proc/net/{name}")).unwrap_or_default()
}

fn hex(word: &str) -> Option<u32> {
    u32::from_str_radix(word.trim_start_matches("0x"), 16).ok()
}

/// An address as /proc prints it: in 32-bit words, each in the host's byte order.
fn packed_address(text: &str) -> Option<IpAddr> {
    let word = |digits| hex(str::from_utf8(digits).ok()?).map(u32::to_ne_bytes);
    let bytes = text.as_bytes().chunks(8).map(word).collect::<Option<Vec<_>>>()?.concat();
    let v4 = <[u8; 4]>::try_from(&bytes[..]).map(IpAddr::from);
    v4.or_else(|_| <[u8; 16]>::try_from(&bytes[..]).map(IpAddr::from)).ok()
}

/// Lists the established TCP connections, numbered from 0.
#[function]
fn active_tcp() -> Map {
    (table("tcp") + &table("tcp6")).lines().filter_map(connection).enumerate().collect()
}

fn connection(line: &str) -> Option<Map> {
    let [_, local, remote, TCP_ESTABLISHED, ..] = words(line)[..] else { return None };
    let mut connection = Map::new();
    for (side, end) in [("local", local), ("remote", remote)] {
        let (address, port) = end.split_once(':')?;
        connection
            .insert(format!("{side}_addr"), packed_address(address)?.to_canonical().to_string());
        connection.insert(format!("{side}_port"), hex(port)?);
    }
    Some(connection)
}

/// Returns the IPv4 address of each known neighbour, by its hardware address.
#[function(quick)]
fn arp() -> Map {
    table("arp").lines().filter_map(neighbour).collect()
}

fn neighbour(line: &str) -> Option<(&str, &str)> {
    let [ip, _, flags, hwaddr, ..] = words(line)[..] else { return None };
    let hwaddr = match hex(flags)? {
        flags if flags & NEIGHBOUR_COMPLETE != 0 => hwaddr,
        flags if flags & NEIGHBOUR_PUBLISHED != 0 => "<from_interface>",
        _ => "<incomplete>",
    };
    Some((hwaddr, ip))
}

/// Lists the routes of both address families, or only of `family`: `inet` or `inet6`.
#[function]
fn routes(family: Option<String>) -> Result<Vec<Value>> {
    let family = family.as_deref();
    if let Some(other) = family.filter(|family| !matches!(*family, "inet" | "inet6")) {
        return Err(Error::Execution(format!("Invalid address family {other}")));
    }
    // Salt's answer is netstat's, which /proc gives, unless the host has only `ip` to ask.
    let mut routes: Vec<_> = if Local.has_program("netstat") || !Local.has_program("ip") {
        let (v4, v6) = (table("route"), table("ipv6_route"));
        v4.lines().filter_map(kernel_route4).chain(v6.lines().filter_map(kernel_route6)).collect()
    } else {
        let v4 = system::run_checked("ip", &["-4", "route", "show", "table", "main"])?;
        let v6 = system::run_checked("ip", &["-6", "route", "show", "table", "all"])?;
        v4.lines().filter_map(ip_route4).chain(v6.lines().filter_map(ip_route6)).collect()
    };
    routes.retain(|route| {
        family.is_none() || route.get("addr_family").and_then(Value::as_str) == family
    });
    Ok(routes)
}

/// Lists the default routes of both address families, or only of `family`: `inet` or `inet6`.
#[function]
fn default_route(family: Option<String>) -> Result<Vec<Value>> {
    let mut routes = routes(family)?;
    routes.retain(|route| {
        matches!(route.get("destination").and_then(Value::as_str), Some("0.0.0.0" | "::/0"))
    });
    Ok(routes)
}

fn route(values: [&str; 6]) -> Option<Value> {
    let keys = ["addr_family", "destination", "gateway", "netmask", "flags", "interface"];
    Some(keys.into_iter().zip(values).collect::<Map>().into())
}

fn letters(flags: u32, names: &[(u32, char)]) -> String {
    names.iter().filter(|(bit, _)| flags & bit != 0).map(|(_, letter)| letter).collect()
}

fn kernel_route4(line: &str) -> Option<Value> {
    let [device, to, via, flags, _, _, _, mask, ..] = words(line)[..] else { return None };
    let text = |word| packed_address(word).map(|ip| ip.to_string());
    let (to, via, mask, flags) = (text(to)?, text(via)?, text(mask)?, hex(flags)?);
    if flags & REJECT == 0 {
        route(["inet", &to, &via, &mask, &letters(flags, IPV4_FLAGS), device])
    } else {
        route(["inet", &to, "-", &mask, &format!("!{}", letters(flags & !3, IPV4_FLAGS)), "-"])
    }
}

fn kernel_route6(line: &str) -> Option<Value> {
    let [to, prefix, _, _, via, _, _, _, flags, device] = words(line)[..] else { return None };
    let ip = |word| u128::from_str_radix(word, 16).ok().map(Ipv6Addr::from);
    let flags = hex(flags).filter(|flags| flags & CACHED == 0)?;
    let to = format!("{}/{}", ip(to)?, hex(prefix)?);
    route(["inet6", &to, &ip(via)?.to_string(), "", &letters(flags, IPV6_FLAGS), device])
}

/// Salt reads the words of `ip route` by position, and so sees the gateway of default routes only.
fn device<'a>(words: &[&'a str]) -> &'a str {
    if let ["dev", device, ..] = words { device } else { "" }
}

fn ip_route4(line: &str) -> Option<Value> {
    let any = "0.0.0.0";
    match &words(line)[..] {
        ["default", _, via, rest @ ..] => route(["inet", any, via, any, "UG", device(rest)]),
        [to, rest @ ..] => {
            let to = networks::with_mask(to)?;
            route([
                "inet",
                &to.network().to_string(),
                any,
                &to.netmask().to_string(),
                "U",
                device(rest),
            ])
        }
        [] => None,
    }
}

fn ip_route6(line: &str) -> Option<Value> {
    match &words(line)[..] {
        ["default", _, via, rest @ ..] => route(["inet6", "::/0", via, "", "UG", device(rest)]),
        ["local", to, rest @ ..] => {
            route(["inet6", &format!("{to}/128"), "::", "", "U", device(rest)])
        }
        [to, rest @ ..] => {
            networks::with_mask(to).and(route(["inet6", to, "::", "", "U", device(rest)]))
        }
        [] => None,
    }
}

#[cfg(test)]
mod tests {
    use saltire_value::map;

    use super::*;

    #[test]
    #[cfg(target_endian = "little")]
    fn only_established_connections_count_and_mapped_addresses_are_ipv4() {
        let line =
            |state| format!("0: 0000000000000000FFFF00000100007F:1199 0200007F:C000 {state} 0");
        let expected = map! {
            "local_addr" => "127.0.0.1", "local_port" => 4505,
            "remote_addr" => "127.0.0.2", "remote_port" => 49152,
        };
        assert_eq!(connection(&line("01")), Some(expected));
        assert_eq!(connection(&line("0A")), None);
    }

    #[test]
    fn routes_from_ip_have_salts_shape() {
        let default = route(["inet", "0.0.0.0", "10.0.0.1", "0.0.0.0", "UG", "eth0"]);
        assert_eq!(ip_route4("default via 10.0.0.1 dev eth0 proto dhcp"), default);
        let distant = route(["inet", "10.8.0.0", "0.0.0.0", "255.255.0.0", "U", ""]);
        assert_eq!(ip_route4("10.8.0.0/16 via 10.0.0.9 dev eth0"), distant);
        assert_eq!(
            ip_route6("local ::1 dev lo table local"),
            route(["inet6", "::1/128", "::", "", "U", "lo"])
        );
        assert_eq!(ip_route4("blackhole 10.9.0.0/26 proto bird"), None);
    }
}
