//! JMESPath's functions.

use jmespath::ast::Ast;
use saltire_jinja::limits::Walk;
use saltire_jinja::{Operator, Result, Value, error, float_to_int, sort_by_keys};
use saltire_value::json::{self, Format};
use saltire_value::merge::equal_in_python;
use saltire_value::{Map, Value as Data};

use super::super::text::to_number;
use super::{each, search};

pub(super) fn call(name: &str, arguments: &[Ast], data: &Data, walk: &mut Walk) -> Result<Data> {
    let outcome = match (name, arguments) {
        ("map", [Ast::Expref { ast, .. }, list])
        | ("sort_by" | "min_by" | "max_by", [list, Ast::Expref { ast, .. }]) => {
            match search(list, data, walk)? {
                Data::List(items) if name == "map" => Some(Data::List(each(ast, &items, walk)?)),
                Data::List(items) => order(name, &items, &each(ast, &items, walk)?),
                _ => None,
            }
        }
        _ => {
            let values = arguments.iter().map(|argument| search(argument, data, walk));
            apply(name, &values.collect::<Result<Vec<_>>>()?)
        }
    };
    outcome.ok_or_else(|| error!("the query has no function {name}() that takes such arguments"))
}

fn apply(name: &str, arguments: &[Data]) -> Option<Data> {
    use Data::{Float, Int, List, Str};
    Some(match (name, arguments) {
        ("abs", [Int(number)]) => Int(number.checked_abs()?),
        ("abs", [Float(number)]) => Float(number.abs()),
        ("ceil" | "floor" | "to_number", [Int(number)]) => Int(*number),
        ("ceil", [Float(number)]) => Int(float_to_int(number.ceil()).ok()?),
        ("floor", [Float(number)]) => Int(float_to_int(number.floor()).ok()?),
        ("sum", [List(items)]) => sum(items)?,
        ("avg", [List(items)]) if items.is_empty() => Data::Null,
        ("avg", [List(items)]) => Float(sum(items)?.as_number()? / items.len() as f64),
        ("contains", [Str(text), Str(part)]) => text.contains(part).into(),
        ("contains", [List(items), item]) => {
            items.iter().any(|own| equal_in_python(own, item)).into()
        }
        ("starts_with", [Str(text), Str(part)]) => text.starts_with(part).into(),
        ("ends_with", [Str(text), Str(part)]) => text.ends_with(part).into(),
        ("join", [Str(glue), List(items)]) => {
            items.iter().map(Data::as_str).collect::<Option<Vec<_>>>()?.join(glue).into()
        }
        ("keys", [Data::Map(map)]) => map.keys().cloned().collect(),
        ("values", [Data::Map(map)]) => map.values().cloned().collect(),
        ("length", [Str(text)]) => Int(text.chars().count() as i128),
        ("length", [List(items)]) => Int(items.len() as i128),
        ("length", [Data::Map(map)]) => Int(map.len() as i128),
        ("sort" | "min" | "max", [List(items)]) => order(name, items, items)?,
        ("merge", [_, ..]) => {
            let maps =
                arguments.iter().map(|map| map.as_map().cloned()).collect::<Option<Vec<_>>>()?;
            Map::from_iter(maps.into_iter().flatten()).into()
        }
        ("not_null", [_, ..]) => {
            arguments.iter().find(|own| !own.is_null()).cloned().unwrap_or_default()
        }
        ("reverse", [Str(text)]) => Str(text.chars().rev().collect()),
        ("reverse", [List(items)]) => items.iter().rev().cloned().collect(),
        ("to_array", [same @ List(_)]) | ("to_string", [same @ Str(_)]) => same.clone(),
        ("to_array", [single]) => List(vec![single.clone()]),
        ("to_string", [data]) => {
            let tight =
                Format { ensure_ascii: true, separators: Some((",", ":")), ..Format::default() };
            json::dump_with(data, &tight).into()
        }
        ("to_number", [data @ (Str(_) | Float(_))]) => {
            let number = to_number(data.into()).ok()?.to_data().ok()?;
            if number.as_number().is_some() { number } else { Data::Null }
        }
        ("to_number", [_]) => Data::Null,
        ("type", [data]) => type_name(data).into(),
        _ => return None,
    })
}

fn type_name(data: &Data) -> &'static str {
    match data {
        Data::Null => "null",
        Data::Bool(_) => "boolean",
        Data::Int(_) | Data::Float(_) => "number",
        Data::Str(_) | Data::Bytes(_) => "string",
        Data::List(_) => "array",
        Data::Map(_) => "object",
    }
}

fn sum(items: &[Data]) -> Option<Data> {
    let add = |sum, item: &Data| item.as_number().and(Operator::Add.apply(&sum, &item.into()).ok());
    items.iter().try_fold(Value::Int(0), add)?.to_data().ok()
}

/// All the items by their keys, or the least or the greatest, as the function's name says.
fn order(function: &str, items: &[Data], keys: &[Data]) -> Option<Data> {
    if !keys.iter().all(|key| matches!(type_name(key), "number" | "string")) {
        return None;
    }
    let pairs = keys.iter().enumerate().map(|(at, key)| (Value::from(key), Value::from(at)));
    let pairs = sort_by_keys(pairs.collect(), function.starts_with("max")).ok()?;
    let mut sorted = pairs.iter().filter_map(|(_, at)| items.get(at.as_int()? as usize).cloned());
    Some(if function.starts_with("sort") {
        sorted.collect()
    } else {
        sorted.next().unwrap_or_default()
    })
}
