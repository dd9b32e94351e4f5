//! The init system.

use std::fs;

use saltire_value::{Map, map};

use crate::system::{Machine, words};

pub fn name(machine: &dyn Machine) -> &'static str {
    if machine.exists("/run/systemd/system") {
        return "systemd";
    }
    let command = machine.read("/proc/1/cmdline").unwrap_or_default().replace('\0', " ");
    let command = words(&command);
    let program = command.first().and_then(|program| machine.which(program));
    if let Some(init) = program.filter(|file| file.to_string_lossy().ends_with("bin/init")) {
        let binary = fs::read(init).unwrap_or_default().to_ascii_lowercase();
        let mentioned = |name: &&str| binary.windows(name.len()).any(|at| at == name.as_bytes());
        return ["upstart", "sysvinit", "systemd"].into_iter().find(mentioned).unwrap_or("unknown");
    }
    let running = |name: &&str| {
        machine
            .which(name)
            .is_some_and(|file| command.iter().any(|word| machine.path(word) == file))
    };
    match ["supervisord", "dumb-init", "tini"].into_iter().find(running) {
        Some(supervisor) => supervisor,
        None if command == ["runit"] || command.contains(&"/sbin/my_init") => "runit",
        None => "unknown",
    }
}

/// The installed systemd, whether or not it is running.
pub fn systemd(machine: &dyn Machine) -> Map {
    if !(machine.has_program("systemctl") && machine.has_program("localectl")) {
        return Map::new();
    }
    let output = machine.ask("systemctl", &["--version"]).unwrap_or_default();
    let mut lines = output.strip_prefix("systemd ").unwrap_or_default().lines();
    let version = lines.next().and_then(|line| line.split_whitespace().next());
    let systemd = map! {
        "version" => version.unwrap_or("UNDEFINED"),
        "features" => lines.next().unwrap_or_default(),
    };
    map! { "systemd" => systemd }
}
