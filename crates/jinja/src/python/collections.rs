//! The methods of lists, tuples and dicts.

use super::Body;
use crate::args::Optional;
use crate::limits::check_items;
use crate::value::{View, ViewOf, sort_by_keys};
use crate::{Args, Dict, List, Result, Value};

/// An index that may count from the end, brought within `0..=length`.
pub(super) fn clamp_index(index: i64, length: usize) -> usize {
    let distance = usize::try_from(index.unsigned_abs()).unwrap_or(usize::MAX);
    if index < 0 { length.saturating_sub(distance) } else { distance.min(length) }
}

fn position(items: &[Value], wanted: &Value) -> Result<Option<usize>> {
    let found =
        |(index, item): (_, &Value)| item.matches(wanted).map(|is| is.then_some(index)).transpose();
    items.iter().enumerate().find_map(found).transpose()
}

/// What lists and tuples both have.
pub(super) fn search_method(name: &str) -> Option<Body<Value>> {
    Some(match name {
        "count" => |items, name, args| {
            let wanted = args.one(name)?;
            let counts = items.iterate()?.map(|item| item?.matches(&wanted).map(usize::from));
            counts.sum::<Result<usize>>().map(Value::from)
        },
        "index" => |sequence, name, args| {
            let (([wanted], [start, stop]), items) = (args.by_position(name)?, sequence.to_vec()?);
            if [&start, &stop].into_iter().flatten().any(|index| index.as_int().is_none()) {
                fail!("slice indices must be integers or have an __index__ method");
            }
            let start = clamp_index(start.index_or(0)?, items.len());
            let stop = clamp_index(stop.index_or(i64::MAX)?, items.len()).max(start);
            match (position(&items[start..stop], &wanted)?, sequence) {
                (Some(index), _) => Ok((start + index).into()),
                (None, Value::List(_)) => fail!("{} is not in list", wanted.repr()?),
                (None, _) => fail!("tuple.index(x): x not in tuple"),
            }
        },
        _ => return None,
    })
}

pub(super) fn list_method(name: &str) -> Option<Body<List>> {
    Some(match name {
        "append" => |list, name, args| list.push(args.one(name)?).map(|()| Value::None),
        "extend" => |list, name, args| {
            args.one(name)?.to_vec()?.into_iter().try_for_each(|item| list.push(item))?;
            Ok(Value::None)
        },
        "insert" => |list, name, args| {
            let (([index, item], []), length) = (args.by_position(name)?, list.items().len());
            check_items(length + 1)?;
            list.items_mut().insert(clamp_index(index.to_index()?, length), item);
            Ok(Value::None)
        },
        "pop" => |list, name, args| {
            let (([], [index]), length) = (args.by_position(name)?, list.items().len());
            match index.index_or(-1)? {
                _ if length == 0 => fail!("pop from empty list"),
                index if !(-(length as i64)..length as i64).contains(&index) => {
                    fail!("pop index out of range")
                }
                index => Ok(list.items_mut().remove(clamp_index(index, length))),
            }
        },
        "remove" => |list, name, args| {
            let Some(index) = position(&list.items(), &args.one(name)?)? else {
                fail!("list.remove(x): x not in list");
            };
            list.items_mut().remove(index);
            Ok(Value::None)
        },
        "clear" => |list, name, args| args.none(name).map(|()| list.items_mut().clear()).map(none),
        "reverse" => {
            |list, name, args| args.none(name).map(|()| list.items_mut().reverse()).map(none)
        }
        "copy" => |list, name, args| args.none(name).map(|()| Value::list(list.to_vec())),
        _ => return None,
    })
}

fn none((): ()) -> Value {
    Value::None
}

/// `list.sort`, which alone may call back into the template.
pub(super) fn sort(session: &crate::Session, list: &List, args: Args) -> Result<Value> {
    if !args.positional.is_empty() {
        fail!("sort() takes no positional arguments");
    }
    let ([], [key, reverse]) = args.bind("sort", [], ["key", "reverse"])?;
    let key = key.given();
    let keyed = |item: Value| match &key {
        Some(key) => Ok((key.call(session, vec![item.clone()].into())?, item)),
        None => Ok((item.clone(), item)),
    };
    let pairs = list.to_vec().into_iter().map(keyed).collect::<Result<_>>()?;
    let sorted = sort_by_keys(pairs, reverse.index_or(0)? != 0)?;
    list.replace(sorted.into_iter().map(|(_, item)| item).collect());
    Ok(Value::None)
}

pub(super) fn dict_method(name: &str) -> Option<Body<Dict>> {
    Some(match name {
        "get" => |dict, name, args| {
            let ([key], [default]) = args.by_position(name)?;
            Ok(dict.get(&key)?.or(default).unwrap_or_default())
        },
        "keys" => |dict, name, args| view(dict, ViewOf::Keys, name, args),
        "values" => |dict, name, args| view(dict, ViewOf::Values, name, args),
        "items" => |dict, name, args| view(dict, ViewOf::Items, name, args),
        "update" => |dict, name, args| update(dict, name, args).map(none),
        "setdefault" => |dict, name, args| {
            let ([key], [default]) = args.by_position(name)?;
            let value = dict.get(&key)?.or(default).unwrap_or_default();
            dict.insert(key, value.clone()).map(|()| value)
        },
        "pop" => |dict, name, args| {
            let ([key], [default]) = args.by_position(name)?;
            let Some(value) = dict.remove(&key)?.or(default) else { fail!("{}", key.repr()?) };
            Ok(value)
        },
        "popitem" => |dict, name, args| {
            args.none(name)?;
            let Some((key, value)) = dict.entries_mut().pop() else {
                fail!("'popitem(): dictionary is empty'");
            };
            Ok(Value::tuple(vec![key.into_value(), value]))
        },
        "clear" => {
            |dict, name, args| args.none(name).map(|()| dict.entries_mut().clear()).map(none)
        }
        "copy" => |dict, name, args| {
            args.none(name)?;
            let copy = dict.emptied();
            copy.entries_mut().clone_from(&dict.entries());
            Ok(Value::Dict(copy))
        },
        "fromkeys" => |_, name, args| {
            let ([keys], [value]) = args.by_position(name)?;
            let (dict, value) = (Dict::default(), value.unwrap_or_default());
            keys.iterate()?.try_for_each(|key| dict.insert(key?, value.clone()))?;
            Ok(Value::Dict(dict))
        },
        _ => return None,
    })
}

fn view(dict: &Dict, of: ViewOf, name: &str, args: Args) -> Result<Value> {
    args.none(name).map(|()| Value::object(View { dict: dict.clone(), of }))
}

/// Adds what `dict(...)` or `dict.update(...)` was given.
pub(crate) fn update(dict: &Dict, name: &str, Args { positional, named }: Args) -> Result<()> {
    let ([], [source]) = Args::from(positional).by_position(name)?;
    match source {
        Some(source) if let Some(pairs) = source.defined()?.mapping_pairs()? => {
            pairs.into_iter().try_for_each(|(key, value)| dict.insert(key, value))?;
        }
        Some(source) => {
            for (index, pair) in source.to_vec()?.into_iter().enumerate() {
                if !pair.is_iterable() {
                    fail!(
                        "cannot convert dictionary update sequence element #{index} to a sequence"
                    );
                }
                match <[_; 2]>::try_from(pair.to_vec()?).map_err(|parts| parts.len()) {
                    Ok([key, value]) => dict.insert(key, value)?,
                    Err(length) => fail!(
                        "dictionary update sequence element #{index} has length {length}; 2 is required"
                    ),
                }
            }
        }
        None => {}
    }
    named.into_iter().for_each(|(key, value)| dict.insert_str(key, value));
    Ok(())
}
