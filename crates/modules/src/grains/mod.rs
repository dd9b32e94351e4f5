//! Facts about the host, under the names that Salt gives them.

mod custom;
mod firmware;
mod hardware;
#[cfg(test)]
mod hosts;
mod init;
mod kernel;
mod locale;
mod network;
mod os;
mod process;
mod resolv_conf;
pub(crate) mod statics;
mod storage;
mod virtualization;

use std::{panic, thread};

use saltire_config::MinionConfig;
use saltire_value::{Map, Value, map};
use sha2::{Digest, Sha256};

use crate::Result;
use crate::system::{Local, Machine};

/// The release of Salt whose behaviour Saltire has. Templates branch on it.
pub const SALT_VERSION: &str = "3008.4";

pub const SALTIRE_VERSION: &str = env!("CARGO_PKG_VERSION");

/// Every grain: those of the host, then the site's own, the `grains` file and the `grains` option.
pub fn collect(config: &MinionConfig) -> Result<Map> {
    let from_file = statics::read_file(&statics::file(config))?;
    let machine = &Local;

    // Three parts wait for other programs or for the resolver, so they wait together.
    let (network, (system, late)) = together(
        || network::survey(config.enable_fqdns_grains),
        || together(|| system(machine, config), || late(machine, config)),
    );

    // In Salt's order, which shows in JSON and in loops over the grains.
    let mut core: Map = config.append_domain.iter().map(|name| ("append_domain", name)).collect();
    core.insert("cwd", process::cwd());
    core.extend(network::gateways());
    core.extend(resolv_conf::grains(machine));
    core.insert("fibre_channel_host", machine.exists("/sys/class/fc_host"));
    core.insert("fqdns", network.fqdns);
    core.extend(identity(machine, config));
    core.extend(network.names);
    core.insert("id", &config.id);
    core.extend(network.addresses);
    core.extend(kernel::parameters(machine));
    core.insert("locale_info", locale::info(machine));
    core.extend(system);
    core.extend(process::paths());
    core.extend(process::python());
    core.extend(versions());
    core.extend(storage::disks(machine));
    custom::add(config, &mut core);
    Ok(statics::layer(config, [core, from_file, late]))
}

fn system(machine: &dyn Machine, config: &MinionConfig) -> Map {
    let ((gpus, virtualization), (systemd, os)) = together(
        || {
            let lspci = config.enable_lspci;
            let gpus =
                if lspci && config.enable_gpu_grains { hardware::gpus(machine) } else { vec![] };
            (gpus, virtualization::grains(machine, lspci))
        },
        || (init::systemd(machine), os::Distribution::detect(machine)),
    );
    let mut grains = map! { "num_gpus" => gpus.len(), "gpus" => gpus };
    grains.extend(kernel::uname());
    grains.extend(kernel::selinux(machine));
    grains.extend(systemd);
    grains.insert("init", init::name(machine));
    grains.extend(os.grains());
    grains.extend(hardware::cpu(machine));
    grains.extend(firmware::device_tree(machine));
    let cpuarch = grains.get_str("cpuarch").unwrap_or_default();
    let osarch = os::package_architecture(machine, os.family(), cpuarch);
    grains.insert("osarch", osarch);
    grains.extend(hardware::memory(machine));
    grains.extend(firmware::identity(machine));
    grains.extend(virtualization);
    let ps = process::listing_command(grains.get_str("virtual"), os.family());
    grains.insert("ps", ps);
    grains.extend(os.release_grains());
    grains
}

/// The grains that Salt works out after it has read the `grains` file, and that so override it.
fn late(machine: &dyn Machine, config: &MinionConfig) -> Map {
    let mut grains = map! {
        "shell" => process::shell(),
        "transactional" => machine.has_program("transactional-update"),
    };
    grains.extend(firmware::efi(machine));
    grains.extend(storage::lvm(machine));
    grains.extend(storage::mdadm(machine));
    grains.extend(process::owner());
    if config.grain_opts {
        grains.insert("opts", config.raw.clone());
    }
    // Which of Salt's own packages is installed: none.
    grains.insert("package", ());
    grains
}

fn identity(machine: &dyn Machine, config: &MinionConfig) -> Map {
    let mut grains = Map::new();
    let files = ["/etc/machine-id", "/var/lib/dbus/machine-id"];
    if let Some(machine_id) = files.iter().find_map(|file| machine.read_trimmed(file)) {
        grains.insert("machine_id", machine_id);
    }
    grains.insert("master", config.raw.get("master").cloned());
    grains.insert("server_id", server_id(&config.id));
    grains
}

/// The low 31 bits of the id's hash.
fn server_id(id: &str) -> u32 {
    let [.., a, b, c, d]: [u8; 32] = Sha256::digest(id).into();
    u32::from_be_bytes([a, b, c, d]) & (u32::MAX >> 1)
}

fn versions() -> Map {
    map! {
        "saltversion" => SALT_VERSION,
        "saltversioninfo" => version_parts(SALT_VERSION),
        "saltire_version" => SALTIRE_VERSION,
    }
}

/// Splits at dots, and makes numbers of the parts that are all digits.
fn version_parts(version: &str) -> Vec<Value> {
    let part = |part: &str| match part.parse::<u64>() {
        Ok(number) if !part.starts_with('+') => number.into(),
        _ => part.into(),
    };
    version.split('.').map(part).collect()
}

/// Runs two things at once, or one after the other if no thread can be had.
fn together<A: Send, B>(first: impl Fn() -> A + Sync, second: impl FnOnce() -> B) -> (A, B) {
    thread::scope(|scope| {
        let running = thread::Builder::new().spawn_scoped(scope, &first);
        let second = second();
        let first = match running {
            Ok(running) => running.join().unwrap_or_else(|cause| panic::resume_unwind(cause)),
            Err(_) => first(),
        };
        (first, second)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_server_id_is_salts() {
        assert_eq!(server_id("m1"), 890_885_657);
    }

    #[test]
    fn the_version_grains_report_the_reference_release() {
        assert_eq!(versions()["saltversioninfo"], saltire_value::list![3008, 4]);
    }
}
