//! Processes, and the use of the host's resources. Salt has these from `psutil`, and we from `/proc`.

mod disks;
mod host;
mod process;
mod tables;

use std::cmp::Reverse;
use std::thread;
use std::time::Duration;

use nix::errno::Errno;
use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, getpid};
use saltire_value::pattern::python_regex;
use saltire_value::{Map, Value, list, map};

use self::process::{ATTRIBUTES, Process};
use crate::error::fail;
use crate::function::{Function, Items};
use crate::system::{self, TOOL_LIMIT};
use crate::{Context, Error, Result, function, functions};

pub fn functions() -> Vec<Function<Context>> {
    functions![
        get_pid_list,
        proc_info,
        status,
        top,
        pgrep,
        pkill,
        kill_pid,
        psaux,
        lsof,
        netstat,
        ss,
        host::cpu_percent,
        host::cpu_times,
        host::num_cpus,
        host::virtual_memory,
        host::swap_memory,
        host::total_physical_memory,
        host::boot_time,
        host::network_io_counters,
        host::get_users,
        disks::disk_partitions,
        disks::disk_usage,
        disks::disk_partition_usage,
        disks::disk_io_counters,
    ]
}

fn interval(seconds: f64) -> Result<Duration> {
    Duration::try_from_secs_f64(seconds)
        .map_err(|_| Error::Invocation(format!("'interval' cannot be {seconds} seconds")))
}

/// The id of every process.
#[function]
fn get_pid_list() -> Result<Vec<i32>> {
    process::ids()
}

/// All that is known of a process, or only the entries that the list `attrs` names.
///
///     salt '*' ps.proc_info 1 attrs='[name, cmdline, username, memory_info]'
#[function]
fn proc_info(pid: i64, attrs: Items) -> Result<Map> {
    let known = || ATTRIBUTES.iter().map(|(name, _)| *name);
    if let Some(unknown) = attrs.0.iter().find(|name| !known().any(|it| it == *name)) {
        let known = known().collect::<Vec<_>>().join(", ");
        let cause = format!("Saltire does not support the attribute '{unknown}', only {known}");
        return Err(Error::Invocation(cause));
    }
    let Some(process) = pid.try_into().ok().and_then(Process::find) else {
        return fail(format!("process PID not found (pid={pid})"));
    };
    let is_wanted = |name: &str| attrs.0.is_empty() || attrs.0.iter().any(|it| it == name);
    let wanted = ATTRIBUTES.iter().filter(|(name, _)| is_wanted(name));
    Ok(wanted.map(|(name, read)| (*name, read(&process))).collect())
}

/// The `pid` and `name` of each process that is `running`, `sleeping`, `stopped`, `zombie` or so on.
#[function]
fn status(status: Option<String>) -> Result<Vec<Map>> {
    let status = status.filter(|status| !status.is_empty());
    let status =
        status.ok_or_else(|| Error::Invocation("Filter is required for ps.status".into()))?;
    let found = process::all()?.filter(|process| process.status() == status);
    Ok(found.map(|process| map! { "pid" => process.pid, "name" => process.name() }).collect())
}

/// The processes that use the processors most over `interval` seconds.
#[function]
fn top(#[default(5)] num_processes: i64, #[default(3)] interval: f64) -> Result<Vec<Map>> {
    let before: Vec<_> = process::all()?.collect();
    thread::sleep(self::interval(interval)?);
    let again = |old: &Process| Process::find(old.pid).map(|new| (new.work() - old.work(), new));
    let mut after: Vec<_> = before.iter().filter_map(again).collect();
    after.sort_by_key(|(work, _)| Reverse(*work));
    let describe = |(_, process): (i64, Process)| {
        let words = process.words();
        map! {
            "cmd" => if words.is_empty() { process.name().into() } else { Value::from(words) },
            "user" => process.user(),
            "status" => process.status(),
            "pid" => process.pid,
            "create_time" => process.start(),
            "cpu" => process.cpu_times(),
            "mem" => process.memory(),
        }
    };
    Ok(after.into_iter().take(num_processes.try_into().unwrap_or(0)).map(describe).collect())
}

/// Each process of `user` with its name, or with `full` its command line. This one is left out,
/// since the command line of `salt-call` holds whatever it is asked to look for.
fn candidates(user: Option<String>, full: bool) -> Result<impl Iterator<Item = (i32, String)>> {
    let others = process::all()?.filter(|process| process.pid != getpid().as_raw());
    let owned = others.filter(move |process| user.is_none() || process.user() == user);
    Ok(owned.map(move |it| (it.pid, if full { it.words().join(" ") } else { it.name() })))
}

/// The ids of the processes whose name holds `pattern`, or `None`. `full` searches command lines.
#[function]
fn pgrep(
    pattern: String,
    user: Option<String>,
    #[default(false)] full: bool,
    #[default(false)] pattern_is_regex: bool,
) -> Result<Option<Vec<i32>>> {
    let regex = pattern_is_regex.then(|| python_regex(&pattern)).transpose()?;
    let mut found = Vec::new();
    for (pid, text) in candidates(user, full)? {
        if regex.as_ref().map_or(Ok(text.contains(&pattern)), |regex| regex.search(&text))? {
            found.push(pid);
        }
    }
    Ok(Some(found).filter(|found| !found.is_empty()))
}

/// Signals the processes that `ps.pgrep` finds. Returns their ids under `killed`, or `None`.
///
///     salt '*' ps.pkill nginx user=root signal=1
#[function]
fn pkill(
    pattern: String,
    user: Option<Value>,
    #[default(15)] signal: i64,
    #[default(false)] full: bool,
) -> Result<Option<Map>> {
    if pattern.trim().is_empty() {
        return Err(Error::Invocation("An empty 'pattern' would match every process".into()));
    }
    // Any value narrows the search, even one such as `False` that elsewhere stands for none.
    let user = user.as_ref().map(saltire_value::python::str);
    let (signal, mut killed) = (numbered(signal)?, Vec::new());
    for (pid, _) in candidates(user, full)?.filter(|(_, text)| text.contains(&pattern)) {
        if send(pid, signal)? {
            killed.push(pid);
        }
    }
    Ok((!killed.is_empty()).then(|| map! { "killed" => killed }))
}

/// Signals one process. Returns `False` if there is no such process.
#[function]
fn kill_pid(pid: i64, #[default(15)] signal: i64) -> Result<bool> {
    // To the kernel, the others stand for whole groups of processes, or for all.
    let id = i32::try_from(pid).ok().filter(|id| *id > 0);
    let id = id.ok_or_else(|| Error::Invocation(format!("{pid} is not the id of a process")))?;
    send(id, numbered(signal)?)
}

/// 0 is no signal, and only asks whether the process is there.
fn numbered(signal: i64) -> Result<Option<Signal>> {
    match i32::try_from(signal).map(Signal::try_from) {
        Ok(Ok(signal)) => Ok(Some(signal)),
        _ if signal == 0 => Ok(None),
        _ => Err(Error::Invocation(format!("'signal' must be from 0 to 31, not {signal}"))),
    }
}

fn send(pid: i32, signal: Option<Signal>) -> Result<bool> {
    match kill(Pid::from_raw(pid), signal) {
        Ok(()) => Ok(true),
        Err(Errno::ESRCH) => Ok(false),
        Err(cause) => fail(format!("Cannot signal process {pid}: {}", cause.desc())),
    }
}

/// The lines of `ps aux` in which the regular expression `name` matches, and their number.
#[function]
fn psaux(name: String) -> Result<Value> {
    let (regex, own) = (python_regex(&name)?, getpid().to_string());
    let mut found = Vec::new();
    for line in system::run_checked("ps", &["auxww"])?.lines() {
        if line.split_whitespace().nth(1) != Some(&own) && regex.search(line)? {
            found.push(line.to_owned());
        }
    }
    let count = format!("{} occurrence(s).", found.len());
    Ok(list![name, found, count])
}

/// What `lsof` says of the processes whose name starts with `name`.
#[function]
fn lsof(name: String) -> Result<Value> {
    if name.is_empty() {
        return Err(Error::Invocation("'name' cannot be empty".into()));
    }
    // It exits with 1 if it finds nothing.
    let output = system::run("lsof", &[&format!("-c{name}")], TOOL_LIMIT)?;
    Ok(list![name, (output.stderr + &output.stdout).trim_end()])
}

/// The lines of `netstat -nap` that hold `name`.
#[function]
fn netstat(name: String) -> Result<Value> {
    lines_holding(name, "netstat", "-nap")
}

/// The lines of `ss -neap` that hold `name`.
#[function]
fn ss(name: String) -> Result<Value> {
    lines_holding(name, "ss", "-neap")
}

fn lines_holding(name: String, program: &str, options: &str) -> Result<Value> {
    let listing = system::run_checked(program, &[options])?;
    let found: Value = listing.lines().filter(|line| line.contains(&name)).collect();
    Ok(list![name, found])
}
