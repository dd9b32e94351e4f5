//! Nodes into values: tags, `<<` merges, and the refusal of a repeated key.

use std::collections::HashSet;

use super::Error;
use super::node::{Content, Node};
use super::scalar::{self, Tag};
use crate::{Map, Value, python};

type Entry<'a> = (&'a Node, &'a Node);

pub(super) fn value(node: &Node) -> Result<Value, Error> {
    match (&node.tag, &node.content) {
        (Tag::Unknown(name), _) => Err(no_constructor(node, name)),
        (Tag::Merge, _) => Err(no_constructor(node, "tag:yaml.org,2002:merge")),
        (Tag::Value, _) => Err(no_constructor(node, "tag:yaml.org,2002:value")),
        (Tag::Seq, Content::Sequence(items)) => items.iter().map(|item| value(item)).collect(),
        (Tag::Omap | Tag::Pairs, Content::Sequence(items)) => {
            items.iter().map(|item| pair(item)).collect()
        }
        (Tag::Seq | Tag::Pairs, _) => Err(node.unexpected("a sequence node")),
        (Tag::Map | Tag::Omap, _) => mapping(node).map(Value::Map),
        (Tag::Set, _) => Ok(mapping(node)?.into_iter().map(|(key, _)| key).collect()),
        (tag, Content::Scalar(text)) => {
            scalar::read(tag, text).map_err(|why| node.place.error(why))
        }
        _ => Err(node.unexpected("a scalar node")),
    }
}

pub(super) fn key_lines(node: &Node) -> Result<Vec<(Value, usize)>, Error> {
    let Content::Mapping(_) = node.content else { return Ok(Vec::new()) };
    entries(node)?.into_iter().map(|(name, _)| Ok((key(name)?, name.place.line))).collect()
}

fn no_constructor(node: &Node, tag: &str) -> Error {
    let tag = python::repr(&tag.into());
    node.place.error(format!("could not determine a constructor for the tag {tag}"))
}

fn pair(node: &Node) -> Result<Value, Error> {
    match &node.content {
        Content::Mapping(pair) if pair.len() == 2 => pair.iter().map(|half| value(half)).collect(),
        _ => Err(node.unexpected("a mapping of length 1")),
    }
}

fn mapping(node: &Node) -> Result<Map, Error> {
    let mut map = Map::new();
    let mut numbers = HashSet::new();
    for (key_node, value_node) in entries(node)? {
        let key = key(key_node)?;
        let repeats_a_number = whole_number(&key).is_some_and(|number| !numbers.insert(number));
        if repeats_a_number || map.contains_key(&key) {
            let cause = format!("found conflicting ID '{}'", python::str(&key));
            return Err(key_node.place.error(cause));
        }
        map.insert(key, value(value_node)?);
    }
    Ok(map)
}

fn key(node: &Node) -> Result<Value, Error> {
    match (&node.tag, node.text()) {
        (Tag::Value, Some(text)) => Ok(text.into()),
        (_, Some(_)) => value(node),
        (_, None) => Err(node.place.error("found unacceptable key: a list or a map")),
    }
}

/// To Python `1`, `1.0` and `true` are one key.
fn whole_number(key: &Value) -> Option<i128> {
    match *key {
        Value::Bool(flag) => Some(flag.into()),
        Value::Int(number) => Some(number),
        Value::Float(number) if number.fract() == 0.0 && number.abs() < i128::MAX as f64 => {
            Some(number as i128)
        }
        _ => None,
    }
}

/// A mapping's merged entries, then its own.
///
/// As in Salt, only its own keys override: a key that two merged maps share is a conflict.
pub(super) fn entries(node: &Node) -> Result<Vec<Entry<'_>>, Error> {
    let Content::Mapping(children) = &node.content else {
        return Err(node.unexpected("a mapping node"));
    };
    let (mut merged, mut own) = (Vec::new(), Vec::<Entry>::new());
    for [key, value] in children.as_chunks().0 {
        match (&key.tag, &value.content) {
            (Tag::Merge, Content::Mapping(_)) => merged.extend(entries(value)?),
            (Tag::Merge, Content::Sequence(sources)) => {
                for source in sources.iter().rev() {
                    merged.extend(entries(source)?);
                }
            }
            (Tag::Merge, Content::Scalar(_)) => {
                return Err(value.unexpected("a mapping or list of mappings for merging"));
            }
            _ => own.push((key, value)),
        }
    }
    if merged.is_empty() {
        return Ok(own);
    }
    let overridden: HashSet<_> = own.iter().map(|(key, _)| key.text()).collect();
    merged.retain(|(key, _)| !overridden.contains(&key.text()));
    merged.extend(own);
    Ok(merged)
}
