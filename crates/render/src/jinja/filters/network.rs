//! Addresses and networks, as Python's `ipaddress` reads, classes and writes them.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::IpNet;
use saltire_jinja::limits::check_items;
use saltire_jinja::{Args, Dict, Optional, Result, Session, Value, error, fail};
use saltire_target::networks;

use super::{Filters, failure, plain, string};

pub(super) const FILTERS: Filters = &[
    ("is_ip", |_, value, args| is_address("is_ip", &value, args, None)),
    ("is_ipv4", |_, value, args| is_address("is_ipv4", &value, args, Some(4))),
    ("is_ipv6", |_, value, args| is_address("is_ipv6", &value, args, Some(6))),
    ("ipaddr", |_, value, args| addresses("ipaddr", &value, args, None)),
    ("ipv4", |_, value, args| addresses("ipv4", &value, args, Some(4))),
    ("ipv6", |_, value, args| addresses("ipv6", &value, args, Some(6))),
    ("ip_host", |_, value, args| describe("ip_host", &value, args, Address::with_prefix)),
    ("network_hosts", |_, value, args| describe("network_hosts", &value, args, Address::hosts)),
    ("network_size", |_, value, args| describe("network_size", &value, args, Address::size)),
    ("filter_by_networks", filter_by_networks),
    plain!("ipwrap", |value| wrap_all(value)?),
    plain!("mac_str_to_bytes", |value| mac_bytes(string(&value)?)?),
];

const PRIVATE: &str = "0.0.0.0/8 10.0.0.0/8 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/29 \
    192.0.0.170/31 192.0.2.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 \
    240.0.0.0/4 ::/127 100::/64 2001::/23 2001:db8::/32 fc00::/7 fe80::/10";
const RESERVED: &str =
    "240.0.0.0/4 ::/3 4000::/2 8000::/2 c000::/3 e000::/4 f000::/5 f800::/6 fe00::/9";

#[derive(Clone)]
pub(super) struct Address {
    network: IpNet,
    /// With its `%`, or empty.
    zone: String,
    has_prefix: bool,
}

impl From<IpAddr> for Address {
    fn from(ip: IpAddr) -> Self {
        Self { network: ip.into(), zone: String::new(), has_prefix: false }
    }
}

impl Address {
    fn read(value: &Value) -> Option<Self> {
        if let Some(number) = value.as_int() {
            let short = u32::try_from(number).map(|bits| IpAddr::V4(Ipv4Addr::from_bits(bits)));
            let long = || u128::try_from(number).map(|bits| IpAddr::V6(Ipv6Addr::from_bits(bits)));
            return short.or_else(|_| long()).ok().map(Self::from);
        }
        let text = value.as_str()?;
        let ip = text.split('/').next()?;
        let zone = ip.find('%').map_or("", |at| &ip[at..]).to_owned();
        Some(Self { network: networks::with_mask(text)?, zone, has_prefix: ip != text })
    }

    fn version(&self) -> i128 {
        if self.network.addr().is_ipv4() { 4 } else { 6 }
    }

    /// Salt passes over an option that it does not know.
    fn satisfies(&self, option: &str) -> bool {
        let ip = self.network.addr();
        let within = |ip: IpAddr, list: &str| {
            list.split(' ').filter_map(networks::exact).any(|network| network.contains(&ip))
        };
        let is_single = self.network.prefix_len() == self.network.max_prefix_len();
        match option {
            "private" => within(ip.to_canonical(), PRIVATE),
            "global" | "public" => !self.satisfies("private"),
            "link-local" | "link_local" | "linklocal" | "ll" => {
                within(ip, "169.254.0.0/16 fe80::/10")
            }
            "site-local" | "site_local" | "sl" => within(ip, "fec0::/10"),
            "loopback" | "lo" => ip.is_loopback() && (ip.is_ipv4() || is_single),
            "unspecified" => ip.is_unspecified() && (ip.is_ipv4() || is_single),
            "multicast" => ip.is_multicast(),
            "reserved" => within(ip, RESERVED),
            _ => true,
        }
    }

    fn with_prefix(&self) -> Result<Value> {
        Ok(Self { has_prefix: true, ..self.clone() }.to_string().into())
    }

    fn host_bits(&self) -> u32 {
        (self.network.max_prefix_len() - self.network.prefix_len()).into()
    }

    fn size(&self) -> Result<Value> {
        let size = 2_i128.checked_pow(self.host_bits()).map(Value::Int);
        size.ok_or_else(|| error!(Limit, "the size of {self} is larger than the limit of 128 bits"))
    }

    fn hosts(&self) -> Result<Value> {
        check_items(2_usize.saturating_pow(self.host_bits()))?;
        // The first address of an IPv6 network is its routers'.
        let skipped = usize::from(self.version() == 6 && self.host_bits() > 1);
        let hosts = self.network.trunc().hosts().skip(skipped);
        Ok(Value::list(hosts.map(|ip| Self::from(ip).to_string().into()).collect()))
    }

    pub fn bracketed(&self) -> String {
        if self.version() == 6 { format!("[{self}]") } else { self.to_string() }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.network.addr() {
            IpAddr::V6(ip) if let [0, 0, 0, 0, 0, 0xffff, high, low] = ip.segments() => {
                write!(f, "::ffff:{high:x}:{low:x}{}", self.zone)?;
            }
            ip => write!(f, "{ip}{}", self.zone)?,
        }
        if self.has_prefix { write!(f, "/{}", self.network.prefix_len()) } else { Ok(()) }
    }
}

/// The addresses among `values` that are of the version and satisfy the options, IPv4 first.
fn select(values: &[Value], options: Option<Value>, version: Option<i128>) -> Result<Vec<Address>> {
    let options = options.given().unwrap_or_else(|| "".into());
    let options = string(&options)?.split(',').map(str::trim);
    let mut found = Vec::from_iter(values.iter().filter_map(Address::read));
    found.retain(|address| {
        version.is_none_or(|version| version == address.version())
            && options.clone().all(|option| address.satisfies(option))
    });
    found.sort_by_key(Address::version);
    Ok(found)
}

fn is_several(value: &Value) -> bool {
    matches!(value.type_name(), "list" | "tuple" | "generator")
}

fn candidates(value: &Value) -> Result<Vec<Value>> {
    if is_several(value) {
        value.to_vec()
    } else {
        Ok(Vec::from_iter(value.as_str().map(Value::from)))
    }
}

fn is_address(filter: &str, value: &Value, args: Args, version: Option<i128>) -> Result<Value> {
    let ([], [options]) = args.bind(filter, [], ["options"])?;
    Ok((!select(std::slice::from_ref(value.usable()?), options, version)?.is_empty()).into())
}

fn addresses(filter: &str, value: &Value, args: Args, version: Option<i128>) -> Result<Value> {
    let ([], [options]) = args.bind(filter, [], ["options"])?;
    let found = select(&candidates(value)?, options, version)?;
    let mut texts = found.iter().map(|address| Value::from(address.to_string()));
    Ok(if is_several(value) {
        Value::list(texts.collect())
    } else {
        texts.next().unwrap_or_default()
    })
}

fn describe(
    filter: &str,
    value: &Value,
    args: Args,
    one: fn(&Address) -> Result<Value>,
) -> Result<Value> {
    let ([], [options, version]) = args.bind(filter, [], ["options", "version"])?;
    let version = match version {
        Some(version) if version.is_true()? => Some(version.as_int().unwrap_or(0)),
        _ => None,
    };
    match &select(&candidates(value)?, options, version)?[..] {
        [] => Ok(Value::None),
        [only] if !is_several(value) => one(only),
        found => found.iter().map(one).collect::<Result<_>>().map(Value::list),
    }
}

fn filter_by_networks(_: &Session, value: Value, args: Args) -> Result<Value> {
    let ([wanted], []) = args.bind("filter_by_networks", ["networks"], [])?;
    if wanted.is_none() {
        return Ok(value);
    }
    let read = |network: &Value| {
        let refusal = || error!("{network:?} is not an IPv4 or IPv6 network without host bits");
        networks::exact(string(network)?).ok_or_else(refusal)
    };
    let wanted = wanted.to_vec()?.iter().map(read).collect::<Result<Vec<_>>>()?;
    let Value::Dict(interfaces) = value else { return within(&value, &wanted) };
    let kept = Dict::default();
    for (name, addresses) in interfaces.pairs() {
        kept.insert(name, within(&addresses, &wanted)?)?;
    }
    Ok(Value::Dict(kept))
}

/// Each address, once for every network that holds it.
fn within(addresses: &Value, wanted: &[IpNet]) -> Result<Value> {
    let mut kept = Vec::new();
    for value in addresses.to_vec()? {
        let ip = bare(&value)?.network.addr();
        kept.extend(wanted.iter().filter(|network| network.contains(&ip)).map(|_| value.clone()));
    }
    Ok(Value::list(kept))
}

fn bare(value: &Value) -> Result<Address> {
    let address = Address::read(value).filter(|address| !address.has_prefix);
    address.ok_or_else(|| error!("{value:?} does not appear to be an IPv4 or IPv6 address"))
}

fn wrap_all(value: Value) -> Result<Value> {
    let wrap = |value: Value| match Address::read(value.usable()?) {
        Some(address) if address.version() == 6 => Ok(bare(&value)?.bracketed().into()),
        _ => Ok(value),
    };
    match value {
        Value::List(_) | Value::Tuple(_) => {
            value.to_vec()?.into_iter().map(wrap).collect::<Result<_>>().map(Value::list)
        }
        single => wrap(single),
    }
}

fn mac_bytes(text: &str) -> Result<Value> {
    let digits = match (text.len(), text.chars().nth(2)) {
        (12, _) => text.to_owned(),
        (17, Some(separator)) => text.replace(separator, ""),
        _ => String::new(),
    };
    if digits.len() != 12 {
        fail!("Invalid MAC address");
    }
    Ok(Value::Bytes(hex::decode(digits).map_err(failure)?.into()))
}
