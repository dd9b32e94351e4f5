//! What the masters above have yet to hear. It is queued in the commit that brings it about.

use std::collections::BTreeSet;

use rusqlite::params;
use saltire_protocol::delivery::Change;
use saltire_protocol::delivery::relay::{self, Receipt, Wanted};
use saltire_protocol::job::JobReturn;
use saltire_protocol::{Jid, MinionId};
use saltire_value::msgpack;

use super::{Result, Sqlite, Topic, name, pack};

const BATCH_ROWS: usize = 1000;
/// A batch ends with the result that takes it past this.
const BATCH_BYTES: usize = 512 << 10;

const OPEN_ON_PEER: &str = "SELECT jid, minion FROM deliveries WHERE is_open AND minion = ?1
                            UNION SELECT jid, minion FROM beneath WHERE is_open AND syndic = ?1";

impl Sqlite {
    pub(super) fn queue_news<'a>(&self, changes: impl Iterator<Item = &'a Change>) -> Result<()> {
        let mut accounts = BTreeSet::new();
        for change in changes {
            match change {
                Change::State(jid, minion, _)
                | Change::Relay(relay::Change::Beneath { jid, minion, .. }) => {
                    self.queue_standing(jid, minion)?
                }
                Change::Result(_, result) if result.details.contains_key(JobReturn::OWN) => {}
                Change::Result(minion, result)
                | Change::Relay(relay::Change::Forward(minion, result)) => {
                    self.execute(
                        "INSERT INTO news (upstream, jid, minion, result)
                         SELECT coalesce(upstream, ''), jid, ?2, ?3 FROM jobs WHERE jid = ?1
                         ON CONFLICT DO UPDATE SET version = version + 1, upstream = excluded.upstream, result = ?3",
                        params![result.jid.as_str(), minion.as_str(), pack(result)?],
                    )?;
                }
                // A job that is closed from the start is a refusal, which is answered on the spot.
                Change::Published(open) if open.closure.is_none() => {
                    _ = accounts.insert(open.job.jid.clone())
                }
                Change::Closed(jid, _)
                | Change::Relay(
                    relay::Change::Leg { jid, .. }
                    | relay::Change::Taken { jid, .. }
                    | relay::Change::Asked(jid),
                ) => _ = accounts.insert(jid.clone()),
                Change::Relay(relay::Change::Moved(peer)) => {
                    accounts.extend(self.queue_moved(peer)?)
                }
                _ => {}
            }
        }
        // An account goes to the end of the queue, behind the names that it vouches for.
        let account = "REPLACE INTO news (upstream, jid, minion)
                       SELECT upstream, jid, '' FROM jobs WHERE jid = ? AND upstream != ''";
        accounts.iter().try_for_each(|jid| self.execute(account, [jid.as_str()]).map(drop))
    }

    /// A minion keeps its place in the queue.
    fn queue_standing(&self, jid: &Jid, minion: &MinionId) -> Result<()> {
        self.execute(
            "INSERT INTO news (upstream, jid, minion) SELECT upstream, jid, ?2 FROM jobs WHERE jid = ?1 AND upstream != ''
             ON CONFLICT DO UPDATE SET version = version + 1 WHERE result IS NULL",
            [jid.as_str(), minion.as_str()],
        )
        .map(drop)
    }

    /// Gives the jobs whose accounts may name `peer`.
    fn queue_moved(&self, peer: &MinionId) -> Result<Vec<Jid>> {
        let open = self.rows(OPEN_ON_PEER, [peer.as_str()], |row| {
            Ok((name(row, "jid")?, name(row, "minion")?))
        })?;
        open.iter().try_for_each(|(jid, minion)| self.queue_standing(jid, minion))?;
        self.rows("SELECT jid FROM legs WHERE is_open AND syndic = ?", [peer.as_str()], |row| {
            name(row, "jid")
        })
    }

    pub(super) fn read_news(&self, wanted: &Wanted) -> Result<Vec<(Receipt, Topic)>> {
        let (upstream, is_copy) = match wanted {
            Wanted::For(upstream) => (upstream.as_str(), false),
            Wanted::CopiesOf(upstream) => (upstream.as_str(), true),
            Wanted::Strays => ("", false),
        };
        let only = if is_copy { "AND result IS NOT NULL AND NOT is_copied" } else { "" };
        let sql = format!("SELECT * FROM news WHERE upstream = ? {only} ORDER BY number");
        let mut statement = self.db.prepare_cached(&sql)?;
        let mut rows = statement.query([upstream])?;
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while batch.len() < BATCH_ROWS
            && bytes < BATCH_BYTES
            && let Some(row) = rows.next()?
        {
            let receipt =
                Receipt { number: row.get("number")?, version: row.get("version")?, is_copy };
            let topic = match row.get::<_, Option<Vec<u8>>>("result")? {
                Some(packed) => {
                    bytes += packed.len();
                    Topic::Result(name(row, "minion")?, msgpack::deserialize(&packed)?)
                }
                None if row.get::<_, String>("minion")?.is_empty() => Topic::Job(name(row, "jid")?),
                None => Topic::Minion(name(row, "jid")?, name(row, "minion")?),
            };
            batch.push((receipt, topic));
        }
        Ok(batch)
    }

    /// News that has changed since it was read stays.
    pub(super) fn drop_news(&self, Receipt { number, version, is_copy }: &Receipt) -> Result<bool> {
        let sql = if *is_copy {
            "UPDATE news SET is_copied = 1 WHERE number = ? AND version = ?"
        } else {
            "DELETE FROM news WHERE number = ? AND version = ?"
        };
        self.execute(sql, [number, version])
    }

    pub(super) fn orphan_news(&self, upstreams: &[String]) -> Result<bool> {
        let known = "SELECT DISTINCT upstream FROM jobs WHERE upstream != ''";
        let known = self.rows(known, [], |row| Ok(row.get::<_, String>(0)?))?;
        for gone in known.iter().filter(|name| !upstreams.contains(name)) {
            self.execute(
                "DELETE FROM news WHERE upstream = ? AND (result IS NULL OR is_copied)",
                [gone],
            )?;
            self.execute("UPDATE news SET upstream = '' WHERE upstream = ?", [gone])?;
            self.execute("UPDATE jobs SET upstream = '' WHERE upstream = ?", [gone])?;
        }
        Ok(true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A whole fleet may link at once, each minion with jobs held for it.
    #[test]
    fn a_link_that_changes_reads_no_other_minions_deliveries() {
        let folder = tempfile::tempdir().unwrap();
        let store = Sqlite::open(folder.path(), true).unwrap();
        let explain = format!("EXPLAIN QUERY PLAN {OPEN_ON_PEER}");
        let plan = store.rows(&explain, ["m1"], |row| Ok(row.get::<_, String>("detail")?));
        let plan = plan.unwrap().join("\n");
        assert!(plan.contains("SEARCH deliveries") && !plan.contains("SCAN"), "{plan}");
    }
}
