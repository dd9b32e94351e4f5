//! The environment variables of this job, and of the programs that it starts.

use std::ffi::OsString;

use saltire_config::environment;
use saltire_value::{Map, Value, map, python};

use crate::error::warn_unused;
use crate::function::{Arguments, Function, Parameters, one_or_many};
use crate::{Context, Error, Result, function, functions};

pub fn functions() -> Vec<Function<Context>> {
    functions![get, has_value, item, items, setval, setenv]
}

fn text(text: OsString) -> Value {
    Value::text_or_bytes(text.into_encoded_bytes())
}

pub(crate) fn value_of(name: &Value) -> Option<Value> {
    environment::get(name.as_str()?).map(text)
}

/// The environment variable `key`, or `default`.
#[function]
fn get(key: Value, #[default("")] default: Value) -> Value {
    if key.as_str().is_some() { value_of(&key).unwrap_or(default) } else { false.into() }
}

/// Whether the environment variable `key` is set, and to `value` if that is given.
#[function]
fn has_value(key: Value, value: Option<Value>) -> bool {
    value_of(&key).is_some_and(|held| value.is_none_or(|value| value == held))
}

/// The environment variable `keys`, or those in that list, as a dict.
#[function]
fn item(keys: Value, #[default("")] default: Value) -> Map {
    let names = one_or_many(&keys).iter().filter(|name| name.as_str().is_some());
    names.map(|name| (name.clone(), value_of(name).unwrap_or_else(|| default.clone()))).collect()
}

/// Every environment variable.
#[function]
pub(crate) fn items() -> Map {
    environment::all().into_iter().map(|(name, value)| (text(name), text(value))).collect()
}

/// Sets an environment variable for the rest of this job, and returns its value.
///
/// `False` as the value empties it, or with `false_unsets` removes it. Any other value that is not
/// text changes nothing, and returns `False`.
#[function]
fn setval(
    context: &Context,
    key: Value,
    val: Value,
    #[default(false)] false_unsets: bool,
    #[default(false)] permanent: bool,
) -> Result<Value> {
    let options = Options { false_unsets, clear_all: false, update_minion: false, permanent };
    let set = setenv(context, map! { key.clone() => val }.into(), options)?;
    Ok(set.as_map().and_then(|set| set.get(&key).cloned()).unwrap_or(set))
}

#[derive(Parameters)]
pub(crate) struct Options {
    #[default(false)]
    false_unsets: bool,
    #[default(false)]
    clear_all: bool,
    #[default(false)]
    update_minion: bool,
    /// For the registry of Windows.
    #[default(false)]
    permanent: bool,
}

/// Does `environ.setval` for each entry of the dict `environ`, or for none if one cannot be set.
///
/// `clear_all` takes every other variable to be `False`. With `update_minion`, the daemon's later
/// jobs have the changes too, until it restarts.
///
///     salt '*' environ.setenv '{http_proxy: "http://proxy:3128"}' update_minion=True
#[function]
fn setenv(context: &Context, environ: Value, options: Options) -> Result<Value> {
    let Value::Map(environ) = environ else { return Ok(false.into()) };
    match options.plan(&environ) {
        Ok(plan) => options.carry_out(context, environ, &plan).map(|()| plan.into()),
        Err(error) => {
            tracing::error!("{error}");
            Ok(false.into())
        }
    }
}

/// Makes in the daemon the changes that a job asks for with the event `environ_setenv`.
pub fn follow_setenv(event: &Map) -> Result<()> {
    let [false_unsets, clear_all] =
        ["false_unsets", "clear_all"].map(|flag| event.get(flag).is_some_and(Value::is_truthy));
    let options = Options { false_unsets, clear_all, update_minion: false, permanent: false };
    let environ = event.get("environ").and_then(Value::as_map);
    let environ = environ.ok_or_else(|| Error::Invocation("'environ' must be a dict".into()))?;
    options.plan(environ).map(|plan| apply(&plan))
}

fn apply(plan: &Map) {
    for (name, value) in plan {
        environment::set(python::str(name), value.as_str());
    }
}

impl Options {
    /// The new value of each variable that is concerned, or `None` for one that is to go.
    pub(crate) fn plan(&self, environ: &Map) -> Result<Map> {
        let blank = if self.false_unsets { Value::Null } else { "".into() };
        let others = if self.clear_all { items() } else { Map::new() };
        let others = others
            .into_iter()
            .filter(|(name, _)| name.as_str().is_some() && !environ.contains_key(name));
        let mut plan: Map = others.map(|(name, _)| (name, blank.clone())).collect();
        for (name, value) in environ {
            let fits = |value| name.as_str().is_some_and(|name| environment::can_hold(name, value));
            match value {
                Value::Str(text) if fits(text) => plan.insert(name.clone(), text),
                Value::Bool(false) if fits("") => plan.insert(name.clone(), blank.clone()),
                _ => {
                    return Err(Error::Invocation(format!(
                        "Failed to set environ variables: {} must be a name without '=', and its \
                         value text or False",
                        python::repr(name)
                    )));
                }
            };
        }
        Ok(plan)
    }

    pub(crate) fn carry_out(&self, context: &Context, environ: Map, plan: &Map) -> Result<()> {
        if self.permanent {
            warn_unused("permanent");
        }
        apply(plan);
        if self.update_minion {
            let event = map! {
                "environ" => environ,
                "false_unsets" => self.false_unsets,
                "clear_all" => self.clear_all,
                "permanent" => self.permanent,
            };
            let positional = vec![event.into(), "environ_setenv".into()];
            context.call("event.fire", Arguments { positional, keyword: Map::new() })?;
        }
        Ok(())
    }
}
