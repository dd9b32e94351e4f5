mod legs;
mod news;

use std::collections::BTreeMap;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fs, io};

use jiff::Timestamp;
use rusqlite::{Connection, OpenFlags, Params, Row, params};
use saltire_config::disk;
use saltire_protocol::delivery::relay::{Receipt, Wanted};
use saltire_protocol::delivery::{Change, Closure, Leg, OpenJob, Roll, Saved, State, Ticket};
use saltire_protocol::job::{Command, Job, JobReturn};
use saltire_protocol::{BadId, Jid, MinionId};
use saltire_target::{Target, TargetKind};
use saltire_value::{Value, from_value, map, msgpack};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::restore::Marks;
use super::{Delivery, Error, JobReader, JobStore, Result, StoredJob, Topic};

const FORMAT_VERSION: u32 = 1;
/// How long the removal of old jobs may hold up new ones.
const EXPIRY_TIME: Duration = Duration::from_millis(100);
const SCHEMA: &str = include_str!("schema.sql");

macro_rules! errors_from {
    ($($source:ty),*) => {$(
        impl From<$source> for Error {
            fn from(error: $source) -> Self {
                Self(error.to_string())
            }
        }
    )*};
}

errors_from!(rusqlite::Error, msgpack::Error, io::Error, BadId, jiff::Error);

pub struct Sqlite {
    db: Connection,
    marks: Marks,
    keeps_results: bool,
    /// Whether there are masters above, which are to hear of what happens here.
    has_upstreams: bool,
    restored: bool,
    /// The mark for this run, made but not yet recorded. That waits for the first commit.
    mark: Option<String>,
    is_marked: bool,
}

impl Sqlite {
    pub fn open(cachedir: &Path, keeps_results: bool) -> Result<Self> {
        let path = path_in(cachedir);
        disk::make_folder(&cachedir.join("saltire"), 0o700)?;
        fs::File::options()
            .append(true)
            .create(true)
            .mode(0o600)
            .open(&path)
            .map_err(disk::at(&path))?;
        let open = || {
            let db = Connection::open(&path)?;
            db.execute_batch(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON",
            )?;
            let mut store = Self::new(db, &path)?;
            let recorded: Option<String> =
                store.db.query_row("SELECT mark FROM origin", [], |it| it.get(0))?;
            store.restored =
                recorded.map(|mark| store.marks.has(&mark)).transpose()? == Some(false);
            Ok(Self { keeps_results, ..store })
        };
        open().map_err(|Error(cause)| Error(format!("{}: {cause}", path.display())))
    }

    #[must_use]
    pub fn with_upstreams(self, has_upstreams: bool) -> Self {
        Self { has_upstreams, ..self }
    }

    pub fn open_to_read(cachedir: &Path) -> Result<Self> {
        let path = path_in(cachedir);
        let open = || match disk::if_present(fs::metadata(&path))? {
            Some(_) => Self::new(
                Connection::open_with_flags(&path, OpenFlags::SQLITE_OPEN_READ_WRITE)?,
                &path,
            ),
            None => Self::new(Connection::open_in_memory()?, &path),
        };
        open().map_err(|Error(cause)| Error(format!("{}: {cause}", path.display())))
    }

    fn new(mut db: Connection, path: &Path) -> Result<Self> {
        match db.pragma_query_value(None, "user_version", |row| row.get(0))? {
            FORMAT_VERSION => {}
            0 => {
                let creation = db.transaction()?;
                creation.execute_batch(SCHEMA)?;
                creation
                    .execute("INSERT INTO origin VALUES (?, 0, NULL)", [new_origin() as i64])?;
                creation.pragma_update(None, "user_version", FORMAT_VERSION)?;
                creation.commit()?;
            }
            newer => {
                return Err(Error(format!(
                    "it has format {newer}, and this release reads {FORMAT_VERSION}"
                )));
            }
        }
        Ok(Self {
            db,
            marks: Marks::beside(path),
            mark: None,
            keeps_results: true,
            has_upstreams: false,
            restored: false,
            is_marked: false,
        })
    }

    fn rows<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl Fn(&Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.db.prepare_cached(sql)?.query_and_then(params, read)?.collect()
    }

    /// Says whether any row changed.
    fn execute(&self, sql: &str, params: impl Params) -> Result<bool> {
        Ok(self.db.prepare_cached(sql)?.execute(params)? > 0)
    }

    fn apply(&self, change: &Change, now: Timestamp) -> Result<bool> {
        match change {
            Change::Published(OpenJob { ticket, job, token, deadline, broadcast, closure, holds, upstream }) => {
                self.execute(
                    "INSERT INTO jobs VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)
                     ON CONFLICT (jid) DO UPDATE SET job = iif(origin IS NULL, ?2, job), kept_from = ?3, origin = ?4,
                         serial = ?5, deadline = ?7, broadcast = ?8, closure = ?9, holds = ?10, upstream = ?11",
                    params![
                        job.jid.as_str(),
                        pack(job)?,
                        now.max(*deadline).as_microsecond(),
                        ticket.origin as i64,
                        ticket.serial,
                        token,
                        deadline.as_microsecond(),
                        broadcast,
                        pack(closure)?,
                        holds,
                        upstream,
                    ],
                )
            }
            Change::Closed(jid, closure) => self.execute(
                "UPDATE jobs SET closure = ? WHERE jid = ?",
                params![pack(closure)?, jid.as_str()],
            ),
            Change::Relay(change) => self.apply_relay(change),
            Change::Token(jid, token) => {
                self.execute("UPDATE jobs SET token = ? WHERE jid = ?", [token, jid.as_str()])
            }
            Change::State(jid, minion, state) => self.record(jid, minion, *state, None),
            Change::Result(minion, returned) => {
                if self
                    .rows("SELECT 1 FROM jobs WHERE jid = ?", [returned.jid.as_str()], |_| Ok(()))?
                    .is_empty()
                {
                    self.execute(
                        "INSERT INTO jobs (jid, job, kept_from) VALUES (?, ?, ?)",
                        params![
                            returned.jid.as_str(),
                            pack(&job_behind(minion, returned))?,
                            now.as_microsecond()
                        ],
                    )?;
                }
                let result = self.keeps_results.then(|| pack(&returned.result)).transpose()?;
                self.record(&returned.jid, minion, State::Returned, result)
            }
            Change::Dialect(minion, Some(dialect)) => self.execute(
                "REPLACE INTO minions VALUES (?, ?)",
                params![minion.as_str(), pack(dialect)?],
            ),
            Change::Dialect(minion, None) => {
                self.execute("DELETE FROM minions WHERE id = ?", [minion.as_str()])
            }
        }
    }

    /// `table` has the deliveries, to the peers in its `column`, whose dialects are in `peers`.
    fn read_saved(&self, table: &str, column: &str, peers: &str) -> Result<Saved> {
        let jobs =
            format!("SELECT * FROM jobs WHERE jid IN (SELECT jid FROM {table} WHERE is_open)");
        let open = format!("SELECT {column}, state FROM {table} WHERE jid = ? AND is_open");
        let jobs = self.rows(&jobs, [], open_job)?.into_iter().flatten().map(|job| {
            let read = |row: &Row| Ok((name(row, column)?, unpack(row, "state")?));
            let states = self.rows(&open, [job.job.jid.as_str()], read)?;
            Ok((job, states))
        });
        let dialects = self.rows(&format!("SELECT * FROM {peers}"), [], |row| {
            Ok((name(row, "id")?, unpack(row, "dialect")?))
        })?;
        Ok(Saved { jobs: jobs.collect::<Result<_>>()?, dialects })
    }

    fn record(
        &self,
        jid: &Jid,
        minion: &MinionId,
        state: State,
        result: Option<Vec<u8>>,
    ) -> Result<bool> {
        self.execute(
            "INSERT INTO deliveries VALUES (?1, ?2, ?3, ?4, ?5)
             ON CONFLICT DO UPDATE SET state = ?3, is_open = ?4, result = ?5 WHERE state != ?6",
            params![
                jid.as_str(),
                minion.as_str(),
                pack(&state)?,
                state.is_open(),
                result,
                pack(&State::Returned)?
            ],
        )
    }
}

impl JobReader for Sqlite {
    fn job(&self, jid: &Jid) -> Result<Option<StoredJob>> {
        let mut found = self.rows("SELECT * FROM jobs WHERE jid = ?", [jid.as_str()], |row| {
            let terms = open_job(row)?;
            Ok(StoredJob {
                job: unpack(row, "job")?,
                held_until: terms
                    .as_ref()
                    .filter(|terms| terms.closure.is_none())
                    .map(|terms| terms.deadline),
                terms,
            })
        })?;
        Ok(found.pop())
    }

    fn jobs(&self) -> Result<Vec<Job>> {
        self.rows("SELECT job FROM jobs ORDER BY jid", [], |row| unpack(row, "job"))
    }

    fn copy_to(&self, path: &Path) -> Result<()> {
        self.execute("VACUUM INTO ?", [path.to_string_lossy()]).map(drop)
    }

    fn legs(&self, jid: &Jid) -> Result<BTreeMap<MinionId, Leg>> {
        self.read_legs(jid, None)
    }

    fn own_deliveries(&self, jid: &Jid) -> Result<Vec<Delivery>> {
        self.rows("SELECT * FROM deliveries WHERE jid = ? ORDER BY minion", [jid.as_str()], |row| {
            Ok(Delivery {
                minion: name(row, "minion")?,
                state: unpack(row, "state")?,
                result: unpack(row, "result")?,
            })
        })
    }
}

impl JobStore for Sqlite {
    fn latest(&self) -> Result<Ticket> {
        let (origin, serial): (i64, i64) =
            self.db.query_row("SELECT id, serial FROM origin", [], |row| row.try_into())?;
        if !self.restored {
            return Ok(Ticket { origin: origin as u64, serial });
        }
        // Jobs were issued that the copy knows nothing of. Neither their tickets nor, if the clock is
        // behind and serials are being counted one by one, their jids may come round again.
        Ok(Ticket {
            origin: new_origin(),
            serial: serial.saturating_add(rand::random_range(1_000_000..60_000_000)),
        })
    }

    fn is_restored(&self) -> bool {
        self.restored
    }

    fn saved(&self) -> Result<Saved> {
        self.read_saved("deliveries", "minion", "minions")
    }

    fn saved_legs(&self) -> Result<Saved> {
        self.read_saved("legs", "syndic", "syndics")
    }

    fn roll_of(&self, jid: &Jid, minion: Option<&MinionId>) -> Result<Roll> {
        let own = "SELECT minion, state FROM deliveries WHERE jid = ? AND minion = ?";
        let id = minion.map_or("", MinionId::as_str);
        let direct = self.rows(own, [jid.as_str(), id], |row| {
            Ok((name(row, "minion")?, unpack(row, "state")?))
        })?;
        Ok(Roll { direct: direct.into_iter().collect(), legs: self.read_legs(jid, Some(id))? })
    }

    fn news(&self, wanted: &Wanted) -> Result<Vec<(Receipt, Topic)>> {
        self.read_news(wanted)
    }

    fn jid_of(&self, token: &str) -> Result<Option<Jid>> {
        Ok(self
            .rows("SELECT jid FROM jobs WHERE token = ?", [token], |row| name(row, "jid"))?
            .pop())
    }

    fn commit(&mut self, changes: &[Change], latest: Ticket, now: Timestamp) -> Result<Vec<bool>> {
        if !self.is_marked && self.mark.is_none() {
            self.mark = Some(self.marks.add()?);
        }
        let transaction = self.db.unchecked_transaction()?;
        let news: Vec<_> =
            changes.iter().map(|change| self.apply(change, now)).collect::<Result<_>>()?;
        if self.has_upstreams {
            self.queue_news(
                changes.iter().zip(&news).filter_map(|(it, is_news)| is_news.then_some(it)),
            )?;
        }
        self.execute(
            "UPDATE origin SET id = ?1, serial = ?2 WHERE id != ?1 OR serial != ?2",
            [latest.origin as i64, latest.serial],
        )?;
        if let Some(mark) = &self.mark {
            self.execute("UPDATE origin SET mark = ?", [mark])?;
        }
        transaction.commit()?;
        (self.restored, self.is_marked) = (false, true);
        if let Some(Err(error)) = self.mark.take().map(|mark| self.marks.keep_only(&mark)) {
            tracing::warn!("A restore of the job store may go unnoticed: {error}");
        }
        Ok(news)
    }

    fn expire(&mut self, cutoff: Timestamp) -> Result<bool> {
        let oldest = "DELETE FROM jobs WHERE jid IN (SELECT jid FROM jobs WHERE kept_from < ?
                      AND jid NOT IN (SELECT jid FROM deliveries WHERE is_open)
                      AND jid NOT IN (SELECT jid FROM legs WHERE is_open)
                      AND jid NOT IN (SELECT jid FROM news WHERE upstream != '' AND result IS NOT NULL)
                      LIMIT 16)";
        let (transaction, start) = (self.db.unchecked_transaction()?, Instant::now());
        let mut has_more = true;
        while has_more && start.elapsed() < EXPIRY_TIME {
            has_more = self.execute(oldest, [cutoff.as_microsecond()])?;
        }
        transaction.commit()?;
        Ok(has_more)
    }

    fn close(&mut self) -> Result<()> {
        if std::mem::take(&mut self.is_marked) {
            self.commit(&[], self.latest()?, Timestamp::now())?;
        }
        Ok(())
    }
}

fn path_in(cachedir: &Path) -> PathBuf {
    cachedir.join("saltire/jobs.sqlite")
}

fn new_origin() -> u64 {
    rand::random_range(Ticket::OWN_ORIGIN + 1..u64::MAX)
}

fn pack(value: &impl Serialize) -> Result<Vec<u8>> {
    Ok(msgpack::serialize(value)?)
}

/// A null column reads as msgpack's nil, and so as `None`.
fn unpack<T: DeserializeOwned>(row: &Row, column: &str) -> Result<T> {
    Ok(msgpack::deserialize(&row.get::<_, Option<Vec<u8>>>(column)?.unwrap_or_else(|| vec![0xc0]))?)
}

fn name<T: FromStr<Err = BadId>>(row: &Row, column: &str) -> Result<T> {
    Ok(row.get::<_, String>(column)?.parse()?)
}

fn open_job(row: &Row) -> Result<Option<OpenJob>> {
    let Some(origin) = row.get::<_, Option<i64>>("origin")? else { return Ok(None) };
    Ok(Some(OpenJob {
        ticket: Ticket { origin: origin as u64, serial: row.get("serial")? },
        job: Arc::new(unpack(row, "job")?),
        token: row.get("token")?,
        deadline: Timestamp::from_microsecond(row.get("deadline")?)?,
        broadcast: row.get("broadcast")?,
        closure: unpack::<Option<Closure>>(row, "closure")?,
        holds: row.get("holds")?,
        upstream: row.get("upstream")?,
    }))
}

/// What can be told of a job from a result alone.
fn job_behind(minion: &MinionId, returned: &JobReturn) -> Job {
    let detail = |name| returned.details.get(name).cloned();
    let arg = detail("arg").or(detail("fun_args")).unwrap_or(Value::List(Vec::new()));
    let command = from_value(map! { "fun" => detail("fun"), "arg" => arg });
    Job {
        command: command.unwrap_or_else(|_| Command::single("unknown-function", Vec::new())),
        target: Target::new(TargetKind::Glob, minion),
        jid: returned.jid.clone(),
        user: returned.details.get_str("user").unwrap_or("root").to_owned(),
        options: detail("metadata").map(|it| ("metadata", it)).into_iter().collect(),
    }
}

#[cfg(test)]
mod tests;
