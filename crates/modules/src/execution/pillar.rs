//! Reading the pillar.

use saltire_value::merge::{self, Lists, equal_in_python};
use saltire_value::traverse::DEFAULT_DELIMITER;
use saltire_value::{Map, Value, python};

use super::lookup;
use crate::error::warn_unused;
use crate::function::{Args, Function, Kwargs, Named, Signature};
use crate::{Context, Error, Result, function, functions};

pub fn functions() -> Vec<Function<Context>> {
    functions![get, item, items]
}

/// The default that means none was given, as Salt shows it.
const NOT_SET: &str = "<Constant.NOT_SET>";

const MASK: &str = "**********";

/// The pillar's value at the path `key`, or `default`. Values are masked unless `unmask=True`.
///
/// With `merge=True`, the value is merged over `default`, which must be a dict or a list.
///
///     salt '*' pillar.get nginx:port 80 unmask=True
#[function(quick)]
fn get(
    context: &Context,
    key: Value,
    #[default(NOT_SET)] default: Value,
    #[default(false)] merge: bool,
    merge_nested_lists: Option<bool>,
    #[default(DEFAULT_DELIMITER)] delimiter: String,
    view: Named<View>,
) -> Result<Value> {
    let masks = View::masks(view.keywords)?.unwrap_or(true);
    let found = lookup::at(&*context.pillar()?, &key, &delimiter).cloned();
    let default = Some(default).filter(|default| default.as_str() != Some(NOT_SET));
    let value = match (found, default) {
        (Some(found), Some(default)) if merge => {
            let merge_lists = merge_nested_lists.unwrap_or(context.config.pillar_merge_lists);
            merged_over(default, found, lookup::lists(merge_lists))
        }
        (Some(value), _) | (None, Some(value)) => value,
        (None, None) if context.config.pillar_raise_on_missing => {
            return Err(Error::Exception(format!(
                "KeyError: 'Pillar key not found: {}'",
                python::str(&key)
            )));
        }
        (None, None) => "".into(),
    };
    Ok(if masks { masked(value) } else { value })
}

fn merged_over(default: Value, found: Value, lists: Lists) -> Value {
    match (default, found) {
        (Value::Map(default), Value::Map(found)) => lookup::merged(default, found, lists),
        (Value::List(mut default), Value::List(mut found)) => {
            found.retain(|item| !default.iter().any(|held| equal_in_python(held, item)));
            default.append(&mut found);
            default.into()
        }
        (default, found) => {
            tracing::error!(
                "pillar.get: a {} cannot be merged over a {}",
                found.type_name(),
                default.type_name()
            );
            found
        }
    }
}

/// The pillar's values at the given paths, as a dict. They are masked unless `unmask=True`.
#[function(quick)]
fn item(
    context: &Context,
    args: Args,
    default: Option<Value>,
    delimiter: Option<String>,
    view: Named<View>,
) -> Result<Value> {
    let masks = View::masks(view.keywords)?.unwrap_or(true);
    let delimiter = delimiter.as_deref().unwrap_or(DEFAULT_DELIMITER);
    let found = lookup::each(&*context.pillar()?, args.0, delimiter, &default.unwrap_or("".into()));
    Ok(if masks { masked(found.into()) } else { found.into() })
}

/// The whole pillar, with the dict `pillar` merged over it. Values are masked unless `unmask=True`.
#[function(quick)]
fn items(
    context: &Context,
    args: Args,
    pillar: Option<Map>,
    pillar_enc: Option<Value>,
    view: Named<View>,
) -> Result<Value> {
    if pillar_enc.is_some() {
        return Err(Error::unsupported("pillar_enc"));
    }
    let masks = View::masks(view.keywords)?;
    let mut whole = Map::clone(&*context.pillar()?);
    if !args.0.is_empty() {
        // Given paths, Salt answers as `pillar.item` does with no other argument.
        let dropped = [("pillar", pillar.is_some()), ("unmask", masks.is_some())];
        dropped.iter().filter(|(_, is_given)| *is_given).for_each(|(name, _)| warn_unused(name));
        return Ok(masked(lookup::each(&whole, args.0, DEFAULT_DELIMITER, &"".into()).into()));
    }
    merge::update(
        &mut whole,
        pillar.unwrap_or_default(),
        lookup::lists(context.config.pillar_merge_lists),
    );
    Ok(if masks.unwrap_or(context.config.pillar_mask_output) {
        masked(whole.into())
    } else {
        whole.into()
    })
}

/// Which pillar to show, and how.
struct View;

impl Signature for View {
    const NAMES: &str = "pillarenv saltenv unmask";
    const TAKES_OTHERS: bool = false;
}

impl View {
    /// `None` if the caller left that open.
    fn masks(mut given: Kwargs) -> Result<Option<bool>> {
        match ["pillarenv", "saltenv"].into_iter().find(|name| given.flag(name, false)) {
            Some(name) => Err(Error::unsupported(name)),
            None => Ok(given.take::<Option<bool>>("unmask")?.map(|unmask| !unmask)),
        }
    }
}

/// Keeps the shape, and whatever is empty, zero or false.
fn masked(value: Value) -> Value {
    match value {
        Value::Map(map) => {
            Value::Map(map.into_iter().map(|(key, value)| (key, masked(value))).collect())
        }
        Value::List(items) => items.into_iter().map(masked).collect(),
        scalar if scalar.is_truthy() => MASK.into(),
        empty => empty,
    }
}

#[cfg(test)]
mod tests {
    use saltire_value::{list, map};

    use super::*;
    use crate::testing::Minion;

    const PILLAR: &str = "db: {password: secret, ports: [1, 0]}";

    #[test]
    fn values_are_masked_unless_asked_for() {
        let minion = Minion::with_pillar("", PILLAR);
        let db = map! { "password" => MASK, "ports" => list![MASK, 0] };
        assert_eq!(minion.value("pillar.items", list![]), map! { "db" => db.clone() }.into());
        assert_eq!(minion.value("pillar.get", list!["db"]), db.into());
        assert_eq!(
            minion.value("pillar.item", list!["db:password", "unmask=True"]),
            map! { "db:password" => "secret" }.into()
        );
    }

    #[test]
    fn a_value_merges_over_its_default() {
        let minion = Minion::with_pillar("", PILLAR);
        let get = |key, default: Value, lists| {
            minion.value("pillar.get", list![key, default, true, lists, "unmask=True"])
        };
        assert_eq!(get("db:ports", list![0, 2], false), list![0, 2, 1]);
        let default = Value::from(map! { "ports" => list![2], "user" => "me" });
        let db =
            |ports: Value| map! { "ports" => ports, "user" => "me", "password" => "secret" }.into();
        assert_eq!(get("db", default.clone(), false), db(list![1, 0]));
        assert_eq!(get("db", default, true), db(list![2, 1, 0]));
    }

    #[test]
    fn a_missing_key_can_be_an_error_and_another_environment_is_refused() {
        let minion = Minion::new("pillar_raise_on_missing: true");
        assert!(minion.failure("pillar.get", list!["x"]).ends_with("'Pillar key not found: x'"));
        assert_eq!(minion.value("pillar.get", list!["x", ""]), "".into());
        assert!(minion.failure("pillar.items", list!["pillarenv=dev"]).contains("'pillarenv'"));
    }
}
