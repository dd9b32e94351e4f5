//! A document in which every value knows its line, for tools that point at what was written.

use super::node::{self, Content, Node, Radix};
use super::{Error, construct};
use crate::Value;

#[derive(Clone, Debug)]
pub struct Located {
    pub line: usize,
    pub shape: Shape,
}

#[derive(Clone, Debug)]
pub enum Shape {
    Scalar(Value),
    List(Vec<Located>),
    /// A key may repeat.
    Map(Vec<(Located, Located)>),
}

/// Reads one document, if there is one. A scalar that its tag cannot read stays text.
pub fn load_located(text: &str) -> Result<Option<Located>, Error> {
    node::compose(text, Radix::Decimal)?.map(|root| Located::of(&root)).transpose()
}

impl Located {
    fn of(node: &Node) -> Result<Self, Error> {
        let shape = match &node.content {
            Content::Scalar(text) => {
                Shape::Scalar(construct::value(node).unwrap_or_else(|_| text.as_str().into()))
            }
            Content::Sequence(items) => {
                Shape::List(items.iter().map(|item| Self::of(item)).collect::<Result<_, _>>()?)
            }
            Content::Mapping(_) => {
                let entries = construct::entries(node)?.into_iter();
                let entries = entries.map(|(key, value)| Ok((Self::of(key)?, Self::of(value)?)));
                Shape::Map(entries.collect::<Result<_, Error>>()?)
            }
        };
        Ok(Self { line: node.place.line, shape })
    }

    /// Data that was all written on one line, or whose lines are not known.
    pub fn at(line: usize, value: &Value) -> Self {
        let at = |value| Self::at(line, value);
        let shape = match value {
            Value::List(items) => Shape::List(items.iter().map(at).collect()),
            Value::Map(map) => Shape::Map(map.iter().map(|(key, it)| (at(key), at(it))).collect()),
            scalar => Shape::Scalar(scalar.clone()),
        };
        Self { line, shape }
    }

    pub fn to_value(&self) -> Value {
        match &self.shape {
            Shape::Scalar(value) => value.clone(),
            Shape::List(items) => items.iter().map(Self::to_value).collect(),
            Shape::Map(entries) => Value::Map(
                entries.iter().map(|(key, it)| (key.to_value(), it.to_value())).collect(),
            ),
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        match &self.shape {
            Shape::Scalar(value) => value.as_str(),
            _ => None,
        }
    }

    /// Empty, unless it is a list.
    pub fn items(&self) -> &[Self] {
        if let Shape::List(items) = &self.shape { items } else { &[] }
    }

    /// Empty, unless it is a map.
    pub fn entries(&self) -> &[(Self, Self)] {
        if let Shape::Map(entries) = &self.shape { entries } else { &[] }
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.entries().iter().find(|(name, _)| name.as_str() == Some(key)).map(|(_, value)| value)
    }

    /// Replaces every line's number.
    pub fn renumber(&mut self, number: &impl Fn(usize) -> usize) {
        self.line = number(self.line);
        match &mut self.shape {
            Shape::Scalar(_) => {}
            Shape::List(items) => items.iter_mut().for_each(|item| item.renumber(number)),
            Shape::Map(entries) => {
                let halves = entries.iter_mut().flat_map(|(key, value)| [key, value]);
                halves.for_each(|half| half.renumber(number));
            }
        }
    }
}
