//! Processors, memory and graphics cards.

use saltire_value::{Map, Value, map};

use crate::system::{Machine, words};

const GPU_VENDORS: [&str; 7] = ["nvidia", "amd", "ati", "intel", "vmware", "matrox", "aspeed"];

/// Each PCI class that counts as a GPU: its code in sysfs, and its name in `lspci`.
const GPU_CLASSES: [(&str, &str); 4] = [
    ("0x0300", "vga compatible controller"),
    ("0x0302", "3d controller"),
    ("0x0380", "display controller"),
    ("0x1200", "processing accelerators"),
];

fn fields(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let pairs = text.lines().filter_map(|line| line.split_once(':'));
    pairs.map(|(name, value)| (name.trim(), value.trim()))
}

pub fn cpu(machine: &dyn Machine) -> Map {
    let cpuinfo = machine.read("/proc/cpuinfo").unwrap_or_default();
    let (mut count, mut model, mut flags) = (0_u64, "Unknown", "");
    for (name, value) in fields(&cpuinfo) {
        let value = before(':', value).trim();
        match name {
            "processor" => count = count.saturating_add(1),
            "# processors" => count = value.parse().unwrap_or(count),
            "vendor_id" | "model name" | "cpu" => model = value,
            "flags" | "Features" => flags = value,
            "Processor" => (count, model) = (1, before('-', value)),
            _ => {}
        }
    }
    map! { "num_cpus" => count, "cpu_model" => model, "cpu_flags" => words(flags) }
}

fn before(separator: char, text: &str) -> &str {
    text.split_once(separator).map_or(text, |(head, _)| head)
}

pub fn memory(machine: &dyn Machine) -> Map {
    let meminfo = machine.read("/proc/meminfo").unwrap_or_default();
    let mebibytes = |wanted| {
        let value = fields(&meminfo).find(|(name, _)| *name == wanted);
        value.and_then(|(_, value)| before(' ', value).parse::<u64>().ok()).unwrap_or(0) / 1024
    };
    map! { "mem_total" => mebibytes("MemTotal"), "swap_total" => mebibytes("SwapTotal") }
}

pub fn gpus(machine: &dyn Machine) -> Vec<Value> {
    // Only `lspci` knows the names, but it is slow, and sysfs can tell when there is nothing to name.
    let has_gpu = machine.list("/sys/bus/pci/devices").iter().any(|device| {
        let class = machine.read(&format!("/sys/bus/pci/devices/{device}/class"));
        class.is_some_and(|class| GPU_CLASSES.iter().any(|(code, _)| class.starts_with(code)))
    });
    let listing = if has_gpu { machine.ask("lspci", &["-vmm"]) } else { None };
    listing.unwrap_or_default().split("\n\n").filter_map(gpu).collect()
}

fn gpu(record: &str) -> Option<Value> {
    let field = |wanted| fields(record).filter(|(name, _)| *name == wanted).last();
    let (_, class) = field("Class")?;
    GPU_CLASSES.iter().find(|(_, name)| class.eq_ignore_ascii_case(name))?;
    let maker = field("Vendor")?.1.to_lowercase();
    let named = |vendor: &&str| {
        maker.split(|letter: char| !letter.is_ascii_alphanumeric()).any(|word| word == *vendor)
    };
    let vendor = GPU_VENDORS.into_iter().find(named).unwrap_or("unknown");
    Some(map! { "vendor" => vendor, "model" => field("Device")?.1 }.into())
}
