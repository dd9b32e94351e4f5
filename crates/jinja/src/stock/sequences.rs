//! Filters that take a sequence as a whole, and `default`.

use rand::seq::IndexedRandom;

use super::Filters;
use crate::args::Optional;
use crate::limits::check_items;
use crate::value::{Slice, View};
use crate::{Args, Result, Session, Value};

pub(super) const FILTERS: Filters = &[
    ("batch", batch),
    ("count", length),
    ("d", default),
    ("default", default),
    ("first", first),
    ("items", items),
    ("last", last),
    ("length", length),
    ("list", |_, value, args| args.none("list").and_then(|()| value.to_vec()).map(Value::list)),
    ("random", random),
    ("reverse", reverse),
    ("slice", slice),
];

fn default(_: &Session, value: Value, args: Args) -> Result<Value> {
    let ([], [default, boolean]) = args.bind("default", [], ["default_value", "boolean"])?;
    let is_lacking = value.is_undefined() || boolean.flag_or(false)? && !value.is_true()?;
    Ok(if is_lacking { default.unwrap_or_else(|| "".into()) } else { value })
}

fn length(_: &Session, value: Value, args: Args) -> Result<Value> {
    args.none("length")?;
    value.length().map(Value::from)
}

fn or_undefined(session: &Session, item: Option<Value>, which: &str) -> Value {
    item.unwrap_or_else(|| session.undefined(format!("No {which} item, sequence was empty.")))
}

fn first(session: &Session, value: Value, args: Args) -> Result<Value> {
    args.none("first")?;
    Ok(or_undefined(session, value.iterate()?.next().transpose()?, "first"))
}

fn is_reversible(value: &Value) -> Result<bool> {
    Ok(value.usable()?.is_iterable() && value.length().is_ok())
}

fn last(session: &Session, value: Value, args: Args) -> Result<Value> {
    args.none("last")?;
    if !is_reversible(&value)? {
        fail!("'{}' object is not reversible", value.type_name());
    }
    let last = value.iterate()?.last().transpose()?;
    let as_markup =
        |item: Value| if value.is_markup() { item.to_text().map(Value::Markup) } else { Ok(item) };
    Ok(or_undefined(session, last.map(as_markup).transpose()?, "last"))
}

fn random(session: &Session, value: Value, args: Args) -> Result<Value> {
    args.none("random")?;
    value.length()?;
    Ok(or_undefined(session, value.to_vec()?.choose(&mut rand::rng()).cloned(), "random"))
}

fn reverse(_: &Session, value: Value, args: Args) -> Result<Value> {
    args.none("reverse")?;
    if value.as_str().is_some() {
        return value.slice(&Slice([Value::None, Value::None, Value::Int(-1)]));
    }
    if !value.is_iterable() {
        fail!(Runtime, "argument must be iterable");
    }
    let mut items = value.to_vec()?;
    items.reverse();
    let kind = match (&value, value.type_name()) {
        _ if !is_reversible(&value)? => return Ok(Value::list(items)),
        (Value::List(_), _) => "list_reverseiterator",
        (_, "dict" | "dict_keys") => "dict_reversekeyiterator",
        (_, "dict_values") => "dict_reversevalueiterator",
        _ if value.as_object::<View>().is_some() => "dict_reverseitemiterator",
        (_, "range") => "range_iterator",
        _ => "reversed",
    };
    Value::iterator(kind, |out| {
        *out = items;
        Ok(())
    })
}

fn items(_: &Session, value: Value, args: Args) -> Result<Value> {
    args.none("items")?;
    Value::generator(|out| {
        match value.mapping_pairs()? {
            Some(pairs) => {
                out.extend(pairs.into_iter().map(|(key, item)| Value::tuple(vec![key, item])))
            }
            None if value.is_undefined() => {}
            None => fail!("Can only get item pairs from a mapping."),
        }
        Ok(())
    })
}

fn batch(_: &Session, value: Value, args: Args) -> Result<Value> {
    let ([size], [filler]) = args.bind("batch", ["linecount"], ["fill_with"])?;
    Value::generator(|out| {
        let mut row = Vec::new();
        for item in value.to_vec()? {
            if size.equals(&row.len().into())? {
                out.push(Value::list(std::mem::take(&mut row)));
            }
            row.push(item);
        }
        if let Some(filler) = filler.given().filter(|_| !row.is_empty()) {
            let size = usize::try_from(size.to_index()?).unwrap_or(0).max(row.len());
            check_items(size)?;
            row.resize(size, filler);
        }
        out.extend((!row.is_empty()).then(|| Value::list(row)));
        Ok(())
    })
}

fn slice(_: &Session, value: Value, args: Args) -> Result<Value> {
    let ([count], [filler]) = args.bind("slice", ["slices"], ["fill_with"])?;
    Value::generator(|out| {
        let (mut items, filler) = (value.to_vec()?.into_iter(), filler.given());
        let count = match usize::try_from(count.to_index()?) {
            Ok(0) => fail!("integer division or modulo by zero"),
            Ok(count) => check_items(count).map(|()| count)?,
            Err(_) => return Ok(()),
        };
        let (size, longer) = (items.len() / count, items.len() % count);
        out.extend((0..count).map(|index| {
            let own = items.by_ref().take(size + usize::from(index < longer));
            Value::list(own.chain(filler.clone().filter(|_| index >= longer)).collect())
        }));
        Ok(())
    })
}
