//! Salt's data as a line of JSON, which Python reads fast with nothing installed. Bytes, and maps
//! with keys other than text, travel under tags. `_saltire/wire.py` is the other end.

use saltire_value::{Map, Value, json, list, map};

const BYTES: &str = "\0bytes";
const PAIRS: &str = "\0pairs";

pub(super) fn encode(message: Map) -> String {
    json::dump(&tagged(message.into())) + "\n"
}

pub(super) fn decode(line: &[u8]) -> Result<Map, String> {
    let data =
        json::load(&String::from_utf8_lossy(line)).map_err(|error| error.cause.to_string())?;
    untagged(data).into_map().ok_or_else(|| "it is not a dict".to_owned())
}

fn tagged(value: Value) -> Value {
    let is_plain = |key: &Value| key.as_str().is_some_and(|key| !key.starts_with('\0'));
    match value {
        Value::Bytes(bytes) => map! { BYTES => hex::encode(bytes) }.into(),
        Value::List(items) => items.into_iter().map(tagged).collect(),
        Value::Map(map) if map.keys().all(is_plain) => {
            map.into_iter().map(|(key, value)| (key, tagged(value))).collect::<Map>().into()
        }
        Value::Map(map) => {
            let pairs = map.into_iter().map(|(key, value)| list![tagged(key), tagged(value)]);
            map! { PAIRS => pairs.collect::<Value>() }.into()
        }
        other => other,
    }
}

fn untagged(value: Value) -> Value {
    let mut map = match value {
        Value::List(items) => return items.into_iter().map(untagged).collect(),
        Value::Map(map) => map,
        other => return other,
    };
    if let Some(bytes) = map.get_str(BYTES).and_then(|digits| hex::decode(digits).ok()) {
        return Value::Bytes(bytes);
    }
    let pair = |pair: Value| match pair {
        Value::List(pair) => <[Value; 2]>::try_from(pair).ok().map(<(Value, Value)>::from),
        _ => None,
    };
    if let Some(Value::List(pairs)) = map.remove(PAIRS) {
        map = pairs.into_iter().filter_map(pair).collect();
    }
    map.into_iter().map(|(key, value)| (untagged(key), untagged(value))).collect::<Map>().into()
}
