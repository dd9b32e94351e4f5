//! The running kernel.

use rustix::fs::{StatVfsMountFlags, statvfs};
use saltire_value::{Map, Value, list, map};

use crate::system::Machine;

pub fn uname() -> Map {
    let uname = rustix::system::uname();
    let fields = [
        ("kernel", uname.sysname()),
        ("nodename", uname.nodename()),
        ("kernelrelease", uname.release()),
        ("kernelversion", uname.version()),
        ("cpuarch", uname.machine()),
    ];
    fields.into_iter().map(|(name, text)| (name, text.to_string_lossy().into_owned())).collect()
}

pub fn parameters(machine: &dyn Machine) -> Map {
    let Some(line) = machine.read("/proc/cmdline") else { return Map::new() };
    // The kernel tolerates a stray quote, so that must not cost the grain.
    let words =
        shlex::split(&line).unwrap_or_else(|| line.split_whitespace().map(str::to_owned).collect());
    map! { "kernelparams" => words.iter().map(|word| parameter(word)).collect::<Value>() }
}

/// As in Salt, a parameter with a second `=`, such as `root=UUID=1f0c`, has no value.
fn parameter(word: &str) -> Value {
    match word.split_once('=') {
        Some((name, value)) if !value.contains('=') => list![name, value.trim_matches('"')],
        Some((name, _)) => list![name, ()],
        None => list![word, ()],
    }
}

/// What `selinuxenabled` and `getenforce` would say, where they are installed.
pub fn selinux(machine: &dyn Machine) -> Map {
    if !machine.has_program("selinuxenabled") {
        return Map::new();
    }
    // A container is told that SELinux is off by mounting its file system read-only.
    let writable = statvfs(machine.path("/sys/fs/selinux"))
        .is_ok_and(|mount| !mount.f_flag.contains(StatVfsMountFlags::RDONLY));
    let enforce = machine
        .read_trimmed("/sys/fs/selinux/enforce")
        .filter(|_| writable && machine.exists("/etc/selinux/config"));
    let mut selinux = map! { "enabled" => enforce.is_some() };
    if machine.has_program("getenforce") {
        let mode = match enforce.as_deref() {
            None => "Disabled",
            Some("0") => "Permissive",
            Some(_) => "Enforcing",
        };
        selinux.insert("enforced", mode);
    }
    map! { "selinux" => selinux }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::system::fake::Fake;

    #[test]
    fn a_stray_quote_does_not_cost_the_parameters() {
        let machine = Fake::new().file("/proc/cmdline", "ro owner=o'neil\n");
        let expected = list![list!["ro", ()], list!["owner", "o'neil"]];
        assert_eq!(parameters(&machine)["kernelparams"], expected);
    }

    #[test]
    fn selinux_is_reported_only_where_its_tools_are_installed() {
        let report = |enabled, mode| {
            map! { "selinux" => map! { "enabled" => enabled, "enforced" => mode } }
        };
        let machine = Fake::new().file("/etc/selinux/config", "");
        assert_eq!(selinux(&machine), Map::new());
        let machine = machine.answer("selinuxenabled", "").answer("getenforce", "");
        assert_eq!(selinux(&machine), report(false, "Disabled"));
        let machine = machine.file("/sys/fs/selinux/enforce", "0");
        assert_eq!(selinux(&machine), report(true, "Permissive"));
        let machine = machine.file("/sys/fs/selinux/enforce", "1");
        assert_eq!(selinux(&machine), report(true, "Enforcing"));
    }
}
