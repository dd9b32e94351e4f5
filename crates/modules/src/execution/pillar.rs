//! Reading the pillar.

use std::sync::Arc;

use saltire_value::merge::{Lists, equal_in_python};
use saltire_value::traverse::DEFAULT_DELIMITER;
use saltire_value::{Map, Value, python, yaml};

use super::lookup;
use crate::error::warn_unused;
use crate::function::{Args, Function, Parameters};
use crate::{Context, Error, PillarQuery, Result, function, functions};

pub fn functions() -> Vec<Function<Context>> {
    functions![get, item, items, ext, ls, obfuscate, raw, keys, filter_by, file_exists]
}

/// The default that means none was given, as Salt shows it.
const NOT_SET: &str = "<Constant.NOT_SET>";

/// The pillar's value at the path `key`, or `default`. Values are masked unless `unmask=True`.
///
/// With `merge=True`, the value is merged over `default`, which must be a dict or a list.
///
///     salt '*' pillar.get nginx:port 80 unmask=True
#[function(alias = "fetch")]
fn get(
    context: &Context,
    key: Value,
    #[default(NOT_SET)] default: Value,
    #[default(false)] merge: bool,
    merge_nested_lists: Option<bool>,
    #[default(DEFAULT_DELIMITER)] delimiter: String,
    view: View,
) -> Result<Value> {
    let found = lookup::at(&*view.pillar(context)?, &key, &delimiter).cloned();
    let default = Some(default).filter(|default| default.as_str() != Some(NOT_SET));
    let value = match (found, default) {
        (Some(found), Some(default)) if merge => {
            let merge_lists = merge_nested_lists.unwrap_or(context.config.pillar_merge_lists);
            merged_over(default, found, lookup::lists(merge_lists))
        }
        (Some(value), _) | (None, Some(value)) => value,
        (None, None) if context.config.pillar_raise_on_missing => {
            return Err(not_found(&key));
        }
        (None, None) => "".into(),
    };
    Ok(view.show(context, value))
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
#[function]
fn item(
    context: &Context,
    args: Args,
    default: Option<Value>,
    delimiter: Option<String>,
    view: View,
) -> Result<Value> {
    let delimiter = delimiter.as_deref().unwrap_or(DEFAULT_DELIMITER);
    let default = default.unwrap_or("".into());
    let found = lookup::each(&*view.pillar(context)?, args.0, delimiter, &default);
    Ok(view.show(context, found.into()))
}

/// A freshly compiled pillar, with the dict `pillar` merged over it.
///
/// Values are masked unless `unmask=True`, or the option `pillar_mask_output` is off.
#[function(alias = "data")]
fn items(context: &Context, selection: Selection) -> Result<Value> {
    let Selection { args, pillar, pillar_enc, view } = selection;
    if args.0.is_empty() {
        return view.compile(context, overrides(context, pillar, pillar_enc.as_deref())?);
    }
    // Given paths, Salt answers as `pillar.item` does.
    let dropped = [
        ("pillar", pillar.is_some()),
        ("pillar_enc", pillar_enc.is_some()),
        ("unmask", view.unmask.is_some()),
    ];
    dropped.iter().filter(|(_, is_given)| *is_given).for_each(|(name, _)| warn_unused(name));
    item(context, args, None, None, View { unmask: None, ..view })
}

/// What the arguments `pillar` and `pillar_enc` lay over the pillar.
pub(super) fn overrides(
    context: &Context,
    pillar: Option<Value>,
    pillar_enc: Option<&str>,
) -> Result<Map> {
    let mut pillar = pillar.unwrap_or_default();
    if let Some(name) = pillar_enc {
        if !name.eq_ignore_ascii_case("gpg") {
            return Err(Error::Invocation(format!("'pillar_enc' can only be gpg, not '{name}'")));
        }
        crate::gpg::decrypt(&context.config, &mut pillar)?;
        // It may be one message that holds YAML. The parser's own words could quote the secret.
        if let Some(text) = pillar.as_str() {
            pillar = saltire_value::yaml::load(text).map_err(|error| {
                Error::Invocation(format!(
                    "The decrypted 'pillar' is not YAML, on line {}",
                    error.line
                ))
            })?;
        }
    }
    match pillar {
        Value::Null => Ok(Map::new()),
        Value::Map(data) => Ok(data),
        _ => Err(Error::Invocation(
            "Pillar data must be formatted as a dictionary, unless pillar_enc is specified.".into(),
        )),
    }
}

/// A freshly compiled pillar with one more external pillar, which `on_demand_ext_pillar` must allow.
///
///     salt '*' pillar.ext '{file_tree: {root_dir: /srv/extra}}'
#[function]
fn ext(
    context: &Context,
    external: Value,
    pillar: Option<Map>,
    unmask: Option<bool>,
) -> Result<Value> {
    let external = match external {
        Value::Str(text) => yaml::load(&text).ok(),
        other => Some(other),
    };
    let on_demand = external.and_then(Value::into_map).ok_or_else(|| {
        Error::Invocation(
            "'external' must be a dict of an external pillar's name and arguments".into(),
        )
    })?;
    let overrides = pillar.unwrap_or_default();
    let query = PillarQuery { overrides, on_demand, ..PillarQuery::configured(&context.config) };
    let pillar = Arc::unwrap_or_clone(context.fresh_pillar(&query)?);
    Ok(View { pillarenv: None, saltenv: None, unmask }.show(context, pillar.into()))
}

/// The top-level keys of what `pillar.items` gives.
#[function]
fn ls(context: &Context, selection: Selection) -> Result<Value> {
    Ok(items(context, selection)?.into_map().unwrap_or_default().keys().cloned().collect())
}

/// What `pillar.items` gives, with the name of each value's type in its place.
#[function]
fn obfuscate(context: &Context, selection: Selection) -> Result<Value> {
    Ok(items(context, selection)?.map_scalars(&|scalar| format!("<{}>", scalar.type_name()).into()))
}

/// The pillar that the minion holds, or one top-level `key` of it. It is masked if `unmask=False`.
#[function(quick)]
fn raw(context: &Context, key: Option<Value>, unmask: Option<bool>) -> Result<Value> {
    let pillar = context.pillar()?;
    let value = match key.filter(Value::is_truthy) {
        Some(key) => pillar.get(&key).cloned().unwrap_or_else(|| Map::new().into()),
        None => Arc::unwrap_or_clone(pillar).into(),
    };
    Ok(if unmask == Some(false) { value.masked() } else { value })
}

/// The keys of the dict at the path `key`.
#[function(quick)]
fn keys(
    context: &Context,
    key: Value,
    #[default(DEFAULT_DELIMITER)] delimiter: String,
    unmask: Option<bool>,
) -> Result<Value> {
    if unmask.is_some() {
        warn_unused("unmask");
    }
    match lookup::at(&*context.pillar()?, &key, &delimiter) {
        Some(Value::Map(found)) => Ok(found.keys().cloned().collect()),
        Some(_) => Err(Error::Exception(format!(
            "ValueError: Pillar value in key {} is not a dict",
            python::str(&key)
        ))),
        None => Err(not_found(&key)),
    }
}

/// The entry of `lookup_dict` whose key, as a glob, matches the value at the path `pillar`.
///
/// The entry `default` serves if none does. It is merged over the entry `base`, and `merge` over both.
#[function(quick)]
fn filter_by(
    context: &Context,
    lookup_dict: Map,
    pillar: Value,
    merge: Option<Value>,
    #[default("default")] default: Value,
    base: Option<Value>,
) -> Result<Value> {
    let data = context.pillar()?;
    let subject = lookup::at(&data, &pillar, DEFAULT_DELIMITER);
    lookup::filter_by(&lookup_dict, subject, merge, &default, base)
}

/// Whether `path` is a file under this host's `pillar_roots`, or under those of `saltenv`.
#[function]
fn file_exists(context: &Context, path: String, saltenv: Option<String>) -> Result<bool> {
    let environments = &context.config.pillar_roots;
    if environments.is_empty() {
        let message = "No pillar_roots found. Are you running this on the master?";
        return Err(Error::Execution(message.into()));
    }
    let is_wanted = |name: &String| saltenv.as_ref().is_none_or(|wanted| wanted == name);
    let mut roots =
        environments.iter().filter(|(name, _)| is_wanted(name)).flat_map(|(_, roots)| roots);
    Ok(roots.any(|root| root.join(&path).is_file()))
}

fn not_found(key: &Value) -> Error {
    let message = format!("Pillar key not found: {}", python::str(key));
    Error::Exception(format!("KeyError: {}", python::repr(&message.into())))
}

/// The arguments of the functions that compile a pillar.
#[derive(Parameters)]
struct Selection {
    args: Args,
    pillar: Option<Value>,
    pillar_enc: Option<String>,
    view: View,
}

/// Which pillar to show, and how. Only a job's own result is masked, unless `unmask` decides.
#[derive(Parameters)]
struct View {
    pillarenv: Option<String>,
    saltenv: Option<String>,
    unmask: Option<bool>,
}

impl View {
    /// Naming an environment compiles it. Salt masks that pillar whatever `unmask` says.
    fn pillar(&self, context: &Context) -> Result<Arc<Map>> {
        if self.pillarenv.is_none() && self.saltenv.is_none() {
            return context.pillar();
        }
        let view =
            Self { pillarenv: self.pillarenv.clone(), saltenv: self.saltenv.clone(), unmask: None };
        Ok(Arc::new(view.compile(context, Map::new())?.into_map().unwrap_or_default()))
    }

    fn compile(self, context: &Context, overrides: Map) -> Result<Value> {
        let config = &context.config;
        let configured = if config.pillarenv_from_saltenv {
            self.saltenv.or(config.saltenv.clone())
        } else {
            config.pillarenv.clone()
        };
        let pillarenv = self.pillarenv.or(configured);
        let query = PillarQuery { pillarenv, overrides, ..PillarQuery::default() };
        let pillar = Arc::unwrap_or_clone(context.fresh_pillar(&query)?).into();
        let is_plain = !(config.pillar_mask_output && context.is_called_directly());
        Ok(if self.unmask.unwrap_or(is_plain) { pillar } else { pillar.masked() })
    }

    fn show(&self, context: &Context, value: Value) -> Value {
        if self.unmask.unwrap_or(!context.is_called_directly()) { value } else { value.masked() }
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
        let db = map! { "password" => Value::MASK, "ports" => list![Value::MASK, 0] };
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
    fn a_missing_key_can_be_an_error() {
        let minion = Minion::new("pillar_raise_on_missing: true");
        assert!(minion.failure("pillar.get", list!["x"]).ends_with("'Pillar key not found: x'"));
        assert_eq!(minion.value("pillar.get", list!["x", ""]), "".into());
    }
}
