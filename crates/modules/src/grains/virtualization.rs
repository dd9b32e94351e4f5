//! The hypervisor or the container around this host.
//!
//! The host's tools are asked first. Then come the traces in /proc and /sys, each of which
//! overrules what went before. The answer depends on which tools are installed, as Salt's does.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;

use saltire_value::{Map, Value, map};

use super::firmware::dmi;
use crate::system::Machine;

/// Text to look for, and the `virtual` and `virtual_subtype` that it means. Empty means no news.
type Sign = (&'static str, &'static str, &'static str);

const SYSTEMD_SIGNS: &[Sign] = &[
    ("vmware", "VMware", ""),
    ("microsoft", "VirtualPC", ""),
    ("lxc", "container", "LXC"),
    ("podman", "container", "Podman"),
    ("docker", "container", "Docker"),
    ("amazon", "Nitro", "Amazon EC2"),
];

const VIRT_WHAT_SIGNS: &[Sign] = &[
    ("lxc", "container", "LXC"),
    ("docker", "container", "Docker"),
    ("vmware", "VMware", ""),
    ("parallels", "Parallels", ""),
    ("nutanix", "kvm", "Nutanix AHV"),
    ("hyperv", "HyperV", ""),
    ("ibm_power-kvm", "kvm", ""),
    ("ibm_power-lpar_shared", "LPAR", "shared"),
    ("ibm_power-lpar_dedicated", "LPAR", "dedicated"),
];

/// In this table, a `&` joins texts that must all be there.
const DMIDECODE_SIGNS: &[Sign] = &[
    ("BHYVE", "bhyve", ""),
    ("Manufacturer: oVirt", "kvm", "ovirt"),
    ("Product Name: RHEV Hypervisor", "kvm", "rhev"),
    ("VirtualBox", "VirtualBox", ""),
    ("VMware", "VMware", ""),
    (": Microsoft&Virtual Machine", "VirtualPC", ""),
    ("Parallels Software", "Parallels", ""),
    ("Manufacturer: Google", "kvm", ""),
    ("Manufacturer: Nutanix&Product Name: AHV", "kvm", "Nutanix AHV"),
    ("Vendor: SeaBIOS", "kvm", ""),
    ("Vendor: QEMU", "kvm", ""),
    ("Manufacturer: QEMU", "kvm", ""),
    ("Vendor: Bochs", "kvm", ""),
    ("Manufacturer: Bochs", "kvm", ""),
];

const LSPCI_SIGNS: &[Sign] = &[
    ("vmware", "VMware", ""),
    ("virtualbox", "VirtualBox", ""),
    ("qemu", "kvm", ""),
    ("virtio", "kvm", ""),
];

const PRODUCT_SIGNS: &[Sign] = &[
    ("VirtualBox", "VirtualBox", ""),
    ("RHEV Hypervisor", "kvm", "rhev"),
    ("oVirt Node", "kvm", "ovirt"),
    ("Google", "gce", ""),
    ("BHYVE", "bhyve", ""),
];

const CGROUP_SIGNS: &[Sign] = &[
    (":/lxc/", "container", "LXC"),
    (":/kubepods/", "", "kubernetes"),
    (":/libpod_parent/", "", "libpod"),
    (":/system.slice/docker", "container", "Docker"),
    (":/docker/", "container", "Docker"),
    (":/docker-ce/", "container", "Docker"),
];

const FILE_SIGNS: [(&str, &[Sign]); 4] = [
    ("/proc/cpuinfo", &[("QEMU Virtual CPU", "kvm", "")]),
    ("/sys/devices/virtual/dmi/id/product_name", PRODUCT_SIGNS),
    ("/proc/1/cgroup", CGROUP_SIGNS),
    ("/proc/1/environ", &[("container=lxc", "container", "LXC")]),
];

const XEN_FEATURES: [(u32, &str); 14] = [
    (0, "writable_page_tables"),
    (1, "writable_descriptor_tables"),
    (2, "auto_translated_physmap"),
    (3, "supervisor_mode_kernel"),
    (4, "pae_pgdir_above_4gb"),
    (5, "mmu_pt_update_preserve_ad"),
    (7, "gnttab_map_avail_bits"),
    (8, "hvm_callback_vector"),
    (9, "hvm_safe_pvclock"),
    (10, "hvm_pirqs"),
    (11, "dom0"),
    (12, "grant_map_identity"),
    (13, "memory_op_vnode_supported"),
    (14, "ARM_SMCCC_supported"),
];

pub fn grains(machine: &dyn Machine, use_lspci: bool) -> Map {
    if rustix::system::uname().version() == c"BrandZ virtual linux" {
        return map! { "virtual" => "zone" };
    }
    let mut verdict = Verdict { kind: "physical", subtype: String::new() };
    verdict.ask_tools(machine, use_lspci);
    if in_chroot(machine) {
        verdict.set("", "chroot");
    }
    if let Some(kind) = openvz(machine) {
        verdict.set(kind, "");
    }
    if let Some(domain) = xen_domain(machine) {
        verdict.set("xen", domain);
    }
    for (file, signs) in FILE_SIGNS {
        verdict.look_for(signs, &machine.read(file).unwrap_or_default());
    }
    if verdict.kind == "physical" && !verdict.subtype.is_empty() {
        verdict.set("virtual", "");
    }
    verdict.name_cloud(machine);

    let mut grains = map! { "virtual" => verdict.kind };
    if !verdict.subtype.is_empty() {
        grains.insert("virtual_subtype", verdict.subtype);
    }
    if verdict.kind == "xen" {
        grains.extend(xen_version(machine).unwrap_or_default());
        grains.extend(xen_features(machine).unwrap_or_default());
    }
    grains
}

struct Verdict {
    kind: &'static str,
    subtype: String,
}

impl Verdict {
    fn set(&mut self, kind: &'static str, subtype: &str) {
        if !kind.is_empty() {
            self.kind = kind;
        }
        if !subtype.is_empty() {
            subtype.clone_into(&mut self.subtype);
        }
    }

    /// Takes the first sign that `text` shows, and says whether there was one.
    fn look_for(&mut self, signs: &[Sign], text: &str) -> bool {
        let found = signs.iter().find(|(sign, ..)| sign.split('&').all(|part| text.contains(part)));
        found.inspect(|(_, kind, subtype)| self.set(kind, subtype)).is_some()
    }

    /// Takes `text` itself, if it is one of `kinds`.
    fn accept(&mut self, kinds: &[&'static str], text: &str) -> bool {
        kinds.iter().find(|kind| **kind == text).inspect(|kind| self.set(kind, "")).is_some()
    }

    fn ask_tools(&mut self, machine: &dyn Machine, use_lspci: bool) {
        let settled = if machine.has_program("virt-what") {
            self.ask_virt_what(machine)
        } else {
            self.ask_systemd(machine) || self.ask_dmidecode(machine)
        };
        if !settled && use_lspci && machine.exists("/proc/bus/pci") {
            let devices = machine.ask("lspci", &[]).unwrap_or_default();
            self.look_for(LSPCI_SIGNS, &devices.to_lowercase());
        }
    }

    fn ask_virt_what(&mut self, machine: &dyn Machine) -> bool {
        let Some(facts) = machine.ask("virt-what", &[]) else { return false };
        for fact in facts.lines() {
            if self.accept(&["kvm", "qemu", "uml", "xen"], fact)
                || self.look_for(VIRT_WHAT_SIGNS, fact)
            {
                break;
            }
        }
        true
    }

    fn ask_systemd(&mut self, machine: &dyn Machine) -> bool {
        let kinds = ["qemu", "kvm", "oracle", "xen", "bochs", "chroot", "uml", "systemd-nspawn"];
        let answer = machine.ask("systemd-detect-virt", &[]).unwrap_or_default();
        self.accept(&kinds, &answer) || self.look_for(SYSTEMD_SIGNS, &answer)
    }

    fn ask_dmidecode(&mut self, machine: &dyn Machine) -> bool {
        let Some(tables) = machine.ask("dmidecode", &[]) else { return false };
        self.look_for(DMIDECODE_SIGNS, &tables);
        true
    }

    /// Salt learns this from `dmidecode`, so only where that is installed and may read the tables.
    fn name_cloud(&mut self, machine: &dyn Machine) {
        if !(matches!(self.kind, "qemu" | "kvm" | "xen")
            && machine.has_program("dmidecode")
            && File::open(machine.path("/sys/firmware/dmi/tables/DMI")).is_ok())
        {
            return;
        }
        let [maker, product, version] = ["sys_vendor", "product_name", "product_version"]
            .map(|file| dmi(machine, file).unwrap_or_default());
        if maker.starts_with("Amazon EC2") {
            let kind = if self.kind == "xen" { "xen" } else { "Nitro" };
            self.set(kind, &format!("Amazon EC2 ({product})"));
        } else if version.contains(".amazon") {
            self.set("", "Amazon EC2");
        } else if maker.starts_with("Nutanix") && product.starts_with("AHV") {
            self.set("", "Nutanix AHV");
        }
    }
}

fn in_chroot(machine: &dyn Machine) -> bool {
    let identity = |path| fs::metadata(machine.path(path)).map(|root| (root.dev(), root.ino()));
    matches!((identity("/"), identity("/proc/1/root/.")), (Ok(ours), Ok(inits)) if ours != inits)
}

fn openvz(machine: &dyn Machine) -> Option<&'static str> {
    let status = machine.read("/proc/self/status").unwrap_or_default();
    match status.lines().find_map(|line| line.strip_prefix("envID:")).map(str::trim) {
        Some("0") => Some("openvzhn"),
        Some(_) => Some("openvzve"),
        None if machine.exists("/proc/vz/version") => Some("openvzhn"),
        None => machine.exists("/proc/vz/veinfo").then_some("openvzve"),
    }
}

fn xen_domain(machine: &dyn Machine) -> Option<&'static str> {
    ["/proc/sys/xen", "/sys/bus/xen", "/proc/xen"].iter().find(|path| machine.exists(path))?;
    if machine.exists("/proc/xen/xsd_kva") {
        Some("Xen Dom0")
    } else if dmi(machine, "product_name").is_some_and(|product| product == "HVM domU") {
        Some("Xen HVM DomU")
    } else if let Some(capabilities) = machine.read("/proc/xen/capabilities") {
        Some(if capabilities.contains("control_d") { "Xen Dom0" } else { "Xen PV DomU" })
    } else {
        let logged =
            || machine.ask("dmesg", &[]).is_some_and(|log| log.to_lowercase().contains("xen:"));
        let is_guest = machine.exists("/sys/bus/xen/drivers/xenconsole")
            || machine.exists("/sys/bus/xen") && logged();
        is_guest.then_some("Xen PV DomU")
    }
}

fn xen_version(machine: &dyn Machine) -> Option<Map> {
    let part = |name| machine.read_trimmed(&format!("/sys/hypervisor/version/{name}"));
    let (major, minor, extra) = (part("major")?, part("minor")?, part("extra")?);
    Some(map! {
        "virtual_hv_version" => format!("{major}.{minor}{extra}"),
        "virtual_hv_version_info" => vec![major, minor, extra],
    })
}

fn xen_features(machine: &dyn Machine) -> Option<Map> {
    let features = machine.read_trimmed("/sys/hypervisor/properties/features")?;
    let bits = u128::from_str_radix(&features, 16).ok()?;
    let enabled = XEN_FEATURES.into_iter().filter(|(bit, _)| bits >> bit & 1 == 1);
    Some(map! {
        "virtual_hv_features" => features,
        "virtual_hv_features_list" => enabled.map(|(_, name)| name).collect::<Value>(),
    })
}
