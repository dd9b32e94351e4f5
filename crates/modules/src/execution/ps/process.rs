//! One process, as its folder under `/proc` describes it.

use std::path::PathBuf;
use std::{fs, io};

use nix::sched::{CpuSet, sched_getaffinity};
use nix::unistd::{Pid, Uid, User};
use saltire_value::{Map, Value};

use super::host;
use super::tables::{self, page_size, seconds};
use crate::{Error, Result};

/// The kernel cuts a process's name to this many bytes.
const NAME_LIMIT: usize = 15;

const CPU_TIMES: [(&str, usize); 5] =
    [("user", 14), ("system", 15), ("children_user", 16), ("children_system", 17), ("iowait", 42)];

/// By their places in `statm`.
const MEMORY: [(&str, usize); 7] =
    [("rss", 1), ("vms", 0), ("shared", 2), ("text", 3), ("lib", 4), ("data", 5), ("dirty", 6)];

type Attribute = fn(&Process) -> Value;

/// What `ps.proc_info` can tell. What may not be read is `None`.
pub(super) const ATTRIBUTES: &[(&str, Attribute)] = &[
    ("pid", |it| it.pid.into()),
    ("ppid", |it| it.number(4).into()),
    ("name", |it| it.name().into()),
    ("exe", |it| it.link("exe").into()),
    ("cmdline", |it| it.words().into()),
    ("cwd", |it| it.link("cwd").into()),
    ("environ", |it| it.environment().into()),
    ("status", |it| it.status().into()),
    ("username", |it| it.user().into()),
    ("uids", |it| it.ids("Uid").into()),
    ("gids", |it| it.ids("Gid").into()),
    ("create_time", |it| it.start().into()),
    ("nice", |it| it.number(19).into()),
    ("num_threads", |it| it.number(20).into()),
    ("num_fds", |it| fs::read_dir(it.path("fd")).ok().map(Iterator::count).into()),
    ("num_ctx_switches", |it| {
        it.counters("status", "voluntary_ctxt_switches nonvoluntary_ctxt_switches")
    }),
    ("io_counters", |it| it.counters("io", "syscr syscw read_bytes write_bytes rchar wchar")),
    ("cpu_num", |it| it.number(39).into()),
    ("cpu_affinity", |it| it.processors().into()),
    ("cpu_times", |it| it.cpu_times().values().cloned().collect()),
    ("memory_info", |it| it.memory().values().cloned().collect()),
    ("memory_percent", |it| it.share_of_memory().into()),
];

pub(super) struct Process {
    pub(super) pid: i32,
    short_name: String,
    /// What follows the name in `stat`.
    fields: Vec<String>,
}

pub(super) fn ids() -> Result<Vec<i32>> {
    let entries = fs::read_dir("/proc").map_err(Error::on("/proc".as_ref()))?.flatten();
    let mut ids: Vec<i32> =
        entries.filter_map(|it| it.file_name().to_str()?.parse().ok()).collect();
    ids.sort_unstable();
    Ok(ids)
}

/// Each is read when its turn comes. One that has ended by then is left out.
pub(super) fn all() -> Result<impl Iterator<Item = Process>> {
    Ok(ids()?.into_iter().filter_map(Process::find))
}

impl Process {
    pub(super) fn find(pid: i32) -> Option<Self> {
        let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        // The name is the process's own choice, and may hold brackets and spaces.
        let (name, rest) = stat.split_once('(')?.1.rsplit_once(')')?;
        let fields = rest.split_whitespace().map(str::to_owned).collect();
        Some(Self { pid, short_name: name.to_owned(), fields })
    }

    fn path(&self, file: &str) -> PathBuf {
        format!("/proc/{}/{file}", self.pid).into()
    }

    fn read(&self, file: &str) -> Option<String> {
        Some(String::from_utf8_lossy(&fs::read(self.path(file)).ok()?).into_owned())
    }

    /// A field of `stat`, counted as `proc(5)` counts them.
    fn number(&self, field: usize) -> i64 {
        self.fields.get(field - 3).and_then(|it| it.parse().ok()).unwrap_or_default()
    }

    /// A kernel thread has no program, which is not the same as one that may not be seen.
    fn link(&self, name: &str) -> Option<String> {
        match fs::read_link(self.path(name)) {
            Ok(path) => Some(path.to_string_lossy().trim_end_matches(" (deleted)").to_owned()),
            Err(error) => (error.kind() == io::ErrorKind::NotFound).then(String::new),
        }
    }

    /// A process that has rewritten its command line may have left spaces between the words.
    pub(super) fn words(&self) -> Vec<String> {
        let line = self.read("cmdline").unwrap_or_default();
        let words = match line.strip_suffix('\0') {
            _ if line.is_empty() => return Vec::new(),
            Some(ended) if ended.contains('\0') => ended.split('\0'),
            ended => ended.or(line.strip_suffix(' ')).unwrap_or(&line).split(' '),
        };
        words.map(str::to_owned).collect()
    }

    pub(super) fn name(&self) -> String {
        let short = &self.short_name;
        let whole = || Some(self.words().first()?.rsplit('/').next()?.to_owned());
        let whole = (short.len() >= NAME_LIMIT).then(whole).flatten();
        whole.filter(|whole| whole.starts_with(short)).unwrap_or_else(|| short.clone())
    }

    pub(super) fn status(&self) -> &'static str {
        match self.fields.first().map(String::as_str) {
            Some("R") => "running",
            Some("S") => "sleeping",
            Some("D") => "disk-sleep",
            Some("T") => "stopped",
            Some("t") => "tracing-stop",
            Some("Z") => "zombie",
            Some("X" | "x") => "dead",
            Some("K") => "wake-kill",
            Some("W") => "waking",
            Some("I") => "idle",
            Some("P") => "parked",
            _ => "?",
        }
    }

    /// The real, the effective and the saved one.
    fn ids(&self, kind: &str) -> Option<Vec<u32>> {
        let status = self.read("status")?;
        tables::entry(&status, kind)?.split_whitespace().take(3).map(|id| id.parse().ok()).collect()
    }

    /// The name of its real user, or the number if that has none.
    pub(super) fn user(&self) -> Option<String> {
        let uid = Uid::from_raw(*self.ids("Uid")?.first()?);
        Some(User::from_uid(uid).ok().flatten().map_or_else(|| uid.to_string(), |user| user.name))
    }

    fn counters(&self, file: &str, names: &str) -> Value {
        let read = |text| names.split(' ').map(|name| tables::count(text, name)).collect::<Value>();
        self.read(file).as_deref().map(read).into()
    }

    fn environment(&self) -> Option<Map> {
        Some(self.read("environ")?.split('\0').filter_map(|it| it.split_once('=')).collect())
    }

    fn processors(&self) -> Option<Vec<usize>> {
        let set = sched_getaffinity(Pid::from_raw(self.pid)).ok()?;
        Some((0..CpuSet::count()).filter(|number| set.is_set(*number) == Ok(true)).collect())
    }

    /// In seconds since 1970.
    pub(super) fn start(&self) -> Option<f64> {
        Some(seconds(self.number(22)) + host::boot_seconds().ok()? as f64)
    }

    /// The clock ticks for which it has run.
    pub(super) fn work(&self) -> i64 {
        self.number(14) + self.number(15)
    }

    pub(super) fn cpu_times(&self) -> Map {
        CPU_TIMES.into_iter().map(|(name, field)| (name, seconds(self.number(field)))).collect()
    }

    pub(super) fn memory(&self) -> Map {
        let pages = tables::numbers(&self.read("statm").unwrap_or_default());
        MEMORY
            .into_iter()
            .filter_map(|(name, at)| Some((name, pages.get(at)? * page_size())))
            .collect()
    }

    fn share_of_memory(&self) -> Option<f64> {
        let total = host::total_physical_memory().ok()?;
        Some(self.memory().get("rss")?.as_number()? / total as f64 * 100.0)
    }
}
