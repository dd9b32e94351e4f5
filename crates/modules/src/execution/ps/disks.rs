//! Mounted file systems, and the traffic of disks.

use std::path::Path;

use saltire_value::{Map, Value, map};

use super::tables::{Columns, numbers, percent, read, totals};
use crate::system::words;
use crate::{Error, Result, function};

const SECTOR: i64 = 512;

/// The `device`, `mountpoint`, `fstype` and `opts` of each file system on a device, or with `all` of each.
#[function]
pub(super) fn disk_partitions(#[default(false)] all: bool) -> Result<Vec<Map>> {
    let kinds = read("/proc/filesystems")?;
    let is_on_device = |kind: &str| kind == "zfs" || kinds.lines().any(|line| line.trim() == kind);
    let partition = |line| {
        let [device, mountpoint, kind, options, ..] = words(line)[..] else { return None };
        let device = if device == "none" { "" } else { device };
        (all || !device.is_empty() && is_on_device(kind)).then(|| {
            map! {
                "device" => unescaped(device),
                "mountpoint" => unescaped(mountpoint),
                "fstype" => kind,
                "opts" => unescaped(options),
            }
        })
    };
    Ok(read("/proc/self/mounts")?.lines().filter_map(partition).collect())
}

/// Only the escapes that `getmntent` reads. Any other, such as that of a comma in an option, stays.
fn unescaped(field: &str) -> String {
    let escapes = [(r"\040", " "), (r"\011", "\t"), (r"\012", "\n"), (r"\134", r"\")];
    escapes.into_iter().fold(field.to_owned(), |text, (escape, plain)| text.replace(escape, plain))
}

/// The `total`, `used` and `free` bytes of the file system that holds `path`, and the `percent` used.
#[function]
pub(super) fn disk_usage(path: String) -> Result<Map> {
    let found = rustix::fs::statvfs(&path).map_err(|it| Error::on(path.as_ref())(it.into()))?;
    let blocks = [found.f_blocks, found.f_blocks.saturating_sub(found.f_bfree), found.f_bavail];
    let [total, used, free] = blocks.map(|blocks| blocks.saturating_mul(found.f_frsize));
    // As in `df`, what is kept for root counts as neither.
    let percent = percent(used as f64, used as f64 + free as f64);
    Ok(map! { "total" => total, "used" => used, "free" => free, "percent" => percent })
}

/// `ps.disk_partitions`, each with its `ps.disk_usage`.
#[function]
pub(super) fn disk_partition_usage(#[default(false)] all: bool) -> Result<Vec<Map>> {
    let mut partitions = disk_partitions(all)?;
    for partition in &mut partitions {
        let usage = disk_usage(partition.get_str("mountpoint").unwrap_or_default().to_owned())?;
        partition.extend(usage);
    }
    Ok(partitions)
}

/// The traffic of all disks together, or of one `device`. Returns `False` if there is no such device.
#[function]
pub(super) fn disk_io_counters(device: Option<String>) -> Result<Value> {
    const COLUMNS: &Columns = &[
        ("read_count", 0, 1),
        ("write_count", 4, 1),
        ("read_bytes", 2, SECTOR),
        ("write_bytes", 6, SECTOR),
        ("read_time", 3, 1),
        ("write_time", 7, 1),
        ("read_merged_count", 1, 1),
        ("write_merged_count", 5, 1),
        ("busy_time", 9, 1),
    ];
    let wanted = device.filter(|name| !name.is_empty());
    // A partition's traffic is counted for its disk too.
    let is_disk = |name: &str| Path::new("/sys/block").join(name.replace('/', "!")).exists();
    let row = |line| {
        let [_, _, name, ref counts @ ..] = words(line)[..] else { return None };
        let is_wanted = wanted.as_ref().map_or_else(|| is_disk(name), |wanted| wanted == name);
        is_wanted.then(|| numbers(&counts.join(" ")))
    };
    let rows: Vec<_> = read("/proc/diskstats")?.lines().filter_map(row).collect();
    Ok(if rows.is_empty() && wanted.is_some() {
        false.into()
    } else {
        totals(COLUMNS, &rows).into()
    })
}
