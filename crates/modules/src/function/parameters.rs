//! The types that can stand in a function's list of parameters.

use std::marker::PhantomData;

use saltire_value::{Map, Value, python};

use super::{Bound, FromArgument};
use crate::error::warn_unused;
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParameterKind {
    Named,
    Args,
    Kwargs,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: &'static str,
    pub kind: ParameterKind,
    pub default: Option<Value>,
}

/// A type that stands for one parameter, or for several in a row.
pub trait Parameters: Sized {
    fn describe(name: &'static str, default: Option<Value>) -> Vec<Parameter>;
    fn extract(name: &'static str, bound: &mut Bound) -> Result<Self>;
}

fn convert<T: FromArgument>(name: &str, value: Value) -> Result<T> {
    let found = value.type_name();
    T::from_argument(value)
        .map_err(|expected| Error::Invocation(format!("'{name}' must be {expected}, not {found}")))
}

impl<T: FromArgument> Parameters for T {
    fn describe(name: &'static str, default: Option<Value>) -> Vec<Parameter> {
        let default = default.or(T::OPTIONAL.then_some(Value::Null));
        vec![Parameter { name, kind: ParameterKind::Named, default }]
    }

    fn extract(name: &'static str, bound: &mut Bound) -> Result<Self> {
        convert(name, bound.take())
    }
}

/// The positional arguments that no other parameter took.
pub struct Args(pub Vec<Value>);

impl Parameters for Args {
    fn describe(name: &'static str, default: Option<Value>) -> Vec<Parameter> {
        vec![Parameter { name, kind: ParameterKind::Args, default }]
    }

    fn extract(_name: &'static str, bound: &mut Bound) -> Result<Self> {
        Ok(Self(match bound.take() {
            Value::List(items) => items,
            _ => Vec::new(),
        }))
    }
}

/// The keyword arguments that no other parameter took.
pub struct Kwargs(pub Map);

impl Kwargs {
    /// Takes one out. If it is not there, it reads as `None`.
    pub fn take<T: FromArgument>(&mut self, name: &str) -> Result<T> {
        convert(name, self.0.remove(name).unwrap_or_default())
    }

    /// Adds one, unless it is `None`.
    #[must_use]
    pub fn with(mut self, name: &str, value: Option<impl Into<Value>>) -> Self {
        self.0.extend(value.map(|value| (name.into(), value.into())));
        self
    }

    /// Takes a flag out.
    pub fn flag(&mut self, name: &str, default: bool) -> bool {
        self.0.remove(name).map_or(default, |value| value.is_truthy())
    }

    /// Takes out those that Saltire cannot honour, and fails if one of them says anything.
    pub fn refuse(&mut self, names: &str) -> Result<()> {
        let given = names.split_whitespace().find(|name| self.flag(name, false));
        given.map_or(Ok(()), |name| Err(Error::unsupported(name)))
    }

    /// Warns of those that are left and say anything, other than Salt's own `__` keywords.
    pub fn warn_unused(self) {
        let given = self.0.iter().filter(|(_, value)| value.is_truthy());
        let names = given.map(|(name, _)| python::str(name));
        names.filter(|name| !name.starts_with("__")).for_each(|name| warn_unused(&name));
    }
}

impl Parameters for Kwargs {
    fn describe(name: &'static str, default: Option<Value>) -> Vec<Parameter> {
        vec![Parameter { name, kind: ParameterKind::Kwargs, default }]
    }

    fn extract(_name: &'static str, bound: &mut Bound) -> Result<Self> {
        Ok(Self(bound.take().into_map().unwrap_or_default()))
    }
}

/// The names and defaults of a run of optional parameters.
pub trait Signature {
    /// In order, with spaces between them.
    const NAMES: &str;

    /// Whether `**kwargs` follows them.
    const TAKES_OTHERS: bool = true;

    fn default(_name: &str) -> Value {
        Value::Null
    }
}

/// Declares each `Name(takes_others) = "names";` as a [`Signature`] without defaults.
macro_rules! signatures {
    ($($signature:ident($others:literal) = $names:literal;)*) => {$(
        pub(crate) struct $signature;

        impl $crate::function::Signature for $signature {
            const NAMES: &str = $names;
            const TAKES_OTHERS: bool = $others;
        }
    )*};
}
pub(crate) use signatures;

/// The parameters of `S`, gathered by name.
pub struct Named<S> {
    pub keywords: Kwargs,
    signature: PhantomData<S>,
}

impl<S: Signature> Parameters for Named<S> {
    fn describe(_name: &'static str, _default: Option<Value>) -> Vec<Parameter> {
        let named = S::NAMES.split_whitespace();
        let named = named.flat_map(|name| Value::describe(name, Some(S::default(name))));
        named
            .chain(Kwargs::describe("kwargs", None).into_iter().filter(|_| S::TAKES_OTHERS))
            .collect()
    }

    fn extract(name: &'static str, bound: &mut Bound) -> Result<Self> {
        let mut all: Map = S::NAMES.split_whitespace().map(|name| (name, bound.take())).collect();
        if S::TAKES_OTHERS {
            all.extend(Kwargs::extract(name, bound)?.0);
        }
        Ok(Self { keywords: Kwargs(all), signature: PhantomData })
    }
}
