//! Taking in what a Salt master has left in `cachedir`. None of it is moved, so that Salt can come back.
//!
//! Each start takes in what is newer than the last, so a host can change sides any number of times.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use jiff::Timestamp;
use saltire_config::{MasterConfig, disk};
use saltire_minion::service::manager;
use saltire_protocol::MinionId;
use saltire_protocol::delivery::{Change, Closure, OpenJob, State, Ticket};
use saltire_protocol::job::{Job, JobReturn};
use saltire_value::{Map, Value, from_value, map, msgpack};

use crate::keys::{KeyState, KeyStore};
use crate::minion_data::Bank;
use crate::store::JobStore;

/// Its time is that of the last import.
const STAMP: &str = "saltire/imported.1";
/// A load has the master's own key too, and may have a password.
const JOB_FIELDS: [&str; 6] = ["fun", "arg", "tgt", "tgt_type", "user", "metadata"];
const CHANGES_AT_ONCE: usize = 10_000;

/// A master can do without any of it, so a failure is logged, and is tried again at the next start.
pub fn import(config: &MasterConfig, keys: &KeyStore, store: &mut dyn JobStore) {
    // The first commit to a restored store must be the one that withholds its unsent jobs.
    if store.is_restored() {
        return;
    }
    let stamp = config.cachedir.join(STAMP);
    let mut import = Import { config, since: modified(&stamp), store };
    let imported = import.minions(keys).and_then(|()| import.jobs());
    if let Err(error) = imported.and_then(|()| disk::write_cache(&stamp, b"")) {
        tracing::error!("Not all of Salt's cache was taken over: {error}");
    }
}

struct Import<'a> {
    config: &'a MasterConfig,
    since: Option<SystemTime>,
    store: &'a mut dyn JobStore,
}

impl Import<'_> {
    /// Salt 3008 keeps these where we do. Earlier releases have a folder for each minion.
    fn minions(&self, keys: &KeyStore) -> io::Result<()> {
        let config = self.config;
        for minion in keys.list(KeyState::Accepted)? {
            let folder = config.cachedir.join("minions").join(minion.as_str());
            let fresh = |name| {
                Some(folder.join(name))
                    .filter(|it| self.is_new(it))
                    .map_or(Ok(None), |it| read(&it))
            };
            let data = fresh("data.p")?.unwrap_or_default();
            for (bank, content) in [
                (Bank::of_grains(config), data.get("grains")),
                (Bank::of_pillars(config), data.get("pillar")),
                (Bank::of_mines(config), fresh("mine.p")?.as_ref()),
            ] {
                // One that was upgraded to 3008 may have left both, and the other is then the newer.
                if let Some(content) = content.and_then(Value::as_map)
                    && bank.path(&minion).and_then(|it| modified(&it)) <= modified(&folder)
                {
                    bank.save(&minion, content)?;
                }
            }
        }
        Ok(())
    }

    fn jobs(&mut self) -> io::Result<()> {
        let mut changes = Vec::new();
        for bucket in entries(&self.config.cachedir.join("jobs"))? {
            for folder in entries(&bucket)? {
                if self.is_new(&folder) && !self.has_expired(&folder) {
                    changes.extend(self.job(&folder)?);
                }
                if changes.len() >= CHANGES_AT_ONCE {
                    self.commit(&std::mem::take(&mut changes))?;
                }
            }
        }
        if changes.is_empty() { Ok(()) } else { self.commit(&changes) }
    }

    fn job(&self, folder: &Path) -> io::Result<Vec<Change>> {
        let Some(jid) = disk::read_text(&folder.join("jid"))?.and_then(|it| it.trim().parse().ok())
        else {
            return Ok(Vec::new());
        };
        let mut load = read(&folder.join(".load.p"))?.and_then(Value::into_map).unwrap_or_default();
        load.retain(|name, _| name.as_str().is_some_and(|name| JOB_FIELDS.contains(&name)));
        load.insert("jid", &jid);
        let mut changes = Vec::new();
        if self.store.job(&jid).map_err(io::Error::other)?.is_none()
            && let Ok(job) = from_value::<Job>(load.clone())
        {
            changes.push(Change::Published(closed(job)));
            let targets = read(&folder.join(".minions.p"))?
                .and_then(|it| from_value::<Vec<MinionId>>(it).ok());
            let states = targets
                .into_iter()
                .flatten()
                .map(|it| Change::State(jid.clone(), it, State::Broadcast));
            changes.extend(states);
        }
        for minion in disk::names(folder)?.iter().filter_map(|name| name.parse::<MinionId>().ok()) {
            let folder = folder.join(minion.as_str());
            if !folder.is_dir() {
                continue;
            }
            let Some(mut fields) = read(&folder.join("return.p"))?.and_then(Value::into_map) else {
                continue;
            };
            fields.extend(map! { "out" => read(&folder.join("out.p"))? });
            fields.extend(Map::clone(&load));
            let result = from_value::<JobReturn>(fields).map(JobReturn::within_limits);
            changes.extend(result.ok().map(|result| Change::Result(minion, result)));
        }
        Ok(changes)
    }

    fn commit(&mut self, changes: &[Change]) -> io::Result<()> {
        manager::tell("STATUS=Taking over Salt's job cache\nEXTEND_TIMEOUT_USEC=90000000");
        let latest = self.store.latest().map_err(io::Error::other)?;
        self.store.commit(changes, latest, Timestamp::now()).map(drop).map_err(io::Error::other)
    }

    fn is_new(&self, path: &Path) -> bool {
        modified(path).is_some_and(|time| Some(time) >= self.since)
    }

    fn has_expired(&self, folder: &Path) -> bool {
        let age = modified(folder).and_then(|time| time.elapsed().ok());
        age.zip(self.config.keep_jobs_seconds).is_some_and(|(age, longest)| age > longest)
    }
}

/// A job that Salt has sent, and that is never to be sent again.
fn closed(job: Job) -> OpenJob {
    OpenJob {
        ticket: Ticket::classic(&job.jid),
        job: Arc::new(job),
        token: None,
        deadline: Timestamp::now(),
        broadcast: true,
        closure: Some(Closure::Expired),
        holds: false,
        upstream: None,
    }
}

/// The folders in a folder.
fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    Ok(disk::names(folder)?.iter().map(|name| folder.join(name)).filter(|it| it.is_dir()).collect())
}

/// `None` if there is no such file, or Salt was stopped halfway through writing it.
fn read(path: &Path) -> io::Result<Option<Value>> {
    Ok(disk::read(path)?.and_then(|packed| msgpack::from_wire(&packed).ok()))
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
}
