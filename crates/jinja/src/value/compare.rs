//! Equality, order and membership.

use std::cmp::Ordering;

use saltire_value::{Value as Data, python};

use super::{Range, Value};
use crate::Result;
use crate::limits::Walk;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    In,
    NotIn,
}

impl Comparison {
    pub const BY_SYMBOL: [(&str, Self); 6] = [
        ("==", Self::Equal),
        ("!=", Self::NotEqual),
        ("<", Self::Less),
        ("<=", Self::LessOrEqual),
        (">", Self::Greater),
        (">=", Self::GreaterOrEqual),
    ];

    pub fn holds(self, left: &Value, right: &Value) -> Result<bool> {
        let accepts = match self {
            Self::Equal => return left.equals(right),
            Self::NotEqual => return Ok(!left.equals(right)?),
            Self::In => return right.contains(left),
            Self::NotIn => return Ok(!right.contains(left)?),
            Self::Less => Ordering::is_lt,
            Self::LessOrEqual => Ordering::is_le,
            Self::Greater => Ordering::is_gt,
            Self::GreaterOrEqual => Ordering::is_ge,
        };
        Ok(self.order(left, right, &mut Walk::default())?.is_some_and(accepts))
    }

    /// `None` if a NaN decides.
    fn order(self, left: &Value, right: &Value, walk: &mut Walk) -> Result<Option<Ordering>> {
        match (left.defined()?, right.defined()?) {
            (Value::Bytes(left), Value::Bytes(right)) => Ok(Some(left.cmp(right))),
            (Value::List(left), Value::List(right)) => {
                self.order_items(&left.items(), &right.items(), walk)
            }
            (Value::Tuple(left), Value::Tuple(right)) => self.order_items(left, right, walk),
            _ if let Some((left, right)) = left.as_str().zip(right.as_str()) => {
                Ok(Some(left.cmp(right)))
            }
            _ if let Some((left, right)) = number(left).zip(number(right)) => {
                Ok(python::compare(&left, &right))
            }
            _ => {
                let symbol = Self::BY_SYMBOL.iter().find(|(_, comparison)| *comparison == self);
                let symbol = symbol.map_or("", |(symbol, _)| symbol);
                let (left, right) = (left.type_name(), right.type_name());
                fail!("'{symbol}' not supported between instances of '{left}' and '{right}'")
            }
        }
    }

    fn order_items(
        self,
        left: &[Value],
        right: &[Value],
        walk: &mut Walk,
    ) -> Result<Option<Ordering>> {
        walk.enter(0, |walk| {
            for (left, right) in left.iter().zip(right) {
                if !same_or_equal(left, right, walk)? {
                    return self.order(left, right, walk);
                }
            }
            Ok(Some(left.len().cmp(&right.len())))
        })
    }
}

fn number(value: &Value) -> Option<Data> {
    match value {
        Value::Float(number) => Some(Data::Float(*number)),
        _ => value.as_int().map(Data::Int),
    }
}

fn same_or_equal(left: &Value, right: &Value, walk: &mut Walk) -> Result<bool> {
    let is_same = left.identity().is_some() && left.identity() == right.identity();
    Ok(is_same || equal(left, right, walk)?)
}

fn equal_items(left: &[Value], right: &[Value], walk: &mut Walk) -> Result<bool> {
    if left.len() != right.len() {
        return Ok(false);
    }
    walk.enter(left.len(), |walk| {
        all(left.iter().zip(right), |(left, right)| same_or_equal(left, right, walk))
    })
}

fn all<T>(items: impl IntoIterator<Item = T>, test: impl FnMut(T) -> Result<bool>) -> Result<bool> {
    items.into_iter().map(test).find(|outcome| !matches!(outcome, Ok(true))).unwrap_or(Ok(true))
}

fn equal(left: &Value, right: &Value, walk: &mut Walk) -> Result<bool> {
    let is_set = |value: &Value| matches!(value.type_name(), "set" | "dict_keys" | "dict_items");
    Ok(match (left.usable()?, right.usable()?) {
        (Value::None, Value::None) | (Value::Undefined(_), Value::Undefined(_)) => true,
        (Value::Str(left) | Value::Markup(left), Value::Str(right) | Value::Markup(right)) => {
            left == right
        }
        (Value::Bytes(left), Value::Bytes(right)) => left == right,
        (Value::List(left), Value::List(right)) => {
            equal_items(&left.items(), &right.items(), walk)?
        }
        (Value::Tuple(left), Value::Tuple(right)) => equal_items(left, right, walk)?,
        (Value::Dict(left), Value::Dict(right)) => {
            let (left, right) = (left.entries(), right.entries());
            left.len() == right.len()
                && walk.enter(left.len(), |walk| {
                    all(left.iter(), |(key, item)| {
                        right.get(key).map_or(Ok(false), |other| same_or_equal(item, other, walk))
                    })
                })?
        }
        _ if is_set(left) && is_set(right) => {
            let (left, right) = (left.to_vec()?, right.to_vec()?);
            left.len() == right.len()
                && all(&left, |item| {
                    let differs = |other| Ok(!same_or_equal(item, other, walk)?);
                    Ok(!all(&right, differs)?)
                })?
        }
        _ if left.as_object::<Range>().and(right.as_object::<Range>()).is_some() => {
            equal_items(&left.to_vec()?, &right.to_vec()?, walk)?
        }
        (Value::Object(_), Value::Object(_)) => left.identity() == right.identity(),
        _ => number(left)
            .zip(number(right))
            .is_some_and(|(left, right)| python::compare(&left, &right) == Some(Ordering::Equal)),
    })
}

impl Value {
    /// Python's `==`.
    pub fn equals(&self, other: &Self) -> Result<bool> {
        equal(self, other, &mut Walk::default())
    }

    /// Equality as a search of a list has it.
    pub(crate) fn matches(&self, other: &Self) -> Result<bool> {
        same_or_equal(self, other, &mut Walk::default())
    }

    /// Python's `item in self`.
    pub fn contains(&self, item: &Self) -> Result<bool> {
        let kind = item.type_name();
        match (self.usable()?, item) {
            (Self::Str(text) | Self::Markup(text), _) => match item.as_str() {
                Some(part) => Ok(text.contains(part)),
                None => fail!("'in <string>' requires string as left operand, not {kind}"),
            },
            (Self::Bytes(bytes), Self::Bytes(part)) => {
                Ok(part.is_empty() || bytes.windows(part.len()).any(|window| window == &**part))
            }
            (Self::Bytes(_), _) if item.as_int().is_none() => {
                fail!("a bytes-like object is required, not '{kind}'")
            }
            (Self::Bytes(_), Self::Int(..0 | 256..)) => fail!("byte must be in range(0, 256)"),
            (Self::Dict(dict), _) => Ok(dict.get(item)?.is_some()),
            (Self::Object(object), _) if let Some(found) = object.contains(item)? => Ok(found),
            _ if self.is_iterable() => Ok(!all(self.iterate()?, |own| Ok(!own?.matches(item)?))?),
            _ => fail!("argument of type '{}' is not iterable", self.type_name()),
        }
    }
}

/// Python's stable sort of `(key, item)` pairs. Rust's may panic when keys have no total order.
pub fn sort_by_keys(mut pairs: Vec<(Value, Value)>, reverse: bool) -> Result<Vec<(Value, Value)>> {
    if reverse {
        pairs.reverse();
    }
    let mut sorted = merge_sort(pairs)?;
    if reverse {
        sorted.reverse();
    }
    Ok(sorted)
}

fn merge_sort(mut pairs: Vec<(Value, Value)>) -> Result<Vec<(Value, Value)>> {
    let mut sorted: Vec<(Value, Value)> = Vec::with_capacity(pairs.len());
    // Short runs go by insertion, as in Python, so that a refusal names the types in its order.
    if pairs.len() < 64 {
        for pair in pairs {
            let (mut low, mut high) = (0, sorted.len());
            while low < high {
                let middle = low.midpoint(high);
                if Comparison::Less.holds(&pair.0, &sorted[middle].0)? {
                    high = middle;
                } else {
                    low = middle + 1;
                }
            }
            sorted.insert(low, pair);
        }
        return Ok(sorted);
    }
    let second_half = pairs.split_off(pairs.len() / 2);
    let mut left = merge_sort(pairs)?.into_iter().peekable();
    let mut right = merge_sort(second_half)?.into_iter().peekable();
    while let Some((first, second)) = left.peek().zip(right.peek()) {
        let next =
            if Comparison::Less.holds(&second.0, &first.0)? { &mut right } else { &mut left };
        sorted.extend(next.next());
    }
    sorted.extend(left.chain(right));
    Ok(sorted)
}
