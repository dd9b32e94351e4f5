use std::net::{IpAddr, Ipv6Addr};

use saltire_value::Value;

use crate::reader::{Reader, reader};

/// One entry of the minion's `master` option.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MasterAddress {
    /// A name, or an IP address without brackets.
    pub host: String,
    /// The port written after the host. [`MinionConfig::masters`](crate::MinionConfig::masters)
    /// falls back on `master_port`.
    pub port: Option<u16>,
}

reader!(MasterAddress => MasterAddress, "a host, host:port or [IPv6]:port", |value| {
    MasterAddress::parse(value.as_str()?)
});

impl MasterAddress {
    fn parse(text: &str) -> Option<Self> {
        let (host, port) = match text.strip_prefix('[') {
            Some(bracketed) => {
                let (host, after) = bracketed.split_once(']').filter(|(host, _)| is_ipv6(host))?;
                (host, if after.is_empty() { None } else { Some(after.strip_prefix(':')?) })
            }
            None if is_ipv6(text) => (text, None),
            None => text.split_once(':').map_or((text, None), |(host, port)| (host, Some(port))),
        };
        let port = port.map(str::parse).transpose().ok().filter(|port| *port != Some(0))?;
        let is_name = !host.is_empty()
            && host.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '.' | '-' | '_'));
        let address = host.parse::<IpAddr>().ok().map(|address| address.to_string());
        Some(Self { host: address.or_else(|| is_name.then(|| host.to_owned()))?, port })
    }
}

fn is_ipv6(text: &str) -> bool {
    text.parse::<Ipv6Addr>().is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_gives_a_host_and_perhaps_a_port() {
        let cases = [
            ("salt.example.com", "salt.example.com", None),
            ("salt:4606", "salt", Some(4606)),
            ("192.0.2.1:4606", "192.0.2.1", Some(4606)),
            ("2001:DB8:0::1", "2001:db8::1", None),
            ("[::1]", "::1", None),
            ("[::1]:4606", "::1", Some(4606)),
        ];
        for (text, host, port) in cases {
            assert_eq!(MasterAddress::parse(text), Some(MasterAddress { host: host.into(), port }));
        }
    }

    #[test]
    fn anything_else_is_refused() {
        for text in ["", ":1", "a:", "a:0", "a:65536", "a b", "a,b", "[a]:1", "[::1]1", "tcp://a"] {
            assert_eq!(MasterAddress::parse(text), None, "{text}");
        }
    }
}
