//! Whether another host answers.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream, UdpSocket};
use std::time::Duration;

use saltire_target::networks;
use saltire_value::{Map, Value, map, python};

use crate::function::{FromArgument, Function, Kwargs};
use crate::system::interfaces::Family;
use crate::system::{self, TOOL_LIMIT, resolver};
use crate::{Context, Error, Result, function, functions};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_HOST_NAME: usize = 255;

pub fn functions() -> Vec<Function<Context>> {
    functions![connect, ping]
}

/// Salt drops the characters that no host name has, and so may probe a host that nobody named.
fn checked_host(host: &str) -> Result<&str> {
    let allowed = |letter: char| letter.is_ascii_alphanumeric() || ".-_".contains(letter);
    let is_name = (1..=MAX_HOST_NAME).contains(&host.len()) && host.chars().all(allowed);
    if is_name && !host.starts_with('-') || networks::address(host).is_some() {
        Ok(host)
    } else {
        Err(Error::Invocation(format!("'{host}' is not a host name or an IP address")))
    }
}

fn seconds(timeout: Value) -> Result<Duration> {
    let seconds = f64::from_argument(timeout).ok();
    let timeout = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    timeout.filter(|timeout| !timeout.is_zero()).ok_or_else(|| {
        Error::Invocation("'timeout' must be a number of seconds above zero".to_owned())
    })
}

/// Sends four ICMP pings to `host`, and returns what `ping` printed.
///
/// `timeout` is how many seconds to wait for a reply. With `return_boolean`, says only whether
/// the host answered.
#[function]
fn ping(
    context: &Context,
    host: String,
    #[default(false)] timeout: Value,
    #[default(false)] return_boolean: bool,
) -> Result<Value> {
    let timeout = timeout.is_truthy().then(|| seconds(timeout)).transpose()?;
    let wait = timeout.map(|timeout| timeout.as_secs_f64().to_string());
    let mut arguments = wait.as_deref().map_or_else(Vec::new, |wait| vec!["-W", wait]);
    arguments.extend(["-c", "4", checked_host(&host)?]);
    let output =
        system::run("ping", &arguments, TOOL_LIMIT.saturating_add(timeout.unwrap_or_default()))?;
    context.set_retcode(output.retcode);
    Ok(if return_boolean {
        (output.retcode == 0).into()
    } else {
        (output.stderr + &output.stdout).trim_end().into()
    })
}

/// Tries to reach a port of `host`, and returns a `result` and a `comment`.
///
/// `proto` is `tcp`, the default, or `udp`, which counts as reached only if it answers a datagram.
/// `timeout` is in seconds, 5 by default. `family` is `ipv4` or `ipv6`.
#[function]
fn connect(host: Option<String>, port: Option<String>, kwargs: Kwargs) -> Result<Map> {
    let outcome = |result, comment: String| Ok(map! { "result" => result, "comment" => comment });
    let Some(host) = host.filter(|host| !host.is_empty()) else {
        return outcome(false, "Required argument, host, is missing.".to_owned());
    };
    let Some(port) = port.filter(|port| !port.is_empty() && port != "0") else {
        return outcome(false, "Required argument, port, is missing.".to_owned());
    };
    // The C library would take it modulo 65536.
    if port.parse::<i128>().is_ok() && port.parse::<u16>().is_err() {
        return Err(Error::Invocation(format!("{port} is not a port")));
    }
    let Probe { udp, family, timeout } = Probe::read(kwargs.0)?;
    let service = format!("on {} port {port}", if udp { "udp" } else { "tcp" });
    let resolved = resolver::resolve(checked_host(&host)?, Some(&port), family);
    let Some(&address) = resolved.addresses.first() else {
        return outcome(false, format!("Unable to resolve host {host} {service}"));
    };
    let reached = if udp {
        exchange(address, timeout).is_ok()
    } else {
        TcpStream::connect_timeout(&address, timeout).is_ok()
    };
    let verdict = if reached { "Successfully connected" } else { "Unable to connect" };
    outcome(reached, format!("{verdict} to {host} ({}) {service}", address.ip()))
}

struct Probe {
    udp: bool,
    family: Option<Family>,
    timeout: Duration,
}

impl Probe {
    fn read(options: Map) -> Result<Self> {
        let mut probe = Self { udp: false, family: None, timeout: CONNECT_TIMEOUT };
        for (name, value) in options {
            match (python::str(&name).as_str(), value.as_str()) {
                (name, _) if name.starts_with("__") || value.is_null() => {}
                ("proto", Some(proto @ ("tcp" | "udp"))) => probe.udp = proto == "udp",
                ("family", Some("ipv4")) => probe.family = Some(Family::V4),
                ("family", Some("ipv6")) => probe.family = Some(Family::V6),
                ("timeout", _) => probe.timeout = seconds(value)?,
                (name, _) => {
                    tracing::warn!("network.connect ignores {name}={}", python::str(&value))
                }
            }
        }
        Ok(probe)
    }
}

fn exchange(address: SocketAddr, timeout: Duration) -> io::Result<()> {
    let socket = match address {
        SocketAddr::V4(_) => UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0)),
        SocketAddr::V6(_) => UdpSocket::bind((Ipv6Addr::UNSPECIFIED, 0)),
    }?;
    socket.connect(address)?;
    socket.set_read_timeout(Some(timeout))?;
    socket.send(b"ping")?;
    socket.recv(&mut [0]).map(drop)
}

#[cfg(test)]
mod tests {
    use std::net::TcpListener;
    use std::thread;

    use super::*;

    fn probe(port: u16, options: Map) -> Result<Map> {
        connect(Some("127.0.0.1".into()), Some(port.to_string()), Kwargs(options))
    }

    #[test]
    fn a_listening_tcp_port_is_reached() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let comment = format!("Successfully connected to 127.0.0.1 (127.0.0.1) on tcp port {port}");
        assert_eq!(
            probe(port, Map::new()).unwrap(),
            map! { "result" => true, "comment" => comment }
        );
    }

    #[test]
    fn a_udp_port_is_reached_only_if_it_answers() {
        let server = UdpSocket::bind("127.0.0.1:0").unwrap();
        let port = server.local_addr().unwrap().port();
        let answering = thread::spawn(move || {
            let (_, client) = server.recv_from(&mut [0; 64]).unwrap();
            server.send_to(b"hello", client).unwrap();
            server
        });
        assert_eq!(probe(port, map! { "proto" => "udp" }).unwrap()["result"], true.into());
        let _silent = answering.join().unwrap();
        let options = map! { "proto" => "udp", "timeout" => 0.01 };
        assert_eq!(probe(port, options).unwrap()["result"], false.into());
    }

    #[test]
    fn a_host_is_never_an_option_and_never_quietly_changed() {
        for host in ["-f", "local;host", "localhost -c 9", "$(id)", ""] {
            assert!(checked_host(host).is_err(), "{host}");
        }
        for host in ["localhost", "db_1.example-2.com", "::1", "fe80::1%lo"] {
            assert_eq!(checked_host(host).unwrap(), host);
        }
    }

    #[test]
    fn a_timeout_is_never_anything_but_a_number() {
        for timeout in [Value::from("1 -f"), (-1).into(), f64::NAN.into(), 1e300.into()] {
            assert!(seconds(timeout).is_err());
        }
    }

    #[test]
    fn a_port_does_not_wrap_round() {
        let error = connect(Some("127.0.0.1".into()), Some("65537".into()), Kwargs(Map::new()));
        assert_eq!(error.unwrap_err().to_string(), "65537 is not a port");
    }
}
