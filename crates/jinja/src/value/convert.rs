//! Between a template's values and Rust's or Salt's.

use std::collections::HashMap;

use saltire_value::{Map, Value as Data};

use super::{Dict, Key, Value};
use crate::Result;
use crate::limits::{Walk, check_text, with_stack};

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Bool(flag)
    }
}

impl From<usize> for Value {
    fn from(number: usize) -> Self {
        Self::Int(number as i128)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Str(text.into())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Str(text.into())
    }
}

/// A deep copy. Make it once and clone the result, so that all templates see each other's changes.
impl From<&Data> for Value {
    fn from(data: &Data) -> Self {
        match data {
            Data::Null => Self::None,
            Data::Bool(flag) => Self::Bool(*flag),
            Data::Int(number) => Self::Int(*number),
            Data::Float(number) => Self::Float(*number),
            Data::Str(text) => text.as_str().into(),
            Data::Bytes(bytes) => Self::Bytes(bytes.as_slice().into()),
            Data::List(items) => with_stack(|| Self::list(items.iter().map(Self::from).collect())),
            Data::Map(map) => Self::Dict(with_stack(|| map.into())),
        }
    }
}

impl From<&Map> for Dict {
    fn from(map: &Map) -> Self {
        let dict = Self::default();
        dict.entries_mut().extend(map.iter().map(|(key, value)| (Key(frozen(key)), value.into())));
        dict
    }
}

/// A key that is a container becomes a tuple, which cannot change.
fn frozen(key: &Data) -> Value {
    match key {
        Data::List(items) => Value::tuple(items.iter().map(frozen).collect()),
        Data::Map(map) => {
            let pair = |(key, value)| Value::tuple(vec![frozen(key), frozen(value)]);
            Value::tuple(map.iter().map(pair).collect())
        }
        scalar => scalar.into(),
    }
}

impl Value {
    /// A deep copy in which every dict is [`Dict::ordered`].
    pub fn ordered(data: &Data) -> Self {
        with_stack(|| match data {
            Data::List(items) => Self::list(items.iter().map(Self::ordered).collect()),
            Data::Map(map) => {
                let entries = map.iter().map(|(key, item)| (Key(frozen(key)), Self::ordered(item)));
                let dict = Dict::ordered();
                dict.entries_mut().extend(entries);
                Self::Dict(dict)
            }
            scalar => scalar.into(),
        })
    }

    /// Python's `copy.deepcopy`: what is held twice is copied once.
    pub fn deep_copy(&self) -> Result<Self> {
        deep_copy(self, &mut HashMap::new(), &mut Walk::default())
    }

    /// A deep copy as Salt's data, in which tuples, ranges and generators are lists.
    ///
    /// Fails on a value that holds itself, an undefined value, or an object that is not data.
    pub fn to_data(&self) -> Result<Data> {
        Copier::default().copy(self, &mut Walk::default())
    }
}

fn deep_copy(value: &Value, known: &mut HashMap<usize, Value>, walk: &mut Walk) -> Result<Value> {
    let Some(identity) = value.identity() else { return Ok(value.clone()) };
    if let Some(copy) = known.get(&identity) {
        return Ok(copy.clone());
    }
    let copy = match value {
        Value::Dict(dict) => walk.enter(value.length()?, |walk| {
            let copy = dict.emptied();
            for (key, item) in dict.pairs() {
                copy.insert(key, deep_copy(&item, known, walk)?)?;
            }
            Ok(Value::Dict(copy))
        })?,
        Value::List(_) | Value::Tuple(_) => {
            let items = walk.enter(value.length()?, |walk| {
                value.to_vec()?.iter().map(|item| deep_copy(item, known, walk)).collect()
            })?;
            if matches!(value, Value::List(_)) { Value::list(items) } else { Value::tuple(items) }
        }
        _ => value.clone(),
    };
    known.insert(identity, copy.clone());
    Ok(copy)
}

#[derive(Default)]
struct Copier {
    open: Vec<Option<usize>>,
    /// One string can be held many times, and each is copied.
    bytes: usize,
}

impl Copier {
    fn copy(&mut self, value: &Value, walk: &mut Walk) -> Result<Data> {
        Ok(match value.defined()? {
            Value::None => Data::Null,
            Value::Bool(flag) => Data::Bool(*flag),
            Value::Int(number) => Data::Int(*number),
            Value::Float(number) => Data::Float(*number),
            Value::Str(text) | Value::Markup(text) => {
                self.count(text.len())?;
                Data::Str(text.to_string())
            }
            Value::Bytes(bytes) => {
                self.count(bytes.len())?;
                Data::Bytes(bytes.to_vec())
            }
            _ if self.open.contains(&value.identity()) => fail!("Circular reference detected"),
            _ => {
                self.open.push(value.identity());
                let copy = self.container(value, walk)?;
                self.open.pop();
                copy
            }
        })
    }

    fn count(&mut self, bytes: usize) -> Result<()> {
        self.bytes += bytes;
        check_text(self.bytes)
    }

    fn container(&mut self, value: &Value, walk: &mut Walk) -> Result<Data> {
        if let Some(pairs) = value.mapping_pairs()? {
            return walk.enter(pairs.len(), |walk| {
                let copy = |(key, item): &_| Ok((self.copy(key, walk)?, self.copy(item, walk)?));
                pairs.iter().map(copy).collect::<Result<Map>>().map(Data::Map)
            });
        }
        if !value.is_iterable() {
            fail!("an object of type '{}' cannot be used as data", value.type_name());
        }
        let items = value.to_vec()?;
        walk.enter(items.len(), |walk| {
            items.iter().map(|item| self.copy(item, walk)).collect::<Result<_>>().map(Data::List)
        })
    }
}
