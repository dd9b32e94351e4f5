//! What a daemon and all its descendants use, as `/proc` tells it.

use std::fs;
use std::time::Duration;

/// Linux gives times in these, whatever its real tick.
const TICK: Duration = Duration::from_millis(10);

/// With that of the descendants that have ended.
pub fn cpu(pid: u32) -> Duration {
    let ticks = |pid| stat(pid).get(11..15).map_or(0, |times| times.iter().sum::<u32>());
    TICK * family(pid).into_iter().map(ticks).sum::<u32>()
}

/// The proportional set size: a page that several processes share is counted once.
pub fn memory(pid: u32) -> u64 {
    total(pid, "Pss:")
}

/// The part of that which is no file's, and so cannot be dropped and read again.
pub fn own_memory(pid: u32) -> u64 {
    total(pid, "Pss_Anon:")
}

fn total(pid: u32, name: &str) -> u64 {
    family(pid).into_iter().filter_map(|pid| bytes(&format!("{pid}/smaps_rollup"), name)).sum()
}

/// The most that one process has had resident. `None` once it has ended.
pub fn peak_memory(pid: u32) -> Option<u64> {
    bytes(&format!("{pid}/status"), "VmHWM:")
}

pub fn descriptors(pid: u32) -> usize {
    fs::read_dir(format!("/proc/{pid}/fd")).unwrap().count()
}

pub fn hardware() -> String {
    let (processor, memory) = (field("cpuinfo", "model name"), bytes("meminfo", "MemTotal:"));
    format!(
        "{} cores of {}, {} GB of memory, Linux {}",
        std::thread::available_parallelism().unwrap(),
        processor.unwrap_or_default().trim_start_matches([':', ' ']),
        memory.unwrap_or(0) / 1_000_000_000,
        field("sys/kernel/osrelease", "").unwrap_or_default(),
    )
}

fn family(pid: u32) -> Vec<u32> {
    let names = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.file_name());
    let all = names.filter_map(|name| name.to_str()?.parse().ok());
    let parents: Vec<(u32, u32)> = all.filter_map(|it| Some((it, *stat(it).get(1)?))).collect();
    let (mut family, mut next) = (vec![pid], 0);
    while let Some(&parent) = family.get(next) {
        family.extend(parents.iter().filter(|(_, it)| *it == parent).map(|(child, _)| child));
        next += 1;
    }
    family
}

/// The fields after the name.
fn stat(pid: u32) -> Vec<u32> {
    let line = fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
    let fields = line.rsplit_once(") ").map_or("", |(_, fields)| fields).split_whitespace();
    fields.map(|field| field.parse().unwrap_or(0)).collect()
}

fn bytes(file: &str, name: &str) -> Option<u64> {
    Some(field(file, name)?.trim_end_matches(" kB").parse::<u64>().ok()? * 1024)
}

fn field(file: &str, name: &str) -> Option<String> {
    let text = fs::read_to_string(format!("/proc/{file}")).ok()?;
    text.lines().find_map(|line| Some(line.strip_prefix(name)?.trim().to_owned()))
}
