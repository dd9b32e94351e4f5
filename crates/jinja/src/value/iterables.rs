//! Iteration, and the built-in objects that exist for it.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use super::access::position;
use super::{Dict, Items, Object, Value};
use crate::limits::{Deep, check_items, integer_overflow};
use crate::{ErrorKind, Result};

impl Value {
    /// Python's `len(value)`.
    pub fn length(&self) -> Result<usize> {
        Ok(match self.usable()? {
            Self::Undefined(_) => 0,
            Self::Str(text) | Self::Markup(text) => text.chars().count(),
            Self::Bytes(bytes) => bytes.len(),
            Self::List(list) => list.items().len(),
            Self::Tuple(items) => items.len(),
            Self::Dict(dict) => dict.entries().len(),
            Self::Object(object) if let Some(length) = object.length()? => length,
            _ => fail!("object of type '{}' has no len()", self.type_name()),
        })
    }

    pub fn is_iterable(&self) -> bool {
        match self {
            Self::None | Self::Bool(_) | Self::Int(_) | Self::Float(_) => false,
            Self::Object(object) => object.clone().iterate().is_some(),
            _ => true,
        }
    }

    pub fn is_mapping(&self) -> bool {
        matches!(self, Self::Dict(_)) || matches!(self, Self::Object(object) if object.is_mapping())
    }

    /// Python's `iter(value)`, which sees changes made to a list on the way.
    pub fn iterate(&self) -> Result<Items> {
        fn indexed(get: impl Fn(usize) -> Option<Value> + 'static) -> Items {
            Box::new((0..).map_while(get).map(Ok))
        }
        Ok(match self.usable()?.clone() {
            Self::Undefined(_) => Box::new(std::iter::empty()),
            Self::Str(text) | Self::Markup(text) => {
                let mut at = 0;
                Box::new(std::iter::from_fn(move || {
                    let start = at;
                    at += text[at..].chars().next()?.len_utf8();
                    Some(Ok(text[start..at].into()))
                }))
            }
            Self::Bytes(bytes) => indexed(move |at| Some(Self::Int((*bytes.get(at)?).into()))),
            Self::List(list) => indexed(move |at| list.items().get(at).cloned()),
            Self::Tuple(items) => indexed(move |at| items.get(at).cloned()),
            Self::Dict(dict) => View { dict, of: ViewOf::Keys }.items(),
            Self::Object(object) if let Some(items) = object.clone().iterate() => items,
            _ => fail!("'{}' object is not iterable", self.type_name()),
        })
    }

    /// Python's `list(value)`.
    pub fn to_vec(&self) -> Result<Vec<Self>> {
        let counted = |(index, item)| check_items(index + 1).and(item);
        self.iterate()?.enumerate().map(counted).collect()
    }

    /// The keys and values, if this is a mapping.
    pub fn mapping_pairs(&self) -> Result<Option<Vec<(Self, Self)>>> {
        match self {
            Self::Dict(dict) => Ok(Some(dict.pairs())),
            Self::Object(object) if object.is_mapping() => {
                let pair =
                    |key: Self| object.item(&key).map(|item| (key, item.unwrap_or_default()));
                self.to_vec()?.into_iter().map(pair).collect::<Result<_>>().map(Some)
            }
            _ => Ok(None),
        }
    }

    /// The items, for an assignment to `count` names.
    pub(crate) fn unpack(&self, count: usize) -> Result<Vec<Self>> {
        if !self.is_iterable() {
            fail!("cannot unpack non-iterable {} object", self.type_name());
        }
        let items: Vec<_> = self.iterate()?.take(count + 1).collect::<Result<_>>()?;
        match items.len() {
            got if got < count => {
                fail!("not enough values to unpack (expected {count}, got {got})")
            }
            got if got > count => fail!("too many values to unpack (expected {count})"),
            _ => Ok(items),
        }
    }

    /// A Python generator: true even when empty, without a length, and good for one pass.
    ///
    /// `produce` runs at once. If it fails, the error comes after the items that it had made.
    pub fn generator(produce: impl FnOnce(&mut Vec<Self>) -> Result<()>) -> Result<Self> {
        Self::iterator("generator", produce)
    }

    /// [`Self::generator`] for an iterator of another class.
    pub fn iterator(
        kind: &'static str,
        produce: impl FnOnce(&mut Vec<Self>) -> Result<()>,
    ) -> Result<Self> {
        let mut items = Vec::new();
        let failure = match produce(&mut items).and(check_items(items.len())) {
            Err(error) if error.kind() == ErrorKind::Limit => return Err(error),
            outcome => outcome.err(),
        };
        let rest = items.into_iter().map(Ok).chain(failure.map(Err)).collect();
        Ok(Self::object(Generator { kind, rest: Deep(RefCell::new(rest)) }))
    }
}

struct Generator {
    kind: &'static str,
    rest: Deep<RefCell<VecDeque<Result<Value>>>>,
}

impl Object for Generator {
    fn type_name(&self) -> &'static str {
        self.kind
    }

    fn iterate(self: Rc<Self>) -> Option<Items> {
        Some(Box::new(std::iter::from_fn(move || self.rest.borrow_mut().pop_front())))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ViewOf {
    Keys,
    Values,
    Items,
}

/// What `dict.keys()` and its kin return.
pub(crate) struct View {
    pub dict: Dict,
    pub of: ViewOf,
}

impl View {
    fn items(&self) -> Items {
        let (dict, of) = (self.dict.clone(), self.of);
        let length = dict.entries().len();
        Box::new((0..=length).map_while(move |index| {
            let entries = dict.entries();
            if entries.len() != length {
                return Some(Err(error!("dictionary changed size during iteration")));
            }
            let (key, value) = entries.get_index(index)?;
            Some(Ok(match of {
                ViewOf::Keys => key.0.clone(),
                ViewOf::Values => value.clone(),
                ViewOf::Items => Value::tuple(vec![key.0.clone(), value.clone()]),
            }))
        }))
    }
}

impl Object for View {
    fn type_name(&self) -> &'static str {
        match self.of {
            ViewOf::Keys => "dict_keys",
            ViewOf::Values => "dict_values",
            ViewOf::Items => "dict_items",
        }
    }

    fn iterate(self: Rc<Self>) -> Option<Items> {
        Some(self.items())
    }

    fn length(&self) -> Result<Option<usize>> {
        Ok(Some(self.dict.entries().len()))
    }

    fn contains(&self, item: &Value) -> Result<Option<bool>> {
        (self.of == ViewOf::Keys).then(|| Ok(self.dict.get(item)?.is_some())).transpose()
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Range {
    pub start: i128,
    pub stop: i128,
    /// Never zero.
    pub step: i128,
}

impl Range {
    pub fn len(&self) -> usize {
        if (self.start < self.stop) != (self.step > 0) {
            return 0;
        }
        let count = self.stop.abs_diff(self.start).div_ceil(self.step.unsigned_abs());
        count.try_into().unwrap_or(usize::MAX)
    }

    /// The product may wrap, but the sum lies between the ends.
    fn at(&self, index: usize) -> i128 {
        self.start.wrapping_add(self.step.wrapping_mul(index as i128))
    }

    pub(super) fn numbers(self) -> impl Iterator<Item = i128> {
        (0..self.len()).map(move |index| self.at(index))
    }

    /// Its numbers at the given indices.
    pub(super) fn select(&self, indices: &Self) -> Result<Self> {
        let at = |index: i128| self.start.checked_add(index.checked_mul(self.step)?);
        let step = self.step.checked_mul(indices.step);
        let parts = at(indices.start).zip(at(indices.stop)).zip(step);
        parts.map(|((start, stop), step)| Self { start, stop, step }).ok_or_else(integer_overflow)
    }
}

impl Object for Range {
    fn type_name(&self) -> &'static str {
        "range"
    }

    fn attribute(self: Rc<Self>, name: &str) -> Result<Option<Value>> {
        Ok(match name {
            "start" => Some(Value::Int(self.start)),
            "stop" => Some(Value::Int(self.stop)),
            "step" => Some(Value::Int(self.step)),
            _ => None,
        })
    }

    fn item(&self, key: &Value) -> Result<Option<Value>> {
        Ok(position(key, self.len()).map(|index| Value::Int(self.at(index))))
    }

    fn iterate(self: Rc<Self>) -> Option<Items> {
        Some(Box::new(self.numbers().map(|number| Ok(Value::Int(number)))))
    }

    fn length(&self) -> Result<Option<usize>> {
        Ok(Some(self.len()))
    }

    fn repr(&self) -> Result<String> {
        Ok(match self {
            Self { start, stop, step: 1 } => format!("range({start}, {stop})"),
            Self { start, stop, step } => format!("range({start}, {stop}, {step})"),
        })
    }
}
