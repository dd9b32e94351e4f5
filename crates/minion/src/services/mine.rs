//! The masters' mines. Each master has its own, so one is read and all are written.

use saltire_modules::mine::{Change, Mine};
use saltire_modules::{Error, Result};
use saltire_protocol::request::Request;
use saltire_target::Target;
use saltire_value::{Map, Value};

use super::Remote;

impl Mine for Remote {
    fn read(&self, target: Target, fun: Value) -> Result<Map> {
        let reply = self.request(Request::MineGet { target, fun });
        let found = reply.map_err(Error::during("Cannot read the mine"))?.into_map();
        found.ok_or_else(|| Error::Execution("The master gave no mine; see its log".into()))
    }

    fn write(&self, change: Change) -> Result<()> {
        let tell =
            |request| self.tell_all(request).map_err(Error::during("Cannot write to the mine"));
        let store = |data, clear: bool| Request::MineStore { data, clear: clear.into() };
        let reply = match change {
            Change::Add(data) => tell(store(data, false))?,
            Change::Delete(fun) => tell(Request::MineDelete { fun })?,
            Change::Replace(data) if data.is_empty() => tell(Request::MineFlush {})?,
            Change::Replace(data) => match tell(store(data.clone(), true))? {
                done @ Value::Bool(_) => done,
                // Salt's master fails at `clear`, and stores nothing.
                _ => tell(Request::MineFlush {}).and_then(|_| tell(store(data, false)))?,
            },
        };
        // From Salt's master, `False` means only that there was nothing to remove.
        let failed =
            || Error::Execution("The master did not write to the mine; see its log".into());
        reply.as_bool().map(drop).ok_or_else(failed)
    }
}
