//! Attributes, items and slices, as Jinja2's sandbox looks them up.

use std::rc::Rc;

use super::{Range, Undefined, Value, quoted};
use crate::{Result, Session, python};

/// Attributes that every Python object has, and that the sandbox hides.
const INTERNALS: [&str; 8] =
    ["__class__", "__doc__", "__init__", "__eq__", "__hash__", "__str__", "__repr__", "__reduce__"];

impl Value {
    /// `value.name`: the attribute, or else the item, or else an undefined value.
    pub fn attribute(&self, session: &Session, name: &str) -> Result<Self> {
        let found = match (attribute_only(session, self, name)?, self) {
            (None, Self::Dict(dict)) => dict.get_str(name),
            (None, Self::Object(object)) => object.item(&name.into())?,
            (found, _) => found,
        };
        found.map_or_else(|| self.lacks(session, &name.into()), Ok)
    }

    /// `value[key]`: the item, or else the attribute, or else an undefined value.
    pub fn item(&self, session: &Session, key: &Self) -> Result<Self> {
        let found = match (self.item_only(key)?, key.as_str()) {
            (None, Some(name)) => attribute_only(session, self, name)?,
            (found, _) => found,
        };
        found.map_or_else(|| self.lacks(session, key), Ok)
    }

    fn item_only(&self, key: &Self) -> Result<Option<Self>> {
        Ok(match self.defined()? {
            Self::Dict(dict) => match dict.get(key) {
                Err(error) if error.kind() == crate::ErrorKind::Python => None,
                found => found?,
            },
            Self::List(list) => {
                let items = list.items();
                position(key, items.len()).map(|index| items[index].clone())
            }
            Self::Tuple(items) => position(key, items.len()).map(|index| items[index].clone()),
            Self::Bytes(bytes) => position(key, bytes.len()).map(|at| Self::Int(bytes[at].into())),
            Self::Str(text) | Self::Markup(text) => position(key, text.chars().count())
                .and_then(|index| text.chars().nth(index))
                .map(|character| self.like(character.to_string())),
            Self::Object(object) => object.item(key)?,
            _ => None,
        })
    }

    pub(crate) fn lacks(&self, session: &Session, key: &Self) -> Result<Self> {
        let owner = match self {
            Self::None => "None".to_owned(),
            _ => format!("{} object", self.full_type_name()),
        };
        Ok(session.undefined(match key.as_str() {
            Some(_) => format!("'{owner}' has no attribute {}", key.repr()?),
            None => format!("{owner} has no element {}", key.repr()?),
        }))
    }

    pub(crate) fn slice(&self, slice: &Slice) -> Result<Self> {
        fn pick<T: Clone, C: FromIterator<T>>(items: &[T], slice: &Slice) -> Result<C> {
            let indices = slice.within(items.len())?.numbers();
            Ok(indices.filter_map(|index| items.get(index as usize).cloned()).collect())
        }
        Ok(match self.defined()? {
            Self::List(list) => Self::list(pick(&list.items(), slice)?),
            Self::Tuple(items) => Self::tuple(pick(items, slice)?),
            Self::Bytes(bytes) => Self::Bytes(pick(bytes, slice)?),
            Self::Str(text) | Self::Markup(text) => {
                self.like(pick::<_, String>(&Vec::from_iter(text.chars()), slice)?)
            }
            Self::Dict(_) => fail!("unhashable type: 'slice'"),
            _ if let Some(range) = self.as_object::<Range>() => {
                Self::object(range.select(&slice.within(range.len())?)?)
            }
            _ => fail!("'{}' object is not subscriptable", self.type_name()),
        })
    }
}

/// Python's `getattr`, but for what the sandbox hides.
pub(crate) fn attribute_only(
    session: &Session,
    value: &Value,
    name: &str,
) -> Result<Option<Value>> {
    let found = match value.defined()? {
        _ if INTERNALS.contains(&name) => Some(Value::None),
        Value::Object(object) => object.clone().attribute(name)?,
        _ => python::attribute(value, name),
    };
    if found.is_some() && name.starts_with('_') {
        let (name, kind) = (quoted(name), value.type_name());
        let error = error!(Runtime, "access to attribute {name} of '{kind}' object is unsafe.");
        let is_strict = !session.options.allow_undefined;
        return Ok(Some(Value::Undefined(Rc::new(Undefined { error, is_strict }))));
    }
    Ok(found)
}

/// Where an index points, which may count from the end.
pub(super) fn position(index: &Value, length: usize) -> Option<usize> {
    let index = index.as_int()?;
    let from_start = if index < 0 { index + length as i128 } else { index };
    usize::try_from(from_start).ok().filter(|index| *index < length)
}

/// `[start:stop:step]`, with `None` for a part that is left out.
pub(crate) struct Slice(pub [Value; 3]);

impl Slice {
    pub fn bound(part: &Value) -> Result<Option<i128>> {
        match part.as_int() {
            Some(number) => Ok(Some(number.clamp(i64::MIN.into(), i64::MAX.into()))),
            None if part.is_none() => Ok(None),
            None => fail!("slice indices must be integers or None or have an __index__ method"),
        }
    }

    /// The indices that it picks from a sequence of that length.
    fn within(&self, length: usize) -> Result<Range> {
        let [start, stop, step] = &self.0;
        let (length, step) = (length as i128, Self::bound(step)?.unwrap_or(1));
        if step == 0 {
            fail!("slice step cannot be zero");
        }
        let (low, high) = if step > 0 { (0, length) } else { (-1, length - 1) };
        let place = |index: i128| if index < 0 { index + length } else { index }.clamp(low, high);
        let (first, last) = if step > 0 { (low, high) } else { (high, low) };
        let (start, stop) = (Self::bound(start)?, Self::bound(stop)?);
        Ok(Range { start: start.map_or(first, place), stop: stop.map_or(last, place), step })
    }
}
