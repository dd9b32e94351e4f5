//! The tables about the syndics beneath this master.

use std::collections::BTreeMap;

use rusqlite::{Row, params};
use saltire_protocol::delivery::relay::Change;
use saltire_protocol::delivery::{Leg, Standing, State};
use saltire_protocol::{Jid, MinionId};

use super::{Result, Sqlite, name, pack, unpack};

impl Sqlite {
    /// Says whether the change was news.
    pub(super) fn apply_relay(&self, change: &Change) -> Result<bool> {
        match change {
            Change::Syndic(id, Some(dialect)) => {
                self.execute("REPLACE INTO syndics VALUES (?, ?)", params![id.as_str(), pack(dialect)?])
            }
            Change::Syndic(id, None) => self.execute("DELETE FROM syndics WHERE id = ?", [id.as_str()]),
            Change::Leg { jid, syndic, state } => self.execute(
                "INSERT INTO legs VALUES (?1, ?2, ?3, ?4, NULL) ON CONFLICT DO UPDATE SET state = ?3, is_open = ?4",
                params![jid.as_str(), syndic.as_str(), pack(state)?, state.is_open()],
            ),
            Change::Taken { jid, syndic, gaps } => self.execute(
                "UPDATE legs SET gaps = ?3 WHERE jid = ?1 AND syndic = ?2 AND gaps IS NOT ?3",
                params![jid.as_str(), syndic.as_str(), pack(gaps)?],
            ),
            Change::Beneath { jid, syndic, minion, standing: Standing { state, absence } } => self.execute(
                "INSERT INTO beneath SELECT jid, ?3, syndic, ?4, ?5, ?6 FROM legs WHERE jid = ?1 AND syndic = ?2
                 ON CONFLICT DO UPDATE SET state = ?4, is_open = ?5, absence = ?6
                 WHERE state != ?7 AND (state != ?4 OR absence != ?6)",
                params![
                    jid.as_str(),
                    syndic.as_str(),
                    minion.as_str(),
                    pack(state)?,
                    state.is_open(),
                    pack(absence)?,
                    pack(&State::Returned)?
                ],
            ),
            Change::Asked(_) | Change::Forward(..) | Change::Moved(_) => Ok(true),
            Change::Delivered(receipt) => self.drop_news(receipt),
            Change::Upstreams(names) => self.orphan_news(names),
        }
    }

    /// With `only`, the legs have no other minion.
    pub(super) fn read_legs(
        &self,
        jid: &Jid,
        only: Option<&str>,
    ) -> Result<BTreeMap<MinionId, Leg>> {
        let legs = self.rows("SELECT * FROM legs WHERE jid = ?", [jid.as_str()], |row| {
            let leg = Leg { gaps: unpack(row, "gaps")?, ..unpack::<State>(row, "state")?.into() };
            Ok((name(row, "syndic")?, leg))
        })?;
        let mut legs: BTreeMap<MinionId, Leg> = legs.into_iter().collect();
        let read = |row: &Row| -> Result<(MinionId, MinionId, Standing)> {
            let standing =
                Standing { state: unpack(row, "state")?, absence: unpack(row, "absence")? };
            Ok((name(row, "syndic")?, name(row, "minion")?, standing))
        };
        let beneath = match only {
            _ if legs.is_empty() => Vec::new(),
            None => self.rows("SELECT * FROM beneath WHERE jid = ?", [jid.as_str()], read)?,
            Some(minion) => self.rows(
                "SELECT * FROM beneath WHERE jid = ? AND minion = ?",
                [jid.as_str(), minion],
                read,
            )?,
        };
        for (syndic, minion, standing) in beneath {
            legs.entry(syndic).and_modify(|leg| _ = leg.minions.insert(minion, standing));
        }
        Ok(legs)
    }
}
