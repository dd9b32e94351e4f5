//! The option `engines`.

use saltire_value::{Map, Value};

use crate::reader::Reader;

/// One engine that a daemon is to keep running.
#[derive(Clone, Debug, PartialEq)]
pub struct Engine {
    pub name: String,
    /// Its name, unless `engine_module` gives another.
    pub module: String,
    /// The keywords of the module's `start`.
    pub arguments: Map,
}

/// A map from names to arguments, or a list of such maps and of bare names.
pub(crate) struct Engines;

impl Reader for Engines {
    type Output = Vec<Engine>;

    fn kind() -> String {
        "a list of names, each with a map".into()
    }

    fn read(value: &Value) -> Result<Vec<Engine>, String> {
        let mut engines = Vec::new();
        for item in Vec::<Value>::read(value)? {
            let entries = match item {
                Value::Map(entries) => entries,
                name @ Value::Str(_) => [(name, Value::Null)].into_iter().collect(),
                other => return Err(Self::mismatch(&other)),
            };
            for (name, arguments) in entries {
                let name = String::read(&name)?;
                let under = |cause| format!("under '{name}', {cause}");
                let mut arguments = Map::read(&arguments).map_err(under)?;
                let module = arguments.remove("engine_module").map(|it| String::read(&it));
                let module = module.transpose().map_err(under)?.unwrap_or_else(|| name.clone());
                engines.push(Engine { name, module, arguments });
            }
        }
        Ok(engines)
    }
}
