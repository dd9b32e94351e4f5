//! The modules `config`, `error`, `event` and `test`.

use std::thread;
use std::time::Duration;

use saltire_client::EventBus;
use saltire_modules::function::{Args, Function, Kwargs};
use saltire_modules::{Error, Result, function, functions};
use saltire_value::{Map, Value, map, python, traverse};

use super::arguments::Seconds;
use super::{Context, failed};

pub fn config() -> Vec<Function<Context>> {
    functions![get]
}

pub fn errors() -> Vec<Function<Context>> {
    functions![error]
}

pub fn event() -> Vec<Function<Context>> {
    functions![send]
}

pub fn test() -> Vec<Function<Context>> {
    functions![arg, raw_arg, metasyntactic, stdout_print, sleep, stream, get_opts]
}

/// The master's option at the path `key`, or else `default`.
///
///     salt-run config.get file_roots:base
#[function]
fn get(
    context: &Context,
    key: String,
    #[default("")] default: Value,
    #[default(":")] delimiter: String,
) -> Value {
    traverse::get(&context.config.raw, &key, &delimiter).cloned().unwrap_or(default)
}

/// Fails with the kind of error `name` and with `message`. Without a name, it does nothing.
#[function]
fn error(name: Option<String>, #[default("")] message: String) -> Result<Map> {
    name.map_or(Ok(Map::new()), |name| Err(Error::Exception(format!("{name}: {message}"))))
}

/// Fires the event `tag` on the master's bus, with the dict `data`.
///
///     salt-run event.send deploy/start '{version: 7}'
#[function]
fn send(context: &Context, tag: String, data: Option<Map>) -> Result<bool> {
    if tag.is_empty() {
        return Err(Error::Invocation("An event needs a tag".into()));
    }
    let fired = EventBus::new(&context.config).fire(&tag, data.unwrap_or_default());
    fired.map(|()| true).map_err(failed)
}

/// Returns its arguments, without the keywords that start with two underscores.
#[function]
fn arg(args: Args, mut kwargs: Kwargs) -> Map {
    kwargs.0.retain(|name, _| !python::str(name).starts_with("__"));
    raw_arg(args, kwargs)
}

/// Returns all its arguments.
#[function]
fn raw_arg(args: Args, kwargs: Kwargs) -> Map {
    map! { "args" => args.0, "kwargs" => kwargs.0 }
}

/// The placeholder names that are usual in `locality`: `us` or `uk`.
#[function]
fn metasyntactic(#[default("us")] locality: String) -> Value {
    let names = match locality.as_str() {
        "us" => "foo bar baz qux quux quuz corge grault garply waldo fred plugh xyzzy thud",
        "uk" => "wibble wobble wubble flob",
        _ => return Value::Null,
    };
    names.split(' ').collect()
}

/// Prints `foo`, and returns `bar`.
#[function]
fn stdout_print(context: &Context) -> Result<String> {
    context.console.line("foo").map(|()| "bar".to_owned()).map_err(failed)
}

/// Prints `s_time`, and waits for that many seconds.
#[function]
fn sleep(context: &Context, #[default(10)] s_time: Seconds) -> Result<bool> {
    context.console.line(&s_time.0.as_secs_f64().to_string()).map_err(failed)?;
    thread::sleep(s_time.0);
    Ok(true)
}

/// Reports its progress 99 times, in ten seconds.
#[function]
fn stream(context: &Context) -> bool {
    for percent in 1..100 {
        context.progress(true, format!("Runner is {percent}% done"));
        thread::sleep(Duration::from_millis(100));
    }
    true
}

/// The master's options.
#[function]
fn get_opts(context: &Context) -> Map {
    context.config.raw.clone()
}
