//! The mine of a minion that has no master. Only that minion is in it.

use std::fs::File;

use saltire_config::disk;
use saltire_target::Target;
use saltire_value::{Map, Value, msgpack};

use crate::execution::matching::is_match;
use crate::mine::{Change, Mine, Wanted};
use crate::{Context, Error, Result};

/// The mine's key in the file, which Salt's `data` module shares.
const KEY: &str = "mine_cache";
const FILE: &str = "datastore";

pub struct Local<'a>(pub &'a Context);

impl Local<'_> {
    /// The minion's entries, and the rest of the file.
    fn load(&self) -> Result<(Map, Map)> {
        let path = self.0.config.cachedir.join(FILE);
        let mut store: Map = match disk::read(&path)
            .map_err(Error::during("Cannot read the mine"))?
        {
            Some(packed) => msgpack::deserialize(&packed).map_err(Error::during(path.display()))?,
            None => Map::new(),
        };
        Ok((store.remove(KEY).and_then(Value::into_map).unwrap_or_default(), store))
    }
}

impl Mine for Local<'_> {
    fn read(&self, target: Target, names: Value) -> Result<Map> {
        let mut wanted = Wanted::new(&names);
        if is_match(self.0, &target, None)? {
            wanted.gather(&self.0.config.id, &self.load()?.0, |_| true);
        }
        Ok(wanted.found())
    }

    fn write(&self, change: Change) -> Result<()> {
        let folder = &self.0.config.cachedir;
        let turn = disk::make_folder(folder, 0o750).and_then(|()| File::open(folder));
        let _turn = turn.and_then(|it| it.lock().map(|()| it)).map_err(Error::on(folder))?;
        let (mut entries, mut store) = self.load()?;
        change.apply(&mut entries);
        store.insert(KEY, entries);
        disk::write(&folder.join(FILE), &msgpack::pack(&store.into()), 0o600)
            .map_err(Error::during("Cannot write to the mine"))
    }
}
