//! Python's values, as a template sees them.

mod access;
mod arithmetic;
mod compare;
mod containers;
mod convert;
mod iterables;
mod object;
mod print;

use std::any::Any;
use std::rc::Rc;

pub(crate) use access::{Slice, attribute_only};
pub use arithmetic::{Operator, float_to_int};
pub(crate) use compare::Comparison;
pub use compare::sort_by_keys;
pub(crate) use containers::Key;
pub use containers::{Dict, List, Tuple};
pub(crate) use iterables::{Range, View, ViewOf};
pub use object::{Items, Object};
pub(crate) use print::quoted;

use crate::{Error, ErrorKind, Result};

/// A clone is another reference: it shares its lists, dicts and objects with the original.
#[derive(Clone, Default)]
pub enum Value {
    #[default]
    None,
    Undefined(Rc<Undefined>),
    Bool(bool),
    Int(i128),
    Float(f64),
    Str(Rc<str>),
    /// Text that is safe in HTML. Plain text that is added to it gets escaped.
    Markup(Rc<str>),
    Bytes(Rc<[u8]>),
    List(List),
    Tuple(Tuple),
    Dict(Dict),
    Object(Rc<dyn Object>),
}

/// What a failed look-up yields.
pub struct Undefined {
    error: Error,
    /// Whether it also refuses to be printed, tested, compared and looped over.
    is_strict: bool,
}

impl Undefined {
    pub(crate) fn value(message: String, is_strict: bool) -> Value {
        let error = Error::new(ErrorKind::Undefined, message);
        Value::Undefined(Rc::new(Self { error, is_strict }))
    }
}

impl Value {
    pub fn object(object: impl Object) -> Self {
        Self::Object(Rc::new(object))
    }

    pub fn list(items: Vec<Self>) -> Self {
        Self::List(items.into())
    }

    pub fn tuple(items: Vec<Self>) -> Self {
        Self::Tuple(items.into())
    }

    /// Python's name for the type.
    pub fn type_name(&self) -> &'static str {
        let full = self.full_type_name();
        full.rsplit('.').next().unwrap_or(full)
    }

    fn full_type_name(&self) -> &'static str {
        match self {
            Self::None => "NoneType",
            Self::Undefined(undefined) if undefined.is_strict => "StrictUndefined",
            Self::Undefined(_) => "Undefined",
            Self::Bool(_) => "bool",
            Self::Int(_) => "int",
            Self::Float(_) => "float",
            Self::Str(_) => "str",
            Self::Markup(_) => "markupsafe.Markup",
            Self::Bytes(_) => "bytes",
            Self::List(_) => "list",
            Self::Tuple(tuple) => tuple.class,
            Self::Dict(dict) if dict.is_ordered() => "collections.OrderedDict",
            Self::Dict(_) => "dict",
            Self::Object(object) => object.type_name(),
        }
    }

    pub fn is_none(&self) -> bool {
        matches!(self, Self::None)
    }

    pub fn is_undefined(&self) -> bool {
        matches!(self, Self::Undefined(_))
    }

    pub(crate) fn is_markup(&self) -> bool {
        matches!(self, Self::Markup(_))
    }

    /// Fails if this is undefined.
    pub fn defined(&self) -> Result<&Self> {
        match self {
            Self::Undefined(undefined) => Err(undefined.error.clone()),
            _ => Ok(self),
        }
    }

    /// Fails if this is undefined, unless undefined values are allowed.
    pub fn usable(&self) -> Result<&Self> {
        match self {
            Self::Undefined(undefined) if undefined.is_strict => Err(undefined.error.clone()),
            _ => Ok(self),
        }
    }

    /// Python's `bool(value)`.
    pub fn is_true(&self) -> Result<bool> {
        Ok(match self.usable()? {
            Self::None | Self::Undefined(_) => false,
            Self::Bool(flag) => *flag,
            Self::Int(number) => *number != 0,
            Self::Float(number) => *number != 0.0,
            Self::Str(text) | Self::Markup(text) => !text.is_empty(),
            Self::Object(object) => object.length()? != Some(0),
            _ => self.length()? != 0,
        })
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Str(text) | Self::Markup(text) => Some(text),
            _ => None,
        }
    }

    /// The value of an integer or of a boolean.
    pub fn as_int(&self) -> Option<i128> {
        match *self {
            Self::Bool(flag) => Some(flag.into()),
            Self::Int(number) => Some(number),
            _ => None,
        }
    }

    /// The value of any number.
    pub fn as_float(&self) -> Option<f64> {
        match *self {
            Self::Float(number) => Some(number),
            _ => self.as_int().map(|number| number as f64),
        }
    }

    pub fn as_object<T: Object>(&self) -> Option<&T> {
        match self {
            Self::Object(object) => (&**object as &dyn Any).downcast_ref(),
            _ => None,
        }
    }

    pub(crate) fn to_int(&self) -> Result<i128> {
        let refusal =
            || error!("'{}' object cannot be interpreted as an integer", self.type_name());
        self.as_int().ok_or_else(refusal)
    }

    /// An integer that counts or points at something.
    pub fn to_index(&self) -> Result<i64> {
        let refusal = |_| error!("Python int too large to convert to C ssize_t");
        self.to_int()?.try_into().map_err(refusal)
    }

    /// `text`, as markup if this is.
    pub(crate) fn like(&self, text: impl Into<Rc<str>>) -> Self {
        if self.is_markup() { Self::Markup(text.into()) } else { Self::Str(text.into()) }
    }
}
