//! Installing the daemons, taking over from Salt, and keeping them running.

mod backup;
mod packages;
mod service;
mod takeover;
mod watching;

use std::io::{Read, Write};
use std::net::TcpStream;

use crate::support::Port;

/// The status and the body of a request to loopback. `None` if nothing answers there.
fn http(port: &Port, request: &str, json: &str) -> Option<(u16, String)> {
    let mut stream = TcpStream::connect(("127.0.0.1", port.number)).ok()?;
    let headers = format!("Content-Type: application/json\r\nContent-Length: {}", json.len());
    write!(stream, "{request} HTTP/1.0\r\n{headers}\r\n\r\n").ok()?;
    stream.write_all(json.as_bytes()).ok()?;
    let mut response = String::new();
    stream.read_to_string(&mut response).ok()?;
    let (head, body) = response.split_once("\r\n\r\n")?;
    Some((head.split(' ').nth(1)?.parse().ok()?, body.to_owned()))
}
