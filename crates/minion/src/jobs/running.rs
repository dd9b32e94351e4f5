//! The jobs that are running now, whether the daemon or `salt-call` started them.
//!
//! Each has a file in `<cachedir>/proc`, and holds a lock on it. So a process id found there is
//! never that of some later process.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use saltire_config::{CommonConfig, disk};
use saltire_protocol::Jid;
use saltire_value::{Map, msgpack};
use tempfile::NamedTempFile;

use super::journal::is_locked;

fn folder(config: &CommonConfig) -> PathBuf {
    config.cachedir.join("proc")
}

/// Keeps a job in the list for as long as it lives.
pub struct Listing {
    path: PathBuf,
    _locked: File,
}

impl Listing {
    /// A job that cannot be listed still runs.
    pub fn add(config: &CommonConfig, details: &Map) -> Option<Self> {
        let jid: Jid = details.get_str("jid")?.parse().ok()?;
        let add = || {
            let folder = folder(config);
            disk::make_folder(&folder, 0o700)?;
            let mut file = NamedTempFile::with_prefix_in(disk::UNFINISHED_PREFIX, &folder)?;
            file.as_file().lock()?;
            file.write_all(&msgpack::pack(&details.clone().into()))?;
            let path = folder.join(jid.as_str());
            io::Result::Ok(Self { _locked: file.persist(&path)?, path })
        };
        add()
            .inspect_err(|error| tracing::info!("Job {jid} is not listed as running: {error}"))
            .ok()
    }
}

impl Drop for Listing {
    fn drop(&mut self) {
        // If this fails, the next reader clears it away.
        fs::remove_file(&self.path).ok();
    }
}

/// The details of each running job, oldest first.
pub fn running_jobs(config: &CommonConfig) -> io::Result<Vec<Map>> {
    let folder = folder(config);
    let names: BTreeSet<_> = disk::names(&folder)?.into_iter().collect();
    let mut jobs = Vec::new();
    for name in names.iter().filter(|name| !name.starts_with(disk::UNFINISHED_PREFIX)) {
        let path = folder.join(name);
        let Some(file) = disk::if_present(File::open(&path))? else { continue };
        if is_locked(&file)? {
            jobs.extend(
                disk::read(&path)?.and_then(|packed| msgpack::deserialize::<Map>(&packed).ok()),
            );
        } else {
            disk::remove(&path)?;
        }
    }
    Ok(jobs)
}

/// Signals a job's process, its descendants and its session. Says whether the process was there.
pub fn signal_tree(job: i32, signal: Signal) -> bool {
    let processes = disk::names("/proc".as_ref()).unwrap_or_default();
    let processes: Vec<_> =
        processes.iter().filter_map(|name| Process::read(name.parse().ok()?)).collect();
    let mut tree = BTreeSet::from([job]);
    while let Some(member) = processes
        .iter()
        .find(|it| !tree.contains(&it.id) && (it.session == job || tree.contains(&it.parent)))
    {
        tree.insert(member.id);
    }
    // The job goes first, or it could take the death of a child for its result.
    let found = kill(Pid::from_raw(job), signal).is_ok();
    for member in tree.into_iter().filter(|member| *member != job) {
        kill(Pid::from_raw(member), signal).ok();
    }
    found
}

struct Process {
    id: i32,
    parent: i32,
    session: i32,
}

impl Process {
    fn read(id: i32) -> Option<Self> {
        let stat = fs::read(format!("/proc/{id}/stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        // After the name, which can hold anything: state, parent, group, session.
        let fields: Vec<_> = stat.rsplit_once(')')?.1.split_whitespace().collect();
        Some(Self {
            id,
            parent: fields.get(1)?.parse().ok()?,
            session: fields.get(3)?.parse().ok()?,
        })
    }
}
