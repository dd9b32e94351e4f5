//! What the writer is given: data, and what only Python's objects can add to it.

use std::borrow::Cow;

use crate::{Value, python};

pub enum Outline<'a> {
    /// Never a list or a map.
    Scalar(Cow<'a, Value>),
    /// What Salt has no way to write, and so writes as `NULL`.
    Unknown,
    List(Vec<Self>),
    Map(Vec<(Self, Self)>),
    /// A list or a map that an anchor or a tag comes before.
    Marked(String, Box<Self>),
    Alias(String),
}

impl<'a> Outline<'a> {
    pub(super) fn of(value: &'a Value, keep_order: bool) -> Self {
        let of = |value| Self::of(value, keep_order);
        match value {
            Value::List(items) => Self::List(items.iter().map(of).collect()),
            Value::Map(map) => {
                let sorted = if keep_order { None } else { python::sorted_entries(map) };
                let entries = sorted.unwrap_or_else(|| map.iter().collect());
                Self::Map(entries.into_iter().map(|(key, item)| (of(key), of(item))).collect())
            }
            scalar => Self::Scalar(Cow::Borrowed(scalar)),
        }
    }

    /// Whether it is a scalar that any style suits, as bytes are not.
    pub(super) fn is_leaf(&self) -> bool {
        match self {
            Self::Scalar(value) => !matches!(**value, Value::Bytes(_)),
            other => matches!(other, Self::Unknown),
        }
    }
}
