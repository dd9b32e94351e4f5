//! One state run at a time, in the order of arrival.
//!
//! Each run that is under way or waiting has a numbered file in `<cachedir>/state_runs`, and holds
//! a lock on it. So a run that dies, however it dies, blocks no other.

use std::fs::{File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use saltire_config::{MinionConfig, disk};
use saltire_value::{Map, Value, map, msgpack, python};

use crate::{Context, Error, Result, function};

/// What to do about the runs that came first.
#[derive(Clone, Copy)]
pub(super) enum Patience {
    None,
    Wait,
    /// Wait, unless there are this many or more.
    WaitIfFewer(usize),
    RunBeside,
}

/// A place in the queue, kept for as long as this lives.
pub(super) struct Turn {
    path: PathBuf,
    _locked: File,
}

impl Drop for Turn {
    fn drop(&mut self) {
        // If this fails, the next run clears it away.
        disk::remove(&self.path).ok();
    }
}

struct Entry {
    number: u64,
    file: File,
    job: Map,
}

/// The state runs that are under way or waiting, other than this job's.
#[function]
fn running(context: &Context, #[default(false)] concurrent: bool) -> Result<Vec<String>> {
    let folder = state_runs_folder(&context.config);
    let others = || Ok(others(context, live_entries(&folder, &lock_folder(&folder)?)?));
    if concurrent { Ok(Vec::new()) } else { others().map(|it| describe(&it)).map_err(failure) }
}

/// Waits as far as `patience` allows. The inner error describes the runs that are in the way.
pub(super) fn take_turn(
    context: &Context,
    patience: Patience,
) -> Result<Result<Turn, Vec<String>>> {
    let folder = state_runs_folder(&context.config);
    let attempt = || {
        let lock = lock_folder(&folder)?;
        let entries = live_entries(&folder, &lock)?;
        let number = entries.last().map_or(0, |last| last.number + 1);
        let before = entries.len();
        let ahead = others(context, entries);
        // A run within a run of the same job would otherwise wait for those that wait for it.
        let patience = if ahead.len() < before { Patience::RunBeside } else { patience };
        let ahead = match patience {
            Patience::RunBeside => Vec::new(),
            Patience::Wait => ahead,
            Patience::WaitIfFewer(most) if ahead.len() < most => ahead,
            _ if ahead.is_empty() => ahead,
            _ => return Ok(Err(describe(&ahead))),
        };
        let turn = enter(context, folder.join(number.to_string()))?;
        drop(lock);
        for (entry, description) in ahead.iter().zip(describe(&ahead)) {
            tracing::warn!("Waiting for another state run. {description}");
            entry.file.lock_shared()?;
            context.forget_pillar();
        }
        Ok(Ok(turn))
    };
    attempt().map_err(failure)
}

fn failure(error: io::Error) -> Error {
    Error::during("Cannot tell whether states are running")(error)
}

/// A file is made there as each state run begins, and is closed and removed as it ends.
pub fn state_runs_folder(config: &MinionConfig) -> PathBuf {
    config.cachedir.join("state_runs")
}

fn lock_folder(folder: &Path) -> io::Result<File> {
    disk::make_folder(folder, 0o700)?;
    let lock = File::open(folder).map_err(disk::at(folder))?;
    lock.lock().map(|()| lock)
}

fn enter(context: &Context, path: PathBuf) -> io::Result<Turn> {
    let detail = |key| context.job.get(key).cloned();
    let job = map! { "fun" => detail("fun"), "jid" => detail("jid"), "pid" => std::process::id() };
    let mut file = File::create(&path).map_err(disk::at(&path))?;
    file.lock()?;
    // A full disk must not keep the states that would free it from running.
    file.write_all(&msgpack::pack(&job.into())).ok();
    Ok(Turn { path, _locked: file })
}

/// In the order of arrival. The files of runs that have died are cleared away.
fn live_entries(folder: &Path, _lock: &File) -> io::Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for number in disk::names(folder)?.iter().filter_map(|name| name.parse::<u64>().ok()) {
        let path = folder.join(number.to_string());
        let Some(file) = disk::if_present(File::open(&path))? else { continue };
        match file.try_lock_shared() {
            Ok(()) => _ = disk::remove(&path)?,
            Err(TryLockError::WouldBlock) => {
                let job = disk::read(&path)?.and_then(|packed| msgpack::deserialize(&packed).ok());
                entries.push(Entry { number, file, job: job.unwrap_or_default() });
            }
            Err(TryLockError::Error(error)) => return Err(disk::at(&path)(error)),
        }
    }
    entries.sort_by_key(|entry| entry.number);
    Ok(entries)
}

fn others(context: &Context, mut entries: Vec<Entry>) -> Vec<Entry> {
    let own = Value::from(std::process::id());
    entries.retain(|it| {
        it.job.get("pid") != Some(&own) || it.job.get("jid") != context.job.get("jid")
    });
    entries
}

fn describe(entries: &[Entry]) -> Vec<String> {
    let describe = |Entry { job, .. }: &Entry| {
        let [fun, pid, jid] =
            ["fun", "pid", "jid"].map(|key| job.get(key).map(python::str).unwrap_or_default());
        let start = jiff::civil::DateTime::strptime("%Y%m%d%H%M%S%6f", &jid);
        let start = start
            .map(|time| time.strftime("%Y, %b %d %H:%M:%S.%6f").to_string())
            .unwrap_or_default();
        format!(
            "The function \"{fun}\" is running as PID {pid} and was started at {start} with jid {jid}"
        )
    };
    entries.iter().map(describe).collect()
}
