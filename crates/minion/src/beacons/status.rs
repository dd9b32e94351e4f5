//! Fires with the results of `status.*` functions, whole or in part.

use jiff::Timestamp;
use saltire_modules::function::Arguments;
use saltire_modules::{Context, Error};
use saltire_value::{Map, Value, map, python, traverse};

use super::settings::Settings;
use super::worker::FUNCTIONS;
use super::{Beacon, Result};

const ALL: &str = "all";
const USUAL: [&str; 5] = ["loadavg", "cpustats", "meminfo", "vmstats", "time"];

/// Each function, with the keys that are wanted of its result.
struct Status(Vec<(String, Vec<Value>)>);

pub fn new(settings: &mut Settings) -> Result<Box<dyn Beacon>> {
    let mut wanted = Vec::new();
    for (function, keys) in settings.take_rest() {
        FUNCTIONS.get(&format!("status.{function}")).map_err(|error| error.to_string())?;
        wanted.push((function, keys.one_or_many().to_vec()));
    }
    if wanted.is_empty() {
        wanted = USUAL.map(|function| (function.to_owned(), vec![ALL.into()])).into();
    }
    Ok(Box::new(Status(wanted)))
}

impl Beacon for Status {
    fn look(&mut self, context: &Context, found: &mut Vec<Map>) -> Result<()> {
        let now = Timestamp::now().strftime("%Y-%m-%dT%H:%M:%S.%6f").to_string();
        let mut data = Map::new();
        for (function, keys) in &self.0 {
            let part = match context.call(&format!("status.{function}"), Arguments::default()) {
                Ok(result) => select(&result, keys),
                Err(Error::Execution(cause)) => {
                    tracing::warn!("The status beacon has nothing from status.{function}: {cause}");
                    Map::new().into()
                }
                Err(error) => return Err(error.to_string()),
            };
            data.insert(function, part);
        }
        found.push(map! { "tag" => now, "data" => data });
        Ok(())
    }
}

fn select(result: &Value, keys: &[Value]) -> Value {
    if keys.contains(&ALL.into()) {
        return result.clone();
    }
    let mut part = Map::new();
    for key in keys {
        let Some(value) = traverse::child(result, &python::str(key)) else {
            return format!("Status beacon is incorrectly configured: {}", python::repr(key))
                .into();
        };
        part.insert(key.clone(), value.clone());
    }
    part.into()
}
