//! How the host is doing.

mod clock;
mod counters;
mod processes;

pub(super) use self::clock::strftime;

use std::path::Path;

use jiff::Timestamp;
use nix::sched::{CpuSet, sched_getaffinity};
use nix::unistd::Pid;
use saltire_value::pattern::{Glob, python_regex};
use saltire_value::{Map, Value, map};

use crate::function::{Args, Function};
use crate::system::{self, Local, Machine, words};
use crate::{Context, Error, Result, function, functions};

pub fn functions() -> Vec<Function<Context>> {
    functions![
        all_status, cpuinfo, cpustats, diskstats, diskusage, loadavg, meminfo, netdev, netstats,
        nproc, pid, procs, time, uptime, version, vmstats, w
    ]
}

/// A table that this kernel does not keep is empty.
fn table(path: &str) -> String {
    Local.read(path).unwrap_or_default()
}

/// Returns the results of `cpuinfo`, `cpustats`, `diskstats`, `diskusage`, `loadavg`, `meminfo`,
/// `netdev`, `netstats`, `uptime`, `vmstats` and `w`, each under its name.
#[function]
fn all_status() -> Result<Map> {
    Ok(map! {
        "cpuinfo" => cpuinfo(),
        "cpustats" => cpustats(),
        "diskstats" => diskstats(),
        "diskusage" => diskusage(Args(Vec::new()))?,
        "loadavg" => loadavg(),
        "meminfo" => meminfo(),
        "netdev" => netdev(),
        "netstats" => netstats(),
        "uptime" => uptime()?,
        "vmstats" => vmstats(),
        "w" => w()?,
    })
}

/// Describes the host's last processor, from /proc/cpuinfo.
#[function(quick)]
fn cpuinfo() -> Map {
    counters::cpuinfo(&table("/proc/cpuinfo"))
}

/// Returns processor time, interrupts and context switches since boot, from /proc/stat.
#[function(quick)]
fn cpustats() -> Map {
    counters::cpustats(&table("/proc/stat"))
}

/// Returns the reads and writes of each block device since boot.
#[function(quick)]
fn diskstats() -> Map {
    counters::diskstats(&table("/proc/diskstats"))
}

/// Returns the total and the available bytes of file systems: by default, of all that are mounted.
///
/// Each argument is an absolute path, or a glob of file system types such as `ext?`.
#[function]
fn diskusage(args: Args) -> Result<Map> {
    let selectors = args.0.iter().map(Value::as_str).collect::<Option<Vec<_>>>();
    let selectors = selectors.ok_or_else(|| {
        Error::Invocation("Each argument must be a path or a file system type".to_owned())
    })?;
    let (mut paths, types): (Vec<_>, Vec<_>) =
        selectors.iter().partition(|text| text.starts_with('/'));
    let types: Vec<_> = types.into_iter().map(Glob::new).collect();
    let mounts = table("/proc/mounts");
    for mount in mounts.lines().map(words) {
        if let [_, path, kind, ..] = mount[..]
            && (selectors.is_empty() || types.iter().any(|glob| glob.matches(kind)))
        {
            paths.push(path);
        }
    }
    let usage = |path| {
        let stats = rustix::fs::statvfs(path).ok();
        let bytes = |blocks: u64, size: u64| i128::from(blocks).saturating_mul(size.into());
        let usage = map! {
            "available" => stats.as_ref().map(|stats| bytes(stats.f_bavail, stats.f_bsize)),
            "total" => stats.as_ref().map(|stats| bytes(stats.f_blocks, stats.f_bsize)),
        };
        (path, usage)
    };
    Ok(paths.into_iter().filter(|path| Path::new(path).exists()).map(usage).collect())
}

/// Returns the load averages over 1, 5 and 15 minutes.
#[function(quick)]
fn loadavg() -> Map {
    // The kernel keeps them as fixed-point numbers with 16 bits of fraction.
    let loads = rustix::system::sysinfo().loads.map(|load| load as f64 / 65536.0);
    ["1-min", "5-min", "15-min"].into_iter().zip(loads).collect()
}

/// Returns each figure of /proc/meminfo, as text, with its unit.
#[function(quick)]
fn meminfo() -> Map {
    counters::meminfo(&table("/proc/meminfo"))
}

/// Returns the traffic and the errors of each network interface.
#[function(quick)]
fn netdev() -> Map {
    counters::netdev(&table("/proc/net/dev"))
}

/// Returns the kernel's extended IP and TCP counters.
#[function(quick)]
fn netstats() -> Map {
    counters::netstats(&table("/proc/net/netstat"))
}

/// Returns the number of processors that the minion may run on.
#[function(quick)]
fn nproc() -> Result<usize> {
    let allowed =
        sched_getaffinity(Pid::from_raw(0)).map_err(Error::during("Unable to count processors"))?;
    Ok((0..CpuSet::count()).filter(|&cpu| allowed.is_set(cpu) == Ok(true)).count())
}

fn process_listing() -> Result<String> {
    system::run_checked("ps", &["-efHww"])
}

/// Returns the ids, one to a line, of the processes whose line in `ps -ef` matches the regular
/// expression `sig`.
#[function]
fn pid(sig: String) -> Result<String> {
    let pattern = python_regex(&sig).map_err(|error| Error::Invocation(error.to_string()))?;
    let own = std::process::id().to_string();
    let listing = process_listing()?;
    let mut ids = Vec::new();
    for (id, line) in processes::others(&listing, &own) {
        if pattern.search(line).map_err(Error::during("Unable to search the processes"))? {
            ids.push(id);
        }
    }
    Ok(ids.join("\n"))
}

/// Returns the user and the command line of every process, by its id.
#[function]
fn procs() -> Result<Map> {
    Ok(processes::by_id(&process_listing()?))
}

/// Returns the local time, in a `strftime` format.
#[function(quick)]
fn time(#[default("%A, %d. %B %Y %I:%M%p")] format: String) -> Result<String> {
    let now = Timestamp::now();
    strftime(&format, system::time_zone().to_datetime(now), now.as_second())
        .map_err(Error::during(format!("Unable to format the time as '{format}'")))
}

/// Returns when the host booted, how long ago that was, and how many users are logged in.
#[function]
fn uptime() -> Result<Map> {
    let seconds = table("/proc/uptime").split('.').next().and_then(|whole| whole.parse().ok());
    let seconds =
        seconds.ok_or_else(|| Error::Execution("Unable to read /proc/uptime".to_owned()))?;
    let mut uptime = clock::uptime(Timestamp::now(), seconds)
        .map_err(Error::during("Unable to work out the time of boot"))?;
    if let Some(logins) = Local.ask("who", &["-s"]) {
        // Salt counts an empty listing as one user.
        uptime.insert("users", logins.split('\n').count());
    }
    Ok(uptime)
}

/// Returns the kernel's description of itself, from /proc/version.
#[function(quick)]
fn version() -> Value {
    Local.read_trimmed("/proc/version").map_or_else(|| Map::new().into(), Value::from)
}

/// Returns the counters of the virtual memory system, from /proc/vmstat.
#[function(quick)]
fn vmstats() -> Map {
    counters::vmstats(&table("/proc/vmstat"))
}

/// Lists who is logged in, and what they are running.
#[function]
fn w() -> Result<Vec<Value>> {
    Ok(processes::logins(&system::run_checked("w", &["-fh"])?))
}
