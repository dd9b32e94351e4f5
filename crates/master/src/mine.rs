//! The mine on disk, which the master and its runners share.

use saltire_config::MasterConfig;
use saltire_modules::mine::{Change, Wanted, readers_of};
use saltire_protocol::MinionId;
use saltire_protocol::job::check_sendable;
use saltire_target::Matcher;
use saltire_value::{Map, Value, list, msgpack};

use crate::access::Access;
use crate::minion_data::{Bank, Known};

/// For each minion, in bytes.
const MAX_SIZE: usize = 8 << 20;

/// Whoever reads the mine.
pub struct Reader<'a> {
    pub id: &'a str,
    pub config: &'a MasterConfig,
    pub access: &'a Access,
    pub known: Known<'a>,
}

impl Reader<'_> {
    /// What `owners` have under `names`, as far as this reader may see it.
    pub fn read(&self, owners: &[MinionId], names: &Value) -> Result<Map, String> {
        let mut wanted = Wanted::new(names);
        wanted.names.retain(|name| {
            let is_allowed = self.access.mine_get.as_ref().is_none_or(|it| it.allow(self.id, name));
            if !is_allowed {
                tracing::warn!("{} may not read {name:?} in the mine: see `mine_get`", self.id);
            }
            is_allowed
        });
        let mines = Bank::of_mines(self.config);
        for owner in owners {
            if let Some(entries) = mines.read(owner).map_err(|error| error.to_string())? {
                wanted.gather(owner.as_str(), &entries, |entry| self.may_read(entry));
            }
        }
        Ok(wanted.found())
    }

    /// An `allow_tgt` that makes no sense lets nobody in.
    fn may_read(&self, entry: &Value) -> bool {
        let Some(readers) = readers_of(entry) else { return true };
        let matcher = readers.ok().and_then(|it| Matcher::new(&it, &self.config.nodegroups).ok());
        let judged = matcher.zip(self.id.parse().ok());
        judged.is_some_and(|(matcher, id)| self.known.matches(&matcher, &id) == Some(true))
    }
}

/// Changes a minion's entries, or leaves them as they were.
pub fn write(config: &MasterConfig, owner: &MinionId, change: Change) -> Result<(), String> {
    let (mines, failed) = (Bank::of_mines(config), |error: std::io::Error| error.to_string());
    let _turn = mines.lock().map_err(failed)?;
    let mut entries = mines.read(owner).map_err(failed)?.unwrap_or_default();
    change.apply(&mut entries);
    if entries.is_empty() {
        return mines.delete(owner).map_err(failed);
    }
    // As deep as in an answer. An entry that could not be sent would spoil each that it was in.
    let answer = list![entries.clone()];
    let size = msgpack::pack(&answer).len();
    if size > MAX_SIZE {
        return Err(format!("its entries would take {size} bytes, and the limit is {MAX_SIZE}"));
    }
    check_sendable(&answer)?;
    mines.save(owner, &entries).map(drop).map_err(failed)
}
