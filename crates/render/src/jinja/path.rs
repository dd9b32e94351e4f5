//! Following a path such as `a:b:0` through a template's values.

use saltire_jinja::{Result, Value};
use saltire_value::args::yamlify;

/// The very value at `path`: text with delimiters in it, a list of steps, or any other single key.
pub(super) fn traverse(data: &Value, path: &Value, delimiter: &str) -> Result<Option<Value>> {
    let steps = match (path.defined()?, path.as_str()) {
        (_, Some(text)) if !delimiter.is_empty() => {
            text.split(delimiter).map(Value::from).collect()
        }
        (Value::List(_) | Value::Tuple(_), _) => path.to_vec()?,
        _ => vec![path.clone()],
    };
    let mut found = data.defined()?.clone();
    for step in &steps {
        let Some(next) = child(&found, step)? else { return Ok(None) };
        found = next;
    }
    Ok(Some(found))
}

fn child(parent: &Value, step: &Value) -> Result<Option<Value>> {
    match parent {
        Value::Dict(dict) => Ok(dict.get(step)?.or_else(|| {
            // A key that is not there as text may be there as a number or a flag.
            dict.get(&Value::from(&yamlify(step.as_str()?))).ok()?
        })),
        Value::List(list) => {
            let index = step.as_int().or_else(|| step.as_str()?.trim().parse().ok());
            let (items, key) = (list.to_vec(), index.map_or(step.clone(), Value::Int));
            let embedded = items.iter().find_map(|item| match item {
                Value::Dict(dict) => dict.get(&key).ok()?,
                _ => None,
            });
            Ok(embedded.or_else(|| {
                let from_start = index? + if index? < 0 { items.len() as i128 } else { 0 };
                items.get(usize::try_from(from_start).ok()?).cloned()
            }))
        }
        _ => Ok(None),
    }
}
