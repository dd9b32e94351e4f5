//! The whole host's processors, memory, network and logins, in the shapes that `psutil` gives them.

use std::path::Path;
use std::thread;

use jiff::Timestamp;
use saltire_config::disk;
use saltire_value::{Map, Value, map};

use super::interval;
use super::tables::{Columns, count, numbers, percent, read, seconds, totals};
use crate::execution::status::strftime;
use crate::system::time_zone;
use crate::{Error, Result, function};

const CPU_COLUMNS: [&str; 10] =
    ["user", "nice", "system", "idle", "iowait", "irq", "softirq", "steal", "guest", "guest_nice"];

/// The unit in which the kernel counts pages that were swapped, as `psutil` takes it.
const SWAPPED_PAGE: i64 = 4096;

/// The ticks of each processor, or one row for them all.
fn ticks(per_cpu: bool) -> Result<Vec<Vec<i64>>> {
    let table = read("/proc/stat")?;
    let rows = table.lines().filter_map(|line| line.strip_prefix("cpu")?.split_once(' '));
    Ok(rows
        .filter(|(number, _)| number.is_empty() != per_cpu)
        .map(|(_, row)| numbers(row))
        .collect())
}

fn one_or_each(mut rows: impl Iterator<Item = Value>, per_cpu: bool) -> Value {
    if per_cpu { rows.collect() } else { rows.next().into() }
}

/// The seconds that the processors have spent in each mode: all together, or with `per_cpu` a list.
#[function]
pub(super) fn cpu_times(#[default(false)] per_cpu: bool) -> Result<Value> {
    let name = |row: Vec<i64>| CPU_COLUMNS.into_iter().zip(row.into_iter().map(seconds)).collect();
    Ok(one_or_each(ticks(per_cpu)?.into_iter().map(name).map(Value::Map), per_cpu))
}

/// How busy the processors are over `interval` seconds: all together, or with `per_cpu` a list.
#[function]
pub(super) fn cpu_percent(
    #[default(0.1)] interval: f64,
    #[default(false)] per_cpu: bool,
) -> Result<Value> {
    let before = ticks(per_cpu)?;
    thread::sleep(self::interval(interval)?);
    let busy = |(before, after): (Vec<i64>, Vec<i64>)| {
        // The time of guests is counted twice, so the last two columns are left out.
        let spent = before.iter().zip(after).take(8).map(|(old, new)| (new - old).max(0) as f64);
        let (all, idle): (f64, f64) = (spent.clone().sum(), spent.skip(3).take(2).sum());
        percent(all - idle, all).into()
    };
    Ok(one_or_each(before.into_iter().zip(ticks(per_cpu)?).map(busy), per_cpu))
}

/// The number of logical processors that are online.
#[function]
pub(super) fn num_cpus() -> Result<usize> {
    Ok(ticks(true)?.len())
}

/// The use of memory, in bytes.
#[function]
pub(super) fn virtual_memory() -> Result<Map> {
    let table = read("/proc/meminfo")?;
    let bytes = |name| count(&table, name) * 1024;
    let (total, free) = (bytes("MemTotal"), bytes("MemFree"));
    // In a container, the kernel's estimate can be that of the whole host.
    let available =
        Some(bytes("MemAvailable")).filter(|it| (1..=total).contains(it)).unwrap_or(free);
    Ok(map! {
        "total" => total,
        "available" => available,
        "percent" => percent((total - available) as f64, total as f64),
        "used" => total - available,
        "free" => free,
        "active" => bytes("Active"),
        "inactive" => bytes("Inactive"),
        "buffers" => bytes("Buffers"),
        "cached" => bytes("Cached") + bytes("SReclaimable"),
        "shared" => bytes("Shmem"),
        "slab" => bytes("Slab"),
    })
}

/// The use of swap, and how much has gone in and out of it, in bytes.
#[function]
pub(super) fn swap_memory() -> Result<Map> {
    let (memory, paging) = (read("/proc/meminfo")?, read("/proc/vmstat")?);
    let [total, free] = ["SwapTotal", "SwapFree"].map(|name| count(&memory, name) * 1024);
    Ok(map! {
        "total" => total,
        "used" => total - free,
        "free" => free,
        "percent" => percent((total - free) as f64, total as f64),
        "sin" => count(&paging, "pswpin") * SWAPPED_PAGE,
        "sout" => count(&paging, "pswpout") * SWAPPED_PAGE,
    })
}

/// The size of the memory, in bytes.
#[function]
pub(super) fn total_physical_memory() -> Result<i64> {
    Ok(count(&read("/proc/meminfo")?, "MemTotal") * 1024)
}

pub(super) fn boot_seconds() -> Result<i64> {
    Ok(count(&read("/proc/stat")?, "btime"))
}

/// When the host started: in seconds since 1970, or as local time in a `strftime` format.
#[function]
pub(super) fn boot_time(time_format: Option<String>) -> Result<Value> {
    let boot = boot_seconds()?;
    let Some(format) = time_format.filter(|it| !it.is_empty()) else { return Ok(boot.into()) };
    let text = Timestamp::from_second(boot)
        .and_then(|moment| strftime(&format, time_zone().to_datetime(moment), boot));
    text.map(Value::from)
        .map_err(|cause| Error::Invocation(format!("Invalid format string: {cause}")))
}

/// The traffic of all interfaces together, or of one. Returns `False` if there is no such interface.
#[function]
pub(super) fn network_io_counters(interface: Option<String>) -> Result<Value> {
    const COLUMNS: &Columns = &[
        ("bytes_sent", 8, 1),
        ("bytes_recv", 0, 1),
        ("packets_sent", 9, 1),
        ("packets_recv", 1, 1),
        ("errin", 2, 1),
        ("errout", 10, 1),
        ("dropin", 3, 1),
        ("dropout", 11, 1),
    ];
    let (table, wanted) = (read("/proc/net/dev")?, interface.filter(|name| !name.is_empty()));
    let rows = table.lines().filter_map(|line| line.rsplit_once(':'));
    let rows = rows.filter(|(name, _)| wanted.as_ref().is_none_or(|it| it == name.trim()));
    let rows: Vec<_> = rows.map(|(_, row)| numbers(row)).collect();
    Ok(if rows.is_empty() { false.into() } else { totals(COLUMNS, &rows).into() })
}

/// The size of a record in `utmp`, and where its time is. Only these keep to the 32-bit layout.
const UTMP: (usize, usize) =
    if cfg!(any(target_pointer_width = "32", target_arch = "x86_64", target_arch = "powerpc64")) {
        (384, 340)
    } else {
        (400, 344)
    };

/// Who is logged in: each `name`, `terminal`, `host`, `started` and `pid`.
#[function]
pub(super) fn get_users() -> Result<Vec<Map>> {
    const USER_PROCESS: i16 = 7;
    let (size, time) = UTMP;
    let records =
        disk::read(Path::new("/var/run/utmp")).map_err(Error::during("Cannot list logins"))?;
    let login = |record: &[u8]| {
        let text = |start: usize, length: usize| {
            let field = record[start..][..length].split(|byte| *byte == 0).next();
            String::from_utf8_lossy(field.unwrap_or_default()).into_owned()
        };
        let number = |start: usize| record[start..].first_chunk().copied().map(u32::from_ne_bytes);
        let host = text(76, 256);
        record.starts_with(&USER_PROCESS.to_ne_bytes()).then(|| {
            map! {
                "name" => text(44, 32),
                "terminal" => Some(text(8, 32)).filter(|terminal| !terminal.is_empty()),
                "host" => if [":0", ":0.0"].contains(&&*host) { "localhost" } else { &host },
                "started" => number(time).map(f64::from),
                "pid" => number(4),
            }
        })
    };
    Ok(records.unwrap_or_default().chunks_exact(size).filter_map(login).collect())
}
