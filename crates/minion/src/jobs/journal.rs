//! The journal on disk: a folder with a file or two for each ticket.
//!
//! | File | Holds |
//! |---|---|
//! | `header` | the format version, the journal's random id, and the floors |
//! | `<ticket>.job` | an accepted job, and whom its result is for; its process holds a lock on this for as long as it lives |
//! | `<ticket>.queued` | the same, while `process_count_max` holds it back; it has not started |
//! | `<ticket>.result` | its result, written by that process |
//! | `<ticket>.done`, `<ticket>.refused` | nothing: the name is the record |

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use saltire_config::{MinionConfig, disk};
use saltire_protocol::crypto::sha256_hex;
use saltire_protocol::delivery::{Entry, Journal, JournalId, Ledger, Ticket};
use saltire_protocol::job::{Job, JobReturn};
use saltire_value::msgpack;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

const FORMAT: u32 = 1;

/// How many settled jobs are remembered one by one, at the least.
const KEEP: usize = 1000;

#[derive(Serialize, Deserialize)]
struct Header {
    format: u32,
    random: u64,
    floors: BTreeMap<u64, i64>,
}

/// Whom a job's result is for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Recipient {
    /// The master that gave the job, by its name.
    Master(String),
    AnyMaster,
    Nobody,
}

#[derive(Serialize, Deserialize)]
pub struct Accepted {
    pub job: Job,
    pub recipient: Recipient,
}

/// The part of the journal that a job's own process uses too.
#[derive(Clone)]
pub struct Folder(PathBuf);

impl Folder {
    pub fn of(config: &MinionConfig) -> Self {
        Self(config.cachedir.join("saltire/journal"))
    }

    pub fn job(&self, ticket: Ticket) -> io::Result<Option<Accepted>> {
        read(&self.path(ticket, "job"))
    }

    pub fn result(&self, ticket: Ticket) -> io::Result<Option<JobReturn>> {
        read(&self.path(ticket, "result"))
    }

    pub fn write_result(&self, ticket: Ticket, result: &JobReturn) -> io::Result<()> {
        disk::make_folder(&self.0, 0o700)?;
        write(&self.path(ticket, "result"), result)
    }

    /// Records that a job has not started, so that the next daemon can start it.
    pub fn enqueue(&self, ticket: Ticket) -> io::Result<()> {
        self.rename(ticket, "job", "queued")
    }

    /// Must succeed before a job that was queued is started.
    pub fn dequeue(&self, ticket: Ticket) -> io::Result<()> {
        // Enqueueing may have failed, before or after it renamed the file.
        disk::if_present(self.rename(ticket, "queued", "job"))?;
        disk::sync_parent(&self.path(ticket, "job"))
    }

    pub fn queued_job(&self, ticket: Ticket) -> io::Result<Option<Accepted>> {
        read(&self.path(ticket, "queued"))
    }

    fn rename(&self, ticket: Ticket, from: &str, to: &str) -> io::Result<()> {
        let from = self.path(ticket, from);
        fs::rename(&from, self.path(ticket, to)).map_err(disk::at(&from))
    }

    /// The lock lasts until this file, and every copy of its descriptor, is closed.
    pub fn lock(&self, ticket: Ticket) -> io::Result<File> {
        let path = self.path(ticket, "job");
        File::open(&path).and_then(|file| file.lock().map(|()| file)).map_err(disk::at(&path))
    }

    /// Waits until the job's process is gone.
    pub fn wait_for(&self, ticket: Ticket) -> io::Result<()> {
        self.lock(ticket).map(drop)
    }

    fn is_locked(&self, ticket: Ticket) -> io::Result<bool> {
        is_locked(&File::open(self.path(ticket, "job"))?)
    }

    fn path(&self, ticket: Ticket, extension: &str) -> PathBuf {
        self.0.join(format!("{ticket}.{extension}"))
    }

    fn header(&self) -> PathBuf {
        self.0.join("header")
    }
}

pub struct DiskJournal {
    pub folder: Folder,
    header: Header,
}

impl DiskJournal {
    pub fn open(config: &MinionConfig) -> io::Result<(Self, Ledger)> {
        let folder = Folder::of(config);
        let fresh = || Header { format: FORMAT, random: rand::random(), floors: BTreeMap::new() };
        let mut journal = Self { header: read(&folder.header())?.unwrap_or_else(fresh), folder };
        if journal.header.format != FORMAT {
            let problem =
                format!("it has format {}, and this release reads {FORMAT}", journal.header.format);
            return Err(disk::at(&journal.folder.header())(io::Error::other(problem)));
        }
        journal.ensure_folder()?;
        // The last daemon may have died before it synced a job, which is now reported as interrupted.
        // If a power cut then undid the record, another syndic could still start the job.
        if let Err(error) = disk::sync_parent(&journal.folder.header()) {
            tracing::warn!("Cannot sync the journal: {error}");
        }
        let ledger = Ledger::new(journal.entries()?, journal.header.floors.clone(), KEEP);
        Ok((journal, ledger))
    }

    /// A copy of the journal has another id, whether it is in another folder or on a cloned machine.
    pub fn id(&self) -> JournalId {
        let machine = fs::read_to_string("/sys/class/dmi/id/product_uuid").unwrap_or_default();
        let folder = fs::metadata(&self.folder.0).map_or(0, |folder| folder.ino());
        let hash = sha256_hex(format!("{} {folder} {machine}", self.header.random));
        JournalId(u64::from_str_radix(&hash[..16], 16).unwrap_or(self.header.random))
    }

    /// Stops answering for what was sent under the old id.
    pub fn change_id(&mut self) -> io::Result<()> {
        self.header.random = rand::random();
        disk::make_folder(&self.folder.0, 0o700)?;
        write(&self.folder.header(), &self.header)?;
        self.folder.0.ancestors().take(2).try_for_each(disk::sync_parent)
    }

    /// Operators do clear the cache under a running minion. What follows is then a new journal.
    fn ensure_folder(&mut self) -> io::Result<()> {
        if self.folder.header().exists() { Ok(()) } else { self.change_id() }
    }

    fn entries(&self) -> io::Result<BTreeMap<Ticket, Entry>> {
        let mut entries = BTreeMap::new();
        let mut results = Vec::new();
        let mut unfinished = Vec::new();
        for name in disk::names(&self.folder.0)? {
            if name.starts_with(disk::UNFINISHED_PREFIX) {
                unfinished.push(self.folder.0.join(&name));
            }
            let Some((Ok(ticket), extension)) =
                name.split_once('.').map(|(stem, it)| (stem.parse(), it))
            else {
                continue;
            };
            match extension {
                "job" if self.folder.is_locked(ticket)? => {
                    _ = entries.insert(ticket, Entry::Running)
                }
                "job" => _ = entries.insert(ticket, Entry::Ended),
                "queued" => _ = entries.insert(ticket, Entry::Running),
                "refused" => _ = entries.insert(ticket, Entry::Refused),
                "done" => _ = entries.insert(ticket, Entry::Acknowledged),
                "result" => results.push(ticket),
                _ => {}
            }
        }
        for ticket in results {
            // A queued job has a result only if it could not be started.
            if self.folder.path(ticket, "queued").exists() {
                entries.insert(ticket, Entry::Ended);
            }
            if *entries.entry(ticket).or_insert(Entry::Ended) == Entry::Acknowledged {
                disk::remove(&self.folder.path(ticket, "result"))?;
            }
        }
        if !entries.values().any(|entry| *entry == Entry::Running) {
            unfinished.iter().try_for_each(|path| disk::remove(path).map(drop))?;
        }
        Ok(entries)
    }
}

/// The journal, as it is written on behalf of one recipient.
pub struct Scribe<'a> {
    pub journal: &'a mut DiskJournal,
    pub recipient: &'a Recipient,
}

impl Journal for Scribe<'_> {
    type Error = io::Error;

    fn accept(&mut self, ticket: Ticket, job: &Job) -> io::Result<()> {
        self.journal.ensure_folder()?;
        let accepted = Accepted { job: job.clone(), recipient: self.recipient.clone() };
        write(&self.journal.folder.path(ticket, "job"), &accepted)
    }

    fn refuse(&mut self, ticket: Ticket) -> io::Result<()> {
        self.journal.ensure_folder()?;
        // An acceptance that failed may have got as far as leaving its file.
        disk::remove(&self.journal.folder.path(ticket, "job"))?;
        disk::write(&self.journal.folder.path(ticket, "refused"), b"", 0o600)
    }

    fn acknowledge(&mut self, ticket: Ticket) -> io::Result<()> {
        disk::if_present(self.journal.folder.rename(ticket, "queued", "job"))?;
        if disk::if_present(self.journal.folder.rename(ticket, "job", "done"))?.is_some() {
            // Its arguments may be secret.
            File::create(self.journal.folder.path(ticket, "done"))?;
        }
        disk::remove(&self.journal.folder.path(ticket, "result")).map(drop)
    }

    fn prune(&mut self, floors: &BTreeMap<u64, i64>, tickets: &[Ticket]) -> io::Result<()> {
        self.journal.ensure_folder()?;
        self.journal.header.floors = floors.clone();
        write(&self.journal.folder.header(), &self.journal.header)?;
        let paths = tickets
            .iter()
            .flat_map(|ticket| ["done", "refused"].map(|it| self.journal.folder.path(*ticket, it)));
        paths.into_iter().try_for_each(|path| disk::remove(&path).map(drop))
    }
}

/// Whether another open file holds the exclusive lock.
pub fn is_locked(file: &File) -> io::Result<bool> {
    match file.try_lock_shared() {
        Ok(()) => file.unlock().map(|()| false),
        Err(TryLockError::WouldBlock) => Ok(true),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

fn read<T: DeserializeOwned>(path: &Path) -> io::Result<Option<T>> {
    let value = disk::read(path)?.map(|packed| msgpack::deserialize(&packed)).transpose();
    value.map_err(|error| disk::at(path)(io::Error::new(io::ErrorKind::InvalidData, error)))
}

fn write(path: &Path, value: &impl Serialize) -> io::Result<()> {
    disk::write(path, &msgpack::serialize(value).map_err(io::Error::other)?, 0o600)
}
