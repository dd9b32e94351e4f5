//! The `dns` grain: the resolver's settings.

use std::net::IpAddr;

use ipnet::IpNet;
use saltire_target::networks;
use saltire_value::{Map, Value, map};

use crate::system::Machine;

pub fn grains(machine: &dyn Machine) -> Map {
    // Under systemd-resolved, the usual file names only its local stub.
    let files = ["/run/systemd/resolve/resolv.conf", "/etc/resolv.conf"];
    let text = files.iter().find_map(|file| machine.read(file));
    text.map(|text| map! { "dns" => parse(&text) }).unwrap_or_default()
}

fn parse(text: &str) -> Map {
    let (mut servers, mut sortlist, mut options) = (Vec::new(), Vec::new(), Vec::new());
    let (mut domain, mut search) = ("", Vec::new());
    for line in text.lines() {
        let mut words = line.split_whitespace().take_while(|word| !word.starts_with(['#', ';']));
        match words.next().unwrap_or_default().to_lowercase().as_str() {
            "nameserver" => add_new(&mut servers, words.next().and_then(name_server)),
            "domain" => domain = words.next().unwrap_or(domain),
            "search" => search = words.collect(),
            "sortlist" => add_new(&mut sortlist, words.filter_map(sorted_network)),
            // Salt keeps only the first option of each line.
            "options" => add_new(&mut options, words.next()),
            _ => {}
        }
    }
    let (v6, v4): (Vec<_>, Vec<_>) = servers.iter().partition(|server| server.contains(':'));
    map! {
        "nameservers" => servers.iter().collect::<Value>(),
        "ip4_nameservers" => v4,
        "ip6_nameservers" => v6,
        "sortlist" => sortlist,
        "domain" => domain,
        "search" => search,
        "options" => options,
    }
}

fn add_new<T: PartialEq>(list: &mut Vec<T>, items: impl IntoIterator<Item = T>) {
    for item in items {
        if !list.contains(&item) {
            list.push(item);
        }
    }
}

fn name_server(word: &str) -> Option<String> {
    let (address, zone) = word.split_at(word.find('%').unwrap_or(word.len()));
    Some(format!("{}{zone}", address.parse::<IpAddr>().ok()?))
}

/// An IPv4 address with no mask stands for its whole class A, B or C network.
fn sorted_network(word: &str) -> Option<String> {
    let network = match word.parse() {
        Ok(ip @ IpAddr::V4(v4)) => {
            let class = v4.to_bits().leading_ones().min(2) as u8;
            IpNet::new(ip, 8 * (class + 1)).ok()?.trunc()
        }
        _ => networks::exact(word)?,
    };
    Some(format!("{}/{}", network.network(), network.netmask()))
}
