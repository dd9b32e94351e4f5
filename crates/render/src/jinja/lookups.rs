//! The functions that hand a template the minion's own lists and dicts, not copies of them.
//!
//! Each covers the usual calls. `None` leaves a call to the execution function of its name.

use saltire_jinja::{Args, Dict, Optional, Result, Value, fail};
use saltire_value::pattern::Glob;
use saltire_value::traverse::DEFAULT_DELIMITER;

use super::merging::{joined, update};
use super::path::traverse;
use super::salt::Salt;

type Lookup = fn(&Salt, Args) -> Result<Option<Value>>;

pub(super) fn named(name: &str) -> Option<Lookup> {
    Some(match name {
        "config.get" => config_get,
        "grains.filter_by" => filter_by,
        "grains.get" | "grains.fetch" => grains_get,
        "pillar.get" | "pillar.fetch" => pillar_get,
        _ => return None,
    })
}

fn find(data: &Dict, key: &Value, delimiter: Option<&Value>) -> Result<Option<Value>> {
    let delimiter = delimiter.map_or(Ok(DEFAULT_DELIMITER.into()), Value::to_text)?;
    traverse(&Value::Dict(data.clone()), key, &delimiter)
}

fn grains_get(salt: &Salt, args: Args) -> Result<Option<Value>> {
    let Ok(([key], [default, delimiter])) = args.bind("get", ["key"], ["default", "delimiter"])
    else {
        return Ok(None);
    };
    Ok(find(&salt.facts().grains, &key, delimiter.as_ref())?.or(default))
}

fn pillar_get(salt: &Salt, args: Args) -> Result<Option<Value>> {
    let optional = ["default", "merge", "merge_nested_lists", "delimiter"];
    let Ok(([key], [default, merge, lists, delimiter])) = args.bind("get", ["key"], optional)
    else {
        return Ok(None);
    };
    default.as_ref().map(Value::usable).transpose()?;
    let (facts, merges) = (salt.facts(), merge.flag_or(false)?);
    let found = match find(&facts.pillar, &key, delimiter.as_ref())? {
        Some(found) if facts.is_masterless => found,
        Some(found) => found.deep_copy()?,
        None if merges => return default.map(|default| default.deep_copy()).transpose(),
        None => return Ok(default),
    };
    let lists = lists.given();
    Ok(Some(match (default.filter(|_| merges), &found) {
        (Some(default @ Value::Dict(_)), Value::Dict(_)) => {
            update(default.deep_copy()?, &found, lists.flag_or(salt.config.pillar_merge_lists)?)?
        }
        (Some(default @ Value::List(_)), Value::List(_)) => joined(&default, &found)?,
        (Some(_), _) => return Ok(None),
        (None, _) => found,
    }))
}

fn config_get(salt: &Salt, mut args: Args) -> Result<Option<Value>> {
    let omits = ["omit_opts", "omit_grains", "omit_pillar", "omit_master"];
    let omitted = omits.map(|name| args.take_named(name));
    let optional = ["default", "delimiter", "merge"];
    let Ok(([key], [default, delimiter, None | Some(Value::None)])) =
        args.bind("get", ["key"], optional)
    else {
        return Ok(None);
    };
    let facts = salt.facts();
    let master = match facts.pillar.get_str("master") {
        Some(Value::Dict(master)) => master,
        _ => Dict::default(),
    };
    for (source, omit) in [&facts.opts, &facts.grains, &facts.pillar, &master].iter().zip(omitted) {
        if !omit.flag_or(false)?
            && let Some(found) = find(source, &key, delimiter.as_ref())?
        {
            let is_reference = found.as_str().is_some_and(|text| text.starts_with("sdb://"));
            return Ok(Some(found).filter(|_| !is_reference));
        }
    }
    // What is left is Salt's own defaults, none of which is `None`.
    let positional = vec![key, Value::None, delimiter.unwrap_or(DEFAULT_DELIMITER.into())];
    let named = omits.map(|name| (name.into(), true.into())).into();
    Ok(match salt.call_host("config.get", Args { positional, named })? {
        Value::None => default.or(Some("".into())),
        built_in => Some(built_in),
    })
}

fn filter_by(salt: &Salt, args: Args) -> Result<Option<Value>> {
    let ([table], [grain, merge, default, base]) =
        args.bind("filter_by", ["lookup_dict"], ["grain", "merge", "default", "base"])?;
    let Value::Dict(table) = table else { return Ok(None) };
    let grain = find(&salt.facts().grains, &grain.unwrap_or("os_family".into()), None)?;
    let chosen = match matching(&table, grain)? {
        Some(chosen) => chosen,
        None => table.get(&default.unwrap_or("default".into()))?.unwrap_or_default(),
    };
    let base = base.unwrap_or_default();
    let chosen = match (if base.is_true()? { table.get(&base)? } else { None }, chosen) {
        (Some(base), Value::None) => base,
        (Some(base @ Value::Dict(_)), chosen @ Value::Dict(_)) => {
            update(base.deep_copy()?, &chosen, false)?
        }
        (Some(Value::Dict(_)), _) => {
            fail!("filter_by default and look-up values must both be dictionaries.");
        }
        (_, chosen) => chosen,
    };
    match merge.unwrap_or_default() {
        merge if !merge.is_true()? => Ok(chosen),
        merge @ Value::Dict(_) if chosen.is_none() => Ok(merge),
        merge @ Value::Dict(_) => update(chosen, &merge.deep_copy()?, false),
        _ => fail!("filter_by merge argument must be a dictionary."),
    }
    .map(Some)
}

/// The first entry whose key, as a glob, matches the grain or an item of it.
fn matching(table: &Dict, grain: Option<Value>) -> Result<Option<Value>> {
    let subjects = match grain {
        Some(Value::List(items)) => items.to_vec(),
        one => Vec::from_iter(one),
    };
    let globs =
        table.pairs().into_iter().map(|(key, entry)| Ok((Glob::new(&key.to_text()?), entry)));
    let globs = globs.collect::<Result<Vec<_>>>()?;
    for subject in subjects {
        let subject = subject.to_text()?;
        let first = globs.iter().find(|(glob, _)| glob.matches(&subject));
        if let Some((_, entry)) = first.filter(|(_, entry)| !entry.is_none()) {
            return Ok(Some(entry.clone()));
        }
    }
    Ok(None)
}
