//! The functions that merge dicts, on a template's own values.
//!
//! Map files rely on which dict changes in place, and on which parts the result shares.

use saltire_jinja::limits::Walk;
use saltire_jinja::{Args, Dict, Optional, Result, Value, fail};
use saltire_value::Value as Data;

pub(super) fn named(name: &str) -> Option<fn(Args) -> Result<Value>> {
    Some(match name {
        "defaults.deepcopy" => |args| args.bind("deepcopy", ["source"], [])?.0[0].deep_copy(),
        "defaults.merge" => defaults_merge,
        "defaults.update" => defaults_update,
        "slsutil.merge" => slsutil_merge,
        "slsutil.merge_all" => slsutil_merge_all,
        "slsutil.update" => slsutil_update,
        _ => return None,
    })
}

/// Calls one of those functions, such as `slsutil.merge`, from outside a template.
pub fn merge_data(function: &str, arguments: &[Data]) -> Result<Data, String> {
    let function = named(function).ok_or_else(|| format!("'{function}' merges nothing"))?;
    let merged = function(Vec::from_iter(arguments.iter().map(Value::from)).into());
    merged.and_then(|value| value.to_data()).map_err(|error| error.message().to_owned())
}

fn dict(value: &Value) -> Result<&Dict> {
    match value.defined()? {
        Value::Dict(dict) => Ok(dict),
        _ => fail!("Cannot update using non-dict types in dictupdate.update()"),
    }
}

/// Merges `source` into `dest` at every depth, and returns `dest`, which now shares parts of it.
pub(super) fn update(dest: Value, source: &Value, merge_lists: bool) -> Result<Value> {
    update_within(dict(&dest)?, dict(source)?, merge_lists, &mut Walk::default())?;
    Ok(dest)
}

fn update_within(dest: &Dict, source: &Dict, merge_lists: bool, walk: &mut Walk) -> Result<()> {
    let pairs = source.pairs();
    walk.enter(pairs.len(), |walk| {
        pairs.into_iter().try_for_each(|(key, new)| match (dest.get(&key)?, &new) {
            (Some(Value::Dict(old)), Value::Dict(new)) => {
                update_within(&old, new, merge_lists, walk)
            }
            (Some(old @ Value::List(_)), Value::List(_)) if merge_lists => {
                dest.insert(key, joined(&old, &new)?)
            }
            _ => dest.insert(key, new),
        })
    })
}

/// A copy of the list `old`, and then those items of `new` that it lacks.
pub(super) fn joined(old: &Value, new: &Value) -> Result<Value> {
    let mut items = old.deep_copy()?.to_vec()?;
    for item in new.to_vec()? {
        if !old.contains(&item)? {
            items.push(item);
        }
    }
    Ok(Value::list(items))
}

/// How `defaults.merge` and `defaults.update` go about it.
#[derive(Clone, Copy)]
struct Manner {
    merge_lists: bool,
    in_place: bool,
    convert_none: bool,
}

impl Manner {
    fn bind(args: Args, name: &str, second: &str, lists: bool) -> Result<(Value, Value, Self)> {
        let ([dest, other], [merge_lists, in_place, convert_none]) =
            args.bind(name, ["dest", second], ["merge_lists", "in_place", "convert_none"])?;
        let manner = Self {
            merge_lists: merge_lists.flag_or(lists)?,
            in_place: in_place.flag_or(true)?,
            convert_none: convert_none.flag_or(true)?,
        };
        let dest = match dest {
            Value::None if manner.in_place => {
                fail!("Can't perform in-place {name} into NoneType");
            }
            dest if manner.in_place => dest,
            dest => manner.or_empty(dest).deep_copy()?,
        };
        Ok((dest, manner.or_empty(other), manner))
    }

    fn or_empty(self, value: Value) -> Value {
        if value.is_none() && self.convert_none { Value::Dict(Dict::default()) } else { value }
    }
}

fn defaults_merge(args: Args) -> Result<Value> {
    let (dest, source, manner) = Manner::bind(args, "merge", "src", false)?;
    update(dest, &source, manner.merge_lists)
}

fn defaults_update(args: Args) -> Result<Value> {
    let (dest, defaults, manner) = Manner::bind(args, "update", "defaults", true)?;
    let nodes = dict(&dest)?;
    for (name, own) in nodes.pairs() {
        let node = update(defaults.deep_copy()?, &manner.or_empty(own), manner.merge_lists)?;
        nodes.insert(name, node)?;
    }
    Ok(dest)
}

fn slsutil_update(args: Args) -> Result<Value> {
    let ([dest, source], [recursive, merge_lists]) =
        args.bind("update", ["dest", "upd"], ["recursive_update", "merge_lists"])?;
    if recursive.flag_or(true)? {
        return update(dest, &source, merge_lists.flag_or(false)?);
    }
    let entries = dict(&dest)?;
    dict(&source)?.pairs().into_iter().try_for_each(|(key, value)| entries.insert(key, value))?;
    Ok(dest)
}

const STRATEGY_PARAMETERS: [&str; 3] = ["strategy", "renderer", "merge_lists"];

fn slsutil_merge(args: Args) -> Result<Value> {
    let ([first, second], how) = args.bind("merge", ["obj_a", "obj_b"], STRATEGY_PARAMETERS)?;
    Strategy::read(how)?.merge(&first, &second)
}

fn slsutil_merge_all(args: Args) -> Result<Value> {
    let ([all], how) = args.bind("merge_all", ["lst"], STRATEGY_PARAMETERS)?;
    let (strategy, empty) = (Strategy::read(how)?, Value::Dict(Dict::default()));
    all.to_vec()?.iter().try_fold(empty, |merged, next| strategy.merge(&merged, next))
}

#[derive(Clone, Copy)]
enum Strategy {
    Recurse {
        merge_lists: bool,
    },
    /// Also replaces the entries of the first dict itself.
    Overwrite,
    /// Pairs the two values of each key of the first dict that the second has too.
    List,
}

impl Strategy {
    fn read([name, renderer, merge_lists]: [Option<Value>; 3]) -> Result<Self> {
        let name = name.map_or(Ok("smart".into()), |name| name.to_text())?;
        let recurse = Self::Recurse { merge_lists: merge_lists.flag_or(false)? };
        let renderer = renderer.as_ref().and_then(Value::as_str).unwrap_or_default();
        let aggregates = name.as_ref() == "aggregate"
            || name.as_ref() == "smart" && renderer.split(['|', '_']).any(|step| step == "yamlex");
        Ok(match &*name {
            _ if aggregates => {
                fail!("Saltire does not support the strategy 'aggregate'");
            }
            "smart" | "recurse" => recurse,
            "overwrite" => Self::Overwrite,
            "list" => Self::List,
            "none" => Self::Recurse { merge_lists: false },
            unknown => {
                tracing::warn!("Unknown merging strategy '{unknown}', fallback to recurse");
                Self::Recurse { merge_lists: false }
            }
        })
    }

    fn merge(self, first: &Value, second: &Value) -> Result<Value> {
        let target = match self {
            Self::Recurse { merge_lists } => {
                return update(first.deep_copy()?, second, merge_lists);
            }
            Self::Overwrite => dict(first)?.clone(),
            Self::List => Dict::default(),
        };
        for (key, old) in dict(first)?.pairs() {
            let value = match (self, dict(second)?.get(&key)?) {
                (Self::List, Some(new)) => Value::list(vec![old, new]),
                (_, new) => new.unwrap_or(old),
            };
            target.insert(key, value)?;
        }
        match self {
            Self::List => Ok(Value::Dict(target)),
            _ => update(first.deep_copy()?, second, false),
        }
    }
}
