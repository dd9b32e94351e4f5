//! Reading grains, and changing those of the `grains` file.

mod change;

use saltire_value::traverse::{self, DEFAULT_DELIMITER};
use saltire_value::{Map, Value, python};

use super::lookup;
use crate::function::{Args, Function, Kwargs};
use crate::{Context, Result, function, functions};

pub fn functions() -> Vec<Function<Context>> {
    functions![
        items,
        item,
        get,
        ls,
        has_value,
        equals,
        filter_by,
        change::setval,
        change::setvals,
        change::set,
        change::append,
        change::remove,
        change::delval,
        change::delkey,
    ]
}

/// Every grain. `sanitize=True` disguises those that identify the host.
#[function(quick, outputter = "nested")]
fn items(context: &Context, #[default(false)] sanitize: Value) -> Result<Map> {
    Ok(sanitized(Map::clone(&*context.grains()?), &sanitize))
}

/// The named grains, as a dict. Takes `default`, `delimiter` and `sanitize`.
///
///     salt '*' grains.item os osrelease
#[function(quick, outputter = "nested")]
fn item(context: &Context, args: Args, kwargs: Kwargs) -> Result<Map> {
    let mut given = kwargs;
    let default = given.0.remove("default").unwrap_or_else(|| "".into());
    let delimiter: Option<String> = given.take("delimiter")?;
    let sanitize = given.take("sanitize")?;
    given.warn_unused();
    let delimiter = delimiter.as_deref().unwrap_or(DEFAULT_DELIMITER);
    Ok(sanitized(lookup::each(&*context.grains()?, args.0, delimiter, &default), &sanitize))
}

/// One grain, or `default`. `key` may be a path into it, such as `ip4_interfaces:eth0:0`.
#[function(quick, alias = "fetch")]
fn get(
    context: &Context,
    key: Value,
    #[default("")] default: Value,
    #[default(DEFAULT_DELIMITER)] delimiter: String,
    #[default(true)] ordered: bool,
) -> Result<Value> {
    let found = lookup::at(&*context.grains()?, &key, &delimiter).cloned();
    Ok(found.map_or(default, |found| if ordered { found } else { with_text_keys(found) }))
}

/// Salt takes unordered grains through JSON, which keeps their order but makes text of their keys.
fn with_text_keys(value: Value) -> Value {
    let text = |key: Value| match key {
        Value::Null => "null".to_owned(),
        Value::Bool(flag) => flag.to_string(),
        key => python::str(&key),
    };
    match value {
        Value::List(items) => items.into_iter().map(with_text_keys).collect(),
        Value::Map(map) => Value::Map(
            map.into_iter().map(|(key, value)| (text(key), with_text_keys(value))).collect(),
        ),
        scalar => scalar,
    }
}

/// The names of all grains.
#[function(quick)]
fn ls(context: &Context) -> Result<Vec<Value>> {
    let mut names: Vec<_> = context.grains()?.keys().cloned().collect();
    names.sort_by_cached_key(python::str);
    Ok(names)
}

/// Whether there is a grain at the path `key`.
#[function(quick)]
fn has_value(context: &Context, key: Value) -> Result<bool> {
    Ok(lookup::at(&*context.grains()?, &key, DEFAULT_DELIMITER).is_some())
}

/// Whether the grain at the path `key` reads the same as `value`.
#[function(quick)]
fn equals(context: &Context, key: Value, value: Value) -> Result<bool> {
    let grain = lookup::at(&*context.grains()?, &key, DEFAULT_DELIMITER).map(python::str);
    Ok(grain.unwrap_or_default() == python::str(&value))
}

/// The entry of `lookup_dict` whose key, a glob, matches a grain; or else the entry `default`.
///
/// The entry is merged over the one that `base` names, and `merge` is merged over both.
///
///     salt '*' grains.filter_by '{Debian: apache2, RedHat: httpd}'
#[function(quick)]
fn filter_by(
    context: &Context,
    lookup_dict: Map,
    #[default("os_family")] grain: String,
    merge: Option<Value>,
    #[default("default")] default: Value,
    base: Option<Value>,
) -> Result<Value> {
    let grains = context.grains()?;
    let subject = traverse::get(&grains, &grain, DEFAULT_DELIMITER);
    lookup::filter_by(&lookup_dict, subject, merge, &default, base)
}

fn sanitized(mut grains: Map, sanitize: &Value) -> Map {
    if !is_true(sanitize) {
        return grains;
    }
    for (name, value) in grains.iter_mut() {
        *value = match name.as_str() {
            Some("domain") => "DOMAINNAME".into(),
            Some("fqdn" | "id") => "MINION.DOMAINNAME".into(),
            Some("host" | "localhost" | "nodename") => "MINION".into(),
            Some("serialnumber") => {
                let serial = python::str(value);
                let shown = serial.chars().count() * 3 / 4;
                let disguise = |(place, character)| if place < shown { character } else { 'X' };
                serial.chars().enumerate().map(disguise).collect::<String>().into()
            }
            _ => continue,
        };
    }
    grains
}

/// Salt's stricter test of a flag: a number above zero, or the word `true`.
pub(crate) fn is_true(flag: &Value) -> bool {
    match flag {
        Value::Str(text) => text
            .trim()
            .parse()
            .map_or(text.eq_ignore_ascii_case("true"), |number: f64| number > 0.0),
        flag => flag.as_number().map_or(flag.is_truthy(), |number| number > 0.0),
    }
}

#[cfg(test)]
mod tests {
    use saltire_value::{list, map};

    use crate::testing::Minion;

    #[test]
    fn unordered_grains_have_text_for_keys() {
        let minion = Minion::new("grains: {app: {1: one}}");
        let grain = minion.value("grains.get", list!["app", "ordered=False"]);
        assert_eq!(grain, map! { "1" => "one" }.into());
    }
}
