//! The `osarch` grain: the architecture, as the package manager names it.

use std::cmp::Reverse;
use std::fs::File;
use std::io::Read;

use saltire_value::Value;

use crate::system::{Machine, words};

pub fn package_architecture(machine: &dyn Machine, os_family: &str, cpuarch: &str) -> Value {
    let named = match os_family {
        "Debian" => dpkg_built_for(machine)
            .map(str::to_owned)
            .or_else(|| machine.ask("dpkg", &["--print-architecture"])),
        "RedHat" | "Suse" => machine.ask("rpm", &["--eval", "%{_host_cpu}"]),
        "NILinuxRT" | "Poky" => return opkg_architectures(machine),
        _ => None,
    };
    named.as_deref().unwrap_or(cpuarch).into()
}

/// dpkg reports the architecture that it was built for, which for the common ones its ELF header shows.
fn dpkg_built_for(machine: &dyn Machine) -> Option<&'static str> {
    let mut header = [0; 20];
    File::open(machine.which("dpkg")?).ok()?.read_exact(&mut header).ok()?;
    match header.strip_prefix(b"\x7fELF")? {
        // 64 bits, little-endian, and at the end the machine.
        [2, 1, .., 62, 0] => Some("amd64"),
        [2, 1, .., 183, 0] => Some("arm64"),
        _ => None,
    }
}

/// All that opkg accepts, best first.
fn opkg_architectures(machine: &dyn Machine) -> Value {
    let listing = machine.ask("opkg", &["print-architecture"]).unwrap_or_default();
    let ranked = |line| match words(line)[..] {
        ["arch", name, priority] => Some((name, priority.parse::<i64>().ok()?)),
        _ => None,
    };
    let mut architectures: Vec<_> = listing.lines().filter_map(ranked).collect();
    architectures.sort_by_key(|&(_, priority)| Reverse(priority));
    architectures.into_iter().map(|(name, _)| name).collect()
}
