//! Events for the master's bus, and for the minion's own.

use saltire_value::{Map, Value, map};

use crate::error::warn_unused;
use crate::function::{Function, Kwargs, Named, Signature};
use crate::{Context, Error, Result, function, functions};

pub fn functions() -> Vec<Function<Context>> {
    functions![send, fire, fire_master]
}

/// Fires the event `tag` on the master's bus, with the dict `data` and any other keywords in it.
///
/// `with_env`, `with_grains` and `with_pillar` add all of that data, or the keys that they list.
/// `with_env_opts` adds `saltenv` and `pillarenv`. A minion without a master does as `event.fire`.
///
///     salt-call event.send deploy/done '{version: 7}' with_grains='[id, os]'
#[function(refuses = "preload")]
fn send(
    context: &Context,
    tag: String,
    data: Option<Value>,
    preload: Option<Value>,
    extras: Named<Extras>,
) -> Result<bool> {
    let mut given = extras.keywords;
    let mut all = Map::new();
    let mut include = |given: &mut Kwargs, flag, name, read: &dyn Fn() -> Result<Map>| {
        let wanted: Value = given.take(flag)?;
        if wanted.is_truthy() {
            let mut entries = read()?;
            entries.retain(|key, _| wanted.as_list().is_none_or(|keys| keys.contains(key)));
            all.insert(name, entries);
        }
        Ok::<_, Error>(())
    };
    include(&mut given, "with_env", "environ", &|| Ok(super::environ::items()))?;
    include(&mut given, "with_grains", "grains", &|| Ok(Map::clone(&*context.grains()?)))?;
    include(&mut given, "with_pillar", "pillar", &|| Ok(Map::clone(&*context.pillar()?)))?;
    if given.flag("with_env_opts", false) {
        for option in ["saltenv", "pillarenv"] {
            all.insert(option, context.config.raw.get(option).cloned());
        }
    }
    all.extend(context.with_job_keywords(given));
    match data {
        Some(Value::Map(data)) => all.extend(data),
        Some(_) => warn_unused("data"),
        None => {}
    }
    if !context.reaches_bus() {
        return fire(context, all, tag);
    }
    fire_master(context, all, tag, preload)
}

/// Fires the event `tag` on this minion's own bus. Returns `False` if the daemon is not running.
///
///     salt-call event.fire '{version: 7}' deploy/done
#[function]
fn fire(context: &Context, data: Map, tag: String) -> Result<bool> {
    let is_fired = context.services.events.fire_locally(&tag, data)?;
    if !is_fired {
        tracing::warn!("The event '{tag}' is not fired, since the minion's daemon is not running");
    }
    Ok(is_fired)
}

struct Extras;

impl Signature for Extras {
    const NAMES: &str = "with_env with_grains with_pillar with_env_opts";

    fn default(_name: &str) -> Value {
        false.into()
    }
}

/// Fires the event `tag` on the master's bus, with exactly `data` in it.
///
/// Returns `False` on a minion without a master.
#[function(refuses = "preload")]
fn fire_master(context: &Context, data: Map, tag: String, _preload: Option<Value>) -> Result<bool> {
    if !context.reaches_bus() {
        tracing::warn!("The event '{tag}' is not sent, since this minion runs without a master");
        return Ok(false);
    }
    context.services.events.send_to_master(&tag, map! { "data" => data }).map(|()| true)
}

#[cfg(test)]
mod tests {
    use saltire_value::{list, map};

    use crate::testing::Minion;

    #[test]
    fn an_event_carries_its_data_its_keywords_and_its_job() {
        let minion = Minion::new("grains: {a: 1, b: 2}");
        let arg = list!["my/tag", map! { "x" => "data" }, "x=keyword", "y=2", "with_grains=[b]"];
        assert_eq!(minion.value("event.send", arg), true.into());
        let data =
            map! { "grains" => map! { "b" => 2 }, "x" => "data", "y" => 2, "__pub_jid" => "1" };
        assert_eq!(*minion.outside.events.lock().unwrap(), [("my/tag".to_owned(), data.into())]);
        assert!(
            minion.failure("event.send", list!["t", "preload={id: other}"]).contains("'preload'")
        );
    }
}
