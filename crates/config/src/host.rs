//! Facts about this host that both the configuration and the grains need.

use std::net::IpAddr;
use std::{env, fs};

use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};
use nix::unistd::{Uid, User};

/// `TimeZone::system` lists the whole zone database to learn the zone's name, which is not needed.
pub fn time_zone() -> TimeZone {
    let rules = fs::read("/etc/localtime").ok().filter(|_| env::var_os("TZ").is_none());
    rules.and_then(|rules| TimeZone::tzif("Local", &rules).ok()).unwrap_or_else(TimeZone::system)
}

pub fn now() -> ZonedDateTime {
    ZonedDateTime::new(Timestamp::now(), time_zone())
}

/// A container may run under a uid that has no name.
pub fn user_name(uid: Uid) -> String {
    User::from_uid(uid).ok().flatten().map_or_else(|| uid.to_string(), |user| user.name)
}

/// The words of each line of a file such as `/etc/hosts`.
pub(crate) fn entries(text: &str) -> impl Iterator<Item = Vec<&str>> {
    text.lines().filter_map(|line| line.split('#').next()).map(|l| l.split_whitespace().collect())
}

/// What Python's `socket.getfqdn` makes of an address whose name is `primary`: its first dotted name.
/// `getnameinfo` gives no aliases, so they are read from the hosts file, which is where they live.
pub fn dotted_name<'a>(hosts: &'a str, ip: IpAddr, primary: &'a str) -> &'a str {
    let entry = entries(hosts).find(
        |entry| matches!(entry[..], [address, name, ..] if address.parse() == Ok(ip) && name == primary),
    );
    entry.into_iter().flatten().skip(1).find(|name| name.contains('.')).unwrap_or(primary)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dotted_alias_beats_a_short_name() {
        let hosts = "127.0.0.1 localhost # old.example\n127.0.1.1 web1 web1.example.com\n";
        assert_eq!(dotted_name(hosts, [127, 0, 1, 1].into(), "web1"), "web1.example.com");
        assert_eq!(dotted_name(hosts, [127, 0, 0, 1].into(), "localhost"), "localhost");
    }
}
