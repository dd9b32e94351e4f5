//! What `salt.config` and `salt.utils.event` have us do, so that no format is written twice.

use jiff::Timestamp;
use saltire_config::{MasterConfig, MinionConfig};
use saltire_protocol::event::{Event, Framing};
use saltire_value::{Map, Value, list, map};

use crate::function::Kwargs;
use crate::{Error, Result};

pub fn config(mut given: Kwargs) -> Result<Value> {
    let (role, folder): (String, String) = (given.take("role")?, given.take("folder")?);
    let options = if role == "master" {
        MasterConfig::load(&folder, Map::new()).map(|config| config.common.raw)
    } else {
        MinionConfig::load(&folder, Map::new()).map(|config| config.common.raw)
    };
    options.map(Value::from).map_err(Error::during("Cannot read the configuration"))
}

pub fn pack_event(mut given: Kwargs) -> Result<Value> {
    let event = Event::new(given.take::<String>("tag")?, given.take("data")?, Timestamp::now());
    let limit = usize::try_from(given.take::<i64>("limit")?).unwrap_or(usize::MAX);
    Ok(Value::Bytes(event.encode(Framing::LengthPrefixed, limit)))
}

/// The whole events at the start of a stream, and the rest of it.
pub fn unpack_events(mut given: Kwargs) -> Result<Value> {
    let Some(Value::Bytes(mut stream)) = given.0.remove("stream") else {
        return Err(Error::Invocation("The stream of events must be bytes".into()));
    };
    let mut events = Vec::new();
    while let Some(event) = Event::take(&mut stream).map_err(Error::during("The event bus"))? {
        events.push(map! { "data" => event.data, "tag" => event.tag });
    }
    Ok(list![events, Value::Bytes(stream)])
}
